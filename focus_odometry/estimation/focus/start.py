"""Which way is up, at the first frame and after a long gap."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Poses, Robot

REPORTED_TILT = 0.02
GUESSED_TILT = 0.15
"""Standard deviations, in radians."""
STEEPEST_FORCE = math.radians(12.0)
"""In mid-stride one frame of the accelerometer can point anywhere. It shows gravity if it is this near the posture."""


def guess_up(frame: Frame, poses: Poses, robot: Robot) -> tuple[Array, float]:
    """In the IMU's axes, with its standard deviation."""
    if frame.orientation is not None:
        return frame.orientation[2], REPORTED_TILT
    force, trunk_up = frame.velocity_delta / (GRAVITY * FRAME_PERIOD), robot.upright_axes[:, 2]
    lower_sole_up = poses.foot_rotations[int(np.argmin(poses.foot_positions @ trunk_up)), :, 2]
    likelier = trunk_up if robot.has_point_feet else max(lower_sole_up, trunk_up, key=lambda up: float(force @ up))
    size = float(np.linalg.norm(force))
    # A robot that lies still has neither its trunk nor its soles upright.
    is_still = abs(size - 1.0) < 0.03 and np.abs(frame.joint_velocities).max() < 0.2
    return force if is_still or force @ likelier > math.cos(STEEPEST_FORCE) * size else likelier, GUESSED_TILT
