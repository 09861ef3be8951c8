"""How long one count of a message's counter lasts, or one message, from the first arrivals."""

import itertools
import statistics
from typing import NamedTuple

COUNTER_RANGE = 2**32
# The earliest arrival is looked for in blocks of this length. The unit is measured on so many of them.
BLOCK_NS = 80_000_000
BLOCKS = 6
# A block whose unit differs by more from the median's had a backlog, a gap or a leap of the counter.
SPREAD = 0.02
# If more than one differs by this share, the measuring goes on with blocks up to so many times as long.
UNCERTAIN = 0.01
LONGEST_STRIDE = 3


class Unit(NamedTuple):
    count_ns: float
    uncertainty: float
    """As a share of the unit."""
    is_of_counter: bool
    """False if the counter does not rise, so that the messages are counted."""
    first_stamp_ns: int


class UnitMeasurement:
    def __init__(self) -> None:
        self._arrivals_ns: list[int] = []
        self._counters: list[int] = []
        self._block_starts: list[int] = []

    def add(self, received_ns: int, counter: int | None) -> Unit | None:
        """The unit, once it is known."""
        arrivals_ns, starts = self._arrivals_ns, self._block_starts
        begins_block = not starts or received_ns - arrivals_ns[starts[-1]] >= BLOCK_NS
        if begins_block:
            starts.append(len(arrivals_ns))
        arrivals_ns.append(received_ns)
        self._counters.append(counter or 0)
        stride, rest = divmod(len(starts) - 1, BLOCKS)
        if not (begins_block and stride and not rest):
            return None
        blocks = [range(*ends) for ends in itertools.pairwise(starts[::stride])]
        counts = [0, *itertools.accumulate(itertools.starmap(counts_between, itertools.pairwise(self._counters)))]
        is_of_counter = sum(counts[block.stop] <= counts[block.start] for block in blocks) <= 1
        if not is_of_counter:
            counts = list(range(len(counts)))
        count_ns, uncertainty = _count_ns(counts, arrivals_ns, blocks)
        if uncertainty > UNCERTAIN and stride < LONGEST_STRIDE:
            return None
        # From two blocks, since the first may be all backlog.
        first_ns = min(arrivals_ns[index] - round(counts[index] * count_ns) for index in range(blocks[1].stop))
        return Unit(count_ns, uncertainty, is_of_counter, first_ns)


def counts_between(before: int, after: int) -> int:
    """The shorter way round."""
    return (after - before + COUNTER_RANGE // 2) % COUNTER_RANGE - COUNTER_RANGE // 2


def _count_ns(counts: list[int], arrivals_ns: list[int], blocks: list[range]) -> tuple[float, float]:
    """From one block's earliest message to the next one's. Also by what share the second worst of those differs."""
    # Which message was earliest depends on the unit, so the two are found in turns.
    earliest = [block[-1] for block in blocks]
    for _ in range(3):
        pairs = itertools.pairwise(earliest)
        spans = [(arrivals_ns[b] - arrivals_ns[a], max(counts[b] - counts[a], 1)) for a, b in pairs]
        middle = statistics.median_low(time_ns / count for time_ns, count in spans)
        usual = [(time_ns, count) for time_ns, count in spans if abs(time_ns / count - middle) <= abs(SPREAD * middle)]
        count_ns = sum(time_ns for time_ns, _ in usual) / sum(count for _, count in usual)
        lateness = [at - arrivals_ns[0] - count * count_ns for at, count in zip(arrivals_ns, counts, strict=True)]
        earliest = [min(block, key=lateness.__getitem__) for block in blocks]
    return count_ns, sorted(abs(time_ns / count - middle) for time_ns, count in spans)[-2] / max(abs(middle), 1e-9)
