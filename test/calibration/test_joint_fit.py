"""The fit of the joints, with efforts of every quality."""

import dataclasses
import json

import numpy as np
import pytest
from situations import simulated
from walker import A3_ODD_FRAMES, walk

from focus_odometry.calibration.fit import fit_calibration
from focus_odometry.calibration.joints.least_squares import LeastSquares
from focus_odometry.calibration.joints.residuals import LegSample, planted_residuals
from focus_odometry.calibration.walks import Runner, Walk
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS
from focus_odometry.recordings.episodes.frames import episode_frames

ROBOT = A3_ODD_FRAMES.build()


def fitted(episode, efforts=None):
    episode, robot = (
        episode if efforts is None else dataclasses.replace(episode, joint_efforts=efforts),
        episode.robot.build(),
    )
    return fit_calibration(Runner(robot), [Walk("walk", episode_frames(episode, robot))]).calibration


@pytest.mark.parametrize("unit", [1.0, 1000.0, 0.05, -1.0], ids=["N m", "milli", "amperes", "reversed"])
def test_efforts_in_any_unit_show_how_far_a_leg_bends(unit):
    episode = simulated("worn_a3", 24)
    found = fitted(episode, episode.joint_efforts * unit).joint_compliance
    # So short a walk shows how far a leg gives, but hardly in which joint.
    true = dict(zip(episode.joint_names, json.loads(episode.labels["compliance"]), strict=True))
    loaded = [name for name in true if "hip_pitch" in name or "knee" in name]
    assert unit * sum(map(found.get, loaded)) == pytest.approx(sum(map(true.get, loaded)), rel=0.5)


@pytest.mark.parametrize("noise", [0.0, 60.0], ids=["zero", "noise alone"])
def test_useless_efforts_give_no_compliance(noise):
    episode = simulated("worn_a3", 24)
    assert not fitted(episode, np.random.default_rng(0).normal(0, noise, episode.joint_efforts.shape)).joint_compliance


def test_a_sound_robots_joints_are_left_as_its_urdf_says():
    found = fitted(simulated("walking", 12, 4))
    assert not (found.joint_compliance or found.joint_zeros or found.imu_yaw)


def test_the_rows_of_the_joints_fit():
    """Calibrating by some values moves the residuals as the rows say, and so leaves the raw ones as they were."""
    frames, names = episode_frames(walk(3.0, robot=A3_ODD_FRAMES), ROBOT), ROBOT.joint_names

    def raw(calibration):
        legs = CalibratedLegs(ROBOT, calibration)
        samples = [
            LegSample(
                legs.link_angles(frame.joint_positions, frame.mean_efforts),
                frame.joint_positions,
                frame.mean_efforts,
                frame.orientation,
                np.zeros(3),
                np.zeros(3),
                np.zeros(2),
            )
            for frame in frames[50:100]
        ]
        return planted_residuals(ROBOT, legs, samples, 100.0), samples, legs

    fit, rng = LeastSquares(ROBOT.leg_joints, 100.0), np.random.default_rng(0)
    values = np.zeros(len(fit.values))
    values[: fit.mount.stop] = rng.normal(0, 1e-5, fit.mount.stop) * np.where(np.arange(fit.mount.stop) < 24, 0.01, 1)
    fields = {
        name: dict(zip(names, row, strict=True))
        for name, row in zip((*TERMS, "joint_zeros"), values[: fit.zeros.stop].reshape(4, -1), strict=True)
    }
    mount = values[fit.mount]
    before = raw(Calibration())[0]
    after, samples, legs = raw(Calibration(**fields, peak_effort=100.0, imu_tilt=mount[:2], imu_yaw=mount[2]))
    assert after.values == pytest.approx(before.values, abs=3e-6)
    # With the calibrated angles and mount taken for the raw ones, the change shows.
    samples = [each._replace(encoder_angles=each.link_angles, rotation=each.rotation @ legs.to_imu) for each in samples]
    moved = planted_residuals(ROBOT, CalibratedLegs(ROBOT, Calibration()), samples, 100.0)
    assert moved.values - before.values == pytest.approx(before.rows @ values, abs=3e-6)
    assert np.abs(before.rows @ values).max() > 1e-5
