"""Summing frames into the stretches that the heading's and the strides' filters step by."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.footing import Footing
from focus_odometry.estimation.focus.legs import Legs
from focus_odometry.estimation.focus.network_inputs import Seen
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import yaw_of

FRAMES = 10
PERIOD = FRAMES * FRAME_PERIOD
UNSEEN_TURN_RATE = 0.5
"""In rad/s, over a long gap."""


class Stretch(NamedTuple):
    """`FRAMES` frames, in the world of the legs' filter. Level vectors are x + iy."""

    imu: Array
    """The IMU's own sums: a 5 x 5 matrix with the rotation, then the velocity's column and the position's."""
    velocity_variance: float
    angle_variance: float
    """What the IMU's noise adds to each."""
    step: Array
    turn: float
    forward: complex
    """The mean of the robot's direction, as are the next three."""
    stepping: float
    """The probability that it was on its feet and not at rest."""
    carried: float
    """As `Footing.carried`."""
    drift: float
    """As `Judgement.drifts`, level."""
    rotation: Array
    """The IMU's at the end, as are the rest."""
    turn_rate: float
    reported_yaw: float | None
    """Less this world's."""
    stance: complex
    """A direction that turns only with the feet."""
    leg_motion: float
    """How far the soles have moved as seen from the IMU, over the length that shows that direction."""


class Stretches:
    def __init__(self, robot: Robot, position: Array, skipped: float) -> None:
        """`skipped` is the gap before the first, in seconds."""
        self._line_length = None if robot.has_point_feet else robot.leg_length
        self._position, self._forward, self._feet = position.copy(), 0j, [0.0] * 6
        self._imu, self._frame_sums = np.eye(5), np.eye(5)
        self._frame_sums[3, 4] = FRAME_PERIOD
        self._rows: list[tuple[float, float, float, float, float, complex]] = []
        self._unseen_turn = min(UNSEEN_TURN_RATE * skipped, math.pi)

    def add(
        self, frame: Frame, seen: Seen, legs: Legs, imu_noises: tuple[float, float], footing: Footing, drift: float
    ) -> Stretch | None:
        sums, rows = self._frame_sums, self._rows
        sums[:3, :3], sums[:3, 3], sums[:3, 4] = frame.rotation_delta, frame.velocity_delta, frame.position_delta
        self._imu = self._imu.dot(sums)
        rows.append((imu_noises[0] ** 2, imu_noises[1] ** 2, footing.stepping, footing.carried, drift, seen.forward))
        if len(rows) < FRAMES:
            return None
        velocity_variance, angle_variance, steppings, carried, drifts, forwards = map(sum, zip(*rows, strict=True))
        # Point feet show a direction only by the line between them.
        offsets, lefts = seen.motion.foot_offsets, seen.motion.foot_rotations[:, :, 1]
        x, y, _ = (
            offsets[0] - offsets[1] if self._line_length is None else self._line_length * (lefts[0] + lefts[1]) / 2
        ).tolist()
        stance = complex(x, y)
        feet, reported = seen.poses.foot_positions.ravel().tolist(), frame.orientation if frame.imu_is_whole else None
        stretch = Stretch(
            imu=self._imu,
            velocity_variance=velocity_variance,
            angle_variance=angle_variance + self._unseen_turn**2,
            step=legs.position - self._position,
            turn=cmath.phase(seen.forward / (self._forward or rows[0][-1])),
            forward=forwards / FRAMES,
            stepping=steppings / FRAMES,
            carried=carried / FRAMES,
            drift=drifts / FRAMES,
            rotation=legs.rotation,
            turn_rate=math.hypot(*frame.angular_velocity.tolist()),
            reported_yaw=None if reported is None else yaw_of(reported.dot(legs.rotation.T)),
            stance=stance,
            leg_motion=math.dist(feet, self._feet) / (abs(stance) + 1e-9),
        )
        self._position, self._forward, self._feet = legs.position.copy(), seen.forward, feet
        self._imu, self._rows, self._unseen_turn = np.eye(5), [], 0.0
        return stretch
