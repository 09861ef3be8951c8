"""What an external pose has shown of the odometry's recent errors."""

import numpy as np

from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import Observation, selecting


class TravelError:
    def scale(self, state: State, error: float, sigma: float) -> Observation:
        """The path has been too long by this share."""
        # Legs are true to the URDF, or else off by far more than the prior says.
        state.variances[block.LEG_SCALE] += max(error**2 - (2.0 * sigma) ** 2, 0.0)
        jacobian = selecting(block.LEG_SCALE) + selecting(block.STRIDE.start)
        return Observation(np.array((-error,)), jacobian, np.array((sigma**2,)))

    def heading_rate(self, state: State, error: float, sigma: float) -> Observation:
        """The heading has turned too fast by this, in rad/s."""
        jacobian = np.zeros((1, block.SIZE))
        jacobian[0, block.GYRO_BIAS] = state.rotation[2]
        return Observation(np.array((error,)), jacobian, np.array((sigma**2,)))
