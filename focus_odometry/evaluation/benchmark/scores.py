"""One method's figures on one episode. Lengths are in metres, and a figure that is undefined is left out."""

import math

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import chdtri

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.evaluation.benchmark.case import Case
from focus_odometry.evaluation.benchmark.methods import Run
from focus_odometry.evaluation.metrics import accuracy
from focus_odometry.evaluation.metrics.alignment import heading_changes, horizontal
from focus_odometry.evaluation.metrics.association import Pairs, associate
from focus_odometry.evaluation.metrics.path_shape import distances_along

Scores = dict[str, float]
CONFIDENCE = 0.95


def score(case: Case, run: Run, shape: bool = False) -> Scores:
    """`shape` adds the amplitude and spectral ratios and the Fréchet distance, which take longer."""
    pairs = accuracy.compare(run.trajectory, case.reference)
    ate, heights = accuracy.absolute_error(pairs), accuracy.height_errors(pairs)
    path_length = float(distances_along(horizontal(pairs.reference))[-1])
    climbs = np.abs(pairs.reference.positions[:, 2] - pairs.reference.positions[0, 2])
    final_error = _errors_since_start(pairs)[-1]
    scores = {
        "ate": ate,
        "drift_percent": accuracy.drift_percent(ate, path_length),
        "path_length": path_length,
        "final_position_error": math.hypot(*final_error[:2]),
        "final_heading_error_degrees": abs(math.degrees(final_error[3])),
        "final_height_error": abs(heights[-1]),
        "climb": climbs.max(),
        "climb_error": abs(heights[climbs.argmax()]),
    }
    if shape:
        scores["amplitude_ratio"] = accuracy.amplitude_ratio(pairs)
        scores["spectral_ratio"] = accuracy.spectral_ratio(pairs)
        scores["frechet"] = accuracy.frechet(pairs)
    if run.estimates is not None:
        scores |= _pose_coverage(associate(run.trajectory, case.reference), run.estimates)
        if case.truth is not None:
            scores |= _twist_coverage(case.true_twists, run.estimates)
    return {name: float(value) for name, value in scores.items() if value is not None}


def coverage_percent(errors: Array, covariances: Array) -> float:
    """The share of errors inside the ellipsoid that should hold `CONFIDENCE` of them."""
    squared_distances = np.sum(errors * np.linalg.solve(covariances, errors[..., None])[..., 0], axis=1)
    return 100.0 * float(np.mean(squared_distances <= chdtri(errors.shape[1], 1.0 - CONFIDENCE)))


def _errors_since_start(pairs: Pairs) -> Array:
    """Of x, y, z and heading, in the estimate's axes, with the first poses laid on each other."""
    estimate, reference = pairs.estimate, pairs.reference
    ours, theirs = (Rotation.from_quat(side.orientations_xyzw[0]) for side in (estimate, reference))
    *_, z, w = (ours * theirs.inv()).as_quat()
    turn = Rotation.from_rotvec((0.0, 0.0, 2.0 * math.atan2(z, w)))
    errors = estimate.positions - estimate.positions[0] - turn.apply(reference.positions - reference.positions[0])
    return np.column_stack([errors, heading_changes(estimate) - heading_changes(reference)])


def _pose_coverage(pairs: Pairs, estimates: list[Estimate]) -> Scores:
    rows = np.searchsorted([estimate.stamp_ns for estimate in estimates], pairs.estimate.stamps_ns)
    covariances = np.array([estimate.pose_covariance for estimate in estimates])[rows]
    errors = _errors_since_start(pairs)
    return {
        "position_coverage": coverage_percent(errors[:, :2], covariances[:, :2, :2]),
        "height_coverage": coverage_percent(errors[:, 2:3], covariances[:, 2:3, 2:3]),
        "heading_coverage": coverage_percent(errors[:, 3:], covariances[:, 5:, 5:]),
    }


def _twist_coverage(true_twists: Array, estimates: list[Estimate]) -> Scores:
    twists = np.array([(estimate.linear_velocity_base, estimate.angular_velocity_base) for estimate in estimates])
    errors = twists.reshape(-1, 6) - true_twists
    covariances = np.array([estimate.twist_covariance for estimate in estimates])
    return {
        "linear_coverage": coverage_percent(errors[:, :3], covariances[:, :3, :3]),
        "angular_coverage": coverage_percent(errors[:, 3:], covariances[:, 3:, 3:]),
        "velocity_error": math.sqrt(np.mean(np.sum(errors[:, :3] ** 2, axis=1))),
    }
