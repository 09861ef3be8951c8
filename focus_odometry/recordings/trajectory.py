"""Poses over time."""

from dataclasses import dataclass

from focus_odometry.arrays import Array


@dataclass
class Trajectory:
    """N poses with strictly rising int64 stamps. Positions are in metres, and z is up."""

    stamps_ns: Array
    positions: Array
    orientations_xyzw: Array
