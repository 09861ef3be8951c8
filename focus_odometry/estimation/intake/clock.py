"""One stream's clock: steady time = a + b x, where x is a stamp, a tick, a count of messages or an arrival.

A message can be late but never early, so the clock goes by the earliest arrivals. A lone row that is off the line is
dropped. Rows that stay off it start a new segment, with another a. Only a counter has a b other than 1.
"""

import bisect
import math
import statistics
from collections import deque
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from focus_odometry.estimation.intake.readings import LONGEST_GAP_NS, MOST_WAITING, SECOND_NS, Drop, Row, Tally

# As shares of the period: a shorter step is part of a burst, and a longer one has a sample missing.
BURST_STEP, MISSING_STEP = 0.3, 1.5
# Beyond this it is no burst: the rate has risen.
LONGEST_BURST_NS = 50_000_000
# No message is overtaken by more.
LONGEST_DISORDER_NS = 100_000_000
# A leap has lasted once so many rows have followed it. The first rows, and a leap back, must also span this long.
FOLLOWERS = 4
LASTING_NS = 200_000_000
# The least delay and the mean period are noted for each block of time, and so many blocks are kept.
BLOCK_NS = 80_000_000
BLOCKS = 9
# Two delays that differ by less are the same.
TOLERANCE_NS = 25_000_000
# A shorter jump back is never another run.
SHORTEST_RUN_NS = SECOND_NS + TOLERANCE_NS
# A simulation's clock really starts at zero, and a coarse one keeps a stamp for up to so many samples and this long.
MOST_EQUAL = 25
LONGEST_STALL_NS = 250_000_000
# A backlog grows and shrinks. After a loss, a pause or a step of the receiver's clock, the delay stays this level.
LEVEL_NS = 3_000_000
LEVEL_BLOCKS = 4
LEAPING, WRAPPING, ZERO = "leap back and forth", "wrap round", "are zero"


class Fit(NamedTuple):
    """How a counter's time keeps to its arrivals."""

    reach_ns: int
    slew: float
    """To take out an error within `reach_ns`, time runs fast or slow by up to this share."""
    patience_ns: float
    """A larger error is stepped over once it is level, or has lasted this long."""


COUNT = Fit(20_000_000, 0.03, 2e9)
TICKS = Fit(100_000_000, 0.002, 2e9)
# A slow simulator falls ever further behind.
MILLISECONDS = TICKS._replace(patience_ns=math.inf)


class Clock:
    """A row about one period after the last passes at once. Any other waits for those that follow."""

    def __init__(self, drop: Drop, by_arrival: bool, period_ns: float = 0.0, offset_ns: int = 0) -> None:
        """A `period_ns` of zero is measured first."""
        self._drop, self.by_arrival, self.period_ns, self.offset_ns = drop, by_arrival, period_ns, offset_ns
        self.fit: Fit | None = None
        self.late_ns = 0
        """How far a counter's time has fallen behind the receiver's clock, as in a simulator's pause."""
        self.shortest_step_ns: float = TOLERANCE_NS
        self.problem = ""
        """What the stamps do, once that makes them useless."""
        self.back_ns = 0
        """A lasting jump back that may be another run. The rows from there on wait in `strays`, until `resume`."""
        self.strays: list[Row] = []
        self.queue: list[Row] = []
        """Rows on the line, sorted, that wait to be spread."""
        self.first_ns = self._off_since_ns = math.inf
        self.last_ns = self.stepped_back_ns = -math.inf
        self._placed: list[Any] = []
        self._slew, self._patience, self._leaps = 0.0, 1, Tally()
        self._placed_x = self._previous_x = self._pivot_x = self._placed_at_ns = 0
        self._arrivals_ns: deque[int] = deque(maxlen=2 + FOLLOWERS)
        self._floors_ns: deque[float] = deque([math.inf], maxlen=BLOCKS)
        self._periods_ns: deque[float] = deque(maxlen=BLOCKS)
        self._block_ns = self._block_count = 0

    def time_of(self, x: int) -> int:
        return x + self.offset_ns + (round(self._slew * (x - self._pivot_x)) if self._slew else 0)

    @property
    def delay_ns(self) -> float:
        """The least recent delay from steady time to arrival. It is infinite until there is one."""
        return min(list(self._floors_ns)[-BLOCKS // 2 :])

    @property
    def keeps_time(self) -> bool:
        """Whether messages have lately arrived at the pace of their stamps: no backlog, and no playback at speed."""
        floors_ns, half = list(self._floors_ns), len(self._floors_ns) // 2
        return half > 0 and abs(min(floors_ns[:half]) - min(floors_ns[half:])) < TOLERANCE_NS

    @property
    def is_behind(self) -> bool:
        """Whether the newest rows are off the line or wait, so that the last placed one is not the present."""
        return len(self.strays) > FOLLOWERS or len(self.queue) * self.period_ns > LONGEST_DISORDER_NS

    def add(self, rows: list[Row], is_final: bool = False) -> list[Any]:
        """The readings that can now be placed, with strictly rising stamps in steady time."""
        for row in rows:
            self._arrivals_ns.append(row[1])
            if self._leaps.is_frequent(row[0] < self._previous_x and self._is_leap(row[0])):
                self.give_up(LEAPING)
            self._previous_x = row[0]
            self._take(row)
        if self.first_ns == math.inf and not self.problem:
            self._begin()
        if is_final:
            self._settle(is_final)
        placed, self._placed = self._placed, []
        return placed

    def give_up(self, problem: str) -> None:
        self.problem = self.problem or ("" if self.by_arrival else problem)

    def resume(self) -> None:
        """The strays have lasted. They follow a gap, or are old messages that came again, or start a new segment."""
        self._settle(is_final=True)
        rows, self.strays, self.back_ns = self.strays, [], 0
        leap_ns = int(round(rows[0][0] - self._placed_x - self.period_ns, -3))
        early_ns = self.delay_ns - min(at_ns - self.time_of(x) for x, at_ns, _ in rows)
        if leap_ns > 0:
            is_step = self.keeps_time and early_ns > self.shortest_step_ns
        else:
            has_receiver_stepped = min(at_ns for _, at_ns, _ in rows) < self._placed_at_ns
            are_old = rows[-1][0] >= self._placed_x and early_ns > leap_ns / 2 and not has_receiver_stepped
            is_step = -leap_ns > self.shortest_step_ns and not are_old
        if is_step:
            self._step(round(early_ns) if self.keeps_time and early_ns < leap_ns - TOLERANCE_NS else leap_ns)
        new = [row for row in rows if row[0] > self._placed_x]
        self._drop("out of order", len(rows) - len(new))
        if new:
            self._enqueue(new[0])
        for row in new[1:]:
            self._take(row)

    def _step(self, step_ns: int) -> None:
        """Starts a segment whose x is `step_ns` ahead of the last one's."""
        self.offset_ns -= step_ns
        self._placed_x += step_ns
        self._pivot_x += step_ns
        if step_ns < 0:
            if self.last_ns - self.stepped_back_ns < 10 * SECOND_NS:
                self.give_up(LEAPING)
            # Nanoseconds that never carry into the seconds may have been off from the start.
            if self.last_ns - self.first_ns < SECOND_NS and abs(step_ns + SECOND_NS) < TOLERANCE_NS:
                self.give_up(WRAPPING)
            self.stepped_back_ns = self.last_ns

    def _is_leap(self, x: int) -> bool:
        """A message that was only overtaken is a little late, and arrives off the beat."""
        beats_ns = [after - before for before, after in pairwise(self._arrivals_ns)] or [0]
        return self._previous_x - x > (beats_ns[-1] if max(beats_ns) < 1.25 * min(beats_ns) else LONGEST_DISORDER_NS)

    def _begin(self) -> None:
        """Lays the line through the first rows, once they show the period."""
        rows = self.strays
        if len(rows) > MOST_EQUAL and not any(x for x, _, _ in rows[-MOST_EQUAL:]):
            self.give_up(ZERO)
        if len(rows) <= FOLLOWERS or not 0 < rows[-1][0] - rows[-2][0] <= LONGEST_GAP_NS:
            return
        if not self.period_ns and abs(rows[-1][0] - rows[0][0]) < LASTING_NS:
            return
        steps_ns = sorted(b - a for a, b in pairwise(sorted(x for x, _, _ in rows)) if b - a <= LONGEST_GAP_NS)
        # One long step is a gap. Several lie between bursts.
        if len(steps_ns) > 1 and steps_ns[-1] > 2 * steps_ns[-2]:
            steps_ns.pop()
        if not self.period_ns and sum(steps_ns) < LASTING_NS:
            return
        self.period_ns = self.period_ns or statistics.fmean(steps_ns)
        self._periods_ns.append(self.period_ns)
        # One of the first rows may be wild.
        middle_x = sorted(x for x, _, _ in rows[:3])[1]
        first_x = min(x for x, _, _ in rows[:3] if abs(x - middle_x) <= LASTING_NS)
        if self.fit:
            self.offset_ns, self._floors_ns[0] = sorted(at_ns - x for x, at_ns, _ in rows)[1], 0
        self.first_ns = self._block_ns = self.time_of(first_x)
        self._placed_x, self.strays = first_x - round(self.period_ns * self._burst_size(rows)), []
        for row in rows:
            self._take(row)

    def _take(self, row: Row) -> None:
        x, queue, strays = row[0], self.queue, self.strays
        if self.first_ns == math.inf or self.problem or self.back_ns:
            strays.append(row)
        elif not (queue or strays) and BURST_STEP < (x - self._placed_x) / self.period_ns <= MISSING_STEP:
            return self._place(row, x) if self._note(row) else queue.append(row)
        elif self._is_on_the_line(x):
            self._drop_strays()
            self._enqueue(row)
        else:
            self._stray(row)
        rows = self.strays or self.queue
        is_stalled = len(rows) > MOST_EQUAL and rows[0][0] == rows[-1][0] and row[1] - rows[0][1] > LONGEST_STALL_NS
        if is_stalled and self.first_ns < math.inf:
            self.give_up("stand still")
        if len(rows) > MOST_WAITING:
            self._drop("stamp does not advance", len(rows) // 2)
            del rows[: len(rows) // 2]

    def _is_on_the_line(self, x: int) -> bool:
        """After a small step back, the new segment runs into the line, and its rows must stay together."""
        if len(self.strays) > 2 and 0 < x - self.strays[-1][0] <= 3 * self.period_ns:
            return False
        newest_x = self.queue[-1][0] if self.queue else self._placed_x
        return self._placed_x <= x <= newest_x + self.period_ns + self.shortest_step_ns

    def _stray(self, row: Row) -> None:
        strays = self.strays
        if strays and not -LONGEST_DISORDER_NS < row[0] - strays[-1][0] <= LONGEST_GAP_NS:
            self._drop_strays()
        strays.append(row)
        (first_x, first_at_ns, _), back_ns = strays[0], self._placed_x - strays[0][0]
        # Old messages that come again do so all at once.
        is_long = row[0] - first_x >= LASTING_NS and (row[1] - first_at_ns > BLOCK_NS or not self.keeps_time)
        if len(strays) > FOLLOWERS and (is_long or row[0] >= self._placed_x):
            self.back_ns = back_ns
            if back_ns < SHORTEST_RUN_NS:
                self.resume()

    def _drop_strays(self) -> None:
        if self.strays:
            is_late = 0 < self._placed_x - self.strays[-1][0] < LONGEST_DISORDER_NS
            # From now on, a gap waits longer for its message.
            self._patience = FOLLOWERS if is_late else self._patience
            self._drop("out of order" if is_late else "wild stamp", len(self.strays))
            self.strays.clear()

    def _enqueue(self, row: Row) -> None:
        bisect.insort(self.queue, row, key=itemgetter(0))
        if self._note(row):
            self._settle(is_final=False)

    def _burst_size(self, rows: list[Row]) -> int:
        ends = (size for size, (a, b) in enumerate(pairwise(rows), 1) if abs(b[0] - a[0]) > BURST_STEP * self.period_ns)
        return next(ends, len(rows))

    def _settle(self, is_final: bool) -> None:
        """Places the queue's rows, as far as later ones show that nothing is missing between them."""
        queue, period_ns = self.queue, self.period_ns
        while queue:
            size = self._burst_size(queue)
            first_x, last_x, steps = queue[0][0], queue[size - 1][0], (queue[0][0] - self._placed_x) / period_ns
            is_whole = len(queue) > max(size, self._patience if steps > MISSING_STEP else 0)
            is_usual = size == 1 and BURST_STEP < steps <= MISSING_STEP
            if not (is_whole or is_usual or is_final or last_x - first_x > LONGEST_BURST_NS):
                return
            # A burst was stamped on arrival, so it is spread back. Equal stamps are a coarse clock's, and go forward.
            after = queue[size][0] - last_x if len(queue) > size else BURST_STEP * period_ns
            moved = (size - 1) * min(period_ns, after / size) if first_x == last_x else 0.0
            room = last_x - self._placed_x
            end = min(max(room + moved, size * BURST_STEP * period_ns), room + after - BURST_STEP * period_ns)
            spacing, start_x = min(period_ns, end / size), self._placed_x
            for left in reversed(range(size)):
                self._place(queue.pop(0), start_x + round(end - left * spacing))

    def _place(self, row: Row, x: int) -> None:
        _, self._placed_at_ns, reading = row
        self._placed_x, time_ns = x, self.time_of(x)
        if time_ns <= self.last_ns:
            return self._drop("stamp does not advance", 1)
        self.last_ns = time_ns
        if reading:
            self._placed.append(reading if time_ns == reading[0] else type(reading)(time_ns, *reading[1:]))

    def _note(self, row: Row) -> bool:
        """Notes a row's delay, and says whether it is on time. A count's late row may follow a loss, and must wait."""
        time_ns, floors_ns, fit = self.time_of(row[0]), self._floors_ns, self.fit
        if time_ns - self._block_ns >= BLOCK_NS:
            self._periods_ns.append((time_ns - self._block_ns) / max(self._block_count, 1))
            self.period_ns = statistics.median_low(self._periods_ns)
            if fit:
                self._follow(fit, row[1])
                time_ns = self.time_of(row[0])
            floors_ns.append(math.inf)
            self._block_ns, self._block_count = time_ns, 0
        self._block_count += 1
        if (delay_ns := row[1] - time_ns) < floors_ns[-1]:
            floors_ns[-1] = delay_ns
        return fit is not COUNT or delay_ns - self.late_ns <= COUNT.reach_ns

    def _follow(self, fit: Fit, now_ns: int) -> None:
        """Keeps a counter's time at its earliest arrivals."""
        self.offset_ns = self.time_of(self._placed_x) - self._placed_x
        self._pivot_x, self._slew = self._placed_x, 0.0
        errors_ns = [floor_ns - self.late_ns for floor_ns in self._floors_ns]
        last_ns = errors_ns[-LEVEL_BLOCKS:]
        is_level = len(last_ns) == LEVEL_BLOCKS and max(last_ns) - min(last_ns) < LEVEL_NS
        off_since_ns, self._off_since_ns = min(self._off_since_ns, now_ns), math.inf
        if abs(errors_ns[-1]) <= fit.reach_ns:
            # A busy receiver makes messages late too. So time runs fast only if all blocks were late.
            slew = min(errors_ns[-1], max(min(errors_ns), 0)) / (4 * BLOCK_NS)
            self._slew = min(max(slew, -fit.slew), fit.slew)
        elif not is_level and now_ns - off_since_ns < fit.patience_ns:
            self._off_since_ns = off_since_ns
        elif fit is not COUNT or errors_ns[-1] < 0:
            self.late_ns += round(min(last_ns))
        else:
            self.offset_ns += round(min(last_ns))
            self._floors_ns.clear()
            # Nothing tells the time of a backlog from before the loss.
            while self.queue and self.queue[0][1] - self.time_of(self.queue[0][0]) - self.late_ns > TICKS.reach_ns:
                self._drop("out of order", 1)
                self.queue.pop(0)
            # The newest row may already follow the next loss, and the others must not wait for that too.
            self._settle(is_final=False)
