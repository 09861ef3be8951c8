"""Keeping moving legs from teaching how fast the heading drifts.

A gait's errors keep time with the filter's gains, so even a tiny gain sums to a false turn.
"""

import numpy as np

from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State

# Moving soles have nothing to add to a vertical gyro bias that is known this well, in rad/s.
KNOWN_BIAS = 1.5e-3


class HeadingRate:
    """As it is known now: the reported heading's drift where that is followed, or else the gyro's vertical bias."""

    def __init__(self, state: State, follows_report: bool) -> None:
        self._direction = direction = np.zeros(block.SIZE)
        if follows_report:
            direction[block.AHRS_DRIFT] = 1.0
        else:
            direction[block.GYRO_BIAS] = state.rotation[2]
        self._value = float(direction.dot(state.values))
        self._variance = float(direction.dot(state.covariance).dot(direction))
        self.is_known = follows_report or self._variance < KNOWN_BIAS**2

    def restore(self, state: State) -> None:
        """Take back what has been learnt of it since, with all that follows from that."""
        reach = self._direction.dot(state.covariance)
        if variance := float(reach.dot(self._direction)):
            reach /= variance
            state.inject(reach * (self._value - self._direction.dot(state.values)))
            state.covariance += reach[:, None] * (reach * max(self._variance - variance, 0.0))
