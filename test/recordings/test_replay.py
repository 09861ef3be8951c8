"""The commands replay and check."""

import os
import re
import signal
import subprocess
import sys

import faults
import numpy as np
import pytest
import walker
from click.testing import CliRunner
from odometry_runs import run, walk_stream
from sample_bags import IMU_TOPIC, write_bag

from focus_odometry.cli.main import cli, main
from focus_odometry.errors import FocusError
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.samples import JointSample
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.estimate_bag import bag_writer
from focus_odometry.recordings.bags.frames import bag_frames
from focus_odometry.recordings.bags.writing import STORE
from focus_odometry.recordings.trajectories.file import read_trajectory

STREAM = walk_stream()[:1200]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("input") / "walk", STREAM)


def invoke(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_every_output_holds_the_librarys_estimates(bag, tmp_path):
    outputs = [tmp_path / name for name in ("poses.tum", "poses.csv", "odom")]
    for _ in range(2):
        assert "Wrote 199 poses" in invoke("replay", bag, *(f"--output={path}" for path in outputs)).output
    estimates = run(STREAM).estimates
    for trajectory in map(read_trajectory, outputs):
        assert trajectory.stamps_ns.tolist() == [estimate.stamp_ns for estimate in estimates]
        assert trajectory.positions == pytest.approx(np.array([each.position for each in estimates]), abs=1e-6)

    last, row = estimates[-1], np.genfromtxt(outputs[1], delimiter=",", names=True)[-1]
    assert row["linear_velocity_x"] == pytest.approx(last.linear_velocity_base[0], abs=1e-6)
    assert row["weight_right"] == pytest.approx(last.foot_weights[1], abs=1e-6)
    assert row["pose_covariance_15"] == pytest.approx(last.pose_covariance[1, 5])
    assert row["twist_covariance_33"] == pytest.approx(last.twist_covariance[3, 3])
    with Bag(outputs[2]) as written:
        messages = {topic: message for topic, _, message in written.messages(["/odom", "/tf"])}
    transform = messages["/tf"].transforms[0]
    assert (transform.header.frame_id, transform.child_frame_id) == ("odom", "pelvis_link")
    assert transform.transform.translation.x == last.position[0]
    assert messages["/odom"].twist.covariance.tolist() == last.twist_covariance.ravel().tolist()


def test_a_report_with_a_reference(bag, tmp_path):
    truth, reference, report = walker.walk(8.0, imu_rate=200).truth, tmp_path / "truth.tum", tmp_path / "report.html"
    np.savetxt(reference, np.column_stack([truth.stamps_ns * 1e-9, truth.positions, truth.orientations_xyzw]), "%.6f")
    invoke("replay", bag, "--report", report, "--reference", reference)
    assert "ATE" in report.read_text()
    assert "<dt>IMU mount</dt>" in report.read_text()


def test_the_urdf_may_come_from_the_bag(bag, tmp_path):
    kind, output = "std_msgs/msg/String", tmp_path / "poses.tum"
    description = "/robot_description", kind, STORE.serialize_cdr(STORE.types[kind](walker.A3.urdf), kind)
    with_urdf = write_bag(tmp_path / "bag", STREAM, extra=[description])
    assert "Wrote 199 poses" in invoke("replay", with_urdf, "-p", "urdf:=", "-o", output).output
    with pytest.raises(FocusError, match="Set urdf"):
        invoke("replay", bag, "-p", "urdf:=", "-o", output)


def test_stamps_that_no_ros_message_holds_are_refused_for_a_bag(tmp_path):
    estimate = run(STREAM).estimates[0]
    estimate.stamp_ns = 2**31 * 10**9
    with pytest.raises(FocusError, match="after 2038"), bag_writer(tmp_path / "odom", Parameters()) as written:
        written.add(estimate)
    assert not list(tmp_path.iterdir())


def test_warnings_and_drops_are_printed(tmp_path):
    bag = write_bag(tmp_path / "bag", faults.second_publisher(10)(STREAM))
    (bag / "metadata.yaml").unlink()
    lines = invoke("replay", bag, "-o", tmp_path / "poses.tum").output.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("warning: ")] == ["All-zero", f"'{bag}'", "Some"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-p", "acceleration_unit:=g"], "acceleration_unit:=m/s"),
        (["-p", "imu_topic:=/imu"], IMU_TOPIC),
        (["-p", "base_frame:=pelvis"], "pelvis_link"),
        (["-o", "poses.json"], "unknown"),
        (["-o", "-"], "unknown"),
        (["-o", "new/deep/poses.tum", "-p", "joint_unit:=deg"], "joint_unit:=rad"),
        (["-o", "kept.tum"], "read-only"),
        (["--report", "elsewhen.tum"], "must end in .html"),
        (["--report", "odom/page.html"], "would overwrite"),
        (["-o", "mine"], "not an earlier output"),
        (["--report", "old.tum"], "would overwrite"),
        (["--report", "page.html", "--reference", "old.tum"], "would overwrite"),
        (["--report", "page.html", "--reference", "elsewhen.tum"], "overlap"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(bag, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.tum").write_text("old")
    (tmp_path / "elsewhen.tum").write_text("".join(f"{second}.0 {second} 0 0 0 0 0 1\n" for second in range(9)))
    (tmp_path / "kept.tum").touch(0o444)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(FocusError, match=words):
        invoke("replay", bag, "-o", "old.tum", "-o", "new.csv", "-o", "odom", *arguments)
    assert contents(tmp_path) == before


def test_the_bag_is_never_written_over(bag):
    for option, path in (("-o", bag), ("-o", bag.parent), ("--report", bag / "walk.mcap")):
        with pytest.raises(FocusError, match="would overwrite"):
            invoke("replay", bag, option, path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_the_output_as_it_was(bag, tmp_path, monkeypatch, number):
    (tmp_path / "old.tum").write_text("old")
    add = Odometry.add

    def interrupt_once_running(odometry, samples):
        if odometry.status().estimates > 100:
            os.kill(os.getpid(), number)
        return add(odometry, samples)

    monkeypatch.setattr(Odometry, "add", interrupt_once_running)
    previous = signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)
    try:
        assert invoke("replay", bag, "-o", tmp_path / "old.tum").exit_code != 0
    finally:
        signal.signal(number, previous)
    assert contents(tmp_path) == {tmp_path / "old.tum": b"old"}


def test_the_process_refuses_in_one_line_and_imports_nothing_heavy(tmp_path):
    bag = write_bag(tmp_path / "bag", faults.without_joint("left_knee_joint")(STREAM))
    command = [sys.executable, "-X", "importtime", "-m", "focus_odometry", "replay", bag, "-o", tmp_path / "out.tum"]
    done = subprocess.run(command, capture_output=True, text=True)
    (line,) = (line for line in done.stderr.splitlines() if not line.startswith("import time:"))
    assert done.returncode == 1
    assert line.startswith("error: ")
    assert "left_knee_joint" in line
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pinocchio" in imported
    assert imported.isdisjoint({"torch", "mujoco", "rclpy", "matplotlib", "scipy"})


def test_a_path_that_the_system_refuses_is_one_line(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["focus-odometry", "evaluate", "a" * 300, "--reference", "b.tum"])
    with pytest.raises(SystemExit, match=r"^error: Cannot .*too long"):
        main()


def test_a_bags_frames(bag, tmp_path):
    robot, frames = bag_frames(bag, Parameters())
    assert (len(frames), len(frames[0].joint_positions)) == (199, len(robot.joint_names))
    with pytest.raises(FocusError, match="jumps back"):
        bag_frames(write_bag(tmp_path / "looped", faults.looped(STREAM[:600])), Parameters())
    with pytest.raises(FocusError, match="too briefly"):
        bag_frames(write_bag(tmp_path / "brief", STREAM[:30]), Parameters())


def test_check_accepts_a_sound_bag(bag):
    result = invoke("check", bag)
    assert result.exit_code == 0
    assert f"{IMU_TOPIC}: 200 Hz, longest gap 0.005 s" in result.output
    assert "left_knee_joint" in result.output
    assert result.output.endswith("\n\nAccepted.\n")


def test_check_gives_the_true_rate_and_the_lag(tmp_path):
    stream = faults.converted(faults.resent(JointSample, 4)(faults.shifted(JointSample, 0.06)(walk_stream())))
    result = invoke("check", write_bag(tmp_path / "bag", stream))
    assert result.exit_code == 0
    assert "joint_state: 100 Hz" in result.output
    (lag_ms,) = re.findall(r"joint lag: the readings are (\S+)", result.output)
    assert float(lag_ms) == pytest.approx(60, abs=3)


def test_check_says_that_standing_proves_little(tmp_path):
    result = invoke("check", write_bag(tmp_path / "bag", walk_stream(start_at=3.0)[:600]))
    assert result.exit_code == 0
    assert result.output.endswith("Check a walk too.\nAccepted.\n")


def test_check_finds_every_setting_at_once(tmp_path):
    spoil = faults.together(
        faults.in_g, faults.gyro_in_degrees, faults.joints_in_degrees, faults.w_first, faults.shifted(JointSample, 7.0)
    )
    result = invoke("check", write_bag(tmp_path / "bag", spoil(STREAM)), "-p", "imu_topic:=/imu")
    verdict, settings = result.output.splitlines()[-1].split(": ")
    assert (result.exit_code, verdict) == (1, "Refused as it is. Accepted with")
    assert set(settings.split()[1::2]) == {
        f"imu_topic:={IMU_TOPIC}",
        "acceleration_unit:=g",
        "angular_velocity_unit:=deg/s",
        "joint_unit:=deg",
        "orientation_order:=wxyz",
        "joint_clock_offset:=-7.000",
    }


def test_check_refuses_what_no_setting_mends(tmp_path):
    result = invoke("check", write_bag(tmp_path / "bag", faults.without_joint("left_knee_joint")(STREAM)))
    assert result.exit_code == 1
    assert any(line.split()[:2] == ["left_knee_joint", "missing"] for line in result.output.splitlines())
    assert result.output.endswith("\nRefused.\n")
