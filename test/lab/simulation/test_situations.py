"""Each situation is what its name says."""

import json
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from situations import seconds_of, simulated

from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.dataset import Order, simulate_episode
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.sensors.profiles import SensorProfile
from focus_odometry.lab.simulation.sensors.sensing import sense
from focus_odometry.lab.simulation.sensors.troubles import TRAINING_SHARES, TROUBLES, troubled
from focus_odometry.lab.simulation.suites import SITUATIONS
from focus_odometry.recordings.episodes.file import load_episode, save_episode


def soles(trace, step):
    robot, truth = trace.robot.build(), trace.truth
    poses = robot.poses(trace.joint_positions[step])
    offsets = (poses.foot_positions - poses.base_position) @ poses.base_rotation
    return truth.positions[step] + Rotation.from_quat(truth.orientations_xyzw[step]).apply(offsets)


@pytest.fixture(scope="module")
def trace():
    return record("corridors_a3", "validation", 1, 60)


def sensed(trace, *troubles):
    rng = np.random.default_rng(0)
    return sense(trace, troubled(SensorProfile(), troubles, rng), rng)


def test_every_trouble_that_is_named_exists():
    assert {
        name for suite in SITUATIONS.values() for name in suite.troubles
    } | TRAINING_SHARES.keys() == TROUBLES.keys()


def test_soles_at_rest_do_not_creep():
    resting = record("corridors_a3", "validation", 0, 19)
    assert np.abs(soles(resting, 9000) - soles(resting, 2000)).max() < 5e-5


@pytest.mark.parametrize(("suite", "share"), [("tether_a3", 0.55), ("payload_a3", 1.2)])
def test_the_feet_bear_what_is_left_of_the_weight(suite, share):
    standing = record(suite, "validation", 0, 4)
    weight = standing.robot.build().mass * GRAVITY
    assert standing.truth.contact_forces[-500:].sum(axis=1).mean() / weight == pytest.approx(share, rel=0.1)


def test_a_sole_sinks_2_cm_into_foam():
    walking = record("foam_a3", "validation", 0, 10)
    assert np.median([soles(walking, step)[:, 2].min() for step in range(4000, 5000, 20)]) == pytest.approx(
        -0.02, abs=0.005
    )


@pytest.mark.parametrize(("suite", "axes", "speed"), [("lift_a3", [2], 1.0), ("moving_floor_a3", [0, 1], 0.5)])
def test_the_imu_feels_a_ride_and_the_truth_has_it(suite, axes, speed):
    ride = record(suite, "validation", 0, 23)
    truth = ride.truth
    assert np.linalg.norm((truth.positions[-1] - truth.positions[-1501])[axes]) / 3 == pytest.approx(speed, abs=0.05)
    felt = (Rotation.from_quat(ride.imu_orientation_xyzw).apply(ride.imu_acceleration) - (0, 0, GRAVITY)).cumsum(axis=0)
    assert np.mean(felt * ride.step - truth.linear_velocities_world, axis=0) == pytest.approx(0, abs=0.03)


def test_suites_that_differ_only_in_their_sensors_share_a_walk():
    sound, other = simulated("corridors_a3", 3, 1), simulated("vibration_a3", 3, 1)
    assert np.array_equal(sound.truth.positions, other.truth.positions)
    assert 1.8 < np.std(other.imu_accelerations - sound.imu_accelerations) < 3.2


def test_the_test_split_wears_by_other_laws():
    models = [simulate_episode(Order("worn_a3", split, 0, 2)).labels["model"] for split in ("validation", "test")]
    assert list(map(json.loads, models)) == ["gearbox", "ageing"]


@pytest.mark.parametrize(
    ("trouble", "degrees"),
    [("heading_drifts", 1), ("heading_wanders", 10), ("heading_swells", 2), ("heading_settles", 8)],
)
def test_the_reported_heading_errs_by_its_stated_range_in_a_minute(trace, trouble, degrees):
    errors = (
        Rotation.from_quat(sensed(trace, trouble).imu_orientations_xyzw)
        * Rotation.from_quat(trace.imu_orientation_xyzw).inv()
    )
    assert np.degrees(np.ptp((errors * errors[0].inv()).as_rotvec()[:, 2])) == pytest.approx(degrees, rel=0.1)


def test_a_report_that_sums_the_gyro_has_its_bias(trace):
    errors = Rotation.from_quat(sensed(trace, "heading_sums_gyro", "gyro_bias").imu_orientations_xyzw)
    errors = errors * Rotation.from_quat(trace.imu_orientation_xyzw).inv()
    assert math.degrees((errors[-1] * errors[0].inv()).magnitude()) == pytest.approx(6.0, rel=0.15)


def test_both_streams_lose_the_same_stretches(trace):
    episode = sensed(trace, "losses")
    imu, joints = (seconds_of(stamps) for stamps in (episode.imu_stamps_ns, episode.joint_stamps_ns))
    lost = np.diff(imu)[np.diff(imu) > 0.02]
    assert len(lost) >= 13
    assert 0.1 < lost.min() < lost.max() < 0.41
    assert imu[:-1][np.diff(imu) > 0.02] == pytest.approx(joints[:-1][np.diff(joints) > 0.02], abs=0.02)


def test_efforts_in_amperes_have_one_constant_for_each_pair_of_motors(trace):
    units = sensed(trace).joint_efforts.std(axis=0) / sensed(trace, "amperes").joint_efforts.std(axis=0)
    assert units[:6] == pytest.approx(units[6:], rel=0.02)
    assert 1.0 < units.min() < units.max() - 0.1 < 3.5


def test_backlash_is_in_the_ankles_alone(trace):
    episode = sensed(trace, "backlash")
    play = np.degrees(np.ptp(episode.joint_positions - sensed(trace).joint_positions, axis=0))
    assert play == pytest.approx([1.5 * ("ankle" in name) for name in episode.joint_names], abs=0.05)


def test_an_episode_with_point_feet_and_no_efforts_opens_whole(trace, tmp_path):
    save_episode(tmp_path / "episode.npz", sensed(trace, "point_feet", "no_efforts"))
    episode = load_episode(tmp_path / "episode.npz")
    assert episode.robot.build().has_point_feet
    assert not any(getattr(sample, "efforts", None) for sample in episode.samples())
