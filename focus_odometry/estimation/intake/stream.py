"""What the IMU's and the joints' streams share: their timing, and the record of what came."""

from collections.abc import Callable
from typing import Generic

from focus_odometry.estimation.intake.checks.rates import MINIMUM_RATE_HZ
from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.intake.readings import SECOND_NS, Jump, Reading
from focus_odometry.estimation.intake.spikes import Spikes
from focus_odometry.estimation.intake.timeline import NEW_TIMELINE_NS, Timeline
from focus_odometry.estimation.status import Fault, StreamStatus

SILENCE_NS = 2 * SECOND_NS
TIMING_CAUSES = ("", "wild stamp", "stamp does not advance", "repeated", "out of order")


class Stream(Generic[Reading]):
    def __init__(
        self,
        name: str,
        topic: str,
        events: EventLog,
        leap: Callable[[Reading, Reading, float], float],
    ) -> None:
        self.topic = topic
        self.received = 0
        self.received_ns = 0
        self.delay_ns: int | None = None
        """From the latest message's stamp to its arrival."""
        self.first_stamp_ns: int | None = None
        self.last_stamp_ns = 0
        self._name = name
        self._events = events
        self._ready: list[Reading | Jump] = []
        self._is_refused = False
        self._spikes: Spikes[Reading] = Spikes(self._pass_on, self._drop, leap)
        self._timeline: Timeline[Reading] = Timeline(self._spikes.add, self._drop, self._break)
        self._last_drop = ""
        self._unusable_since_ns: int | None = None

    def finish(self) -> list[Reading | Jump]:
        self._timeline.finish()
        self._spikes.finish()
        return self._take(final=True)

    def status(self, now_ns: int, listening_since_ns: int) -> StreamStatus:
        age_ns = now_ns - (self.received_ns if self.received else listening_since_ns)
        age_s = max(age_ns, 0) / SECOND_NS if self.received else None
        timeline = self._timeline
        return StreamStatus(self.received, timeline.rate_hz, age_s, age_ns >= SILENCE_NS, timeline.longest_gap_s)

    def _take(self, final: bool = False) -> list[Reading | Jump]:
        ready, self._ready = self._ready, []
        if self._is_refused or not ready:
            fault = self._fault(final)
            self._is_refused = fault is not None
            self._events.report(self._name, fault)
        return ready

    def _fault(self, final: bool) -> Fault | None:
        """Why messages come but no readings do. `final` says that no more will come."""
        if self._unusable_since_ns is None:
            return None
        waited_ns = self.received_ns - self._unusable_since_ns
        if waited_ns < (2 * NEW_TIMELINE_NS if final and self.first_stamp_ns is None else SILENCE_NS):
            return None
        return self._why_unusable()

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

    def _arrived(self, received_ns: int) -> None:
        # Across a silence nothing was unusable.
        if self._unusable_since_ns is None or abs(received_ns - self.received_ns) >= SILENCE_NS:
            self._unusable_since_ns = received_ns
        self.received += 1
        self.received_ns = received_ns

    def _drop(self, cause: str, count: int = 1) -> None:
        self._last_drop = cause
        self._events.dropped[f"{self._name}: {cause}"] += count

    def _pass_on(self, reading: Reading) -> None:
        if self.first_stamp_ns is None:
            self.first_stamp_ns = reading[0]
        self.last_stamp_ns = reading[0]
        self._unusable_since_ns = None
        self._ready.append(reading)

    def _break(self, step_ns: int) -> None:
        self._spikes.finish()
        self._ready.append(Jump(step_ns))
