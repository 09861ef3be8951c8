"""The tilt that the IMU reports. It errs for seconds at a time, so it is used only where ours is worse."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import Observation, selecting

NOISE = 0.01


class AhrsTilt:
    def __init__(self) -> None:
        self._jacobian = selecting(block.TILT)
        self._noise = np.full(2, NOISE**2)

    def observe(self, state: State, orientation: Array) -> Observation:
        x, y, _ = state.rotation.dot(orientation[2]).tolist()
        return Observation(np.array((y, -x)), self._jacobian, self._noise)
