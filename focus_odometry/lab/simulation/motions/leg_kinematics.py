"""Closed-form inverse kinematics of the A3's kind of leg, for many instants at once."""

from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.world.body import LEG_LENGTH, Body

X, Y, Z = range(3)
LEFT_RIGHT = np.array([1.0, -1.0])
# From the URDF: the hip's pitch axis is tilted, and passes above the point where roll and yaw meet.
HIP_TILT = 0.261799388
HIP_PITCH_DROP = 0.178753186
HIP_ROLL_OFFSET = np.array([[0.0, 0.0113162873, -0.0422329592], [0.0, -0.0113162873, -0.0422329592]])
HIP_DROP = 0.222476
# A knee that locks straight has no speed limit.
LONGEST_REACH = 0.994 * LEG_LENGTH


@dataclass
class Legs:
    """Instants x legs x ..., in the world."""

    angles: Array
    axes: Array
    """The six joint axes."""
    hips: Array
    knees: Array
    ankles: Array


def rotation(axis: int, angles: Array) -> Array:
    matrices = np.zeros((*angles.shape, 3, 3))
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices[..., axis, axis] = 1
    matrices[..., first, first] = matrices[..., second, second] = np.cos(angles)
    matrices[..., second, first] = np.sin(angles)
    matrices[..., first, second] = -matrices[..., second, first]
    return matrices


def rotate(matrices: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def solve_legs(body: Body, base: Array, base_axes: Array, ankles: Array, foot_axes: Array, hip_pitch: Array) -> Legs:
    """After Kajita et al., Introduction to Humanoid Robotics, section 2.5. A leg points at an ankle out of its reach.

    The hip's centre moves a little with its pitch, so `hip_pitch` is a guess: pass the last answer to refine it.
    """
    mounts = np.array([[0.0, side * body.hip_half_width, -HIP_PITCH_DROP] for side in LEFT_RIGHT])
    tilted = base_axes[:, None] @ rotation(X, -HIP_TILT * LEFT_RIGHT)
    pitched = tilted @ rotation(Y, hip_pitch)
    hips = base[:, None] + rotate(base_axes[:, None], mounts) + rotate(pitched, HIP_ROLL_OFFSET)

    to_hip = rotate(foot_axes.swapaxes(-1, -2), hips - ankles)
    distance = np.linalg.norm(to_hip, axis=-1)
    reach = np.minimum(distance, LONGEST_REACH)
    knee = np.arccos((reach**2 - body.thigh**2 - body.shank**2) / (2 * body.thigh * body.shank))
    ankle_roll = np.arctan2(to_hip[..., Y], to_hip[..., Z])
    ankle_pitch = -np.arcsin(to_hip[..., X] / distance) - np.arcsin(body.thigh * np.sin(knee) / reach)

    shank_axes = foot_axes @ rotation(X, -ankle_roll) @ rotation(Y, -ankle_pitch)
    thigh_axes = shank_axes @ rotation(Y, -knee)
    hip = tilted.swapaxes(-1, -2) @ thigh_axes  # Ry(pitch) Rx(tilt + roll) Rz(yaw)
    pitch = np.arctan2(hip[..., X, Z], hip[..., Z, Z])
    roll = -np.arcsin(hip[..., Y, Z]) - HIP_TILT * LEFT_RIGHT
    yaw = np.arctan2(hip[..., Y, X], hip[..., Y, Y])

    knees = hips - body.thigh * thigh_axes[..., Z]
    knee_axis = shank_axes[..., Y]
    return Legs(
        angles=np.stack([pitch, roll, yaw, knee, ankle_pitch, ankle_roll], axis=-1),
        axes=np.stack(
            [pitched[..., Y], pitched[..., X], thigh_axes[..., Z], knee_axis, knee_axis, foot_axes[..., X]], 2
        ),
        hips=hips,
        knees=knees,
        ankles=knees - body.shank * shank_axes[..., Z],
    )
