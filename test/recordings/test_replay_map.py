"""An external pose through the whole way: a bag, any link, and `replay --frame map`."""

import dataclasses
import functools
import heapq
import json
import math

import faults
import numpy as np
import pytest
import walker
import worn_walker
from click.testing import CliRunner
from faults import stream_of
from odometry_runs import odometry_for
from pose_messages import POSE_TYPES, serialized_pose
from sample_bags import write_bag
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import rms
from focus_odometry.cli.main import cli
from focus_odometry.errors import FocusError
from focus_odometry.estimation.output.map_frame.in_map import in_map
from focus_odometry.estimation.samples import JointSample, PoseSample
from focus_odometry.lab.outputs.external_pose import MAP_ROTATION, Slam, true_positions
from focus_odometry.lab.outputs.runs import at_true_stamps, is_inside_bound, run_episode
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.playback import play
from focus_odometry.recordings.trajectories.file import read_trajectory

EXACT = Slam(position_noise=0.0, rotation_noise=0.0, wild_share=0.0)
TORSO = walker.A3_TORSO_IMU.imu_frame
CHEAP = ("-p", "method:=lowest_foot")


def episode():
    return walker.walk(4.0, imu_rate=200, joint_rate=100)


def replay(*arguments):
    return CliRunner().invoke(cli, ["replay", *map(str, arguments)], catch_exceptions=False).output


def bag_with(folder, kind, poses):
    timed = [(at, "/slam", kind, serialized_pose(pose, kind)) for pose, at in poses]
    return write_bag(folder / "bag", stream_of(episode()), timed=timed)


@pytest.mark.parametrize("kind", POSE_TYPES)
def test_replay_writes_the_pose_in_the_map_at_the_output_rate(tmp_path, kind):
    truth, output = episode().truth, tmp_path / "map.csv"
    bag = bag_with(tmp_path, kind, EXACT.poses(truth))
    printed = replay(bag, *CHEAP, "-p", "pose_topic:=/slam", "-p", "output_rate:=100", "--frame", "map", "-o", output)
    trajectory = read_trajectory(output)
    assert "warning" not in printed and len(trajectory.stamps_ns) > 340
    rows = np.searchsorted(truth.stamps_ns, trajectory.stamps_ns)
    assert trajectory.positions[50:] == pytest.approx(true_positions(truth, rows)[50:], abs=0.01)


def test_the_bag_has_both_frames_and_the_report_follows(tmp_path):
    bag, report = bag_with(tmp_path, POSE_TYPES[0], EXACT.poses(episode().truth)), tmp_path / "page.html"
    settings = ("pose_topic:=/slam", "output_rate:=200", "publish_base_footprint:=true", "frame_prefix:=r1/")
    options = [part for setting in settings for part in ("-p", setting)]
    replay(bag, *CHEAP, *options, "--frame", "map", "-o", tmp_path / "out", "--report", report)
    assert "The base frame in map." in report.read_text()
    with Bag(tmp_path / "out") as written:
        assert written.count(["/odom"]) > 790
        last = {topic: message for topic, _, message in written.messages(["/odom", "/tf", "/map_odom"])}
    links = {(each.header.frame_id, each.child_frame_id): each.transform for each in last["/tf"].transforms}
    assert list(links) == [("r1/odom", "r1/pelvis_link"), ("r1/pelvis_link", "r1/base_footprint"), ("map", "r1/odom")]
    assert (last["/map_odom"].header.frame_id, last["/map_odom"].child_frame_id) == ("map", "r1/pelvis_link")

    def xyz(vector):
        return np.array((vector.x, vector.y, vector.z))

    odom = links["map", "r1/odom"]
    turn = Rotation.from_quat((*xyz(odom.rotation), odom.rotation.w))
    through_tf = turn.apply(xyz(last["/odom"].pose.pose.position)) + xyz(odom.translation)
    assert xyz(last["/map_odom"].pose.pose.position) == pytest.approx(through_tf)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ([], "needs an external pose"),
        (["pose_topic:=/pose"], "Set pose_topic to one of"),
        (["pose_topic:=/slam"], "stamps are zero"),
        (["pose_topic:=/slam", "pose_frame:=lidar"], "pose_frame 'lidar' is not a link"),
    ],
)
def test_without_a_usable_pose_nothing_is_written(tmp_path, settings, words):
    bag = bag_with(
        tmp_path, POSE_TYPES[0], [(pose._replace(stamp_ns=0), at) for pose, at in EXACT.poses(episode().truth)]
    )
    with pytest.raises(FocusError, match=words):
        replay(bag, *CHEAP, *(f"-p{each}" for each in settings), "--frame", "map", "-o", tmp_path / "map.tum")
    assert not (tmp_path / "map.tum").exists()


@pytest.mark.parametrize("values", [{"map_frame": "/odom"}, {"map_odom_topic": "/slam"}, {"odom_topic": "slam"}])
def test_names_that_clash_are_refused(values):
    with pytest.raises(FocusError, match=r"own name|a topic each"):
        Parameters(pose_topic="/slam", **values)


@functools.cache
def with_waist():
    """The samples with the waist's joints, which swing, and the poses of a link above them."""
    names = [name for name in walker.A3_TORSO_IMU.build().joint_names if name not in episode().joint_names]
    torso, truth = walker.A3_TORSO_IMU.build(), episode().truth

    def swung(sample):
        angle = 0.3 * math.sin(3.0 * (sample.stamp_ns - walker.START_NS) * 1e-9)
        return JointSample(sample.stamp_ns, (*sample.names, *names), (*sample.positions, *[angle] * len(names)))

    stream = [(swung(each) if isinstance(each, JointSample) else each, at) for each, at in stream_of(episode())]
    angles = {each.stamp_ns: dict(zip(*each[1:3], strict=True)) for each, _ in stream if isinstance(each, JointSample)}
    poses = []
    for pose, at in EXACT.poses(truth):
        seen = torso.poses(np.array([angles[pose.stamp_ns][name] for name in torso.joint_names]))
        rotation = Rotation.from_quat(pose.orientation_xyzw) * Rotation.from_matrix(seen.base_rotation.T)
        position = pose.position - rotation.apply(seen.base_position.copy())
        poses.append((pose._replace(position=tuple(position), orientation_xyzw=tuple(rotation.as_quat())), at))
    return stream, poses


def run(stream, poses, **settings):
    notices = []
    odometry = odometry_for(on_notice=notices.append, method="lowest_foot", **settings)
    estimates = play(heapq.merge(stream, poses, key=lambda received: received[1]), odometry)
    return list(filter(None, map(in_map, estimates))), " ".join(notice.text for notice in notices)


@pytest.mark.parametrize(("pose_frame", "child_frame"), [(TORSO, "body"), ("", TORSO)], ids=["parameter", "message"])
def test_the_pose_may_be_of_a_link_behind_moving_joints(pose_frame, child_frame):
    stream, poses = with_waist()
    named = [(pose._replace(child_frame=child_frame), at) for pose, at in poses]
    estimates, notices = run(stream, named, pose_frame=pose_frame)
    estimates, rows = at_true_stamps(estimates[25:], episode().truth)
    assert len(estimates) > 130 and not notices
    positions = np.array([each.position for each in estimates])
    assert positions == pytest.approx(true_positions(episode().truth, rows), abs=0.01)


def test_worn_legs_meet_the_targets_with_a_sound_slam_and_after_15_s_without():
    walk = worn_walker.worn_walk(40.0)
    estimates = run_episode(walk, Slam(absences=((25.0, 40.0),)).poses(walk.truth))
    estimates, rows = at_true_stamps(filter(None, map(in_map, estimates)), walk.truth)
    errors = np.array([each.position for each in estimates]) - true_positions(walk.truth, rows)
    assert rms(errors[:1200]) < 0.02 and rms(errors[-1:]) < 0.1


def test_a_map_that_starts_at_a_tilted_sensor_gets_a_level_parent():
    stream, poses = with_waist()
    first = poses[3][0]
    to_map = Rotation.from_quat(first.orientation_xyzw).inv()

    def from_first(pose):
        orientation = (to_map * Rotation.from_quat(pose.orientation_xyzw)).as_quat()
        return PoseSample(pose.stamp_ns, to_map.apply(np.subtract(pose.position, first.position)), orientation)

    odometry = odometry_for(method="lowest_foot", pose_frame=TORSO)
    own = [(from_first(pose), at) for pose, at in poses[3:]]
    *_, last = play(heapq.merge(stream, own, key=lambda received: received[1]), odometry)
    (position, orientation), soles = last.map_from_odom.map_in_level, in_map(last).foot_positions
    level = Rotation.from_quat(orientation)
    assert level.magnitude() > 0.2 and soles[:, 2].max() < -0.5
    assert (level.apply(soles) + position)[:, 2].min() == pytest.approx(0.0, abs=0.02)
    assert (level * to_map * MAP_ROTATION).apply((0.0, 0.0, 1.0)) == pytest.approx((0.0, 0.0, 1.0), abs=0.01)


@pytest.mark.parametrize("late", [0.1, 0.8])
def test_late_stamps_are_corrected_on_worn_legs(late):
    """The second is stamped after its own arrival."""
    walk = worn_walker.worn_walk(16.0)
    poses = Slam(stamp_error=late).poses(walk.truth)
    estimates = filter(None, map(in_map, run_episode(walk, poses)))
    estimates, rows = at_true_stamps(estimates, walk.truth)
    errors = np.array([each.position for each in estimates]) - true_positions(walk.truth, rows)
    is_inside = is_inside_bound(errors, np.array([each.pose_covariance[:3, :3] for each in estimates]))
    assert np.mean(is_inside | (np.linalg.norm(errors, axis=1) < 0.05)) > 0.97
    assert rms(errors[-200:]) < 0.02


def test_odom_and_the_memory_are_the_same_beside_a_slam_whose_scale_is_off(tmp_path):
    walk, learnt, paths = walker.walk(20.0, imu_rate=100, joint_rate=50), [], []
    stretched = dataclasses.replace(walk.truth, positions=1.06 * walk.truth.positions)
    for poses in (EXACT.poses(stretched), ()):
        odometry = odometry_for(memory_file=str(tmp_path / f"{len(paths)}.json"))
        estimates = list(play(heapq.merge(stream_of(walk), poses, key=lambda each: each[1]), odometry))
        assert any(each.map_from_odom for each in estimates) == bool(poses)
        odometry.save_memory()
        learnt.append(json.loads(odometry.memory.path.read_text())["learnt"])
        paths.append([(*each.position, *each.orientation_xyzw, *each.pose_covariance.diagonal()) for each in estimates])
    assert paths[0] == paths[1]
    assert learnt[0] == learnt[1] and "stride_evidence" in learnt[0]


def test_joints_that_the_link_needs_are_named():
    estimates, notices = run(stream_of(episode()), with_waist()[1], pose_frame=TORSO)
    assert not estimates and "waist_yaw_joint" in notices


def test_a_child_frame_that_is_no_link_is_named():
    poses = [(pose._replace(child_frame="body"), at) for pose, at in EXACT.poses(episode().truth)]
    estimates, notices = run(stream_of(episode()), poses)
    assert estimates and "'body'" in notices and "Set pose_frame" in notices


def test_one_pose_is_enough_for_a_standing_robot():
    standing = walker.walk(8.0, start_at=9.0, imu_rate=200)
    estimates, notices = run(stream_of(standing), EXACT.poses(standing.truth)[10:11])
    assert len(estimates) > 300 and not notices
    assert estimates[-1].position == pytest.approx(true_positions(standing.truth, -1), abs=0.005)


@pytest.mark.parametrize("receiver_s", [0, 1000, -1000], ids=["one clock", "receiver ahead", "receiver behind"])
def test_poses_that_are_stamped_a_second_after_their_arrival_are_named(receiver_s):
    def received(items):
        return [(each, at + receiver_s * 10**9) for each, at in items]

    poses = EXACT.poses(episode().truth)
    early = [(pose._replace(stamp_ns=pose.stamp_ns + 1_200_000_000), at) for pose, at in poses]
    assert run(received(stream_of(episode())), received(poses))[0]
    estimates, notices = run(received(stream_of(episode())), received(early))
    assert not estimates and "ahead of the IMU's" in notices


@pytest.mark.parametrize("offset_s", [0, 37, -37])
def test_check_examines_the_poses(tmp_path, offset_s):
    poses = [
        (pose._replace(stamp_ns=pose.stamp_ns + offset_s * 10**9), at) for pose, at in EXACT.poses(episode().truth)
    ]
    bag = bag_with(tmp_path, POSE_TYPES[0], poses)
    result = CliRunner().invoke(cli, ["check", str(bag), "-p", "pose_topic:=/slam"], catch_exceptions=False)
    assert f"the poses' stamps are {offset_s - 0.199:+.3f} s from the IMU's" in result.output
    assert (result.exit_code, "Accepted." in result.output) == ((1, False) if offset_s else (0, True))
    assert "Nothing comes" not in result.output


def test_a_latched_pose_is_enough_too():
    standing = walker.walk(8.0, start_at=9.0, imu_rate=200)
    (pose, at), *_ = EXACT.poses(standing.truth)
    estimates, notices = run(stream_of(standing), [(pose._replace(stamp_ns=pose.stamp_ns - 60 * 10**9), at)])
    assert len(estimates) > 300 and not notices


@pytest.mark.parametrize(("period", "delay"), [(0.1, 0.6), (1.0, 0.2)])
def test_a_standing_robot_does_not_follow_a_slow_source_that_runs_off(period, delay):
    standing = walker.walk(8.0, start_at=9.0, imu_rate=200)
    poses = [
        (
            pose._replace(
                position=np.add(pose.position, (0.5 * max(at * 1e-9 - walker.START_NS * 1e-9 - 3.0, 0.0) ** 2, 0, 0))
            ),
            at,
        )
        for pose, at in dataclasses.replace(EXACT, period=period, delay=delay).poses(standing.truth)
    ]
    estimates, _ = run(stream_of(standing), poses)
    assert estimates[-1].position == pytest.approx(true_positions(standing.truth, -1), abs=0.1)


def test_a_dropout_in_a_turn_does_not_spoil_the_map_pose_while_the_heading_is_corrected():
    walk = walker.walk(12.0, curvature=1.0, imu_rate=200, joint_rate=100)
    stream = faults.gap(faults.BOTH, 6.0, 1.5)(stream_of(walk))
    poses = Slam(rotation_noise=0.001, wild_share=0.0).poses(walk.truth)
    odometry = odometry_for()
    estimates = list(play(sorted(stream + poses, key=lambda each: each[1]), odometry))
    assert max(abs(each.pending_turn) for each in estimates) > 0.3
    mapped, rows = at_true_stamps(filter(None, map(in_map, estimates[-160:])), walk.truth)
    assert np.array([each.position for each in mapped]) == pytest.approx(true_positions(walk.truth, rows), abs=0.05)
