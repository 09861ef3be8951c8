"""What the stages of a stream share."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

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
Row = tuple[Reading, int]
"""A reading and its time of arrival."""
Drop = Callable[[str, int], None]
"""Takes the cause and the number of samples."""


class Restart(NamedTuple):
    """What follows has nothing to do with the times before it. It begins with these rows."""

    is_another_run: bool
    """As of a looped bag. Otherwise only a clock was put right."""
    imu_rows: list[Any]
    joint_rows: list[Any]


class Tally:
    """Whether something has happened `count` times within the last `span`, which is in samples or in time."""

    def __init__(self, count: int = 8, span: float = 200) -> None:
        self._span = span
        self._times = deque([-math.inf] * count, maxlen=count)

    def is_frequent(self, now: float, has_happened: bool = True) -> bool:
        if has_happened:
            self._times.append(now)
        return now - self._times[0] < self._span


class EarliestArrivals:
    """The least delay in each block of time. A message can be late but never early, so jitter stays out of it."""

    def __init__(self, block_ns: int, blocks: int) -> None:
        self.floors_ns: deque[float] = deque(maxlen=blocks)
        self.least_ns = math.inf
        """Of the block that is not over yet."""
        self._block_ns, self._start_ns = block_ns, 0

    def add(self, time_ns: int, delay_ns: int) -> bool:
        """Whether a block has ended before this message."""
        has_ended = abs(time_ns - self._start_ns) >= self._block_ns and self.least_ns < math.inf
        if has_ended:
            self.floors_ns.append(self.least_ns)
        if has_ended or self.least_ns == math.inf:
            self._start_ns, self.least_ns = time_ns, delay_ns
        elif delay_ns < self.least_ns:
            self.least_ns = delay_ns
        return has_ended
