"""Summing frames into the stretches that the heading's and the strides' filters step by."""

import cmath
import math
from statistics import median
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.footing import Footing
from focus_odometry.estimation.focus.legs import GYRO_BIAS, Legs
from focus_odometry.estimation.focus.network_inputs import Seen
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import yaw_of

FRAMES = 10
PERIOD = FRAMES * FRAME_PERIOD
LYING_TIME = 10.0
"""In seconds: a bias that acts for this long is taken as noise of the same effect."""
UNSURPRISED_SHARE, USUAL_SURPRISE = 0.7, 0.3
"""The variance of the network's drift is multiplied by the first, plus the legs' median surprise over the second.

Legs that are unlike all that the network has seen err more than it expects, and surprise their filter more too.
"""


class Stretch(NamedTuple):
    """`FRAMES` frames, in the world of the legs' filter. Level vectors are x + iy."""

    # Sums over the frames.
    imu: Array
    """The IMU's own: a 5 x 5 matrix with the rotation, then the velocity's column and the position's."""
    velocity_variance: float
    angle_variance: float
    """What the IMU's noise adds to the velocity and to each angle."""
    step: Array
    turn: float
    # Means over the frames.
    forward: complex
    stepping: float
    """The probability that the robot was on its feet and not at rest."""
    carried: float
    """The probability that it hung or had fallen."""
    drift: float
    """The standard deviation of the level velocity's lasting error, in m/s: the network's, scaled by the misfit."""
    gyro_bias: float
    """The bias about the robot's up axis that was taken out of the gyro."""
    planted: float
    sole_turn_rate: float
    """The share of the stepping frames in which a sole was planted, and how fast it then seemed to turn."""
    # At the last frame.
    rotation: Array
    uprightness: float
    """The cosine of the robot's tilt: how much of a turn about its up axis changes the heading."""
    turn_rate: float
    rests: bool
    reported_yaw: float | None
    """The IMU's reported heading, less this world's."""
    stance: complex
    """A direction that turns only with the feet."""
    leg_motion: float
    """How far the soles have moved as seen from the IMU, over the length that shows that direction."""

    @property
    def way(self) -> complex:
        return complex(self.step.item(0), self.step.item(1))


class Stretches:
    def __init__(self, robot: Robot, position: Array, unseen_turn: float) -> None:
        """`unseen_turn` is the standard deviation of the turn in the gap before the first."""
        self._up = robot.upright_axes[:, 2]
        self._line_length = None if robot.has_point_feet else robot.leg_length
        self._position, self._forward, self._feet = position.copy(), 0j, [0.0] * 6
        self._imu, self._frame_sums = np.eye(5), np.eye(5)
        self._frame_sums[3, 4] = FRAME_PERIOD
        self._rows: list[tuple[float, float, float, float, float, float, float, float, complex]] = []
        self._unseen_turn = min(unseen_turn, math.pi)
        self._surprises: list[float] = []

    def add(
        self, frame: Frame, seen: Seen, legs: Legs, imu_noises: tuple[float, float], footing: Footing, drift: float
    ) -> Stretch | None:
        sums, rows, (speed_noise, turn_noise) = self._frame_sums, self._rows, imu_noises
        sums[:3, :3], sums[:3, 3], sums[:3, 4] = frame.rotation_delta, frame.velocity_delta, frame.position_delta
        self._imu = self._imu.dot(sums)
        stepping, foot = footing.stepping, footing.contacts[1] > footing.contacts[0]
        planted = 0.0 if self._line_length is None else stepping * footing.contacts[foot]
        motion = stepping, footing.carried, drift, legs.up_gyro_bias, planted, planted * seen.motion.foot_turns[foot][2]
        rows.append((speed_noise**2, turn_noise**2, *motion, seen.forward))
        self._surprises.append(legs.surprise)
        if len(rows) < FRAMES:
            return None
        velocity_variance, angle_variance, stepping, carried, drift, gyro_bias, planted, sole_turn, forward = map(
            sum, zip(*rows, strict=True)
        )
        # Point feet show a direction only by the line between them.
        offsets, lefts = seen.motion.foot_offsets, seen.motion.foot_rotations[:, :, 1]
        x, y, _ = (
            offsets[0] - offsets[1] if self._line_length is None else self._line_length * (lefts[0] + lefts[1]) / 2
        ).tolist()
        stance = complex(x, y)
        feet, reported = seen.poses.foot_positions.ravel().tolist(), frame.orientation if frame.imu_is_whole else None
        # The heading's filter has the gyro's bias about the robot's up axis. The other two turn a robot that lies.
        lying_variance = footing.fallen * max(legs.variances[GYRO_BIAS]) * PERIOD * LYING_TIME
        stretch = Stretch(
            imu=self._imu,
            velocity_variance=velocity_variance,
            angle_variance=angle_variance + lying_variance + self._unseen_turn**2,
            step=legs.position - self._position,
            turn=cmath.phase(seen.forward / (self._forward or rows[0][-1])),
            forward=forward / FRAMES,
            stepping=stepping / FRAMES,
            carried=carried / FRAMES,
            drift=drift / FRAMES * math.sqrt(UNSURPRISED_SHARE + median(self._surprises) / USUAL_SURPRISE),
            gyro_bias=gyro_bias / FRAMES,
            planted=planted / FRAMES,
            sole_turn_rate=sole_turn / (planted * FRAME_PERIOD + 1e-9),
            rotation=legs.rotation,
            uprightness=float(legs.rotation[2].dot(self._up)),
            turn_rate=math.hypot(*frame.angular_velocity.tolist()),
            rests=footing.rest > 0.99,
            reported_yaw=None if reported is None else yaw_of(reported.dot(legs.rotation.T)),
            stance=stance,
            leg_motion=math.dist(feet, self._feet) / (abs(stance) + 1e-9),
        )
        self._position, self._forward, self._feet = legs.position.copy(), seen.forward, feet
        self._imu, self._rows, self._surprises, self._unseen_turn = np.eye(5), [], [], 0.0
        return stretch
