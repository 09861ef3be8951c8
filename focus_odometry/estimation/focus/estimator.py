"""Method `focus`: one frame through the joints' fit, the network and the four filters."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.base_motion import BaseMotion, starting_pose
from focus_odometry.estimation.estimate import Covariances, Estimate, ImuState
from focus_odometry.estimation.expected_error import ExpectedError
from focus_odometry.estimation.focus.floor import Floor, FloorSettings
from focus_odometry.estimation.focus.footfalls import Footfalls
from focus_odometry.estimation.focus.footing import Footing, FootingSettings
from focus_odometry.estimation.focus.forecast import Forecast, ForecastSettings
from focus_odometry.estimation.focus.heading import Heading, HeadingSettings
from focus_odometry.estimation.focus.joints.joint_fit import PIECES, JointFit, JointFitSettings
from focus_odometry.estimation.focus.joints.residuals import LegSample
from focus_odometry.estimation.focus.lag import Lag, LagSettings
from focus_odometry.estimation.focus.lag_profile import BATCH
from focus_odometry.estimation.focus.late_joints import LateJoints, Paired
from focus_odometry.estimation.focus.learnt import learnt
from focus_odometry.estimation.focus.legs import HEIGHT, POSITION, TILT, VELOCITY, Legs, LegsSettings
from focus_odometry.estimation.focus.motion import imu_noise
from focus_odometry.estimation.focus.mount import Mount
from focus_odometry.estimation.focus.network import FocusNetwork
from focus_odometry.estimation.focus.network_inputs import NetworkInputs, Seen
from focus_odometry.estimation.focus.start import guess_up
from focus_odometry.estimation.focus.stretches import Stretch, Stretches
from focus_odometry.estimation.focus.strides import Strides, StridesSettings
from focus_odometry.estimation.focus.track import Track, TrackSettings
from focus_odometry.estimation.focus.twist import TwistNoise, TwistSettings
from focus_odometry.estimation.frame import FRAME_PERIOD, JOINT_GAP, UNSEEN_TURN_RATE, Frame
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import Give, give_change
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import about_z, from_rotation_vector, levelling

CONCLUSION_FRAMES = 40
"""What has been learnt reaches the strides and `Estimate.calibration` once in so many frames."""


@dataclass(frozen=True)
class Settings:
    joints: JointFitSettings = field(default_factory=JointFitSettings)
    footing: FootingSettings = field(default_factory=FootingSettings)
    lag: LagSettings = field(default_factory=LagSettings)
    legs: LegsSettings = field(default_factory=LegsSettings)
    heading: HeadingSettings = field(default_factory=HeadingSettings)
    strides: StridesSettings = field(default_factory=StridesSettings)
    floor: FloorSettings = field(default_factory=FloorSettings)
    track: TrackSettings = field(default_factory=TrackSettings)
    twist: TwistSettings = field(default_factory=TwistSettings)
    forecast: ForecastSettings = field(default_factory=ForecastSettings)


SETTINGS = Settings()


class Update(NamedTuple):
    """What the network was fed for one frame."""

    due: Paired
    seen: Seen


class FocusEstimator:
    _floor: Floor
    _track: Track
    _late_joints: LateJoints
    _place: complex
    _height: float

    def __init__(
        self,
        robot: Robot,
        model: Path | None = None,
        calibration: Calibration | None = None,
        on_update: Callable[[Update], None] | None = None,
        heading: Heading | None = None,
    ) -> None:
        """`on_update` is for fine-tuning. `heading` is that of an earlier estimator on the same IMU, to go on with."""
        self.calibration = self._given = given = calibration or Calibration()
        self._robot, self._on_update, axes = robot, on_update, robot.upright_axes
        self._kinematics, self._base = CalibratedLegs(robot, given), BaseMotion(robot)
        self.joint_fit = JointFit(robot, self._kinematics, given, SETTINGS.joints)
        self._network = FocusNetwork(model)
        self._lag = Lag(given.joint_lag, given.sigmas.get("joint_lag"), SETTINGS.lag)
        self._legs = Legs(axes, given.gyro_bias, given.accelerometer_bias, SETTINGS.legs)
        self.heading = heading or Heading(axes, given, SETTINGS.heading)
        self.heading.restart()
        self._give = self._kinematics.give
        self._strides = Strides(axes, given, give_change(None, self._give), SETTINGS.strides)
        self._twist, self._mount = TwistNoise(SETTINGS.twist), Mount(axes, SETTINGS.track.largest_turn)
        self._forecast = Forecast(SETTINGS.forecast, SETTINGS.track)
        self._expected_error: ExpectedError | None = None
        self._frames = 0
        # Slow work is done one piece in a frame, so that no frame takes much longer than the others.
        self._pending: deque[Callable[[], object]] = deque()
        self._piece_is_due = False

    def step(self, frame: Frame) -> Estimate:
        self.work_ahead()
        self._lag.in_the_clock = frame.joints_moved
        if not self._frames or frame.skipped:
            self._start(frame)
        else:
            lag, bends = self._lag.seconds - self._lag.in_the_clock, bool(self._kinematics.give)
            for due in self._late_joints.step(frame, lag, bends):
                self._update(due)
        if self._frames % CONCLUSION_FRAMES == 0:
            self._pending.append(self._conclude)
        if self._frames % BATCH == 0:
            self._pending.append(partial(self._lag.profile.weigh, self._lag.in_the_clock))
        self._frames += 1
        self._piece_is_due = bool(self._pending)
        return self._estimate(frame)

    def work_ahead(self) -> bool:
        is_due, self._piece_is_due = self._piece_is_due, False
        if is_due:
            self._pending.popleft()()
        return is_due

    def _update(self, due: Paired) -> None:
        frame, legs, footing = due.frame, self._legs, self._footing
        self._follow_give(None if due.mean_efforts is None else self._kinematics.give)
        legs.take_gyro_bias(self.heading.bias)
        imu = legs.imu_step(frame, legs.rotation)
        seen = self._inputs.step(due, legs.rotation, imu, self.joint_fit.effort_sign)
        judgement, has_joints = self._network.step(seen.inputs), due.longest_joint_gap <= JOINT_GAP
        sole_steps, sole_noises = footing.step(seen, judgement, has_joints)
        self._lag.profile.add(frame.rotation_delta, seen.poses.foot_rotations, self._lag.seconds, footing.stepping)
        self._lag.step(judgement.lag, footing.stepping)

        speed_noise, turn_noise = imu_noises = imu_noise(frame)
        legs.predict(imu, (speed_noise * judgement.imu_gain, turn_noise), sole_steps, sole_noises)
        if footing.lost_support:
            legs.distrust(footing.lost_support)
        legs.observe(seen.motion.foot_offsets, footing.speed_bound, footing.fallen)
        self._track.add_imu_noise(speed_noise * judgement.imu_gain, frame.clipped[0])
        self._foot_offsets, self._drift = seen.motion.foot_offsets, judgement.drifts[0]

        if due.mean_efforts is None or footing.support.is_lacking or not (has_joints and frame.imu_is_whole):
            self.joint_fit.interrupt()
        elif batch := self.joint_fit.add(
            LegSample(seen.link_angles, due.joint_positions, due.mean_efforts, *imu, judgement.errors[::2])
        ):
            self._pending += [partial(next, self.joint_fit.weigh(batch, frame.mean_efforts_age), None)] * PIECES
        if stretch := self._stretches.add(frame, seen, legs, imu_noises, footing, self._drift):
            # The next frame needs the gyro's bias that this gives.
            self._pending.appendleft(partial(self.heading.step, stretch))
            self._pending += partial(self._add_uncertainty, stretch), partial(self._strides.step, stretch)
        soles = (self._foot_offsets + legs.position).tolist()
        if footfall := self._footfalls.step(soles, seen, judgement.errors, footing.weights):
            bias = legs.accelerometer_bias.dot(self._robot.upright_axes)[:2]
            self._pending.append(partial(self._floor.step, footfall, legs.variances[HEIGHT], bias))
        self._move(seen.forward)
        if self._on_update:
            self._on_update(Update(due, seen))

    def _follow_give(self, give: Give | None) -> None:
        """The give that is taken out changes with the fit, and when the efforts stop or come back."""
        if give is not self._give:
            change, self._give = give_change(self._give, give), give
            self._strides.reopen(change, give_change(None, give))
            self._floor.reopen(change, self._robot.leg_length)

    def _add_uncertainty(self, stretch: Stretch) -> None:
        track, strides, heading = self._track, self._strides, self.heading
        track.add_uncertainty(stretch, strides, heading.pose_covariance)
        self._expected_error = self._forecast.step(stretch, strides, track.missed, heading.bias_sigma)

    def _conclude(self) -> None:
        self._strides.conclude()
        filters = self._lag, self._legs, self.heading, self._strides, self._floor
        self.calibration = learnt(self._given, self._robot, self._kinematics.give, self.joint_fit.sigmas, *filters)

    def _move(self, forward: complex) -> None:
        """The track follows the legs, as the strides, the floor and the heading correct them."""
        (x, y, z), (speed_x, speed_y, climb) = self._legs.position.tolist(), self._legs.velocity.tolist()
        place = complex(x, y)
        height = z - self._floor.creep(place, forward)
        way, rise, self._place, self._height = place - self._place, height - self._height, place, height
        correction = self._strides.correction(way, forward, self._footing.stepping * FRAME_PERIOD)
        velocity = complex(speed_x, speed_y) + correction / FRAME_PERIOD
        climb -= (velocity * self._floor.gradient(forward).conjugate()).real
        self._velocity = [velocity.real, velocity.imag, climb]
        self._track.move(way + correction, rise, self._velocity, self.heading.correction)

    def _estimate(self, frame: Frame) -> Estimate:
        legs, track, footing = self._legs, self._track, self._footing
        to_odom, position = about_z(track.turn), np.array((track.place.real, track.place.imag, track.height))
        rotation, velocity = to_odom.dot(legs.rotation), to_odom.dot(self._velocity)
        soles = self._foot_offsets.dot(to_odom.T) + position
        # The filters may be a few frames behind. The IMU bridges that, so the estimate is not.
        for each in self._late_joints.waiting:
            rotation, velocity_step, position_step = legs.imu_step(each, rotation)
            position += velocity * FRAME_PERIOD + position_step
            velocity += velocity_step
        state = ImuState(position, rotation, velocity, frame.angular_velocity - legs.gyro_bias)
        poses = self._mount.tilted(self._inputs.poses, self._floor.mount)
        estimate = self._base.estimate(
            frame, poses, state, self._covariances(frame, rotation[2]), np.array(footing.weights), soles
        )
        estimate.support, estimate.leg_misfit = footing.support, legs.misfits[footing.weights[1] > footing.weights[0]]
        estimate.ahrs_yaw_is_rejected, estimate.calibration = self.heading.report_is_pulled, self.calibration
        estimate.expected_error, estimate.foot_contacts = self._expected_error, footing.contacts
        estimate.pending_turn = track.owed_turn
        return estimate

    def _covariances(self, frame: Frame, up: Array) -> Covariances:
        variances, strides = self._legs.variances, self._strides
        (x, y, z), tilt = variances[POSITION], max(variances[TILT]) + self._floor.mount_variance
        linear, angular = self._twist.step(frame, up, self._drift, tilt)
        carried = self._footing.carried * SETTINGS.track.carried_speeds[0]
        linear += max(variances[VELOCITY]) + math.hypot(carried, *strides.ground_velocity.tolist()) ** 2
        stride_variance = strides.error_covariance.item(0)
        linear += (stride_variance + tilt) * math.hypot(*self._velocity) ** 2
        late_turn = (math.hypot(*frame.angular_velocity.tolist()) * SETTINGS.twist.delay) ** 2
        height = self._floor.variance(z, stride_variance)
        lasting, diagonal = self._track.covariance(0.5 * (x + y), height, tilt, late_turn)
        if not math.isfinite(lasting.item(0) + sum(diagonal) + linear + angular):
            raise OverflowError
        return partial(_matrices, lasting, diagonal, linear, angular + self.heading.bias_sigma**2)

    def _start(self, frame: Frame) -> None:
        """At first, and after a long gap."""
        robot, legs = self._robot, self._legs
        self._inputs = NetworkInputs(robot, self._kinematics, frame)
        poses = self._inputs.poses
        up, tilt_deviation = guess_up(frame, poses, robot)
        if self._frames:
            rotation = legs.rotation
            if frame.skipped_rotation is not None:
                for each in self._late_joints.waiting:
                    rotation = rotation.dot(each.rotation_delta)
                rotation = rotation.dot(frame.skipped_rotation).dot(frame.rotation_delta)
                rotation = rotation.dot(from_rotation_vector(*(-frame.skipped * legs.gyro_bias).tolist()))
                up = rotation[2] if frame.orientation is None else up
            position, rotation = legs.position, levelling(rotation.dot(up)).dot(rotation)
            self._track.add_gap(frame.skipped + FRAME_PERIOD * len(self._late_joints.waiting))
            self._network.forget()
        else:
            position, rotation = starting_pose(levelling(up), poses)
            self._floor = Floor(position, self._given, not robot.has_point_feet, SETTINGS.floor)
            self._track = Track(position, SETTINGS.track)
            self._place, self._height = self._track.place, self._track.height
        legs.start(position, rotation, tilt_deviation, poses.foot_positions)
        self._strides.start()
        self._pending.clear()
        self.joint_fit.interrupt()
        self._late_joints, self._footing = LateJoints(frame), Footing(SETTINGS.footing)
        unseen_rate = UNSEEN_TURN_RATE if frame.skipped_rotation is None else self.heading.bias_sigma
        self._stretches, self._footfalls = Stretches(robot, position, unseen_rate * frame.skipped), Footfalls()
        legs.take_gyro_bias(self.heading.bias)
        self._foot_offsets = poses.foot_positions.dot(rotation.T)
        self._velocity, self._drift = [0.0, 0.0, 0.0], 0.0


def _matrices(lasting: Array, variances: tuple[float, ...], linear: float, angular: float) -> tuple[Array, Array]:
    """The covariances of the IMU's pose and of its twist."""
    pose, twist = lasting.copy(), np.zeros((6, 6))
    pose.ravel()[::7] += variances
    twist.ravel()[::7] = linear, linear, linear, angular, angular, angular
    return pose, twist
