"""Which columns of a table hold the time and the pose, told from their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from focus_odometry.errors import FocusError

NANOSECONDS_PER = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 10**9),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 10**6),
    **dict.fromkeys(("us", "µs", "μs", "usec", "micros", "microseconds"), 10**3),
    **dict.fromkeys(("ns", "nsec", "nsecs", "nanos", "nanosec", "nanosecs", "nanoseconds"), 1),
}
METRES_PER = {
    **dict.fromkeys(("m", "metres", "meters"), 1.0),
    **dict.fromkeys(("cm", "centimetres", "centimeters"), 0.01),
    **dict.fromkeys(("mm", "millimetres", "millimeters"), 0.001),
    **dict.fromkeys(("in", "inches"), 0.0254),
    **dict.fromkeys(("ft", "feet"), 0.3048),
}
# A message's own stamp is better than the time at which it was recorded, so it comes first.
TIME_WORDS = ("stamp", "timestamp", "timestamps", "time", "t", "ts")
POSITION_WORDS = {"p", "t", "pos", "position", "trans", "translation"}
QUATERNION_ONLY = {"q", "quat", "quaternion"}
QUATERNION_WORDS = QUATERNION_ONLY | {"ori", "orient", "orientation", "r", "rot", "rotation"}
OTHER_QUANTITIES = {"twist", "v", "vel", "velocity", "linear", "angular", "acc", "accel", "cov", "covariance", "std"}


@dataclass(frozen=True)
class Columns:
    time: int
    pose: tuple[int, ...]
    """x, y and z, and then the quaternion's x, y, z and w where there is one."""
    nanoseconds: int | None = None
    """The column that holds the rest of a stamp whose whole seconds are in `time`."""
    nanoseconds_per_unit: int | None = None
    metres_per_unit: tuple[float, ...] = (1.0, 1.0, 1.0)

    def is_like_tum(self) -> bool:
        order = [self.time, *self.pose]
        return order == sorted(order) and set(self.metres_per_unit) == {1.0}


# By their width: TUM, and TUM without orientations.
UNNAMED = {8: Columns(0, (1, 2, 3, 4, 5, 6, 7)), 4: Columns(0, (1, 2, 3))}


def named_columns(header: Sequence[str]) -> Columns | None:
    """None unless the names include a time and a position."""
    names = [_words(name) for name in header]
    times = _time_columns(names)
    positions = [_axis_columns(names, axis, POSITION_WORDS) or _bare_columns(names, axis) for axis in "xyz"]
    if not all(positions):
        return None
    if not times:
        raise FocusError("no column is the time. Name one 'time'.")
    quaternion = [_axis_columns(names, axis, QUATERNION_WORDS) for axis in "xyz"]
    quaternion.append(_axis_columns(names, "w", QUATERNION_WORDS) or _bare_columns(names, "w"))
    named = [header[column] for choices in quaternion for column in choices if QUATERNION_ONLY & set(names[column])]
    if named and not all(quaternion):
        missing = ", ".join(f"q{axis}" for axis, choices in zip("xyzw", quaternion, strict=True) if not choices)
        raise FocusError(f"the quaternion has '{named[0]}' but no {missing}. Give all four, or none.")
    # Without a w, three other rotation columns are angles of unknown order and unit.
    pose = positions + quaternion if all(quaternion) else positions
    for choices in pose:
        if len(choices) > 1:
            listed = " and ".join(f"'{header[column]}'" for column in choices)
            raise FocusError(f"the columns {listed} could be the same coordinate. Keep one body's x y z qx qy qz qw.")

    units = {_time_unit(names[column]): column for column in reversed(times)}
    if 10**9 in units and 1 in units and abs(units[10**9] - units[1]) == 1:
        time, nanoseconds = units[10**9], units[1]
    else:
        time, nanoseconds = times[0], None
    return Columns(
        time,
        tuple(column for (column,) in pose),
        nanoseconds,
        _time_unit(names[time]),
        tuple(METRES_PER.get(names[column][-1], 1.0) for (column,) in positions),
    )


def _words(name: str) -> list[str]:
    """`pose.positionX [mm]` gives pose, position, x and mm; `qx` gives q and x."""
    if name.startswith("/"):
        # What comes before a message's last two fields is the topic, whose words mean nothing here.
        name = " ".join(name.split("/")[-2:])
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    split = []
    for word in words:
        joined = word[-1] in "xyzw" and word[:-1] in POSITION_WORDS | QUATERNION_WORDS
        split += [word[:-1], word[-1]] if joined else [word]
    return split or [""]


def _time_unit(words: list[str]) -> int | None:
    return NANOSECONDS_PER.get(words[-1])


def _time_columns(names: list[list[str]]) -> list[int]:
    timeless = {"x", "y", "z", "w"}
    for word in TIME_WORDS:
        if found := [column for column, words in enumerate(names) if word in words and timeless.isdisjoint(words)]:
            return found
    return [column for column, words in enumerate(names) if len(words) == 1 and _time_unit(words)]


def _axis_columns(names: list[list[str]], axis: str, kinds: set[str]) -> list[int]:
    """The columns of one axis whose first word for a position or a rotation is among `kinds`."""
    found = []
    for column, words in enumerate(names):
        kind = next((word for word in words if word in POSITION_WORDS | QUATERNION_WORDS), None)
        if axis in words and kind in kinds and OTHER_QUANTITIES.isdisjoint(words):
            found.append(column)
    return found


def _bare_columns(names: list[list[str]], axis: str) -> list[int]:
    """`x` or `x [m]`; failing those, one with a body's name, such as `pelvis_x`."""
    other = OTHER_QUANTITIES | QUATERNION_WORDS
    found = [column for column, words in enumerate(names) if axis in words and other.isdisjoint(words)]
    return [column for column in found if names[column][0] == axis] or found
