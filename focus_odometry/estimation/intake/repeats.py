"""Dropping a reading that a driver sends again under a new stamp."""

from operator import ne
from typing import Generic

from focus_odometry.estimation.framing.framer import LONGEST_BRIDGED_GAP_NS
from focus_odometry.estimation.intake.readings import Drop, Reading
from focus_odometry.estimation.samples import ImuSample

# A coarse sensor at rest changes a value now and then. One that is in motion, or shows its noise, changes more.
LIVELY_SHARE = 1 / 3
MOST_HELD = 2000


class Repeats(Generic[Reading]):
    """A lively signal does not stand exactly still at once, so what repeats it is held, and dropped if it goes on so.

    If it stands for longer than a gap is bridged, it may be an ideal simulation at rest. That is left to the checks.
    """

    def __init__(self, drop: Drop) -> None:
        self._drop = drop
        self._values: tuple[float, ...] = ()
        self._earlier: tuple[float, ...] = ()
        self._held: list[Reading] = []
        self._stands_still = False

    def finish(self) -> list[Reading]:
        """If it never changed, nothing says that it is not at rest."""
        return [] if self._earlier else self._held

    def add(self, readings: list[Reading]) -> list[Reading]:
        fresh = []
        for reading in readings:
            values = (*reading[1], *reading[2]) if isinstance(reading, ImuSample) else tuple(reading[1])
            if values != self._values:
                if self._held:
                    if _is_lively(values, self._values):
                        self._drop("repeated", len(self._held))
                    else:
                        fresh += self._held
                    self._held = []
                self._earlier, self._values, self._stands_still = self._values, values, False
                fresh.append(reading)
            elif self._stands_still:
                fresh.append(reading)
            else:
                held = self._held
                held.append(reading)
                is_lively = not self._earlier or _is_lively(values, self._earlier)
                if not is_lively or abs(reading[0] - held[0][0]) > LONGEST_BRIDGED_GAP_NS or len(held) > MOST_HELD:
                    fresh += held
                    self._held, self._stands_still = [], True
        return fresh


def _is_lively(values: tuple[float, ...], earlier: tuple[float, ...]) -> bool:
    return bool(sum(map(ne, values, earlier)) > LIVELY_SHARE * len(values))
