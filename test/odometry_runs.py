"""Running a stream of `faults` through the odometry, as a replay does."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
import walker
from faults import stream_of

from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.estimation.status import Level, Status
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.playback import play

# In metres, on a walk of four. Starting one frame later, in mid-stride, already moves the origin by half of this.
SAME = 0.03


class Run(NamedTuple):
    estimates: list
    warnings: list[str]
    status: Status


def noisy(episode, seed=0):
    rng = np.random.default_rng(seed)
    deviations = {
        "imu_accelerations": 0.03,
        "imu_angular_velocities": 0.002,
        "joint_positions": 1e-4,
        "joint_velocities": 0.02,
    }
    return dataclasses.replace(
        episode, **{name: rng.normal(getattr(episode, name), deviation) for name, deviation in deviations.items()}
    )


@functools.cache
def walk_stream(seconds=8.0, **options):
    return stream_of(noisy(walker.walk(seconds, **{"imu_rate": 200, **options})))


def odometry_for(robot=walker.A3, on_notice=lambda notice: None, **settings):
    frames = {name: value for name, value in vars(robot).items() if name != "urdf"}
    return Odometry(Parameters(**frames, **settings), robot.urdf, on_notice)


def run(stream, robot=walker.A3, **settings):
    notices = []
    odometry = odometry_for(robot, notices.append, **settings)
    estimates = list(play(stream, odometry))
    warnings = [notice.text for notice in notices if notice.level > Level.OK]
    return Run(estimates, warnings, odometry.status(stream[-1][1]))


def assert_sound(estimates):
    """Finite, with rising stamps and positive definite covariances."""
    assert np.all(np.diff([estimate.stamp_ns for estimate in estimates]) > 0)
    for field in dataclasses.fields(estimates[0])[1:]:
        if not isinstance(getattr(estimates[0], field.name), np.ndarray):
            continue
        values = np.array([getattr(estimate, field.name) for estimate in estimates])
        assert np.isfinite(values).all(), field.name
        if field.name.endswith("covariance"):
            assert np.allclose(values, values.swapaxes(1, 2))
            assert np.linalg.eigvalsh(values).min() > 0, field.name


def largest_distance(estimates, others):
    positions = {estimate.stamp_ns: estimate.position for estimate in others}
    return max(
        np.linalg.norm(each.position - positions[each.stamp_ns]) for each in estimates if each.stamp_ns in positions
    )


def feed(odometry, stream):
    """As the node does."""
    return [
        estimate
        for sample, at in stream
        for estimate in (odometry.add_imu if isinstance(sample, ImuSample) else odometry.add_joints)(sample, at)
    ]
