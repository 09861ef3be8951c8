"""That the robot goes nowhere, where its feet cannot say so."""

import numpy as np

from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import Observation, selecting


class ZeroVelocity:
    def __init__(self) -> None:
        self._jacobian = selecting(block.VELOCITY)

    def observe(self, state: State, deviation: float) -> Observation:
        return Observation(-state.velocity, self._jacobian, np.full(3, deviation**2))
