"""Method `focus`: one frame through the kinematics, the network and the four filters."""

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
from focus_odometry.estimation.estimate import Estimate, ImuState
from focus_odometry.estimation.expected_error import ExpectedError
from focus_odometry.estimation.focus.floor import Floor, FloorSettings
from focus_odometry.estimation.focus.footfalls import Footfalls
from focus_odometry.estimation.focus.footing import Footing, FootingSettings
from focus_odometry.estimation.focus.forecast import Forecast, ForecastSettings
from focus_odometry.estimation.focus.heading import Heading, HeadingSettings
from focus_odometry.estimation.focus.lag import Lag, LagSettings
from focus_odometry.estimation.focus.lag_profile import BATCH
from focus_odometry.estimation.focus.late_joints import LateJoints, Paired
from focus_odometry.estimation.focus.learnt import learnt
from focus_odometry.estimation.focus.legs import HEIGHT, POSITION, TILT, VELOCITY, Legs, LegsSettings
from focus_odometry.estimation.focus.motion import imu_noise
from focus_odometry.estimation.focus.mount import Mount
from focus_odometry.estimation.focus.network import FocusNetwork, Judgement
from focus_odometry.estimation.focus.network_inputs import NetworkInputs, Seen
from focus_odometry.estimation.focus.start import guess_up
from focus_odometry.estimation.focus.stretches import Stretch, Stretches
from focus_odometry.estimation.focus.strides import Strides, StridesSettings
from focus_odometry.estimation.focus.track import Track, TrackSettings
from focus_odometry.estimation.focus.twist import TwistNoise, TwistSettings
from focus_odometry.estimation.frame import FRAME_PERIOD, JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import about_z, levelling

CONCLUSION_FRAMES = 40
"""What has been learnt reaches the strides and `Estimate.calibration` once in so many frames."""


@dataclass(frozen=True)
class Settings:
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
    """What the network was fed for one frame, and what it said."""

    due: Paired
    seen: Seen
    judgement: Judgement
    is_borne: bool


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
        needs_efforts: bool = False,
    ) -> None:
        """`on_update` is for the offline fit and for fine-tuning. The fit `needs_efforts` at each frame's end."""
        self.calibration = self._given = given = calibration or Calibration()
        self._robot, self._on_update = robot, on_update
        self._kinematics, self._base = CalibratedLegs(robot, given), BaseMotion(robot)
        self._needs_efforts = needs_efforts or self._kinematics.bends
        self._network = FocusNetwork(model)
        axes = robot.upright_axes
        self._lag = Lag(given.joint_lag, SETTINGS.lag)
        self._legs = Legs(axes, given.gyro_bias, given.accelerometer_bias, SETTINGS.legs)
        self._heading = Heading(float(given.gyro_bias @ axes[:, 2]), given.gyro_scale_error, SETTINGS.heading)
        self._strides = Strides(axes, given, SETTINGS.strides)
        self._twist, self._mount = TwistNoise(SETTINGS.twist), Mount(axes, SETTINGS.track.largest_turn)
        self._forecast = Forecast(SETTINGS.forecast, SETTINGS.track)
        self._expected_error: ExpectedError | None = None
        self._frames = 0
        # The slow filters take turns, one in a frame, so that no frame takes much longer than the others.
        self._chores: deque[Callable[[], None]] = deque()
        self._chore_is_due = False

    def step(self, frame: Frame) -> Estimate:
        self.work_ahead()
        self._lag.in_the_clock = frame.joints_moved
        if not self._frames or frame.skipped:
            self._start(frame)
        else:
            for due in self._late_joints.step(frame, self._lag.seconds - self._lag.in_the_clock):
                self._update(due)
        if self._frames % CONCLUSION_FRAMES == 0:
            self._chores.append(self._conclude)
        if self._frames % BATCH == 0:
            self._chores.append(partial(self._lag.profile.weigh, self._lag.in_the_clock))
        self._frames += 1
        self._chore_is_due = bool(self._chores)
        return self._estimate(frame)

    def work_ahead(self) -> bool:
        is_due, self._chore_is_due = self._chore_is_due, False
        if is_due:
            self._chores.popleft()()
        return is_due

    @property
    def stride_fit(self) -> float:
        """As `Strides.fit`. Between two runs on the same frames, the higher had the better calibration."""
        return self._strides.fit

    def observe_travel_error(
        self, scale_error: float, scale_sigma: float, heading_rate_error: float, heading_rate_sigma: float
    ) -> tuple[float, float]:
        """The path has lately been too long by this share, and has turned too fast by this many rad/s.

        Returns how much of each has been taken out.
        """
        rate = 0.0
        if heading_rate_sigma < math.inf:
            rate = self._heading.observe_rate_error(heading_rate_error, heading_rate_sigma)
        return self._strides.observe_scale_error(scale_error, scale_sigma), rate

    def _update(self, due: Paired) -> None:
        frame, legs, footing, strides, floor = due.frame, self._legs, self._footing, self._strides, self._floor
        self._gyro_bias = legs.gyro_bias(self._heading.bias)
        imu = legs.imu_step(frame, legs.rotation, self._gyro_bias)
        seen = self._inputs.step(due, legs.rotation, imu)
        judgement = self._network.step(seen.inputs)
        sole_steps, sole_noises = footing.step(seen, judgement, due.longest_joint_gap <= JOINT_GAP)
        self._lag.profile.add(frame.rotation_delta, seen.poses.foot_rotations, self._lag.seconds, footing.stepping)
        self._lag.step(judgement.lag, footing.stepping)

        speed_noise, turn_noise = imu_noises = imu_noise(frame)
        legs.predict(imu, (speed_noise * judgement.imu_gain, turn_noise), sole_steps, sole_noises)
        legs.observe(seen.motion.foot_offsets, footing.speed_bound)
        self._track.miss(speed_noise * judgement.imu_gain)
        self._foot_offsets, self._drift = seen.motion.foot_offsets, judgement.drifts[0]

        if stretch := self._stretches.add(frame, seen, legs, imu_noises, footing, self._drift):
            # The next frame needs the gyro's bias that this gives.
            self._chores.appendleft(partial(self._heading.step, stretch, footing.rest > 0.99))
            self._chores += partial(self._doubt, stretch), partial(strides.step, stretch)
        soles = (self._foot_offsets + legs.position).tolist()
        if footfall := self._footfalls.step(soles, seen, judgement.errors, footing.weights):
            bias = legs.accelerometer_bias.dot(self._robot.upright_axes)[:2]
            self._chores.append(partial(floor.step, footfall, legs.variances[HEIGHT], bias))
        self._move(seen.forward)
        if self._on_update:
            self._on_update(Update(due, seen, judgement, not footing.support.is_lacking))

    def _doubt(self, stretch: Stretch) -> None:
        track, strides, heading = self._track, self._strides, self._heading
        track.doubt(stretch, strides, heading.sigma)
        self._expected_error = self._forecast.step(stretch, strides, track.missed, heading.bias_sigma)

    def _conclude(self) -> None:
        self._strides.conclude()
        filters = self._lag, self._legs, self._heading, self._strides, self._floor
        self.calibration = learnt(self._given, self._robot.upright_axes, *filters)

    def _move(self, forward: complex) -> None:
        """The track follows the legs, as the strides, the floor and the heading mend them."""
        (x, y, z), (speed_x, speed_y, climb) = self._legs.position.tolist(), self._legs.velocity.tolist()
        place = complex(x, y)
        height = z - self._floor.creep(place, forward)
        way, rise, self._place, self._height = place - self._place, height - self._height, place, height
        mend = self._strides.mend(way, forward, self._footing.stepping * FRAME_PERIOD)
        velocity = complex(speed_x, speed_y) + mend / FRAME_PERIOD
        climb -= (velocity * self._floor.gradient(forward).conjugate()).real
        self._velocity = [velocity.real, velocity.imag, climb]
        self._track.move(way + mend, rise, self._velocity, self._heading.correction)

    def _estimate(self, frame: Frame) -> Estimate:
        legs, track, footing = self._legs, self._track, self._footing
        to_odom, position = about_z(track.turn), np.array((track.place.real, track.place.imag, track.height))
        rotation, velocity = to_odom.dot(legs.rotation), to_odom.dot(self._velocity)
        soles = self._foot_offsets.dot(to_odom.T) + position
        # The filters may be a few frames behind. The IMU bridges that, so the estimate is not.
        for each in self._late_joints.waiting:
            rotation, velocity_step, position_step = legs.imu_step(each, rotation, self._gyro_bias)
            position += velocity * FRAME_PERIOD + position_step
            velocity += velocity_step
        rate = frame.angular_velocity - self._gyro_bias
        state = ImuState(position, rotation, velocity, rate, *self._covariances(frame, rotation[2]))
        poses = self._mount.tilted(self._inputs.poses, self._floor.mount)
        estimate = self._base.estimate(frame, poses, state, np.array(footing.weights), soles)
        estimate.support, estimate.leg_misfit = footing.support, legs.misfits[footing.weights[1] > footing.weights[0]]
        estimate.ahrs_yaw_is_rejected, estimate.calibration = self._heading.report_is_pulled, self.calibration
        estimate.expected_error, estimate.foot_contacts = self._expected_error, footing.contacts
        return estimate

    def _covariances(self, frame: Frame, up: Array) -> tuple[Array, Array]:
        """Of the IMU's pose and of its twist."""
        variances, strides = self._legs.variances, self._strides
        (x, y, z), tilt = variances[POSITION], max(variances[TILT]) + self._floor.mount_variance
        linear, angular = self._twist.step(frame, up, self._drift)
        carried = self._footing.carried * SETTINGS.track.carried_speeds[0]
        linear += max(variances[VELOCITY]) + math.hypot(carried, *strides.ground_velocity.tolist()) ** 2
        linear += (strides.error_covariance.item(0) + tilt) * math.hypot(*self._velocity) ** 2
        turning = math.hypot(*frame.angular_velocity.tolist()) ** 2
        angular += self._heading.bias_sigma**2 + tilt * turning
        twist = np.zeros((6, 6))
        twist.ravel()[::7] = linear, linear, linear, angular, angular, angular
        late_turn = turning * SETTINGS.twist.delay**2
        return self._track.covariance(0.5 * (x + y), self._floor.variance(z), tilt, late_turn), twist

    def _start(self, frame: Frame) -> None:
        """At first, and after a long gap."""
        robot, legs = self._robot, self._legs
        self._inputs = NetworkInputs(robot, self._kinematics, frame)
        poses = self._inputs.poses
        up, tilt_deviation = guess_up(frame, poses, robot)
        if self._frames:
            position, rotation = legs.position, levelling(legs.rotation.dot(up)).dot(legs.rotation)
            self._track.lose(frame.skipped + FRAME_PERIOD * len(self._late_joints.waiting))
            self._network.forget()
        else:
            position, rotation = starting_pose(levelling(up), poses)
            self._floor = Floor(position, self._given, not robot.has_point_feet, SETTINGS.floor)
            self._track = Track(position, SETTINGS.track)
            self._place, self._height = self._track.place, self._track.height
        legs.start(position, rotation, tilt_deviation, poses.foot_positions)
        self._strides.start()
        self._chores.clear()
        self._late_joints, self._footing = LateJoints(frame, self._needs_efforts), Footing(SETTINGS.footing)
        self._stretches, self._footfalls = Stretches(robot, position, frame.skipped), Footfalls()
        self._gyro_bias, self._foot_offsets = legs.gyro_bias(self._heading.bias), poses.foot_positions.dot(rotation.T)
        self._velocity, self._drift = [0.0, 0.0, 0.0], 0.0
