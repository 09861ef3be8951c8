"""Single rotations, on plain floats: at this size NumPy's and SciPy's call overhead is the whole cost."""

import math
from collections.abc import Sequence

import numpy as np

from focus_odometry.arrays import Array, lengths


def skew(vector: Sequence[float] | Array) -> Array:
    """The matrix that takes the cross product with `vector`."""
    x, y, z = vector.tolist() if isinstance(vector, np.ndarray) else vector
    return np.array((0.0, -z, y, z, 0.0, -x, -y, x, 0.0)).reshape(3, 3)


SKEWS = np.array([skew(axis).ravel() for axis in np.eye(3)])
"""A vector times this is its `skew`, flattened."""


def from_quaternion(x: float, y: float, z: float, w: float) -> Array:
    """The rotation matrix of a quaternion of any length."""
    s = 2.0 / (x * x + y * y + z * z + w * w)
    xx, yy, zz, xy, xz, yz = s * x * x, s * y * y, s * z * z, s * x * y, s * x * z, s * y * z
    wx, wy, wz = s * w * x, s * w * y, s * w * z
    return np.array(
        (1.0 - yy - zz, xy - wz, xz + wy, xy + wz, 1.0 - xx - zz, yz - wx, xz - wy, yz + wx, 1.0 - xx - yy)
    ).reshape(3, 3)


def from_rotation_vector(x: float, y: float, z: float) -> Array:
    angle = math.sqrt(x * x + y * y + z * z)
    scale = math.tan(0.5 * angle) / angle if angle > 1e-9 else 0.5
    return from_quaternion(x * scale, y * scale, z * scale, 1.0)


def from_rotation_vectors(vectors: Array) -> Array:
    """Many at once, by Rodrigues' formula."""
    angles, cross = lengths(vectors)[:, None, None] + 1e-12, vectors.dot(SKEWS).reshape(-1, 3, 3)
    return np.asarray(np.eye(3) + np.sin(angles) / angles * cross + (1.0 - np.cos(angles)) / angles**2 * cross @ cross)


def to_quaternion(rotation: Array) -> tuple[float, float, float, float]:
    """x, y, z, w with w >= 0, by Shepperd's method: divide by the largest component."""
    (a, b, c), (d, e, f), (g, h, i) = rotation.tolist()
    trace = a + e + i
    if trace > 0.0:
        x, y, z, w = h - f, c - g, d - b, 1.0 + trace
    elif a >= e and a >= i:
        x, y, z, w = 1.0 + a - e - i, b + d, c + g, h - f
    elif e >= i:
        x, y, z, w = b + d, 1.0 - a + e - i, f + h, c - g
    else:
        x, y, z, w = c + g, f + h, 1.0 - a - e + i, d - b
    scale = math.copysign(1.0 / math.sqrt(x * x + y * y + z * z + w * w), w)
    return x * scale, y * scale, z * scale, w * scale


def to_rotation_vector(rotation: Array) -> tuple[float, float, float]:
    x, y, z, w = to_quaternion(rotation)
    sine = math.sqrt(x * x + y * y + z * z)
    scale = 2.0 * math.atan2(sine, w) / sine if sine > 1e-9 else 2.0
    return x * scale, y * scale, z * scale


def about_z(angle: float) -> Array:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array((cos, -sin, 0.0, sin, cos, 0.0, 0.0, 0.0, 1.0)).reshape(3, 3)


def yaw_of(rotation: Array) -> float:
    return math.atan2(rotation[1, 0], rotation[0, 0])


def wrap_angle(angle: float) -> float:
    return math.remainder(angle, math.tau)


def levelling(up: Array) -> Array:
    """The smallest rotation that turns the direction `up` onto the z axis."""
    x, y, z = up.tolist()
    w = math.sqrt(x * x + y * y + z * z) + z
    return from_quaternion(y, -x, 0.0, w) if w > 1e-9 else from_quaternion(1.0, 0.0, 0.0, 0.0)


def turns_between(rotations: Array) -> Array:
    return sine_vectors(rotations[:-1].swapaxes(-1, -2) @ rotations[1:])


def sine_vectors(rotations: Array) -> Array:
    """The axis times the sine of the angle."""
    return np.asarray((rotations[..., (2, 0, 1), (1, 2, 0)] - rotations[..., (1, 2, 0), (2, 0, 1)]) / 2)


def turned(rotations: Array, vectors: Array) -> Array:
    """Each vector by its own rotation."""
    return np.asarray((rotations @ vectors[..., None])[..., 0])
