"""One frame of the filter: propagate, then take each measurement that is due."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Support
from focus_odometry.estimation.focus.filter import start
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.heading_rate import HeadingRate
from focus_odometry.estimation.focus.filter.process_noise import ProcessModel
from focus_odometry.estimation.focus.filter.propagation import ImuStep, Propagation, imu_step
from focus_odometry.estimation.focus.filter.rollback import Rollback
from focus_odometry.estimation.focus.filter.update import update
from focus_odometry.estimation.focus.floor import Floor
from focus_odometry.estimation.focus.measurements.ahrs_tilt import AhrsTilt
from focus_odometry.estimation.focus.measurements.ahrs_yaw import AhrsYaw
from focus_odometry.estimation.focus.measurements.sole_positions import SolePositions
from focus_odometry.estimation.focus.measurements.sole_yaws import SoleYaws
from focus_odometry.estimation.focus.measurements.travel_error import TravelError
from focus_odometry.estimation.focus.measurements.zero_velocity import ZeroVelocity
from focus_odometry.estimation.focus.motion import Motion
from focus_odometry.estimation.focus.network import ContactPrediction
from focus_odometry.estimation.focus.rate_limit import CorrectionRateLimit
from focus_odometry.estimation.focus.stationary import StationaryDetector
from focus_odometry.estimation.focus.support.detector import PLANTED_WEIGHT, SupportDetector
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.rotations import about_z, levelling

# Headings change slowly beside the gyro, so they are observed only in one frame of so many.
YAW_FRAMES = 5
# Over a long gap the robot may have walked and turned this fast.
UNSEEN_SPEED, UNSEEN_TURN_RATE = 1.0, 0.5


class Ekf:
    def __init__(self, robot: Robot, position: Array, rotation: Array, calibration: Calibration) -> None:
        self.process = ProcessModel()
        self.state = start.first_state(position, rotation, calibration, self.process.stride_errors)
        self.floor = Floor(self.state, robot, tilts_are_known="imu_tilt" in calibration.sigmas)
        self.rate_limit = CorrectionRateLimit()
        self.sole_positions, self.ahrs_yaw = SolePositions(), AhrsYaw()
        self._sole_yaws, self._zero_velocity = SoleYaws(robot.upright_axes), ZeroVelocity()
        self.propagation = Propagation(rotation, robot.upright_axes)
        self._ahrs_tilt = AhrsTilt()
        self._stationary = StationaryDetector()
        self._rollback = Rollback(self.state)
        self._frames = 0
        self.has_stepped = False
        """Whether the last frame has ended a footfall, which may have moved the mount."""

    def step(
        self,
        frame: Frame,
        imu: ImuStep,
        poses: Poses,
        motion: Motion,
        leg_steps: Array,
        contact: ContactPrediction,
        support: SupportDetector,
    ) -> None:
        state, stationary = self.state, self._stationary
        stationary.steady(contact, motion.foot_rotation_steps)
        noise = self.process.noise(state, frame, motion, contact, support, self._sole_yaws.slip, self.sole_positions)
        self.propagation.step(state, imu, noise)

        self._rollback.step(state, frame, support.support is Support.CARRIED)

        before, standing_on = state.values.copy(), stationary.still_sole
        if (
            standing_on is None
            and noise.is_stationary
            and support.legs_are_quiet
            and min(support.weights) > PLANTED_WEIGHT
        ):
            standing_on = 0
        held = None if noise.is_stationary else HeadingRate(state, self.ahrs_yaw.is_followed)
        soles = self.sole_positions.observe(state, motion.foot_offsets, leg_steps)
        self.sole_positions.inflate(state, soles.residual, (contact.noises.item(0), contact.noises.item(3)))
        update(state, soles)
        if support.speed_bound:
            update(state, self._zero_velocity.observe(state, support.speed_bound))
        self._frames += 1
        if self._frames % YAW_FRAMES == 2 and (reported := self.ahrs_yaw.observe(state, frame)):
            self.ahrs_yaw.note(update(state, reported), frame.stamp_ns)
        if frame.orientation is not None and (self.process.is_aliased or support.support is Support.CARRIED):
            update(state, self._ahrs_tilt.observe(state, frame.orientation))
        if self.process.moving_ground.speeds[1]:
            self.floor.forget_heights(state)
        self.has_stepped = self.floor.step(state, motion, support.weights)
        # Only the soles' yaws, whose lasting error is a state, may teach a rate that is not yet known.
        if held and not held.is_known:
            held.restore(state)
        if self._frames % YAW_FRAMES == 1:
            period, wear = YAW_FRAMES * FRAME_PERIOD, self.process.wear
            self._sole_yaws.judge_slip(state, poses.foot_rotations, noise.is_stationary, wear, period)
            update(state, self._sole_yaws.observe(state, poses.foot_rotations))
        if held and held.is_known:
            held.restore(state)
        correction = np.subtract(state.values, before)
        self.floor.corrections += correction[block.POSITION]
        self.process.moving_ground.step(correction, state.rotation, support)
        self._limit_rate(correction, standing_on)

    def resume(self, unused: list[Frame], up_imu: Array, skipped: float) -> None:
        """After a long gap: the same place and heading, known less well."""
        state = self.state
        for frame in unused:
            imu = imu_step(state, frame, state.rotation)
            state.position += state.velocity * FRAME_PERIOD + imu.position_step
            state.velocity += imu.velocity_step
            state.rotation = imu.rotation
        state.rotation = levelling(state.rotation.dot(up_imu)).dot(state.rotation)
        state.variances[block.POSITION] += (UNSEEN_SPEED * skipped) ** 2
        state.variances[block.YAW] += min(UNSEEN_TURN_RATE * skipped, math.pi) ** 2
        self.floor.forget_heights(state)
        self.ahrs_yaw.forget()

    def set_lag(self, lag: float, deviation: float) -> None:
        self.state.values[block.JOINT_LAG] = lag
        self.state.reinitialise(block.JOINT_LAG, deviation)
        self.process.loosen_lag()

    def change_kinematics(self, old: Poses, new: Poses, mount_yaw_change: float, joints_changed: bool) -> None:
        """The robot has not moved. Only the kinematics' word on the same readings has changed."""
        state = self.state
        offsets, soles = old.foot_positions.dot(state.rotation.T), state.rotation @ old.foot_rotations
        if mount_yaw_change:
            # It is the IMU that pointed elsewhere. The base, and the path with it, keep their heading.
            state.rotation = about_z(mount_yaw_change).dot(state.rotation)
            state.values[block.AHRS_YAW] += mount_yaw_change
        state.soles += new.foot_positions.dot(state.rotation.T) - offsets
        if joints_changed:
            turns = state.rotation @ new.foot_rotations @ soles.swapaxes(1, 2)
            state.values[block.SOLE_YAWS] += turns[:, 1, 0]
            self.floor.loosen(state, float(np.abs(turns[:, 2, :2]).max()))

    def correct_travel(
        self, scale_error: float, scale_sigma: float, heading_rate_error: float, heading_rate_sigma: float
    ) -> tuple[float, float]:
        """As `FocusEstimator.observe_travel_error`. The past stays as it was: `odom` must not slide."""
        state, travel, scale_change, rate_change = self.state, TravelError(), 0.0, 0.0
        if scale_sigma < math.inf:
            observation = travel.scale(state, scale_error, scale_sigma)
            scale_change = -float(observation.jacobian[0].dot(update(state, observation, block.POSE)))
        if heading_rate_sigma < math.inf:
            observation = travel.heading_rate(state, heading_rate_error, heading_rate_sigma)
            rate_change = float(observation.jacobian[0].dot(update(state, observation, block.POSE)))
        return scale_change, rate_change

    def _limit_rate(self, correction: Array, standing_on: int | None) -> None:
        shift = correction[block.POSITION]
        if standing_on is not None:
            shift += correction[block.SOLES][3 * standing_on : 3 * standing_on + 3]
        self.rate_limit.hold(shift.tolist(), correction.item(block.YAW), standing_on is not None)
