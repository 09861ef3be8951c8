"""What the installed node publishes for a recording that it gets over DDS."""

import operator
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
from bench import DEFAULTS, Driver, build_workspace, poses_of, short_walk, xyz
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from std_msgs.msg import Float64MultiArray, String
from tf2_msgs.msg import TFMessage
from walker import A3_ODD_FRAMES, walk

from focus_odometry.estimation.frame import FRAME_PERIOD_NS
from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.recordings.bags.demo_samples import demo_samples
from focus_odometry.recordings.episodes.bag import write_episode_bag
from focus_odometry.ros.fields import fill_stamp
from focus_odometry.ros.sensor_input import SENSOR_QOS

# The node, held up at its first estimate until the file `go` exists.
STALLING_NODE = """
import os, time
from focus_odometry.ros.main import main
from focus_odometry.ros.outputs import Outputs

def stall(outputs, estimate, publish=Outputs.publish):
    while not os.path.exists("go"):
        time.sleep(0.01)
    publish(outputs, estimate)

Outputs.publish = stall
main()
"""
# Humble's rclpy has no EventsExecutor.
AS_ON_HUMBLE = "import sys; sys.modules['rclpy.experimental'] = None"


class Recording(NamedTuple):
    samples: list
    replayed: dict
    """The poses that the workspace's own `focus-odometry replay` writes, by frame."""

    def assert_as_replayed(self, odometry):
        frames = [round(stamp_ns(message) / FRAME_PERIOD_NS) for message in odometry]
        assert len(frames) > 190
        assert frames == list(self.replayed)[: len(frames)]
        np.testing.assert_allclose(poses_of(odometry), list(self.replayed.values())[: len(frames)], atol=2e-6)


@pytest.fixture(scope="module")
def recording(workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    write_episode_bag(folder / "bag", short_walk())
    command = [workspace.programs / "focus-odometry", "replay", "bag", "--output", "walk.tum"]
    subprocess.run(command, cwd=folder, env=workspace.environment, check=True)
    poses = {round(row[0] * 1e9 / FRAME_PERIOD_NS): row[1:] for row in np.loadtxt(folder / "walk.tum")}
    return Recording(demo_samples(folder / "bag"), poses)


def transforms_to(child, messages):
    return [each for message in messages for each in message.transforms if each.child_frame_id == child]


def test_odom_tf_and_weights_follow_the_walk_as_replay_does(bench, recording):
    bench.start_node()
    driver = Driver(bench)
    tf, weights = bench.record(TFMessage, "/tf"), bench.record(Float64MultiArray, "/focus_odometry/foot_weights")
    odometry = driver.walk(recording.samples)
    recording.assert_as_replayed(odometry)
    assert {(message.header.frame_id, message.child_frame_id) for message in odometry} == {("odom", "pelvis_link")}
    truth = short_walk().truth.positions
    travelled = np.linalg.norm(xyz(odometry[-1].pose.pose.position) - xyz(odometry[0].pose.pose.position))
    assert travelled == pytest.approx(np.linalg.norm(truth[-1] - truth[0]), abs=0.15)

    bench.wait_for(lambda: min(len(tf), len(weights)) >= len(odometry))
    for message, (transform,) in zip(odometry, (each.transforms for each in tf), strict=False):
        assert (transform.header, transform.child_frame_id) == (message.header, "pelvis_link")
        assert xyz(transform.transform.translation).tolist() == xyz(message.pose.pose.position).tolist()
        assert transform.transform.rotation == message.pose.pose.orientation
    values = np.array([message.data for message in weights])
    assert values.shape[1] == 2 and values.min() >= 0.0 and values.max() <= 1.0
    assert np.ptp(values, axis=0).min() > 0.5


def test_the_twist_is_in_the_base_frame_and_the_footprint_is_on_the_floor(bench):
    bench.start_node(method="lowest_foot", publish_tf=False, publish_base_footprint=True)
    driver = Driver(bench)
    tf = bench.record(TFMessage, "/tf")
    odometry = driver.walk(list(walk(4.0, curvature=0.8, imu_rate=200).samples()))
    last_second = odometry[-50:]
    assert Rotation.from_quat(poses_of(odometry)[-1, 3:]).as_euler("ZYX")[0] == pytest.approx(np.pi / 2, abs=0.2)
    linear = np.mean([xyz(message.twist.twist.linear) for message in last_second], axis=0)
    np.testing.assert_allclose(linear, (0.5, 0.0, 0.0), atol=0.06)
    assert np.mean([message.twist.twist.angular.z for message in last_second]) == pytest.approx(0.4, abs=0.03)
    for message in odometry:
        for covariance in (message.pose.covariance, message.twist.covariance):
            assert np.linalg.eigvalsh(covariance.reshape(6, 6)).min() > 0.0

    bench.wait_for(lambda: len(tf) >= len(odometry))
    assert not transforms_to("pelvis_link", tf)
    footprint, pose = transforms_to("base_footprint", tf)[len(odometry) - 1], poses_of(odometry)[-1]
    assert footprint.header.frame_id == "pelvis_link"
    base, turn = Rotation.from_quat(pose[3:]), footprint.transform.rotation
    assert (pose[:3] + base.apply(xyz(footprint.transform.translation)))[2] == pytest.approx(0.0, abs=0.03)
    level = (base * Rotation.from_quat((turn.x, turn.y, turn.z, turn.w))).as_euler("ZYX")
    np.testing.assert_allclose(level, (base.as_euler("ZYX")[0], 0.0, 0.0), atol=1e-6)


@pytest.mark.parametrize("prelude", ["", AS_ON_HUMBLE], ids=["fastest executor", "default executor"])
def test_a_node_that_falls_behind_catches_up_without_loss(bench, recording, prelude):
    bench.run(sys.executable, "-c", prelude + STALLING_NODE)
    driver = Driver(bench)
    driver.connect(recording.samples)
    with driver.streaming(recording.samples) as remaining:
        bench.wait_for(lambda: not operator.length_hint(remaining))
    assert not driver.odometry
    (bench.folder / "go").touch()
    bench.wait_for(lambda: len(driver.odometry) > 190)
    recording.assert_as_replayed(driver.odometry)


def test_a_symlink_install_finds_its_files(bench, recording, tmp_path_factory):
    bench.workspace = build_workspace(tmp_path_factory.mktemp("linked"), "--symlink-install")
    bench.start_node(config="a3_ultra")
    recording.assert_as_replayed(Driver(bench).walk(recording.samples))


def test_a_workspace_holds_all_that_the_node_needs(bench):
    install = str(bench.workspace.programs.parents[1])
    script = (
        "from focus_odometry.resources import DEMO_BAG, resource_path\n"
        "for name in (DEMO_BAG, 'models/focus.onnx', 'config/a3_ultra.yaml', 'urdf/a3_ultra.urdf'):\n"
        "    print(resource_path(name).resolve(strict=True))"
    )
    command = ["sh", "-ec", 'command -v focus-odometry; python3 -c "$0"', script]
    paths = subprocess.check_output(command, cwd=bench.folder, env=bench.workspace.environment, text=True).splitlines()
    assert len(paths) == 5 and all(path.startswith(install) for path in paths)


def test_the_a3s_own_joint_type_gives_the_same_poses(bench, recording):
    messages = pytest.importorskip("joint_msgs.msg")

    def own_type(sample):
        joints = zip(sample.names, sample.positions, sample.velocities, sample.efforts, strict=True)
        message = messages.JointState(
            joints=[messages.State(name=name, position=p, velocity=v, effort=e) for name, p, v, e in joints]
        )
        fill_stamp(message.header.stamp, sample.stamp_ns)
        return message

    bench.start_node()
    driver = Driver(bench, joint_topic="unused")
    driver.player.joint_publisher = bench.node.create_publisher(
        messages.JointState, DEFAULTS.joint_states_topic, SENSOR_QOS
    )
    driver.player.joint_message = own_type
    recording.assert_as_replayed(driver.walk(recording.samples))


def test_the_urdf_can_come_from_robot_description(bench):
    robot = A3_ODD_FRAMES
    bench.start_node(method="lowest_foot", urdf="''", base_frame=robot.base_frame, imu_frame=robot.imu_frame)
    bench.report_saying("No URDF has come on '/robot_description'")
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publisher = bench.publisher(String, "robot_description", latched)
    publisher.publish(String(data="<robot"))
    bench.report(lambda report: report.level == 2 and "No URDF" not in report.message)
    publisher.publish(String(data=robot.urdf))
    odometry = Driver(bench).walk(list(walk(4.0, robot=robot, imu_rate=200).samples()))
    assert odometry[-1].child_frame_id == "odd_base"
    # This base's x axis points backwards.
    assert np.mean([message.twist.twist.linear.x for message in odometry[-50:]]) == pytest.approx(-0.5, abs=0.06)


def test_two_namespaced_robots_do_not_collide(bench, recording):
    names = ("one", "two")
    nodes = [bench.start_node("-r", f"__ns:=/{name}", imu_topic="imu", joint_states_topic="joints") for name in names]
    one, two = (Driver(bench, f"/{name}", f"/{name}/imu", f"/{name}/joints") for name in names)
    tf = bench.record(TFMessage, "/tf", publishers=2)
    recording.assert_as_replayed(one.walk(recording.samples))
    assert not two.odometry
    recording.assert_as_replayed(two.walk(recording.samples))
    assert (two.odometry[0].header.frame_id, two.odometry[0].child_frame_id) == ("two/odom", "two/pelvis_link")
    # A node that finds another on /tf listens before it sends, which can outlast so quick a walk.
    longer = list(walk(12.0, imu_rate=200).samples())
    with one.streaming(longer), two.streaming(longer):
        bench.wait_for(lambda: all(transforms_to(f"{name}/pelvis_link", tf) for name in names))
    edges = {(each.header.frame_id, each.child_frame_id) for message in tf for each in message.transforms}
    assert edges == {("one/odom", "one/pelvis_link"), ("two/odom", "two/pelvis_link")}
    assert not any("another" in node.log for node in nodes)
