"""What users stored with release 0.2.0 still works. That release wrote the files beside this one."""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from odometry_runs import assert_sound, feed, walk_stream
from walker import A3

from focus_odometry.cli.main import cli
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.configured_calibration import configured_calibration
from focus_odometry.estimation.kinematics.joint_give import Load
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.parameters_file import load_parameters

FOLDER = Path(__file__).parent
# What that release made of the calibration, for the readings below.
FOOT_POSITIONS = [[0.345658, -0.061667, -0.744265], [-0.05025, -0.05329, -0.845667]]
FOOT_RISES = [[0.496695, -0.202835, 0.843891], [-0.343806, 0.332378, 0.87825]]


def test_a_calibration_puts_the_feet_where_it_did():
    robot = A3.build()
    legs = CalibratedLegs(robot, configured_calibration(load_parameters(FOLDER / "calibrated.yaml"), robot))
    poses = legs.poses(legs.link_angles(np.linspace(-0.3, 0.3, 12), Load(np.linspace(-80, 80, 12), np.zeros(12))))
    assert poses.foot_positions == pytest.approx(np.array(FOOT_POSITIONS), abs=1e-6)
    assert poses.foot_rotations[:, 2] == pytest.approx(np.array(FOOT_RISES), abs=1e-6)


def test_the_filters_start_from_a_calibration():
    parameters = load_parameters(FOLDER / "calibrated.yaml")
    estimates = feed(Odometry(parameters), walk_stream(2.0))
    assert_sound(estimates)
    first = estimates[0].calibration
    assert (first.joint_lag, first.gyro_scale_error, first.leg_scale_error) == pytest.approx((0.03, 0.004, -0.02))
    assert (*first.imu_tilt, first.imu_yaw) == pytest.approx(parameters.imu_mount)
    assert first.sole_tilts == pytest.approx(parameters.sole_tilts)
    assert not first.stride_errors.any()


def test_the_benchmarks_scores_open_with_every_method():
    page = CliRunner().invoke(cli, ["results", str(FOLDER / "scores.json")], catch_exceptions=False).output
    assert "A3 walking" in page
    assert "legs not calibrated" in page
