"""What passes between the stages of a stream."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from focus_odometry.estimation.samples import ImuSample

SECOND_NS = 1_000_000_000
# Far beyond any sensor in any unit, yet small enough that nothing computed from it overflows.
LARGEST_VALUE = 1e6


class JointReading(NamedTuple):
    """In SI units and in the order of `Robot.joint_names`."""

    stamp_ns: int
    positions: Sequence[float]
    velocities: Sequence[float] | None
    efforts: Sequence[float] | None


Reading = TypeVar("Reading", ImuSample, JointReading)
Drop = Callable[[str, int], None]
"""Takes the cause and the number of samples."""
