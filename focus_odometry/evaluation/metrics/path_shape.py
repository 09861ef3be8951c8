"""Measures of one horizontal path or two, given as complex numbers x + iy."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.evaluation.metrics.association import interpolate
from focus_odometry.recordings.trajectories.trajectory import drop_outs, usual_period_ns

# A chord of this many times the noise is lengthened by it by under 0.5 %.
CHORD_PER_NOISE = 15.0
# In metres. What looks like more noise than this allows for is the motion itself, sampled slowly.
LONGEST_CHORD = 0.2
# The median length of the third difference of unit white noise on two axes: sqrt(20 * 2 ln 2).
THIRD_DIFFERENCE_GAIN = 5.27
# The Fréchet distance costs the square of the count. This is 100 s at 50 Hz.
MOST_FRECHET_POINTS = 5000
# In hertz: slower is travel and drift, faster is noise.
MOTION_BAND = (0.25, 5.0)
# In seconds: two periods of the slowest motion in the band, and the least that shows a sway at all.
SPECTRUM_WINDOW = 8.0
SHORTEST_SPECTRUM_WINDOW = 2.0


def distances_along(path: Array) -> Array:
    """The length walked up to each point, in chords too long for the path's own noise to add to them."""
    noise = float(np.median(np.abs(np.diff(path, 3)))) / THIRD_DIFFERENCE_GAIN if len(path) > 3 else 0.0
    shortest_chord = min(CHORD_PER_NOISE * noise, LONGEST_CHORD)
    distances, corner, walked = [], complex(path[0]), 0.0
    for point in path.tolist():
        chord = abs(point - corner)
        distances.append(walked + chord)
        if chord >= shortest_chord:
            corner, walked = point, walked + chord
    return np.maximum.accumulate(distances)


def amplitude(path: Array) -> float:
    """The RMS distance from the mean position."""
    return float(np.std(path))


def frechet_distance(first: Array, second: Array) -> float:
    """The discrete Fréchet distance (Eiter and Mannila, 1994) of two paths of equal count.

    Long paths are thinned evenly, keeping the moment at which they are furthest apart.
    """
    if len(first) > MOST_FRECHET_POINTS:
        even = np.linspace(0, len(first) - 1, MOST_FRECHET_POINTS).astype(int)
        kept = np.union1d(even, np.argmax(np.abs(first - second)))
        first, second = first[kept], second[kept]
    count, backwards = len(first), second[::-1]
    # The table is filled by antidiagonals, each needing only the two before. Entry i + 1 belongs to first[i].
    older, old = np.full((2, count + 1), np.inf)
    older[0] = 0.0
    for diagonal in range(2 * count - 1):
        low, high = max(0, diagonal - count + 1), min(diagonal + 1, count)
        shift = count - 1 - diagonal
        leashes = np.abs(first[low:high] - backwards[low + shift : high + shift])
        reached = np.minimum(np.minimum(old[low:high], old[low + 1 : high + 1]), older[low:high])
        older, old = old, np.full(count + 1, np.inf)
        old[low + 1 : high + 1] = np.maximum(leashes, reached)
    return float(old[count])


def band_power(stamps_ns: Array, path: Array) -> float:
    """The mean square of the motion in `MOTION_BAND`, by Welch's method on each stretch between drop-outs."""
    from scipy.signal import welch  # It takes longer to import than most commands take to run.

    period_ns = round(usual_period_ns(stamps_ns))
    rate = 1e9 / period_ns
    breaks = np.flatnonzero(drop_outs(stamps_ns)) + 1
    energy, count = 0.0, 0
    for stretch_ns, points in zip(np.split(stamps_ns, breaks), np.split(path, breaks), strict=True):
        if stretch_ns[-1] - stretch_ns[0] < SHORTEST_SPECTRUM_WINDOW * 1e9:
            continue
        even_ns = stretch_ns[0] + np.arange(0, stretch_ns[-1] - stretch_ns[0] + 1, period_ns)
        even = interpolate(stretch_ns, np.column_stack([points.real, points.imag]), even_ns)
        window = min(len(even), max(2, round(SPECTRUM_WINDOW * rate)))
        frequencies, density = welch(even, rate, nperseg=window, detrend="linear", axis=0)
        in_band = (frequencies >= MOTION_BAND[0]) & (frequencies <= MOTION_BAND[1])
        energy += float(density[in_band].sum()) * rate / window * len(even)
        count += len(even)
    return energy / count if count else 0.0
