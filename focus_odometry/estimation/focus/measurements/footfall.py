"""That a planted sole lies on the floor: at its height, and along its slope."""

from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import Observation


class Footfall(NamedTuple):
    """One stance, at its stillest moment. All in the world's axes."""

    foot: int
    offset: Array
    """From the IMU to the sole."""
    travel: Array
    """How far the IMU has moved since."""
    axes: Array
    """The sole's forward, left and up, as columns."""
    tilt_axes: Array
    """The robot's forward and left, about which the mount tilts."""
    believed: State
    """The state of which all this was worked out."""

    def observe(self, state: State, deviations: Array) -> Observation:
        """Rows: the sole's height, roll and pitch, each less the floor's."""
        foot, forward, left = self.foot, self.axes[:, 0], self.axes[:, 1]
        floor, tilts = block.FLOOR_HEIGHTS.start + foot, block.SOLE_TILTS.start + 2 * foot
        # Each row is how far a vector rises above the floor's plane.
        vectors = np.array((self.offset - self.travel, left, -forward))
        rise_by_turn = np.column_stack((vectors[:, 1], -vectors[:, 0]))
        jacobian = np.zeros((3, block.SIZE))
        jacobian[0, block.HEIGHT], jacobian[0, floor], jacobian[1, tilts], jacobian[2, tilts + 1] = 1, -1, -1, -1
        jacobian[:, block.FLOOR_SLOPE] = -vectors[:, :2]
        predicted = vectors[:, 2] + jacobian.dot(state.values)
        jacobian[:, block.TILT] = rise_by_turn
        jacobian[:, block.MOUNT_TILT] = -rise_by_turn.dot(self.tilt_axes[:2])
        if state is not self.believed:
            turn = state.rotation.dot(self.believed.rotation.T)
            mount_change = (state.values - self.believed.values)[block.MOUNT_TILT]
            predicted += rise_by_turn.dot((turn[2, 1], turn[0, 2])) + jacobian[:, block.MOUNT_TILT].dot(mount_change)
        return Observation(-predicted, jacobian, deviations**2, (floor, None, None))
