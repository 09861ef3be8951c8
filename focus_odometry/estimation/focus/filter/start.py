"""The filter's first state, its state after a long gap, and the way of a `Calibration` in and out."""

import math
from typing import Any

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import SIZE, State
from focus_odometry.estimation.focus.measurements.sole_yaws import FIRST_SLIP
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Poses, Robot

# Standard deviations at the start, in SI units.
START_POSITION, START_YAW = 3e-3, 1e-3
START_VELOCITY = 1.0
START_TILT, START_REPORTED_TILT, START_STILL_TILT = 0.15, 0.03, 0.008
START_ACCELEROMETER_BIAS = 0.07
START_AHRS_SCALE = 8e-4
# The fields of `Calibration` that are states: the block, and the deviation where none is given.
CALIBRATED: dict[str, tuple[slice | int, float]] = {
    "gyro_bias": (block.GYRO_BIAS, 0.004),
    "accelerometer_bias": (block.ACCELEROMETER_BIAS, START_ACCELEROMETER_BIAS),
    "gyro_scale_error": (block.GYRO_SCALE, 0.006),
    "reported_yaw_drift": (block.AHRS_DRIFT, 1e-4),
    "joint_lag": (block.JOINT_LAG, 0.008),
    "leg_scale_error": (block.LEG_SCALE, 0.001),
    "imu_tilt": (block.MOUNT_TILT, math.radians(1.7)),
    "sole_tilts": (block.SOLE_TILTS, math.radians(2.5)),
}
# One frame of the accelerometer shows gravity if it is this near the likelier guess, or if all is this still.
STEEPEST_START = math.radians(12.0)
STILL_FORCE, STILL_TURN_RATE, STILL_JOINT_SPEED = 0.03, 0.05, 0.2


def first_state(
    position: Array, rotation: Array, calibration: Calibration, stride_errors: tuple[float, float, float]
) -> State:
    """Call `forget_motion` on it."""
    values, deviations = np.zeros(SIZE), np.zeros(SIZE)
    values[block.POSITION] = position
    deviations[block.POSITION], deviations[block.YAW] = START_POSITION, START_YAW
    deviations[block.STRIDE], deviations[block.YAW_SLIP] = stride_errors, FIRST_SLIP
    deviations[block.AHRS_SCALE] = START_AHRS_SCALE
    for name, (where, deviation) in CALIBRATED.items():
        values[where], deviations[where] = getattr(calibration, name), calibration.sigmas.get(name, deviation)
    return State(rotation, values, np.diag(deviations**2))


def calibrated_states(state: State) -> tuple[dict[str, Any], dict[str, Array]]:
    """Those fields of `Calibration`, and their sigmas."""
    values, deviations = state.values.copy(), np.sqrt(state.variances)
    return (
        {name: values[where] for name, (where, _) in CALIBRATED.items()},
        {name: deviations[where] for name, (where, _) in CALIBRATED.items()},
    )


def forget_motion(state: State, poses: Poses, tilt_deviation: float) -> None:
    """Keep the place, the heading and the hardware's errors."""
    state.velocity[:] = 0.0
    state.soles[:] = poses.foot_positions.dot(state.rotation.T)
    state.reinitialise(block.TILT, tilt_deviation)
    state.reinitialise(block.VELOCITY, START_VELOCITY)
    state.reinitialise(slice(block.SOLES.start, block.YAW_LANDMARKS.stop))


def guess_up(frame: Frame, poses: Poses, robot: Robot) -> tuple[Array, float]:
    """In the IMU's axes, with its deviation. In mid-stride one frame of the accelerometer can point anywhere."""
    if frame.orientation is not None:
        return frame.orientation[2], START_REPORTED_TILT
    force = frame.velocity_delta / (GRAVITY * FRAME_PERIOD)
    size = float(np.linalg.norm(force))
    if (
        abs(size - 1.0) < STILL_FORCE
        and np.linalg.norm(frame.angular_velocity) < STILL_TURN_RATE
        and np.abs(frame.joint_velocities).max() < STILL_JOINT_SPEED
    ):
        return force, START_STILL_TILT
    trunk_up = robot.upright_axes[:, 2]
    lower_sole_up = poses.foot_rotations[int(np.argmin(poses.foot_positions @ trunk_up)), :, 2]
    likelier = trunk_up if robot.has_point_feet else max(lower_sole_up, trunk_up, key=lambda up: float(force @ up))
    return force if force @ likelier > math.cos(STEEPEST_START) * size else likelier, START_TILT
