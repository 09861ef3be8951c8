"""The odometry's last seconds, in which a late pose finds its moment."""

import bisect
import math
from collections import deque
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_PERIOD_NS
from focus_odometry.estimation.rotations import from_quaternion

# A pose may be this late: twice what is promised.
TRAIL_NS = 2_000_000_000
# The odometry's errors as random walks. The velocity's error lasts about this long, in seconds,
VELOCITY_ERROR_TIME = 0.1
# and each foothold adds its own: in metres after one metre.
FOOTHOLD_NOISE = 0.002
# Over a gap the robot may have walked and turned this fast, in m/s and rad/s.
UNSEEN_SPEED, UNSEEN_TURN_RATE = 1.0, 0.5
# Below this speed, in m/s, and turn rate, in rad/s, the robot counts as partly at rest.
MOVING = 0.1
# A robot stands while it stays this near one pose, in metres and radians.
STANDING = 0.03
# The layout of `Waypoint.totals`: sums since the start, in s, m, m^2 and rad^2; then the odometry's own deviations.
MOVING_TIME, DISTANCE, POSITION_NOISE, YAW_NOISE, POSITION_SIGMA, YAW_SIGMA = range(6)


class Waypoint(NamedTuple):
    """A point of the robot in the estimator's `odom`."""

    stamp_ns: int
    position: Array
    base_rotation: Array
    totals: Array


class Trail:
    def __init__(self) -> None:
        self._estimates: deque[Estimate] = deque()
        self._totals: deque[Array] = deque()
        self._place: list[float] = []
        self._moved_ns = -math.inf

    def has_stood_since(self, stamp_ns: int) -> bool:
        """Before its first estimate, it is taken to have stood."""
        return self._moved_ns < stamp_ns

    def add(self, estimate: Estimate) -> Waypoint:
        # A quaternion changes by half of the angle.
        place = [*estimate.position.tolist(), *(2.0 * estimate.orientation_xyzw).tolist()]
        if not self._place or math.dist(place, self._place) > STANDING:
            self._moved_ns, self._place = estimate.stamp_ns if self._place else -math.inf, place
        totals = np.zeros(YAW_SIGMA + 1)
        if self._estimates:
            totals[:POSITION_SIGMA] = self._totals[-1][:POSITION_SIGMA] + _step(self._estimates[-1], estimate)
        x, y, _, _, _, yaw = estimate.pose_covariance.diagonal().tolist()
        totals[POSITION_SIGMA:] = math.sqrt(0.5 * (x + y)), math.sqrt(yaw)
        self._estimates.append(estimate)
        self._totals.append(totals)
        while estimate.stamp_ns - self._estimates[0].stamp_ns > TRAIL_NS:
            self._estimates.popleft()
            self._totals.popleft()
        return self._waypoint(-1)

    @property
    def oldest_ns(self) -> int:
        return self._estimates[0].stamp_ns

    @property
    def oldest(self) -> Waypoint:
        return self._waypoint(0)

    def nearest(self, stamp_ns: int) -> Estimate:
        return min(self._estimates, key=lambda estimate: abs(estimate.stamp_ns - stamp_ns))

    def at(self, stamp_ns: int) -> Waypoint | None:
        """None outside the trail, and in a gap."""
        index = bisect.bisect_left(self._estimates, stamp_ns, key=attrgetter("stamp_ns"))
        if index == len(self._estimates):
            return None
        after, before = self._estimates[index], self._estimates[index - 1]
        if after.stamp_ns == stamp_ns:
            return self._waypoint(index)
        if after.stamp_ns - before.stamp_ns != FRAME_PERIOD_NS:
            return None
        share = (stamp_ns - before.stamp_ns) / FRAME_PERIOD_NS
        first, second = before.orientation_xyzw, after.orientation_xyzw
        quaternion = (1.0 - share) * first + math.copysign(share, first.dot(second)) * second
        return Waypoint(
            stamp_ns,
            before.position + share * (after.position - before.position),
            from_quaternion(*quaternion.tolist()),
            self._totals[index - 1] + share * (self._totals[index] - self._totals[index - 1]),
        )

    def _waypoint(self, index: int) -> Waypoint:
        estimate = self._estimates[index]
        rotation = from_quaternion(*estimate.orientation_xyzw.tolist())
        return Waypoint(estimate.stamp_ns, estimate.position, rotation, self._totals[index])


def _step(before: Estimate, after: Estimate) -> tuple[float, ...]:
    dx, dy, _ = (after.position - before.position).tolist()
    distance = math.hypot(dx, dy)
    speed = max(distance / FRAME_PERIOD, math.hypot(*after.angular_velocity_base.tolist()))
    gap = (after.stamp_ns - before.stamp_ns - FRAME_PERIOD_NS) * 1e-9
    velocity_variance = sum(after.twist_covariance.diagonal().tolist()[:3]) / 3
    noise = velocity_variance * VELOCITY_ERROR_TIME * FRAME_PERIOD + FOOTHOLD_NOISE**2 * distance
    return (
        FRAME_PERIOD * min((speed / MOVING) ** 2, 1.0),
        distance,
        noise + (UNSEEN_SPEED * gap) ** 2,
        min(UNSEEN_TURN_RATE * gap, math.pi) ** 2,
    )
