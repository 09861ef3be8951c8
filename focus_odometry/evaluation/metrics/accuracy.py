"""How far an estimate is from a reference. Lengths are in metres; what is undefined is None."""

import math
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.evaluation.metrics import path_shape
from focus_odometry.evaluation.metrics.alignment import (
    align,
    best_yaw,
    errors_since_start,
    first_yaw,
    heading_changes,
    horizontal,
)
from focus_odometry.evaluation.metrics.association import Pairs, associate
from focus_odometry.evaluation.metrics.reference_offsets import has_orientations
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# A reference that walks less, or moves less about its mean, gives nothing to divide by.
SHORTEST_PATH = 0.05
SMALLEST_AMPLITUDE = 1e-4
RELATIVE_ERROR_DISTANCE = 5.0
# No odometry walks this far beside its own heading, so a reference that says so has other body axes.
LARGEST_CRAB_ANGLE = math.radians(5)
# In seconds: long enough for a stride's displacement to outweigh a reference's noise.
STRIDE_TIME = 1.0
# In metres: without orientations, this much of each path gives its first heading.
STARTING_DISTANCE = 2.0


@dataclass(frozen=True)
class Metrics:
    """The field names are the JSON keys. All but the heights are horizontal."""

    ate: float
    """The RMS error after a yaw and translation alignment."""
    drift_percent: float | None
    """`ate` over `path_length`."""
    amplitude_ratio: float | None
    """The estimate's RMS distance from its mean position, over the reference's."""
    frechet: float
    """The discrete Fréchet distance of the aligned paths."""
    spectral_ratio: float | None
    """The estimate's power between 0.25 and 5 Hz, over the reference's."""
    relative_error_per_metre: float | None
    """The RMS error of the displacement over each metre walked, seen from that metre's starting heading."""
    height_error: float
    """The RMS error of the height gained since the first pose."""
    final_height_error: float
    """The same at the last pose; positive if the estimate is too high."""
    path_length: float
    """The reference's. Across a drop-out, the straight line counts."""
    duration: float
    """Seconds from the first compared pose to the last."""
    compared_poses: int
    end_point_error: float
    """At the last pose, with only the first poses aligned."""
    end_point_error_percent: float | None
    """`end_point_error` over `path_length`."""
    final_heading_error_degrees: float | None
    """Positive if the estimate has turned too far to the left. It needs the reference's orientation."""
    relative_error_percent: float | None
    """The RMS error over every 5 m walked, with the heading's error taken out: the legs' part."""
    heading_error_degrees: float | None
    """The RMS error of the turn since the first pose: the IMU's part. It needs the reference's orientation."""


def compare(estimate: Trajectory, reference: Trajectory) -> Pairs:
    """Both trajectories at their common stamps, with the estimate aligned to the reference."""
    return align(associate(estimate, reference))


def evaluate(estimate: Trajectory, reference: Trajectory) -> Metrics:
    return measure(compare(estimate, reference))


def measure(pairs: Pairs) -> Metrics:
    """`pairs` comes from `compare`, here and below."""
    ate, heights = absolute_error(pairs), height_errors(pairs)
    distances = path_shape.distances_along(horizontal(pairs.reference))
    x, y, _, heading = errors_since_start(pairs, _starting_yaw(pairs, distances))[-1]
    return Metrics(
        ate=ate,
        drift_percent=percent_of_path(ate, float(distances[-1])),
        amplitude_ratio=amplitude_ratio(pairs),
        frechet=frechet(pairs),
        spectral_ratio=spectral_ratio(pairs),
        relative_error_per_metre=_relative_error_per_metre(pairs, distances),
        height_error=_rms(heights),
        final_height_error=float(heights[-1]),
        path_length=float(distances[-1]),
        duration=float(pairs.seconds[-1]),
        compared_poses=len(heights),
        end_point_error=math.hypot(x, y),
        end_point_error_percent=percent_of_path(math.hypot(x, y), float(distances[-1])),
        final_heading_error_degrees=math.degrees(heading) if has_orientations(pairs.reference) else None,
        relative_error_percent=relative_error_percent(pairs, distances),
        heading_error_degrees=heading_error_degrees(pairs),
    )


def horizontal_errors(pairs: Pairs) -> Array:
    return np.asarray(np.abs(horizontal(pairs.estimate) - horizontal(pairs.reference)))


def height_errors(pairs: Pairs) -> Array:
    return np.asarray(pairs.estimate.positions[:, 2] - pairs.reference.positions[:, 2])


def absolute_error(pairs: Pairs) -> float:
    return _rms(horizontal_errors(pairs))


def percent_of_path(error: float, path_length: float) -> float | None:
    return 100.0 * error / path_length if path_length >= SHORTEST_PATH else None


def amplitude_ratio(pairs: Pairs) -> float | None:
    ours, theirs = (path_shape.amplitude(horizontal(side)) for side in (pairs.estimate, pairs.reference))
    return ours / theirs if theirs >= SMALLEST_AMPLITUDE else None


def frechet(pairs: Pairs) -> float:
    return path_shape.frechet_distance(horizontal(pairs.estimate), horizontal(pairs.reference))


def spectral_ratio(pairs: Pairs) -> float | None:
    ours, theirs = (
        path_shape.band_power(side.stamps_ns, horizontal(side)) for side in (pairs.estimate, pairs.reference)
    )
    return ours / theirs if math.sqrt(theirs) >= SMALLEST_AMPLITUDE else None


def heading_errors(pairs: Pairs) -> Array:
    """Of the turn since the first pose. Zero where the reference cannot say."""
    errors = heading_changes(pairs.estimate) - heading_changes(pairs.reference)
    return np.asarray(errors * has_orientations(pairs.reference))


def heading_error_degrees(pairs: Pairs) -> float | None:
    return math.degrees(_rms(heading_errors(pairs))) if has_orientations(pairs.reference) else None


def relative_error_percent(pairs: Pairs, distances: Array) -> float | None:
    """Each step is turned back by the heading's error at its time, and all by the one angle that fits best.

    `distances` are along the reference. A path of under twice `RELATIVE_ERROR_DISTANCE` is judged over each half.
    """
    if distances[-1] < SHORTEST_PATH:
        return None
    starts, ends = _stretches(distances, min(RELATIVE_ERROR_DISTANCE, distances[-1] / 2))
    return 100.0 * _rms(_relative_errors(pairs, distances, starts, ends))


def relative_errors_percent(pairs: Pairs, distances: Array) -> Array:
    """For each pose, that of the one stretch around it."""
    starts, ends = (np.searchsorted(distances, distances + side * RELATIVE_ERROR_DISTANCE / 2) for side in (-1, 1))
    return 100.0 * _relative_errors(pairs, distances, starts, np.minimum(ends, len(distances) - 1))


def _relative_errors(pairs: Pairs, distances: Array, starts: Array, ends: Array) -> Array:
    turned = heading_errors(pairs)
    steps = np.diff(horizontal(pairs.estimate)) * np.exp(-0.5j * (turned[:-1] + turned[1:]))
    ours, theirs = (path[ends] - path[starts] for path in (np.append(0, steps.cumsum()), horizontal(pairs.reference)))
    return _error_shares(ours, theirs, distances[ends] - distances[starts])


def _stretches(distances: Array, length: float) -> tuple[Array, Array]:
    """Their first and last rows. One starts every centimetre, so that time spent standing does not weigh more."""
    ends = np.searchsorted(distances, distances + length)
    starts = np.unique(np.floor(100.0 * distances), return_index=True)[1]
    starts = starts[ends[starts] < len(distances)]
    return starts, ends[starts]


def _error_shares(ours: Array, theirs: Array, lengths: Array) -> Array:
    return np.asarray(np.abs(ours * np.exp(1j * best_yaw(ours, theirs)) - theirs) / lengths)


def _relative_error_per_metre(pairs: Pairs, distances: Array) -> float | None:
    starts, ends = _stretches(distances, 1.0)
    if not len(starts):
        return None
    ours, theirs = (path[ends] - path[starts] for path in map(horizontal, (pairs.estimate, pairs.reference)))
    ours = ours * np.exp(-1j * heading_errors(pairs)[starts])
    return _rms(_error_shares(ours, theirs, distances[ends] - distances[starts]))


def _starting_yaw(pairs: Pairs, distances: Array) -> float:
    """The turn from the estimate's first pose to the reference's, which may have a marker's own axes, or none."""
    ours, theirs = (path - path[0] for path in map(horizontal, (pairs.estimate, pairs.reference)))
    if not has_orientations(pairs.reference):
        early = distances <= STARTING_DISTANCE
        return best_yaw(ours[early], theirs[early])
    rows = np.unique(np.floor(pairs.seconds / STRIDE_TIME), return_index=True)[1]
    drifted = heading_errors(pairs)[rows]
    by_travel = best_yaw(np.diff(ours[rows]) * np.exp(-0.5j * (drifted[:-1] + drifted[1:])), np.diff(theirs[rows]))
    by_axes = first_yaw(pairs)
    return by_axes if abs(math.remainder(by_travel - by_axes, math.tau)) <= LARGEST_CRAB_ANGLE else by_travel


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
