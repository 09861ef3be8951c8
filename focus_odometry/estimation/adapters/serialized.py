"""Samples straight from the CDR bytes of the standard messages.

Building a message's Python objects costs five times as much, and was the largest part of the node's and replay's work.
In CDR, each number is aligned to its size, counted from the end of a 4-byte header whose second byte is the byte order.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple

from focus_odometry.estimation.messages import IMU_TYPES, JOINT_TYPES
from focus_odometry.estimation.samples import ImuSample, JointSample

CDR_HEADER = 4
FRAME_ID_START = 16


class _Layout(NamedTuple):
    order: str
    header: struct.Struct
    """Seconds, nanoseconds and the length of frame_id."""
    length: struct.Struct
    imu: struct.Struct
    """Orientation and its first covariance, angular velocity and acceleration."""


LAYOUTS = [
    _Layout(order, *(struct.Struct(order + fields) for fields in ("4xiII", "I", "5d64x3d72x3d72x"))) for order in "><"
]


def imu_from_cdr(data: bytes) -> ImuSample:
    layout = LAYOUTS[data[1]]
    seconds, nanoseconds, length = layout.header.unpack_from(data)
    values = layout.imu.unpack_from(data, _aligned(FRAME_ID_START + length, 8))
    orientation = None if values[4] == -1 else values[:4]  # REP-145
    return ImuSample(seconds * 1_000_000_000 + nanoseconds, values[8:], values[5:8], orientation)


class _JointReader:
    """Decodes the names only when their bytes change: they take longer than all the numbers."""

    def __init__(self) -> None:
        self._known: tuple[bytes, list[str]] = bytes(4), []

    def __call__(self, data: bytes) -> JointSample:
        layout = LAYOUTS[data[1]]
        seconds, nanoseconds, length = layout.header.unpack_from(data)
        start = _aligned(FRAME_ID_START + length, 4)
        block, names = self._known
        offset = start + len(block)
        if bytes(data[start:offset]) != block:
            names, offset = _names(data, start, layout)
            self._known = bytes(data[start:offset]), names
        arrays = []
        for _ in range(3):
            (count,), offset = layout.length.unpack_from(data, offset), offset + 4
            if count:
                offset = _aligned(offset, 8)
            arrays.append(list(struct.unpack_from(f"{layout.order}{count}d", data, offset)))
            offset += 8 * count
        return JointSample(seconds * 1_000_000_000 + nanoseconds, names.copy(), *arrays)


joints_from_cdr = _JointReader()


def _names(data: bytes, offset: int, layout: _Layout) -> tuple[list[str], int]:
    """Also where the field after them starts."""
    length_at = layout.length.unpack_from
    (count,), offset = length_at(data, offset), offset + 4
    names = []
    for _ in range(count):
        end = offset + 4 + length_at(data, offset)[0]
        names.append(str(data[offset + 4 : end - 1], "utf-8", "replace"))
        offset = end + -end % 4
    length_at(data, offset)  # Raises if the message is cut within them, which must not be remembered.
    return names, offset


def _aligned(offset: int, size: int) -> int:
    return offset + (CDR_HEADER - offset) % size


CDR_READERS: dict[str, Callable[[bytes], ImuSample | JointSample]] = {
    IMU_TYPES[0]: imu_from_cdr,
    JOINT_TYPES[0]: joints_from_cdr,
}
