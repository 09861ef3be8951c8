"""Fitting the joints over whole walks, and deciding which of the results to use."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.calibration.joints.least_squares import LeastSquares, follow_scatter
from focus_odometry.calibration.joints.residuals import OVERLAP, LegSample, Residuals, planted_residuals
from focus_odometry.estimation.focus.estimator import Update
from focus_odometry.estimation.frame import GRAVITY, JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS
from focus_odometry.estimation.kinematics.robot import Robot

BATCH_FRAMES = 20
# A walk's peak effort is about this share of the weight times the leg's length, and this many times the largest RMS.
PEAK_LEVER = 0.25
PEAK_OVER_RMS = 2.2
OTHER_UNIT = 3.0
"""Efforts that are this many times larger or smaller are in another unit."""
PROVEN = 0.75
"""The compliance is used if, for most of the walking, it cuts the soles' sideways scatter to this share."""
LEAST_CUT = 0.002
"""A stiff robot on a soft floor passes that test too, but the cut is less than this share of its leg."""


class JointFit:
    """It starts from nothing, whatever `calibration` the estimator that feeds it has."""

    def __init__(self, robot: Robot, calibration: Calibration, peak_effort: float) -> None:
        self._robot, self._legs = robot, CalibratedLegs(robot, calibration)
        self._fit = LeastSquares(robot.leg_joints, peak_effort)
        self._scatters = [np.zeros(6), np.zeros(6)]
        self._proven_spans = 0
        self._samples: list[LegSample] = []

    def interrupt(self) -> None:
        """The next frame does not follow the last."""
        self._samples.clear()

    def add(self, update: Update) -> None:
        (due, seen, judgement, is_borne), samples = update, self._samples
        if not is_borne or due.longest_joint_gap > JOINT_GAP or not due.frame.imu_is_whole:
            return self.interrupt()
        efforts = 0.0 * due.joint_positions if due.joint_efforts is None else due.joint_efforts
        steps = seen.motion.rotation, seen.motion.velocity_step, seen.motion.position_step
        samples.append(LegSample(seen.link_angles, due.joint_positions, efforts, *steps, judgement.errors[::2]))
        if len(samples) == BATCH_FRAMES + OVERLAP:
            if residuals := planted_residuals(self._robot, self._legs, samples, self._fit.peak_effort):
                self._judge(residuals)
                self._fit.add(residuals)
            del samples[:BATCH_FRAMES]

    def applied_to(self, calibration: Calibration) -> Calibration:
        """A limp or a rolling foot mimics wrong zeros, so only legs that bend get theirs."""
        fit, names = self._fit, self._robot.joint_names
        if 2 * self._proven_spans <= fit.spans:
            return replace(
                calibration, joint_compliance={}, joint_stiffening={}, joint_play={}, joint_zeros={}, imu_yaw=0.0
            )
        fields, yaw = (*TERMS, "joint_zeros"), fit.mount.stop - 1
        values, sigmas = (each[: fit.zeros.stop].reshape(len(fields), -1) for each in (fit.values, fit.sigmas))
        compliance, stiffening, play, zeros = (dict(zip(names, row, strict=True)) for row in values.tolist())
        return replace(
            calibration,
            joint_compliance=compliance,
            joint_stiffening=stiffening,
            joint_play=play,
            joint_zeros=zeros,
            peak_effort=fit.peak_effort,
            imu_yaw=fit.values.item(yaw),
            sigmas={**calibration.sigmas, **dict(zip(fields, sigmas, strict=True)), "imu_yaw": fit.sigmas[yaw]},
        )

    def _judge(self, residuals: Residuals) -> None:
        """On spans that the fit has not seen yet."""
        fit, give = self._fit, self._fit.give
        both = residuals.values, residuals.values + residuals.rows[..., give].dot(fit.values[give])
        self._scatters = [follow_scatter(*each, fit.spans) for each in zip(self._scatters, both, strict=True)]
        without, left = (math.hypot(*scatter[:2]) for scatter in self._scatters)
        if left < PROVEN * without and without - left > LEAST_CUT * self._robot.leg_length:
            self._proven_spans += len(residuals.values)


def peak_effort(robot: Robot, frames: Iterable[Frame]) -> float:
    """What counts as a heavy load, in the efforts' own unit. Zero if there are none."""
    efforts: list[Array] = [frame.mean_efforts for frame in frames if frame.mean_efforts is not None]
    seen = PEAK_OVER_RMS * math.sqrt(np.square(efforts).mean(axis=0).max()) if efforts else 0.0
    usual = PEAK_LEVER * robot.mass * GRAVITY * robot.leg_length
    return float(usual if usual / OTHER_UNIT < seen < usual * OTHER_UNIT else seen)
