"""The examples, networks and losses of the learned baselines."""

import dataclasses

import numpy as np
import pytest
import torch
from walker import A3, A3_ODD_FRAMES, walk

from focus_odometry.estimation.paper.joint_features import leg_joint_names
from focus_odometry.lab.baselines import coco
from focus_odometry.lab.baselines.network import run_in_blocks
from focus_odometry.lab.training.baseline_examples import coco_example, legolas_example
from focus_odometry.lab.training.coco_network import CocoModule, fused_velocity_errors
from focus_odometry.lab.training.data_set import sensed_truth
from focus_odometry.lab.training.export import export_baseline
from focus_odometry.lab.training.joint_mirror import mirror_some
from focus_odometry.recordings.episodes.frames import episode_frames


def example_of(make, episode):
    robot = episode.robot.build()
    return make(robot, episode_frames(episode, robot), episode.truth)


def test_on_an_exact_walk_a_point_stands_still_and_the_body_goes_forward():
    episode = walk(4.0, robot=A3_ODD_FRAMES, yaw=1.0)
    example = example_of(coco_example, episode)
    assert np.linalg.norm(example["point_velocities"], axis=-1).min(axis=1).max() < 2e-3
    assert np.abs(example["imu_errors"]).max() < 2e-3
    assert example_of(legolas_example, episode)["velocity"].mean(axis=0) == pytest.approx((0.5, 0, 0), abs=0.03)


def test_the_truth_is_as_late_as_the_imu():
    late = dataclasses.replace(walk(), labels={"imu_delay": "0.008"})
    assert (sensed_truth(late).stamps_ns - walk().truth.stamps_ns == 8_000_000).all()


def test_the_fusion_follows_what_each_point_is_sure_of_and_finds_the_bias():
    # One point is sure along a diagonal, and the other across it. Both are wrong in the direction that they doubt.
    along, across, up = torch.tensor([[0.6, 0.8, 0.0], [-0.8, 0.6, 0.0], [0.0, 0.0, 1.0]], dtype=torch.double)
    whitening = torch.stack([torch.stack((1e3 * a, 1e-2 * b, 1e3 * up)) for a, b in ((along, across), (across, along))])
    whitening = whitening.repeat(1, 60, 1, 1, 1)
    whitening[:, 30:40] *= 1e-6  # In flight, only the biased IMU is left.
    velocities = (torch.stack((across, along)) + 0.01).repeat(1, 60, 1, 1)
    imu_errors, imu_noise = (torch.full(shape, 1e-3, dtype=torch.double) for shape in ((1, 60, 3), (1, 60)))
    assert fused_velocity_errors(whitening, velocities, imu_errors, imu_noise).numpy() == pytest.approx(-0.01, abs=2e-5)


def test_the_exported_network_equals_pytorch(tmp_path):
    torch.manual_seed(0)
    module, inputs = CocoModule(), example_of(coco_example, walk(4.0))["inputs"].astype(np.float32)
    export_baseline(module, tmp_path / "coco.onnx", coco.LAYOUT, {})
    expected = module(torch.from_numpy(inputs)[None])[0].detach().numpy()
    assert run_in_blocks(tmp_path / "coco.onnx", coco.LAYOUT, inputs)[module.past :] == pytest.approx(
        expected, abs=1e-3
    )


def test_mirrored_joints_put_the_soles_in_mirrored_places():
    torch.manual_seed(0)
    robot, inputs = A3.build(), 0.3 * torch.randn(1, 1, 30).repeat(8, 1, 1)
    outputs, mirrored = mirror_some(inputs, is_training=True)
    angles, soles = np.zeros(len(robot.joint_names)), []
    for row in (inputs[0, 0], outputs[mirrored.flatten()][0, 0]):
        angles[[robot.joint_names.index(name) for name in leg_joint_names(robot)]] = row[6:18]
        soles.append(robot.poses(angles).foot_positions @ robot.upright_axes)
    assert soles[1] == pytest.approx(soles[0][::-1] * (1, -1, 1), abs=2e-3)
    assert torch.equal(mirror_some(inputs, is_training=False)[0], inputs)
