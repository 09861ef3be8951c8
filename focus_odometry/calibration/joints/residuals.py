"""What a planted sole must not do, as equations that are linear in the legs' errors.

Over a short span it neither turns, by the gyro and the joints, nor accelerates, by the accelerometer and the joints.
Neither needs the robot's velocity, so neither needs the legs to be right already.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.joint_give import give_terms
from focus_odometry.estimation.kinematics.robot import Robot

# Every second frame is used, and differences span two of those: 80 ms, long beside noise and short beside a stance.
STRIDE, SPAN = 2, 2
# Batches that overlap by so many frames lose no span.
OVERLAP = STRIDE * (2 * SPAN + 2) - 1
# Beside the joints' errors: the IMU's mount (3), the lag, and how far a sole sinks under the robot's weight.
OTHERS = 5
# In rad/s. In a stiller leg the sensors' noise is all there is to see.
EXCITED_SPEED = 0.2
# A sole bears the robot if its kinematics err by less than the first, in metres a frame. On legs that are far off,
# it also does if it is within the second of the lower sole, and errs by less than the third times the other's error.
BEARING_ERROR, BEARING_HEIGHT, BEARING_RATIO = 7e-4, 0.015, 3.0
# Under this share of its weight, the robot is in flight.
LEAST_LIFT = 0.3


class LegSample(NamedTuple):
    """One frame."""

    link_angles: Array
    encoder_angles: Array
    efforts: Array
    rotation: Array
    """From the IMU's axes to the world's."""
    velocity_step: Array
    position_step: Array
    sole_errors: list[float]
    """By the network."""


class Residuals(NamedTuple):
    """Spans x 6: three of acceleration, three of turn. With the right errors, `values + rows @ errors` is zero."""

    values: Array
    rows: Array
    """In the order of `LeastSquares.values`."""
    instruments: Array
    """The columns of the give again, from the efforts just before and after."""


def planted_residuals(
    robot: Robot, legs: CalibratedLegs, samples: list[LegSample], peak_effort: float
) -> Residuals | None:
    """Of consecutive frames. None where the legs show nothing."""
    angles, encoders, efforts, rotations, velocity_steps, position_steps, errors = map(
        np.array, zip(*samples, strict=True)
    )
    used = np.arange(STRIDE, len(samples) - STRIDE, STRIDE)
    speeds = (angles[used + 1] - angles[used - 1]) / (2.0 * FRAME_PERIOD)
    is_excited = np.abs(speeds[SPAN:-SPAN]).max(axis=1, initial=0.0) > EXCITED_SPEED
    if not is_excited.any():
        return None
    path = (position_steps + FRAME_PERIOD * (velocity_steps.cumsum(axis=0) - velocity_steps)).cumsum(axis=0)[used]
    lift, errors = 1.0 + velocity_steps[used, 2:] / (GRAVITY * FRAME_PERIOD), errors[used]
    rotations = rotations[used] @ legs.to_imu
    offsets, soles, jacobians = _kinematics(robot, angles[used], rotations)

    is_low = offsets[..., 2] - offsets[..., 2].min(axis=1, keepdims=True) < BEARING_HEIGHT
    bears = (errors < BEARING_ERROR) | is_low & (errors <= BEARING_RATIO * errors[:, ::-1]) & (lift > LEAST_LIFT)
    first, foot = np.nonzero(sliding_window_view(bears, 2 * SPAN + 1, axis=0).all(axis=-1) & is_excited[:, None])
    if not len(first):
        return None

    # The columns of `OTHERS`, then the sole's pose as it would be without any calibration.
    columns, axes = np.zeros((len(used), 2, 6, OTHERS + 1)), (rotations @ robot.upright_axes)[:, None]
    columns[:, :, :3, :3] = (
        offsets[..., _NEXT, None] * axes[:, :, _LAST] - offsets[..., _LAST, None] * axes[:, :, _NEXT]
    )
    columns[:, :, 3:, :3] = -axes
    columns[..., 3] = (jacobians @ speeds[:, None, :, None])[..., 0]
    columns[:, :, 2, 4] = lift * bears / bears.sum(axis=1, keepdims=True).clip(1)
    columns[..., 5] = (jacobians @ (encoders - angles)[used, None, :, None])[..., 0] - columns[..., :3].dot(legs.mount)
    columns[:, :, :3, 5] += offsets + path[:, None]

    times = first[:, None] + (0, SPAN, 2 * SPAN)
    columns = (columns[times, foot[:, None]] * _DIFFERENCES).sum(axis=1)
    turns = soles[times[:, 2], foot] @ soles[times[:, 1], foot].swapaxes(1, 2)
    columns[:, 3:, 5] += (turns[:, _LAST, _NEXT] - turns[:, _NEXT, _LAST]) / 2.0
    by_angle, terms = -jacobians[times, foot[:, None]] * _DIFFERENCES, give_terms(efforts, peak_effort)
    both = np.concatenate((terms[used], (terms[used - STRIDE] + terms[used + STRIDE]) / 2.0), axis=1)[times]
    give, instruments = np.split(
        (by_angle[:, :, :, None] * both[:, :, None]).sum(axis=1).reshape(len(first), 6, -1), 2, 2
    )
    rows = np.concatenate((give, by_angle.sum(axis=1), columns[..., :OTHERS]), axis=2)
    if robot.has_point_feet:
        rows[:, 3:] = instruments[:, 3:] = columns[:, 3:] = 0.0
    return Residuals(columns[..., OTHERS], rows, instruments)


def _kinematics(robot: Robot, angles: Array, rotations: Array) -> tuple[Array, Array, Array]:
    """The soles' offsets, rotations and Jacobians, in the world's axes."""
    poses, jacobians = zip(*map(robot.poses_and_jacobians, angles), strict=True)
    turned = rotations[:, None, None] @ np.reshape(jacobians, (len(angles), 2, 2, 3, -1))
    return (
        np.array([each.foot_positions for each in poses]) @ rotations.swapaxes(1, 2),
        rotations[:, None] @ np.array([each.foot_rotations for each in poses]),
        turned.reshape(len(angles), 2, 6, -1),
    )


# Over three instants: the second difference of a position, and the first of a rotation.
_DIFFERENCES = np.repeat([[1.0, 0.0], [-2.0, -1.0], [1.0, 1.0]], 3, axis=1)[..., None]
# The axes after each, for cross products.
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
