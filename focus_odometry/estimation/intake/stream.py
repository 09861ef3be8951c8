"""What the IMU's and the joints' streams share: their timing, and the record of what came."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import MINIMUM_RATE_HZ
from focus_odometry.estimation.intake.readings import SECOND_NS, Reading
from focus_odometry.estimation.intake.repeats import Repeats
from focus_odometry.estimation.intake.spikes import Spikes
from focus_odometry.estimation.intake.stamps import Sample, Stamps
from focus_odometry.estimation.intake.timeline import NEW_TIMELINE_NS, Timeline
from focus_odometry.estimation.status import Fault, StreamStatus

SILENCE_NS = 2 * SECOND_NS
REASON_EVERY = 100
MISPLACED = ("wild stamp", "out of order")
TIMING_CAUSES = ("", "stamp does not advance", "repeated", *MISPLACED)


class Stream(ABC, Generic[Sample, Reading]):
    def __init__(
        self,
        name: str,
        topic: str,
        events: EventLog,
        stamps: Stamps[Sample],
        leap: Callable[[Reading, Reading, float], float],
    ) -> None:
        self.topic = topic
        self.received = 0
        self.received_ns = 0
        self.longest_gap_ns = 0
        """Kept by its `StreamClock`, which can tell a gap from a step of the clock."""
        self.stamps: Stamps[Sample] = stamps
        self.timeline: Timeline[Reading] = Timeline(self._drop)
        self._name = name
        self._events = events
        self._repeats: Repeats[Reading] = Repeats(self._drop)
        self._spikes: Spikes[Reading] = Spikes(self._drop, leap)
        self.by_arrival = stamps.by_arrival
        self._last_drop = ""
        self._unusable_since_ns: int | None = None
        self._has_given = self._is_refused = False

    def add(self, sample: Sample, received_ns: int) -> list[Reading]:
        """Readings in SI units. Their stamps rise, but for where the sensor's clock has jumped."""
        earlier_ns, self.received_ns = self.received_ns, received_ns
        self.received += 1

        readings = self._readings(sample, received_ns)
        if self.stamps.by_arrival is not self.by_arrival:
            self.by_arrival = True
            self.timeline.abandon()
        readings = self._spikes.add(self.timeline.add(self._repeats.add(readings)))

        if readings:
            self._unusable_since_ns, self._has_given = None, True
        # Across a silence nothing was unusable.
        elif self._unusable_since_ns is None or abs(received_ns - earlier_ns) >= SILENCE_NS:
            self._unusable_since_ns = received_ns
        # The reason takes long to find, and seldom changes.
        if self._is_refused != (not readings) or (self._is_refused and self.received % REASON_EVERY == 0):
            self._report(SILENCE_NS)
        return readings

    def finish(self) -> list[Reading]:
        readings = self.timeline.add(self._repeats.finish()) + self.timeline.finish()
        readings = self._spikes.add(readings) + self._spikes.finish()
        self._report(SILENCE_NS if self._has_given or readings else 2 * NEW_TIMELINE_NS)
        return readings

    def status(self, now_ns: int, listening_since_ns: int) -> StreamStatus:
        age_ns = now_ns - (self.received_ns if self.received else listening_since_ns)
        age_s = max(age_ns, 0) / SECOND_NS if self.received else None
        rate_hz = SECOND_NS / self.timeline.period_ns if self.timeline.period_ns else 0.0
        return StreamStatus(self.received, rate_hz, age_s, age_ns >= SILENCE_NS, self.longest_gap_ns / SECOND_NS)

    @abstractmethod
    def _readings(self, sample: Sample, received_ns: int) -> list[Reading]:
        """What one message yields: finite, in SI units, stamped and whole."""

    def _report(self, patience_ns: int) -> None:
        """Says why messages come but no readings do."""
        since_ns = self._unusable_since_ns
        self._is_refused = since_ns is not None and self.received_ns - since_ns >= patience_ns
        self._events.report(self._name, self._why_unusable() if self._is_refused else None)

    def _unusable(self, text: str, **advice: str) -> Fault:
        cause = f"{self._name} unusable"
        return Fault.advising(cause, text, advice, lasting=False) if advice else Fault(cause, text, lasting=False)

    def _why_unusable(self) -> Fault:
        if self._last_drop in TIMING_CAUSES:
            return self._unusable(
                f"The stamps on '{self.topic}' do not rise steadily, at {MINIMUM_RATE_HZ} Hz or more. "
                "Raise the rate or, if the stamps are wrong,",
                stamp_source="receive",
            )
        return self._unusable(f"No message on '{self.topic}' is usable: {self._last_drop}. Check its driver.")

    def _drop(self, cause: str, count: int = 1) -> None:
        self._last_drop = cause
        self._events.dropped[f"{self._name}: {cause}"] += count
        if cause in MISPLACED:
            self.stamps.note_misplaced(count)
