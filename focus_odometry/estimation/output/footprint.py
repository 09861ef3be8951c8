"""The base_footprint frame of REP-120."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.rotations import about_z, from_quaternion, to_quaternion, yaw_of


def base_footprint(estimate: Estimate) -> tuple[Array, Array]:
    """Its position and quaternion, from the base: level, with the base's yaw, between the feet, at the lower sole."""
    rotation = from_quaternion(*estimate.orientation_xyzw.tolist())
    left, right = estimate.foot_positions
    origin = (left + right) / 2
    origin[2] = min(left[2], right[2])
    return (origin - estimate.position) @ rotation, np.array(to_quaternion(rotation.T @ about_z(yaw_of(rotation))))
