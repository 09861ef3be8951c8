"""The correction rate limit: `odom` never jumps (REP-105), and a robot that stands does not slide."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.rotations import about_z

# The most that corrections may move the pose in one frame, in metres and radians.
LARGEST_SHIFT, LARGEST_TURN = 0.01, 2e-3


class CorrectionRateLimit:
    """Holds back what the filter learns of its past, such as the drift of its heading, and lets it out bit by bit."""

    def __init__(self) -> None:
        self._shift = [0.0, 0.0, 0.0]
        self._turn = 0.0

    def hold(self, shift: list[float], turn: float, is_standing: bool) -> None:
        """Once a frame. Of a standing robot, `shift` is how far the corrections moved the sole that it stands on."""
        owed = [before + now for before, now in zip(self._shift, shift, strict=True)]
        self._turn += turn
        if not is_standing:
            size = math.hypot(*owed)
            owed = [each * (1.0 - LARGEST_SHIFT / size) if size > LARGEST_SHIFT else 0.0 for each in owed]
        self._turn = math.copysign(max(abs(self._turn) - LARGEST_TURN, 0.0), self._turn)
        self._shift = owed

    def apply(self, state: State, covariance: Array) -> tuple[Array, Array, Array]:
        """The position, rotation and velocity to publish. What is owed is added to the pose's `covariance`."""
        if not (self._turn or any(self._shift)):
            return state.position.copy(), state.rotation, state.velocity.copy()
        owed, back = np.array((*self._shift, 0.0, 0.0, self._turn)), about_z(-self._turn)
        covariance += owed[:, None] * owed
        return state.position - owed[:3], back.dot(state.rotation), back.dot(state.velocity)
