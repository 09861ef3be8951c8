"""What a stretch of external poses says of the odometry's scale and heading drift."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.output.map_frame.alignment import Fix
from focus_odometry.estimation.output.map_frame.trail import MOVING_TIME
from focus_odometry.estimation.rotations import to_rotation_vector

# Poses are averaged over blocks this long. A stretch has so many steps from block to block, and one cut short fewer.
BLOCK_NS = 3_000_000_000
STEPS, FEWEST_STEPS = 5, 3
# A step counts if the robot got this far, in metres, or kept moving for this long, in seconds.
SHORTEST_CHORD, SHORTEST_MOTION = 0.5, 1.5
# So few steps may agree by chance: the least sigmas, as a share and in rad/s.
LEAST_SCALE_SIGMA, LEAST_RATE_SIGMA = 1e-3, 1e-4
# Beyond these it is the pose that is wrong, as a single camera's scale is.
LARGEST_SCALE_ERROR, LARGEST_RATE_ERROR = 0.1, 0.02


class TravelError(NamedTuple):
    """The odometry has been too long by a share, and turning too fast by rad/s. An infinite sigma says nothing."""

    scale: float
    scale_sigma: float
    heading_rate: float
    heading_rate_sigma: float


class Stretch:
    """Each sigma is the standard error over the steps. A jump too small to be noticed spoils one step, and so
    raises the sigma as much as it moves the mean: it cannot pass for a drift.
    """

    def __init__(self) -> None:
        self._first: Fix | None = None
        self._block: list[tuple[float, ...]] = []
        self._block_end_ns = 0
        self._means: list[Array] = []

    def add(self, fix: Fix) -> TravelError | None:
        at, error = fix.odometry, None
        if at.stamp_ns >= self._block_end_ns:
            self._close_block()
            self._block_end_ns = at.stamp_ns + BLOCK_NS
            if len(self._means) > STEPS:
                error = self.finish()
        self._first = self._first or fix
        yaw = to_rotation_vector(self._first.rotation.T.dot(fix.rotation))[2]
        self._block.append((*at.position.tolist(), *fix.position.tolist(), yaw, at.totals[MOVING_TIME]))
        return error

    def finish(self) -> TravelError | None:
        """The next pose begins another stretch."""
        means, self._means, self._block, self._first = self._means, [], [], None
        if len(means) <= FEWEST_STEPS:
            return None
        steps = np.diff(means, axis=0)
        own, true = np.linalg.norm(steps[:, :3], axis=1), np.linalg.norm(steps[:, 3:6], axis=1)
        error = TravelError(
            *_ratio(own - true, own, SHORTEST_CHORD, LEAST_SCALE_SIGMA, LARGEST_SCALE_ERROR),
            *_ratio(-steps[:, 6], steps[:, 7], SHORTEST_MOTION, LEAST_RATE_SIGMA, LARGEST_RATE_ERROR),
        )
        return None if math.isinf(min(error.scale_sigma, error.heading_rate_sigma)) else error

    def _close_block(self) -> None:
        if self._block:
            self._means.append(np.mean(self._block, axis=0))
            self._block = []


def _ratio(errors: Array, spans: Array, shortest: float, least_sigma: float, largest: float) -> tuple[float, float]:
    """The error for each unit of span, and its standard error."""
    errors, spans = errors[spans > shortest], spans[spans > shortest]
    if len(spans) < FEWEST_STEPS or abs(ratio := float(errors.sum() / spans.sum())) > largest:
        return 0.0, math.inf
    sigma = math.sqrt(len(spans)) * float(np.std(errors - ratio * spans, ddof=1) / spans.sum())
    return ratio, math.hypot(sigma, least_sigma)
