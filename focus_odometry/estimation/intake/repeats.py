"""Dropping a reading that a driver sends again under a new stamp."""

from collections.abc import Sequence
from operator import ne
from typing import Generic

from focus_odometry.estimation.intake.framing.framer import LONGEST_BRIDGED_GAP_NS
from focus_odometry.estimation.intake.readings import Drop, Reading
from focus_odometry.estimation.samples import ImuSample, JointReading

# A coarse sensor at rest changes a value now and then. One that is in motion, or shows its noise, changes more.
LIVELY_SHARE = 1 / 3
MOST_HELD = 2000


class Repeats(Generic[Reading]):
    """A lively signal does not stand exactly still at once, so what repeats it is held, and dropped if it goes on so.

    If it stands for longer than a gap is bridged, it may be an ideal simulation at rest. That is left to the checks.
    """

    def __init__(self, drop: Drop) -> None:
        self._drop = drop
        self._last: Reading | None = None
        self._earlier: Reading | None = None
        """The last two readings that differed."""
        self._held: list[Reading] = []
        self._stands_still = False

    def add(self, readings: list[Reading]) -> list[Reading]:
        fresh = []
        for reading in readings:
            last = self._last
            # Joints count by their positions alone: a driver may difference those anew for each message.
            if last is None or reading[1] != last[1] or (isinstance(reading, ImuSample) and reading[2] != last[2]):
                if self._held:
                    if _is_lively(reading, last):
                        self._drop("repeated", len(self._held))
                    else:
                        fresh += self._held
                    self._held = []
                self._earlier, self._last, self._stands_still = last, reading, False
                fresh.append(reading)
            elif self._stands_still:
                fresh.append(reading)
            else:
                held = self._held
                held.append(reading)
                has_lasted = abs(reading[0] - held[0][0]) > LONGEST_BRIDGED_GAP_NS or len(held) > MOST_HELD
                if has_lasted or (len(held) == 1 and not _is_lively(last, self._earlier)):
                    fresh += held
                    self._held, self._stands_still = [], True
        return fresh

    def finish(self) -> list[Reading]:
        """If it never changed, nothing says that it is not at rest."""
        return [] if self._earlier else self._held


def _is_lively(reading: Reading, earlier: Reading | None) -> bool:
    if earlier is None:
        return True
    now, before = _measured(reading), _measured(earlier)
    return bool(sum(map(ne, now, before)) > LIVELY_SHARE * len(now))


def _measured(reading: ImuSample | JointReading) -> Sequence[float]:
    if isinstance(reading, ImuSample):
        return (*reading.acceleration, *reading.angular_velocity)
    return reading[1]
