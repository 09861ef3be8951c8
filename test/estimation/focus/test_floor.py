"""The height on floors that are level, slope, step or move."""

import dataclasses

import faults
import numpy as np
import pytest
import walker
from odometry_runs import noisy
from scipy.spatial.transform import Rotation
from situations import outcome, seconds_of, simulated, tilted

RATES = {"imu_rate": 200, "joint_rate": 50}


def straight():
    return noisy(walker.walk(14.0, curvature=0.0, start_at=1.0, **RATES))


@pytest.mark.parametrize("axis", ["x", "y", "-y"])
def test_an_imu_mounted_askew_does_not_make_a_level_floor_climb(axis):
    mount = Rotation.from_euler(axis[-1], -2.5 if "-" in axis else 2.5, degrees=True)
    result = outcome(straight(), faults.remounted(mount))
    assert abs(result.position_errors[-1, 2]) < 0.015
    if axis != "x":
        assert result.tilt_degrees[-1] < 0.5


def test_the_tilts_covariance_allows_for_a_mount_that_is_slightly_askew():
    result = outcome(simulated("long_a3", 20, 4), faults.remounted(Rotation.from_euler("x", 0.4, degrees=True)))
    sigmas = np.degrees([np.trace(each.pose_covariance[3:5, 3:5]) ** 0.5 for each in result.estimates])
    assert (result.tilt_degrees < 2 * sigmas).all()


def test_a_ramp_of_5_degrees_that_the_robot_starts_on_is_followed():
    assert abs(outcome(tilted(straight(), 5)).position_errors[-1, 2]) < 0.05 * 0.54


@pytest.mark.parametrize("degrees", [1, 2])
def test_a_slight_slope_from_the_start_is_covered_on_a_straight_walk(degrees):
    assert outcome(tilted(straight(), degrees)).deviations(2)[-1] < 2.0


def test_a_worn_robot_that_walks_down_stairs_is_covered():
    """Its encoders lead by 3 degrees under the heaviest load, and it reports no efforts."""
    episode = simulated("terrain", 20, 5)
    bent = episode.joint_positions + 3.5e-4 * episode.joint_efforts
    result = outcome(dataclasses.replace(episode, joint_positions=bent, joint_efforts=episode.joint_efforts[:, :0]))
    assert episode.truth.positions[-1, 2] < episode.truth.positions[0, 2] - 1.0
    assert result.is_covered()


def test_a_slight_slope_from_the_start_is_found_by_turning():
    turning = outcome(tilted(noisy(walker.walk(20.0, start_at=2.0, **RATES)), 2))
    assert abs(turning.position_errors[-1, 2]) < 0.02
    assert turning.tilt_degrees[-1] < 0.4


def test_a_lift_is_covered():
    def push(seconds):
        return np.outer(0.8 * ((seconds > 3) & (seconds < 4.25)), (0, 0, 1))

    episode = noisy(walker.walk(10.0, start_at=99.0, **RATES))
    rise = np.cumsum(np.cumsum(push(seconds_of(episode.truth.stamps_ns)), axis=0), axis=0) * 0.02**2
    felt = Rotation.from_quat(episode.imu_orientations_xyzw).inv().apply(push(seconds_of(episode.imu_stamps_ns)))
    truth = dataclasses.replace(episode.truth, positions=episode.truth.positions + rise)
    result = outcome(dataclasses.replace(episode, truth=truth, imu_accelerations=episode.imu_accelerations + felt))
    assert result.deviations(2)[250:].max() < 2.0
    assert result.estimates[-1].pose_covariance[0, 0] < 0.04**2


@pytest.mark.parametrize("use_orientation", [True, False])
def test_a_level_robot_with_its_toes_down_is_level_from_the_first_pose(use_orientation):
    episode = noisy(walker.walk(2.0, start_at=99.0, **RATES))
    pitch = 0.26 * np.array(["ankle_pitch" in name for name in episode.joint_names])
    on_a_slope = dataclasses.replace(episode, joint_positions=episode.joint_positions + pitch)
    tilts = outcome(on_a_slope, use_orientation=use_orientation).tilt_degrees
    assert max(tilts[0], *tilts[10:]) < 0.5
    assert tilts.max() < 1.0
