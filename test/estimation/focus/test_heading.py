"""The heading over long walks, and against a report that is wrong."""

import dataclasses
import json
import math

import faults
import numpy as np
import pytest
import walker
from odometry_runs import feed, noisy, odometry_for
from scipy.spatial.transform import Rotation
from situations import outcome, simulated, with_reported_yaw
from worn_walker import worn_walk

from focus_odometry.estimation.focus.estimator import FocusEstimator
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_PERIOD_NS
from focus_odometry.estimation.rotations import from_quaternion, from_rotation_vector, yaw_of
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.estimation.status import Level
from focus_odometry.recordings.episodes.frames import episode_frames

RATES = {"imu_rate": 200, "joint_rate": 50}


@pytest.mark.parametrize("has_report", [True, False])
def test_legs_that_err_unequally_do_not_turn_a_long_walk(has_report):
    """The left hip reads 2 % too much, so that leg strides further. The gyro's bias is learnt at rest, or warms up."""
    robot = walker.A3.build()
    frames = episode_frames(walker.walk(10.0, curvature=0.0, start_at=5.0, **RATES), robot)
    frames = frames[:450] + frames[400:450] * 110
    gains = np.where(np.array(robot.joint_names) == "left_hip_pitch_joint", 1.02, 1.0)
    rng, estimator = np.random.default_rng(0), FocusEstimator(robot)
    for count, frame in enumerate(frames):
        error = rng.normal((0.0, 0.0, 0.002 + has_report * 1e-5 * count * FRAME_PERIOD), 6e-4)
        estimate = estimator.step(
            dataclasses.replace(
                frame,
                stamp_ns=frames[0].stamp_ns + count * FRAME_PERIOD_NS,
                rotation_delta=frame.rotation_delta @ from_rotation_vector(*error * FRAME_PERIOD),
                angular_velocity=frame.angular_velocity + error,
                velocity_delta=frame.velocity_delta + rng.normal(0, 2e-4, 3),
                orientation=frame.orientation if has_report else None,
                joint_positions=frame.joint_positions * gains + rng.normal(0, 1e-4, len(gains)),
            )
        )
    error = yaw_of(from_quaternion(*estimate.orientation_xyzw) @ frames[-1].orientation.T)
    minutes = len(frames) * FRAME_PERIOD / 60
    assert abs(math.degrees(error)) < (0.5 if has_report else 1.0 * minutes)
    assert abs(error) < 2 * math.sqrt(estimate.pose_covariance[5, 5])
    assert abs(estimate.position[1]) < 2 * math.sqrt(estimate.pose_covariance[1, 1])
    assert abs(estimate.position[1]) < (0.01 if has_report else 0.02) * estimate.position[0]


def winding_walk():
    return noisy(walker.walk(20.0, start_at=2.0, **RATES))


@pytest.mark.parametrize(
    "pull",
    [lambda t: np.clip(t - 5, 0, 25) / 25, lambda t: np.sin(np.pi / 2 * np.clip(t - 5, 0, 12) / 25) ** 2],
    ids=["steadily", "gently at first"],
)
def test_a_report_that_steel_pulls_by_20_degrees_in_25_seconds_is_let_go(pull):
    result = outcome(with_reported_yaw(winding_walk(), lambda seconds: math.radians(20) * pull(seconds)))
    assert np.abs(result.heading_degrees).max() < 0.7
    assert result.worst < 0.04
    assert result.is_covered()
    assert len(result.warnings) == 1
    assert "near steel" in result.warnings[0]


def test_a_report_whose_heading_is_always_zero_is_let_go():
    episode = winding_walk()
    yaws = Rotation.from_quat(episode.imu_orientations_xyzw).as_euler("ZYX")[:, 0]
    result = outcome(with_reported_yaw(episode, lambda _: -yaws))
    assert np.abs(result.heading_degrees).max() < 0.7
    assert len(result.warnings) == 1


@pytest.mark.parametrize("use_orientation", [True, False])
def test_a_gyro_whose_scale_is_off_follows_the_report_or_is_covered(use_orientation):
    turning = noisy(walker.walk(20.0, speed=0.02, curvature=25.0, start_at=1.0, **RATES))
    result = outcome(turning, faults.scaled(ImuSample, 1.01, "angular_velocity"), use_orientation=use_orientation)
    assert result.deviations(5).max() < 2.0
    assert not result.warnings
    if use_orientation:
        assert np.abs(result.heading_degrees).max() < 0.4
        assert result.calibration.gyro_scale_error == pytest.approx(-0.01, abs=0.001)


def test_a_walk_teaches_next_to_nothing_of_the_reported_headings_drift():
    estimates = outcome(simulated("long_a3", 12, 1)).estimates
    assert estimates[-1].calibration.reported_yaw_drift == pytest.approx(0.0, abs=1e-5)


def test_a_start_in_mid_walk_with_no_report_learns_no_false_bias_from_the_gait():
    episode = simulated("worn_a3", 30, 1)
    result = outcome(episode, use_orientation=False)
    error = result.calibration.gyro_bias[2] - json.loads(episode.labels["gyro_bias"])[2]
    assert abs(error) < 0.003
    assert result.deviations(5)[250:].max() < 2.0


def test_a_scale_error_that_a_worn_robots_gyro_and_report_share_is_covered():
    episode = worn_walk(20.0)
    turned = np.unwrap(Rotation.from_quat(episode.imu_orientations_xyzw).as_euler("ZYX")[:, 0])
    shared = with_reported_yaw(episode, lambda _: 0.01 * (turned - turned[0]))
    result = outcome(shared, faults.scaled(ImuSample, 1.01, "angular_velocity"))
    assert abs(result.heading_degrees[-1]) > 0.008 * math.degrees(abs(turned[-1] - turned[0]))
    assert result.deviations(5)[-1] < 2.5


def test_a_real_gyros_large_bias_is_learnt_at_rest_and_the_pose_stands():
    episode = simulated("large_gyro_bias_a3", 10)
    result = outcome(episode, use_orientation=False)
    assert result.calibration.gyro_bias == pytest.approx(json.loads(episode.labels["gyro_bias"]), abs=0.002)
    assert np.linalg.norm(result.estimates[-1].position - result.estimates[-250].position) < 0.01
    assert abs(result.heading_degrees[-1]) < 0.5
    assert not result.warnings


def test_with_no_report_and_no_rest_a_large_bias_is_covered_and_a_rest_is_asked_for():
    episode = noisy(walker.walk(20.0, **RATES))
    biased = dataclasses.replace(
        episode, imu_angular_velocities=episode.imu_angular_velocities + np.array((0, 0, 0.02))
    )
    result = outcome(biased, use_orientation=False)
    assert result.is_covered()
    assert result.status.level is Level.WARN
    assert "stand still" in result.status.reason


@pytest.mark.parametrize("shared", [0.0, 0.01], ids=["the gyro's alone", "the report's too"])
def test_a_configured_gyro_scale_holds_whether_or_not_the_report_shares_the_error(shared):
    turning = noisy(walker.walk(20.0, speed=0.02, curvature=25.0, start_at=1.0, **RATES))
    turned = np.unwrap(Rotation.from_quat(turning.imu_orientations_xyzw).as_euler("ZYX")[:, 0])
    episode = with_reported_yaw(turning, lambda _: shared * (turned - turned[0]))
    result = outcome(episode, faults.scaled(ImuSample, 1.01, "angular_velocity"), gyro_scale=1 / 1.01)
    assert np.abs(result.heading_degrees).max() < 0.4


def test_a_reset_keeps_what_a_rest_has_shown_of_a_report_that_sums_the_bias():
    episode, bias = noisy(walker.walk(30.0, curvature=0.0, start_at=14.0, **RATES)), 0.002
    episode = dataclasses.replace(
        episode, imu_angular_velocities=episode.imu_angular_velocities + np.array((0, 0, bias))
    )
    stream, odometry = faults.stream_of(with_reported_yaw(episode, lambda seconds: bias * seconds)), odometry_for()
    at_rest = len(stream) * 13 // 30
    feed(odometry, stream[:at_rest])
    odometry.reset()
    last = feed(odometry, stream[at_rest:])[-1]
    true = Rotation.from_quat(episode.truth.orientations_xyzw[-1]).as_euler("ZYX")[0]
    assert abs(math.degrees(yaw_of(from_quaternion(*last.orientation_xyzw)) - true)) < 0.4  # The bias would give 1.9.


def test_the_turn_rates_variance_does_not_follow_the_gait():
    """A filter downstream weighs each turn rate by it, and would sum a false turn from the sway."""
    estimates = outcome(simulated("walking", 12, 4)).estimates[200:]
    variances = np.array([each.twist_covariance[5, 5] for each in estimates])
    strides = np.reshape(variances[:350], (7, 50))
    assert np.median(strides.max(axis=1) / strides.min(axis=1)) < 1.25
