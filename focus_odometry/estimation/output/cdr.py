"""Estimates and samples as the bytes of ROS messages, since filling rclpy's objects costs more than sending them.

In CDR, each number is aligned to its size, counted from the end of a 4-byte header that gives the byte order.
"""

import functools
import struct
import sys
from collections.abc import Sequence

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.samples import ImuSample, JointSample

HEADER = bytes((0, sys.byteorder == "little", 0, 0))
STAMP, LENGTH = struct.Struct("=iI"), struct.Struct("=I")

Frames = tuple[str, str]
"""A parent frame and its child."""
Transform = tuple[Frames, Array, Array]
"""With the child's position and quaternion in its parent."""


def message_bytes(*fields: bytes | Sequence[float]) -> bytes:
    """Any message, from its fields in order: `header`s and `LENGTH`s as bytes, and runs of float64 as numbers."""
    data = bytearray()
    for field in filter(len, fields):
        if isinstance(field, bytes):
            data += bytes(-len(data) % 4) + field
        else:
            data += bytes(-len(data) % 8) + struct.pack(f"={len(field)}d", *field)
    return HEADER + data


def header(stamp_ns: int, *frames: str) -> bytes:
    """A std_msgs/Header, and the child frame's name if one follows it."""
    return STAMP.pack(*divmod(stamp_ns, 1_000_000_000)) + _strings(frames)


def odometry_bytes(frames: Frames, estimate: Estimate) -> bytes:
    """A nav_msgs/Odometry. This and `tf_bytes` run at the output rate, so they copy whole arrays."""
    pose = estimate.position.tobytes() + estimate.orientation_xyzw.tobytes() + estimate.pose_covariance.tobytes()
    twist = estimate.linear_velocity_base.tobytes() + estimate.angular_velocity_base.tobytes()
    start = header(estimate.stamp_ns, *frames)
    return b"".join((HEADER, start, bytes(-len(start) % 8), pose, twist, estimate.twist_covariance.tobytes()))


def tf_bytes(stamp_ns: int, transforms: Sequence[Transform]) -> bytes:
    """A tf2_msgs/TFMessage."""
    data = LENGTH.pack(len(transforms))
    for frames, position, orientation_xyzw in transforms:
        data += header(stamp_ns, *frames)
        data += bytes(-len(data) % 8) + position.tobytes() + orientation_xyzw.tobytes()
    return HEADER + data


def joint_state_bytes(sample: JointSample) -> bytes:
    """A sensor_msgs/JointState."""
    names = LENGTH.pack(len(sample.names)) + _strings(tuple(sample.names))
    arrays = (field for values in sample[2:] for field in (LENGTH.pack(len(values)), values))
    return message_bytes(header(sample.stamp_ns, ""), names, *arrays)


def imu_bytes(frame: str, sample: ImuSample) -> bytes:
    """A sensor_msgs/Imu, whose covariances are unknown (REP-145)."""
    stamp_ns, force, rate, orientation = sample
    unknown = (0.0,) * 9
    first = (*orientation, *unknown) if orientation else (0.0, 0.0, 0.0, 1.0, -1.0, *unknown[1:])
    return message_bytes(header(stamp_ns, frame), (*first, *rate, *unknown, *force, *unknown))


@functools.lru_cache(maxsize=64)
def _strings(texts: tuple[str, ...]) -> bytes:
    data = b""
    for text in texts:
        data += bytes(-len(data) % 4) + LENGTH.pack(len(text.encode()) + 1) + text.encode() + b"\0"
    return data
