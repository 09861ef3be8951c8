"""The fast output and the external pose over DDS, beside `replay`."""

import subprocess

import numpy as np
from bench import Driver, poses_of, short_walk
from faults import stream_of
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from pose_messages import POSE_TYPES, serialized_pose
from sample_bags import write_bag
from tf2_msgs.msg import TFMessage

from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.lab.outputs.external_pose import Slam
from focus_odometry.recordings.trajectories.file import read_trajectory
from focus_odometry.ros.pose_topic import CLASSES

SETTINGS = {"output_rate": 200, "pose_topic": "/slam"}


def slam_poses():
    return [pose for pose, _ in Slam(wild_share=0.05).poses(short_walk().truth)]


def walk_with_poses(bench, kind, samples):
    """The poses are all sent first. Each waits for its stamp, so their order among the samples does not matter."""
    driver, publisher = Driver(bench), bench.publisher(CLASSES[kind], "/slam", 100)
    in_map, tf = bench.record(Odometry, "/map_odom"), bench.record(TFMessage, "/tf")
    driver.connect(samples)
    for pose in slam_poses():
        publisher.publish(serialized_pose(pose, kind))
    bench.report()
    return driver, in_map, tf


def links_in(messages):
    return {(each.header.frame_id, each.child_frame_id) for message in messages for each in message.transforms}


def test_the_node_and_replay_agree(bench, tmp_path):
    kind, samples = POSE_TYPES[2], list(short_walk().samples())
    bench.start_node(**SETTINGS)
    driver, in_map, tf = walk_with_poses(bench, kind, samples)
    with driver.streaming(samples):
        bench.wait_for(lambda: in_map and stamp_ns(in_map[-1]) == samples[-1].stamp_ns)
    bench.wait_for(lambda: links_in(tf) == {("odom", "pelvis_link"), ("map", "odom")})

    timed = [(pose.stamp_ns - 10**7, "/slam", kind, serialized_pose(pose, kind)) for pose in slam_poses()]
    bag = write_bag(tmp_path / "bag", stream_of(short_walk()), timed=timed)
    for frame, messages in (("odom", driver.odometry), ("map", in_map)):
        output, options = tmp_path / f"{frame}.tum", [f"-p{name}:={value}" for name, value in SETTINGS.items()]
        command = [bench.workspace.programs / "focus-odometry", "replay", bag, *options, "--frame", frame, "-o", output]
        subprocess.run(command, env=bench.workspace.environment, check=True)
        replayed = read_trajectory(output)
        rows = np.searchsorted(replayed.stamps_ns, [stamp_ns(message) for message in messages])
        assert len(rows) > 650 and (np.diff(rows) == 1).all()
        assert {message.header.frame_id for message in messages} == {frame}
        # Which frame a sample is predicted from depends on which topic the executor serves first.
        differences = np.abs(poses_of(messages) - np.hstack([replayed.positions, replayed.orientations_xyzw])[rows])
        assert np.median(differences.max(axis=1)) < 1e-3 and np.percentile(differences, 99) < 0.01


def test_no_map_transform_is_sent_if_the_slam_sends_one(bench):
    kind, samples = POSE_TYPES[0], list(short_walk().samples())
    bench.start_node(pose_topic="/slam")
    theirs, broadcaster = TransformStamped(child_frame_id="odom"), bench.node.create_publisher(TFMessage, "/tf", 10)
    theirs.header.frame_id = "world"
    bench.node.create_timer(0.1, lambda: broadcaster.publish(TFMessage(transforms=[theirs])))
    driver, in_map, tf = walk_with_poses(bench, kind, samples)
    with driver.streaming(samples):
        bench.wait_for(lambda: len(in_map) > 150)
    assert links_in(tf) == {("odom", "pelvis_link"), ("world", "odom")}
