import dataclasses

import numpy as np
import pytest
from faults import BOTH, cut, gap, stream_of
from odometry_runs import feed, odometry_for, walk_stream
from walker import A3
from worn_walker import LAG, true_calibration, worn_walk

from focus_odometry.errors import FocusError
from focus_odometry.estimation.calibration_text import describe_calibration
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.configured_calibration import configured_calibration, with_calibration
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.evaluation.metrics.accuracy import evaluate
from focus_odometry.parameters import Parameters
from focus_odometry.parameters_file import load_parameters, parameter_file_text
from focus_odometry.recordings.trajectories.trajectory import Trajectory

ROBOT = A3.build()
KNEE = "calibrated_joints:=left_knee_joint"


def test_a_calibration_goes_through_a_file_whole_but_for_the_biases(tmp_path):
    lasting = dataclasses.replace(
        true_calibration(ROBOT.joint_names),
        gyro_scale_error=0.004,
        leg_scale_error=-0.02,
        imu_yaw=0.01,
        sole_tilts=np.array((0.01, -0.02, 0.03, 1e-5)),
        joint_zeros=dict.fromkeys(ROBOT.joint_names, -0.01),
        joint_play=dict.fromkeys(ROBOT.joint_names, 0.002),
        joint_drag=dict.fromkeys(ROBOT.joint_names, -0.001),
    )
    parameters = with_calibration(Parameters(), dataclasses.replace(lasting, gyro_bias=np.ones(3)))
    (tmp_path / "robot.yaml").write_text(parameter_file_text(parameters, tmp_path))
    read = configured_calibration(load_parameters(tmp_path / "robot.yaml"), ROBOT)
    for name in vars(lasting).keys() - {"sigmas"}:
        assert getattr(read, name) == pytest.approx(getattr(lasting, name)), name
    assert configured_calibration(load_parameters(), ROBOT) is None


@pytest.mark.parametrize("text", ["[0.01, -0.02, 0]", "0.01 -0.02 0", "0.01,-0.02,0", "1e-2, \u22120.02, 0.0,"])
def test_lists_as_people_type_them(text):
    assert load_parameters(None, [f"imu_mount:={text}"]).imu_mount == (0.01, -0.02, 0.0)


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["imu_mount:=0 2 0"], r"imu_mount has 2, .* Is it in rad\?"),
        (["imu_mount:=0.01 0.02"], "must have 3 numbers, not 2"),
        (["imu_mount:=0,01 0,02 0,03"], "decimal points"),
        (["sole_tilts:=0 nan 0 0"], "list of numbers"),
        (["leg_scale:=2"], "from 0.8 to 1.2"),
        (["joint_lag:=40"], "from -0.12 to 0.12"),
        (["joint_zeros:=0.01"], "1 numbers and calibrated_joints 0 names"),
        (["calibrated_joints:=left_knee", "joint_zeros:=0.01"], "Did you mean 'left_knee_joint'"),
        (["calibrated_joints:=a, a"], "Name each joint once"),
        ([KNEE, "joint_compliance:=3e-4"], "needs peak_effort"),
        ([KNEE, "joint_play:=0.002"], "need joint_compliance"),
        ([KNEE, "joint_compliance:=0.02", "peak_effort:=150"], "bends 172 degrees"),
    ],
)
def test_wrong_values_get_one_line(assignments, message):
    with pytest.raises(FocusError, match=message):
        Odometry(load_parameters(None, assignments))


def test_another_method_says_that_it_ignores_the_calibration():
    status = odometry_for(method="lowest_foot", leg_scale=1.02).status()
    assert "ignores the calibration" in status.reason
    assert not status.calibration


def error_of(odometry, stream):
    truth = worn_walk(14.0).truth
    path = Trajectory.from_estimates(feed(odometry, stream))
    return evaluate(path, Trajectory(truth.stamps_ns, truth.positions, truth.orientations_xyzw)).ate


def test_a_calibrated_configuration_is_right_from_its_first_step_and_learns_on():
    stream = cut(stream_of(worn_walk(14.0)), end=6.0)
    calibrated = Odometry(with_calibration(Parameters(), true_calibration(ROBOT.joint_names)))
    assert "bends 1.7° at 100 N m" in calibrated.status().calibration["left_knee_joint"]
    assert error_of(calibrated, stream) < 0.5 * error_of(odometry_for(), stream)
    assert "right to within" in calibrated.status().calibration["strides"]


def test_a_reset_and_a_gap_keep_what_has_been_learnt():
    stream, odometry = gap(BOTH, 16.0, 2.0)(stream_of(worn_walk(20.0))), odometry_for()
    feed(odometry, cut(stream, end=14.0))
    learnt = odometry.calibration
    assert learnt.joint_lag > LAG / 3
    odometry.reset()
    for part in (cut(stream, 14.0, 15.0), cut(stream, 15.0, 19.0)):
        estimates = feed(odometry, part)
        assert estimates
        for kept in (estimate.calibration for estimate in estimates):
            assert kept.sigmas["stride_errors"][0] < 1.1 * learnt.sigmas["stride_errors"][0]
            assert kept.joint_lag == pytest.approx(learnt.joint_lag, abs=0.006)


def test_a_reset_does_not_count_the_strides_evidence_twice():
    evidence = {"stride_evidence": np.array((0.05, 0, 0, 0, 0)), "sigmas": {"stride_evidence": np.full(5, 0.015)}}
    odometry, errors = Odometry(Parameters(), calibration=Calibration(**evidence)), []
    for _ in range(3):
        errors.append(feed(odometry, walk_stream(2.0, start_at=9.0))[-1].calibration.stride_errors[0])
        odometry.reset()
    assert 0.5 * errors[0] < errors[-1] <= errors[0]


def test_the_strides_errors_are_trusted_only_with_the_network_and_kinematics_that_they_belong_to(tmp_path):
    learnt = Calibration(stride_errors=np.array((0.03, 0, 0, 0, 0)), sigmas={"stride_errors": np.full(5, 0.002)})
    parameters = with_calibration(Parameters(), learnt)

    def first_error(**changes):
        return feed(Odometry(parameters.updated(changes)), walk_stream(2.0))[0].calibration.stride_errors[0]

    assert first_error(joint_lag=0.001) > 0.025
    assert first_error(leg_scale=1.001) < 0.01
    (tmp_path / "tuned.onnx").write_bytes(b"another network")
    tuned = parameters.updated({"model": tmp_path / "tuned.onnx"})
    assert "stride_prior" not in configured_calibration(tuned, ROBOT).sigmas


def test_the_words_give_a_round_load_and_widen_what_the_filter_claims():
    sigmas = {"joint_compliance": np.array([1e-9, 5e-4]), "joint_lag": np.array(1e-5), "gyro_scale_error": 0.0078}
    calibration = Calibration(
        joint_lag=0.04,
        joint_compliance={"knee": 7e-4, "ankle": 7e-4},
        peak_effort=64.0,
        stride_errors=np.array((0.107, -0.03, 0, 0, 0)),
        sigmas=sigmas | {"stride_errors": np.full(5, 0.01)},
    )
    words = describe_calibration(calibration, ["knee", "ankle"])
    assert words["knee"] == "bends 2.0 ± 0.4° at 50 N m; zero not determined"
    assert words["ankle"].startswith("compliance not determined")
    assert "+40.0 ± 3.0 ms older" in words["joint lag"]
    assert words["gyro scale"] == "not determined"
    assert "10.7 ± 1.0 % too short forwards, and 3.0 ± 1.0 % too long sideways" in words["strides"]
