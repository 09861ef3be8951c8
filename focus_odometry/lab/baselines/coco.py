"""After CoCo-InEKF (Baumgartner et al., arXiv:2605.15122): contact points that never leave the filter's state.

A network gives each point a full covariance of its velocity over the ground. Nothing switches a contact on or off.
"""

from dataclasses import astuple, dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus import features
from focus_odometry.estimation.focus.motion import frame_motion, world_steps
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.paper.inputs import PaperInputs
from focus_odometry.lab.baselines.invariant_filter import InvariantFilter, as_variants
from focus_odometry.lab.baselines.network import run_in_blocks
from focus_odometry.resources import resource_path

SHIPPED_COCO = resource_path("models/coco.onnx")
LAYOUT = f"coco/1 {features.LAYOUT}"
# A heel and a toe, in metres from each sole's frame. Weighing the two gives any point between them.
SOLE_POINTS = np.array([(-0.14, 0.0, 0.0), (0.14, 0.0, 0.0)])
POINT_COUNT = 2 * len(SOLE_POINTS)


@dataclass(frozen=True)
class CocoNoise:
    """One value, or one for each variant. `InvariantFilter` defines the first two."""

    gyro: float | Array
    imu_gain: float | Array
    contact_gain: float | Array
    """A factor on the network's standard deviations."""
    point_position: float | Array
    """The standard deviation of FK, in metres."""


def contact_points(inputs: list[PaperInputs]) -> Array:
    """Frames x points x 3, in the IMU's axes: the left foot's, then the right's."""
    positions = np.array([now.poses.foot_positions for now in inputs])
    rotations = np.array([now.poses.foot_rotations for now in inputs])
    return np.asarray(positions[:, :, None] + SOLE_POINTS @ rotations.swapaxes(2, 3)).reshape(len(inputs), -1, 3)


def coco_features(robot: Robot, inputs: list[PaperInputs]) -> Array:
    """Those of `focus`, which name no joint."""
    maker, rows = features.Features(), []
    for before, now in zip([inputs[0], *inputs], inputs, strict=False):
        frame, turned = now.frame, before.rotation.dot(now.frame.rotation_delta)
        steps = world_steps(before.rotation, frame.velocity_delta, frame.position_delta)
        motion = frame_motion(before.rotation, turned, *steps, before.poses, now.poses)
        level = features.level_axes(turned.dot(robot.upright_axes[:, 1]))
        rows.append(maker.step(frame, motion, frame.longest_joint_gap, level))
    return np.array(rows)


def level_axes(robot: Robot, inputs: list[PaperInputs]) -> Array:
    """From the axes of the features, which turn with the robot, to `odom`."""
    left = np.array([now.rotation for now in inputs]).dot(robot.upright_axes[:, 1])
    return np.asarray(Rotation.from_rotvec(np.outer(np.arctan2(-left[:, 0], left[:, 1]), (0, 0, 1))).as_matrix())


def velocity_covariances(robot: Robot, inputs: list[PaperInputs]) -> Array:
    """Frames x points x 3 x 3, in the axes of `odom`."""
    whitening = run_in_blocks(SHIPPED_COCO, LAYOUT, coco_features(robot, inputs))
    factors = level_axes(robot, inputs)[:, None] @ np.linalg.inv(whitening)
    return np.asarray(factors @ factors.swapaxes(2, 3))


def coco_poses(inputs: list[PaperInputs], covariances: Array, noise: CocoNoise) -> tuple[Array, Array]:
    """The IMU's positions and rotations, variants x frames x ..."""
    gyro, imu_gain, contact_gain, point_position = as_variants(*astuple(noise))
    points = contact_points(inputs)
    ekf = InvariantFilter(inputs[0], points[0], gyro, imu_gain)
    scale, variance = (FRAME_PERIOD * contact_gain[:, None, None]) ** 2, point_position**2
    joint, diagonal = np.zeros((POINT_COUNT, 3, POINT_COUNT, 3)), np.arange(POINT_COUNT)
    positions, rotations = [ekf.position], [ekf.rotation]
    for now, measured, covariance in zip(inputs[1:], points[1:], covariances[1:], strict=True):
        joint[diagonal, :, diagonal] = covariance
        ekf.predict(now, scale * joint.reshape(measured.size, -1))
        ekf.observe_points(measured, variance)
        positions.append(ekf.position)
        rotations.append(ekf.rotation)
    return np.stack(positions, axis=1), np.stack(rotations, axis=1)
