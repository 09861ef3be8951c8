"""How far an estimate is from a reference. Lengths are in metres; what is undefined is None."""

import math
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.evaluation.metrics import path_shape
from focus_odometry.evaluation.metrics.alignment import align, best_yaw, heading_changes, horizontal
from focus_odometry.evaluation.metrics.association import Pairs, associate
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# A reference that walks less, or moves less about its mean, gives nothing to divide by.
SHORTEST_PATH = 0.05
SMALLEST_AMPLITUDE = 1e-4
RELATIVE_ERROR_DISTANCE = 1.0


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


def compare(estimate: Trajectory, reference: Trajectory) -> Pairs:
    """Both trajectories at their common stamps, with the estimate aligned to the reference."""
    return align(associate(estimate, reference))


def evaluate(estimate: Trajectory, reference: Trajectory) -> Metrics:
    return measure(compare(estimate, reference))


def measure(pairs: Pairs) -> Metrics:
    """`pairs` comes from `compare`, here and below."""
    ate, heights = absolute_error(pairs), height_errors(pairs)
    distances = path_shape.distances_along(horizontal(pairs.reference))
    return Metrics(
        ate=ate,
        drift_percent=drift_percent(ate, float(distances[-1])),
        amplitude_ratio=amplitude_ratio(pairs),
        frechet=frechet(pairs),
        spectral_ratio=spectral_ratio(pairs),
        relative_error_per_metre=_relative_error_per_metre(pairs, distances),
        height_error=_rms(heights),
        final_height_error=float(heights[-1]),
        path_length=float(distances[-1]),
        duration=float(pairs.seconds[-1]),
        compared_poses=len(heights),
    )


def horizontal_errors(pairs: Pairs) -> Array:
    return np.asarray(np.abs(horizontal(pairs.estimate) - horizontal(pairs.reference)))


def height_errors(pairs: Pairs) -> Array:
    return np.asarray(pairs.estimate.positions[:, 2] - pairs.reference.positions[:, 2])


def absolute_error(pairs: Pairs) -> float:
    return _rms(horizontal_errors(pairs))


def drift_percent(ate: float, path_length: float) -> float | None:
    return 100.0 * ate / path_length if path_length >= SHORTEST_PATH else None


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


def _relative_error_per_metre(pairs: Pairs, distances: Array) -> float | None:
    ends = np.searchsorted(distances, distances + RELATIVE_ERROR_DISTANCE)
    # One start every centimetre, so that time spent standing does not weigh more.
    starts = np.unique(np.floor(100.0 * distances), return_index=True)[1]
    starts = starts[ends[starts] < len(distances)]
    if not len(starts):
        return None
    ends = ends[starts]
    ours, theirs = (path[ends] - path[starts] for path in map(horizontal, (pairs.estimate, pairs.reference)))
    # A reference of positions alone has no heading to compare with.
    if np.ptp(pairs.reference.orientations_xyzw, axis=0).max() > 1e-9:
        ours = ours * np.exp(1j * (heading_changes(pairs.reference) - heading_changes(pairs.estimate))[starts])
    errors = np.abs(ours * np.exp(1j * best_yaw(ours, theirs)) - theirs)
    return _rms(errors / (distances[ends] - distances[starts]))


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
