"""Poses over time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate


@dataclass
class Trajectory:
    """N poses with strictly rising int64 stamps. Positions are in metres, and z is up."""

    stamps_ns: Array
    positions: Array
    orientations_xyzw: Array

    @classmethod
    def from_estimates(cls, estimates: Iterable[Estimate]) -> "Trajectory":
        rows = ((each.stamp_ns, each.position, each.orientation_xyzw) for each in estimates)
        return cls(*map(np.array, zip(*rows, strict=True)))
