"""The mirror images and the targets that the paper's network is trained on."""

import dataclasses

import numpy as np
import pytest
import torch
from walker import A3, walk

from focus_odometry.estimation.paper.joint_features import leg_joint_names
from focus_odometry.training.data_set import sensed_truth
from focus_odometry.training.joint_mirror import mirror_some


def test_the_truth_is_as_late_as_the_imu():
    late = dataclasses.replace(walk(), labels={"imu_delay": "0.008"})
    assert (sensed_truth(late).stamps_ns - walk().truth.stamps_ns == 8_000_000).all()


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
