"""Estimates and samples as the bytes of ROS messages.

Filling a message's Python objects and having rclpy convert them costs more than sending it. In CDR, each number
is aligned to its size, counted from the end of a 4-byte header whose second byte is the byte order.
"""

import functools
import struct
import sys
from collections.abc import Collection, Sequence, Sized

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.samples import ImuSample, JointSample

HEADER = bytes((0, sys.byteorder == "little", 0, 0))
STAMP, LENGTH = struct.Struct("=iI"), struct.Struct("=I")


class FramePair:
    """A parent frame and its child. Both messages begin with a stamp and these two names."""

    def __init__(self, parent: str, child: str) -> None:
        self.parent, self.child = parent, child
        names = b""
        for name in (parent.encode() + b"\0", child.encode() + b"\0"):
            names += LENGTH.pack(len(name)) + name + bytes(-len(name) % 4)
        self.names = names + bytes(-len(names) % 8)
        self.names_after_count = names + bytes(-(len(names) + LENGTH.size) % 8)


Transform = tuple[FramePair, Array, Array]
"""The child's position and quaternion in its parent."""
Pose = tuple[int, tuple[float, ...]]
"""A stamp, and a position followed by a quaternion."""


def odometry_bytes(frames: FramePair, estimate: Estimate) -> bytes:
    """A nav_msgs/Odometry."""
    return b"".join(
        (
            HEADER,
            STAMP.pack(*divmod(estimate.stamp_ns, 1_000_000_000)),
            frames.names,
            estimate.position.tobytes(),
            estimate.orientation_xyzw.tobytes(),
            estimate.pose_covariance.tobytes(),
            estimate.linear_velocity_base.tobytes(),
            estimate.angular_velocity_base.tobytes(),
            estimate.twist_covariance.tobytes(),
        )
    )


def tf_bytes(stamp_ns: int, transforms: Sequence[Transform]) -> bytes:
    """A tf2_msgs/TFMessage."""
    stamp, parts = STAMP.pack(*divmod(stamp_ns, 1_000_000_000)), [HEADER, LENGTH.pack(len(transforms))]
    for index, (frames, position, orientation_xyzw) in enumerate(transforms):
        names = frames.names if index else frames.names_after_count
        parts += stamp, names, position.tobytes(), orientation_xyzw.tobytes()
    return b"".join(parts)


def pose_stamped_bytes(frame: str, pose: Pose) -> bytes:
    """A geometry_msgs/PoseStamped."""
    return _Writer().header(pose[0], frame).doubles(pose[1]).done()


def path_bytes(stamp_ns: int, frame: str, poses: Collection[Pose]) -> bytes:
    """A nav_msgs/Path."""
    writer = _Writer().header(stamp_ns, frame).length(poses)
    for own_ns, values in poses:
        writer.header(own_ns, frame).doubles(values)
    return writer.done()


def joint_state_bytes(sample: JointSample) -> bytes:
    """A sensor_msgs/JointState."""
    writer = _Writer().header(sample.stamp_ns, "").length(sample.names).raw(_strings(tuple(sample.names)))
    for values in sample[2:]:
        writer.length(values).doubles(values)
    return writer.done()


def imu_bytes(frame: str, sample: ImuSample) -> bytes:
    """A sensor_msgs/Imu, whose covariances are unknown (REP-145)."""
    stamp_ns, force, rate, orientation = sample
    unknown = (0.0,) * 9
    first = (*orientation, *unknown) if orientation else (0.0, 0.0, 0.0, 1.0, -1.0, *unknown[1:])
    return _Writer().header(stamp_ns, frame).doubles((*first, *rate, *unknown, *force, *unknown)).done()


@functools.lru_cache(maxsize=32)
def _strings(texts: tuple[str, ...]) -> bytes:
    """From a multiple of four bytes on. The last is not padded."""
    data = b""
    for text in texts:
        data += bytes(-len(data) % 4) + LENGTH.pack(len(text.encode()) + 1) + text.encode() + b"\0"
    return data


class _Writer:
    """Writes a message's fields one after another."""

    def __init__(self) -> None:
        self._data = bytearray()

    def raw(self, data: bytes, alignment: int = 4) -> "_Writer":
        self._data += bytes(-len(self._data) % alignment) + data
        return self

    def header(self, stamp_ns: int, frame: str) -> "_Writer":
        return self.raw(STAMP.pack(*divmod(stamp_ns, 1_000_000_000)) + _strings((frame,)))

    def length(self, items: Sized) -> "_Writer":
        return self.raw(LENGTH.pack(len(items)))

    def doubles(self, values: Sequence[float]) -> "_Writer":
        return self.raw(struct.pack(f"={len(values)}d", *values), 8) if len(values) else self

    def done(self) -> bytes:
        return HEADER + self._data
