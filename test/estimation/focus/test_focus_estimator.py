"""The shipped network and the filter together, on a kinematic walk that the network never saw."""

import dataclasses
import math
import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from walker import A3, A3_ODD_FRAMES, A3_TORSO_IMU, START_NS, walk

from focus_odometry.estimation.focus.estimator import FocusEstimator
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.methods import run_estimator
from focus_odometry.lab.benchmark.scores import score
from focus_odometry.lab.benchmark.suites import SUITES


def noisy(episode, gyro_bias=(0.0, 0.0, 0.0), accelerometer_bias=(0.0, 0.0, 0.0), orientation=True):
    rng = np.random.default_rng(0)
    shape = episode.imu_accelerations.shape
    return dataclasses.replace(
        episode,
        imu_accelerations=episode.imu_accelerations + accelerometer_bias + rng.normal(0, 0.03, shape),
        imu_angular_velocities=episode.imu_angular_velocities + gyro_bias + rng.normal(0, 0.002, shape),
        imu_orientations_xyzw=episode.imu_orientations_xyzw if orientation else None,
        joint_positions=episode.joint_positions + rng.normal(0, 1e-4, episode.joint_positions.shape),
    )


def run(episode, suite="walking"):
    case = Case.from_episode(episode)
    estimator = FocusEstimator(case.robot)
    result = run_estimator(estimator, case.frames)
    return score(case, result, SUITES[suite]), result.estimates, estimator


def without(episode, stream, begin, end):
    seconds = (getattr(episode, f"{stream}_stamps_ns") - START_NS) * 1e-9
    kept = (seconds <= begin) | (seconds >= end)
    arrays = {name: rows for name, rows in vars(episode).items() if name.startswith(stream) and name != "joint_names"}
    return dataclasses.replace(episode, **{name: rows[kept] for name, rows in arrays.items()})


@pytest.mark.parametrize("robot", [A3, A3_TORSO_IMU, A3_ODD_FRAMES], ids=["a3", "waist", "odd frames"])
@pytest.mark.parametrize("orientation", [True, False])
def test_any_frames_give_the_same_walk(robot, orientation):
    scores, *_ = run(noisy(walk(robot=robot), orientation=orientation))
    assert scores["path_length"] > 4.5
    assert scores["ate"] < 0.015
    assert scores["final_height_error"] < 0.01
    assert scores["velocity_error"] < 0.04


def test_the_swinging_foot_is_not_trusted_and_the_planted_one_is():
    episode = walk()
    _, estimates, _ = run(noisy(episode))
    weights = np.array([each.foot_weights for each in estimates])[50:]
    heights = np.array([each.foot_positions[:, 2] for each in estimates])[50:]
    assert weights[heights > 0.03].max() < 0.1
    assert np.median(weights[heights < 0.002]) > 0.9


def test_planted_feet_hold_the_heading_against_a_gyro_bias():
    standing = walk(30.0, start_at=99.0, imu_rate=200, joint_rate=50)
    scores, estimates, _ = run(
        noisy(standing, (0.002, -0.002, 0.003), (0.05, -0.05, 0.05), orientation=False), "standing"
    )
    assert scores["final_heading_error_degrees"] < 0.2  # The bias alone would give 5.
    assert scores["final_position_error"] < 0.01
    assert np.mean([each.angular_velocity_base for each in estimates[500:]], axis=0) == pytest.approx(0, abs=3e-4)


@pytest.mark.parametrize("lag_ms", [-10, 10, 30])
def test_the_joints_lag_is_found(lag_ms):
    episode = noisy(walk())
    scores, _, estimator = run(dataclasses.replace(episode, joint_stamps_ns=episode.joint_stamps_ns + lag_ms * 10**6))
    assert estimator.calibration.joint_lag == pytest.approx(lag_ms * 1e-3, abs=0.003)
    assert scores["ate"] < 0.015


@pytest.mark.parametrize("stream", ["imu", "joint"])
@pytest.mark.parametrize("begin", [4.0, 4.15, 4.3])
def test_a_short_gap_is_bridged(stream, begin):
    scores, *_ = run(without(noisy(walk()), stream, begin, begin + 0.2))
    assert scores["ate"] < 0.025


def test_a_long_gap_invents_no_motion_and_is_owned_up_to():
    _, estimates, _ = run(without(noisy(walk()), "imu", 4.0, 6.0))
    after = next(i for i, each in enumerate(estimates) if each.stamp_ns > START_NS + 5e9)
    assert estimates[after].position[:2] == pytest.approx(estimates[after - 1].position[:2], abs=0.03)
    assert math.sqrt(estimates[after].pose_covariance[0, 0]) > 1.0  # The metre that it walked unseen.


def test_the_pose_covariance_grows_with_the_way_and_the_twist_is_in_the_base_frame():
    _, estimates, _ = run(noisy(walk(curvature=0.0, yaw=math.pi / 2)))
    spreads = [np.trace(each.pose_covariance[:2, :2]) for each in estimates[100::100]]
    assert np.all(np.diff(spreads) > 0)
    assert np.mean([each.linear_velocity_base for each in estimates], axis=0) == pytest.approx((0.5, 0, 0), abs=0.02)
    for each in estimates:
        assert min(np.linalg.eigvalsh(each.pose_covariance)[0], np.linalg.eigvalsh(each.twist_covariance)[0]) > 0


def test_covariances_that_are_read_late_or_pickled_are_those_of_their_own_frame():
    case = Case.from_episode(noisy(walk(3.0)))
    estimator = FocusEstimator(case.robot)
    at_once = [estimator.step(frame).pose_covariance for frame in case.frames]
    late = pickle.loads(pickle.dumps(run_estimator(FocusEstimator(case.robot), case.frames).estimates))
    assert np.array_equal([each.pose_covariance for each in late], at_once)
    inflated = FocusEstimator(case.robot).step(case.frames[0])
    inflated.pose_covariance = np.eye(6)
    assert inflated.twist_covariance.shape == (6, 6)
    assert np.array_equal(inflated.pose_covariance, np.eye(6))


def test_a_jump_in_the_reported_heading_does_not_turn_the_pose():
    episode = noisy(walk())
    jumps = np.outer(episode.imu_stamps_ns > START_NS + 5e9, (0, 0, 0.5))
    reported = Rotation.from_rotvec(jumps) * Rotation.from_quat(episode.imu_orientations_xyzw)
    scores, *_ = run(dataclasses.replace(episode, imu_orientations_xyzw=reported.as_quat()))
    assert scores["final_heading_error_degrees"] < 0.5
