"""What a robot's sensors make of a simulation."""

import dataclasses
import json

import numpy as np
from numpy.random import Generator

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.sensors.imu import read_imu, through_worn_imu
from focus_odometry.lab.simulation.sensors.joints import read_joints
from focus_odometry.lab.simulation.sensors.point_feet import with_point_feet
from focus_odometry.lab.simulation.sensors.profiles import SensorProfile, Timing, random_profile
from focus_odometry.lab.simulation.sensors.troubles import random_troubles, troubled
from focus_odometry.lab.simulation.sensors.wear import Wear
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.recordings.episodes.episode import Episode, Truth

# Stamps as large as a real clock's show up any code that keeps them in floating point.
START_NS = 1_750_000_000 * 10**9
TRUTH_PERIOD = 0.01
# Neighbouring stamps keep their order while each moves by less than half a period.
MAX_JITTER_PERIODS = 0.45


def sense(trace: Trace, profile: SensorProfile, rng: np.random.Generator, wear: Wear | None = None) -> Episode:
    """Draw one robot's errors from `profile`, and record the trace through them and through its `wear`.

    The labels gain, each as JSON: the fields of `wear`, the mean `accelerometer_bias` and `gyro_bias`, and `joint_lag`,
    the mean of the seconds by which a joint reading is older than an IMU reading of the same stamp.
    """
    if wear:
        trace = through_worn_imu(trace, wear)
    step = trace.step
    step_count = len(trace.truth.stamps_ns)
    lost = _losses(profile.losses, step * step_count, rng)
    imu_stamps_ns, imu_steps = _schedule(profile.imu_timing, lost, step, step_count, rng)
    joint_stamps_ns, joint_steps = _schedule(profile.joint_timing, lost, step, step_count, rng)
    lag = rng.uniform(*profile.joints.lag_range)
    joint_steps = joint_steps - lag / step
    if wear:
        delays = wear.joint_delay + wear.clock_drift * joint_steps * step
        joint_steps, lag = joint_steps - delays / step, lag + delays.mean() - wear.imu_delay

    imu = read_imu(trace, profile, imu_steps, rng)
    positions, velocities, efforts = read_joints(trace, profile.joints, wear, joint_steps, rng)
    drawn = {"joint_lag": lag, **imu.drawn}
    return Episode(
        robot=with_point_feet(trace.robot) if profile.point_feet else trace.robot,
        labels=trace.labels | {name: json.dumps(value) for name, value in drawn.items()},
        truth=_thin(trace.truth, max(1, round(TRUTH_PERIOD / step))),
        imu_stamps_ns=imu_stamps_ns,
        imu_accelerations=imu.accelerations,
        imu_angular_velocities=imu.angular_velocities,
        imu_orientations_xyzw=imu.orientations_xyzw,
        joint_names=trace.joint_names,
        joint_stamps_ns=joint_stamps_ns,
        joint_positions=positions,
        joint_velocities=velocities,
        joint_efforts=efforts,
    )


def sense_at_random(trace: Trace, rng: Generator, wear: Wear | None, may_have_point_feet: bool = True) -> Episode:
    """For training: sensors of any grade, with any of their troubles."""
    troubles = [name for name in random_troubles(rng) if may_have_point_feet or name != "point_feet"]
    profile = troubled(random_profile(rng), troubles, rng)
    if wear:  # The wear has its own bending, filter and mount.
        joints = dataclasses.replace(profile.joints, flex=0.0)
        profile = dataclasses.replace(profile, joints=joints, imu_smoothing=0.0, imu_mounting=0.0)
    return sense(dataclasses.replace(trace, labels=trace.labels | {"troubles": " ".join(troubles)}), profile, rng, wear)


def _thin(truth: Truth, stride: int) -> Truth:
    thinned = Truth(**{name: values[::stride].copy() for name, values in vars(truth).items()})
    return dataclasses.replace(thinned, stamps_ns=thinned.stamps_ns - thinned.stamps_ns[0] + START_NS)


def _losses(losses: tuple[float, float, float] | None, duration: float, rng: Generator) -> Array:
    """The times at which the link is lost and regained, in turn."""
    if losses is None:
        return np.empty(0)
    shortest, longest, period = losses
    starts = np.arange(period, duration - period, period)
    starts += rng.uniform(0, period / 2, len(starts))
    return np.column_stack([starts, starts + rng.uniform(shortest, longest, len(starts))]).ravel()


def _schedule(
    timing: Timing, lost: Array, step: float, step_count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each message's stamp, and the fractional physics step at which its values were read."""
    period, duration = 1 / timing.rate, (step_count - 1) * step
    # Starting on a physics step keeps interpolation from smoothing the impacts of a point-sampled IMU.
    first = step * rng.integers(max(1, round(period / step)))
    times = first + period * np.arange(int((duration - first) / period) + 1)
    read_times = times
    if timing.refresh_rate is not None and timing.refresh_rate < timing.rate:
        read_times = np.floor(times * timing.refresh_rate) / timing.refresh_rate
        # The mean age of a held value is part of the lag, which is drawn on its own.
        read_times += np.mean(times - read_times)
    limit = MAX_JITTER_PERIODS * period
    stamps = times + np.clip(rng.normal(0, timing.stamp_jitter, len(times)), -limit, limit)
    gap_start = rng.uniform(0.2, 0.8) * duration
    kept = (rng.random(len(times)) >= timing.drop_share) & ((times <= gap_start) | (times >= gap_start + timing.gap))
    kept &= np.searchsorted(lost, times) % 2 == 0
    return START_NS + np.rint(stamps[kept] * 1e9).astype(np.int64), read_times[kept] / step
