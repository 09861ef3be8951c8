"""The node's diagnostics, services and parameters, and its warnings about other nodes."""

import signal
from pathlib import Path

import numpy as np
import pytest
from bench import DEFAULTS, Driver, poses_of, short_walk
from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from walker import A3, walk

from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.estimation.status import Level
from focus_odometry.parameters import SPECS, Parameters
from focus_odometry.parameters_file import parameter_file_text
from focus_odometry.ros.fields import fill_quaternion, fill_stamp, fill_vector


def pose_message(frame, position, yaw):
    message = PoseWithCovarianceStamped()
    message.header.frame_id = frame
    fill_vector(message.pose.pose.position, position)
    fill_quaternion(message.pose.pose.orientation, Rotation.from_euler("z", yaw).as_quat().tolist())
    return message


def parent_message(parent, child):
    transform = TransformStamped(child_frame_id=child)
    transform.header.frame_id = parent
    return TFMessage(transforms=[transform])


def test_diagnostics_tell_of_rates_support_and_a_stop(bench):
    bench.start_node()
    driver = Driver(bench)
    samples = list(walk(12.0, imu_rate=200).samples())
    driver.connect(samples)
    with driver.streaming(samples):
        values = bench.report(lambda report: report.level == Level.OK).values
    assert float(values["imu rate (Hz)"]) == pytest.approx(200, rel=0.05)
    assert float(values["joints rate (Hz)"]) == pytest.approx(100, rel=0.05)
    assert float(values["imu age (s)"]) < 2.0 and float(values["step time (ms)"]) > 0.0
    assert values["support"] in ("left", "right", "both")
    assert bench.report_saying("has a publisher, which sends nothing").level == Level.ERROR


def test_reset_and_set_pose_move_the_pose_and_nothing_else_does(bench):
    node = bench.start_node(method="lowest_foot")
    driver = Driver(bench)
    samples = list(walk(12.0, imu_rate=200).samples())
    parts = [samples[start : start + 600] for start in range(0, 2400, 600)]
    driver.walk(parts[0])

    set_pose = bench.publisher(PoseWithCovarianceStamped, "/set_pose")
    set_pose.publish(pose_message("map", (50.0, 0.0, 0.0), 0.0))
    set_pose.publish(pose_message("odom", (np.nan, 0.0, 0.0), 0.0))
    bench.wait_for(lambda: node.log.count("set_pose was ignored") == 2)
    driver.play(parts[1])
    set_pose.publish(pose_message("odom", (10.0, -4.0, 1.0), np.pi / 2))
    bench.wait_for(lambda: "The pose was set" in node.log)
    driver.play(parts[2])
    assert bench.call(Trigger, "/focus_odometry/reset").success
    driver.play(parts[3])

    poses = poses_of(driver.odometry)
    placed, restarted = np.flatnonzero(np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1) > 0.05) + 1
    np.testing.assert_allclose(poses[placed, :3], (10.0, -4.0, 1.0), atol=1e-9)
    assert Rotation.from_quat(poses[placed, 3:]).as_euler("ZYX")[0] == pytest.approx(np.pi / 2)
    assert poses[restarted - 1, 1] == pytest.approx(-3.0, abs=0.15)
    np.testing.assert_allclose(poses[restarted, :2], 0.0, atol=0.02)
    bench.report(lambda report: 90 < int(report.values["estimates"]) <= 100)


def test_a_calibration_comes_from_ros_parameters_and_a_reset_keeps_what_was_learnt_since(bench):
    given = Parameters(imu_mount=(0.0, 1e-5, 0.0), calibrated_joints=("left_knee_joint",), joint_zeros=(0.001,))
    (bench.folder / "own.yaml").write_text(parameter_file_text(given, bench.folder))
    bench.start_node("--params-file", bench.folder / "own.yaml")
    first = bench.report(lambda report: "calibration, left_knee_joint" in report.values).values
    assert first["calibration, left_knee_joint"] == "no compliance has shown; zero +0.1°"
    (mount,) = bench.call(GetParameters, "/focus_odometry/get_parameters", names=["imu_mount"]).values
    assert tuple(mount.double_array_value) == given.imu_mount

    Driver(bench).walk(list(walk(12.0, imu_rate=200).samples())[:900])
    assert bench.call(Trigger, "/focus_odometry/reset").success
    after = bench.report(lambda report: report.values["estimates"] == "0" and report.values != first)
    assert "±" not in first["calibration, joint lag"]
    assert "±" in after.values["calibration, joint lag"]
    assert after.values["calibration, left_knee_joint"] == first["calibration, left_knee_joint"]


def test_parameters_are_described_read_only_and_read_from_a_file_as_saved_on_windows(bench):
    folder = bench.folder / "robot"
    folder.mkdir()
    (folder / "own.urdf").write_text(A3.urdf)
    lines = ("/**:", "  ros__parameters:", "    joint_clock_offset: 2", "    urdf: own.urdf", "")
    (folder / "own.yaml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    bench.start_node("--params-file", folder / "own.yaml")
    bench.report(lambda report: "imu messages" in report.values)

    names = ["joint_clock_offset", "urdf"]
    offset, urdf = bench.call(GetParameters, "/focus_odometry/get_parameters", names=names).values
    assert (offset.double_value, Path(urdf.string_value)) == (2.0, folder / "own.urdf")
    descriptors = bench.call(DescribeParameters, "/focus_odometry/describe_parameters", names=list(SPECS)).descriptors
    for descriptor, spec in zip(descriptors, SPECS.values(), strict=True):
        assert descriptor.description == spec.description
        ranges = [(each.from_value, each.to_value) for each in descriptor.floating_point_range]
        assert ranges == ([spec.limits] if spec.limits else [])
        assert all(choice in descriptor.additional_constraints for choice in spec.choices)
    change = Parameter("method", value="paper").to_parameter_msg()
    assert not bench.call(SetParameters, "/focus_odometry/set_parameters", parameters=[change]).results[0].successful


def test_other_publishers_of_the_outputs_are_named(bench):
    bench.start_node(publish_base_footprint=True)
    bench.node.create_publisher(Odometry, "/odom", 1)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    bench.publisher(TFMessage, "/tf_static", latched).publish(parent_message("torso", "base_footprint"))
    tf = bench.node.create_publisher(TFMessage, "/tf", 10)
    bench.node.create_timer(0.05, lambda: tf.publish(parent_message("world", DEFAULTS.base_frame)))
    bench.report_saying(
        "/bench",
        "odom_topic",
        "'pelvis_link' already has the TF parent 'world'",
        "Set publish_tf to false",
        "'base_footprint' already has the TF parent 'torso'",
        "Set publish_base_footprint to false",
    )


def test_on_simulated_time_a_missing_clock_is_named_and_ages_follow_the_clock(bench):
    (bench.folder / "sim.yaml").write_text("/**: {ros__parameters: {use_sim_time: true}}")
    bench.start_node(config="sim.yaml")
    bench.report_saying("nothing has come on /clock")
    samples, tick = list(short_walk().samples()), Clock()
    clock = bench.publisher(Clock, "/clock")
    bench.node.create_timer(0.05, lambda: clock.publish(tick))
    fill_stamp(tick.clock, samples[0].stamp_ns)
    bench.report(lambda report: "/clock" not in report.message)
    driver = Driver(bench)
    assert len(driver.walk(samples)) > 190
    # Only then has the last sample arrived, and its age counts from the old time.
    bench.wait_for(lambda: stamp_ns(driver.odometry[-1]) == samples[-1].stamp_ns)
    fill_stamp(tick.clock, samples[0].stamp_ns + 250_000_000)
    bench.report(lambda report: report.values["imu age (s)"] == "0.250")


def test_sigterm_ends_the_node_cleanly(bench):
    node = bench.start_node()
    bench.report()
    node.process.send_signal(signal.SIGTERM)
    assert node.process.wait() == 0
