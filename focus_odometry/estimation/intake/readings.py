"""What passes between the stages of a stream."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from focus_odometry.estimation.samples import ImuSample, JointReading

SECOND_NS = 1_000_000_000
# Far beyond any sensor in any unit, yet small enough that nothing computed from it overflows.
LARGEST_VALUE = 1e6


Reading = TypeVar("Reading", ImuSample, JointReading)
Drop = Callable[[str, int], None]
"""Takes the cause and the number of samples."""


@dataclass(frozen=True)
class Restart:
    """What follows has nothing to do with the times before it."""

    is_another_run: bool = True
    """As of a looped bag. Otherwise only a clock was put right."""
