"""Unit quaternions as plain floats in the order x, y, z, w, for what runs at the IMU's rate."""

import math
from collections.abc import Sequence

from focus_odometry.estimation.samples import Quaternion, Vector3


def multiply(first: Sequence[float], second: Sequence[float]) -> Quaternion:
    """The rotation that the product of their matrices is."""
    ax, ay, az, aw = first
    bx, by, bz, bw = second
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def rotate(quaternion: Sequence[float], vector: Sequence[float]) -> Vector3:
    x, y, z, w = quaternion
    vx, vy, vz = vector
    tx, ty, tz = 2.0 * (y * vz - z * vy), 2.0 * (z * vx - x * vz), 2.0 * (x * vy - y * vx)
    return vx + w * tx + y * tz - z * ty, vy + w * ty + z * tx - x * tz, vz + w * tz + x * ty - y * tx


def inverse(quaternion: Sequence[float]) -> Quaternion:
    x, y, z, w = quaternion
    return -x, -y, -z, w


def normalized(quaternion: Sequence[float]) -> Quaternion:
    """Of unit length, with w >= 0."""
    x, y, z, w = quaternion
    length = math.copysign(math.hypot(x, y, z, w), w)
    return x / length, y / length, z / length, w / length
