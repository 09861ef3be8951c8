"""How fast the joints' lag grows, which is how fast their clock drifts from the IMU's."""

import math
from typing import NamedTuple

import numpy as np

# Legs that move take about so many seconds to find the lag.
SETTLING = 8.0
# In seconds: how far the learnt lag strays with the gait, and the least spread in time over which a trend shows.
LAG_SCATTER, LEAST_SPREAD = 1.2e-3, 10.0


class LagDrift(NamedTuple):
    rate: float
    """In seconds a second."""
    sigma: float
    first_lag: float
    """The trend's, at the first stamp."""


class LagTrend:
    """A straight line through the lag over time, by least squares."""

    def __init__(self) -> None:
        self._first_ns: int | None = None
        self._moving_since = math.inf
        self._sums = np.zeros(5)

    def add(self, stamp_ns: int, lag: float, is_moving: bool) -> None:
        self._first_ns = stamp_ns if self._first_ns is None else self._first_ns
        seconds = (stamp_ns - self._first_ns) * 1e-9
        if is_moving:
            self._moving_since = min(self._moving_since, seconds)
            if seconds > self._moving_since + SETTLING:
                self._sums += (1.0, seconds, lag, seconds * seconds, seconds * lag)

    def drift(self) -> LagDrift | None:
        """None until the robot has walked for about 45 s."""
        _, time, lag, square, product = (self._sums / max(self._sums[0], 1.0)).tolist()
        if (variance := square - time * time) < LEAST_SPREAD**2:
            return None
        rate = (product - time * lag) / variance
        return LagDrift(rate, LAG_SCATTER / math.sqrt(variance), lag - rate * time)
