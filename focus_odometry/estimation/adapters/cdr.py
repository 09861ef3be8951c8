"""Reading CDR, the bytes of a ROS 2 message.

Building a message's Python objects costs many times as much as unpacking the few numbers that we need. In CDR, each
number is aligned to its size, counted from the end of a 4-byte header whose second byte is the byte order.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any

from focus_odometry.estimation.samples import JointSample

HEADER_BYTES = 4
BYTE_ORDERS = "><"
# A sender may pad a message to a multiple of 4 or 8 bytes.
MOST_PADDING = 7
MOST_LAYOUTS = 16
DECODING_ERRORS = (struct.error, IndexError)
"""What bytes that are not of the expected type raise."""
Found = tuple[Sequence[str], Sequence[Sequence[int]]]
"""A message's names, and the offsets of its positions, velocities and efforts."""


class Cursor:
    """Reads a message's fields one after another."""

    def __init__(self, data: bytes) -> None:
        self.data, self.order, self.offset = data, BYTE_ORDERS[data[1]], HEADER_BYTES
        self.shape = [(0, "2s")]
        """The offset and the format of all that decides where the numbers lie: the order, the lengths, the strings."""

    def skip(self, size: int, alignment: int = 8) -> int:
        """Gives the offset of what was skipped. `alignment` is its first number's."""
        start = self.offset + (HEADER_BYTES - self.offset) % alignment
        self.offset = start + size
        if self.offset > len(self.data):
            raise struct.error("the message is cut short")
        return start

    def read(self, fields: str, alignment: int = 8) -> tuple[Any, ...]:
        """`fields` is a format of the `struct` module, with its inner padding."""
        fields = self.order + fields
        return struct.unpack_from(fields, self.data, self.skip(struct.calcsize(fields), alignment))

    def uint32(self) -> int:
        (value,) = self.read("I", 4)
        self.shape.append((self.offset - 4, "I"))
        return int(value)

    def string(self) -> str:
        length = self.uint32()
        self.shape.append((start := self.skip(length, 1), f"{length}s"))
        return str(self.data[start : self.offset - 1], "utf-8", "replace")

    def header(self) -> tuple[int, str]:
        """The stamp in nanoseconds and the frame of a std_msgs/Header."""
        seconds, nanoseconds = self.read("iI", 4)
        return seconds * 1_000_000_000 + nanoseconds, self.string()

    def header_stamp_ns(self) -> int:
        return self.header()[0]

    def doubles(self) -> range:
        """Skips a float64[], and gives the offsets of its values."""
        count = self.uint32()
        return range(self.skip(8 * count, 8 if count else 1), self.offset, 8)

    def end(self) -> None:
        """Raises unless all has been read: under a maker's changed layout, our fields would hold other numbers."""
        if len(self.data) - self.offset > MOST_PADDING:
            raise struct.error("the message is not of the expected length")

    def picker(self, places: Sequence[tuple[int, str]]) -> Callable[[bytes], tuple[Any, ...]]:
        """What unpacks these formats at these rising offsets, in one call."""
        fields, end = self.order, 0
        for offset, kind in places:
            fields, end = f"{fields}{offset - end}x{kind}", offset + struct.calcsize(self.order + kind)
        return struct.Struct(fields).unpack_from


class JointDecoder:
    """Walks through a message of joints once, and reads all messages of the same shape at the offsets that it found."""

    def __init__(self, walk: Callable[[Cursor], Found]) -> None:
        """`walk` starts after the header."""
        self._walk = walk
        self._layouts: dict[int, tuple[Any, ...]] = {}

    def __call__(self, data: bytes) -> JointSample:
        layout = self._layouts.get(len(data))
        if not layout or layout[0](data) != layout[1]:
            cursor = Cursor(data)
            cursor.header()
            names, arrays = self._walk(cursor)
            shape, stamp = cursor.picker(cursor.shape), cursor.picker([(HEADER_BYTES, "iI")])
            pickers = (cursor.picker([(offset, "d") for offset in offsets]) for offsets in arrays)
            if len(self._layouts) >= MOST_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[len(data)] = shape, shape(data), stamp, tuple(names), *pickers
        _, _, stamp, names, positions, velocities, efforts = layout
        seconds, nanoseconds = stamp(data)
        return JointSample(
            seconds * 1_000_000_000 + nanoseconds, names, positions(data), velocities(data), efforts(data)
        )
