"""The classes of ROS messages, and plain numbers into their fields."""

import importlib
from collections.abc import Sequence
from typing import Any


def message_class(type_name: str) -> Any:
    """None if its package is not installed."""
    module, _, name = type_name.replace("/", ".").rpartition(".")
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None


def fill_stamp(stamp: Any, stamp_ns: int) -> None:
    stamp.sec, stamp.nanosec = divmod(stamp_ns, 1_000_000_000)


def fill_vector(vector: Any, values: Sequence[float]) -> None:
    vector.x, vector.y, vector.z = values


def fill_quaternion(quaternion: Any, xyzw: Sequence[float]) -> None:
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = xyzw
