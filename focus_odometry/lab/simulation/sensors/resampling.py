"""Reading a signal between the physics steps at which it was recorded."""

import numpy as np

from focus_odometry.arrays import Array


def interpolate(rows: Array, steps: Array) -> Array:
    """`rows` (N x M) at fractional row numbers, held beyond either end."""
    steps = np.clip(steps, 0, len(rows) - 1)
    before = np.minimum(steps.astype(int), len(rows) - 2)
    share = (steps - before)[:, None]
    return np.asarray(rows[before] * (1 - share) + rows[before + 1] * share)


def interpolate_quaternions(quaternions: Array, steps: Array) -> Array:
    """The same for rotations. Neighbours are so close that a normalised chord is as good as the arc."""
    flips = np.where(np.sum(quaternions[1:] * quaternions[:-1], axis=1) < 0, -1.0, 1.0)
    signs = np.concatenate([[1.0], np.cumprod(flips)])
    chords = interpolate(quaternions * signs[:, None], steps)
    return np.asarray(chords / np.linalg.norm(chords, axis=1, keepdims=True))
