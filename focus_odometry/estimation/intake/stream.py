"""One sensor's samples: their block, the stages that it goes through, and the record of what came."""

from collections import deque
from collections.abc import Callable
from typing import Any, Generic

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import MINIMUM_RATE_HZ
from focus_odometry.estimation.intake.clean import RIVAL, Leap, Repeats, Rival, Spikes
from focus_odometry.estimation.intake.clock import Clock, Fit
from focus_odometry.estimation.intake.imu_units import ImuUnits
from focus_odometry.estimation.intake.joint_units import JointUnits
from focus_odometry.estimation.intake.readings import MOST_WAITING, SECOND_NS, Drop, Reading, Row
from focus_odometry.estimation.status import Fault, StreamStatus

SILENCE_NS = 2 * SECOND_NS
LARGEST_BLOCK = 100
# As far as an estimate is ever carried forward, at 2 kHz.
RECENT_SAMPLES = 300
TIMING_CAUSES = ("", "stamp does not advance", "wild stamp", "out of order")

Units = ImuUnits | JointUnits


class Stream(Generic[Reading]):
    def __init__(self, name: str, events: EventLog, units: Callable[[Drop], Units], leap: Leap) -> None:
        self._name, self._events, self._new_units, self._leap = name, events, units, leap
        self.clock = Clock(self.drop, by_arrival=False)

    def reset(self, by_arrival: bool) -> None:
        self._units = self._new_units(self.drop)
        self.topic, self.clock.by_arrival = self._units.topic, by_arrival
        self.received = self.received_ns = self._usable_ns = self._reported_ns = self._repeated_ns = 0
        self._block: list[Row] = []
        self._newest: Row = (0, 0, None)
        self._last_drop = ""

    def begin(self, clock: Clock, rows: list[Row]) -> None:
        """Forgets what has been timed, and starts with these rows."""
        clock.fit = self.clock.fit if rows else None
        self.clock, self.time_ns = clock, 0
        """The steady time that the newest sample seems to have."""
        self._repeats, self._rival, self._spikes = Repeats(self.drop), Rival(self.drop), Spikes(self.drop, self._leap)
        self.recent: deque[Reading] = deque(maxlen=RECENT_SAMPLES)
        self.first_rows: deque[Row] | None = deque(maxlen=MOST_WAITING)
        """Until the clocks agree, they may have to be timed anew."""
        self._clean: deque[Reading] = deque(maxlen=MOST_WAITING)
        self._block[:0] = rows

    def use_arrivals(self, offset_ns: int) -> None:
        """Times the stream by its arrivals: all of it, if no frame has been cut yet."""
        old, new = self.clock, Clock(self.drop, True, 0.0, offset_ns)
        rows = [(at_ns, at_ns, reading) for _, at_ns, reading in self.first_rows or old.queue + old.strays]
        if self.first_rows:
            self.begin(new, [])
        else:
            self.clock, new.last_ns = new, old.last_ns
        self._block[:0] = sorted(rows, key=lambda row: row[0])

    def append(self, sample: Any, x: int, received_ns: int, fit: Fit | None = None) -> bool:
        """Whether the block should be run now, even if no frame is due: the sample is unusual, or many wait."""
        clock, self.received = self.clock, self.received + 1
        if fit and not clock.by_arrival:
            clock.fit = fit
        rows = self._units.rows(sample, received_ns if clock.by_arrival else x, received_ns)
        # A message that comes again, stamp and all, is no news: a paused simulator's topic counts as silent.
        if x and rows and rows[0][0] == self._newest[0] and rows[0][2] == self._newest[2]:
            self.drop("repeated", 1)
            self._usable_ns += received_ns - max(self._repeated_ns, self.received_ns)
            self._repeated_ns = received_ns
            return False
        # Across a silence nothing was unusable.
        if self.received == 1 or not -SILENCE_NS < received_ns - self.received_ns < SILENCE_NS:
            self._usable_ns = received_ns
        self.received_ns = received_ns
        if not rows:
            # Both clocks of one message must see the same rows, to give the same time.
            self._block += [(x, received_ns, None)] if fit and clock.fit else []
            return True
        self._block += rows
        last_ns, self.time_ns, self._newest = self.time_ns, clock.time_of(rows[-1][0]), rows[-1]
        return self.time_ns < last_ns or self.received % LARGEST_BLOCK == 0

    def flush(self, is_final: bool = False) -> None:
        """Runs the block through the clock and the cleaning."""
        rows, self._block = self._block, []
        if self.first_rows is not None:
            self.first_rows += rows
        fresh = self._repeats.add(self.clock.add(rows, is_final))
        if clean := self._spikes.add(self._rival.add(fresh) if self._name == "joints" else fresh):
            self._usable_ns, self._last_drop = self.received_ns, ""
            self._clean += clean
            self.recent += clean

    def take(self) -> list[Reading]:
        """The clean readings since the last call."""
        clean, self.first_rows = list(self._clean), None
        self._clean.clear()
        return clean

    @property
    def period_ns(self) -> float:
        """Of the usable samples: the median of three means, so that a gap stays out. It is zero until it is known."""
        if (count := (len(self.recent) - 1) // 3) < 1:
            return 0.0
        first, second, third, last = (self.recent[part * count][0] for part in range(4))
        return sorted((second - first, third - second, last - third))[1] / count

    def status(self, now_ns: int, listening_since_ns: int) -> StreamStatus:
        age_ns = now_ns - (self.received_ns if self.received else listening_since_ns)
        age_s = max(age_ns, 0) / SECOND_NS if self.received else None
        rate_hz = SECOND_NS / self.period_ns if self.period_ns else 0.0
        return StreamStatus(self.received, rate_hz, age_s, age_ns >= SILENCE_NS, self._spikes.longest_gap_ns / 1e9)

    def drop(self, cause: str, count: int) -> None:
        if count:
            self._last_drop = cause
            self._events.dropped[f"{self._name}: {cause}"] += count

    def report(self, is_final: bool) -> None:
        """Says why messages come but no readings do."""
        patience_ns = 1 if self._last_drop == RIVAL else SILENCE_NS / 5 if is_final and not self.recent else SILENCE_NS
        if self.received_ns - self._usable_ns < patience_ns:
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
            text = "has a second publisher, such as another robot or a simulator: its messages take turns between two"
            return f"'{self.topic}' {text} states. Stop one of them, or give each its own ROS_DOMAIN_ID.", {}
        if reason := self._units.why_unusable(self._last_drop):
            return reason
        if self._last_drop in TIMING_CAUSES:
            text = f"The stamps on '{self.topic}' do not rise steadily, at {MINIMUM_RATE_HZ} Hz or more."
            return f"{text} Raise the rate or, if the stamps are wrong,", {"stamp_source": "receive"}
        return f"No message on '{self.topic}' is usable: {self._last_drop}. Check its driver.", {}
