"""The shipped G1 configuration over DDS: from LowState and a LiDAR's pose to what Nav2 needs."""

import dataclasses
import sys
import time

import numpy as np
import pytest
from bench import poses_of
from bipeds import fixed_link
from geometry_msgs.msg import PoseStamped
from maker_messages import Encoder, low_states
from nav_msgs.msg import Odometry
from pose_messages import POSE_TYPES, serialized_pose
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Imu, JointState
from test_node_makers import JITTERED_NODE, low_state_class
from tf2_msgs.msg import TFMessage
from walker import A3, walk

from focus_odometry.estimation.kinematics.urdf import Urdf
from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.estimation.samples import PoseSample
from focus_odometry.parameters_file import load_parameters
from focus_odometry.ros.sensor_input import SENSOR_QOS

WAIST_YAW, LIDAR_HEIGHT, MAP_OFFSET = 0.3, 0.4, np.array((5.0, -2.0, 0.0))
# An A3 under the G1's names, with an inverted LiDAR above the waist.
URDF = (
    A3.urdf.replace("pelvis_link", "pelvis")
    .replace("imu_in_pelvis_Link", "imu_in_pelvis")
    .replace("ankle_roll_Link", "ankle_roll_link")
    .replace(
        "</robot>", fixed_link("mid360_link", "torso_Link", f'0 0 {LIDAR_HEIGHT}" rpy="3.14159265 0 0') + "</robot>"
    )
)


def episode():
    legs = walk(6.0, imu_rate=500, joint_rate=500)
    waist = np.zeros((len(legs.joint_stamps_ns), 1))
    upper = {"joint_positions": WAIST_YAW, "joint_velocities": 0.0, "joint_efforts": 0.0}
    arrays = {name: np.hstack([getattr(legs, name), waist + value, *[waist] * 16]) for name, value in upper.items()}
    return dataclasses.replace(legs, joint_names=load_parameters("unitree_g1").joint_names, **arrays)


def lidar_pose(row):
    truth, urdf = episode().truth, Urdf(URDF)
    base, waist = Rotation.from_quat(truth.orientations_xyzw[row]), Rotation.from_euler("z", WAIST_YAW)
    pivot = urdf.joint(urdf.joint_names.index("waist_yaw_joint")).placement.translation
    lidar = urdf.links["mid360_link"].placement
    position = truth.positions[row] + base.apply(pivot + waist.apply(lidar.translation - pivot)) + MAP_OFFSET
    rotation = base * waist * Rotation.from_matrix(lidar.rotation)
    return PoseSample(int(truth.stamps_ns[row]), tuple(position), tuple(rotation.as_quat()))


def start(bench):
    (bench.folder / "g1.urdf").write_text(URDF)
    settings = "config:=unitree_g1", "urdf:=g1.urdf", "pose_topic:=/slam", "pose_frame:=mid360_link"
    program = JITTERED_NODE.format(episode().imu_stamps_ns[0])
    # The poses arrive by the sensors' clock too.
    program = program.replace(
        "main()", "LiveOdometry._take_pose = lambda live, pose: live.waiting.append((pose, pose[0] + 10**8))\nmain()"
    )
    program = "from focus_odometry.ros.live_odometry import LiveOdometry\n" + program
    bench.run(sys.executable, "-c", program, "--ros-args", *(word for each in settings for word in ("-p", each)))
    publisher = bench.publisher(low_state_class("unitree_hg"), "/lowstate", SENSOR_QOS)
    timer = bench.node.create_timer(0.1, lambda: publisher.publish(bytes((0, 1, 0, 0, 0, 0, 0, 0))))
    bench.report(lambda report: "dropped, /lowstate: cannot be decoded" in report.values)
    bench.node.destroy_timer(timer)
    return publisher


def send(bench, publisher, odometry, count, slam=None):
    messages = low_states(Encoder(), "unitree_hg/msg/LowState", episode())[:count]
    poses = {row + 50: serialized_pose(lidar_pose(row), POSE_TYPES[0]) for row in range(0, count, 50) if slam}
    for index, message in enumerate(messages):
        bench.wait_for(lambda index=index: index < 10 * len(odometry) + 600)
        publisher.publish(message)
        if index in poses:
            slam.publish(poses[index])
        time.sleep(0.002)
    bench.wait_for(lambda: len(odometry) > count / 10 - 10)


def test_low_state_and_a_lidars_pose_give_the_joints_the_footprint_and_the_map(bench):
    publisher, slam = start(bench), bench.publisher(PoseStamped, "/slam")
    joints, imu, tf = (
        bench.record(JointState, "/joint_states"),
        bench.record(Imu, "/imu/data"),
        bench.record(TFMessage, "/tf"),
    )
    odometry, footprint, in_map = (bench.record(Odometry, name) for name in ("/odom", "/footprint_odom", "/map_odom"))
    bench.report()
    send(bench, publisher, odometry, 3000, slam)
    bench.wait_for(lambda: min(map(len, (joints, imu, footprint, in_map))) > 200)

    named = load_parameters("unitree_g1").joint_names
    assert list(joints[-1].name) == [name for name in named if name in Urdf(URDF).joint_names]
    assert joints[-1].position[12] == pytest.approx(WAIST_YAW) and len(joints[-1].name) > 15
    for messages in (joints, imu):
        assert np.median(np.diff(list(map(stamp_ns, messages)))) == pytest.approx(2e7, rel=0.01)
        assert abs(stamp_ns(messages[-1]) - stamp_ns(odometry[-1])) < 2e9
    assert imu[-1].header.frame_id == "imu_in_pelvis"
    twist = footprint[-1].twist.twist
    assert (twist.linear.x, twist.angular.z) == pytest.approx((0.5, 0.1), abs=0.02)
    assert ("map", "odom") in {(each.header.frame_id, each.child_frame_id) for m in tf for each in m.transforms}
    truth = episode().truth
    true = truth.positions[np.searchsorted(truth.stamps_ns, stamp_ns(in_map[-1]))] + MAP_OFFSET
    assert poses_of(in_map[-1:])[0, :3] == pytest.approx(true, abs=0.03)


def test_the_joints_are_left_to_another_publisher(bench):
    bench.node.create_publisher(JointState, "/joint_states", 10)
    publisher = start(bench)
    joints, imu = bench.record(JointState, "/joint_states", publishers=2), bench.record(Imu, "/imu/data")
    odometry = bench.record(Odometry, "/odom")
    bench.report()
    send(bench, publisher, odometry, 1000)
    bench.wait_for(lambda: len(imu) > 50)
    assert not joints and "'/joint_states' has another publisher" in bench.programs[0].log
