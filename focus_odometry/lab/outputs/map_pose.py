"""The live pose in the map, with a SLAM that drops out again and again, and with one whose stamps are late."""

from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array, rms
from focus_odometry.estimation.output.map_frame.in_map import in_map
from focus_odometry.lab.outputs.external_pose import Slam, true_positions
from focus_odometry.lab.outputs.runs import at_true_stamps, is_inside_bound, run_episode
from focus_odometry.recordings.episodes.episode import Episode

# Seconds: the pose is there for the first part of each cycle, and absent for the rest.
PRESENT, ABSENT = 29.0, 15.0
# A pose that comes back is late, and may have to be confirmed.
RETURNING = 1.0
# The seeds take turns with these errors of the stamps, in seconds. In metres, an error this small need not be covered.
STAMP_ERRORS, SMALL_ERROR = (0.1, 0.45, 0.8), 0.05


class MapScores(NamedTuple):
    """Errors in metres, in three dimensions."""

    with_pose: float
    after_absences: list[float]
    inside_bound: float
    late: float
    late_small_or_inside_bound: float


def score_map_pose(episode: Episode, seed: int) -> MapScores:
    truth, cycle = episode.truth, PRESENT + ABSENT
    ends = np.arange(cycle, (truth.stamps_ns[-1] - truth.stamps_ns[0]) * 1e-9, cycle).tolist()
    slam = Slam(absences=tuple((end - ABSENT, end) for end in ends))
    times, errors, is_inside = _errors(episode, slam, seed)
    has_pose = np.ones(len(times), dtype=bool)
    for begin, end in slam.absences:
        has_pose &= (times < begin) | (times > end + RETURNING)
    lateness = STAMP_ERRORS[seed % len(STAMP_ERRORS)]
    _, late_errors, late_is_inside = _errors(episode, Slam(delay=max(lateness, slam.delay), stamp_error=lateness), seed)
    return MapScores(
        rms(errors[has_pose]),
        np.linalg.norm(errors[np.searchsorted(times, ends) - 1], axis=1).tolist(),
        float(is_inside.mean()),
        rms(late_errors),
        float(np.mean(late_is_inside | (np.linalg.norm(late_errors, axis=1) < SMALL_ERROR))),
    )


def _errors(episode: Episode, slam: Slam, seed: int) -> tuple[Array, Array, Array]:
    """For each pose in the map: its time, its error, and whether that is inside the 95 % bound."""
    truth = episode.truth
    estimates, rows = at_true_stamps(filter(None, map(in_map, run_episode(episode, slam.poses(truth, seed)))), truth)
    errors = np.array([estimate.position for estimate in estimates]) - true_positions(truth, rows)
    covariances = np.array([estimate.pose_covariance[:3, :3] for estimate in estimates])
    return (truth.stamps_ns[rows] - truth.stamps_ns[0]) * 1e-9, errors, is_inside_bound(errors, covariances)
