"""Plain numbers into the fields of ROS messages."""

from collections.abc import Sequence
from typing import Any


def fill_stamp(stamp: Any, stamp_ns: int) -> None:
    stamp.sec, stamp.nanosec = divmod(stamp_ns, 1_000_000_000)


def fill_vector(vector: Any, values: Sequence[float]) -> None:
    vector.x, vector.y, vector.z = values


def fill_quaternion(quaternion: Any, xyzw: Sequence[float]) -> None:
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = xyzw
