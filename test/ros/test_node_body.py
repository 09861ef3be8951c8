"""The rest of the robot over DDS: the URDF's root, the footprint on demand, a link and the centre of mass."""

import numpy as np
import pytest
from bench import DEFAULTS, Driver, poses_of, xyz
from bipeds import fixed_link
from geometry_msgs.msg import PointStamped, TransformStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from test_node_output import transforms_to
from tf2_msgs.msg import TFMessage
from walker import A3, walk

from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.estimation.status import Level

SAMPLES = list(walk(12.0, imu_rate=200).samples())


def test_odom_is_the_parent_of_the_root_that_robot_state_publisher_puts_above_the_base(bench):
    above = fixed_link("pelvis_link", "root").replace('<link name="pelvis_link"/>', '<link name="root"/>')
    (bench.folder / "a.urdf").write_text(A3.urdf.replace("</robot>", above + "</robot>"))
    theirs = TransformStamped(child_frame_id=DEFAULTS.base_frame)
    theirs.header.frame_id = "root"
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    static = bench.node.create_publisher(TFMessage, "/tf_static", latched)
    static.publish(TFMessage(transforms=[theirs]))
    node = bench.start_node(urdf="a.urdf", method="lowest_foot")
    bench.wait_for(static.get_subscription_count)
    driver, tf = Driver(bench), bench.record(TFMessage, "/tf")
    odometry = {stamp_ns(each): each for each in driver.walk(SAMPLES[:900])}
    root = bench.wait_for(lambda: [each for each in transforms_to("root", tf) if stamp_ns(each) in odometry])[-1]
    (pose,) = poses_of([odometry[stamp_ns(root)]])
    assert root.header.frame_id == "odom" and not transforms_to("pelvis_link", tf)
    assert xyz(root.transform.translation) == pytest.approx(pose[:3] - Rotation.from_quat(pose[3:]).apply((0, 0, 0.1)))
    assert "TF parent" not in bench.report().message + node.log


def test_listeners_get_the_footprints_frame_a_link_the_centre_of_mass_and_the_joints(bench):
    fixed = {"link_frame": "torso_Link", "joints_at_zero": "'*_joint'"}
    bench.start_node(method="lowest_foot", publish_tf=False, republish_rate=50.0, **fixed)
    driver, footprint = Driver(bench), bench.record(Odometry, "/footprint_odom")
    torso, joints = bench.record(Odometry, "/focus_odometry/link_odom"), bench.record(JointState, "/joint_states")
    centre = bench.record(PointStamped, "/focus_odometry/centre_of_mass")
    velocity = bench.record(Vector3Stamped, "/focus_odometry/centre_of_mass_velocity")
    tf = bench.record(TFMessage, "/tf", publishers=0)
    driver.connect(SAMPLES)
    with driver.streaming(SAMPLES):
        bench.wait_for(lambda: tf and min(map(len, (footprint, torso, joints, centre, velocity))) > 100)
    assert [each.child_frame_id for each in tf[-1].transforms] == [footprint[-1].child_frame_id]
    assert len(joints[-1].name) == 12
    assert (torso[-1].header.frame_id, torso[-1].child_frame_id) == ("odom", "torso_Link")
    base = next(each for each in driver.odometry if each.header == torso[90].header)
    assert xyz(torso[90].twist.twist.angular) == pytest.approx(xyz(base.twist.twist.angular))
    assert 0.0 < torso[90].pose.pose.position.z - base.pose.pose.position.z < 0.3
    assert np.linalg.eigvalsh(torso[90].twist.covariance.reshape(6, 6)).min() > 0.0
    point = next(each.point for each in centre if each.header == base.header)
    assert xyz(point) == pytest.approx(xyz(base.pose.pose.position), abs=0.15)
    mean = np.mean([xyz(each.vector) for each in velocity[-50:]], axis=0)
    assert np.linalg.norm(mean) == pytest.approx(0.5, abs=0.06)


def test_the_log_says_that_late_input_has_come_and_a_lacking_joint_is_named(bench):
    node = bench.start_node(memory_file="robot.json")
    bench.report(lambda report: report.level == Level.ERROR)
    driver, centre = Driver(bench), bench.record(PointStamped, "/focus_odometry/centre_of_mass")
    driver.connect(SAMPLES)
    with driver.streaming(SAMPLES):
        bench.report_saying("The centre of mass needs the joint(s) waist_yaw_joint")
        bench.wait_for(lambda: "Running: poses are being published on '/odom'. The memory" in node.log)
    assert not centre and node.log.rindex("is silent") < node.log.rindex("Running:")
