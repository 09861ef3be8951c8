"""Strictly rising, evenly spaced stamps from ones that are repeated, shuffled or bunched."""

import bisect
import itertools
import statistics
from collections import deque
from collections.abc import Sequence
from operator import itemgetter
from typing import Generic

from focus_odometry.estimation.intake.readings import Drop, Reading

# As shares of the period: a shorter step is part of a burst, and a longer one has a sample missing.
BURST_STEP = 0.3
MISSING_STEP = 1.5
# A burst with too little room before it is squeezed this far before it is moved later.
TIGHTEST_SPACING = 0.7
# Bunched for longer than this, it is no burst: the rate has risen.
LONGEST_BURST_NS = 50_000_000
MOST_PENDING = 1000
# After a step this long, or in a stream that has been out of order, more samples must follow to confirm a gap.
WILD_STEP_NS = 50_000_000
PATIENT_FOLLOWERS = 4
PATIENT_SAMPLES = 2000
# A sample that so many later ones came before has a wrong stamp.
MOST_OVERTAKEN = 12
PERIOD_BLOCK_NS = 200_000_000
PERIOD_BLOCKS = 5


class Spacing(Generic[Reading]):
    """A sample about one period after the last passes at once, untouched. Any other waits for those that follow.

    Stamps in a burst were taken on arrival, so the samples are spread back from the last one.
    Equal stamps come from a coarse clock, so the samples are spread forward, where there is room.
    """

    def __init__(self, drop: Drop, first_stamps_ns: Sequence[int], floor_ns: float, period_ns: float = 0.0) -> None:
        """`first_stamps_ns` are sorted, and show the period unless it is given. All stamps go after `floor_ns`."""
        self._drop: Drop = drop
        self._pending: list[Reading] = []
        self._previous: Reading | None = None
        self._overtaken: int = 0
        self._patience: int = 0
        self._periods: deque[float] = deque([period_ns or _first_period(first_stamps_ns)], maxlen=PERIOD_BLOCKS)
        self._set_period()
        self.last_ns = int(max(floor_ns, first_stamps_ns[0] - self.period_ns * self._burst_size(first_stamps_ns)))
        self.newest_ns = first_stamps_ns[0]
        self._block_start_ns, self._block_count = self.last_ns, 0

    def add(self, sample: Reading) -> list[Reading]:
        stamp_ns, pending = sample[0], self._pending
        if not pending and self._burst_step_ns < stamp_ns - self.last_ns <= self._missing_step_ns:
            self._previous, self.newest_ns = sample, stamp_ns
            return [self._released(sample)]
        if sample == self._previous or sample in pending[-MOST_OVERTAKEN:]:
            self._drop("repeated", 1)
        elif stamp_ns < self.last_ns:
            self._drop("out of order", 1)
            self.expect_disorder()
        else:
            self._previous = sample
            self._overtaken = self._overtaken + 1 if pending and stamp_ns < pending[-1][0] else 0
            if self._overtaken > MOST_OVERTAKEN:
                pending.pop()
                self._drop("wild stamp", 1)
                self._overtaken = 0
            bisect.insort(pending, sample, key=itemgetter(0))
            self.newest_ns = pending[-1][0]
            return self._settled(final=False)
        return []

    def expect_disorder(self) -> None:
        self._patience = PATIENT_SAMPLES

    def finish(self) -> list[Reading]:
        if self._pending and self._pending[-1][0] - self.last_ns > WILD_STEP_NS and len(self._pending) == 1:
            self._drop("wild stamp", 1)
            self._pending.clear()
        return self._settled(final=True)

    def _settled(self, final: bool) -> list[Reading]:
        pending, settled = self._pending, []
        while pending:
            stamps_ns = [sample[0] for sample in pending]
            size, step_ns = self._burst_size(stamps_ns), stamps_ns[0] - self.last_ns
            followers = len(pending) - size
            if size == 1 and self._burst_step_ns < step_ns <= self._missing_step_ns:
                settled.append(self._released(pending.pop(0)))
                continue
            is_doubtful = step_ns > self._missing_step_ns and (self._patience or step_ns > WILD_STEP_NS)
            if followers and (final or not is_doubtful or len(pending) > PATIENT_FOLLOWERS):
                settled += self._spread(size, before_ns=stamps_ns[size])
            elif final or size > MOST_PENDING or stamps_ns[size - 1] - stamps_ns[0] > LONGEST_BURST_NS:
                settled += self._spread(size, before_ns=stamps_ns[size - 1] + 1)
            else:
                break
        return settled

    def _burst_size(self, stamps_ns: Sequence[int]) -> int:
        size = 1
        while size < len(stamps_ns) and stamps_ns[size] - stamps_ns[size - 1] <= self._burst_step_ns:
            size += 1
        return size

    def _spread(self, size: int, before_ns: int) -> list[Reading]:
        burst = self._pending[:size]
        del self._pending[:size]
        first_ns, final_ns = burst[0][0], burst[-1][0]
        spacing = min(self.period_ns, (before_ns - self.last_ns) / (size + 1))
        if size == 1 and first_ns - self.last_ns > self._burst_step_ns:
            return [self._released(burst[0])]
        if first_ns != final_ns:
            spacing = min(spacing, max(TIGHTEST_SPACING * self.period_ns, (final_ns - self.last_ns) / size))
        spacing_ns = int(spacing)
        if spacing_ns < 1:
            self._drop("stamp does not advance", size)
            return []
        start_ns = first_ns if first_ns == final_ns else final_ns - (size - 1) * spacing_ns
        start_ns = max(self.last_ns + spacing_ns, min(start_ns, before_ns - size * spacing_ns))
        return [self._released(each._replace(stamp_ns=start_ns + i * spacing_ns)) for i, each in enumerate(burst)]

    def _released(self, sample: Reading) -> Reading:
        stamp_ns = sample[0]
        self.last_ns = stamp_ns
        self._block_count += 1
        if stamp_ns - self._block_start_ns >= PERIOD_BLOCK_NS:
            self._periods.append((stamp_ns - self._block_start_ns) / self._block_count)
            self._patience = max(0, self._patience - self._block_count)
            self._block_start_ns, self._block_count = stamp_ns, 0
            self._set_period()
        return sample

    def _set_period(self) -> None:
        self.period_ns = statistics.median_low(self._periods)
        self._burst_step_ns = BURST_STEP * self.period_ns
        self._missing_step_ns = MISSING_STEP * self.period_ns


def _first_period(stamps_ns: Sequence[int]) -> float:
    """The mean step over whole bursts, or without the one gap. Too short a guess does less harm than too long."""
    steps = [after - before for before, after in itertools.pairwise(stamps_ns)]
    mean, longest = statistics.fmean(steps), max(steps)
    starts = [index + 1 for index, step in enumerate(steps) if 2 * step >= longest]
    if len(starts) == 1:
        return (sum(steps) - longest) / (len(steps) - 1) or mean
    return min(2 * mean, (stamps_ns[starts[-1]] - stamps_ns[starts[0]]) / (starts[-1] - starts[0]))
