"""One stream's clock: steady time = stamp + offset, where the offset changes only between segments."""

import bisect
import itertools
import math
import statistics
from collections import deque
from typing import Generic

from focus_odometry.estimation.intake.readings import (
    LONGEST_GAP_NS,
    MOST_WAITING,
    SECOND_NS,
    Drop,
    EarliestArrivals,
    Reading,
    Row,
    Tally,
)

# As shares of the period: a shorter step is part of a burst, and a longer one has a sample missing.
BURST_STEP = 0.3
MISSING_STEP = 1.5
# A burst with too little room before it is squeezed this far before it is moved later.
TIGHTEST_SPACING = 0.7
# Beyond either of these it is no burst: the rate has risen.
LONGEST_BURST_NS = 50_000_000
LARGEST_BURST = 1000
# No message is overtaken by more.
LONGEST_DISORDER_NS = 100_000_000
# The first stamps, and stamps that went back, count once they have lasted this long. A gap needs so many followers.
LASTING_NS = 200_000_000
FOLLOWERS = 4
# The period is the median of so many means, each over that long.
PERIODS = 5
# The delay is taken over so many blocks. Arrivals keep time if the delay stays within the tolerance.
BLOCK_NS = 100_000_000
BLOCKS = 6
TOLERANCE_NS = 25_000_000
# A simulation's clock really starts at zero, and a coarse one keeps a stamp for up to so many samples and this long.
MOST_EQUAL = 25
LONGEST_STALL_NS = 250_000_000
# Stamps that leap by less have not stepped.
SHORTEST_STEP_NS = 30_000_000
LEAPING = "leap back and forth"
WRAPPING = "wrap round"
ZERO = "are zero"


class Clock(Generic[Reading]):
    """A stamp about one period after the last passes at once, untouched. Any other waits for those that follow."""

    def __init__(self, drop: Drop, period_ns: float, by_arrival: bool, offset_ns: int = 0) -> None:
        """A `period_ns` of zero is measured first. `by_arrival` says that the stamps are times of arrival."""
        self._drop, self.period_ns, self.by_arrival, self.offset_ns = drop, period_ns, by_arrival, offset_ns
        self.shortest_step_ns: float = SHORTEST_STEP_NS
        """A smaller step is not undone: the other stream is too slow to show whether it has stepped too."""
        self.last_ns: float = -math.inf
        self.longest_gap_ns = self.blocks = 0
        self.breaks = 0
        """Counts the beginning, and each gap that is too long to bridge."""
        self.problem = ""
        """What the stamps do, once that makes them useless."""
        self.back_ns = 0
        """How far the stamps have lastingly gone back. Then all rows wait in `behind`, until `resume`."""
        self.behind: list[Row[Reading]] = []
        self.first_ns = self._stamp_ns = self._newest_ns = self._placed_at_ns = 0
        self._ahead: list[Row[Reading]] = []
        self._placed: list[Reading] = []
        self.has_stepped_back = self._has_begun = self._has_seen_disorder = False
        self._arrivals = EarliestArrivals(BLOCK_NS, BLOCKS)
        self._periods_ns: deque[float] = deque(maxlen=PERIODS)
        self._block_start_ns = self._block_count = self._count = 0
        self._received_ns: deque[int] = deque([0], maxlen=2 + FOLLOWERS)
        self._leaps, self._steps_back = Tally(), Tally(2, 10 * SECOND_NS)

    def add(self, rows: list[Row[Reading]], is_final: bool = False) -> list[Reading]:
        """Readings with strictly rising stamps, in steady time."""
        for row in rows:
            stamp_ns = row[0][0]
            self._count += 1
            self._received_ns.append(row[1])
            is_waiting = self._ahead or self.behind or self.problem or not self._has_begun
            if not is_waiting and BURST_STEP < (stamp_ns - self._stamp_ns) / self.period_ns <= MISSING_STEP:
                self._place(row, stamp_ns)
            else:
                self._hold(row)
            self._newest_ns = stamp_ns
        if is_final and self._has_begun and not self.problem:
            self._settle(is_final=True)
        placed, self._placed = self._placed, []
        return placed

    def waiting(self) -> list[Row[Reading]]:
        return sorted(self._ahead + self.behind, key=lambda row: row[1])

    @property
    def delay_ns(self) -> float:
        """The least recent delay from steady time to arrival; infinite until there is one."""
        return min([self._arrivals.least_ns, *list(self._arrivals.floors_ns)[-BLOCKS // 2 :]]) - self.offset_ns

    @property
    def keeps_time(self) -> bool:
        """Whether messages have lately arrived at the pace of their stamps: no backlog, and no playback at speed."""
        floors_ns = list(self._arrivals.floors_ns)
        half = len(floors_ns) // 2
        return half > 0 and abs(min(floors_ns[:half]) - min(floors_ns[half:])) < TOLERANCE_NS

    def resume(self) -> list[Row[Reading]]:
        """The rows to add again after the stamps went back: the clock was set back, or old messages came again."""
        rows, leap_ns, self.behind, self.back_ns = self.behind, -self.back_ns, [], 0
        self._settle(is_final=True)
        lost_ns = leap_ns - self._step_by_arrival(rows)
        has_receiver_stepped = rows[0][1] < self._placed_at_ns
        is_repeat = lost_ns < leap_ns / 2 and rows[-1][0][0] >= self._stamp_ns and not has_receiver_stepped
        if is_repeat or -leap_ns < self.shortest_step_ns:
            new = [row for row in rows if row[0][0] > self._stamp_ns]
            self._drop("out of order", len(rows) - len(new))
            rows = new
        else:
            self._step(leap_ns - (lost_ns if lost_ns > TOLERANCE_NS and self.keeps_time else 0))
            self.has_stepped_back = True
            if self._steps_back.is_frequent(self.last_ns):
                self.give_up(LEAPING)
            # Nanoseconds that never carry into the seconds may have been off from the start.
            if self.last_ns - self.first_ns < SECOND_NS and abs(leap_ns + SECOND_NS) < self.period_ns:
                self.give_up(WRAPPING)
        self._newest_ns = self._stamp_ns
        return rows

    def give_up(self, problem: str) -> None:
        self.problem = self.problem or ("" if self.by_arrival else problem)

    def _hold(self, row: Row[Reading]) -> None:
        stamp_ns, ahead, behind = row[0][0], self._ahead, self.behind
        if len(ahead) + len(behind) > MOST_WAITING:
            self._drop_all("stamp does not advance", max(ahead, behind, key=len))
            self.back_ns = 0
        if stamp_ns < self._newest_ns and self._is_leap(stamp_ns) and self._leaps.is_frequent(self._count):
            self.give_up(LEAPING)
        if self.problem or self.back_ns:
            behind.append(row)
        elif not self._has_begun:
            ahead.append(row)
            self._begin()
        else:
            if stamp_ns < self._stamp_ns or self._catches_up(stamp_ns):
                self._hold_behind(row)
            else:
                self._hold_ahead(row)
            rows = self.behind or self._ahead
            if len(rows) > MOST_EQUAL and rows[0][0][0] == rows[-1][0][0] and row[1] - rows[0][1] > LONGEST_STALL_NS:
                self.give_up("stand still")

    def _begin(self) -> None:
        rows = self._ahead
        if len(rows) > MOST_EQUAL and not any(reading[0] for reading, _ in rows[-MOST_EQUAL:]):
            self.give_up(ZERO)
        last_steps_ns = [after[0][0] - before[0][0] for before, after in itertools.pairwise(rows[-1 - FOLLOWERS :])]
        if len(rows) <= FOLLOWERS or not last_steps_ns[-1] or not all(map(_joins_up, last_steps_ns)):
            return
        if not self.period_ns and abs(rows[-1][0][0] - rows[0][0][0]) < LASTING_NS:
            return
        stamps_ns = [reading[0] for reading, _ in rows]
        steps_ns = [b - a for a, b in itertools.pairwise(sorted(stamps_ns)) if b - a <= LONGEST_GAP_NS]
        if not self.period_ns and (sum(steps_ns) < LASTING_NS or len(steps_ns) <= FOLLOWERS):
            return
        self.period_ns = self.period_ns or _first_period(steps_ns)
        self._periods_ns.append(self.period_ns)
        # One of the first three may be wild.
        middle_ns = sorted(stamps_ns[:3])[1]
        first_ns = min(each for each in stamps_ns[:3] if abs(each - middle_ns) <= LASTING_NS)
        self.first_ns = first_ns + self.offset_ns
        self._stamp_ns = first_ns - round(self.period_ns * self._burst_size())
        self._has_begun, self._ahead, self._newest_ns = True, [], self._stamp_ns
        self._placed = self.add(rows)

    def _is_leap(self, stamp_ns: int) -> bool:
        """A message that was only overtaken is a little late, and arrives off the beat."""
        beats_ns = [after - before for before, after in itertools.pairwise(self._received_ns)]
        is_on_the_beat = max(beats_ns) < 1.25 * min(beats_ns)
        return self._newest_ns - stamp_ns > (beats_ns[-1] if is_on_the_beat else LONGEST_DISORDER_NS)

    def _catches_up(self, stamp_ns: int) -> bool:
        return len(self.behind) > 2 and 0 < stamp_ns - self.behind[-1][0][0] <= 2 * MISSING_STEP * self.period_ns

    def _hold_behind(self, row: Row[Reading]) -> None:
        (stamp_ns, *_), received_ns = row
        behind = self.behind
        if behind and not _joins_up(stamp_ns - behind[-1][0][0]):
            self._drop_all("wild stamp", behind)
        behind.append(row)
        (first_ns, *_), first_at_ns = behind[0]
        # Old messages that come again do so all at once.
        has_lasted = stamp_ns - first_ns >= LASTING_NS and (received_ns - first_at_ns > BLOCK_NS or not self.keeps_time)
        if (has_lasted and len(behind) > FOLLOWERS) or stamp_ns >= self._stamp_ns:
            near_ns = (each[0] for each, _ in self._ahead if each[0] - self._stamp_ns < LONGEST_DISORDER_NS)
            last_ns = max(near_ns, default=self._stamp_ns)
            self.back_ns = int(round(last_ns + self.period_ns - first_ns, -3))

    def _hold_ahead(self, row: Row[Reading]) -> None:
        stamp_ns, ahead = row[0][0], self._ahead
        if self.behind:
            is_late = self._stamp_ns - self.behind[-1][0][0] < LONGEST_DISORDER_NS
            self._has_seen_disorder |= is_late
            self._drop_all("out of order" if is_late else "wild stamp", self.behind)
        while ahead and ahead[-1][0][0] - stamp_ns > LONGEST_DISORDER_NS:
            self._drop_all("wild stamp", [ahead.pop()])
        bisect.insort(ahead, row, key=lambda each: each[0][0])
        self._settle(is_final=False)

    def _drop_all(self, cause: str, rows: list[Row[Reading]]) -> None:
        self._drop(cause, len(rows))
        rows.clear()

    def _burst_size(self) -> int:
        steps_ns = (after[0][0] - before[0][0] for before, after in itertools.pairwise(self._ahead))
        return 1 + sum(1 for _ in itertools.takewhile(lambda step: abs(step) <= BURST_STEP * self.period_ns, steps_ns))

    def _settle(self, is_final: bool) -> None:
        """Places the rows ahead, as far as later ones confirm them."""
        ahead = self._ahead
        while ahead:
            size, first_ns = self._burst_size(), ahead[0][0][0]
            step_ns, last_ns = first_ns - self._stamp_ns, ahead[size - 1][0][0]
            is_gap = step_ns > MISSING_STEP * self.period_ns
            is_doubtful = is_gap and (self._has_seen_disorder or step_ns > self.shortest_step_ns)
            if size == 1 and not is_gap and step_ns > BURST_STEP * self.period_ns:
                self._place(ahead.pop(0), first_ns)
            elif len(ahead) > size and (len(ahead) > FOLLOWERS or not is_doubtful or is_final):
                self._spread(size, ahead[size][0][0])
            elif is_final and step_ns > LONGEST_DISORDER_NS + size * self.period_ns:
                self._drop_all("wild stamp", ahead)
            elif is_final or last_ns - first_ns > LONGEST_BURST_NS or size > LARGEST_BURST:
                self._spread(size, last_ns + 1)
            else:
                return

    def _spread(self, size: int, next_ns: int) -> None:
        """A burst was stamped on arrival, so it is spread back. Equal stamps are a coarse clock's, and go forward."""
        ahead, period_ns = self._ahead, self.period_ns
        first_ns, last_ns = ahead[0][0][0], ahead[size - 1][0][0]
        leap_ns = int(round(last_ns - size * period_ns - self._stamp_ns, -3))
        # A message can be late but never early. If it seems to be, the clock has stepped forward.
        if leap_ns > self.shortest_step_ns and self.keeps_time:
            step_ns = self._step_by_arrival(ahead)
            if step_ns > max(self.shortest_step_ns, TOLERANCE_NS):
                self._step(leap_ns if step_ns > leap_ns - TOLERANCE_NS else step_ns)
        spacing = min(period_ns, (next_ns - self._stamp_ns) / (size + 1))
        if first_ns != last_ns:
            spacing = min(spacing, max(TIGHTEST_SPACING * period_ns, (last_ns - self._stamp_ns) / size))
        spacing_ns = int(spacing)
        start_ns = first_ns if first_ns == last_ns else last_ns - (size - 1) * spacing_ns
        if size > 1 or first_ns - self._stamp_ns <= BURST_STEP * period_ns:
            start_ns = max(self._stamp_ns + spacing_ns, min(start_ns, next_ns - size * spacing_ns))
        for index in range(size):
            self._place(ahead.pop(0), start_ns + index * spacing_ns)

    def _step_by_arrival(self, rows: list[Row[Reading]]) -> int:
        """How far the stamps of `rows` have moved against their arrivals."""
        if math.isinf(self.delay_ns):
            return 0
        return round(self.delay_ns + self.offset_ns - min(at_ns - reading[0] for reading, at_ns in rows))

    def _step(self, step_ns: int) -> None:
        """Begins a segment whose stamps are `step_ns` ahead of the last one's."""
        self.offset_ns -= step_ns
        self._stamp_ns += step_ns
        arrivals = self._arrivals
        arrivals.least_ns -= step_ns
        arrivals.floors_ns = deque((floor_ns - step_ns for floor_ns in arrivals.floors_ns), maxlen=BLOCKS)

    def _place(self, row: Row[Reading], stamp_ns: int) -> None:
        reading, self._placed_at_ns = row
        self._stamp_ns, time_ns = stamp_ns, stamp_ns + self.offset_ns
        step_ns = time_ns - self.last_ns
        if step_ns <= 0:
            self._drop("stamp does not advance", 1)
            return
        if step_ns > LONGEST_GAP_NS:
            self.breaks += 1
            self._arrivals = EarliestArrivals(BLOCK_NS, BLOCKS)
            self._block_start_ns, self._block_count = time_ns, -1
        if self.longest_gap_ns < step_ns < math.inf:
            self.longest_gap_ns = int(step_ns)
        self.last_ns = time_ns
        self._block_count += 1
        self._placed.append(reading if time_ns == reading[0] else type(reading)(time_ns, *reading[1:]))
        if self._arrivals.add(time_ns, row[1] - stamp_ns):
            self.blocks += 1
        if time_ns - self._block_start_ns >= LASTING_NS:
            self._periods_ns.append((time_ns - self._block_start_ns) / self._block_count)
            self._block_start_ns, self._block_count = time_ns, 0
            self.period_ns = statistics.median_low(self._periods_ns)


def _joins_up(step_ns: int) -> bool:
    return -LONGEST_DISORDER_NS < step_ns <= LONGEST_GAP_NS


def _first_period(steps_ns: list[int]) -> float:
    """The mean step over whole bursts, or without the one gap. Too short a guess does less harm than too long."""
    mean, longest = statistics.fmean(steps_ns), max(steps_ns)
    starts = [index for index, step in enumerate(steps_ns) if 2 * step >= longest]
    if len(starts) == 1:
        return (sum(steps_ns) - longest) / (len(steps_ns) - 1) or mean
    return min(2 * mean, statistics.fmean(steps_ns[starts[0] : starts[-1]]))
