"""Method `focus`: one frame through kinematics, features, the network, the filter and the self-calibration."""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate, ImuState, Support
from focus_odometry.estimation.focus.covariance import TwistCovariance, pose_covariance
from focus_odometry.estimation.focus.features import Features
from focus_odometry.estimation.focus.filter import start
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.ekf import Ekf
from focus_odometry.estimation.focus.filter.propagation import imu_step
from focus_odometry.estimation.focus.late_joints import LateJoints, Paired
from focus_odometry.estimation.focus.motion import Motion, frame_motion
from focus_odometry.estimation.focus.network import FocusNetwork
from focus_odometry.estimation.focus.self_calibration.lag_search import ACCURACY, LagSearch
from focus_odometry.estimation.focus.self_calibration.residuals import LegSample
from focus_odometry.estimation.focus.self_calibration.self_calibration import Findings, SelfCalibration
from focus_odometry.estimation.focus.support.detector import SupportDetector
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.output.base_motion import BaseMotion, starting_pose
from focus_odometry.estimation.rotations import levelling

# What the filter has learnt reaches the kinematics and `Estimate.calibration` at least once in so many frames.
CALIBRATION_FRAMES = 50


class Update(NamedTuple):
    """What the network and the filter were fed for one frame."""

    due: Paired
    legs: CalibratedLegs
    poses: Poses
    motion: Motion
    inputs: Array
    leg_sample: LegSample | None
    """None where the legs cannot be calibrated: in a gap, or off the feet."""


class FocusEstimator:
    # These last from one long gap to the next.
    _readings: tuple[Array, Array | None]
    _poses: Poses
    _features: Features
    _support: SupportDetector
    _late_joints: LateJoints

    def __init__(
        self,
        robot: Robot,
        model: Path | None = None,
        calibration: Calibration | None = None,
        calibrates_legs: bool = True,
    ) -> None:
        self.calibration = self._given = calibration or Calibration()
        self._robot = robot
        self._legs = CalibratedLegs(robot, self.calibration)
        self._network = FocusNetwork(model)
        self._self_calibration = SelfCalibration(robot, self.calibration) if calibrates_legs else None
        self._lag_search = LagSearch(robot)
        self._base = BaseMotion(robot)
        self._twist_covariance = TwistCovariance(robot.upright_axes)
        self._ekf: Ekf | None = None
        self._frames_since_calibration = 0
        self._lag_in_the_clock = 0.0
        self.on_update: Callable[[Update], None] | None = None
        """For the offline fit and for fine-tuning."""

    def step(self, frame: Frame) -> Estimate:
        ekf = self._ekf
        if ekf is None or frame.skipped:
            ekf = self._ekf = self._start(frame)
        else:
            lag = ekf.state.values.item(block.JOINT_LAG) - self._lag_in_the_clock
            if (found := self._lag_search.step(frame, lag, not self._support.support.is_lacking)) is not None:
                lag = found
                ekf.set_lag(lag + self._lag_in_the_clock, ACCURACY)
                if self._self_calibration:
                    self._self_calibration.restart(self._given)
            for due in self._late_joints.step(frame, lag, self._legs.bends):
                self._update(ekf, due)
        return self._estimate(ekf, frame)

    def joint_clock_moved(self, seconds: float) -> None:
        """From the next frame on, the joints' stamps are earlier by this. `Calibration.joint_lag` stays the total."""
        self._lag_in_the_clock += seconds

    def observe_travel_error(
        self, scale_error: float, scale_sigma: float, heading_rate_error: float, heading_rate_sigma: float
    ) -> tuple[float, float]:
        """The path has lately been too long by this share, and has turned too fast by this many rad/s.

        Returns how much of each has been taken out.
        """
        if self._ekf is None:
            return 0.0, 0.0
        changes = self._ekf.correct_travel(scale_error, scale_sigma, heading_rate_error, heading_rate_sigma)
        self._recalibrate(self._ekf, None)
        return changes

    def _update(self, ekf: Ekf, due: Paired) -> None:
        frame, before, rotation = due.frame, self._poses, ekf.state.rotation
        self._readings = due.joint_positions, due.joint_efforts
        angles = self._legs.link_angles(*self._readings)
        self._poses = poses = self._legs.poses(angles)
        imu = imu_step(ekf.state, frame, rotation)
        motion = frame_motion(rotation, imu.rotation, imu.velocity_step, imu.position_step, before, poses)

        inputs = self._features.step(frame, motion, due.longest_joint_gap)
        contact = self._network.step(inputs)
        if due.longest_joint_gap > JOINT_GAP:
            contact.errors[:], contact.noises[:] = math.inf, block.UNKNOWN
        was_carried = self._support.support is Support.CARRIED
        self._support.step(frame, motion, contact)
        if was_carried and self._support.support is not Support.CARRIED and self._self_calibration:
            # What dangling legs have shown is void.
            self._self_calibration.restart(self.calibration)

        leg_steps = (poses.foot_positions - before.foot_positions).dot(imu.rotation.T)
        if self._legs.bends or ekf.process.is_aliased:
            leg_steps[:] = 0.0  # Then they do not show the filter the lag.
        ekf.step(frame, imu, poses, motion, leg_steps, contact, self._support)

        findings = sample = None
        if due.longest_joint_gap <= JOINT_GAP and frame.imu_is_whole and not self._support.is_surely_off_its_feet:
            steps = imu.rotation, imu.velocity_step, imu.position_step
            sample = LegSample(angles, due.joint_positions, *steps, contact.errors[:, 0])
        if self.on_update:
            self.on_update(Update(due, self._legs, poses, motion, inputs, sample))
        if calibrating := self._self_calibration:
            if sample is None:
                calibrating.interrupt()
            else:
                findings = calibrating.add(sample, due.earlier_efforts, self._legs)
        self._frames_since_calibration += 1
        if findings or ekf.has_stepped or self._frames_since_calibration >= CALIBRATION_FRAMES:
            self._recalibrate(ekf, findings)

    def _recalibrate(self, ekf: Ekf, findings: Findings | None) -> None:
        """The one way by which what has been learnt reaches the kinematics and the user."""
        old, old_poses = self.calibration, self._poses
        if findings:
            if self._self_calibration and findings.fields["joint_compliance"]:
                ekf.state.values[block.JOINT_LAG] += self._self_calibration.take_lag()
            ekf.process.judge_strides(ekf.state, findings.turn_scatter, self._legs.bends, findings.has_efforts)
            ekf.floor.wear = ekf.process.wear
        fields, sigmas = start.calibrated_states(ekf.state)
        if findings:
            fields, sigmas = fields | findings.fields, sigmas | findings.sigmas
        self.calibration = dataclasses.replace(old, **fields, sigmas={**old.sigmas, **sigmas})
        self._legs, self._frames_since_calibration = CalibratedLegs(self._robot, self.calibration), 0
        self._poses = self._legs.poses(self._legs.link_angles(*self._readings))
        ekf.change_kinematics(old_poses, self._poses, self.calibration.imu_yaw - old.imu_yaw, bool(findings))

    def _estimate(self, ekf: Ekf, frame: Frame) -> Estimate:
        state, poses, waiting = ekf.state, self._poses, self._late_joints.waiting
        covariance = pose_covariance(ekf)
        position, rotation, velocity = ekf.rate_limit.apply(state, covariance)
        # The filter may be a few frames behind. The IMU bridges that, so the estimate is not.
        for each in waiting:
            imu = imu_step(state, each, rotation)
            position += velocity * FRAME_PERIOD + imu.position_step
            rotation, velocity = imu.rotation, velocity + imu.velocity_step
        if waiting:
            poses = self._legs.poses(self._legs.link_angles(frame.joint_positions, frame.mean_efforts))
        angular_velocity = frame.angular_velocity - state.values[block.GYRO_BIAS]
        angular_velocity += rotation[2] * (state.values.item(block.GYRO_SCALE) * rotation[2].dot(angular_velocity))
        twist_covariance = self._twist_covariance.step(ekf, frame)
        imu_state = ImuState(position, rotation, velocity, angular_velocity, covariance, twist_covariance)
        estimate = self._base.estimate(frame, poses, imu_state, np.array(self._support.weights))
        estimate.support, estimate.leg_misfit = self._support.support, ekf.sole_positions.misfit
        estimate.ahrs_yaw_is_rejected, estimate.calibration = ekf.ahrs_yaw.is_rejected, self.calibration
        return estimate

    def _start(self, frame: Frame) -> Ekf:
        self._readings = frame.joint_positions, frame.mean_efforts
        self._poses = poses = self._legs.poses(self._legs.link_angles(*self._readings))
        (up_imu, tilt_deviation), ekf = start.guess_up(frame, poses, self._robot), self._ekf
        if ekf is None:
            ekf = Ekf(self._robot, *starting_pose(levelling(up_imu), poses), self.calibration)
        else:
            ekf.resume(self._late_joints.waiting, up_imu, frame.skipped)
            self._network.forget()
        start.forget_motion(ekf.state, poses, tilt_deviation)
        self._features, self._support = Features(self._robot), SupportDetector(self._robot)
        self._lag_search.interrupt()
        self._late_joints = LateJoints(frame)
        if self._self_calibration:
            self._self_calibration.interrupt()
        return ekf
