"""What a planted sole must not do, as equations that are linear in the legs' errors.

Over a short span it neither turns, by the gyro and the joints, nor accelerates, by the accelerometer and the joints.
Neither needs the robot's velocity, so neither needs the legs to be right already.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.joint_give import give_terms
from focus_odometry.estimation.kinematics.robot import Robot

# Every second frame is used, and differences span two of those: 80 ms, long beside noise and short beside a stance.
STRIDE, SPAN = 2, 2
OVERLAP = STRIDE * (2 * SPAN + 2) - 1
"""Batches that overlap by so many frames lose no span."""
OTHERS = 5
"""The unknowns beside the joints' errors: the IMU's mount (3), the lag, and how far a sole sinks under the robot."""
# In rad/s. In a stiller leg the sensors' noise is all there is to see.
EXCITED_SPEED = 0.2
# A sole bears the robot if its kinematics err by less than the first, in metres a frame. On legs that are far off,
# it also does if it is within the second of the lower sole, and errs by less than the third times the other's error.
BEARING_ERROR, BEARING_HEIGHT, BEARING_RATIO = 7e-4, 0.015, 3.0
# Under this share of its weight, the robot is in flight.
LEAST_LIFT = 0.3


class LegSample(NamedTuple):
    """One frame, or with a row for each, a batch of consecutive frames."""

    link_angles: Array
    encoder_angles: Array
    efforts: Array
    """In the unit that they are reported in."""
    rotation: Array
    """From the IMU's axes to the world's."""
    velocity_step: Array
    position_step: Array
    sole_errors: ArrayLike
    """The network's standard deviation of each sole's level step."""


class Soles(NamedTuple):
    """Every `STRIDE`-th frame x 2 soles, in the world's axes."""

    offsets: Array
    """From the IMU."""
    rotations: Array
    jacobians: Array


class Residuals(NamedTuple):
    """Spans x 6: three of acceleration, three of turn. With the right errors, `values + rows @ errors` is zero."""

    values: Array
    rows: Array
    """The columns are each term of the give for each joint, the joints' zeros, and `OTHERS`."""
    instruments: Array
    """The columns of the give again, from the efforts just before and after."""


def is_excited(batch: LegSample) -> bool:
    return bool(np.abs(np.diff(batch.link_angles[::STRIDE], axis=0)).max() > EXCITED_SPEED * STRIDE * FRAME_PERIOD)


def soles_of(robot: Robot, legs: CalibratedLegs, batch: LegSample) -> Soles:
    poses, jacobians = zip(*map(robot.poses_and_jacobians, batch.link_angles[_USED]), strict=True)
    rotations = batch.rotation[_USED] @ legs.to_imu
    turned = rotations[:, None, None] @ np.reshape(jacobians, (len(poses), 2, 2, 3, -1))
    return Soles(
        np.array([each.foot_positions for each in poses]) @ rotations.swapaxes(1, 2),
        rotations[:, None] @ np.array([each.foot_rotations for each in poses]),
        turned.reshape(len(poses), 2, 6, -1),
    )


def planted_residuals(
    robot: Robot, legs: CalibratedLegs, batch: LegSample, soles: Soles, peak_effort: float
) -> Residuals | None:
    """None if no sole was planted under a leg that moved."""
    angles, encoders, efforts, rotations, velocity_steps, position_steps, errors = batch
    offsets, sole_rotations, jacobians = soles
    used = np.arange(len(angles))[_USED]
    speeds = (angles[used + 1] - angles[used - 1]) / (2.0 * FRAME_PERIOD)
    path = (position_steps + FRAME_PERIOD * (velocity_steps.cumsum(axis=0) - velocity_steps)).cumsum(axis=0)[_USED]
    lift, errors = 1.0 + velocity_steps[_USED, 2:] / (GRAVITY * FRAME_PERIOD), np.asarray(errors)[_USED]

    is_low = offsets[..., 2] - offsets[..., 2].min(axis=1, keepdims=True) < BEARING_HEIGHT
    bears = (errors < BEARING_ERROR) | is_low & (errors <= BEARING_RATIO * errors[:, ::-1]) & (lift > LEAST_LIFT)
    spans = np.arange(len(used) - 2 * SPAN)[:, None] + np.arange(2 * SPAN + 1)
    moves = np.abs(speeds[SPAN:-SPAN]).max(axis=1, keepdims=True) > EXCITED_SPEED
    first, foot = np.nonzero(bears[spans].all(axis=1) & moves)
    if not len(first):
        return None

    # The columns of `OTHERS`, then the sole's pose as it would be without any calibration.
    columns = np.zeros((len(used), 2, 6, OTHERS + 1))
    axes = (rotations[_USED] @ legs.to_imu.dot(robot.upright_axes))[:, None]
    columns[:, :, :3, :3] = (
        offsets[..., _NEXT, None] * axes[:, :, _LAST] - offsets[..., _LAST, None] * axes[:, :, _NEXT]
    )
    columns[:, :, 3:, :3] = -axes
    columns[..., 3] = (jacobians @ speeds[:, None, :, None])[..., 0]
    columns[:, :, 2, 4] = lift * bears / bears.sum(axis=1, keepdims=True).clip(1)
    columns[..., 5] = (jacobians @ (encoders - angles)[_USED, None, :, None])[..., 0] - columns[..., :3] @ legs.mount
    columns[:, :, :3, 5] += offsets + path[:, None]

    times = spans[first, ::SPAN]
    columns = (columns[times, foot[:, None]] * _DIFFERENCES).sum(axis=1)
    turns = sole_rotations[times[:, 2], foot] @ sole_rotations[times[:, 1], foot].swapaxes(1, 2)
    columns[:, 3:, 5] += (turns[:, _LAST, _NEXT] - turns[:, _NEXT, _LAST]) / 2.0
    planted = jacobians[times, foot[:, None]]
    terms = give_terms(efforts, np.gradient(encoders, FRAME_PERIOD, axis=0), peak_effort)
    # For each joint, the sum over the three instants of its effect times each of these factors.
    factors = terms[_USED], np.ones_like(terms[_USED, :1]), (terms[used - STRIDE] + terms[used + STRIDE]) / 2.0
    by_joint = (-planted * _DIFFERENCES).transpose(0, 3, 2, 1) @ np.hstack(factors)[times].transpose(0, 3, 1, 2)
    by_joint = by_joint.transpose(0, 2, 3, 1).reshape(len(first), 6, -1)
    rows, instruments = np.split(by_joint, [-terms[0].size], axis=2)
    rows = np.concatenate((rows, columns[..., :OTHERS]), axis=2)
    if robot.has_point_feet:
        rows[:, 3:] = instruments[:, 3:] = columns[:, 3:] = 0.0
    return Residuals(columns[..., OTHERS], rows, instruments)


_USED = slice(STRIDE, -STRIDE, STRIDE)
# Over three instants: the second difference of a position, and the first of a rotation.
_DIFFERENCES = np.repeat([[1.0, 0.0], [-2.0, -1.0], [1.0, 1.0]], 3, axis=1)[..., None]
# The axes after each, for cross products.
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
