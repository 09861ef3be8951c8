"""One method's figures on one episode. Lengths are in metres, and a figure that is undefined is left out."""

import math
from dataclasses import astuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD_NS
from focus_odometry.estimation.health import lapse_of
from focus_odometry.evaluation.metrics import accuracy
from focus_odometry.evaluation.metrics.alignment import errors_since_start, horizontal
from focus_odometry.evaluation.metrics.association import Pairs, associate
from focus_odometry.evaluation.metrics.path_shape import distances_along
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.methods import Run
from focus_odometry.lab.benchmark.score_files import Scores
from focus_odometry.lab.benchmark.suites import Suite
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.trajectories.trajectory import Trajectory

CONFIDENCE = 0.95
FIRST_METRES = 10.0
UNTIMED = ("length_error_percent", "largest_height_error", "final_height_error", "lost_poses", "unsupported_percent")
# A frame needs samples on both sides, and late joints end early, so this much at either end has no poses by right.
EDGE_NS = 100_000_000
CHORD_NS = 250_000_000
# The status should warn while the relative error is above this, in %.
POOR = 5.0


def score(case: Case, run: Run, suite: Suite) -> Scores:
    pairs = accuracy.compare(run.trajectory, case.reference)
    ate, heights = accuracy.absolute_error(pairs), accuracy.height_errors(pairs)
    distances = distances_along(horizontal(pairs.reference))
    path_length = float(distances[-1])
    climbs = np.abs(pairs.reference.positions[:, 2] - pairs.reference.positions[0, 2])
    final_error = (errors := errors_since_start(pairs))[-1]
    position_error, heading_error = math.hypot(*final_error[:2]), abs(math.degrees(final_error[3]))
    scores = {
        "relative_error_percent": accuracy.relative_error_percent(pairs, distances) if suite.travels else None,
        "heading_error_degrees": accuracy.heading_error_degrees(pairs),
        "ate": ate,
        "position_error": math.sqrt(np.mean(np.sum(errors[:, :2] ** 2, axis=1))),
        "drift_percent": accuracy.percent_of_path(ate, path_length),
        "path_length": path_length,
        "final_position_error": position_error,
        "end_point_error_percent": accuracy.percent_of_path(position_error, path_length),
        "final_heading_error_degrees": heading_error,
        "largest_heading_error_degrees": math.degrees(np.abs(accuracy.heading_errors(pairs)).max()),
        "rest_seconds": case.episode.labels.get("rest_seconds") if case.episode else None,
        "heading_degrees_per_minute": 60 * heading_error / pairs.seconds[-1],
        "largest_height_error": np.abs(heights).max(),
        "final_height_error": abs(heights[-1]),
        "climb": climbs.max(),
        "climb_error": abs(heights[climbs.argmax()]),
        "lost_poses": lost_poses(case.span_ns, run.trajectory.stamps_ns),
        **case.imu_heading_errors,
    }
    if suite.travels:
        scores["length_error_percent"] = 100.0 * (_chords(run.trajectory) / _chords(case.reference) - 1.0)
        first = slice(int(np.searchsorted(distances, FIRST_METRES)))
        early = Pairs(
            *(Trajectory(*(rows[first] for rows in astuple(side))) for side in (pairs.estimate, pairs.reference))
        )
        scores["first_relative_error_percent"] = accuracy.relative_error_percent(early, distances[first])
    if suite.shape:
        scores["amplitude_ratio"] = accuracy.amplitude_ratio(pairs)
        scores["spectral_ratio"] = accuracy.spectral_ratio(pairs)
        scores["frechet"] = accuracy.frechet(pairs)
    if run.estimates is not None:
        scores |= _pose_coverage(associate(run.trajectory, case.reference), run.estimates)
        if any(estimate.expected_error for estimate in run.estimates):
            scores |= _warnings(pairs, distances if suite.travels else None, run.estimates, case.parameters)
        if case.episode is not None:
            scores |= _twist_coverage(case.true_twists(run.trajectory.stamps_ns), run.estimates)
    if suite.stamps_are_nominal:
        scores = {name: scores.get(name) for name in UNTIMED} | {"path_length": _chords(case.reference)}
    return {name: float(value) for name, value in scores.items() if value is not None}


def _chords(path: Trajectory) -> float:
    """Its length, which needs no common clock."""
    rows = np.searchsorted(path.stamps_ns, np.arange(path.stamps_ns[0], path.stamps_ns[-1], CHORD_NS))
    return float(np.abs(np.diff(horizontal(path)[rows])).sum())


def coverage_percent(errors: Array, covariances: Array) -> float:
    """The share of errors inside the ellipsoid that should hold `CONFIDENCE` of them."""
    squared_distances = np.sum(errors * np.linalg.solve(covariances, errors[..., None])[..., 0], axis=1)
    return 100.0 * float(np.mean(squared_distances <= chdtri(errors.shape[1], 1.0 - CONFIDENCE)))


def lost_poses(span_ns: tuple[int, int], stamps_ns: ArrayLike) -> float:
    """The frames without a pose, in the time that both sensors cover."""
    start, end = span_ns[0] + EDGE_NS, span_ns[1] - EDGE_NS
    gaps = np.diff([start, *np.clip(stamps_ns, start, end), end]) / FRAME_PERIOD_NS
    return float(np.maximum(np.rint(gaps) - 1, 0).sum())


def _warnings(pairs: Pairs, distances: Array | None, estimates: list[Estimate], parameters: Parameters) -> Scores:
    """The status's warnings about the estimate itself. Those about the input come on top."""
    rows = np.searchsorted([estimate.stamp_ns for estimate in estimates], pairs.estimate.stamps_ns)
    warns = np.array([each.is_unchecked or bool(lapse_of(each, parameters.max_expected_error)) for each in estimates])[
        rows
    ]
    scores = {"warned_percent": 100.0 * float(warns.mean())}
    if distances is not None and distances[-1] > accuracy.SHORTEST_PATH:
        is_poor = accuracy.relative_errors_percent(pairs, distances) > POOR
        scores |= {"poor_poses": float(is_poor.sum()), "warned_poor_poses": float((is_poor & warns).sum())}
    return scores


def _pose_coverage(pairs: Pairs, estimates: list[Estimate]) -> Scores:
    rows = np.searchsorted([estimate.stamp_ns for estimate in estimates], pairs.estimate.stamps_ns)
    covariances = np.array([estimate.pose_covariance for estimate in estimates])[rows]
    errors = errors_since_start(pairs)
    # The covariance of unchecked steps is for a robot that is miswired, which these are not.
    checked = covariances[[not estimates[row].is_unchecked for row in rows]]
    checked = checked if len(checked) else covariances
    return {
        "position_coverage": coverage_percent(errors[:, :2], covariances[:, :2, :2]),
        "height_coverage": coverage_percent(errors[:, 2:3], covariances[:, 2:3, 2:3]),
        "heading_coverage": coverage_percent(errors[:, 3:], covariances[:, 5:, 5:]),
        "position_sigma": math.sqrt(np.mean(checked[:, 0, 0] + checked[:, 1, 1])),
        "unsupported_percent": 100.0 * float(np.mean([estimate.support.is_lacking for estimate in estimates])),
        "heading_sigma_degrees": math.degrees(math.sqrt(np.mean(checked[:, 5, 5]))),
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
