"""Short simulated episodes, through the shipped network and the filters."""

import dataclasses

import faults
import numpy as np
import pytest
from scipy import signal
from situations import COVERED, SOUND, WITHOUT_EFFORTS, WORN, outcome, simulated

from focus_odometry.estimation.estimate import Support
from focus_odometry.estimation.samples import ImuSample, JointSample

LINEAR, ANGULAR = slice(0, 3), slice(3, 6)


def walking():
    return simulated("walking", 12, 4)


@pytest.mark.parametrize(
    ("suite", "seed", "bound", "level_cm", "height_cm"),
    [
        ("slipping", 1, WORN, 9.0, 0.6),
        ("hop", 0, SOUND, 1.5, 0.6),
        ("stairs", 0, SOUND, 1.7, 1.5),
        ("long_a3", 1, SOUND, 3.0, 0.6),
    ],
    ids=["slip", "flight", "stairs", "a limp, from mid-walk"],
)
def test_a_gait_is_accurate_and_covered(suite, seed, bound, level_cm, height_cm):
    episode = simulated(suite, 12, seed)
    result = outcome(episode)
    assert result.relative_error < min(outcome(episode, method="lowest_foot").relative_error, bound)
    assert 100 * result.worst < level_cm
    assert 100 * abs(result.position_errors[-1, 2]) < height_cm
    assert result.is_covered()
    assert result.twist_coverage(LINEAR) > COVERED
    assert not result.warnings
    assert not any(each.support.is_lacking for each in result.estimates)


def test_a_foot_that_jumps_leaves_a_standing_robot_within_5_mm():
    """One encoder slips a tooth in mid-stance, again and again."""
    episode = simulated("standing", 8)
    slips = np.floor((episode.joint_stamps_ns - episode.joint_stamps_ns[0]) * 1e-9 / 1.5) % 2
    knee = np.array(episode.joint_names) == "left_knee_joint"
    result = outcome(
        dataclasses.replace(episode, joint_positions=episode.joint_positions + 0.02 * np.outer(slips, knee))
    )
    assert result.worst < 0.005


@pytest.mark.parametrize("lag", [0.06, -0.06])
def test_joints_that_are_60_ms_off_give_the_same_walk_once_the_lag_is_found(lag):
    result = outcome(walking(), faults.shifted(JointSample, lag))
    later = result.position_errors[300:]
    assert np.linalg.norm(later - later[0], axis=1).max() < outcome(walking()).worst + 0.03
    assert result.is_covered()
    assert result.calibration.joint_lag == pytest.approx(lag, abs=0.008)


def test_topics_sampled_at_50_hz_are_as_good_as_legs_without_efforts_and_are_covered():
    slow = faults.together(faults.thinned(ImuSample, 10), faults.thinned(JointSample, 2))
    walks = [simulated("walking", 12, seed) for seed in (3, 4, 5)]
    results = [outcome(walk, slow) for walk in walks]
    assert np.mean([each.relative_error for each in results]) < WITHOUT_EFFORTS
    assert max(each.deviations(axis)[-1] for each in results for axis in (0, 1, 2, 5)) < 2.0
    assert np.median([each.estimates[-1].expected_error.next_metre for each in results]) < 0.15


def test_an_imu_that_is_low_passed_at_40_hz_is_covered():
    def filtered(rows):
        return rows[0] + signal.sosfilt(signal.butter(2, 40, fs=500, output="sos"), rows - rows[0], axis=0)

    episode = walking()
    forces, rates = filtered(episode.imu_accelerations), filtered(episode.imu_angular_velocities)
    result = outcome(dataclasses.replace(episode, imu_accelerations=forces, imu_angular_velocities=rates))
    assert min(result.twist_coverage(LINEAR), result.twist_coverage(ANGULAR)) > 0.9


def test_an_accelerometer_that_clips_in_jumps_is_covered():
    result = outcome(simulated("jump", 12), faults.clipped("acceleration", 19.6))
    assert max(np.percentile(result.deviations(axis), 90) for axis in (0, 1, 2)) < 2.5


@pytest.mark.parametrize("suite", ["hanging", "hanging_toes_down"])
def test_marching_on_the_ropes_is_no_walk(suite):
    result = outcome(simulated(suite, 10))
    assert result.estimates[-1].support is Support.CARRIED
    assert "hanging or carried" in result.status.reason
    assert result.worst < 0.15
    assert result.tilt_degrees[-1] < 1.0


@pytest.mark.parametrize("efforts", [True, False])
def test_a_robot_that_is_hoisted_and_rolled_away_is_covered(efforts):
    result = outcome(simulated("hoisted", 18), faults.replaced(JointSample, efforts=()) if not efforts else list)
    assert max(result.deviations(axis)[-1] for axis in (0, 1)) < 2.0


def test_limp_legs_show_that_a_hoisted_robot_has_no_support():
    result = outcome(simulated("hoisted", 18))
    assert all(each.support is Support.CARRIED for each in result.estimates[-400:])


def test_a_robot_that_swings_and_is_set_down_stands():
    result = outcome(simulated("swinging", 18))
    assert result.estimates[-1].support is Support.FEET
    assert np.linalg.norm(result.estimates[-1].position - result.estimates[-200].position) < 0.01
    assert np.radians(result.tilt_degrees[-1]) < 2.0 * result.estimates[-1].pose_covariance[3, 3] ** 0.5


def test_a_robot_that_sits_and_stretches_both_legs_stays():
    episode = simulated("standing", 8)
    seconds = (episode.joint_stamps_ns - episode.joint_stamps_ns[0]) * 1e-9
    sitting = np.array([-1.4 * ("hip_pitch" in name) + 1.3 * ("knee" in name) for name in episode.joint_names])
    stretch = -1.0 * np.outer(np.sin(np.pi / 6 * np.clip(seconds - 3, 0, 3)) ** 2, sitting > 0)
    speeds = np.gradient(stretch, seconds, axis=0)
    seated = dataclasses.replace(episode, joint_positions=episode.joint_positions + sitting + stretch)
    result = outcome(dataclasses.replace(seated, joint_velocities=episode.joint_velocities + speeds))
    assert result.worst < 0.02
    assert Support.SEATED in {each.support for each in result.estimates}


def test_a_fall_is_named():
    result = outcome(simulated("fallen", 13))
    assert result.estimates[-1].support is Support.FALLEN
    assert "fallen" in result.status.reason
    assert result.worst < 0.15
    assert result.is_covered()
