"""Worn robots from a cold start, with efforts of every quality, and the situations that once froze the pose."""

import dataclasses
import json

import numpy as np
import pytest
from situations import NEVER_LOST, outcome, seconds_of, simulated


@pytest.mark.parametrize("suite", ["worn_corridors_a3", "no_efforts_a3", "commanded_efforts_a3", "amperes_a3"])
def test_neither_bending_nor_friction_is_taken_for_lag(suite):
    """Within half of a frame."""
    episode = simulated(suite, 24)
    result = outcome(episode)
    assert result.calibration.joint_lag == pytest.approx(json.loads(episode.labels["joint_lag"]), abs=0.01)
    assert abs(result.position_errors[-1, 2]) < 0.1
    assert result.is_covered()
    assert not result.warnings


@pytest.mark.parametrize("suite", ["tether_a3", "foam_a3", "rattling_a3"])
def test_legs_that_are_merely_noisy_are_never_switched_off(suite):
    result = outcome(simulated(suite, 16))
    assert result.relative_error < NEVER_LOST
    assert result.is_covered()
    assert not any(each.support.is_lacking for each in result.estimates[250:])


def test_point_feet_give_the_path_to_8_percent():
    assert outcome(simulated("point_feet_a3", 12, 1)).relative_error < 8.0


@pytest.mark.parametrize("suite", ["lift_a3", "moving_floor_a3"])
def test_marching_on_a_floor_that_moves_is_covered(suite):
    assert outcome(simulated(suite, 32)).is_covered()


def test_marching_on_the_spot_is_covered_if_each_step_creeps_the_same_way():
    """The robot truly moves by 3 mm/s more than its sensors show."""
    episode = simulated("marching_a3", 40)
    truth = episode.truth
    crept = truth.positions + np.outer(0.003 * (seconds_of(truth.stamps_ns) - 5.0).clip(0), (0.6, 0.8, 0))
    assert outcome(dataclasses.replace(episode, truth=dataclasses.replace(truth, positions=crept))).is_covered()


def test_standing_teaches_nothing_of_the_legs():
    estimates = outcome(simulated("standing", 8)).estimates
    first, last = estimates[100].calibration, estimates[-1].calibration
    for name in ("joint_lag", "imu_tilt", "sole_tilts", "stride_errors", "gyro_scale_error"):
        assert getattr(last, name) == pytest.approx(getattr(first, name), abs=3e-4), name


@pytest.mark.parametrize("seed", [1, 4, 10])
def test_a_worn_robots_start_in_mid_walk_is_covered(seed):
    result = outcome(simulated("worn_a3", 5, seed))
    assert max(result.deviations(axis)[50:].max() for axis in (0, 1, 2)) < 3.0
