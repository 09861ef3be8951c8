"""What the verdict needs to know of a run, collected as the estimates come."""

import math
from collections import defaultdict

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.expected_error import Cause
from focus_odometry.evaluation.field.tape import STRIDE_NS
from focus_odometry.recordings.trajectories.trajectory import Trajectory


class RunSummary:
    """It keeps one pose a second, and the last."""

    def __init__(self) -> None:
        self._poses: list[tuple[int, Array, Array]] = []
        self._largest_variances = np.zeros(6)
        self._step_count, self._expected_sum = 0, 0.0
        self._expected_by_cause: dict[Cause, float] = defaultdict(float)
        self.stamps_went_back = False
        """If so, only the run before that is summarised."""

    def add(self, estimate: Estimate) -> None:
        if not self._poses:
            self._first = self.last = estimate
        elif self.stamps_went_back or estimate.stamp_ns <= self.last.stamp_ns:
            self.stamps_went_back = True
            return
        self.last = estimate
        if (expected := estimate.expected_error) and estimate.legs_move and not estimate.support.is_lacking:
            self._step_count += 1
            self._expected_sum += expected.next_metre
            self._expected_by_cause[expected.cause] += expected.next_metre
        if estimate.stamp_ns - self._first.stamp_ns >= len(self._poses) * STRIDE_NS:
            self._poses.append(_pose(estimate))
            # Until the first steps have been checked, the covariance is raised for a while.
            if not estimate.is_unchecked:
                self._largest_variances = np.maximum(self._largest_variances, estimate.pose_covariance.diagonal())

    def path(self) -> Trajectory:
        earlier = [pose for pose in self._poses if pose[0] < self.last.stamp_ns]
        return Trajectory(*map(np.array, zip(*earlier, _pose(self.last), strict=True)))

    def largest_sigmas(self) -> tuple[float, float, float]:
        """The largest published standard deviations of the horizontal position, the height and the heading."""
        x, y, z, _, _, heading = np.maximum(self._largest_variances, self.last.pose_covariance.diagonal())
        return math.sqrt(x + y), math.sqrt(z), math.sqrt(heading)

    def expected_error(self) -> tuple[float, Cause] | None:
        """The mean error that was expected of each metre walked, and its main cause."""
        causes = self._expected_by_cause
        return (self._expected_sum / self._step_count, max(causes, key=causes.__getitem__)) if causes else None

    def posture_rise(self) -> float:
        """How much taller the robot stands at the end. On a level floor, the base truly rose by this."""
        first, last = (each.position[2] - each.foot_positions[:, 2].min() for each in (self._first, self.last))
        return float(last - first)


def _pose(estimate: Estimate) -> tuple[int, Array, Array]:
    return estimate.stamp_ns, estimate.position, estimate.orientation_xyzw
