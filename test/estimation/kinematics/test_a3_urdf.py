"""The shipped URDF against forward kinematics computed from the maker's figures."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.resources import resource_path

JOINTS = [
    f"{side}_{joint}_joint"
    for side in ("left", "right")
    for joint in ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
]
# Joint angles, then each sole's position and roll, pitch and yaw in pelvis_link.
CASES = {
    "zero": ([0.0] * 12, [[0.04, 0.122983, -1.074476], [0.0389, -0.122983, -1.074476]], [[0, 0, 0], [0, 0, 0]]),
    "default_stand": (
        [-0.1311, 0.0056, -0.0348, 0.2468, -0.1204, -0.0078, -0.1311, -0.0056, 0.0348, 0.2468, -0.1204, 0.0078],
        [[0.042332, 0.129155, -1.068145], [0.041242, -0.129118, -1.068284]],
        [[1.0e-06, -1.6e-05, 2.5e-05], [-1.0e-06, -1.6e-05, -2.5e-05]],
    ),
    "asymmetric": (
        [-0.6, 0.15, 0.3, 1.1, -0.4, -0.1, 0.35, -0.2, -0.25, 0.5, 0.2, 0.15],
        [[0.079665, 0.07718, -0.952885], [-0.463584, -0.253859, -0.915392]],
        [[-0.183631, 0.120645, 0.469486], [-0.289256, 0.944829, -0.451061]],
    ),
}


@pytest.fixture(scope="module")
def robot():
    urdf = resource_path("urdf/a3_ultra.urdf").read_text()
    return Robot(urdf, "pelvis_link", "imu_in_pelvis_Link", "left_sole", "right_sole")


@pytest.mark.parametrize("case", CASES)
def test_soles_are_where_the_makers_figures_put_them(robot, case):
    angles, positions, roll_pitch_yaw = CASES[case]
    poses = robot.poses(np.array([angles[JOINTS.index(name)] for name in robot.joint_names]))
    assert (poses.foot_positions - poses.base_position) @ poses.base_rotation == pytest.approx(
        np.array(positions), abs=2e-6
    )
    rotations = Rotation.from_matrix(poses.base_rotation.T @ poses.foot_rotations)
    assert rotations.as_euler("xyz") == pytest.approx(np.array(roll_pitch_yaw), abs=2e-6)


def test_mass_and_imu_lever_arm(robot):
    assert robot.mass == pytest.approx(60.007, abs=1e-3)
    assert robot.poses(np.zeros(12)).base_position == pytest.approx([-0.00437, 0.0, 0.21165])
