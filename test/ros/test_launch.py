"""The launch file under the real `ros2 launch`."""

import numpy as np
import pytest
from bench import poses_of
from nav_msgs.msg import Odometry
from tf2_msgs.msg import TFMessage

from focus_odometry.estimation.status import Level

# The checkout's launch/ folder would pass for the package `launch`.
pytest.importorskip("launch_ros")


def launch(bench, *arguments):
    return bench.run("ros2", "launch", "focus_odometry", "focus.launch.py", *arguments)


def test_the_demo_moves_odom_and_ends_on_ctrl_c(bench):
    program = launch(bench, "demo:=true")
    odometry, tf = bench.record(Odometry, "/odom"), bench.record(TFMessage, "/tf")
    bench.wait_for(lambda: tf and odometry and np.linalg.norm(poses_of(odometry[-1:])[0, :2]) > 0.5)
    assert tf[0].transforms[0].child_frame_id == "pelvis_link"
    assert program.interrupt() == 0
    assert program.log.count("process has finished cleanly") == 2
    assert "[ERROR]" not in program.log


def test_arguments_reach_the_node(bench):
    launch(bench, "namespace:=robot1", "imu_topic:=imu", "joint_states_topic:=/legs", "use_sim_time:=true")
    expected = ("'/robot1/imu' is silent", "'/legs' is silent", "nothing has come on /clock")
    bench.report(lambda report: all(text in report.message for text in expected), "/robot1/focus_odometry")


def test_a_misspelt_argument_is_refused(bench):
    launch(bench, "imu_topik:=imu")
    assert bench.report_saying("Did you mean 'imu_topic'?").level == Level.ERROR


def test_a_shipped_configuration_takes_joint_names_from_the_command_line(bench):
    launch(bench, "config:=unitree_g1", "joint_names:=[a, b, a]")
    assert bench.report_saying("joint_names has 'a' 2 times").level == Level.ERROR


def test_robot_state_publisher_is_started_or_named(bench):
    program = launch(bench, "robot_state_publisher:=true")
    bench.report()
    assert "robot_state_publisher-2" in program.log or "robot-state-publisher" in program.log


def test_with_nav2_a_namespace_has_its_own_tf_without_a_prefix(bench):
    launch(bench, "demo:=true", "nav2:=true", "namespace:=one", "robot_state_publisher:=false")
    tf = bench.record(TFMessage, "/one/tf")
    bench.wait_for(lambda: tf)
    assert {each.child_frame_id for each in tf[-1].transforms} == {"pelvis_link", "base_footprint", "base_scan"}
