"""Simulated robots whose sensors are poor, or shaken, but sound."""

import pytest
from faults import stream_of
from odometry_runs import assert_sound, run

pytest.importorskip("mujoco")

from focus_odometry.lab.simulation.dataset import Order, simulate_episode


@pytest.mark.parametrize("seed", [97, 157], ids=["play that looks like a clock offset", "and like a mirrored gyro"])
def test_play_in_the_gears_is_not_refused(seed):
    episode = simulate_episode(Order("mixed", "train", seed, 30))
    result = run(stream_of(episode), episode.robot)
    assert_sound(result.estimates)
    assert not result.warnings
    assert len(result.estimates) >= (episode.imu_stamps_ns[-1] - episode.imu_stamps_ns[0]) // 20_000_000 - 3


@pytest.mark.parametrize("motion", ["jump", "hop", "stamp", "run"])
def test_flight_and_hard_landings_are_not_refused(motion):
    episode = simulate_episode(Order(motion, "validation", 0, 10))
    result = run(stream_of(episode), episode.robot)
    assert not result.warnings
    assert len(result.estimates) >= 497
