"""The unit of a message's tick, or of the count of messages if it has none."""

import math
import statistics
from collections import deque
from itertools import pairwise
from operator import mul, sub

import numpy as np

from focus_odometry.estimation.intake.clock import COUNT, MILLISECONDS, TICKS
from focus_odometry.estimation.intake.readings import MOST_WAITING
from focus_odometry.estimation.samples import JointSample, Unstamped

TICK_RANGE = 2**32
MILLISECOND_NS = 1_000_000
LONGEST_PERIOD_NS = 25 * MILLISECOND_NS
# The unit is measured on the arrivals of each window, cut into so many pieces. The median of the last windows counts.
WINDOW_NS = 480_000_000
PIECES = 6
WINDOWS = 9
# A piece whose pace is off by this share had a backlog, a gap or a leap of the tick.
SCATTER = 0.05
# So many messages show the unit, if the joints move at the first of these speeds, in rad/s. Noise and twitches bias
# it, so slow messages must agree more closely, and below the second speed later ones may overrule them.
MOVING_MESSAGES, MOVING_JOINTS, STEPPING_JOINTS = 20, 0.1, 1.0
# The estimator copes with a unit that is off by the first ratio. Beyond the second, the joints' velocities are wrong.
SAME_UNIT, OTHER_UNIT = 1.05, 1.25


class Counter:
    """Gives each message its x in nanoseconds. Ticks that leap or fall give an x that does, which is for the clock."""

    def __init__(self) -> None:
        self.fit = COUNT
        self._last: Unstamped | None = None
        self._window: list[tuple[Unstamped, int, int]] = []
        """Each message, its arrival, and the ticks since the one before."""
        self._window_ticks = self._heard_ns = self._x = 0
        self._unit_ns = self._by_motion_ns = 0.0
        self._by_arrival_ns: deque[float] = deque(maxlen=WINDOWS)
        self._moves_ns: list[float] = []
        self._looks_like_milliseconds = self._has_seen_steps = False

    def add(self, message: Unstamped, received_ns: int) -> list[tuple[Unstamped, int, int]]:
        """Each message that is due, with its x and its arrival. The first window waits for the unit."""
        last, self._last, window = self._last, message, self._window
        if message.tick and message == last:
            return [(message, self._x, received_ns)] if self._unit_ns else []
        ticks = ((message.tick or 0) - (last.tick or 0) + TICK_RANGE // 2) % TICK_RANGE - TICK_RANGE // 2 if last else 0
        if self.fit is MILLISECONDS and self._has_seen_steps and _ratio(self._by_motion_ns, MILLISECOND_NS) < SAME_UNIT:
            return [self._stamped(message, received_ns, ticks)]
        # Unitree's tick is zero until there are data.
        if ticks and last and not last.tick and self.fit is COUNT and (len(window) > 1 or self._unit_ns):
            self._by_arrival_ns.clear()
            window.clear()
            self._unit_ns = self._window_ticks = ticks = 0
        if ticks > 0 and not self._has_seen_steps and last and last.joints and message.joints:
            self._watch(last.joints, message.joints, ticks)
        # A silence counts as one piece at most, so that a window holds several bursts.
        self._heard_ns = self._heard_ns + min(abs(received_ns - window[-1][1]), WINDOW_NS // PIECES) if window else 0
        window.append((message, received_ns, ticks))
        self._window_ticks += ticks
        due = window[-1:] if self._unit_ns else window
        # In a tight loop the arrivals take no time, so there the first window ends by its ticks.
        span_ns, ticked_ns = abs(received_ns - window[0][1]), self._window_ticks * MILLISECOND_NS
        is_rushed = not self._unit_ns and max(WINDOW_NS, 10 * span_ns) < ticked_ns < LONGEST_PERIOD_NS * len(window)
        if len(window) > PIECES and (self._heard_ns >= WINDOW_NS or is_rushed or len(window) > MOST_WAITING):
            self._measure()
        return [self._stamped(*row) for row in due] if self._unit_ns else []

    def _stamped(self, message: Unstamped, received_ns: int, ticks: int) -> tuple[Unstamped, int, int]:
        self._x = (self._x or received_ns) + round(self._unit_ns * (ticks if self.fit is not COUNT else 1))
        return message, self._x, received_ns

    def _measure(self) -> None:
        """From one piece's earliest message to the next one's."""
        arrivals_ns, ticks = np.array([row[1:] for row in self._window]).T
        self._window, self._window_ticks, arrivals_ns = [], 0, arrivals_ns - arrivals_ns[0]
        elapsed_ns = np.diff(arrivals_ns, prepend=0).clip(1, WINDOW_NS // PIECES).cumsum()
        starts = np.unique(elapsed_ns.searchsorted(np.linspace(0, elapsed_ns[-1], PIECES + 1)))
        if not self._unit_ns:
            self.fit = TICKS if np.median(np.diff(ticks.cumsum()[starts])) > 0 else COUNT
        counts = ticks.cumsum() if self.fit is not COUNT else np.arange(len(ticks))
        # Which message was earliest depends on the unit, so the two are found in turns.
        earliest = list(starts[1:] - 1) if len(starts) > 2 else [0, len(ticks) - 1]
        for _ in range(3):
            spans_ns, spans = np.diff(arrivals_ns[earliest]).clip(1), np.diff(counts[earliest]).clip(1)
            is_usual = np.abs(spans_ns / spans / statistics.median_low(spans_ns / spans) - 1.0) < SCATTER
            unit_ns = float(spans_ns[is_usual].sum() / spans[is_usual].sum())
            delays_ns = arrivals_ns - counts * unit_ns
            found = [start + delays_ns[start:end].argmin() for start, end in pairwise(starts)]
            earliest = found if len(found) > 1 else earliest
        self._by_arrival_ns.append(unit_ns)
        if not self._unit_ns and self.fit is not COUNT:
            # A tick that rises by one may be a count of messages, unless they come at nearly 1 kHz or faster.
            step = np.median(ticks[ticks != 0])
            may_be_time = 0 < step * MILLISECOND_NS <= LONGEST_PERIOD_NS
            self._looks_like_milliseconds = may_be_time and (step > 1 or unit_ns < 1.5e6)
        self._choose()

    def _choose(self) -> None:
        """The arrivals give any unit in real time. Milliseconds are right at any pace, as in a slow simulator."""
        unit_ns, seen_ns = statistics.median_low(self._by_arrival_ns), self._by_motion_ns
        is_milliseconds = self._looks_like_milliseconds
        if seen_ns and min(ratios := [_ratio(seen_ns, MILLISECOND_NS), _ratio(seen_ns, unit_ns)]) < OTHER_UNIT:
            is_milliseconds = ratios[0] < ratios[1]
        if self.fit is not COUNT:
            self.fit = MILLISECONDS if is_milliseconds or _ratio(unit_ns, MILLISECOND_NS) < SAME_UNIT else TICKS
        self._unit_ns = MILLISECOND_NS if self.fit is MILLISECONDS else unit_ns

    def _watch(self, before: JointSample, now: JointSample, ticks: int) -> None:
        """The joints' angle over their speed is the time between two messages."""
        velocities = [(first + second) / 2 for first, second in zip(before.velocities, now.velocities, strict=False)]
        if MOVING_JOINTS < (speed := math.hypot(*velocities)) < math.inf:
            along = sum(map(mul, map(sub, now.positions, before.positions), velocities))
            self._moves_ns.append(1e9 * along / (speed * speed * ticks))
        if len(self._moves_ns) == MOVING_MESSAGES:
            (low_ns, middle_ns, high_ns), self._moves_ns = statistics.quantiles(self._moves_ns), []
            if high_ns - low_ns < middle_ns * min(speed / STEPPING_JOINTS, 0.5):
                self._by_motion_ns, self._has_seen_steps = middle_ns, speed > STEPPING_JOINTS
            if self._unit_ns:
                self._choose()


def _ratio(first: float, second: float) -> float:
    return max(first / second, second / first)
