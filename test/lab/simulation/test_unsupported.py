"""A robot off its feet does what its suite's name says."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.suites import UNSUPPORTED
from focus_odometry.lab.simulation.world.rigs import RIGS

SECOND = 500


def weight_on_feet(trace):
    return trace.truth.contact_forces.sum(axis=1) / (trace.robot.build().mass * GRAVITY)


def uprightness(trace):
    return Rotation.from_quat(trace.truth.orientations_xyzw).apply([0, 0, 1])[:, 2]


def joint(trace, name):
    return trace.joint_positions[:, [trace.joint_names.index(f"{side}_{name}_joint") for side in ("left", "right")]]


def test_every_situation_has_a_rig():
    assert RIGS.keys() == UNSUPPORTED.keys()


@pytest.mark.parametrize(("suite", "sole_pitch"), [("hanging", 0), ("hanging_toes_down", 0.5)])
def test_a_hanging_robot_marches_and_gets_nowhere(suite, sole_pitch):
    trace = record(suite, "validation", 0, 6)
    assert not trace.truth.contact_forces.any()
    assert np.ptp(joint(trace, "knee")) > 0.3
    assert np.ptp(trace.truth.positions, axis=0).max() < 0.3
    pitches = sum(joint(trace, name)[0] for name in ("hip_pitch", "knee", "ankle_pitch"))
    assert pitches == pytest.approx([sole_pitch] * 2, abs=0.15)


def test_a_swinging_robot_is_set_down_and_stands():
    trace = record("swinging", "validation", 1, 15)
    speeds, weight = np.linalg.norm(trace.truth.linear_velocities_world, axis=1), weight_on_feet(trace)
    assert not weight[: 5 * SECOND].any()
    assert speeds[: 2 * SECOND].max() > 0.2
    assert weight[-SECOND:] == pytest.approx(1, abs=0.1)
    assert speeds[-SECOND:].max() < 0.02


def test_a_hoisted_robot_hangs_limp_and_is_rolled_five_metres():
    trace = record("hoisted", "validation", 0, 23)
    assert weight_on_feet(trace)[:SECOND] == pytest.approx(1, abs=0.1)
    assert not trace.truth.contact_forces[9 * SECOND :].any()
    assert not trace.joint_efforts[9 * SECOND :].any()
    assert np.linalg.norm(trace.truth.positions[-1, :2]) == pytest.approx(5, abs=0.2)


def test_a_seated_robot_stretches_its_legs_and_stays():
    trace = record("seated", "validation", 0, 8)
    assert np.ptp(joint(trace, "knee")) > 0.4
    assert weight_on_feet(trace).mean() < 0.25
    assert np.ptp(trace.truth.positions, axis=0).max() < 0.005


def test_a_fall_ends_on_the_floor():
    fallen, lying = record("fallen", "validation", 1, 12), record("lying", "validation", 0, 1)
    assert uprightness(fallen)[0] > 0.95
    for trace, row in ((fallen, -1), (lying, 0)):
        assert abs(uprightness(trace)[row]) < 0.4
        assert 0.05 < trace.truth.positions[row, 2] < 0.3


@pytest.mark.parametrize("suite", ["knocked_over_a3", "gantry_start_a3", "lifted_in_mid_walk_a3"])
def test_a_handled_robot_moves_its_legs_off_its_feet_and_walks_on(suite):
    trace = record(suite, "validation", 1, 30)
    off_its_feet = np.convolve(weight_on_feet(trace), np.ones(SECOND) / SECOND, "same") < 0.3
    assert off_its_feet.sum() > 3 * SECOND
    assert np.linalg.norm(trace.joint_velocities[off_its_feet], axis=1).mean() > 1.0
    assert (uprightness(trace).min() < 0.3) == (suite == "knocked_over_a3")
    assert weight_on_feet(trace)[-2 * SECOND :].mean() == pytest.approx(1, abs=0.1)
