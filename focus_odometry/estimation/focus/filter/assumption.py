"""A sharp prior that can be taken back, for what is usually exactly so: a level floor, a robot true to its URDF."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import squared_distance


class Assumption:
    """A pseudo-measurement of constant states. Information adds, so the same with its variance negated undoes it."""

    def __init__(self, block: slice, values: Array, deviation: float) -> None:
        self._block = block
        self._values = values.copy()
        self._noise = np.eye(len(values)) * deviation**2
        self.holds = False

    def impose(self, state: State) -> Array:
        """Returns the correction, as does `retract`."""
        self.holds = True
        return self._condition(state, self._noise)

    def retract(self, state: State) -> Array:
        self.holds = False
        return self._condition(state, -self._noise)

    def without(self, state: State) -> State:
        """A copy of the state as it would be, had this never been assumed."""
        free = state.copy()
        if self.holds:
            self._condition(free, -self._noise)
        return free

    def conflict(self, state: State) -> float:
        """The squared Mahalanobis distance from what the measurements alone say."""
        own, noise = state.covariance[self._block, self._block], self._noise
        return squared_distance(self._values - state.values[self._block], noise - own if self.holds else noise + own)

    def hidden_variance(self, state: State, index: int) -> float:
        """How much larger one state's variance would be without it."""
        own = state.covariance[self._block, self._block]
        return squared_distance(state.covariance[index, self._block], self._noise - own) if self.holds else 0.0

    def _condition(self, state: State, noise: Array) -> Array:
        projected = state.covariance[self._block].copy()
        gain_transposed = np.linalg.solve(projected[:, self._block] + noise, projected)
        correction = (self._values - state.values[self._block]).dot(gain_transposed)
        state.covariance -= projected.T.dot(gain_transposed)
        state.inject(correction)
        return np.asarray(correction)
