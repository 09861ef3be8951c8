"""What the stages of a stream share."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from focus_odometry.estimation.samples import ImuSample, JointReading

SECOND_NS = 1_000_000_000
# About one step: past that, nothing says what the robot did, and no frames are made up.
LONGEST_GAP_NS = 500_000_000
# Ten seconds at 1 kHz, for samples that wait for something.
MOST_WAITING = 10_000
# Far beyond any sensor in any unit, yet small enough that nothing computed from it overflows.
LARGEST_VALUE = 1e6
# So many messages without an optional field are faults. After that the driver has stopped giving it.
LAPSES = 3

Reading = TypeVar("Reading", ImuSample, JointReading)
Row = tuple[int, int, Any]
"""The clock's x and the time of arrival, both in nanoseconds, and a reading or None."""
Drop = Callable[[str, int], None]
"""Takes the cause and the number of samples."""


class Restart:
    """Another run begins, as in a looped bag or after a simulator's reset."""


class Tally:
    """Whether something has happened to 8 of the last 200 samples."""

    def __init__(self) -> None:
        self._count, self._counts = 0, deque([-math.inf] * 8, maxlen=8)

    def is_frequent(self, has_happened: bool) -> bool:
        """Call once for each sample."""
        self._count += 1
        if has_happened:
            self._counts.append(self._count)
        return self._count - self._counts[0] < 200
