"""Reading CDR, the bytes of a ROS 2 message.

Building a message's Python objects costs many times as much as unpacking the few numbers that we need. In CDR, each
number is aligned to its size, counted from the end of a 4-byte header whose second byte is the byte order.
"""

import functools
import struct

HEADER_BYTES = 4
BYTE_ORDERS = "><"
UINT32 = {order: struct.Struct(order + "I") for order in BYTE_ORDERS}
# A sender may pad a message to a multiple of 4 or 8 bytes.
MOST_PADDING = 7
DECODING_ERRORS = (struct.error, IndexError)
"""What bytes that are not of the expected type raise."""


class Cursor:
    """Reads a message's fields one after another."""

    __slots__ = ("data", "offset", "order")

    def __init__(self, data: bytes) -> None:
        self.data, self.order, self.offset = data, BYTE_ORDERS[data[1]], HEADER_BYTES

    def read(self, fields: str, alignment: int = 8) -> tuple[float, ...]:
        """`fields` is a format of the `struct` module, with its inner padding. `alignment` is its first number's."""
        layout = compiled(self.order + fields)
        start = self.offset + (HEADER_BYTES - self.offset) % alignment
        self.offset = start + layout.size
        return layout.unpack_from(self.data, start)

    def uint32(self) -> int:
        start = self.offset + -self.offset % 4
        self.offset = start + 4
        return int(UINT32[self.order].unpack_from(self.data, start)[0])

    def stamp_ns(self) -> int:
        seconds, nanoseconds = self.read("iI", 4)
        return int(seconds * 1_000_000_000 + nanoseconds)

    def string(self) -> str:
        length = self.uint32()
        start, self.offset = self.offset, self.offset + length
        if self.offset > len(self.data):
            raise struct.error("a string is cut short")
        return str(self.data[start : self.offset - 1], "utf-8", "replace")

    def header(self) -> tuple[int, str]:
        """The stamp in nanoseconds and the frame of a std_msgs/Header."""
        return self.stamp_ns(), self.string()

    def header_stamp_ns(self) -> int:
        """As `header`, but quicker."""
        seconds, nanoseconds, length = self.read("iII", 4)
        self.offset += int(length)
        return int(seconds * 1_000_000_000 + nanoseconds)

    def doubles(self) -> list[float]:
        """A float64[]."""
        count = self.uint32()
        return list(self.read(f"{count}d")) if count else []

    def end(self) -> None:
        """Raises unless all has been read: under a maker's changed layout, our fields would hold other numbers."""
        if not 0 <= len(self.data) - self.offset <= MOST_PADDING:
            raise struct.error("the message is not of the expected length")


compiled = functools.lru_cache(maxsize=256)(struct.Struct)
