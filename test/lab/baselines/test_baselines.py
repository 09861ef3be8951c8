"""Our versions of Pronto's leg odometry, CoCo-InEKF and Legolas."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from walker import A3, A3_ODD_FRAMES, walk

from focus_odometry.estimation.paper.baselines import LoadGate
from focus_odometry.evaluation.metrics import accuracy
from focus_odometry.lab.baselines import coco, legolas
from focus_odometry.lab.baselines.network import BLOCK_FRAMES, run_in_blocks
from focus_odometry.lab.baselines.pronto import PrimaryFoot, ProntoNoise
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.filters import run_coco, run_pronto
from focus_odometry.lab.benchmark.learned import Models
from focus_odometry.lab.benchmark.methods import run_methods
from focus_odometry.lab.benchmark.suites import SUITES, applies
from focus_odometry.lab.simulation.dataset import Order, simulate_episode

GATE = LoadGate(touchdown_load=0.6, release_ratio=0.5)
PRONTO = ProntoNoise(gyro=1e-4, imu_gain=3.0, leg_velocity=0.02, break_gain=2.0, break_time=0.1, strike_time=0.05)
COCO = coco.CocoNoise(gyro=1e-4, imu_gain=3.0, contact_gain=1.0, point_position=1e-4)


def ate(case, trajectory):
    return accuracy.absolute_error(accuracy.compare(trajectory, case.reference))


def true_covariances(case):
    """A planted foot stands still, and any other may do anything."""
    truth = case.episode.truth
    planted = truth.contact_forces > 0
    rows = np.searchsorted(truth.stamps_ns, case.stamps_ns)
    still = planted[rows] & planted[np.maximum(rows - 2, 0)]
    return np.where(still, 1e-3, 30.0).repeat(2, axis=1)[..., None, None] ** 2 * np.eye(3)


@functools.cache
def simulated():
    return Case.from_episode(simulate_episode(Order("walking", "validation", 0, 12)))


@pytest.mark.parametrize("robot", [A3, A3_ODD_FRAMES], ids=["pelvis", "odd"])
@pytest.mark.parametrize("reports", [True, False])
def test_both_filters_follow_an_exact_walk_with_a_biased_accelerometer(robot, reports):
    episode = walk(6.0, robot=robot)
    episode = replace(episode, imu_accelerations=episode.imu_accelerations + np.array((0.05, -0.05, 0.08)))
    case = Case.from_episode(episode if reports else replace(episode, imu_orientations_xyzw=None))
    assert ate(case, run_pronto(case, GATE, PRONTO)[0]) < 0.01
    assert ate(case, run_coco(case, true_covariances(case), COCO)[0]) < 0.005


def test_variants_of_the_invariant_filter_do_not_mix():
    case, loads, gains = simulated(), np.array([0.4, 0.8]), np.array([1.0, 20.0])
    together = run_pronto(case, LoadGate(loads, 0.5), replace(PRONTO, imu_gain=gains))
    alone = run_pronto(case, LoadGate(loads[1], 0.5), replace(PRONTO, imu_gain=gains[1]))
    np.testing.assert_allclose(together[1].positions, alone[0].positions, atol=1e-9)
    assert np.abs(together[0].positions - alone[0].positions).max() > 1e-3


def test_the_primary_foot_is_the_one_loaded_last_until_it_is_unloaded():
    primary, seen = PrimaryFoot(GATE, 1), []
    for loads in ((0.5, 0.5), (0.1, 0.9), (0.5, 0.5), (0.65, 0.35), (0.2, 0.8), (0.0, 1.0)):
        primary.step(np.array(loads))
        seen.append(int(primary.foot[0]))
    assert seen == [0, 1, 1, 0, 1, 1]
    assert (primary.since_strike[0], primary.since_break[0]) == pytest.approx((0.06, 0.04))


def test_a_network_is_causal_and_does_not_notice_the_blocks():
    inputs = legolas.legolas_features(simulated().robot, simulated().inputs)
    assert len(inputs) > BLOCK_FRAMES + 50
    whole, part = (run_in_blocks(legolas.SHIPPED_LEGOLAS, legolas.LAYOUT, rows) for rows in (inputs, inputs[400:550]))
    np.testing.assert_allclose(part[49:], whole[449:550], atol=1e-5)


@pytest.mark.parametrize(("method", "largest_share"), [("pronto", 0.02), ("coco", 0.005), ("legolas", 0.02)])
def test_as_shipped_each_follows_a_simulated_walk(method, largest_share):
    case = simulated()
    distance = np.linalg.norm(np.diff(case.reference.positions[:, :2], axis=0), axis=1).sum()
    assert ate(case, run_methods(case, [method], Models())[method].trajectory) < largest_share * distance


def test_each_runs_where_it_has_what_it_needs():
    def suites(method):
        return [name for name in ("walking", "g1_walk", "icub_walk") if applies(method, SUITES[name])]

    assert (suites("legolas"), suites("pronto")) == (["walking"], ["walking", "g1_walk"])
    assert suites("coco") == ["walking", "g1_walk", "icub_walk"]
