"""The velocity at 500 Hz, beside that at the 50 Hz stamps."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.lab.outputs.runs import at_true_stamps, is_inside_bound, rms, run_episode
from focus_odometry.recordings.episodes.episode import Episode, Truth

FAST_RATE = 500.0
# The filter begins without knowing the velocity.
SETTLING_NS = 2_000_000_000


class VelocityScores(NamedTuple):
    """RMS errors in m/s."""

    at_frames: float
    held: float
    """Of a controller that keeps the last 50 Hz velocity."""
    fast: float
    fast_inside_bound: float


def score_velocity(episode: Episode) -> VelocityScores:
    truth = episode.truth
    start_ns = truth.stamps_ns[0] + SETTLING_NS
    slow, fast = (
        [estimate for estimate in run_episode(episode, output_rate=rate) if estimate.stamp_ns >= start_ns]
        for rate in (50.0, FAST_RATE)
    )
    slow, slow_rows = at_true_stamps(slow, truth)
    fast, fast_rows = at_true_stamps(fast, truth)
    errors = _errors(fast, truth, fast_rows)
    last = np.maximum(np.searchsorted(slow_rows, fast_rows, side="right") - 1, 0)
    return VelocityScores(
        rms(_errors(slow, truth, slow_rows)),
        rms(_errors([slow[index] for index in last], truth, fast_rows)),
        rms(errors),
        float(is_inside_bound(errors, np.array([estimate.twist_covariance[:3, :3] for estimate in fast])).mean()),
    )


def _errors(estimates: list[Estimate], truth: Truth, rows: Array) -> Array:
    true = Rotation.from_quat(truth.orientations_xyzw[rows]).apply(truth.linear_velocities_world[rows], inverse=True)
    return np.asarray(np.array([estimate.linear_velocity_base for estimate in estimates]) - true)
