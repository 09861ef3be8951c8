"""The node's pacing, and what the timed suites count. Nothing here is timed."""

import os

import numpy as np
import pytest

from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.lab.speed.node_cost import delays
from focus_odometry.lab.speed.soak import frames_with_input
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.endless_walk import EndlessWalk
from focus_odometry.ros.isolation import isolated_environment
from focus_odometry.ros.pacer import Pacer

MS = 1_000_000


def test_the_node_wakes_before_the_promptest_frame_of_late_would_come():
    pacer = Pacer()
    for frame, delay_ms in enumerate((9, 3, 7)):
        pacer.note_frame(20 * frame * MS, (1000 + 20 * frame + delay_ms) * MS)
    assert pacer.rest(1048 * MS) == pytest.approx((1063 - 1048 - 1.0) * 1e-3)
    assert pacer.rest(1070 * MS) == 0.0


@pytest.mark.parametrize("jump_ms", [-(10**9), 10**9])
def test_no_jump_in_the_stamps_makes_the_node_sleep_for_a_frame(jump_ms):
    pacer = Pacer()
    pacer.note_frame(0, 0)
    pacer.note_frame(jump_ms * MS, 20 * MS)
    assert pacer.rest(20 * MS) < 0.02


def test_a_frame_has_input_if_both_streams_cover_it():
    imu, joints = np.arange(5, 101) * MS, np.arange(21, 130, 2) * MS
    assert (frames_with_input(imu, joints) / MS).tolist() == [60, 80, 100]
    assert not len(frames_with_input(imu, joints[:0]))


def test_a_delay_counts_from_the_later_of_the_samples_that_complete_the_frame():
    imu, joints = np.array([(18, 118), (20, 120), (22, 122)]) * MS, np.array([(15, 115), (25, 126)]) * MS
    assert delays(np.array([(20, 129)]) * MS, imu, joints) == pytest.approx([0.003])


def test_the_endless_walk_is_healthy_input_where_it_turns_round():
    walk, notices = EndlessWalk(200, 100), []
    odometry, turn_ns = Odometry(Parameters(), on_notice=notices.append), walk.pass_ns
    for sample in walk.episode(turn_ns * 1e-9 + 4.0).samples():
        if sample.stamp_ns >= turn_ns - 4000 * MS:
            (odometry.add_imu if isinstance(sample, ImuSample) else odometry.add_joints)(sample, sample.stamp_ns)
    assert not notices
    assert odometry.status().estimates >= 395


def test_tests_and_benchmarks_leave_the_users_domain_and_peers(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", isolated_environment()["ROS_DOMAIN_ID"])
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    environment = isolated_environment()
    assert environment["ROS_DOMAIN_ID"] != os.environ["ROS_DOMAIN_ID"]
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert "ROS_STATIC_PEERS" not in environment
