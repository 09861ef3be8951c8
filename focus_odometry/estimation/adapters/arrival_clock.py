"""Even stamps for messages that have none, from their counter or their rate.

A message can arrive late, but never early. So its stamp follows the earliest arrivals, and the jitter stays out of it.
"""

import itertools
import math
import statistics
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

COUNTER_RANGE = 2**32
# The earliest arrival is looked for in blocks of this length. The unit is first measured on so many of them.
BLOCK_NS = 80_000_000
FIRST_BLOCKS = 6
# A block whose unit differs by more from the median's had a backlog or a gap.
SPREAD = 0.02
# If more than one does, the measuring goes on with longer blocks, up to this many times as long.
LONGEST_STRIDE = 3
# Blocks. The unit is in the end the mean over about this many, and an error of the time is taken out over a few.
LONGEST_MEMORY = 250
CORRECTING_BLOCKS = 4
# After so many steps with hardly a block between them, the unit is wrong and is measured again.
MOST_STEPS = 3
# Messages that came later than this, just before others were lost, cannot be placed in time.
LONGEST_PLACEABLE_NS = 100_000_000
MOST_HELD = 20_000


class Limits(NamedTuple):
    lateness_ns: int
    """A message that is further off its stamp is held, until it is clear whether it was only delayed."""
    settling_ns: int
    """A backlog shrinks within this time. If the lateness stays, the time has stepped or messages were lost."""
    slew: float
    """By how much the stamps may run fast or slow to meet the arrivals."""


# A counter shows every lost message, and follows a crystal. A count of the messages does neither.
WITH_COUNTER = Limits(100_000_000, 250_000_000, 0.002)
WITHOUT_COUNTER = Limits(10_000_000, 50_000_000, 0.05)


class ArrivalClock(Generic[Item]):
    """The stamps are on the clock of the arrival times."""

    def __init__(self) -> None:
        self._start_measuring()

    def add(self, item: Item, received_ns: int, counter: int | None = None) -> list[tuple[Item, int, int]]:
        """The items that can now be placed, each with its stamp and its time of arrival. `counter` is a uint32."""
        if self._unit_ns is None:
            return self._measure(item, received_ns, counter)
        if counter is None or self._limits is WITHOUT_COUNTER:
            if self._counter == 0 and counter:
                self._start_measuring()
                return self._measure(item, received_ns, counter)
            ticks = 1
        else:
            ticks, self._counter = _ticks_between(self._counter or 0, counter), counter
        self._stamp_ns += round(ticks * self._unit_ns * self._speed)
        lateness_ns = received_ns - self._stamp_ns
        placed = item, self._stamp_ns, received_ns
        # A counter that stands still marks a repeat, which says nothing of the time.
        if abs(lateness_ns) > self._limits.lateness_ns and (ticks or self._held):
            return self._hold(placed)
        if ticks:
            self._follow(lateness_ns, received_ns)
        if not self._held:
            return [placed]
        held, self._held = self._held, []
        return [*held, placed]

    def finish(self) -> list[tuple[Item, int, int]]:
        """Those that were held, at the end of a recording."""
        return self._step() if self._held else []

    def _start_measuring(self) -> None:
        self._first: list[tuple[Item, int, int | None]] = []
        self._block_starts: list[int] = []
        self._unit_ns: float | None = None
        self._limits = WITHOUT_COUNTER
        self._counter: int | None = None
        self._stamp_ns = self._block_start_ns = self._settling_since_ns = self._steps = 0
        self._speed, self._blocks, self._blocks_at_step = 1.0, FIRST_BLOCKS, 0
        self._least_ns = self._least_held_ns = self._least_held_before_ns = math.inf
        self._held: list[tuple[Item, int, int]] = []

    def _measure(self, item: Item, received_ns: int, counter: int | None) -> list[tuple[Item, int, int]]:
        first, starts = self._first, self._block_starts
        # Unitree's counter is zero until there are data.
        has_woken = bool(first and counter and first[-1][2] == 0 and len(first) > 1)
        if has_woken or len(first) > MOST_HELD or (first and received_ns < first[-1][1] - BLOCK_NS):
            first.clear()
            starts.clear()
        begins_block = not first or received_ns - first[starts[-1]][1] >= BLOCK_NS
        if begins_block:
            starts.append(len(first))
        first.append((item, received_ns, counter))
        stride, rest = divmod(len(starts) - 1, FIRST_BLOCKS)
        if not (begins_block and stride and not rest):
            return []
        arrivals = [each[1] for each in first]
        steps = [_ticks_between(before[2] or 0, after[2] or 0) for before, after in itertools.pairwise(first)]
        blocks = [range(*ends) for ends in itertools.pairwise(starts[::stride])]
        counts, limits = list(itertools.accumulate(steps, initial=0)), WITH_COUNTER
        if sum(counts[block.stop] <= counts[block.start] for block in blocks) > 1:
            counts, limits = list(range(len(first))), WITHOUT_COUNTER
        unit_ns, unusual = _unit_ns(counts, arrivals, blocks)
        if unusual > 1 and stride < LONGEST_STRIDE:
            return []
        self._unit_ns, self._limits, self._counter, self._first = unit_ns, limits, first[0][2], []
        # From two blocks, since the first may be all backlog.
        self._stamp_ns = min(arrivals[index] - round(counts[index] * unit_ns) for index in range(blocks[1].stop))
        if limits is WITHOUT_COUNTER:
            self._stamp_ns -= round(unit_ns)
        return [placed for each in first for placed in self.add(*each)]

    def _follow(self, lateness_ns: int, received_ns: int) -> None:
        """An alpha-beta filter on each block's least lateness, whose gain for the unit falls as a mean's does."""
        if lateness_ns < self._least_ns:
            if self._least_ns == math.inf:
                self._block_start_ns = received_ns
            self._least_ns = lateness_ns
        if abs(received_ns - self._block_start_ns) >= BLOCK_NS and self._unit_ns:
            self._blocks += 1
            # At first the unit itself is that uncertain.
            most = max(self._limits.slew, SPREAD * FIRST_BLOCKS / self._blocks)
            slew = min(max(self._least_ns / (CORRECTING_BLOCKS * BLOCK_NS), -most), most)
            self._speed = 1.0 + slew
            self._unit_ns *= 1.0 + slew / min(self._blocks, LONGEST_MEMORY)
            self._least_ns = math.inf

    def _hold(self, placed: tuple[Item, int, int]) -> list[tuple[Item, int, int]]:
        _, stamp_ns, received_ns = placed
        if not self._held:
            self._settling_since_ns, self._least_held_ns, self._least_held_before_ns = received_ns, math.inf, math.inf
        self._held.append(placed)
        self._least_held_ns = min(self._least_held_ns, received_ns - stamp_ns)
        if abs(received_ns - self._settling_since_ns) < self._limits.settling_ns and len(self._held) < MOST_HELD:
            return []
        if self._least_held_ns > self._least_held_before_ns - self._limits.lateness_ns or len(self._held) >= MOST_HELD:
            return self._step()
        if self._least_held_before_ns < 0:  # Ever earlier, which no backlog is: the unit has shrunk.
            self._start_measuring()
        else:
            self._settling_since_ns, self._least_held_before_ns = received_ns, self._least_held_ns
            self._least_held_ns = math.inf
        return []

    def _step(self) -> list[tuple[Item, int, int]]:
        held, self._held = self._held, []
        step_ns = min(received_ns - stamp_ns for _, stamp_ns, received_ns in held)
        self._stamp_ns += step_ns
        self._least_ns, self._speed = math.inf, 1.0
        self._steps = self._steps + 1 if self._blocks - self._blocks_at_step <= CORRECTING_BLOCKS else 1
        self._blocks_at_step = self._blocks
        if self._steps >= MOST_STEPS:
            self._start_measuring()
        moved = [(item, stamp_ns + step_ns, received_ns) for item, stamp_ns, received_ns in held]
        if step_ns < LONGEST_PLACEABLE_NS:
            return moved
        return list(itertools.dropwhile(lambda each: each[2] - each[1] > LONGEST_PLACEABLE_NS, moved))


def _ticks_between(before: int, after: int) -> int:
    return (after - before + COUNTER_RANGE // 2) % COUNTER_RANGE - COUNTER_RANGE // 2


def _unit_ns(counts: list[int], arrivals: list[int], blocks: list[range]) -> tuple[float, int]:
    """The time for one count, from each block's earliest message, and how many blocks disagree with it.

    A median leaves out the block in which there was a backlog, a gap or a leap of the counter.
    """
    earliest = [block[-1] for block in blocks]
    for _ in range(3):
        spans = [(arrivals[b] - arrivals[a], max(counts[b] - counts[a], 1)) for a, b in itertools.pairwise(earliest)]
        middle = statistics.median_low(time_ns / count for time_ns, count in spans)
        usual = [(time_ns, count) for time_ns, count in spans if abs(time_ns / count - middle) <= abs(SPREAD * middle)]
        unit_ns = sum(time_ns for time_ns, _ in usual) / sum(count for _, count in usual)
        lateness = [at - arrivals[0] - count * unit_ns for at, count in zip(arrivals, counts, strict=True)]
        earliest = [min(block, key=lateness.__getitem__) for block in blocks]
    return unit_ns, len(spans) - len(usual)
