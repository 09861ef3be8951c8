"""A worn robot that calibrates itself, with efforts of every quality."""

import dataclasses
import functools
import json

import numpy as np
import pytest
from situations import outcome, simulated


def worn():
    return simulated("worn_a3", 24)


@functools.cache
def without_efforts():
    return outcome(dataclasses.replace(worn(), joint_efforts=worn().joint_efforts[:, :0]))


def test_a_worn_robot_learns_its_legs_in_its_first_steps():
    episode, result = worn(), outcome(worn())
    labels = {name: np.array(json.loads(episode.labels[name])) for name in ("compliance", "joint_lag")}
    assert result.worst < 0.01 * np.linalg.norm(episode.truth.positions[-1] - episode.truth.positions[0])
    assert abs(result.position_errors[-1, 2]) < 0.03
    assert result.calibration.joint_lag == pytest.approx(labels["joint_lag"], abs=0.008)
    # So short a walk shows how far a leg gives, but hardly in which joint.
    loaded = [index for index, name in enumerate(episode.joint_names) if "hip_pitch" in name or "knee" in name]
    learnt = sum(result.calibration.joint_compliance[episode.joint_names[index]] for index in loaded)
    assert learnt == pytest.approx(labels["compliance"][loaded].sum(), rel=0.5)
    assert not result.warnings


@pytest.mark.parametrize("unit", [1000.0, 0.05, -1.0], ids=["milli", "amperes", "reversed"])
def test_efforts_in_another_unit_serve_too(unit):
    result = outcome(dataclasses.replace(worn(), joint_efforts=worn().joint_efforts * unit))
    assert result.calibration.joint_compliance
    assert result.worst < 0.6 * without_efforts().worst


@pytest.mark.parametrize("noise", [0.0, 60.0], ids=["zero", "noise alone"])
def test_useless_efforts_are_no_worse_than_none(noise):
    efforts = np.random.default_rng(0).normal(0, noise, worn().joint_efforts.shape)
    result = outcome(dataclasses.replace(worn(), joint_efforts=efforts))
    assert not any(each.calibration.joint_compliance for each in result.estimates)
    assert result.worst < 1.05 * without_efforts().worst


def test_a_sound_robot_is_left_as_its_urdf_says():
    calibration = outcome(simulated("walking", 12, 4)).calibration
    assert not (calibration.joint_compliance or calibration.joint_zeros or calibration.imu_yaw)
    assert np.abs(np.degrees(calibration.imu_tilt)).max() < 0.4


def test_standing_teaches_nothing_of_the_legs():
    estimates = outcome(simulated("standing", 8)).estimates
    first, last = estimates[100].calibration, estimates[-1].calibration
    for name in ("joint_lag", "imu_tilt", "sole_tilts", "leg_scale_error", "gyro_scale_error"):
        assert getattr(last, name) == pytest.approx(getattr(first, name), abs=3e-4), name
    assert not (last.joint_compliance or last.joint_zeros)


@pytest.mark.parametrize("seed", [1, 4, 10])
def test_a_worn_robots_start_in_mid_walk_is_covered(seed):
    result = outcome(simulated("worn_a3", 5, seed))
    assert max(result.deviations(axis)[50:].max() for axis in (0, 1, 2)) < 3.0
