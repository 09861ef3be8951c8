"""The base's level twist, averaged over a stride: what a planner takes for the robot's velocity."""

import bisect
import math
from collections import deque
from operator import itemgetter

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.quaternions import rotate

# In nanoseconds: the stride until one has been seen, and the limits of one.
FIRST_STRIDE_NS = 800_000_000
SHORTEST_STRIDE_NS = 300_000_000
LONGEST_STRIDE_NS = 2_000_000_000
# One foot has taken over once its contact is above the other's by this.
TAKING_OVER = 0.4

Twist = tuple[float, float, float]
"""Forwards, to the left, and about the vertical."""


class StrideMean:
    """The sway cancels over exactly one stride, so its length is measured. The mean is half a stride late."""

    def __init__(self) -> None:
        self._sums: deque[tuple[int, float, float, float]] = deque()
        """The twist's integral up to each stamp."""
        self._steps_ns: deque[int] = deque(maxlen=3)
        self._side = 0.0
        self._newest: Twist = (0.0, 0.0, 0.0)
        self.stride_ns = FIRST_STRIDE_NS

    def add(self, estimate: Estimate) -> None:
        stamp_ns, sums, before, self._newest = estimate.stamp_ns, self._sums, self._newest, _level_twist(estimate)
        if not sums or not 0 < stamp_ns - sums[-1][0] <= LONGEST_STRIDE_NS // 4:
            sums.clear()
            sums.append((stamp_ns, 0.0, 0.0, 0.0))
            return
        half = 0.5e-9 * (stamp_ns - sums[-1][0])
        x, y, yaw = (total + half * (a + b) for total, a, b in zip(sums[-1][1:], before, self._newest, strict=True))
        sums.append((stamp_ns, x, y, yaw))
        while stamp_ns - sums[1][0] > 2 * LONGEST_STRIDE_NS:
            sums.popleft()
        self._follow_steps(stamp_ns, *estimate.foot_contacts)

    def twist(self, earlier_ns: int = 0) -> Twist:
        """Over the stride that ended so long before the newest estimate."""
        end_ns = self._sums[-1][0] - earlier_ns
        first, last = self._at(end_ns - self.stride_ns), self._at(end_ns)
        if first is last:
            return self._newest
        x, y, yaw = ((b - a) / ((last[0] - first[0]) * 1e-9) for a, b in zip(first[1:], last[1:], strict=True))
        return x, y, yaw

    def _at(self, stamp_ns: int) -> tuple[int, float, float, float]:
        return self._sums[bisect.bisect_left(self._sums, stamp_ns, key=itemgetter(0))]

    def _follow_steps(self, stamp_ns: int, left: float, right: float) -> None:
        if abs(left - right) > TAKING_OVER and (left - right) * self._side <= 0.0:
            self._side = left - right
            self._steps_ns.append(stamp_ns)
            if len(self._steps_ns) == 3 and SHORTEST_STRIDE_NS <= stamp_ns - self._steps_ns[0] <= LONGEST_STRIDE_NS:
                self.stride_ns = stamp_ns - self._steps_ns[0]


def _level_twist(estimate: Estimate) -> Twist:
    quaternion = estimate.orientation_xyzw.tolist()
    (ahead_x, ahead_y, _), (x, y, _) = (
        rotate(quaternion, vector) for vector in ((1.0, 0.0, 0.0), estimate.linear_velocity_base.tolist())
    )
    length = math.hypot(ahead_x, ahead_y) + 1e-12
    turn_rate = rotate(quaternion, estimate.angular_velocity_base.tolist())[2]
    return (x * ahead_x + y * ahead_y) / length, (y * ahead_x - x * ahead_y) / length, turn_rate
