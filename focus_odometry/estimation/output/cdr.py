"""Estimates as the bytes of ROS messages.

Filling a message's Python objects and having rclpy convert them costs more than sending it. In CDR, each number
is aligned to its size, counted from the end of a 4-byte header whose second byte is the byte order.
"""

import struct
import sys
from collections.abc import Sequence

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate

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
