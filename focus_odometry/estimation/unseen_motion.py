"""How far the pose may be off because the legs were not known to be right: in unchecked steps, and in a refusal."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.gate import Gate, State
from focus_odometry.estimation.estimate import Doubt, Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, UNSEEN_TURN_RATE, Frame
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.rotations import (
    about_z,
    from_quaternion,
    from_rotation_vector,
    levelling,
    to_quaternion,
    yaw_of,
)

# The body's speed that a leg's joints may stand for, in m/s for each rad/s. The 95 % bound then holds a reversed walk.
SPEED_PER_JOINT_SPEED = 0.15
# The height may be off by this share of the way, and the tilt by this share of all the turning.
CLIMB, TILT = 0.3, 0.15
# The speeds fade over about a stride.
FADING = 1.0 - 1.0 / 25
# A fault takes about this many seconds to show. Meanwhile the robot may go this fast, in m/s.
SUSPECT_S, UNSEEN_SPEEDS = 3.0, np.array((0.5, 0.5, 0.1))
# In rad/s, for a method that does not estimate the gyro's bias.
USUAL_BIAS = 0.005
LEVELLING_S = 5.0


class UncheckedSteps:
    """The joints may be miswired until steps have shown otherwise, and until the first ones the IMU may be too."""

    def __init__(self) -> None:
        self._way = self._turn = self._speed = self._turn_rate = 0.0
        self._kept_way = 0.0
        """What later steps cannot vouch for."""

    def step(self, frame: Frame, estimate: Estimate, gate: Gate) -> Doubt | None:
        if gate.state is State.ACCEPTED:
            self._way = self._turn = self._speed = self._turn_rate = 0.0
        else:
            # Off its feet, the estimator's own covariance grows, and only a reported orientation vouches for the gyro.
            is_supported = not estimate.support.is_lacking
            doubts_gyro = gate.joint_lag is None and (is_supported or frame.orientation is None)
            speed = estimate.legs_move * is_supported * SPEED_PER_JOINT_SPEED * max(estimate.leg_joint_speeds.tolist())
            turn_rate = estimate.legs_move * math.hypot(*estimate.angular_velocity_base.tolist()) * doubts_gyro
            self._way, self._turn = (
                self._way + speed * FRAME_PERIOD,
                doubts_gyro * self._turn + turn_rate * FRAME_PERIOD,
            )
            self._speed, self._turn_rate = max(speed, FADING * self._speed), max(turn_rate, FADING * self._turn_rate)
            if gate.disagrees or not is_supported:
                self._kept_way, self._way = self._kept_way + self._way, 0.0
        way, tilt = self._kept_way + self._way + gate.lean, min(TILT * self._turn + gate.lean, math.pi)
        if not (way or tilt):
            return None
        pose, speed = (way, way, CLIMB * way, tilt, tilt, min(self._turn, math.pi)), max(self._speed, gate.lean)
        return Doubt(np.array(pose), np.repeat((speed, self._turn_rate), 3) * (speed > 0.01))


class Coasting:
    """Carries the attitude through a refusal on the IMU alone, and tells the next estimator where to go on from."""

    def __init__(self, last: Estimate, anchor: Anchor | None, doubt: Doubt | None) -> None:
        """`last` is the estimator's own, which `anchor` and `doubt` turned into the published one."""
        assert last.imu is not None
        self._published = published = anchor.moved(last) if anchor else last
        self._rotation: Array = _rotation_of(published) @ _rotation_of(last).T @ last.imu.rotation
        self._bias, self._bias_sigma = np.zeros(3), USUAL_BIAS
        if (learnt := last.calibration) and "gyro_bias" in learnt.sigmas:
            self._bias = learnt.gyro_bias
            self._bias_sigma = float(np.linalg.norm(self._rotation[2] * learnt.sigmas["gyro_bias"]))
        self._doubt = doubt.pose if doubt else np.zeros(6)
        self._seconds = self._unseen_seconds = 0.0

    @property
    def imu_was_sound(self) -> bool:
        return not self._unseen_seconds

    def add(self, frame: Frame, imu_is_sound: bool) -> None:
        self._seconds += FRAME_PERIOD + frame.skipped
        if not imu_is_sound:
            self._unseen_seconds = (self._unseen_seconds or SUSPECT_S) + FRAME_PERIOD + frame.skipped
            return
        if frame.skipped_rotation is None:
            self._unseen_seconds += frame.skipped
        else:
            self._turn(frame.skipped_rotation, frame.skipped)
        # The mean of the acceleration points up.
        force = self._rotation @ frame.velocity_delta
        self._rotation = levelling(force + np.array((0.0, 0.0, GRAVITY * LEVELLING_S))) @ self._rotation
        self._turn(frame.rotation_delta, FRAME_PERIOD)

    @property
    def attitude(self) -> Array | None:
        """From the IMU's axes to `odom`, if it is known."""
        return self._rotation if self.imu_was_sound else None

    def anchor(self, first: Estimate) -> Anchor:
        """For the next estimator, whose first estimate this is."""
        assert first.imu is not None
        rotation = about_z(yaw_of(self._rotation @ first.imu.rotation.T)) @ _rotation_of(first)
        unseen_turn = 0.0 if self.imu_was_sound else self._doubt[5] + UNSEEN_TURN_RATE * self._unseen_seconds
        turn = math.hypot(self._bias_sigma * self._seconds, unseen_turn)
        sigmas = *np.hypot(self._doubt[:3], (self._seconds + SUSPECT_S) * UNSEEN_SPEEDS), 0.0, 0.0, turn
        covariance = self._published.pose_covariance + np.diag(np.square(sigmas))
        return Anchor(self._published.position, np.array(to_quaternion(rotation)), covariance)

    def _turn(self, delta: Array, seconds: float) -> None:
        self._rotation = self._rotation @ delta @ from_rotation_vector(*(-seconds * self._bias).tolist())


def _rotation_of(estimate: Estimate) -> Array:
    return from_quaternion(*estimate.orientation_xyzw.tolist())
