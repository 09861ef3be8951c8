"""A stream's own stamps while they can be used, and else its times of arrival, which `Spacing` evens out."""

import math
from collections import deque
from typing import Generic, TypeVar

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.samples import ImuSample, JointSample

# A simulation's clock really starts at zero, and a coarse one stays there for a few samples.
MOST_REAL_ZEROS = 25
# More readings than the parts of one joint state, and for longer than a coarse clock ticks.
FEWEST_STALLED, MOST_STALLED, LONGEST_STALL_NS = 12, 1000, 250_000_000
# Stamps leap about if more than a tenth of the last samples, as many as this, found no place in time.
REMEMBERED_SAMPLES, MOST_MISPLACED = 200, 20
# A stamp that leaps back counts as so many.
LEAP_WEIGHT, LONGEST_OVERTAKING_NS = 3, 100_000_000
# Messages arrive evenly if so many in a row have kept the last interval, to within this share.
EVEN_BEATS, ON_THE_BEAT = 4, 0.25
# Stamps that fall back by this much before the two clocks have agreed are a counter's, or lack their seconds.
SHORTEST_WRAP_NS = 500_000_000
# Ten seconds at 1 kHz.
MOST_KEPT = 10_000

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
        self._received_ns = self._beat_ns = self._beats = 0
        self._is_leaping = False
        self.are_disputed = False
        """Whether they are plainly not of the other stream's clock."""
        self._first: deque[tuple[Sample, int]] | None = deque(maxlen=MOST_KEPT)
        """The samples so far, until the two clocks have agreed."""

    def trust(self) -> None:
        self._first = None

    def time_of(self, sample: Sample, received_ns: int) -> int:
        return received_ns if self.by_arrival else sample[0] + self._offset_ns

    def add(self, sample: Sample, received_ns: int) -> list[Sample]:
        if self.by_arrival:
            return [sample._replace(stamp_ns=received_ns)]
        stamp_ns = sample[0]
        if not stamp_ns:
            return self._add_zero(sample, received_ns)
        previous, beat_ns = self._previous, received_ns - self._received_ns
        if self._first is not None:
            self._first.append((sample, received_ns))
            if self.are_disputed and previous and previous[0] - stamp_ns > SHORTEST_WRAP_NS:
                self.give_up("wrap round")
                return [stamped for each in self._first for stamped in self.add(*each)]
        self._count += 1
        self._beats = self._beats + 1 if abs(beat_ns - self._beat_ns) < ON_THE_BEAT * beat_ns else 0
        if previous is None or stamp_ns > previous[0]:
            self._has_advanced = previous is not None
            if self._stalled:
                self._stalled = []
        elif stamp_ns < previous[0]:
            # A message that was overtaken is a little late, and comes off the beat.
            behind_ns = previous[0] - stamp_ns
            self._is_leaping = behind_ns > LONGEST_OVERTAKING_NS or (behind_ns > beat_ns and self._beats >= EVEN_BEATS)
            self.note_misplaced(LEAP_WEIGHT)
        elif self._has_advanced and sample != previous and self._has_stalled(sample, received_ns):
            self.give_up("stand still")
            return [stamped for each in self._stalled for stamped in self.add(*each)]
        self._previous, self._received_ns, self._beat_ns = sample, received_ns, beat_ns
        if not (self._zeros or self._offset_ns):
            return [sample]
        samples: list[Sample] = [zero for zero, _ in self._zeros]
        samples.append(sample)
        self._zeros = []
        return [each._replace(stamp_ns=each[0] + self._offset_ns) for each in samples]

    def note_misplaced(self, count: int) -> None:
        """`count` samples were dropped for their stamps."""
        if not self._is_leaping:
            return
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
