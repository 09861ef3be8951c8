"""Stamps for messages that have none: a + b x, where x is the tick or the count of messages."""

import itertools
import math
import statistics
from operator import mul, sub

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.intake.readings import MOST_WAITING, EarliestArrivals, Tally
from focus_odometry.estimation.samples import Unstamped

TICK_RANGE = 2**32
MILLISECOND_NS = 1_000_000
LONGEST_PERIOD_NS = 25 * MILLISECOND_NS
BLOCK_NS = 80_000_000
# The unit, b, is measured on so many blocks, or on up to three times as many if they scatter by this share.
FIRST_BLOCKS = 6
SCATTER = 0.01
# An error of the time is taken out over the first number of blocks, and the unit is a mean over the second.
CORRECTING_BLOCKS = 4
MEMORY_BLOCKS = 250
# A busy receiver makes messages late too. So the stamps run fast only after so many late blocks.
LATE_BLOCKS = 9
# The stamps follow arrivals that are within this many nanoseconds, and to do so run fast or slow by up to this share.
WITH_TICKS = (100_000_000, 0.002)
WITHOUT_TICKS = (20_000_000, 0.03)
# A backlog grows and shrinks. After a loss, a pause or a step of the clock, the lateness stays level.
LEVEL_NS = 3_000_000
LEVEL_BLOCKS = 4
# If it has done neither for so many blocks, the rate has changed.
LOST_BLOCKS = 32
# Units differ beyond this ratio. So many messages choose between two, if the joints move at this many rad/s.
OTHER_UNIT = 1.25
MOVING_MESSAGES = 20
MOVING_JOINTS = 0.1

Stamped = tuple[Unstamped, int, int]
"""A message, its stamp and its time of arrival."""


class CounterClock:
    """Ticks that leap or fall give stamps that do, which is for `Clock` to explain."""

    def __init__(self) -> None:
        self.late_ns = 0
        """How far the stamps have fallen behind the receiver's clock, as in a simulator's pause."""
        self.has_rival = False
        """Whether the ticks keep falling back, as when two robots take turns. Then no message is stamped."""
        self._falls, self._count, self._tick = Tally(), 0, 0
        self._meets_arrivals = False
        self._first: list[tuple[Unstamped, int]] = []
        self._block_starts: list[int] = []
        self._line: _Line | None = None

    def meet_arrivals(self) -> None:
        """The next message counts as on time, whatever its tick."""
        self._meets_arrivals = self._line is not None

    def add(self, message: Unstamped, received_ns: int) -> list[Stamped]:
        tick, last_tick, line = message.tick or 0, self._tick, self._line
        self._tick, self._count = tick, self._count + 1
        self.has_rival = self._falls.is_frequent(self._count, _ticks_between(last_tick, tick) < 0)
        # Unitree's tick is zero until there are data.
        has_woken = tick and not last_tick and (not line.has_ticks if line else len(self._first) > 1)
        if self.has_rival or has_woken or (line and line.is_lost):
            self._line, self._first, self._block_starts = None, [], []
        if not self._line:
            return [] if self.has_rival else self._measure(message, received_ns)
        stamped = self._line.add(message, received_ns, self._meets_arrivals)
        self.late_ns, self._meets_arrivals = self._line.late_ns, False
        return stamped

    def finish(self) -> list[Stamped]:
        return self._line.step() if self._line else []

    def _measure(self, message: Unstamped, received_ns: int) -> list[Stamped]:
        first, starts = self._first, self._block_starts
        if first and message.tick and message == first[-1][0]:
            return []
        if first and received_ns < first[-1][1] - BLOCK_NS:
            del first[:], starts[:]
        first.append((message, received_ns))
        if starts and not _fills_a_block(first[starts[-1]], first[-1], len(first) - starts[-1]):
            return []
        starts.append(len(first) - 1)
        stride, rest = divmod(len(starts) - 1, FIRST_BLOCKS)
        if rest or not stride:
            return []
        line = _Line(first, starts[::stride], self.late_ns)
        if line.scatter > SCATTER and line.is_measured and stride < 3:
            return []
        self._line, self._first, self._block_starts = line, [], []
        return [stamped for each in first for stamped in line.add(*each)]


class _Line:
    """It is fitted to the first messages, and then follows the earliest arrivals."""

    def __init__(self, first: list[tuple[Unstamped, int]], block_starts: list[int], late_ns: int) -> None:
        messages, times_ns = zip(*first, strict=True)
        ticks, arrivals_ns = [each.tick or 0 for each in messages], np.array(times_ns) - times_ns[0]
        steps = np.array([0, *map(_ticks_between, ticks, ticks[1:])])
        self.has_ticks = bool(np.sum(np.diff(np.cumsum(steps)[block_starts]) <= 0) <= 1)
        counts = np.cumsum(steps) if self.has_ticks else np.arange(1, len(first) + 1)
        unit_ns, self.scatter = _unit_by_arrival(counts, arrivals_ns, block_starts)

        # Until the joints move, a tick is taken for a millisecond, unless it may be a count of messages.
        step = np.median(steps[steps != 0]) if self.has_ticks else 0
        may_be_time = 0 < step * MILLISECOND_NS <= LONGEST_PERIOD_NS
        is_time = may_be_time and (step > 1 or unit_ns < OTHER_UNIT * MILLISECOND_NS)
        self._unit_ns = MILLISECOND_NS if is_time else unit_ns
        is_open = may_be_time and not _are_alike(unit_ns, MILLISECOND_NS)
        self._possible_units_ns: tuple[float, ...] = (unit_ns, MILLISECOND_NS) if is_open else ()
        self._units_by_motion_ns: list[float] = []
        for earlier, later, count in zip(messages, messages[1:], steps[1:].tolist(), strict=False):
            self._choose_unit(earlier, later, count)

        self._stamp_ns: int = times_ns[0] - late_ns + round(float(np.min(arrivals_ns - counts * self._unit_ns)))
        self._limit_ns, self._slew = WITH_TICKS if self.has_ticks else WITHOUT_TICKS
        self.late_ns, self.is_lost = late_ns, False
        self._last, self._blocks = messages[0], FIRST_BLOCKS
        self._held: list[Stamped] = []
        self._forget_arrivals()

    @property
    def is_measured(self) -> bool:
        """Whether the unit comes from the arrivals. Milliseconds are right at any pace."""
        return self._unit_ns != MILLISECOND_NS or not self.has_ticks

    def add(self, message: Unstamped, received_ns: int, is_on_time: bool = False) -> list[Stamped]:
        counts = _ticks_between(self._last.tick or 0, message.tick or 0) if self.has_ticks else 1
        if self._possible_units_ns:
            self._choose_unit(self._last, message, counts)
        self._last = message
        self._stamp_ns += round(counts * self._unit_ns * self._speed)
        if is_on_time:
            self.late_ns, self._held = received_ns - self._stamp_ns, []
            self._forget_arrivals()
        lateness_ns = received_ns - self._stamp_ns - self.late_ns
        self._held.append((message, self._stamp_ns, received_ns))
        # Without a tick, only the next arrivals tell a late message from one that follows a loss.
        may_go = self.has_ticks or abs(lateness_ns) <= self._limit_ns
        if counts and self._arrivals.add(received_ns, lateness_ns):
            if not may_go and self._is_level():
                return self.step()
            self._follow()
        if not may_go and len(self._held) < MOST_WAITING:
            return []
        stamped, self._held = self._held, []
        return stamped

    def step(self) -> list[Stamped]:
        """Moves the held messages to after a loss. Those that are late even so cannot be placed in time."""
        held, self._held = self._held, []
        step_ns = min((at_ns - stamp_ns - self.late_ns for _, stamp_ns, at_ns in held), default=0)
        self._stamp_ns += step_ns
        self._forget_arrivals()
        moved = [(message, stamp_ns + step_ns, at_ns) for message, stamp_ns, at_ns in held]
        return list(itertools.dropwhile(lambda each: each[2] - each[1] - self.late_ns > WITH_TICKS[0], moved))

    def _forget_arrivals(self) -> None:
        self._arrivals, self._speed, self._lost_blocks = EarliestArrivals(BLOCK_NS, LATE_BLOCKS), 1.0, 0

    def _is_level(self) -> bool:
        floors_ns = list(self._arrivals.floors_ns)[-LEVEL_BLOCKS:]
        is_off = len(floors_ns) == LEVEL_BLOCKS and min(map(abs, floors_ns)) > self._limit_ns / 2
        return is_off and max(floors_ns) - min(floors_ns) < LEVEL_NS

    def _follow(self) -> None:
        """An alpha-beta filter on each block's earliest arrival."""
        floors_ns = self._arrivals.floors_ns
        if abs(floors_ns[-1]) <= self._limit_ns:
            self._blocks, self._lost_blocks = self._blocks + 1, 0
            error_ns = min(floors_ns[-1], max(min(floors_ns), 0))
            # At first a measured unit is itself uncertain.
            most = max(self._slew, self.is_measured * 3 * self.scatter * FIRST_BLOCKS / self._blocks)
            self._speed = 1.0 + min(max(error_ns / (CORRECTING_BLOCKS * BLOCK_NS), -most), most)
            if self.is_measured:
                self._unit_ns *= 1.0 + (self._speed - 1.0) / min(self._blocks, MEMORY_BLOCKS)
        elif self.has_ticks and self._is_level():
            self.late_ns += round(floors_ns[-1])
            self._forget_arrivals()
        else:
            self._speed, self._lost_blocks = 1.0, self._lost_blocks + 1
            is_backlog = 0 < floors_ns[-1] < floors_ns[0]
            self.is_lost = self._lost_blocks > LOST_BLOCKS and self.is_measured and not is_backlog
            # The ticks show that nothing was lost, so the next line goes on from this one's stamps.
            if self.is_lost and self.has_ticks:
                self.late_ns += round(floors_ns[-1])

    def _choose_unit(self, earlier: Unstamped, later: Unstamped, counts: int) -> None:
        """A tick may be a count of messages, or a slow simulator's millisecond. Angle over speed tells which."""
        before, now = earlier.joints, later.joints
        speed = math.hypot(*now.velocities) if now else 0.0
        if not (before and now and self._possible_units_ns and counts > 0 and speed > MOVING_JOINTS):
            return
        along = sum(map(mul, map(sub, now.positions, before.positions), now.velocities))
        if math.isfinite(unit_ns := 1e9 * along / (speed * speed * counts)):
            self._units_by_motion_ns.append(unit_ns)
        if len(self._units_by_motion_ns) == MOVING_MESSAGES:
            low_ns, seen_ns, high_ns = statistics.quantiles(self._units_by_motion_ns)
            self._units_by_motion_ns = []
            best_ns = min(self._possible_units_ns, key=lambda each_ns: abs(seen_ns / each_ns - 1.0))
            # The noise of joints at rest scatters widely.
            if _are_alike(seen_ns, best_ns) and high_ns - low_ns < seen_ns / 2:
                self._unit_ns, self._possible_units_ns = best_ns, ()


def _fills_a_block(first: tuple[Unstamped, int], last: tuple[Unstamped, int], count: int) -> bool:
    """In a tight loop the arrivals take no time, so there the ticks count."""
    arrival_ns = last[1] - first[1]
    ticked_ns = _ticks_between(first[0].tick or 0, last[0].tick or 0) * MILLISECOND_NS
    is_rushing = max(BLOCK_NS, 2 * arrival_ns) < ticked_ns < count * LONGEST_PERIOD_NS
    return arrival_ns >= BLOCK_NS or is_rushing or count > MOST_WAITING


def _unit_by_arrival(counts: Array, arrivals_ns: Array, block_starts: list[int]) -> tuple[float, float]:
    """From one block's earliest message to the next one's. Also by what share the second worst of those differs."""
    # Which message was earliest depends on the unit, so the two are found in turns.
    earliest = [end - 1 for end in block_starts[1:]]
    for _ in range(3):
        spans_ns, spans = np.maximum(np.diff(arrivals_ns[earliest]), 1), np.maximum(np.diff(counts[earliest]), 1)
        errors = np.abs(spans_ns / spans / np.median(spans_ns / spans) - 1.0)
        # The others had a backlog, a gap or a leap of the tick.
        unit_ns = float(spans_ns[errors <= 2 * SCATTER].sum() / spans[errors <= 2 * SCATTER].sum())
        lateness_ns = arrivals_ns - counts * unit_ns
        earliest = [start + int(lateness_ns[start:end].argmin()) for start, end in itertools.pairwise(block_starts)]
    return unit_ns, float(np.sort(errors)[-2])


def _ticks_between(before: int, after: int) -> int:
    """The shorter way round."""
    return (after - before + TICK_RANGE // 2) % TICK_RANGE - TICK_RANGE // 2


def _are_alike(first: float, second: float) -> bool:
    return 1.0 / OTHER_UNIT < first / second < OTHER_UNIT
