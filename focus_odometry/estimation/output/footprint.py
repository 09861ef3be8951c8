"""The base_footprint frame of REP-120, and its odometry."""

import bisect
import math
from collections import deque
from operator import itemgetter

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.rotations import about_z, from_quaternion, to_quaternion, yaw_of

# The stride that is assumed until one has been measured, and the range of those that are accepted.
FIRST_STRIDE_NS = 800_000_000
STRIDES_NS = range(300_000_000, 2_000_000_001)
# One and a half of the longest stride, at 50 Hz.
KEPT_ESTIMATES = 151
# A step is counted once one foot's contact probability exceeds the other's by this.
TAKING_OVER = 0.4


def base_footprint(estimate: Estimate) -> tuple[Array, Array]:
    """Its position and quaternion in the base: level, with the base's yaw, between the feet, at the lower sole."""
    rotation = from_quaternion(*estimate.orientation_xyzw.tolist())
    offset = (_origin(estimate) - estimate.position) @ rotation
    return offset, np.array(to_quaternion(rotation.T @ about_z(yaw_of(rotation))))


class FootprintOdometry:
    """Its twist is the base's level twist, averaged over exactly one stride so that the sway cancels."""

    def __init__(self) -> None:
        self.unseen: deque[Estimate] = deque(maxlen=KEPT_ESTIMATES)
        """Add each estimate here. No work is done until `of` is called."""
        self._sums = deque([(0, np.zeros(4))], maxlen=KEPT_ESTIMATES)
        """Up to each stamp: the sums of the forward speed, the sideways speed, the turn rate, and ones."""
        self._steps_ns: deque[int] = deque((0, 0), maxlen=2)
        self._side, self._stride_ns = 0.0, FIRST_STRIDE_NS

    def of(self, estimate: Estimate) -> Estimate:
        """The newest estimate, with the footprint in the base's place."""
        while self.unseen:
            self._add(self.unseen.popleft())
        twist, earlier = self._mean(estimate.stamp_ns), self._mean(estimate.stamp_ns - self._stride_ns // 2)
        yaw, footprint = yaw_of(from_quaternion(*estimate.orientation_xyzw.tolist())), estimate.copy()
        footprint.position = _origin(estimate)
        footprint.orientation_xyzw = np.array((0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))
        footprint.linear_velocity_base, footprint.angular_velocity_base = twist[:3], twist[3:]
        # The mean is half a stride late, and so is off by about as much as it has changed in that time.
        own = estimate.twist_covariance.diagonal().reshape(2, 3).max(axis=1).repeat(3)
        footprint.twist_covariance = np.diag(own + (twist - earlier) ** 2)
        return footprint

    def _add(self, estimate: Estimate) -> None:
        stamp_ns, rotation = estimate.stamp_ns, from_quaternion(*estimate.orientation_xyzw.tolist())
        forward, left, _ = rotation.dot(estimate.linear_velocity_base).dot(about_z(yaw_of(rotation))).tolist()
        if stamp_ns <= self._sums[-1][0]:
            self._sums = deque([(stamp_ns - 1, np.zeros(4))], maxlen=KEPT_ESTIMATES)
        level_twist = np.array((forward, left, rotation[2].dot(estimate.angular_velocity_base), 1.0))
        self._sums.append((stamp_ns, self._sums[-1][1] + level_twist))
        side = estimate.foot_contacts[0] - estimate.foot_contacts[1]
        if abs(side) > TAKING_OVER and side * self._side <= 0.0:
            stride_ns = int(stamp_ns - self._steps_ns[0])
            self._side, self._stride_ns = side, stride_ns if stride_ns in STRIDES_NS else self._stride_ns
            self._steps_ns.append(stamp_ns)

    def _mean(self, end_ns: int) -> Array:
        """The 6-vector twist over the stride that ended then."""
        ends = (bisect.bisect(self._sums, at_ns, key=itemgetter(0)) for at_ns in (end_ns - self._stride_ns, end_ns))
        first, last = (self._sums[max(index - 1, 0)][1] for index in ends)
        forward, left, turn_rate, count = (last - first).tolist()
        return np.asarray(np.array((forward, left, 0.0, 0.0, 0.0, turn_rate)) / max(count, 1.0))


def _origin(estimate: Estimate) -> Array:
    (left_x, left_y, left_z), (right_x, right_y, right_z) = estimate.foot_positions.tolist()
    return np.array(((left_x + right_x) / 2, (left_y + right_y) / 2, min(left_z, right_z)))
