"""One sensor's samples: their buffer, the stages that a block goes through, and the record of what came."""

from collections import deque
from collections.abc import Callable
from typing import Any, Generic, Protocol

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD_NS, MINIMUM_RATE_HZ
from focus_odometry.estimation.intake.clean import RIVAL, Leap, Repeats, Rival, Spikes
from focus_odometry.estimation.intake.clock import Clock
from focus_odometry.estimation.intake.readings import MOST_WAITING, SECOND_NS, Drop, Reading, Row
from focus_odometry.estimation.status import Fault, StreamStatus

SILENCE_NS = 2 * SECOND_NS
LARGEST_BLOCK = 100
# As far as an estimate is ever carried forward, at 2 kHz.
RECENT_SAMPLES = 300
TIMING_CAUSES = ("", "stamp does not advance", "wild stamp", "out of order")
RIVAL_TEXT = (
    "has a second publisher, such as another robot or a simulator: its messages take turns between two states. "
    "Stop one of them, or give each its own ROS_DOMAIN_ID."
)


class Units(Protocol[Reading]):
    topic: str

    def readings(self, sample: Any, stamp_ns: int) -> list[Reading]: ...

    def why_unusable(self, cause: str) -> tuple[str, dict[str, str]] | None:
        """The text for a cause of dropped samples, and the settings that continue it."""


class Stream(Generic[Reading]):
    def __init__(
        self,
        name: str,
        events: EventLog,
        units: Callable[[Drop], Units[Reading]],
        leap: Leap[Reading],
        by_arrival: bool,
    ) -> None:
        self._name, self._events, self._by_arrival = name, events, by_arrival
        self._new_units: Callable[[Drop], Units[Reading]] = units
        self._leap: Leap[Reading] = leap
        self.begin(Clock(self.drop, 0.0, by_arrival))
        self.reset()

    def reset(self) -> None:
        self._units: Units[Reading] = self._new_units(self.drop)
        self.topic, self.clock.by_arrival = self._units.topic, self._by_arrival
        self.received = self.received_ns = self._reported_ns = 0
        self.first_rows: list[Row[Reading]] | None = []
        """All that went to the clock, for as long as it may have to be timed anew."""
        self._block: list[Row[Reading]] = []
        self._newest: Reading | None = None
        self._repeats: Repeats[Reading] = Repeats(self.drop)
        self._rival = Rival(self.drop) if self._name == "joints" else None
        self._last_drop, self._usable_ns = "", -SILENCE_NS

    @property
    def period_ns(self) -> float:
        """Of the usable samples. It is zero until it is known."""
        return self.clock.period_ns

    def begin(self, clock: Clock[Reading]) -> None:
        self.clock: Clock[Reading] = clock
        self.recent: deque[Reading] = deque(maxlen=RECENT_SAMPLES)
        self._spikes: Spikes[Reading] = Spikes(self.drop, self._leap)
        self._clean: list[Reading] = []
        self._due_ns = 0

    def append(self, sample: Any, stamp_ns: int, received_ns: int) -> bool:
        """Whether the block is now due, since the sample may complete a frame or is unusual."""
        readings = self._units.readings(sample, received_ns if self.clock.by_arrival else stamp_ns)
        # A message that comes again, stamp and all, is no news: a paused simulator's topic counts as silent.
        if stamp_ns and readings and readings[0] == self._newest:
            self.received += 1
            self.drop("repeated", 1)
            return False
        self._count(received_ns)
        for reading in readings:
            self._newest = reading
            self._block.append((reading, received_ns))
        return not (readings and 0 < self._due_ns - reading[0] <= FRAME_PERIOD_NS and len(self._block) < LARGEST_BLOCK)

    def refuse(self, cause: str, received_ns: int) -> None:
        """For a message that is dropped before it has a stamp."""
        self._count(received_ns)
        self.drop(cause, 1)
        self._report(is_final=False)

    def flush(self, is_final: bool = False) -> None:
        if not (self._block or is_final):
            return
        rows, self._block = self._repeats.add(self._block), []
        if is_final:
            rows += self._repeats.finish()
        if self.first_rows is not None and len(self.first_rows) > MOST_WAITING:
            self.first_rows = None
        if self.first_rows is not None:
            self.first_rows += rows
        self.time(rows, is_final)

    def time(self, rows: list[Row[Reading]], is_final: bool = False) -> None:
        """The stages from the clock on."""
        if self.clock.by_arrival:
            rows = [(reading._replace(stamp_ns=at_ns), at_ns) for reading, at_ns in rows]
        readings: list[Any] = self.clock.add(rows, is_final)
        if self._rival:
            readings = self._rival.add(readings)
        if clean := self._spikes.add(readings):
            self._usable_ns, self._last_drop = self.received_ns, ""
            self._clean += clean
            self.recent += clean

    def take(self, is_final: bool) -> list[Reading]:
        """The clean readings since the last call, in steady time."""
        clean, self._clean = self._clean, []
        if clean:
            self._due_ns = (clean[-1][0] // FRAME_PERIOD_NS + 1) * FRAME_PERIOD_NS - self.clock.offset_ns
        self._report(is_final)
        return clean

    def status(self, now_ns: int, listening_since_ns: int) -> StreamStatus:
        age_ns = now_ns - (self.received_ns if self.received else listening_since_ns)
        age_s = max(age_ns, 0) / SECOND_NS if self.received else None
        rate_hz = SECOND_NS / self.clock.period_ns if self.clock.period_ns else 0.0
        return StreamStatus(self.received, rate_hz, age_s, age_ns >= SILENCE_NS, self.clock.longest_gap_ns / SECOND_NS)

    def drop(self, cause: str, count: int) -> None:
        if count:
            self._last_drop = cause
            self._events.dropped[f"{self._name}: {cause}"] += count

    def _count(self, received_ns: int) -> None:
        # Across a silence nothing was unusable.
        if not (self.received and -SILENCE_NS < received_ns - self.received_ns < SILENCE_NS):
            self._usable_ns = received_ns
        self.received, self.received_ns = self.received + 1, received_ns

    def _report(self, is_final: bool) -> None:
        """Says why messages come but no readings do."""
        patience_ns = 1 if self._last_drop == RIVAL else SILENCE_NS / 5 if is_final and not self.recent else SILENCE_NS
        if not self.received or self.received_ns - self._usable_ns < patience_ns:
            self._reported_ns = -SILENCE_NS
            self._events.report(self._name, None)
        # The reason takes long to find, and seldom changes.
        elif abs(self.received_ns - self._reported_ns) > SECOND_NS or is_final:
            self._reported_ns, cause = self.received_ns, f"{self._name} unusable"
            text, advice = self._why_unusable()
            fault = Fault.advising(cause, text, advice, lasting=False) if advice else Fault(cause, text, lasting=False)
            self._events.report(self._name, fault)

    def _why_unusable(self) -> tuple[str, dict[str, str]]:
        if self._last_drop == RIVAL:
            return f"'{self.topic}' {RIVAL_TEXT}", {}
        if reason := self._units.why_unusable(self._last_drop):
            return reason
        if self._last_drop in TIMING_CAUSES:
            text = f"The stamps on '{self.topic}' do not rise steadily, at {MINIMUM_RATE_HZ} Hz or more."
            return f"{text} Raise the rate or, if the stamps are wrong,", {"stamp_source": "receive"}
        return f"No message on '{self.topic}' is usable: {self._last_drop}. Check its driver.", {}
