"""What an IMU makes of a simulation."""

import dataclasses
import math

import numpy as np
from numpy.random import Generator
from scipy import signal
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.sensors.profiles import (
    InertialErrors,
    OrientationErrors,
    SensorProfile,
)
from focus_odometry.lab.simulation.sensors.resampling import interpolate, interpolate_quaternions, low_pass, per_reading
from focus_odometry.lab.simulation.sensors.wear import Wear
from focus_odometry.lab.simulation.trace import Trace

# The tilt error takes a new value about this often, in seconds.
TILT_PERIOD = 5.0
# A robot's structure rings somewhere in this band, in Hz.
VIBRATION_BAND = (15.0, 150.0)
ALIASED_FREQUENCIES = (0.5, 0.9)
WARM_UP_TIME = 600.0
# An IMU takes its gyro's reading for the bias once it has turned slower than this, in rad/s, for this many seconds.
IMU_REST_RATE, IMU_REST_TIME = 0.03, 2.0
# Of the reported heading's errors, in seconds.
WANDER_PERIODS = (45.0, 75.0)
SWELL_TIME = 8.0
SETTLING_TIMES = (5.0, 20.0)


@dataclasses.dataclass
class ImuReadings:
    accelerations: Array
    angular_velocities: Array
    orientations_xyzw: Array | None
    drawn: dict[str, object]
    """The errors that were drawn, for the labels."""


def read_imu(trace: Trace, profile: SensorProfile, steps: Array, rng: Generator) -> ImuReadings:
    """At these fractional physics steps."""
    mounting, times = Rotation.from_rotvec(rng.normal(0, profile.imu_mounting, 3)), steps * trace.step
    smoothing = profile.imu_smoothing / (profile.imu_timing.refresh_rate or profile.imu_timing.rate) / trace.step
    forces, rates = (exact @ mounting.as_matrix() for exact in (trace.imu_acceleration, trace.imu_angular_velocity))
    felt = (forces - np.median(forces, axis=0)) @ rng.normal(0, profile.gyro.force_sensitivity, (3, 3))
    accelerations, accelerometer_bias, _ = _read_inertial(trace, forces, profile.accelerometer, smoothing, steps, rng)
    turn_rates, gyro_bias, gyro_axes = _read_inertial(trace, rates + felt, profile.gyro, smoothing, steps, rng)

    drawn: dict[str, object] = {}
    summed_errors, exact_rates = np.zeros_like(turn_rates), interpolate(rates, steps)
    if profile.gyro.warm_up:
        change = profile.gyro.warm_up * rng.uniform(0.5, 1, 3) * rng.choice([-1, 1], 3)
        warm_up = np.outer(-np.expm1(-times / WARM_UP_TIME), change)
        turn_rates, gyro_bias = turn_rates + warm_up, gyro_bias + warm_up.mean(axis=0)
        drawn["gyro_warm_up"] = change.tolist()
        summed_errors += warm_up - warm_up[_last_rest(trace, steps)]
    drawn |= {"accelerometer_bias": accelerometer_bias.tolist(), "gyro_bias": gyro_bias.tolist()}
    if profile.orientation is None:
        return ImuReadings(accelerations, turn_rates, None, drawn)
    if profile.orientation.shares_gyro_scale:
        summed_errors += exact_rates @ gyro_axes - exact_rates
    if profile.orientation.sums_gyro:
        summed_errors = turn_rates - exact_rates
    orientations = _read_orientation(trace, profile.orientation, steps, rng) * mounting
    return ImuReadings(accelerations, turn_rates, _integrating(orientations, summed_errors, times).as_quat(), drawn)


def through_worn_imu(trace: Trace, wear: Wear) -> Trace:
    """The trace as an IMU has it that is askew, wrongly scaled and low-passed, and has no other error."""
    step, rows = trace.step, np.arange(len(trace.imu_acceleration))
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
    width = round(IMU_REST_TIME / trace.step)
    rates = np.linalg.norm(trace.imu_angular_velocity, axis=1)
    resting = maximum_filter1d(rates, width, origin=(width - 1) // 2)[steps.astype(int)] < IMU_REST_RATE
    return np.asarray(np.maximum.accumulate(resting * np.arange(len(steps))))


def _activity(trace: Trace) -> Array:
    """How hard the robot shakes its IMU, about 1 on average: a hum, and more while the joints move."""
    speeds = np.linalg.norm(trace.joint_velocities, axis=1, keepdims=True)
    return np.asarray(0.3 + 0.7 * speeds / max(speeds.mean(), 0.1))


def _read_inertial(
    trace: Trace, exact: Array, errors: InertialErrors, smoothing_steps: float, steps: Array, rng: Generator
) -> tuple[Array, Array, Array]:
    """The readings, their mean bias, and the matrix of their scales."""
    step = trace.step
    if errors.vibration:
        pitch = min(math.exp(rng.uniform(*np.log(VIBRATION_BAND))), 0.3 / step)
        band = signal.butter(2, (0.7 * pitch, 1.4 * pitch), "bandpass", fs=1 / step, output="sos")
        ringing = signal.sosfilt(band, _activity(trace) * rng.normal(size=exact.shape), axis=0)
        exact = exact + ringing * errors.vibration / ringing.std()
    if smoothing_steps:
        # Without delay: the truth is on the IMU's clock, so a filter's delay is part of the joints' lag.
        exact = gaussian_filter1d(exact, smoothing_steps, axis=0, mode="nearest")
    elapsed = np.diff(steps, prepend=steps[0])[:, None] * step
    walk = np.cumsum(rng.normal(0, errors.bias_walk, (len(steps), 3)) * np.sqrt(elapsed), axis=0)
    bias = rng.normal(0, errors.bias, 3) + errors.steady_bias * rng.choice([-1, 1], 3) + walk
    axes = rng.normal(0, errors.cross_axis, (3, 3))
    np.fill_diagonal(axes, rng.normal(1, errors.scale, 3) + errors.steady_scale * rng.choice([-1, 1], 3))
    phases = math.tau * (rng.uniform(*ALIASED_FREQUENCIES) * steps[:, None] * step + rng.random(3))
    noise = per_reading(steps, errors.noise, 3, rng) + errors.aliased * np.sin(phases)
    return interpolate(exact, steps) @ axes + bias + noise, bias.mean(axis=0), axes


def _read_orientation(trace: Trace, errors: OrientationErrors, steps: Array, rng: np.random.Generator) -> Rotation:
    step = trace.step
    times = steps * step
    knots = np.arange(-TILT_PERIOD * rng.uniform(1, 2), times[-1] + 2 * TILT_PERIOD, TILT_PERIOD)
    tilt = CubicSpline(knots, rng.normal(0, errors.tilt, (len(knots), 3)) * [1, 1, 0])(times)
    if math.isfinite(errors.lean_time):
        force_world = Rotation.from_quat(trace.imu_orientation_xyzw).apply(trace.imu_acceleration)
        # The rotation that would stand the specific force upright.
        lean = np.cross(force_world, [0, 0, 1 / GRAVITY])
        tilt += interpolate(low_pass(lean, errors.lean_time / step), steps)
    yaw = rng.uniform(-math.pi, math.pi) + _heading_errors(errors, times, rng)
    exact = Rotation.from_quat(interpolate_quaternions(trace.imu_orientation_xyzw, steps))
    return Rotation.from_rotvec(np.outer(yaw, [0, 0, 1])) * Rotation.from_rotvec(tilt) * exact


def _heading_errors(errors: OrientationErrors, times: Array, rng: Generator) -> Array:
    shapes = (
        errors.steady_drift * times,
        errors.wander * np.sin(math.tau * (times / rng.uniform(*WANDER_PERIODS) + rng.random())),
        errors.swell * np.exp(-(((times - rng.uniform(0.2, 0.6) * times[-1]) / SWELL_TIME) ** 2)),
        errors.settling * np.exp(-times / rng.uniform(*SETTLING_TIMES)),
    )
    return np.asarray(rng.normal(0, errors.yaw_drift) * times + rng.choice([-1, 1], len(shapes)) @ np.array(shapes))
