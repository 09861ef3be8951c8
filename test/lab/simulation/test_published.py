"""The runs need Holosoma's files, which are not ours to ship. Without them only the refusals are tested."""

import os

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.policies.published_files import FOLDER_VARIABLE
from focus_odometry.lab.simulation.published import POLICIES, record_published
from focus_odometry.lab.simulation.world.published_model import BODIES
from focus_odometry.parameters_file import load_parameters


def test_a_folder_without_the_packages_gets_the_install_command(tmp_path):
    with pytest.raises(FocusError, match="pip install --no-deps --target"):
        record_published("g1", "walk", 0, 1, tmp_path)


def test_the_g1_configuration_names_the_simulated_frames_and_no_urdf():
    parameters, body = load_parameters("unitree_g1"), BODIES["g1"]
    assert (parameters.base_frame, parameters.imu_frame) == (body.base_link, body.imu_link)
    assert (parameters.left_foot_frame, parameters.right_foot_frame) == body.foot_links
    with pytest.raises(FocusError, match="urdf is empty"):
        parameters.read_urdf()


@pytest.mark.skipif(not os.environ.get(FOLDER_VARIABLE), reason=f"{FOLDER_VARIABLE} is not set")
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(("name", "motion"), POLICIES)
def test_the_urdf_the_imu_and_the_truth_agree(name, motion, seed):
    trace = record_published(name, motion, seed, 5)
    truth, robot = trace.truth, trace.robot.build()
    imu = Rotation.from_quat(trace.imu_orientation_xyzw)
    joints = trace.joint_positions[:, [trace.joint_names.index(joint) for joint in robot.joint_names]]
    assert (truth.contact_forces == 0).any(axis=0).all(), "each foot leaves the floor"
    assert truth.contact_forces.sum(axis=1).mean() == pytest.approx(robot.mass * GRAVITY, rel=0.1)

    for step, foot in np.argwhere(truth.contact_forces > 100)[::50]:
        poses = robot.poses(joints[step])
        contact = poses.foot_positions[foot] + poses.foot_rotations[foot] @ truth.contact_points[step, foot]
        assert abs(truth.positions[step, 2] + imu[int(step)].apply(contact - poses.base_position)[2]) < 0.008

    lever = -robot.poses(joints[0]).base_position
    velocities = truth.linear_velocities_world + imu.apply(np.cross(trace.imu_angular_velocity, lever))
    accelerations = imu.apply(trace.imu_acceleration) - [0, 0, GRAVITY]
    gained = np.cumsum(accelerations[1:] + accelerations[:-1], axis=0) * 0.001
    assert np.abs(velocities[1:] - velocities[0] - gained).max() < 0.03
