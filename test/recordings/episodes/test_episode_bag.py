import dataclasses

import numpy as np
import pytest
from walker import A3_TORSO_IMU, walk

from focus_odometry.errors import FocusError
from focus_odometry.estimation.messages import imu_sample, joint_sample
from focus_odometry.parameters import Parameters
from focus_odometry.parameters_file import load_parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.episodes.bag import CONFIG_NAME, write_episode_bag
from focus_odometry.recordings.trajectories.file import read_trajectory


def read(path, topic, convert):
    with Bag(path) as bag:
        return [convert(message) for _, _, message in bag.messages([topic])]


def test_the_bag_holds_both_streams_and_the_truth(tmp_path):
    episode, bag = walk(seconds=1), tmp_path / "walk"
    write_episode_bag(bag, episode)
    assert {file.name for file in bag.iterdir()} == {"metadata.yaml", "walk.mcap"}
    imu = read(bag, Parameters().imu_topic, imu_sample)
    joints = read(bag, Parameters().joint_states_topic, joint_sample)
    assert [sample.stamp_ns for sample in imu] == episode.imu_stamps_ns.tolist()
    np.testing.assert_allclose([sample.acceleration for sample in imu], episode.imu_accelerations, atol=1e-5)
    np.testing.assert_allclose([sample.orientation_xyzw for sample in imu], episode.imu_orientations_xyzw, atol=1e-6)
    np.testing.assert_allclose([sample.positions for sample in joints], episode.joint_positions, atol=1e-6)
    np.testing.assert_array_equal(read_trajectory(bag).positions, episode.truth.positions)


def test_another_robot_gets_its_own_parameters(tmp_path):
    episode = dataclasses.replace(walk(seconds=1, robot=A3_TORSO_IMU), imu_orientations_xyzw=None)
    write_episode_bag(tmp_path / "walk", episode)
    parameters = load_parameters(tmp_path / "walk" / CONFIG_NAME)
    assert (parameters.imu_frame, parameters.read_urdf()) == (A3_TORSO_IMU.imu_frame, A3_TORSO_IMU.urdf)
    assert read(tmp_path / "walk", parameters.imu_topic, imu_sample)[0].orientation_xyzw is None


def test_only_an_untouched_simulated_bag_is_replaced(tmp_path):
    for _ in range(2):
        write_episode_bag(tmp_path / "walk", walk(seconds=1))
    (tmp_path / "walk/notes.txt").write_text("mine")
    with pytest.raises(FocusError, match="exists"):
        write_episode_bag(tmp_path / "walk", walk(seconds=1))
    assert (tmp_path / "walk/notes.txt").read_text() == "mine"
