"""A frame above the map that is level, and has the floor at zero."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate, Support
from focus_odometry.estimation.output.map_frame.alignment import Alignments
from focus_odometry.estimation.output.map_frame.trail import DISTANCE
from focus_odometry.estimation.rotations import levelling, to_quaternion

# The floor is where the robot stands in this many of its first metres.
FLOOR_DISTANCE = 1.0


class LevelFrame:
    """Its tilt and height are averages over the poses so far, so the frame moves less and less."""

    def __init__(self) -> None:
        self._up, self._floor, self._count, self._floor_end = np.zeros(3), np.zeros(3), 0.0, 0.0
        self.map_in_level: tuple[Array, Array] | None = None
        """None until the robot has stood on its feet."""

    def add(self, live: Alignments, estimate: Estimate) -> None:
        """`live` is at the base of `estimate`."""
        up, distance = live.rotation[0, :, 2], live.at[0, DISTANCE]
        # Until the robot has turned, a tilted map looks like a sensor that sits askew.
        self._up += up / (live.covariance[0, 3, 3] + live.covariance[0, 4, 4])
        self._floor_end = self._floor_end if self._count else distance + FLOOR_DISTANCE
        if estimate.support is Support.FEET and distance < self._floor_end:
            self._floor += live.position[0] + up * (estimate.foot_positions[:, 2].min() - estimate.position[2])
            self._count += 1.0
        if self._count:
            rotation = levelling(self._up)
            height = -rotation[2].dot(self._floor) / self._count
            self.map_in_level = np.array((0.0, 0.0, height)), np.array(to_quaternion(rotation))
