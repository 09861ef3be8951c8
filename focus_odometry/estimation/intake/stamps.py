"""A stream's own stamps while they can be used, and else its times of arrival."""

import math
from collections import defaultdict
from typing import Generic, TypeVar

from focus_odometry.estimation.adapters.arrival_clock import ArrivalClock
from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.samples import ImuSample, JointSample

# A simulation's clock really starts at zero, and a coarse one stays there for a few samples.
MOST_REAL_ZEROS = 25
# More readings than the parts of one joint state, and for longer than a coarse clock ticks.
FEWEST_STALLED, MOST_STALLED, LONGEST_STALL_NS = 12, 1000, 250_000_000
# Stamps leap about if more than a tenth of the last samples, as many as this, found no place in time.
REMEMBERED_SAMPLES, MOST_MISPLACED = 200, 20
# A stamp that goes back counts as so many, if its message is within this share of the usual time after the last.
LEAP_WEIGHT, ON_THE_BEAT = 3, 0.2
MOST_CLOCKS = 64

Sample = TypeVar("Sample", ImuSample, JointSample)


class Stamps(Generic[Sample]):
    def __init__(self, topic: str, events: EventLog, offset_ns: int, by_arrival: bool) -> None:
        """`offset_ns` is added to header stamps."""
        self.by_arrival = by_arrival
        self._topic, self._events, self._offset_ns = topic, events, offset_ns
        self._zeros: list[tuple[Sample, int]] = []
        self._previous: Sample | None = None
        self._stalled: list[tuple[Sample, int]] = []
        """New readings under the last stamp."""
        self._has_advanced = False
        self._misplaced, self._misplaced_at, self._count = 0.0, 0, 0
        self._received_ns = self._beat_ns = 0
        # Joints that come in several messages have a rate for each.
        self._clocks: dict[object, ArrivalClock[Sample]] = defaultdict(ArrivalClock)

    def add(self, sample: Sample, received_ns: int) -> list[Sample]:
        if self.by_arrival:
            if len(self._clocks) > MOST_CLOCKS:
                self._clocks.clear()
            return _stamped(self._clocks[getattr(sample, "names", None)].add(sample, received_ns))
        stamp_ns = sample[0]
        if not stamp_ns:
            return self._add_zero(sample, received_ns)
        previous, beat_ns = self._previous, received_ns - self._received_ns
        self._count += 1
        if previous is None or stamp_ns > previous[0]:
            self._has_advanced = previous is not None
            if self._stalled:
                self._stalled = []
        elif stamp_ns < previous[0]:
            # A message that was overtaken comes off the beat. This one is in its place, but for its stamp.
            if previous[0] - stamp_ns > beat_ns > abs(self._beat_ns - beat_ns) / ON_THE_BEAT:
                self.note_misplaced(LEAP_WEIGHT)
        elif self._has_advanced and sample != previous and self._has_stalled(sample, received_ns):
            self.give_up("stand still")
            return [stamped for each in self._stalled for stamped in self.add(*each)]
        self._previous, self._received_ns, self._beat_ns = sample, received_ns, beat_ns
        if not (self._zeros or self._offset_ns):
            return [sample]
        samples, self._zeros = [*(zero for zero, _ in self._zeros), sample], []
        return [each._replace(stamp_ns=each[0] + self._offset_ns) for each in samples]

    def finish(self) -> list[Sample]:
        return [sample for clock in self._clocks.values() for sample in _stamped(clock.finish())]

    def note_misplaced(self, count: int) -> None:
        """`count` samples were dropped for their stamps."""
        self._misplaced = self._misplaced * math.exp((self._misplaced_at - self._count) / REMEMBERED_SAMPLES) + count
        self._misplaced_at = self._count
        if self._misplaced > MOST_MISPLACED:
            self.give_up("leap back and forth")

    def give_up(self, why: str) -> None:
        if not self.by_arrival:
            self.by_arrival = True
            text = f"The stamps on '{self._topic}' {why}, so its receive times are used. Mend them in the driver."
            self._events.warn_once(f"stamps on {self._topic}", text)

    def _has_stalled(self, sample: Sample, received_ns: int) -> bool:
        stalled = self._stalled
        stalled.append((sample, received_ns))
        has_lasted = received_ns - stalled[0][1] > LONGEST_STALL_NS and len(stalled) > FEWEST_STALLED
        return has_lasted or len(stalled) > MOST_STALLED

    def _add_zero(self, sample: Sample, received_ns: int) -> list[Sample]:
        self._zeros.append((sample, received_ns))
        if len(self._zeros) <= MOST_REAL_ZEROS:
            return []
        self.by_arrival = True
        text = "Header stamps are zero, so receive times are used. Stamp them in the driver."
        self._events.warn_once("zero stamps", text)
        zeros, self._zeros = self._zeros, []
        return [stamped for zero in zeros for stamped in self.add(*zero)]


def _stamped(placed: list[tuple[Sample, int, int]]) -> list[Sample]:
    return [sample._replace(stamp_ns=stamp_ns) for sample, stamp_ns, _ in placed]
