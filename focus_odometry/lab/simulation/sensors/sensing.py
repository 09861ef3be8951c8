"""What a robot's sensors make of a simulation."""

import dataclasses
import json
import math

import numpy as np
from scipy import signal
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.framing.frame import GRAVITY
from focus_odometry.lab.simulation.sensors.profiles import (
    InertialErrors,
    JointErrors,
    OrientationErrors,
    SensorProfile,
    Timing,
)
from focus_odometry.lab.simulation.sensors.resampling import interpolate, interpolate_quaternions
from focus_odometry.lab.simulation.sensors.wear import Wear
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.recordings.episodes.episode import Episode, Truth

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
WARM_UP_TIME = 600.0
# An IMU takes its gyro's reading for the bias once it has turned slower than this, in rad/s, for this many seconds.
IMU_REST_RATE, IMU_REST_TIME = 0.03, 2.0


def sense(trace: Trace, profile: SensorProfile, rng: np.random.Generator, wear: Wear | None = None) -> Episode:
    """Draw one robot's errors from `profile`, and record the trace through them and through its `wear`.

    The labels gain, each as JSON: the fields of `wear`, the mean `accelerometer_bias` and `gyro_bias`, and `joint_lag`,
    the mean of the seconds by which a joint reading is older than an IMU reading of the same stamp.
    """
    if wear:
        trace = _through_worn_imu(trace, wear)
    step = trace_step(trace)
    step_count = len(trace.truth.stamps_ns)
    imu_stamps_ns, imu_steps = _schedule(profile.imu_timing, step, step_count, rng)
    joint_stamps_ns, joint_steps = _schedule(profile.joint_timing, step, step_count, rng)
    lag = rng.uniform(*profile.joints.lag_range)
    joint_steps = joint_steps - lag / step
    if wear:
        delays = wear.joint_delay + wear.clock_drift * joint_steps * step
        joint_steps, lag = joint_steps - delays / step, lag + delays.mean() - wear.imu_delay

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
    positions, velocities, efforts = _read_joints(trace, profile.joints, wear, joint_steps, rng)

    drawn: dict[str, object] = {"joint_lag": lag}
    if profile.gyro.warm_up:
        change = profile.gyro.warm_up * rng.uniform(0.5, 1, 3) * rng.choice([-1, 1], 3)
        warm_up = np.outer(-np.expm1(-imu_steps * step / WARM_UP_TIME), change)
        angular_velocities, gyro_bias = angular_velocities + warm_up, gyro_bias + warm_up.mean(axis=0)
        drawn["gyro_warm_up"] = change.tolist()
        if orientations is not None:
            unlearnt = warm_up - warm_up[_last_rest(trace, imu_steps)]
            orientations = _integrating(Rotation.from_quat(orientations), unlearnt, imu_steps * step).as_quat()
    drawn |= {"accelerometer_bias": accelerometer_bias.tolist(), "gyro_bias": gyro_bias.tolist()}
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


def _through_worn_imu(trace: Trace, wear: Wear) -> Trace:
    """The trace as an IMU has it that is askew, wrongly scaled and low-passed, and has no other error."""
    step, rows = trace_step(trace), np.arange(len(trace.imu_acceleration))
    mount = Rotation.from_rotvec(wear.imu_mount)
    low_pass = signal.butter(2, wear.imu_cutoff, fs=1 / step, output="sos")

    def filtered(exact: Array) -> Array:
        turned = exact @ mount.as_matrix()
        return np.asarray(turned[0] + signal.sosfilt(low_pass, turned - turned[0], axis=0))

    rates = filtered(trace.imu_angular_velocity)
    late = interpolate_quaternions(trace.imu_orientation_xyzw, rows - wear.imu_delay / step)
    orientations = Rotation.from_quat(late) * mount
    if wear.heading_from_gyro:
        orientations = _integrating(orientations, rates * (wear.gyro_scale - 1), rows * step)
    return dataclasses.replace(
        trace,
        labels=trace.labels | wear.labels(),
        imu_acceleration=filtered(trace.imu_acceleration) * wear.accelerometer_scale,
        imu_angular_velocity=rates * wear.gyro_scale,
        imu_orientation_xyzw=orientations.as_quat(),
    )


def _integrating(orientations: Rotation, gyro_errors: Array, times: Array) -> Rotation:
    """Gravity holds an attitude filter's tilt, but its heading sums the vertical part of the gyro's error."""
    yaw = np.cumsum(orientations.apply(gyro_errors)[:, 2] * np.diff(times, prepend=times[0]))
    return Rotation.from_rotvec(np.outer(yaw, [0, 0, 1])) * orientations


def _last_rest(trace: Trace, steps: Array) -> Array:
    """For each reading, the number of the last one at which the IMU was at rest, or 0."""
    width = round(IMU_REST_TIME / trace_step(trace))
    rates = np.linalg.norm(trace.imu_angular_velocity, axis=1)
    resting = maximum_filter1d(rates, width, origin=(width - 1) // 2)[steps.astype(int)] < IMU_REST_RATE
    return np.asarray(np.maximum.accumulate(resting * np.arange(len(steps))))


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


def _read_joints(
    trace: Trace, errors: JointErrors, wear: Wear | None, steps: Array, rng: np.random.Generator
) -> tuple[Array, ...]:
    step, count = trace_step(trace), len(trace.joint_names)
    heaviest = np.percentile(np.abs(trace.joint_efforts), 99, axis=0).max()
    torques = gaussian_filter1d(trace.joint_efforts, PLAY_TIME / step, axis=0, mode="nearest")
    load = torques / max(heaviest, 1e-9)
    play, flex = (size * rng.uniform(0.5, 1.5, count) for size in (errors.play, errors.flex))
    lead = play * np.tanh(load / PLAY_LOAD) + flex * load
    if wear:
        lead += wear.give(torques) + wear.play * np.tanh(torques / (PLAY_LOAD * wear.peak_load)) + wear.joint_zeros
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
    if wear:
        efforts = efforts * wear.effort_gains + wear.effort_offsets + _per_reading(steps, wear.effort_noise, count, rng)
    return positions, velocities, efforts + _per_reading(steps, errors.effort_noise, count, rng)


def _last_direction(velocities: Array) -> Array:
    moving = np.abs(velocities) > DRAG_SPEED
    last_moved = np.maximum.accumulate(moving * np.arange(len(velocities))[:, None], axis=0)
    return np.take_along_axis(np.sign(velocities) * moving, last_moved, axis=0)


def _low_pass(rows: Array, time_constant_steps: float) -> Array:
    """A causal first-order filter that starts from zero."""
    kept = math.exp(-1 / time_constant_steps)
    return np.asarray(signal.lfilter([1 - kept], [1, -kept], rows, axis=0))
