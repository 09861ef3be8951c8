"""What a tape measure on the floor shows about a path. `replay` and `calibrate` both use it."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.evaluation.metrics.alignment import horizontal
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# In metres: how well the base's place is marked on a floor.
TAPE_SIGMA = 0.02
# In metres. Under the first, a walk is too short to judge by. Under the second, the robot has only swayed.
LEAST_TRAVEL, SHORTEST_WALK = 2.0, 0.5
# A walk that ends nearer to its start than this share of its length is more of a loop than a line.
LEAST_STRAIGHTNESS = 0.25
# As a share of the distance. No URDF's legs are further off.
LARGEST_ERROR = 0.1
# In nanoseconds: about a stride, so that the sway adds little to a path's length.
STRIDE_NS = 1_000_000_000
# The 95 % quantiles of the chi-squared distribution, by its degrees of freedom.
CHI_SQUARED_95 = {1: 3.841, 2: 5.991}


class Span(NamedTuple):
    """The size of a path, in metres."""

    start_to_end: Array
    """The last position minus the first."""
    length: float
    """Horizontal, without the sway."""
    reach: float
    """The largest horizontal distance from the start."""

    @classmethod
    def of(cls, path: Trajectory) -> "Span":
        rows = np.unique((path.stamps_ns - path.stamps_ns[0]) // STRIDE_NS, return_index=True)[1]
        points = horizontal(path)[[*rows, -1]]
        length, reach = np.abs(np.diff(points)).sum(), np.abs(points - points[0]).max()
        return cls(path.positions[-1] - path.positions[0], float(length), float(reach))

    @property
    def distance(self) -> float:
        """What the tape measures: the horizontal straight line from the start to the end."""
        return math.hypot(*self.start_to_end[:2])

    def shows_scale(self, distance: float) -> bool:
        """Whether that distance from start to end shows the strides' length. A loop closes whatever their length."""
        return distance >= max(LEAST_TRAVEL, LEAST_STRAIGHTNESS * self.length)


class Check(NamedTuple):
    """One measured error."""

    name: str
    error: float
    length: float
    """The distance in which the error arose, in the same unit."""
    bound: float | None = None
    """The 95 % bound by the published covariance. None if there is no covariance."""
    unit: str = "m"

    @property
    def share(self) -> float:
        """The error's size to judge by. In a very short walk, the marks' own error must not count as a large share."""
        return abs(self.error) / max(self.length, LEAST_TRAVEL)

    @property
    def percent_text(self) -> str:
        """In brackets, after a space. Empty for a robot that stayed on the spot."""
        is_shown = self.unit == "m" and self.length >= SHORTEST_WALK
        return f" ({100 * abs(self.error) / self.length:.1f} %)" if is_shown else ""

    @property
    def exceeds_bound(self) -> bool:
        return self.bound is not None and abs(self.error) > self.bound


def tape_checks(span: Span, covariance: Array | None, distance: float, true_rise: float | None) -> list[Check]:
    """The errors of a path that truly ended `distance` from its start and `true_rise` above it. Zero is a closed loop.

    `covariance` is that of the last position. Without `true_rise` the height is not checked.
    """
    length = distance if distance >= LEAST_STRAIGHTNESS * span.length else span.length
    marked = None if covariance is None else covariance + TAPE_SIGMA**2 * np.eye(3)
    way = span.start_to_end[:2] / span.distance if span.distance else np.array((1.0, 0.0))
    error, bound = span.distance - distance, None
    if marked is not None and distance:
        bound = math.sqrt(CHI_SQUARED_95[1] * way @ marked[:2, :2] @ way)
    elif marked is not None:
        # The radius of the 95 % ellipse in the error's direction.
        bound = math.sqrt(CHI_SQUARED_95[2] / (way @ np.linalg.solve(marked[:2, :2], way)))
    checks = [Check("distance" if distance else "position", error, length, bound)]
    if true_rise is not None:
        error = float(span.start_to_end[2]) - true_rise
        bound = None if marked is None else math.sqrt(CHI_SQUARED_95[1] * marked[2, 2])
        checks.append(Check("height", error, span.length, bound))
    return checks
