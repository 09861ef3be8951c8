"""The inputs of the paper's network: the IMU and twelve leg joints, as they are."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import to_rotation_vector

LAYOUT = "joint-space/1"
FEATURE_COUNT = 30
WINDOW = 50


def leg_joint_names(robot: Robot) -> list[str]:
    """The left leg from the hip down, then the right."""
    return [name for leg in robot.leg_joints for name, in_leg in zip(robot.joint_names, leg, strict=True) if in_leg]


class JointFeatures:
    def __init__(self, robot: Robot) -> None:
        self._joints = np.array([robot.joint_names.index(name) for name in leg_joint_names(robot)])
        # Upright axes make the inputs the same however the IMU is turned.
        self._to_rates = robot.upright_axes / FRAME_PERIOD

    def step(self, frame: Frame) -> Array:
        """The frame's mean acceleration and angular velocity, then joint positions and velocities."""
        return np.concatenate(
            (
                frame.velocity_delta.dot(self._to_rates),
                np.dot(to_rotation_vector(frame.rotation_delta), self._to_rates),
                frame.joint_positions[self._joints],
                frame.joint_velocities[self._joints],
            ),
            dtype=np.float32,
        )
