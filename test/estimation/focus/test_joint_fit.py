"""Legs that calibrate as they walk, with efforts of every quality."""

import dataclasses
import functools
import json

import faults
import numpy as np
import pytest
from situations import outcome, simulated
from walker import A3_ODD_FRAMES, walk

from focus_odometry.estimation.focus.joints.residuals import LegSample, planted_residuals, soles_of
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS, Load
from focus_odometry.estimation.samples import JointSample
from focus_odometry.recordings.episodes.frames import episode_frames

ROBOT = A3_ODD_FRAMES.build()


def worn():
    return simulated("worn_a3", 24)


@functools.cache
def with_efforts(unit):
    efforts = worn().joint_efforts
    return outcome(dataclasses.replace(worn(), joint_efforts=efforts[:, :0] if unit is None else unit * efforts))


def test_a_worn_robot_learns_its_legs_in_its_first_steps():
    episode, result = worn(), with_efforts(1.0)
    assert result.worst < 0.01 * np.linalg.norm(episode.truth.positions[-1] - episode.truth.positions[0])
    assert abs(result.position_errors[-1, 2]) < 0.03
    assert result.calibration.joint_lag == pytest.approx(json.loads(episode.labels["joint_lag"]), abs=0.008)
    assert result.is_covered()
    assert not result.warnings


@pytest.mark.parametrize("unit", [1.0, 1000.0, 0.05, -1.0], ids=["N m", "milli", "amperes", "reversed"])
def test_efforts_in_any_unit_show_how_far_a_leg_bends(unit):
    result = with_efforts(unit)
    # So short a walk shows how far a leg gives, but hardly in which joint.
    true = dict(zip(worn().joint_names, json.loads(worn().labels["compliance"]), strict=True))
    loaded = [name for name in true if "hip_pitch" in name or "knee" in name]
    found = unit * sum(map(result.calibration.joint_compliance.get, loaded))
    assert found == pytest.approx(sum(map(true.get, loaded)), rel=0.5)
    assert result.worst < 0.6 * with_efforts(None).worst
    assert result.is_covered()


@pytest.mark.parametrize("noise", [0.0, 1e-310, 60.0], ids=["zero", "uninitialised", "noise alone"])
def test_useless_efforts_give_no_compliance_and_are_covered(noise):
    efforts = np.random.default_rng(0).normal(0, noise, worn().joint_efforts.shape)
    result = outcome(dataclasses.replace(worn(), joint_efforts=efforts))
    assert not any(each.calibration.joint_compliance for each in result.estimates)
    assert result.is_covered()


def test_efforts_that_stop_reopen_the_strides():
    def stopping(stream):
        end = len(stream) * 3 // 4
        return stream[:end] + faults.replaced(JointSample, efforts=())(stream[end:])

    result, whole = outcome(worn(), stopping), with_efforts(1.0)
    assert result.is_covered()
    assert result.calibration.sigmas["stride_errors"][0] > 1.2 * whole.calibration.sigmas["stride_errors"][0]


@pytest.mark.parametrize("suite", ["walking", "soft_soles_a3", "run"])
def test_stiff_legs_are_left_as_the_urdf_says_on_any_floor(suite):
    assert not any(each.calibration.joint_compliance for each in outcome(simulated(suite, 12, 4)).estimates)


def test_the_rows_of_the_joints_fit():
    """Calibrating by some values moves the residuals as the rows say, and so leaves the raw ones as they were."""
    frames, names = episode_frames(walk(3.0, robot=A3_ODD_FRAMES), ROBOT)[50:100], ROBOT.joint_names
    encoders, efforts, rotations = (
        np.array([getattr(frame, name) for frame in frames])
        for name in ("joint_positions", "mean_efforts", "orientation")
    )
    zeros = np.zeros((len(frames), 3))

    def residuals(legs, batch):
        return planted_residuals(ROBOT, legs, batch, soles_of(ROBOT, legs, batch), 100.0)

    def batch_of(legs):
        loads = map(Load, efforts, np.gradient(encoders, FRAME_PERIOD, axis=0))
        angles = np.array(list(map(legs.link_angles, encoders, loads)))
        return LegSample(angles, encoders, efforts, rotations, zeros, zeros, zeros[:, :2])

    rng, fields = np.random.default_rng(0), (*TERMS, "joint_zeros")
    by_joint, mount = rng.normal(0, 1e-5, (len(fields), len(names))), rng.normal(0, 1e-5, 3)
    by_joint[:2] *= 0.01
    values = {name: dict(zip(names, row, strict=True)) for name, row in zip(fields, by_joint, strict=True)}
    plain = CalibratedLegs(ROBOT, Calibration())
    legs = CalibratedLegs(ROBOT, Calibration(**values, peak_effort=100.0, imu_tilt=mount[:2], imu_yaw=mount[2]))
    before, batch = residuals(plain, batch_of(plain)), batch_of(legs)
    assert residuals(legs, batch).values == pytest.approx(before.values, abs=3e-6)
    # With the calibrated angles and mount taken for the raw ones, the change shows.
    moved = residuals(plain, batch._replace(encoder_angles=batch.link_angles, rotation=rotations @ legs.to_imu))
    change = before.rows @ np.concatenate((by_joint.ravel(), mount, (0.0, 0.0)))
    assert moved.values - before.values == pytest.approx(change, abs=3e-6)
    assert np.abs(change).max() > 1e-5
