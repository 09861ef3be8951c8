"""The last seconds of every joint that is published, including those that the odometry does not need."""

import bisect
import math
from collections.abc import Sequence
from operator import itemgetter

from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.samples import JointSample

# Messages of each list of names: 4 s at 1 kHz, which covers a late external pose.
KEPT_MESSAGES = 4000
# Freeing many more at once would hold up a control loop.
DROPPED_AT_ONCE = 100
MOST_NAME_LISTS = 64
# A message further than this from the wanted time is not used.
FURTHEST_NS = 200_000_000
# Velocities that the driver does not give are differences over at least this long, to limit the encoders' noise.
SHORTEST_DIFFERENCE_NS = 4_000_000

Row = tuple[int, tuple[float, ...], tuple[float, ...]]
"""A message's stamp, positions and velocities."""
_stamp_of = itemgetter(0)


class JointHistory:
    """One thread may add while others read: a list of rows is only ever appended to, or replaced."""

    def __init__(self, joint_unit: str) -> None:
        self._to_radians = 1.0 / DEGREES_PER_RADIAN if joint_unit == "deg" else 1.0
        self._rows: dict[tuple[str, ...], list[Row]] = {}
        self._went_back: set[tuple[str, ...]] = set()

    def add(self, stamp_ns: int, sample: JointSample) -> None:
        """`stamp_ns` is the time of measurement, on the clock of the estimates. The sample's arrays are copied."""
        names = tuple(sample.names)
        rows = self._rows.get(names)
        # One early stamp may be wild, and must not cost the history.
        if rows and stamp_ns < rows[-1][0] and names not in self._went_back:
            return self._went_back.add(names)
        self._went_back.discard(names)
        if not rows:
            if len(self._rows) >= MOST_NAME_LISTS:
                self._rows.clear()
                self._went_back.clear()
            rows = self._rows[names] = []
        elif stamp_ns < rows[-1][0] or len(rows) >= KEPT_MESSAGES + DROPPED_AT_ONCE:
            # After a wild stamp or a step back in time, the later rows are the wrong ones.
            rows = self._rows[names] = rows[: bisect.bisect(rows, stamp_ns, key=_stamp_of)][-KEPT_MESSAGES:]
        if len(sample.positions) == len(names):
            rows.append((stamp_ns, tuple(sample.positions), tuple(sample.velocities)))

    def at(self, wanted: Sequence[str], stamp_ns: int) -> dict[str, tuple[float, float]]:
        """Each wanted joint's position and velocity in SI units. One without a usable message is left out."""
        found: dict[str, tuple[float, float]] = {}
        for names, rows in list(self._rows.items()):
            slots = {name: names.index(name) for name in wanted if name in names and name not in found}
            # A joint that is not finite in one message is taken from the one before.
            index = max(bisect.bisect(rows, stamp_ns, key=_stamp_of) - 1, 0)
            while slots and 0 <= index < len(rows) and abs(stamp_ns - rows[index][0]) <= FURTHEST_NS:
                positions, velocities = _carried(rows, index, stamp_ns, math.tau / self._to_radians)
                for name, slot in list(slots.items()):
                    if math.isfinite(positions[slot]):
                        found[name] = positions[slot] * self._to_radians, velocities[slot] * self._to_radians
                        del slots[name]
                index -= 1
        return found


def _carried(rows: list[Row], index: int, stamp_ns: int, turn: float) -> tuple[list[float], Sequence[float]]:
    """A row's positions and velocities at another stamp. The velocities are interpolated to the next row, or held."""
    (own_ns, positions, _), own = rows[index], _velocities(rows, index, turn)
    velocities, age_ns = own, stamp_ns - own_ns
    if index + 1 < len(rows) and 0 < age_ns < (step_ns := rows[index + 1][0] - own_ns):
        pairs = zip(own, _velocities(rows, index + 1, turn), strict=True)
        velocities = [now + (then - now) * age_ns / step_ns if math.isfinite(then) else now for now, then in pairs]
    joints = zip(positions, own, velocities, strict=True)
    return [position + (first + last) * 0.5e-9 * age_ns for position, first, last in joints], velocities


def _velocities(rows: list[Row], index: int, turn: float) -> Sequence[float]:
    """A driver without velocities leaves them empty, zero or NaN. If the zeros are true, differences agree."""
    stamp_ns, positions, given = rows[index]
    if len(given) == len(positions) and all(given) and math.isfinite(sum(given)):
        return given
    earlier = bisect.bisect(rows, stamp_ns - SHORTEST_DIFFERENCE_NS, key=_stamp_of)
    earlier_ns, before, _ = rows[max(earlier - 1, 0)]
    seconds = max(stamp_ns - earlier_ns, 1) * 1e-9
    # An angle may wrap between two messages.
    slopes = [
        ((now - then + turn / 2) % turn - turn / 2) / seconds for now, then in zip(positions, before, strict=True)
    ]
    if len(given) != len(positions):
        return slopes
    return [own if own and math.isfinite(own) else slope for own, slope in zip(given, slopes, strict=True)]
