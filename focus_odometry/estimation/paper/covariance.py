"""The errors that the paper's filter cannot see, for the covariances that are published.

That filter takes attitude on trust, and its blend observes the IMU's velocity against itself when
no foot is trusted, so its own covariance stays small while the robot hangs, flies or turns astray.
"""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, IMU_GAP, JOINT_GAP, Frame
from focus_odometry.estimation.paper.filter import BLEND_SLOPE
from focus_odometry.estimation.rotations import skew

# A MEMS attitude estimate on a walking robot, in radians.
TILT_VARIANCE = math.radians(1.0) ** 2
# A MEMS gyro's leftover bias, in rad/s. Nothing here holds the heading against it.
HEADING_DRIFT = 1e-3
# A gyro that feet shake, in rad/s.
ANGULAR_VELOCITY_VARIANCE = 0.02**2
# Rolling and slipping feet, in m^2 for each metre walked.
VARIANCE_PER_METRE = 0.03**2
# Tilt error and bias as a false acceleration, in m/s^2, which nothing corrects without support.
UNSUPPORTED_ACCELERATION = 0.3
# How fast a robot may move and turn while the input is silent, in m/s and rad/s.
UNSEEN_SPEED = 1.0
UNSEEN_TURN_RATE = 0.5
# Under this share of its weight the robot is falling, whatever the feet are said to do.
FALLING_SHARE = 0.3
# The start is exact by definition, but a covariance must be positive definite.
STARTING_VARIANCE = 1e-6


class UnmodelledErrors:
    def __init__(self) -> None:
        self._pose = np.diag([STARTING_VARIANCE] * 3 + [TILT_VARIANCE] * 2 + [STARTING_VARIANCE])
        self._transition = np.eye(6)
        self._age = 0.0
        self._unsupported_time = 0.0

    def step(self, frame: Frame, velocity_world: Array, weights: Array) -> tuple[Array, Array]:
        """What to add to the IMU's pose and twist covariances."""
        falling = math.hypot(*frame.velocity_delta) < FALLING_SHARE * GRAVITY * FRAME_PERIOD
        blind = falling or frame.longest_joint_gap > JOINT_GAP
        support = 0.0 if blind else min(1.0, BLEND_SLOPE * max(weights))
        self._unsupported_time = (1.0 - support) * (self._unsupported_time + FRAME_PERIOD)
        self._age += FRAME_PERIOD
        velocity_variance = (UNSUPPORTED_ACCELERATION * self._unsupported_time) ** 2
        imu_gap = frame.longest_imu_gap if frame.longest_imu_gap > IMU_GAP else 0.0

        # Each rate is the derivative of a squared error: (a t^2 / 2)^2, (drift t)^2 and (turn rate t)^2.
        position_rate = VARIANCE_PER_METRE * math.hypot(*velocity_world) + velocity_variance * self._unsupported_time
        heading_rate = 2.0 * HEADING_DRIFT**2 * self._age
        if frame.orientation is None:
            heading_rate += UNSEEN_TURN_RATE**2 * imu_gap
        growth = np.zeros(6)
        growth[:3] = position_rate * FRAME_PERIOD + (UNSEEN_SPEED * frame.skipped) ** 2
        growth[5] = heading_rate * FRAME_PERIOD + min(UNSEEN_TURN_RATE * frame.skipped, math.pi) ** 2
        # A heading error turns every later step aside.
        self._transition[:3, 5] = -FRAME_PERIOD * skew(velocity_world)[:, 2]
        self._pose = self._transition.dot(self._pose).dot(self._transition.T) + np.diag(growth)

        angular_variance = ANGULAR_VELOCITY_VARIANCE + (UNSEEN_TURN_RATE**2 if imu_gap else 0.0)
        return self._pose, np.diag([velocity_variance] * 3 + [angular_variance] * 3)
