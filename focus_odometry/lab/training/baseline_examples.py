"""What the learned baselines see and are judged on, with one row a frame."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.motion import imu_noise
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.paper.inputs import PaperInputMaker, PaperInputs
from focus_odometry.estimation.rotations import about_z, yaw_of
from focus_odometry.lab.baselines import coco, legolas
from focus_odometry.lab.training.examples import Example, TruePath
from focus_odometry.recordings.episodes.episode import Truth


def legolas_example(robot: Robot, frames: list[Frame], truth: Truth) -> Example:
    inputs, velocities = _inputs_and_velocities(robot, frames, truth)
    example = {
        "inputs": legolas.legolas_features(robot, inputs)[1:],
        "velocity": np.einsum("ni,nij->nj", velocities, legolas.upright_rotations(robot, inputs)[1:]),
    }
    return {name: rows.astype(np.float32) for name, rows in example.items()}


def coco_example(robot: Robot, frames: list[Frame], truth: Truth) -> Example:
    inputs, velocities = _inputs_and_velocities(robot, frames, truth)
    points, rotations = coco.contact_points(inputs), np.array([now.rotation for now in inputs])
    # The gyro turns the legs within a frame: a step in the attitude's error is no motion of a foot.
    turned = rotations[:-1] @ np.array([frame.rotation_delta for frame in frames[1:]])
    offset_steps = points[1:] @ turned.swapaxes(1, 2) - points[:-1] @ rotations[:-1].swapaxes(1, 2)
    gained = np.array([now.velocity_change for now in inputs[1:]])
    early = np.array([now.position_change for now in inputs[1:]]) / FRAME_PERIOD
    # By the IMU, a frame's mean velocity exceeds the last one's by this much.
    imu_changes = gained[:-1] + np.diff(early, axis=0)
    example = {
        "level_axes": coco.level_axes(robot, inputs)[1:],
        "point_velocities": velocities[:, None] + offset_steps / FRAME_PERIOD,
        "imu_errors": np.vstack([np.zeros(3), imu_changes - np.diff(velocities, axis=0)]),
        "imu_noise": np.array([imu_noise(frame)[0] for frame in frames[1:]]),
    }
    features = coco.coco_features(robot, inputs)[1:].astype(np.float16)
    return {"inputs": features} | {name: rows.astype(np.float32) for name, rows in example.items()}


def _inputs_and_velocities(robot: Robot, frames: list[Frame], truth: Truth) -> tuple[list[PaperInputs], Array]:
    """The IMU's true mean velocity over each frame but the first, turned to the heading that the sensors give."""
    maker = PaperInputMaker(robot)
    inputs = [maker.step(frame) for frame in frames]
    positions, rotations = TruePath(truth, frames).of_imu([now.poses for now in inputs])
    to_odom = [about_z(yaw_of(now.rotation.dot(true.T))) for now, true in zip(inputs, rotations, strict=True)]
    return inputs, np.einsum("nij,nj->ni", to_odom[1:], np.diff(positions, axis=0)) / FRAME_PERIOD
