"""AgiBot's arrays of joints: the A3's joint_msgs/JointState and the X2's aimdk_msgs/JointStateArray."""

import struct
from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents
from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS, Cursor
from focus_odometry.estimation.adapters.standard import header_stamp_ns
from focus_odometry.estimation.samples import JointSample

MOST_LAYOUTS = 16
Layout = tuple[struct.Struct, tuple[Any, ...], list[str]]
"""A format that gives each joint's name as bytes and its three numbers; those bytes; the names."""


class _JointArray:
    """Joints that each have a name, then `before` bytes, a position, a velocity, an effort and `after` bytes.

    The names seldom change, so one format is made for all the joints, and used for as long as it finds the same names.
    """

    def __init__(self, before: int, after: int) -> None:
        self._before, self._after = before, after
        self._layouts: dict[tuple[str, int, int, int], Layout] = {}

    def read(self, cursor: Cursor, stamp_ns: int) -> Contents:
        count, start = cursor.uint32(), cursor.offset
        key = cursor.order, start, count, len(cursor.data)
        layout = self._layouts.get(key)
        values = layout[0].unpack_from(cursor.data, start) if layout else ()
        if layout is None or values[::4] != layout[1]:
            if len(self._layouts) >= MOST_LAYOUTS:
                self._layouts.clear()
            self._layouts[key] = layout = self._new_layout(cursor, count)
            values = layout[0].unpack_from(cursor.data, start)
        numbers = list(values)
        return Contents(None, JointSample(stamp_ns, layout[2].copy(), numbers[1::4], numbers[2::4], numbers[3::4]))

    def _new_layout(self, cursor: Cursor, count: int) -> Layout:
        start, fields, names = cursor.offset, cursor.order, []
        for _ in range(count):
            name_start = cursor.offset
            padding = -name_start % 4
            names.append(cursor.string())
            name_end = cursor.offset
            if self._before:
                cursor.read(f"{self._before}x", 4)
            cursor.read("3d")
            fields += f"{padding}x{name_end - name_start - padding}s{cursor.offset - 24 - name_end}x3d{self._after}x"
            cursor.offset += self._after
        cursor.end()
        layout = struct.Struct(fields)
        return layout, layout.unpack_from(cursor.data, start)[::4], names


# After its name, an A3's joint has a sequence number.
_A3_JOINTS = _JointArray(before=4, after=0)
# An X2's ends in a uint16 error code or, by release, in three uint8. The next name is aligned alike after both.
_X2_JOINTS = _JointArray(before=0, after=2)


def decode_a3(data: bytes) -> Contents:
    cursor = Cursor(data)
    return _A3_JOINTS.read(cursor, cursor.header_stamp_ns())


def decode_x2(data: bytes) -> Contents:
    cursor = Cursor(data)
    stamp_ns = cursor.header_stamp_ns()
    # The header goes on with a sequence number and meas_stamp. The IMU's messages have no such second stamp to match.
    cursor.read("12x", 4)
    header_end = cursor.offset
    try:
        cursor.offset += 1  # The joints' error state, which releases of AimDK before 0.9 lack.
        return _X2_JOINTS.read(cursor, stamp_ns)
    except DECODING_ERRORS:
        cursor.offset = header_end
        if not cursor.uint32():  # That was the state after all.
            raise
        cursor.offset = header_end
        return _X2_JOINTS.read(cursor, stamp_ns)


def joints_of(message: Any) -> JointSample:
    fields = ([getattr(joint, name) for joint in message.joints] for name in ("name", "position", "velocity", "effort"))
    return JointSample(header_stamp_ns(message), *fields)


def convert(message: Any) -> Contents:
    return Contents(None, joints_of(message))


ADAPTERS = (
    Adapter("joint_msgs/msg/JointState", decode_a3, convert, ("joints",), gives_joints=True, is_layout_assumed=True),
    Adapter(
        "aimdk_msgs/msg/JointStateArray",
        decode_x2,
        convert,
        ("joints",),
        gives_joints=True,
        provider="the workspace of AgiBot's AimDK",
        is_layout_assumed=True,
    ),
)
