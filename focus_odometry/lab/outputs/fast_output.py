"""The velocity that `latest` gives a control loop, beside that at the 50 Hz stamps."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array, rms
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.lab.outputs.runs import at_true_stamps, is_inside_bound, odometry_of, run_episode
from focus_odometry.recordings.episodes.episode import Episode, Truth

TICK_NS = 20_000_000
# The filter begins without knowing the velocity.
SETTLING_NS = 2_000_000_000


class VelocityScores(NamedTuple):
    """RMS errors in m/s."""

    at_frames: float
    held: float
    """Of a controller that keeps the last 50 Hz velocity."""
    fast: float
    fast_inside_bound: float
    slowly_fed: float
    """On the worst axis, if only one sample in each 20 ms is fed."""
    slowly_fed_inside_bound: float


def score_velocity(episode: Episode) -> VelocityScores:
    truth = episode.truth
    start_ns = truth.stamps_ns[0] + SETTLING_NS
    (slow, slow_rows), (fast, fast_rows), (fed, fed_rows) = (
        at_true_stamps((estimate for estimate in estimates if estimate.stamp_ns >= start_ns), truth)
        for estimates in (run_episode(episode), _latest(episode), _latest(_thinned(episode)))
    )
    errors, fed_errors = _errors(fast, truth, fast_rows), _errors(fed, truth, fed_rows)
    last = np.maximum(np.searchsorted(slow_rows, fast_rows, side="right") - 1, 0)
    return VelocityScores(
        rms(_errors(slow, truth, slow_rows)),
        rms(_errors([slow[index] for index in last], truth, fast_rows)),
        rms(errors),
        _inside_bound(errors, fast),
        float(np.sqrt(np.mean(fed_errors**2, axis=0)).max()),
        _inside_bound(fed_errors, fed),
    )


def _latest(episode: Episode) -> list[Estimate]:
    """Once for each stamp, when all its samples are in."""
    odometry, estimates = odometry_of(episode), {}
    for sample in episode.samples():
        odometry.add([(sample, sample.stamp_ns)])
        if estimate := odometry.latest():
            estimates[estimate.stamp_ns] = estimate
    return list(estimates.values())


def _thinned(episode: Episode) -> Episode:
    """The newest sample of each sensor at each tick, under the tick's stamp."""
    stamps_ns = episode.truth.stamps_ns[episode.truth.stamps_ns % TICK_NS == 0][1:-1]
    changes: dict[str, Any] = {}
    for sensor, own_ns in (("imu", episode.imu_stamps_ns), ("joint", episode.joint_stamps_ns)):
        rows = np.searchsorted(own_ns, stamps_ns, side="right") - 1
        arrays = {name: values for name, values in vars(episode).items() if isinstance(values, np.ndarray)}
        changes |= {name: values[rows] for name, values in arrays.items() if name.startswith(sensor)}
        changes[f"{sensor}_stamps_ns"] = stamps_ns
    return dataclasses.replace(episode, **changes)


def _inside_bound(errors: Array, estimates: list[Estimate]) -> float:
    return float(is_inside_bound(errors, np.array([each.twist_covariance[:3, :3] for each in estimates])).mean())


def _errors(estimates: list[Estimate], truth: Truth, rows: Array) -> Array:
    true = Rotation.from_quat(truth.orientations_xyzw[rows]).apply(truth.linear_velocities_world[rows], inverse=True)
    return np.asarray(np.array([estimate.linear_velocity_base for estimate in estimates]) - true)
