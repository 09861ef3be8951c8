"""After Legolas (Wasserman et al., CoRL 2024): a network regresses each step, with no filter and no kinematics."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.paper import joint_features
from focus_odometry.estimation.paper.inputs import PaperInputs
from focus_odometry.lab.baselines.network import run_in_blocks
from focus_odometry.resources import resource_path

SHIPPED_LEGOLAS = resource_path("models/legolas.onnx")
LAYOUT = "legolas/1"
FEATURE_COUNT = joint_features.FEATURE_COUNT + 3


def upright_rotations(robot: Robot, inputs: list[PaperInputs]) -> Array:
    """From the body's axes (forward, left, up) to `odom`, for each frame."""
    return np.asarray(np.array([now.rotation for now in inputs]) @ robot.upright_axes)


def legolas_features(robot: Robot, inputs: list[PaperInputs]) -> Array:
    """The inputs of the paper's network, then the vertical in the body's axes."""
    features = joint_features.JointFeatures(robot)
    return np.hstack([[features.step(now.frame) for now in inputs], upright_rotations(robot, inputs)[:, 2]])


def legolas_positions(robot: Robot, inputs: list[PaperInputs]) -> Array:
    """The IMU's. The steps are chained with the attitude that every baseline gets."""
    velocities_body = run_in_blocks(SHIPPED_LEGOLAS, LAYOUT, legolas_features(robot, inputs))
    steps = FRAME_PERIOD * np.einsum("nij,nj->ni", upright_rotations(robot, inputs), velocities_body)
    steps[0] = inputs[0].starting_position()
    return np.asarray(steps.cumsum(axis=0))
