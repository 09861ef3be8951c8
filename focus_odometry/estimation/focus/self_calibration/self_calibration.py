"""Fitting the legs while the robot walks, and deciding which of the results to use."""

import math
from typing import Any, NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.late_joints import EFFORT_DELAY
from focus_odometry.estimation.focus.self_calibration.leg_fit import REMEMBERED_SPANS, LegFit, follow_scatter
from focus_odometry.estimation.focus.self_calibration.residuals import OVERLAP, LegSample, Residuals, planted_residuals
from focus_odometry.estimation.framing.frame import GRAVITY
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS
from focus_odometry.estimation.kinematics.robot import Robot

# A batch has a frame for every so many spans seen, within these limits: quick at first, and cheap later.
SPANS_A_FRAME, SHORTEST_BATCH, LONGEST_BATCH = 3, 6, 100
# A walk's peak effort is about this share of the weight times the leg's length, and this many times the largest RMS.
PEAK_LEVER, PEAK_OVER_RMS = 0.25, 2.2
# Efforts that are this many times larger or smaller, for this many spans, are in another unit.
OTHER_UNIT, OTHER_UNIT_SPANS = 3.0, 50
# The give is used once it cuts the soles' sideways scatter to the first share, until it leaves the second.
PROVEN, DISPROVEN, FEWEST_SPANS = 0.75, 0.95, 15
# A stiff robot on a soft floor passes that test too, but the cut is less than this share of its leg.
LEAST_CUT = 0.002
# A zero or the IMU's yaw is used once it is this many sigmas off, beyond what a sound robot's gait
# mimics, or the soles' scatter does.
SIGNIFICANT, MIMICKED_ANGLE = 2.5, math.radians(0.3)
# Where no give is in use, a limp or a rolling foot mimics a zero of up to this. Using that would tilt the base.
MIMICKED_ZERO = math.radians(2.0)
# What a value without a sigma, as from a configuration, is taken to be good to: radians, at the peak effort.
GIVEN_SIGMA = 0.003


class Findings(NamedTuple):
    fields: dict[str, Any]
    """Of `Calibration`."""
    sigmas: dict[str, Array]
    has_efforts: bool
    turn_scatter: float
    """How far planted soles still seem to turn in a span, in radians."""


class SelfCalibration:
    def __init__(self, robot: Robot, calibration: Calibration, remembered_spans: float = REMEMBERED_SPANS) -> None:
        self._robot, self._remembered_spans = robot, remembered_spans
        self._begin(calibration.peak_effort or PEAK_LEVER * robot.mass * GRAVITY * robot.leg_length or 1.0, calibration)
        self._uses_zeros, self._uses_yaw = bool(calibration.joint_zeros), bool(calibration.imu_yaw)
        self._has_efforts = False
        self._no_efforts = np.zeros(len(robot.joint_names))
        self.interrupt()

    def interrupt(self) -> None:
        """The next frame does not follow the last, or the robot is off its feet."""
        self._samples: list[LegSample] = []
        self._efforts: list[Array] = []

    def add(self, sample: LegSample, earlier_efforts: Array | None, legs: CalibratedLegs) -> Findings | None:
        samples, efforts = self._samples, self._efforts
        samples.append(sample)
        if len(samples) > EFFORT_DELAY:
            efforts.append(self._no_efforts if earlier_efforts is None else earlier_efforts)
        batch = min(max(self._fit.spans // SPANS_A_FRAME, SHORTEST_BATCH), LONGEST_BATCH) // 2 * 2
        if len(efforts) < batch + OVERLAP:
            return None
        loads = np.array(efforts)
        residuals = planted_residuals(self._robot, legs, samples[: len(loads)], loads, self._fit.peak_effort)
        del samples[: len(loads) - OVERLAP], efforts[:-OVERLAP]
        if residuals is None or self._is_in_another_unit(loads, len(residuals.values)):
            return None
        self._has_efforts = bool(loads.any())
        self._judge_give(residuals)
        self._proven_spans += self._uses_give * len(residuals.values)
        self._fit.add(residuals)
        self._fit.solve()
        return self._findings()

    def conclude(self) -> Findings | None:
        """At the end of a recording: by all of it, not its latest spans. Legs that give get their zeros too."""
        if not self._fit.spans:
            return None
        self._uses_give = self._uses_zeros = self._uses_yaw = 2 * self._proven_spans > self._fit.spans
        return self._findings()

    def take_lag(self) -> float:
        """As `LegFit.take_lag`. Call it after findings that have the give: the filter would take its rest for a lag."""
        return self._fit.take_lag()

    def restart(self, calibration: Calibration) -> None:
        """What has been fitted so far was of joints that were not at the IMU's time."""
        self._begin(self._fit.peak_effort, calibration)
        self.interrupt()

    def _begin(self, peak_effort: float, calibration: Calibration) -> None:
        names, sigmas = self._robot.joint_names, calibration.sigmas
        self._fit = fit = LegFit(self._robot.leg_joints, peak_effort, self._remembered_spans)
        self._uses_give = bool(calibration.joint_compliance)
        self._scatters = [np.zeros(6), np.zeros(6)]
        self._odd_spans = 0
        self._proven_spans: int = 0
        for term, name in enumerate((*TERMS, "joint_zeros")):
            if getattr(calibration, name):
                given = np.full(len(names), GIVEN_SIGMA / (peak_effort if term < 2 else 1.0))
                where = slice(term * len(names), (term + 1) * len(names))
                fit.start_from(where, calibration.by_joint(name, names), sigmas.get(name, given))
        if calibration.imu_yaw:
            sigma = sigmas.get("imu_yaw", np.array(GIVEN_SIGMA))
            fit.start_from(slice(fit.mount.stop - 1, fit.mount.stop), np.array(calibration.imu_yaw), sigma)

    def _is_in_another_unit(self, efforts: Array, spans: int) -> bool:
        peak = PEAK_OVER_RMS * math.sqrt((efforts * efforts).mean(axis=0).max())
        is_odd = peak and not 1.0 / OTHER_UNIT < peak / self._fit.peak_effort < OTHER_UNIT
        self._odd_spans = self._odd_spans + spans if is_odd else 0
        if self._odd_spans > OTHER_UNIT_SPANS:
            self._begin(peak, Calibration())
        return self._odd_spans > OTHER_UNIT_SPANS

    def _judge_give(self, residuals: Residuals) -> None:
        """On spans that the fit has not seen yet."""
        fit, give = self._fit, self._fit.give
        both = residuals.values, residuals.values + residuals.rows[..., give].dot(fit.values[give])
        self._scatters = [follow_scatter(*each, fit.spans) for each in zip(self._scatters, both, strict=True)]
        if self._has_efforts and fit.spans >= FEWEST_SPANS:
            without, left = (math.hypot(*scatter[:2]) for scatter in self._scatters)
            is_proven = left < PROVEN * without and without - left > LEAST_CUT * self._robot.leg_length
            self._uses_give = left < DISPROVEN * without if self._uses_give else is_proven

    def _findings(self) -> Findings:
        fit, names = self._fit, self._robot.joint_names
        turn_scatter = float(self._scatters[self._uses_give][3:5].mean())
        shown = np.abs(fit.values) > SIGNIFICANT * np.hypot(fit.sigmas, max(MIMICKED_ANGLE, turn_scatter))
        yaw = fit.mount.stop - 1
        largest_zero = np.abs(fit.values[fit.zeros] * shown[fit.zeros]).max()
        self._uses_zeros |= bool(largest_zero > (0.0 if self._uses_give else MIMICKED_ZERO))
        self._uses_yaw |= bool(shown[yaw])
        fields: dict[str, Any] = {"peak_effort": fit.peak_effort, "imu_yaw": self._uses_yaw * float(fit.values[yaw])}
        sigmas = {"imu_yaw": fit.sigmas[yaw]}
        for term, name in enumerate((*TERMS, "joint_zeros")):
            where, is_used = slice(term * len(names), (term + 1) * len(names)), self._uses_give
            is_used = self._uses_zeros if name == "joint_zeros" else is_used
            fields[name] = dict(zip(names, fit.values[where].tolist(), strict=True)) if is_used else {}
            sigmas[name] = fit.sigmas[where]
        return Findings(fields, sigmas, self._has_efforts, turn_scatter)
