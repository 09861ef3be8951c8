"""What users stored with release 0.3.0 still works. That release wrote the files beside this one, for a worn A3."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from odometry_runs import assert_sound, feed, walk_stream

from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.status import Level
from focus_odometry.parameters_file import load_parameters

FOLDER = Path(__file__).parent


def test_a_calibration_opens_whole_and_its_strides_errors_are_a_first_guess():
    parameters = load_parameters(FOLDER / "calibrated.yaml")
    odometry = Odometry(parameters)
    given = odometry.calibration
    for name in ("joint_zeros", "joint_compliance", "joint_stiffening", "joint_play"):
        assert tuple(given.by_joint(name, parameters.calibrated_joints)) == getattr(parameters, name) != ()
    assert (*given.imu_tilt, given.imu_yaw, *given.sole_tilts) == (*parameters.imu_mount, *parameters.sole_tilts)
    assert (given.joint_lag, given.gyro_scale_error, given.peak_effort) == pytest.approx((0.01, 0.00121, 128.4))
    assert tuple(given.stride_prior) == parameters.stride_errors and "stride_prior" not in given.sigmas
    assert_sound(feed(odometry, walk_stream(2.0)))


def test_strides_errors_that_are_now_a_tenth_off_are_covered_and_hardly_applied():
    parameters = load_parameters(FOLDER / "calibrated.yaml").updated({"stride_errors": (0.1, 0.0, 0.0, 0.0, 0.0)})
    first = feed(Odometry(parameters), walk_stream(2.0))[10].calibration
    assert 0.0 < first.stride_errors[0] < min(0.02, first.sigmas["stride_errors"][0])


@pytest.mark.parametrize(("name", "config"), [("memory.json", None), ("calibrated_memory.json", "calibrated.yaml")])
def test_a_memory_opens_whole_and_is_saved_in_todays_format(tmp_path, name, config):
    path, notices = Path(shutil.copy(FOLDER / name, tmp_path)), []
    stored = {name: entry["value"] for name, entry in json.loads(path.read_text())["learnt"].items()}
    parameters = load_parameters(config and FOLDER / config, [f"memory_file:={path}"])
    odometry = Odometry(parameters, on_notice=notices.append)
    assert notices[0].level == Level.OK and "a first guess of the strides' errors" in notices[0].text
    assert odometry.calibration.stride_prior.tolist() == stored.pop("stride_errors")
    assert not odometry.calibration.sigmas.keys() & {"stride_prior", "stride_evidence"}
    assert_sound(feed(odometry, walk_stream(2.0)))
    odometry.save_memory()
    assert json.loads(path.read_text())["version"] == 2
    for each in (odometry.memory.calibration, Odometry(parameters).calibration):
        assert {name: np.asarray(getattr(each, name)).tolist() for name in stored} == stored
