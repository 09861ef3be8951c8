"""What a robot keeps from one launch to the next."""

import json
import os

import faults
import numpy as np
import pytest
import walker
from click.testing import CliRunner
from odometry_runs import feed, odometry_for, walk_stream
from sample_bags import write_bag
from worn_walker import LAG, MOUNT, worn_walk

from focus_odometry.cli import check, replay
from focus_odometry.errors import FocusError
from focus_odometry.estimation.calibration_text import uncertainty
from focus_odometry.estimation.kinematics.calibration import LASTING
from focus_odometry.lab.simulation.sensors.leg_length import understate_legs
from focus_odometry.parameters_file import load_parameters


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "robot.json"
    odometry = odometry_for(memory_file=str(path))
    feed(odometry, faults.stream_of(worn_walk(20.0)))
    assert not path.exists()
    odometry.save_memory()
    return odometry.memory.calibration, path.read_text()


@pytest.fixture
def path(learnt, tmp_path):
    (tmp_path / "robot.json").write_text(learnt[1])
    return tmp_path / "robot.json"


def test_the_next_launch_starts_from_what_was_learnt_with_its_uncertainties(learnt, path):
    first = feed(odometry_for(memory_file=str(path)), walk_stream(2.0))[0].calibration
    for name in LASTING:
        assert getattr(first, name) == pytest.approx(getattr(learnt[0], name))
        assert first.sigmas[name] == pytest.approx(learnt[0].sigmas[name])
    assert LAG / 3 < first.joint_lag < LAG + 0.01
    assert first.imu_tilt[1] == pytest.approx(MOUNT[1], abs=2.0 * uncertainty(first, "imu_tilt")[1])
    assert not first.gyro_bias.any()


def test_a_robot_that_was_repaired_unlearns_its_memory(path):
    last = feed(odometry_for(memory_file=str(path)), walk_stream(20.0))[-1]
    assert abs(last.calibration.joint_lag) < 0.01
    assert abs(last.calibration.imu_tilt[1]) < 2.0 * uncertainty(last.calibration, "imu_tilt")[1]
    assert last.foot_positions[:, 2].min() == pytest.approx(0.0, abs=0.03)


def test_input_that_was_refused_teaches_the_memory_nothing(learnt, path):
    odometry = odometry_for(memory_file=str(path))
    feed(odometry, faults.rewired(reversals=["left_hip_pitch_joint"])(walk_stream(12.0)))
    assert odometry.refusal
    odometry.save_memory()
    assert path.read_text() == learnt[1]


@pytest.mark.parametrize(
    ("robot", "cause"),
    [(understate_legs(walker.A3, 1.01), "with another URDF"), (walker.A3_TORSO_IMU, "whose joints differ: waist")],
)
def test_another_robots_memory_is_refused_by_name(path, robot, cause):
    with pytest.raises(FocusError, match=f"is of 'a3_ultra'.* {cause}"):
        odometry_for(robot, memory_file=str(path))


def test_a_urdf_that_was_only_saved_anew_keeps_its_memory(path):
    assert odometry_for(understate_legs(walker.A3, 1.0), memory_file=str(path)).calibration.joint_lag


def test_a_new_calibration_starts_the_memory_afresh_and_says_so(path):
    notices = []
    assert not odometry_for(on_notice=notices.append, memory_file=str(path), leg_scale=1.01).calibration.joint_lag
    assert "starts afresh" in notices[0].text


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "method: focus\n", "not a memory"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "later release"),
        (lambda text: text.replace('"value": [', '"value": [1,', 1), "damaged"),
        (
            lambda text: json.dumps(json.loads(text) | {"learnt": {"joint_lag": {"value": np.nan, "sigma": 0.1}}}),
            "damaged",
        ),
    ],
)
def test_a_file_that_is_no_sound_memory_is_refused_and_so_never_overwritten(path, spoil, cause):
    path.write_text(spoil(path.read_text()))
    with pytest.raises(FocusError, match=cause):
        odometry_for(memory_file=str(path))


def test_a_full_disk_leaves_the_old_file(learnt, path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    odometry = odometry_for(memory_file=str(path), leg_scale=1.01)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FocusError, match="No space left"):
        odometry.save_memory()
    assert (path.read_text(), list(path.parent.iterdir())) == (learnt[1], [path])


def test_replay_writes_the_memory_and_check_does_not(tmp_path):
    bag, path = write_bag(tmp_path / "walk", walk_stream()), tmp_path / "new" / "robot.json"
    CliRunner().invoke(check.command, [str(bag), "-p", f"memory_file:={path}"], catch_exceptions=False)
    assert not path.exists()
    arguments = [str(bag), "-o", str(tmp_path / "walk.tum"), "-p", f"memory_file:={path}"]
    CliRunner().invoke(replay.command, arguments, catch_exceptions=False)
    assert json.loads(path.read_text())["learnt"].keys() == set(LASTING)

    path.chmod(0o444)
    (tmp_path / "walk.tum").unlink()
    output = CliRunner().invoke(replay.command, arguments, catch_exceptions=False).output
    assert output.count("warning") == output.count("was not saved") == 1
    assert (tmp_path / "walk.tum").exists()


def test_a_relative_path_starts_at_the_configuration_and_none_saves_nothing(tmp_path):
    (tmp_path / "robot.yaml").write_text("memory_file: robot.json\n")
    assert load_parameters(tmp_path / "robot.yaml").memory_file == str(tmp_path / "robot.json")
    with pytest.raises(FocusError, match="Set memory_file"):
        odometry_for().save_memory()
