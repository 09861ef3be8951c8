"""An episode through the whole odometry, beside its ground truth."""

import heapq
from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.samples import ReceivedOrPose
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.episode import Episode, Truth
from focus_odometry.recordings.playback import play

# The 95 % bound of a squared Mahalanobis distance in three dimensions.
BOUND = 7.815


def odometry_of(episode: Episode, **settings: object) -> Odometry:
    robot = episode.robot
    frames = {name: getattr(robot, name) for name in ("base_frame", "imu_frame", "left_foot_frame", "right_foot_frame")}
    return Odometry(Parameters().updated(frames | settings), robot.urdf, lambda _: None)


def run_episode(episode: Episode, poses: Iterable[ReceivedOrPose] = (), **settings: object) -> list[Estimate]:
    """The sensors' samples arrive at their stamps."""
    odometry = odometry_of(episode, **settings)
    sensors = ((sample, sample.stamp_ns) for sample in episode.samples())
    return list(play(heapq.merge(sensors, poses, key=itemgetter(1)), odometry))


def at_true_stamps(estimates: Iterable[Estimate], truth: Truth) -> tuple[list[Estimate], Array]:
    """The estimates whose stamps the truth has too, and its rows. Interpolating it would smooth the impacts."""
    rows = {stamp_ns: row for row, stamp_ns in enumerate(truth.stamps_ns.tolist())}
    kept = [estimate for estimate in estimates if estimate.stamp_ns in rows]
    return kept, np.array([rows[estimate.stamp_ns] for estimate in kept], dtype=int)


def is_inside_bound(errors: Array, covariances: Array) -> Array:
    return np.asarray(np.einsum("ni,nij,nj->n", errors, np.linalg.inv(covariances), errors) < BOUND)
