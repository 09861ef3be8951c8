"""The height on floors that are level, slope, step or move."""

import dataclasses

import faults
import numpy as np
import pytest
import walker
from odometry_runs import noisy
from scipy.spatial.transform import Rotation
from situations import outcome, seconds_of, simulated, tilted

from focus_odometry.estimation.focus.filter import start
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.process_noise import STRIDE_ERRORS
from focus_odometry.estimation.focus.floor import Floor
from focus_odometry.estimation.focus.motion import Motion
from focus_odometry.estimation.kinematics.calibration import Calibration

RATES = {"imu_rate": 200, "joint_rate": 50}


def straight():
    return noisy(walker.walk(14.0, curvature=0.0, start_at=1.0, **RATES))


def height_after(rises, slope=0.0, weight=1.0, offset=0.0, askew=(0.0, 0.0)):
    """Walk with 0.4 m steps, each of which the legs take to rise by the next of `rises`. The first 16 are level.

    After those, the left and the right sole also pitch by `askew`.
    """
    state, robot = start.first_state(np.zeros(3), np.eye(3), Calibration(), STRIDE_ERRORS), walker.A3.build()
    floor, transition = Floor(state, robot, tilts_are_known=False), np.eye(block.SIZE)
    transition[block.FLOOR_HEIGHTS, block.FLOOR_SLOPE.start] = 0.4
    transition[block.HEIGHT, block.STRIDE.stop - 1] = 0.4
    for step, rise in enumerate([0.0] * 16 + list(rises)):
        state.values[:] = transition @ state.values
        state.covariance[:] = transition @ state.covariance @ transition.T
        state.covariance[:] = (state.covariance + state.covariance.T) / 2
        state.position += (0.4, 0.0, rise)
        state.variances[block.STRIDE] += 2 * 0.4 / 100 * np.square(STRIDE_ERRORS)
        state.variances[block.HEIGHT] += 0.0015**2
        offsets = np.array([(0, 0.1, -0.8), (0, -0.1, -0.8)])
        offsets[1 - step % 2, 2] += 0.05
        pitches = offset + (step >= 16) * (np.array(askew) - slope)
        soles = Rotation.from_rotvec(np.outer(pitches, (0, 1, 0))).as_matrix()
        motion = Motion(np.eye(3), np.zeros(3), np.zeros(3), offsets, 0 * offsets, soles, 0 * soles)
        for _ in range(27):
            floor.step(state, motion, [weight * (step % 2 == foot) for foot in (0, 1)])
    return state.position[2]


@pytest.mark.parametrize("offset_degrees", [0.0, 2.0])
def test_creep_on_a_flat_floor_is_taken_out(offset_degrees):
    assert height_after([0.004] * 100, offset=np.radians(offset_degrees)) == pytest.approx(0.0, abs=0.004)


@pytest.mark.parametrize("degrees", [(2.0, -2.0), (3.0, 0.0), (0.0, -3.0)])
def test_soles_that_begin_to_land_askew_still_hold_the_height(degrees):
    assert height_after([0.004] * 100, askew=np.radians(degrees)) == pytest.approx(0.0, abs=0.03)


@pytest.mark.parametrize("rise", [0.02, 0.05, 0.17, -0.17])
def test_stairs_are_followed(rise):
    assert height_after([rise] * 10 + [0.0] * 10) == pytest.approx(10 * rise, rel=0.01)


@pytest.mark.parametrize("degrees", [1.0, 2.0])
def test_a_gentle_ramp_after_a_level_floor_is_followed(degrees):
    slope = np.radians(degrees)
    assert height_after([0.4 * slope] * 250, slope) == pytest.approx(100 * slope, rel=0.02)


def test_a_foot_that_is_not_trusted_anchors_nothing():
    assert height_after([0.004] * 10, weight=0.3) == pytest.approx(0.04)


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


def test_a_slight_slope_from_the_start_is_covered_on_a_straight_walk_and_found_by_turning():
    assert outcome(tilted(straight(), 2)).deviations(2)[-1] < 2.0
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
    assert result.estimates[-1].pose_covariance[0, 0] < 0.02**2


@pytest.mark.parametrize("use_orientation", [True, False])
def test_a_level_robot_with_its_toes_down_is_level_from_the_first_pose(use_orientation):
    episode = noisy(walker.walk(2.0, start_at=99.0, **RATES))
    pitch = 0.26 * np.array(["ankle_pitch" in name for name in episode.joint_names])
    on_a_slope = dataclasses.replace(episode, joint_positions=episode.joint_positions + pitch)
    assert outcome(on_a_slope, use_orientation=use_orientation).tilt_degrees.max() < 0.5
