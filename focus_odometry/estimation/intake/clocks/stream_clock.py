"""One stream's clock: steady time = stamp + offset, and arrival = steady time + a delay that has a floor."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

from focus_odometry.estimation.intake.stream import Stream
from focus_odometry.estimation.intake.timeline import NEW_TIMELINE_NS
from focus_odometry.estimation.samples import ImuSample, JointReading

# The least delay is taken over blocks of this length. Arrivals keep time if it stays within the tolerance.
BLOCK_NS = 300_000_000
TOLERANCE_NS = 25_000_000
# Stamps further apart than this, and than so many periods, have jumped.
SHORTEST_JUMP_NS, SHORTEST_JUMP_PERIODS = 30_000_000, 3.5

AnyReading = ImuSample | JointReading


@dataclass
class Jump:
    """Stamps that do not join up: a gap or a step of the clock. The readings after it wait for the answer."""

    leap_ns: int
    """By how much the first new stamp is later than expected."""
    waiting: list[tuple[AnyReading, int]]
    """With their times of arrival."""
    other_ns: float
    """How far the other stream had come, on the steady clock."""
    is_to_arrival: bool = False
    """The stream has given up its stamps for its times of arrival."""


class StreamClock:
    def __init__(self, stream: Stream[Any, Any]) -> None:
        self.stream = stream
        self.by_arrival = stream.by_arrival
        self.begin()

    def begin(self) -> None:
        self.steps_ns = 0
        """The part of the offset that undoes the clock's steps."""
        self.drift_ns = 0
        """And the part that undoes its drift."""
        self.jump: Jump | None = None
        self.first_ns: int | None = None
        self.last_ns: float = -math.inf
        """On the steady clock, as is `first_ns`."""
        self.last: AnyReading | None = None
        self.before_last: AnyReading | None = None
        self.delay_ns: int | None = None
        """From the steady time of the last reading to its arrival."""
        self.floors_ns: deque[float] = deque(maxlen=2)
        """The least of that in each of the last blocks, the drift left in."""
        self.blocks = 0
        self._least_ns = math.inf
        self._block_start_ns = -math.inf
        self.shortest_jump_ns = float(SHORTEST_JUMP_NS)

    def add(self, readings: list[Any], received_ns: int, other: "StreamClock") -> list[AnyReading]:
        """Those before any jump, on the steady clock."""
        steady = []
        for reading in readings:
            if self.jump:
                self.jump.waiting.append((reading, received_ns))
                continue
            last = self.last
            step_ns = 1 if last is None else reading[0] - last[0]
            if not 0 < step_ns <= self.shortest_jump_ns:
                leap_ns = round(step_ns - int(self.stream.timeline.period_ns), -3)
                self.jump = Jump(leap_ns, [(reading, received_ns)], other.last_ns)
            elif (placed := self.place(reading, received_ns)) is not None:
                steady.append(placed)
        return steady

    def place(self, reading: AnyReading, received_ns: int) -> AnyReading | None:
        """None if its time has been given out already."""
        self.before_last, self.last = self.last, reading
        offset_ns = self.steps_ns + self.drift_ns
        steady_ns = reading[0] + offset_ns
        self.delay_ns = delay_ns = received_ns - steady_ns
        if steady_ns <= self.last_ns:
            return None
        if delay_ns + self.drift_ns < self._least_ns:
            self._least_ns = delay_ns + self.drift_ns
        if self.first_ns is None:
            self.first_ns, self._block_start_ns = steady_ns, steady_ns - (BLOCK_NS - NEW_TIMELINE_NS)
            self._follow_period()
        elif steady_ns - self.last_ns > self.stream.longest_gap_ns:
            self.stream.longest_gap_ns = int(steady_ns - self.last_ns)
        self.last_ns = steady_ns
        if steady_ns - self._block_start_ns >= BLOCK_NS:
            self.floors_ns.append(self._least_ns)
            self._block_start_ns, self._least_ns = steady_ns, math.inf
            self.blocks += 1
            self._follow_period()
        return reading._replace(stamp_ns=steady_ns) if offset_ns else reading

    @property
    def keeps_time(self) -> bool:
        """Whether messages have lately arrived at the pace of their stamps: no backlog, and no playback at speed."""
        floors_ns = list(self.floors_ns)
        if len(floors_ns) == 1 and self.last_ns - self._block_start_ns > 2 * TOLERANCE_NS:
            floors_ns.append(self._least_ns)
        return len(floors_ns) > 1 and abs(floors_ns[-1] - floors_ns[-2]) < TOLERANCE_NS

    def forget_delays(self) -> None:
        self.floors_ns.clear()
        self._least_ns = math.inf

    @property
    def floor_ns(self) -> float:
        """The least recent delay from steady time to arrival."""
        return min(self._least_ns, *list(self.floors_ns)[-1:], math.inf) - self.drift_ns

    def delay_after(self, jump: Jump) -> int:
        """The same for the readings after the jump, up to the next one, if their stamps were right."""
        delays, previous_ns = [], jump.waiting[0][0][0]
        for reading, received_ns in jump.waiting:
            if not 0 <= reading[0] - previous_ns <= self.shortest_jump_ns:
                break
            previous_ns = reading[0]
            delays.append(received_ns - previous_ns)
        return min(delays) - self.steps_ns - self.drift_ns

    def step_by_arrival(self, jump: Jump, other: "StreamClock") -> int | None:
        """How far the clock stepped at the jump. None if the arrivals cannot say."""
        if not (self.keeps_time or (len(self.floors_ns) < 2 and other.keeps_time and self.floor_ns < math.inf)):
            return None
        step_ns = round(self.floor_ns - self.delay_after(jump))
        if abs(step_ns - jump.leap_ns) < min(TOLERANCE_NS, abs(jump.leap_ns) / 2):
            return jump.leap_ns
        # A message can be late but never early, so only stamps that leap back show that a longer delay is a step.
        is_step = step_ns < jump.leap_ns / 2 if jump.leap_ns < 0 else step_ns > TOLERANCE_NS
        return min(step_ns, jump.leap_ns) if is_step else 0

    def _follow_period(self) -> None:
        self.shortest_jump_ns = max(SHORTEST_JUMP_NS, SHORTEST_JUMP_PERIODS * self.stream.timeline.period_ns)
