"""Worn robots: the labels say what was done to the readings."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.lab.simulation.dataset import Order, simulate_episode
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.sensors import imu
from focus_odometry.lab.simulation.sensors.profiles import InertialErrors, SensorProfile, Timing
from focus_odometry.lab.simulation.sensors.sensing import sense
from focus_odometry.lab.simulation.sensors.wear import left_over, random_wear, with_real_springs

PERFECT = SensorProfile(joint_timing=Timing(500.0))
ZEROS = np.zeros(12)


@pytest.fixture(scope="module")
def wear():
    return random_wear(150.0, 12, np.random.default_rng(0))


@pytest.fixture(scope="module")
def trace():
    """Five seconds of rest, then a walk with a turn."""
    return record("long_a3", "validation", 3, 12)


def heading_error(episode, trace):
    error = Rotation.from_quat(episode.imu_orientations_xyzw) * Rotation.from_quat(trace.imu_orientation_xyzw).inv()
    return (error * error[0].inv()).as_rotvec()[:, 2]


@pytest.mark.parametrize("seed", range(5))
def test_wear_is_within_its_stated_ranges(seed):
    wear = random_wear(150.0, 12, np.random.default_rng(seed))
    peak, half = (np.degrees(wear.give(np.full(12, load))) for load in (150.0, 75.0))
    assert 2 <= peak.min() < peak.max() <= 4
    assert (half > 0.52 * peak).all()
    assert 1 <= np.degrees(np.linalg.norm(wear.imu_mount)) <= 3
    assert np.abs(np.concatenate([wear.gyro_scale, wear.accelerometer_scale]) - 1).max() <= 0.01
    assert np.degrees(np.abs(wear.joint_zeros).max()) <= 2
    assert wear.joint_delay <= 0.06


def test_an_encoder_leads_its_link_by_its_zero_and_its_give(trace, wear):
    episode = sense(trace, PERFECT, np.random.default_rng(0), replace(wear, joint_delay=0.0, clock_drift=0.0))
    lead, torques = (episode.joint_positions - trace.joint_positions)[1000], trace.joint_efforts[1000]
    assert lead == pytest.approx(wear.joint_zeros + wear.give(torques), abs=wear.play.max())
    assert np.abs(wear.give(torques)).max() > 2 * wear.play.max()
    efforts = episode.joint_efforts[500:2000].mean(axis=0)
    assert efforts == pytest.approx(torques * wear.effort_gains + wear.effort_offsets, abs=0.5)


def test_the_joints_clock_lags_and_drifts(trace, wear):
    times = trace.truth.stamps_ns * 1e-9
    clock = replace(trace, joint_positions=np.outer(times, np.ones(12)))
    rigid = replace(wear, compliance=ZEROS, play=ZEROS, joint_zeros=ZEROS)
    episode = sense(clock, PERFECT, np.random.default_rng(0), rigid)
    ages = (times - episode.joint_positions[:, 0])[50:]
    assert ages == pytest.approx(wear.joint_delay + wear.clock_drift * times[50:], abs=1e-9)
    assert json.loads(episode.labels["joint_lag"]) == pytest.approx(ages.mean() - wear.imu_delay, abs=1e-5)


def test_the_imu_is_askew_scaled_and_late(trace, wear):
    times = trace.truth.stamps_ns * 1e-9
    rocking = replace(trace, imu_angular_velocity=np.outer(np.sin(3 * times), [1, 2, 3]))
    episode = sense(rocking, PERFECT, np.random.default_rng(0), wear)
    turned = Rotation.from_rotvec(wear.imu_mount).inv().apply([1, 2, 3]) * wear.gyro_scale
    expected = np.outer(np.sin(3 * (times - wear.imu_delay)), turned)
    assert episode.imu_angular_velocities[100:] == pytest.approx(expected[100:], abs=1e-3)


def test_a_heading_from_the_gyro_has_its_scale_error(trace, wear):
    spinning = replace(trace, imu_angular_velocity=np.tile([0, 0, 1.0], (len(trace.joint_positions), 1)))
    for from_gyro in (False, True):
        scaled = replace(wear, heading_from_gyro=from_gyro, gyro_scale=np.full(3, 1.01))
        episode = sense(spinning, PERFECT, np.random.default_rng(0), scaled)
        assert heading_error(episode, trace)[2000] == pytest.approx(0.04 * from_gyro, abs=0.001)


def test_the_reported_heading_sums_the_warm_up_since_the_last_rest(trace, monkeypatch):
    monkeypatch.setattr(imu, "WARM_UP_TIME", 10.0)
    episode = sense(trace, replace(PERFECT, gyro=InertialErrors(warm_up=0.02)), np.random.default_rng(0))
    bias = episode.imu_angular_velocities - trace.imu_angular_velocity
    assert bias[-1] == pytest.approx((1 - np.exp(-1.2)) * np.array(json.loads(episode.labels["gyro_warm_up"])))
    walks = np.argmax(np.linalg.norm(trace.imu_angular_velocity, axis=1) > imu.IMU_REST_RATE)
    unlearnt = Rotation.from_quat(trace.imu_orientation_xyzw[walks:]).apply(bias[walks:] - bias[walks])
    assert heading_error(episode, trace)[-1] == pytest.approx(0.002 * unlearnt[:, 2].sum(), rel=0.02)


def test_real_springs_bend_as_the_labels_say(wear):
    trace = record(
        "worn_springs", "validation", 1, 2, with_real_springs(replace(wear, sole_contact_time=0.005)), springs=True
    )
    robot, loads = trace.robot.build(), trace.truth.contact_forces
    order = [trace.joint_names.index(name) for name in robot.joint_names]

    def loaded_sole_roll(angles):
        rolls = []
        for row, foot in np.argwhere(loads > 500)[::20]:
            poses, base = robot.poses(angles[row, order]), Rotation.from_quat(trace.truth.orientations_xyzw[row])
            rolls.append((base.as_matrix() @ poses.base_rotation.T @ poses.foot_rotations[foot])[2, 1])
        return np.median(np.abs(rolls))

    links = trace.joint_positions - wear.compliance * trace.joint_efforts
    assert loaded_sole_roll(trace.joint_positions) > 0.02 > 0.01 > loaded_sole_roll(links)
    assert not with_real_springs(wear).give(np.full(12, 50.0)).any()


def test_most_training_robots_start_cold_and_calibration_leaves_little_of_the_others(wear):
    left = [left_over(wear, np.random.default_rng(seed)) for seed in range(100)]
    shares = np.array([1 - np.mean(each.compensated_compliance / wear.compliance) for each in left])
    assert 60 < np.sum(shares == 1) < 90
    assert shares[shares < 1].max() < 0.45


def test_another_walk_is_of_the_same_robot_and_long_legs_change_only_the_urdf():
    orders = (Order("worn_a3", "validation", 1, 1, *variant) for variant in ((), (1,), (0, 1.02)))
    first, second, long_legs = map(simulate_episode, orders)
    differing = {name for name in first.labels if first.labels[name] != second.labels[name]}
    assert {"clip"} <= differing <= {"clip", "friction", "falls", "joint_lag", "gyro_bias", "accelerometer_bias"}
    assert np.array_equal(first.joint_positions, long_legs.joint_positions)

    def stride(episode):
        robot = episode.robot.build()
        back, forth = (robot.poses(np.full(12, angle)).foot_positions for angle in (-0.2, 0.3))
        return forth - back

    assert stride(first) == pytest.approx(1.02 * stride(long_legs))
