"""The base_footprint frame of REP-120, and its odometry."""

import math
from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.stride_mean import StrideMean
from focus_odometry.estimation.rotations import about_z, from_quaternion, to_quaternion, yaw_of

# The longest stride, and half of it again.
MOST_UNSEEN = 150


def base_footprint(estimate: Estimate) -> tuple[Array, Array]:
    """Its position and quaternion, from the base: level, with the base's yaw, between the feet, at the lower sole."""
    rotation = from_quaternion(*estimate.orientation_xyzw.tolist())
    offset = (_origin(estimate) - estimate.position) @ rotation
    return offset, np.array(to_quaternion(rotation.T @ about_z(yaw_of(rotation))))


class FootprintOdometry:
    """It does its work only when asked."""

    def __init__(self) -> None:
        self.unseen: deque[Estimate] = deque(maxlen=MOST_UNSEEN)
        """Add each estimate here."""
        self._mean = StrideMean()

    def of(self, estimate: Estimate) -> Estimate:
        """The newest estimate, with the footprint in the base's place."""
        while self.unseen:
            self._mean.add(self.unseen.popleft())
        (x, y, turn_rate), earlier = self._mean.twist(), self._mean.twist(self._mean.stride_ns // 2)
        yaw, footprint = yaw_of(from_quaternion(*estimate.orientation_xyzw.tolist())), estimate.copy()
        footprint.position = _origin(estimate)
        footprint.orientation_xyzw = np.array((0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))
        footprint.linear_velocity_base = np.array((x, y, 0.0))
        footprint.angular_velocity_base = np.array((0.0, 0.0, turn_rate))
        # The mean is late, and so is off by about as much as it has changed in that time.
        late = np.square((x - earlier[0], y - earlier[1], 0.0, 0.0, 0.0, turn_rate - earlier[2]))
        own = estimate.twist_covariance.diagonal().reshape(2, 3).max(axis=1).repeat(3)
        footprint.twist_covariance = np.diag(own + late)
        return footprint


def _origin(estimate: Estimate) -> Array:
    (left_x, left_y, left_z), (right_x, right_y, right_z) = estimate.foot_positions.tolist()
    return np.array(((left_x + right_x) / 2, (left_y + right_y) / 2, min(left_z, right_z)))
