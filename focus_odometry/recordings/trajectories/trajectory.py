"""Poses over time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate

# Poses further apart than this many usual periods, and than this many seconds, have a drop-out between them.
DROP_OUT_PERIODS = 2.5
SHORTEST_DROP_OUT = 0.05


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

    @property
    def has_height(self) -> bool:
        """A planar odometry gives one constant z."""
        return bool(np.ptp(self.positions[:, 2]) > 1e-9)

    def with_z_up(self, up: str | None) -> "Trajectory":
        """If y is up, the world and the body's axes are turned by a quarter about x."""
        if up != "y":
            return self
        positions, orientations = self.positions[:, [0, 2, 1]], self.orientations_xyzw[:, [0, 2, 1, 3]]
        return Trajectory(self.stamps_ns, positions * (1, -1, 1), orientations * (1, -1, 1, 1))


def usual_period_ns(stamps_ns: Array) -> float:
    return float(np.median(np.diff(stamps_ns)))


def drop_outs(stamps_ns: Array) -> Array:
    """For each interval between two stamps, whether it is a drop-out."""
    return np.diff(stamps_ns) > max(DROP_OUT_PERIODS * usual_period_ns(stamps_ns), SHORTEST_DROP_OUT * 1e9)
