"""Carrying the state and its covariance over one frame."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import SIZE, State
from focus_odometry.estimation.focus.motion import GRAVITY_POSITION_STEP, world_steps
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.rotations import from_rotation_vector, skew

# Random walks, in SI units after one second.
GYRO_BIAS_WALK = 1e-5
ACCELEROMETER_BIAS_WALK = 6e-4
AHRS_YAW_WALK = 5e-5
# An IMU learns its own bias at rest, so its heading may drift at another rate after each rest.
RESTING_AHRS_DRIFT_WALK = 5e-6
# Errors that repeat with every step last as long as the gait and the floor do: in metres, and in seconds.
STRIDE_LENGTH, YAW_SLIP_TIME = 100.0, 50.0
# Those cancel on the way back. Each step's own error does not, and sums to this many metres after one metre.
STEP_WALK = 2.5e-3
# A floor's height strays from a plane by this after one metre.
FLOOR_WALK = 3e-4
# Only a lasting turn tells the accelerometer's bias from a tilt. The sway of a gait seems to as well, but the
# legs' errors keep time with it. So the bias is seen through a rotation that stays put within this many radians.
SWAY = 0.15


class ImuStep(NamedTuple):
    """One frame of the IMU, less its known errors and gravity, in the world's axes."""

    rotation: Array
    """At the frame's end."""
    velocity_step: Array
    position_step: Array
    """Beyond what the velocity at the frame's start gives."""
    yaw_step: float


class ProcessNoise(NamedTuple):
    """What changes from frame to frame. Deviations are over one frame, unless they say otherwise."""

    velocity: float
    rotation: float
    sole_steps: Array
    """How far each sole is known to have moved, by rolling."""
    sole_variances: list[float]
    """Of the motion beyond that, for `SOLES` and `SOLE_YAWS`."""
    slip_speeds: tuple[float, float]
    """The standard deviation to which `SLIP` tends, level and vertical, in m/s,"""
    slip_time: float
    """and in how many seconds."""
    stride_errors: tuple[float, float, float]
    """The same for `STRIDE`."""
    yaw_slip: float
    is_stationary: bool
    lag_walk: float
    """After one second."""


def imu_step(state: State, frame: Frame, rotation: Array) -> ImuStep:
    """`rotation` is the IMU's at the frame's start."""
    values = state.values
    (bx, by, bz), (ux, uy, uz) = values[block.GYRO_BIAS].tolist(), rotation[2].tolist()
    wx, wy, wz = frame.angular_velocity.tolist()
    yaw_step = (ux * (wx - bx) + uy * (wy - by) + uz * (wz - bz)) * FRAME_PERIOD
    more = values.item(block.GYRO_SCALE) * yaw_step
    mend = from_rotation_vector(
        more * ux - bx * FRAME_PERIOD, more * uy - by * FRAME_PERIOD, more * uz - bz * FRAME_PERIOD
    )
    bias_step = values[block.ACCELEROMETER_BIAS] * FRAME_PERIOD
    return ImuStep(
        rotation.dot(frame.rotation_delta).dot(mend),
        *world_steps(rotation, frame.velocity_delta - bias_step, frame.position_delta - bias_step * (FRAME_PERIOD / 2)),
        yaw_step,
    )


class Propagation:
    def __init__(self, rotation: Array, upright_axes: Array) -> None:
        self.transition = _constant_transition()
        """F, as of the last frame."""
        self._tilt_axes = upright_axes[:, :2].copy()
        self._usual_rotation = rotation * -FRAME_PERIOD
        self._noise_reach = np.zeros((SIZE, 6))
        self._variances = np.zeros(SIZE)
        self._variances[block.GYRO_BIAS] = GYRO_BIAS_WALK**2 * FRAME_PERIOD
        self._variances[block.ACCELEROMETER_BIAS] = ACCELEROMETER_BIAS_WALK**2 * FRAME_PERIOD
        self._variances[block.AHRS_YAW] = AHRS_YAW_WALK**2 * FRAME_PERIOD

    def step(self, state: State, imu: ImuStep, noise: ProcessNoise) -> None:
        step = state.velocity * FRAME_PERIOD + imu.position_step
        state.rotation = imu.rotation
        state.position += step
        state.velocity += imu.velocity_step
        state.soles += noise.sole_steps - step
        self._linearise(state, imu, noise, step)
        carried = self.transition[:, block.LINEAR].dot(state.values[block.LINEAR])
        state.values[block.LINEAR] = 0.0
        state.values += carried

        transition, reach = self.transition, self._noise_reach
        # The IMU's noise acts as a bias that lasts one frame, and alike on all axes.
        np.multiply(transition[_MOVED, block.GYRO_BIAS], noise.rotation / FRAME_PERIOD, out=reach[_MOVED, :3])
        np.multiply(_ACCELERATION_REACH, noise.velocity, out=reach[: block.SOLES.stop, 3:])
        covariance = transition.dot(state.covariance).dot(transition.T)
        covariance += reach.dot(reach.T)
        np.add(covariance, covariance.T, out=state.covariance)
        state.covariance *= 0.5
        state.variances += self._variances

    def _linearise(self, state: State, imu: ImuStep, noise: ProcessNoise, step: Array) -> None:
        transition, variances, turned = self.transition, self._variances, state.rotation * -FRAME_PERIOD
        x, y, z = step.tolist()
        way = math.hypot(x, y)

        transition[block.POSITION, block.ATTITUDE] = skew((-x, -y, GRAVITY_POSITION_STEP[2] - z))
        transition[block.ATTITUDE, block.GYRO_BIAS] = turned
        transition[block.YAW_LANDMARKS, block.GYRO_BIAS] = -turned[2]
        # Only the level part: the soles' errors differ from left to right, which would pass for a turn.
        levers = state.velocity_and_soles.dot(_LEVEL_CROSS_PRODUCTS).reshape(9, 3)
        transition[block.VELOCITY_AND_SOLES, block.GYRO_BIAS] = levers.dot(turned)
        sway = turned - self._usual_rotation
        angle = math.sqrt(0.5 * np.vdot(sway, sway)) / FRAME_PERIOD
        if angle > SWAY:
            self._usual_rotation += sway * (1.0 - SWAY / angle)
        transition[: block.SOLES.stop, block.ACCELEROMETER_BIAS] = _ACCELERATION_REACH.dot(self._usual_rotation)
        transition[block.YAW, block.GYRO_SCALE] = transition[block.AHRS_YAW, block.AHRS_SCALE] = imu.yaw_step
        transition[block.AHRS_YAW, block.GYRO_SCALE] = -imu.yaw_step
        transition[block.FLOOR_HEIGHTS, block.FLOOR_SLOPE] = x, y

        # Legs that are turned from the IMU, or too long, take every step turned or too long.
        (forward_x, left_x), (forward_y, left_y), _ = state.rotation.dot(self._tilt_axes).tolist()
        transition[block.HEIGHT, block.MOUNT_TILT] = x * forward_y - y * forward_x, x * left_y - y * left_x
        transition[block.POSITION, block.LEG_SCALE] = step
        transition[block.POSITION, block.STRIDE] = (x, -y, 0.0), (y, x, 0.0), (0.0, 0.0, way)
        renewed, slip_kept = way / STRIDE_LENGTH, math.exp(-FRAME_PERIOD / noise.slip_time)
        transition.ravel()[:: SIZE + 1][_FADING] = (1.0 - renewed,) * 3 + (slip_kept,) * 3

        variances[block.SOLES.start : block.SOLE_YAWS.stop] = noise.sole_variances
        variances[block.POSITION.start : block.HEIGHT] = STEP_WALK**2 * way
        variances[block.FLOOR_HEIGHTS] = FLOOR_WALK**2 * way
        variances[block.AHRS_DRIFT] = noise.is_stationary * RESTING_AHRS_DRIFT_WALK**2 * FRAME_PERIOD
        variances[block.JOINT_LAG] = noise.lag_walk**2 * FRAME_PERIOD
        variances[block.YAW_SLIP] = 2.0 * noise.yaw_slip**2 * FRAME_PERIOD / YAW_SLIP_TIME
        variances[block.STRIDE] = [2.0 * renewed * deviation**2 for deviation in noise.stride_errors]
        level, vertical = ((1.0 - slip_kept**2) * speed**2 for speed in noise.slip_speeds)
        variances[block.SLIP] = level, level, vertical


_MOVED = slice(0, block.YAW_LANDMARKS.stop)
_FADING = slice(block.STRIDE.start, block.SLIP.stop)
# Times a vector, the rows of its cross-product matrix, without the column of the vertical.
_LEVEL_CROSS_PRODUCTS = np.array([skew(axis) * (1.0, 1.0, 0.0) for axis in np.eye(3)]).reshape(3, 9)
# How an error in the velocity gained over a frame reaches the position, attitude, velocity and both soles.
_ACCELERATION_REACH = np.kron(
    [[0.5 * FRAME_PERIOD], [0.0], [1.0], [-0.5 * FRAME_PERIOD], [-0.5 * FRAME_PERIOD]], np.eye(3)
)


def _constant_transition() -> Array:
    transition = np.eye(SIZE)
    transition[block.POSITION, block.VELOCITY] = transition[block.POSITION, block.SLIP] = np.eye(3) * FRAME_PERIOD
    transition[block.SOLES, block.VELOCITY] = np.tile(np.eye(3), (2, 1)) * -FRAME_PERIOD
    transition[block.AHRS_YAW, block.AHRS_DRIFT] = transition[block.SOLE_YAWS, block.YAW_SLIP] = FRAME_PERIOD
    transition[block.YAW_SLIP, block.YAW_SLIP] = 1.0 - FRAME_PERIOD / YAW_SLIP_TIME
    # A tilted estimate mistakes part of gravity for acceleration.
    tilt_to_velocity = skew((0.0, 0.0, -GRAVITY * FRAME_PERIOD))
    transition[block.VELOCITY_AND_SOLES, block.ATTITUDE] = (
        _ACCELERATION_REACH[block.VELOCITY_AND_SOLES] @ tilt_to_velocity
    )
    return transition
