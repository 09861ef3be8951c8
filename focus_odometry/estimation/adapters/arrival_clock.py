"""Even stamps for messages that have none, from their counter or their rate.

A message can arrive late, but never early. So its stamp follows the earliest arrivals, and the jitter stays out of it.
A message's lateness is its arrival less its stamp.
"""

import itertools
import math
import statistics
from collections import deque
from typing import Generic, NamedTuple, TypeVar

from focus_odometry.estimation.adapters.clock_unit import (
    BLOCK_NS,
    BLOCKS,
    Unit,
    UnitMeasurement,
    counts_between,
)

Item = TypeVar("Item")

# Blocks. The unit is in the end a mean over about this many, and an error of the time is taken out over a few.
LONGEST_MEMORY = 250
CORRECTING_BLOCKS = 4
# The first unit may be off by this many times its uncertainty, which comes from only five spans.
MARGIN = 3
# Blocks. Held messages are placed once their lateness has been level for so many, and given up if it keeps growing.
LEVEL_BLOCKS = 4
LONGEST_WAIT_BLOCKS = 32
# After so many steps with hardly a block between them, the unit is wrong and is measured again.
MOST_STEPS = 3
# Messages that came later than this, just before others were lost, cannot be placed in time.
LONGEST_PLACEABLE_NS = 100_000_000
MOST_HELD = 20_000
# By a counter of time, messages are at most this far apart. One that rises by one at this period counts messages.
LONGEST_PERIOD_NS = 25_000_000
COUNTED_PERIOD_NS = 2_000_000
# A counter of time needs no measuring once it has run this long, which it does before the arrivals only if they rush.
LONGEST_MEASURING_NS = 600_000_000


class Limits(NamedTuple):
    lateness_ns: int
    """A message that is further off its stamp is held, until it is clear whether it was only delayed."""
    level_ns: int
    """A lateness that stays within this is no backlog: the time has stepped, or messages were lost."""
    slew: float
    """By what share the stamps may run fast or slow to meet the arrivals."""
    late_blocks: int
    """The stamps run fast only once so many blocks in a row were late. A busy receiver makes messages late too."""


# A counter shows every lost message, and follows a crystal. A count of the messages does neither.
WITH_COUNTER = Limits(100_000_000, 10_000_000, 0.002, 12)
OF_TIME = WITH_COUNTER._replace(level_ns=3_000_000)
WITHOUT_COUNTER = Limits(20_000_000, 3_000_000, 0.03, 9)


class ArrivalClock(Generic[Item]):
    """The stamps are on the clock of the arrival times, unless the counter shows that time runs at another pace."""

    def __init__(self, tick_ns: int | None = None) -> None:
        """`tick_ns` is the counter's unit, if it counts time."""
        self._tick_ns = tick_ns
        self._first: list[tuple[Item, int, int | None]] = []
        self._measurement = UnitMeasurement()
        self._tracker: _Tracker[Item] | None = None
        self._counter: int | None = None

    def add(self, item: Item, received_ns: int, counter: int | None = None) -> list[tuple[Item, int, int]]:
        """The items that can now be placed, each with its stamp and its time of arrival. `counter` is a uint32."""
        # Unitree's counter is zero until there are data.
        has_woken, self._counter = self._counter == 0 and bool(counter), counter
        tracker, first = self._tracker, self._first
        if tracker:
            if not (tracker.is_lost or (has_woken and not tracker.has_counter)):
                return tracker.add(item, received_ns, counter)
            self._tracker = None
        elif first and (has_woken or len(first) > MOST_HELD or received_ns < first[-1][1] - BLOCK_NS):
            first.clear()
        if not first:
            self._measurement = UnitMeasurement()
        first.append((item, received_ns, counter))
        unit = self._measurement.add(received_ns, counter)
        if unit is None and not self._rushes():
            return []
        if self._tick_ns and self._counts_time(self._tick_ns, unit):
            # No message was early, so the stamps begin with the earliest of the first arrivals.
            unit = Unit(self._tick_ns, 0.0, True, min(first[0][1], unit.first_stamp_ns) if unit else first[0][1])
            self._tracker = tracker = _Tracker(unit, first[0][2] or 0, counts_time=True)
        elif unit:
            self._tracker = tracker = _Tracker(unit, first[0][2] or 0, counts_time=False)
        else:
            return []
        self._first = []
        return [placed for each in first for placed in tracker.add(*each)]

    def finish(self) -> list[tuple[Item, int, int]]:
        """Those that were held, at the end of a recording."""
        return self._tracker.step() if self._tracker else []

    def start_again(self) -> None:
        """The next message is stamped as it arrives, whatever its counter."""
        if self._tracker:
            self._tracker.starts_again = True

    def _rushes(self) -> bool:
        (_, first_ns, first), (_, last_ns, last) = self._first[0], self._first[-1]
        counted_ns = (self._tick_ns or 0) * counts_between(first or 0, last or 0)
        is_plausible = counted_ns < len(self._first) * LONGEST_PERIOD_NS
        return is_plausible and counted_ns > max(LONGEST_MEASURING_NS, 2 * (last_ns - first_ns))

    def _counts_time(self, tick_ns: int, unit: Unit | None) -> bool:
        counters = [counter or 0 for _, _, counter in self._first]
        step = statistics.median(
            list(filter(None, itertools.starmap(counts_between, itertools.pairwise(counters)))) or [0]
        )
        counts_messages = unit and step == 1 and abs(unit.count_ns / COUNTED_PERIOD_NS - 1.0) < 0.05
        return 0 < step * tick_ns <= LONGEST_PERIOD_NS and not counts_messages and (unit is None or unit.is_of_counter)


class _Tracker(Generic[Item]):
    """Counts on from a measured unit, and keeps the stamps with the earliest arrivals.

    A counter of time is right even when the arrivals run at another pace, as a simulator's do. So its messages are
    not held for being late, and their stamps step to the arrivals only once those keep pace again.
    """

    def __init__(self, unit: Unit, counter: int, counts_time: bool) -> None:
        self._counts_time = counts_time
        self._is_off_pace = self.starts_again = False
        self.has_counter = unit.is_of_counter
        self.is_lost = False
        self._limits = OF_TIME if counts_time else WITH_COUNTER if self.has_counter else WITHOUT_COUNTER
        self._count_ns, self._speed, self._uncertainty = unit.count_ns, 1.0, unit.uncertainty
        self._counter = counter
        self._stamp_ns = unit.first_stamp_ns - (0 if self.has_counter else round(unit.count_ns))
        self._blocks, self._block_start_ns, self._least_ns = BLOCKS, 0, math.inf
        self._held: list[tuple[Item, int, int]] = []
        self._levels: deque[int] = deque(maxlen=LONGEST_WAIT_BLOCKS + 1)
        """The least lateness in each block since the messages became late or early."""
        self._level_start_ns = 0
        self._recent_ns: deque[float] = deque(maxlen=self._limits.late_blocks)
        self._steps, self._blocks_at_step = 0, 0

    def add(self, item: Item, received_ns: int, counter: int | None) -> list[tuple[Item, int, int]]:
        counts = 1
        if self.has_counter and counter is not None:
            counts, self._counter = counts_between(self._counter, counter), counter
        self._stamp_ns += round(counts * self._count_ns * self._speed)
        if self.starts_again:
            self._stamp_ns, self._held, self.starts_again, self._is_off_pace = received_ns, [], False, False
        lateness_ns = received_ns - self._stamp_ns
        placed = item, self._stamp_ns, received_ns
        # A counter that stands still marks a repeat, which says nothing of the time.
        if abs(lateness_ns) > self._limits.lateness_ns and (counts or self._held or self._is_off_pace):
            is_ordinary = self._counts_time and not self._held and 0 < counts * self._count_ns <= LONGEST_PERIOD_NS
            return self._pass(placed) if is_ordinary or self._is_off_pace else self._hold(placed)
        self._is_off_pace = False
        if counts:
            self._follow(lateness_ns, received_ns)
        held, self._held = self._held, []
        return [*held, placed]

    def step(self) -> list[tuple[Item, int, int]]:
        """Moves the stamps, from the first that is held, to meet the arrivals again."""
        held, self._held = self._held, []
        step_ns = min((received_ns - stamp_ns for _, stamp_ns, received_ns in held), default=0)
        self._stamp_ns += step_ns
        self._least_ns, self._speed = math.inf, 1.0
        self._steps = self._steps + 1 if self._blocks - self._blocks_at_step <= CORRECTING_BLOCKS else 1
        self._blocks_at_step = self._blocks
        self.is_lost = self.is_lost or self._steps >= MOST_STEPS
        moved = [(item, stamp_ns + step_ns, received_ns) for item, stamp_ns, received_ns in held]
        if step_ns < LONGEST_PLACEABLE_NS:
            return moved
        return list(itertools.dropwhile(lambda each: each[2] - each[1] > LONGEST_PLACEABLE_NS, moved))

    def _follow(self, lateness_ns: int, received_ns: int) -> None:
        """An alpha-beta filter on each block's least lateness, whose gain for the unit falls as a mean's does."""
        if lateness_ns < self._least_ns:
            if self._least_ns == math.inf:
                self._block_start_ns = received_ns
            self._least_ns = lateness_ns
        if abs(received_ns - self._block_start_ns) >= BLOCK_NS:
            self._blocks += 1
            self._recent_ns.append(self._least_ns)
            error_ns = min(self._least_ns, max(min(self._recent_ns), 0))
            # At first the unit itself is uncertain.
            most = max(self._limits.slew, MARGIN * self._uncertainty * BLOCKS / self._blocks)
            slew = min(max(error_ns / (CORRECTING_BLOCKS * BLOCK_NS), -most), most)
            self._speed = 1.0 + slew
            if not self._counts_time:
                self._count_ns *= 1.0 + slew / min(self._blocks, LONGEST_MEMORY)
            self._least_ns = math.inf

    def _pass(self, placed: tuple[Item, int, int]) -> list[tuple[Item, int, int]]:
        if not self._is_off_pace:
            self._levels.clear()
        self._is_off_pace, self._speed, self._least_ns = True, 1.0, math.inf
        if self._is_level(placed):
            self._stamp_ns += min(list(self._levels)[-LEVEL_BLOCKS:])
            self._is_off_pace = False
        return [placed]

    def _hold(self, placed: tuple[Item, int, int]) -> list[tuple[Item, int, int]]:
        if not self._held:
            self._levels.clear()
        self._held.append(placed)
        if self._is_level(placed) or len(self._held) >= MOST_HELD:
            return self.step()
        # No backlog is early, or grows for this long: the unit has changed.
        levels = self._levels
        self.is_lost = self.is_lost or (len(levels) > LONGEST_WAIT_BLOCKS and not 0 <= levels[-2] < levels[0])
        return []

    def _is_level(self, placed: tuple[Item, int, int]) -> bool:
        """A backlog grows and shrinks. After a loss or a step of the clock, the least lateness stays level."""
        (_, stamp_ns, received_ns), levels = placed, self._levels
        if levels and abs(received_ns - self._level_start_ns) < BLOCK_NS:
            levels[-1] = min(levels[-1], received_ns - stamp_ns)
            return False
        recent = list(levels)[-LEVEL_BLOCKS:]
        if len(recent) == LEVEL_BLOCKS and max(recent) - min(recent) < self._limits.level_ns:
            return True
        levels.append(received_ns - stamp_ns)
        self._level_start_ns = received_ns
        return False
