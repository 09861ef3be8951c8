"""The last stretch of the path, for viewers."""

import math
from collections import deque

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.cdr import Pose

# A pose is kept every so many metres, which makes 50 m in all.
SPACING = 0.1
MOST_POSES = 500


class RecentPath:
    def __init__(self) -> None:
        self.poses: deque[Pose] = deque(maxlen=MOST_POSES)

    def add(self, estimate: Estimate) -> None:
        position, poses = estimate.position.tolist(), self.poses
        if poses and estimate.stamp_ns < poses[-1][0]:
            poses.clear()
        if not poses or math.dist(position, poses[-1][1][:3]) >= SPACING:
            poses.append((estimate.stamp_ns, (*position, *estimate.orientation_xyzw.tolist())))
