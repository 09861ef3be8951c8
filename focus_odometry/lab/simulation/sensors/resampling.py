"""Reading a signal between the physics steps at which it was recorded."""

import math

import numpy as np
from scipy import signal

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


def per_reading(steps: Array, deviation: float, width: int, rng: np.random.Generator) -> Array:
    """White noise that repeats where the reading does."""
    reading = np.concatenate([[0], np.cumsum(np.diff(steps) > 0)])
    return np.asarray(rng.normal(0, deviation, (reading[-1] + 1, width))[reading])


def low_pass(rows: Array, time_constant_steps: float) -> Array:
    """A causal first-order filter that starts from zero."""
    kept = math.exp(-1 / time_constant_steps)
    return np.asarray(signal.lfilter([1 - kept], [1, -kept], rows, axis=0))
