"""What a robot's sensors make of a simulation."""

import dataclasses
import json
import math

import numpy as np
from scipy import signal
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.framing.frame import GRAVITY
from focus_odometry.recordings.episodes.episode import Episode, Truth
from focus_odometry.simulation.sensors.profiles import (
    TYPICAL,
    InertialErrors,
    JointErrors,
    OrientationErrors,
    SensorProfile,
    Timing,
    random_profile,
)
from focus_odometry.simulation.sensors.resampling import interpolate, interpolate_quaternions
from focus_odometry.simulation.trace import Trace

__all__ = ["TYPICAL", "SensorProfile", "random_profile", "sense"]

# Stamps as large as a real clock's show up any code that keeps them in floating point.
START_NS = 1_750_000_000 * 10**9
TRUTH_PERIOD = 0.01
# The tilt error takes a new value about this often, in seconds.
TILT_PERIOD = 5.0
# A robot's structure rings somewhere in this band, in Hz.
VIBRATION_BAND = (15.0, 150.0)
# Friction holds a joint within its play below this share of the heaviest load; crossing it takes this long.
PLAY_LOAD = 0.01
PLAY_TIME = 0.01
# A slower joint, in rad/s, does not cross its play.
DRAG_SPEED = 0.05
# Neighbouring stamps keep their order while each moves by less than half a period.
MAX_JITTER_PERIODS = 0.45


def sense(trace: Trace, profile: SensorProfile, rng: np.random.Generator) -> Episode:
    """Draw one robot's errors from `profile`, and record the trace through them.

    The labels gain `joint_lag` (seconds) and the mean `accelerometer_bias` and `gyro_bias`, each as JSON.
    """
    step = trace_step(trace)
    step_count = len(trace.truth.stamps_ns)
    imu_stamps_ns, imu_steps = _schedule(profile.imu_timing, step, step_count, rng)
    joint_stamps_ns, joint_steps = _schedule(profile.joint_timing, step, step_count, rng)
    lag = rng.uniform(*profile.joints.lag_range)

    mounting = Rotation.from_rotvec(rng.normal(0, profile.imu_mounting, 3))
    smoothing_steps = profile.imu_smoothing / (profile.imu_timing.refresh_rate or profile.imu_timing.rate) / step
    shaking = _activity(trace)
    (accelerations, accelerometer_bias), (angular_velocities, gyro_bias) = (
        _read_inertial(exact @ mounting.as_matrix(), errors, shaking, smoothing_steps, imu_steps, step, rng)
        for exact, errors in (
            (trace.imu_acceleration, profile.accelerometer),
            (trace.imu_angular_velocity, profile.gyro),
        )
    )
    orientations = None
    if profile.orientation is not None:
        orientations = (_read_orientation(trace, profile.orientation, imu_steps, rng) * mounting).as_quat()
    positions, velocities, efforts = _read_joints(trace, profile.joints, joint_steps - lag / step, rng)

    drawn = {"joint_lag": lag, "accelerometer_bias": accelerometer_bias.tolist(), "gyro_bias": gyro_bias.tolist()}
    return Episode(
        robot=trace.robot,
        labels=trace.labels | {name: json.dumps(value) for name, value in drawn.items()},
        truth=_thin(trace.truth, max(1, round(TRUTH_PERIOD / step))),
        imu_stamps_ns=imu_stamps_ns,
        imu_accelerations=accelerations,
        imu_angular_velocities=angular_velocities,
        imu_orientations_xyzw=orientations,
        joint_names=trace.joint_names,
        joint_stamps_ns=joint_stamps_ns,
        joint_positions=positions,
        joint_velocities=velocities,
        joint_efforts=efforts,
    )


def trace_step(trace: Trace) -> float:
    """The physics step, in seconds."""
    stamps_ns = trace.truth.stamps_ns
    return float(stamps_ns[-1] - stamps_ns[0]) * 1e-9 / (len(stamps_ns) - 1)


def _thin(truth: Truth, stride: int) -> Truth:
    thinned = Truth(**{name: values[::stride].copy() for name, values in vars(truth).items()})
    return dataclasses.replace(thinned, stamps_ns=thinned.stamps_ns - thinned.stamps_ns[0] + START_NS)


def _schedule(timing: Timing, step: float, step_count: int, rng: np.random.Generator) -> tuple[Array, Array]:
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
    return START_NS + np.rint(stamps[kept] * 1e9).astype(np.int64), read_times[kept] / step


def _per_reading(steps: Array, deviation: float, width: int, rng: np.random.Generator) -> Array:
    """White noise that repeats where the reading does."""
    reading = np.concatenate([[0], np.cumsum(np.diff(steps) > 0)])
    return np.asarray(rng.normal(0, deviation, (reading[-1] + 1, width))[reading])


def _activity(trace: Trace) -> Array:
    """How hard the robot shakes its IMU, about 1 on average: a hum, and more while the joints move."""
    speeds = np.linalg.norm(trace.joint_velocities, axis=1, keepdims=True)
    return np.asarray(0.3 + 0.7 * speeds / max(speeds.mean(), 0.1))


def _read_inertial(
    exact: Array,
    errors: InertialErrors,
    shaking: Array,
    smoothing_steps: float,
    steps: Array,
    step: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The readings and their mean bias."""
    if errors.vibration:
        pitch = min(math.exp(rng.uniform(*np.log(VIBRATION_BAND))), 0.3 / step)
        band = signal.butter(2, (0.7 * pitch, 1.4 * pitch), "bandpass", fs=1 / step, output="sos")
        ringing = signal.sosfilt(band, shaking * rng.normal(size=exact.shape), axis=0)
        exact = exact + ringing * errors.vibration / ringing.std()
    if smoothing_steps:
        # Without delay: the truth is on the IMU's clock, so a filter's delay is part of the joints' lag.
        exact = gaussian_filter1d(exact, smoothing_steps, axis=0, mode="nearest")
    elapsed = np.diff(steps, prepend=steps[0])[:, None] * step
    walk = np.cumsum(rng.normal(0, errors.bias_walk, (len(steps), 3)) * np.sqrt(elapsed), axis=0)
    bias = rng.normal(0, errors.bias, 3) + walk
    scaled = interpolate(exact, steps) * rng.normal(1, errors.scale, 3)
    return scaled + bias + _per_reading(steps, errors.noise, 3, rng), bias.mean(axis=0)


def _read_orientation(trace: Trace, errors: OrientationErrors, steps: Array, rng: np.random.Generator) -> Rotation:
    step = trace_step(trace)
    times = steps * step
    knots = np.arange(-TILT_PERIOD * rng.uniform(1, 2), times[-1] + 2 * TILT_PERIOD, TILT_PERIOD)
    tilt = CubicSpline(knots, rng.normal(0, errors.tilt, (len(knots), 3)) * [1, 1, 0])(times)
    if math.isfinite(errors.lean_time):
        force_world = Rotation.from_quat(trace.imu_orientation_xyzw).apply(trace.imu_acceleration)
        # The rotation that would stand the specific force upright.
        lean = np.cross(force_world, [0, 0, 1 / GRAVITY])
        tilt += interpolate(_low_pass(lean, errors.lean_time / step), steps)
    yaw = rng.uniform(-math.pi, math.pi) + rng.normal(0, errors.yaw_drift) * times
    exact = Rotation.from_quat(interpolate_quaternions(trace.imu_orientation_xyzw, steps))
    return Rotation.from_rotvec(np.outer(yaw, [0, 0, 1])) * Rotation.from_rotvec(tilt) * exact


def _read_joints(trace: Trace, errors: JointErrors, steps: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    step, count = trace_step(trace), len(trace.joint_names)
    heaviest = np.percentile(np.abs(trace.joint_efforts), 99, axis=0).max()
    load = gaussian_filter1d(trace.joint_efforts, PLAY_TIME / step, axis=0, mode="nearest") / max(heaviest, 1e-9)
    play, flex = (size * rng.uniform(0.5, 1.5, count) for size in (errors.play, errors.flex))
    lead = play * np.tanh(load / PLAY_LOAD) + flex * load
    if errors.drag:
        lead += errors.drag * gaussian_filter1d(_last_direction(trace.joint_velocities), PLAY_TIME / step, axis=0)

    positions = interpolate(trace.joint_positions + lead, steps) + rng.normal(0, errors.offset, count)
    positions += _per_reading(steps, errors.noise, count, rng)
    if errors.resolution:
        positions = np.rint(positions / errors.resolution) * errors.resolution
    motor_velocities = trace.joint_velocities + np.gradient(lead, step, axis=0)
    if errors.velocity_filter_time:
        motor_velocities = _low_pass(motor_velocities, errors.velocity_filter_time / step)
    velocities = interpolate(motor_velocities, steps) + _per_reading(steps, errors.velocity_noise, count, rng)
    efforts = interpolate(trace.joint_efforts, steps) * rng.normal(1, errors.effort_gain, count)
    return positions, velocities, efforts + _per_reading(steps, errors.effort_noise, count, rng)


def _last_direction(velocities: Array) -> Array:
    moving = np.abs(velocities) > DRAG_SPEED
    last_moved = np.maximum.accumulate(moving * np.arange(len(velocities))[:, None], axis=0)
    return np.take_along_axis(np.sign(velocities) * moving, last_moved, axis=0)


def _low_pass(rows: Array, time_constant_steps: float) -> Array:
    """A causal first-order filter that starts from zero."""
    kept = math.exp(-1 / time_constant_steps)
    return np.asarray(signal.lfilter([1 - kept], [1, -kept], rows, axis=0))
