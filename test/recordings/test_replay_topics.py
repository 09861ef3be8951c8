"""What a replayed bag carries beside /odom, and what is said of a robot that lacked support."""

import math

import numpy as np
import pytest
import walker
from click.testing import CliRunner
from faults import stream_of
from sample_bags import write_bag
from scipy.spatial.transform import Rotation

from focus_odometry.cli.main import cli
from focus_odometry.estimation.messages import imu_sample, joint_sample, stamp_ns
from focus_odometry.estimation.output.cdr import imu_bytes, joint_state_bytes
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.writing import STORE

EXTRAS = [f"/focus_odometry/{name}" for name in ("foot_contacts", "left_foot", "right_foot", "path")]


def invoke(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).output


def numbers(vector):
    return np.array([getattr(vector, axis) for axis in "xyzw" if hasattr(vector, axis)])


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    invoke("replay", write_bag(folder / "bag", stream_of(walker.walk(8.0, imu_rate=200))), "-o", folder / "out")
    messages = {name: [] for name in ("/odom", "/footprint_odom", "/diagnostics", *EXTRAS)}
    with Bag(folder / "out") as bag:
        for name, _, message in bag.messages(list(messages)):
            messages[name].append(message)
    return {name.rpartition("/")[2]: each for name, each in messages.items()}


def test_the_footprints_twist_has_no_sway(topics):
    """The walk goes at 0.5 m/s, on a circle of 5 m."""
    base, level = (
        np.array([(*numbers(m.twist.twist.linear), *numbers(m.twist.twist.angular)) for m in topics[name][150:]])
        for name in ("odom", "footprint_odom")
    )
    assert np.ptp(base[:, 5]) > 0.5
    assert np.abs(level - (0.5, 0.0, 0.0, 0.0, 0.0, 0.1)).max() < 0.015
    last = topics["footprint_odom"][-1]
    assert (last.header.frame_id, last.child_frame_id) == ("odom", "base_footprint")
    assert abs(last.pose.pose.position.z) < 0.01 and not numbers(last.pose.pose.orientation)[:2].any()


def test_a_foot_that_is_in_contact_lies_flat_and_still(topics):
    assert topics["foot_contacts"][0].name == ["left", "right"]
    for side, name in enumerate(("left_foot", "right_foot")):
        assert list(map(stamp_ns, topics[name])) == list(map(stamp_ns, topics["odom"]))
        planted = np.array([message.position[side] > 0.5 for message in topics["foot_contacts"]])[51:]
        positions = np.array([numbers(message.pose.position) for message in topics[name]])[50:]
        assert 0.5 < planted.mean() < 0.75
        assert np.percentile(np.linalg.norm(np.diff(positions, axis=0), axis=1)[planted], 90) < 0.002
        roll, pitch, yaw = Rotation.from_quat(numbers(topics[name][-1].pose.orientation)).as_euler("xyz")
        assert max(abs(roll), abs(pitch)) < math.radians(1.0) and yaw == pytest.approx(0.75, abs=0.15)


def test_the_path_and_the_diagnostics_come_each_second(topics):
    assert 7 <= len(topics["path"]) <= 9 and 7 <= len(topics["diagnostics"]) <= 9
    path, last = topics["path"][-1], topics["odom"][-1].pose.pose.position
    assert 35 < len(path.poses) < 45
    assert numbers(path.poses[-1].pose.position) == pytest.approx(numbers(last), abs=0.11)
    (status,) = topics["diagnostics"][-1].status
    values = {each.key: each.value for each in status.values}
    assert (status.level, status.message, values["support state"]) == (0, "Running.", "on its feet")
    assert float(values["expected error, next metre (m)"]) < 0.02


@pytest.mark.parametrize("length", range(9))
def test_republished_samples_read_back(length):
    for sample in (
        JointSample(10**18 + 5, ["a" * length, "knee"], [0.1, 0.2], [], [3.0, 4.0]),
        JointSample(7, ["a" * length], [0.1], [0.2], []),
    ):
        assert joint_sample(STORE.deserialize_cdr(joint_state_bytes(sample), "sensor_msgs/msg/JointState")) == sample
    for orientation in (None, (0.0, 0.6, 0.0, 0.8)):
        sample = ImuSample(10**18, (1.0, 2.0, 3.0), (4.0, 5.0, 6.0), orientation)
        assert imu_sample(STORE.deserialize_cdr(imu_bytes("a" * length, sample), "sensor_msgs/msg/Imu")) == sample


def test_check_replay_and_the_report_say_when_the_robot_hung(tmp_path):
    pytest.importorskip("mujoco")
    from situations import simulated

    bag = write_bag(tmp_path / "bag", stream_of(simulated("hoisted", 12.0)))
    printed = [invoke("check", bag), invoke("replay", bag, "--report", tmp_path / "page.html")]
    page = (tmp_path / "page.html").read_text()
    for text in (*printed, page):
        assert " s), the robot is hanging or carried." in text
    assert all(f"<h2>{heading}</h2>" in page for heading in ("Timeline", "Uncertainty over time", "What was learnt"))
