"""The map frame on a made-up odometry, whose faults are known exactly."""

import functools
import heapq
import math
import re
from typing import NamedTuple

import numpy as np
import pytest
import walker
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import rms
from focus_odometry.estimation.estimate import Doubt, Estimate
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.intake import ArrivedPose
from focus_odometry.estimation.intake.sensor_time import SensorTime
from focus_odometry.estimation.kinematics.joint_history import JointHistory
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.output.map_frame.alignment import SIZE, Alignments
from focus_odometry.estimation.output.map_frame.bank import PRUNING_MARGIN, Bank
from focus_odometry.estimation.output.map_frame.in_map import in_map
from focus_odometry.estimation.output.map_frame.pose_input import IN_PLANE, LinkFix
from focus_odometry.estimation.output.map_frame.trail import Trail
from focus_odometry.estimation.output.stage import OutputStage
from focus_odometry.lab.outputs.external_pose import MAP_OFFSET, MAP_ROTATION, Slam, true_positions
from focus_odometry.lab.outputs.runs import is_inside_bound
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.episode import Truth

RATE = 50
SCALE_ERROR, HEADING_RATE_ERROR = 0.015, 1e-3


def path(seconds, scale=1.0, heading_rate=0.0):
    """Positions and orientations at 100 Hz, of a slalom at 0.7 m/s."""
    times = np.arange(round(100 * seconds)) / 100
    yaws = np.sin(0.2 * times) + heading_rate * times
    steps = scale * 0.007 * np.column_stack([np.cos(yaws), np.sin(yaws), 0 * yaws])
    angles = np.column_stack([yaws, 0.02 * np.sin(12 * times), 0.03 * np.sin(6 * times)])
    return np.cumsum(steps, axis=0) + np.array((0.0, 0.0, 1.0)), Rotation.from_euler("ZYX", angles).as_quat()


@functools.cache
def truth_of(seconds):
    positions, orientations = path(seconds)
    return Truth(walker.START_NS + np.arange(len(positions)) * 10**7, positions, orientations, *[np.zeros(0)] * 5)


@functools.cache
def robot():
    return walker.A3.build()


class Run(NamedTuple):
    """Arrays have a row for each frame, which is NaN while there is no pose in the map."""

    errors: np.ndarray
    covariances: np.ndarray
    outputs: list
    events: EventLog
    notices: list

    def error(self, begin, end):
        return rms(self.errors[round(begin * RATE) : round(end * RATE)])


def track(poses, seconds, faults=(SCALE_ERROR, HEADING_RATE_ERROR), set_pose_at=None, doubt_per_frame=None):
    truth, notices, outputs = truth_of(seconds), [], []
    events = EventLog(notices.append)
    stage = OutputStage(Parameters(pose_topic="slam"), robot(), events, SensorTime(), JointHistory("rad"))
    own = zip(truth.stamps_ns.tolist(), *path(seconds, 1.0 + faults[0], faults[1]), strict=True)
    rest = np.zeros(3), np.zeros(3), 1e-6 * np.eye(6), 1e-4 * np.eye(6), np.ones(2), np.zeros((2, 3)), np.zeros(2)
    frames = [(Estimate(stamp_ns, *pose, *rest), stamp_ns) for stamp_ns, *pose in list(own)[::2]]
    for item, _ in heapq.merge(frames, poses, key=lambda received: received[1]):
        if not isinstance(item, Estimate):
            stage.add_sample(ArrivedPose(item, 0.0))
            continue
        if set_pose_at and len(outputs) == set_pose_at * RATE:
            stage.anchor = Anchor(np.array((5.0, 6.0, 7.0)), np.array((0.0, 0.0, 0.6, 0.8)), np.eye(6))
        outputs += stage.add_estimate(item, doubt_per_frame and Doubt(*np.multiply(doubt_per_frame, len(outputs))))
    mapped = list(map(in_map, outputs))
    positions = np.array([each.position if each else np.full(3, np.nan) for each in mapped])
    covariances = np.array([each.pose_covariance[:3, :3] if each else np.eye(3) for each in mapped])
    errors = positions - true_positions(truth, np.arange(0, len(truth.stamps_ns), 2))
    return Run(errors, covariances, outputs, events, [notice.text for notice in notices])


def slam(seconds, **options):
    return Slam(**options).poses(truth_of(seconds), seed=1)


def changed(poses, change, begin=0.0, end=math.inf):
    return [
        (change(pose) if begin <= (pose.stamp_ns - walker.START_NS) * 1e-9 < end else pose, at) for pose, at in poses
    ]


def moved(shift, yaw=0.0, about=(0.0, 0.0, 0.0)):
    turn = Rotation.from_rotvec(MAP_ROTATION.apply((0.0, 0.0, yaw)))

    def change(pose):
        position = turn.apply(np.subtract(pose.position, about)) + about + shift
        orientation = (turn * Rotation.from_quat(pose.orientation_xyzw)).as_quat()
        return pose._replace(position=tuple(position), orientation_xyzw=tuple(orientation))

    return change


def test_a_late_noisy_pose_gives_the_live_one_and_bridges_an_absence():
    result = track(slam(60, wild_share=0.05, absences=((35, 50),)), 60)
    assert result.error(1, 35) < 0.015 and result.error(51, 60) < 0.015
    assert result.error(49.9, 50) < 0.08
    assert is_inside_bound(result.errors[RATE:], result.covariances[RATE:]).mean() > 0.95
    assert np.sqrt(result.covariances[30 * RATE].trace()) < 5 * result.error(1, 35)
    assert result.events.dropped["pose: wild"] > 10
    (notice,) = result.notices
    assert "rests on the odometry" in notice and not result.events.warnings


def test_the_covariance_of_unchecked_steps_reaches_the_map_pose():
    """The legs give half of the way, and the source stops before that has shown."""
    doubt = Doubt(np.array((0.01, 0.01, 0.003, 0.0, 0.0, 0.0)), np.zeros(6))
    result = track(slam(6, wild_share=0.0, absences=((0.5, 6),)), 6, faults=(-0.5, 0.0), doubt_per_frame=doubt)
    assert result.error(5, 6) > 1.0
    assert is_inside_bound(result.errors[RATE:], result.covariances[RATE:]).all()


def test_poses_that_say_they_are_worse_count_for_less():
    def lost(pose):
        return moved((0.3, 0.0, 0.0))(pose)._replace(covariance=np.diag([4.0] * 3 + [0.1] * 3).ravel().tolist())

    assert track(changed(slam(14), lost, 10.0, 13.0), 14).error(10, 14) < 0.03


@pytest.mark.parametrize(("shift", "yaw"), [(2.0, 0.5), (0.12, 0.0), (0.0, 0.08), (0.03, 0.015)])
def test_a_loop_closure_is_followed_and_leaves_odom_alone(shift, yaw):
    place = true_positions(truth_of(40), 2500)
    closure = moved(MAP_ROTATION.apply((shift, 0.0, 0.0)), yaw, place)
    exact = slam(40, period=0.02, delay=0.0, position_noise=0.0, rotation_noise=0.0, wild_share=0.0)
    result = track(changed(slam(40), closure, 25.0), 40, faults=(0.0, 0.0))
    for seconds in (26.5, 39.0):
        expected = closure(exact[round(seconds * RATE)][0]).position
        assert in_map(result.outputs[round(seconds * RATE)]).position == pytest.approx(expected, abs=0.03)
    assert [output.position.tolist() for output in result.outputs] == path(40)[0][::2].tolist()


def test_a_source_slower_than_an_absence_is_still_followed():
    result = track(slam(50, period=8.0, wild_share=0.0), 50)
    assert result.error(26, 50) < 0.12 and not result.events.warnings


def test_a_relocalisation_after_an_absence_teaches_no_scale():
    poses = slam(56, absences=((15, 40), (42, 56)))
    result = track(changed(poses, moved(MAP_ROTATION.apply((0.15, 0.0, 0.0))), 40.0), 56, faults=(0.0, 0.0))
    assert np.linalg.norm(result.errors[-1] - result.errors[42 * RATE]) < 0.06


def test_a_short_run_of_wrong_poses_is_covered_and_not_followed():
    result = track(changed(slam(8), moved((1.0, 0.0, 0.0)), 5.0, 5.4), 8)
    assert np.abs(result.errors[3 * RATE :]).max() < 0.03
    assert result.covariances[round(5.5 * RATE)].trace() > 0.9


def test_a_wild_first_pose_is_never_published():
    result = track(changed(slam(3), moved((5.0, 0.0, 0.0)), 0.0, 0.05), 3)
    assert np.nanmax(np.abs(result.errors)) < 0.05 and np.isfinite(result.errors[RATE:]).all()


def test_a_wild_pose_after_an_absence_is_not_followed():
    poses = slam(26, wild_share=0.0, absences=((5, 25),))
    result = track(changed(poses, moved((0.0, 0.0, 0.25)), 25.0, 25.1), 26, faults=(0.0, 0.0))
    assert np.abs(np.diff(result.errors[25 * RATE :, 2])).max() < 0.15
    assert result.error(25.6, 26) < 0.03


def test_motion_capture_that_repeats_its_last_pose_is_absent():
    poses = slam(10, wild_share=0.0)
    result = track(changed(poses, lambda pose: poses[59][0]._replace(stamp_ns=pose.stamp_ns), 6.0, 9.0), 10)
    assert result.error(6, 10) < 0.04 and result.events.dropped["pose: frozen"] > 25


@pytest.mark.parametrize("turn", [(math.pi / 2, 0.0, 0.0), (math.pi, 0.0, 0.0)], ids=["y up", "z down"])
def test_any_map_will_do(turn):
    axes, origin = Rotation.from_rotvec(turn), np.array((5e5, 6e6, 0.0))

    def change(pose):
        orientation = (axes * Rotation.from_quat(pose.orientation_xyzw)).as_quat()
        return pose._replace(position=tuple(axes.apply(pose.position) + origin), orientation_xyzw=tuple(orientation))

    last = in_map(track(changed(slam(6), change), 6).outputs[-1])
    assert last.position == pytest.approx(axes.apply(true_positions(truth_of(6), -2)) + origin, abs=0.03)


def test_a_planar_pose_leaves_height_and_tilt_to_the_odometry():
    truth = truth_of(6)

    def flat(pose):
        row = int(np.searchsorted(truth.stamps_ns, pose.stamp_ns))
        yaw = Rotation.from_quat(truth.orientations_xyzw[row]).as_euler("ZYX")[0]
        position = (*truth.positions[row, :2] + 3.0, 0.0)
        return pose._replace(position=position, orientation_xyzw=(0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))

    last = in_map(track(changed(slam(6), flat), 6).outputs[-1])
    assert last.position == pytest.approx(truth.positions[-2] + (3.0, 3.0, 0.0), abs=0.01)
    assert last.orientation_xyzw == pytest.approx(truth.orientations_xyzw[-2], abs=2e-3)


def test_set_pose_moves_odom_and_leaves_the_robot_where_it_is_in_the_map():
    plain, result = track(slam(4), 4), track(slam(4), 4, set_pose_at=2)
    assert result.outputs[2 * RATE].position == pytest.approx((5.0, 6.0, 7.0))
    assert result.errors[RATE:] == pytest.approx(plain.errors[RATE:], abs=1e-9)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"stamp_ns": 0}, "stamps are zero"),
        ({"stamp_ns": walker.START_NS + 10**11}, "ahead of the IMU's"),
        ({"position": (math.nan, 0.0, 0.0)}, "not finite"),
        ({"position": (1e308, 1e308, 0.0)}, "not finite"),
        ({"orientation_xyzw": (0.0, 0.0, 0.0, 0.0)}, "no orientation"),
        ({"covariance": [math.inf] * 36}, "is unknown"),
    ],
)
def test_unusable_poses_give_no_pose_and_one_line(fields, words):
    result = track(changed(slam(6), lambda pose: pose._replace(**fields)), 6)
    (notice,) = result.notices
    assert np.isnan(result.errors).all() and words in notice


def test_a_pose_of_a_link_that_is_turned_is_named_and_covered():
    def sideways(pose):
        turned = Rotation.from_quat(pose.orientation_xyzw) * Rotation.from_euler("z", math.pi / 2)
        return pose._replace(orientation_xyzw=tuple(turned.as_quat()))

    result = track(changed(slam(20), sideways), 20)
    assert any("pose_frame" in notice for notice in result.notices)


def test_a_sensor_that_sits_askew_costs_no_height_when_the_robot_turns_unseen():
    def askew(pose):
        turned = Rotation.from_quat(pose.orientation_xyzw) * Rotation.from_rotvec((0.01, 0.03, -0.02))
        return pose._replace(orientation_xyzw=tuple(turned.as_quat()))

    assert track(changed(slam(55, absences=((40, 55),)), askew), 55).error(54, 55) < 0.06


def test_the_jacobians_match_finite_differences():
    rotation, link = Rotation.from_rotvec([(0.1, -0.2, 1.0), (0.05, 0.1, -2.0)])
    start = np.array([(*np.zeros(9), *link.as_quat())])
    end = np.array([(0.0, 2.0, 1.2, 0.0, 0.0, 0.0, 1.0, -0.6, 0.2, *link.inv().as_quat())])
    lasting = np.arange(SIZE) >= 6
    nominal = Alignments(start, np.ones((1, 3)), rotation.as_matrix()[None], 1e-3 * lasting[None], np.zeros((1, 1, 1)))
    for error in np.eye(SIZE):
        small = 1e-6 * error
        nominal = nominal._replace(covariance=np.outer(error, error)[None])
        true = nominal._replace(
            position=1.0 + rotation.apply(small[:3])[None],
            rotation=(rotation * Rotation.from_rotvec(small[3:6])).as_matrix()[None],
            state=nominal.state + small * lasting,
        )
        carried = nominal.carried(end).published()
        change = np.append(carried.difference(carried, true.carried(end).published()) / 1e-6, error[6:])
        assert carried.covariance[0] == pytest.approx(np.outer(change, change), abs=0.03)


@pytest.mark.parametrize(
    "way", [lambda t: 0.5 * t * t, lambda t: 0.1 * t * t, lambda t: 0.3 * t], ids=["1 m/s^2", "0.2 m/s^2", "0.3 m/s"]
)
def test_a_source_that_runs_off_is_left_until_it_moves_as_the_legs_do(way):
    def lost(pose):
        seconds = min((pose.stamp_ns - walker.START_NS) * 1e-9 - 10.0, 20.0)
        return moved(MAP_ROTATION.apply((0.6 * way(seconds), 0.8 * way(seconds), 0.0)))(pose)

    result = track(changed(slam(36), lost, 10.0), 36)
    assert np.linalg.norm(result.errors[10 * RATE : 30 * RATE], axis=1).max() < 0.6
    assert is_inside_bound(result.errors[10 * RATE : 30 * RATE], result.covariances[10 * RATE : 30 * RATE]).mean() > 0.9
    assert "does not move as the legs do" in result.notices[0]
    assert np.linalg.norm(result.errors[-1]) == pytest.approx(way(20.0), abs=0.05)


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("world", [0.0, math.pi], ids=["level world", "the sensor's own world"])
def test_a_pose_that_is_half_a_turn_from_its_link_gives_no_map_pose(axis, world):
    axes = Rotation.from_euler("x", world)

    def inverted(pose):
        turned = axes * Rotation.from_quat(pose.orientation_xyzw) * Rotation.from_euler(axis, math.pi)
        return pose._replace(position=tuple(axes.apply(pose.position)), orientation_xyzw=tuple(turned.as_quat()))

    result = track(changed(slam(10), inverted), 10)
    # In its own world, only the sway shows it.
    assert np.isnan(result.errors[5 * RATE if world else 0 :]).all()
    assert "half a turn" in result.notices[-1] and "pose_frame" in result.notices[-1]


def planar(pose):
    level = MAP_ROTATION.inv()
    x, y, _ = level.apply(np.subtract(pose.position, MAP_OFFSET))
    yaw = (level * Rotation.from_quat(pose.orientation_xyzw)).as_euler("ZYX")[0]
    return pose._replace(position=(x, y, 0.0), orientation_xyzw=(0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))


def test_a_planar_pose_is_never_taken_to_be_upside_down():
    """It would look the same, so that hypothesis could win by its delay alone."""
    trail = Trail(lambda estimate: (*estimate.position, *estimate.orientation_xyzw))
    trail.add(track([], 1).outputs[0])
    bank = Bank.begin(LinkFix(0.0, 0.1, 1.0, np.zeros(3), np.eye(3), np.full(6, 1e-4), IN_PLANE), trail, None)
    assert bank.log_weights[bank.turned_axes == 0].max() < -PRUNING_MARGIN


@pytest.mark.parametrize(
    ("late", "period", "is_planar"),
    [
        (-0.1, 0.1, False),
        (0.1, 0.1, False),
        (0.37, 0.1, False),
        (0.8, 0.1, False),
        (0.5, 1.0, False),
        (0.3, 0.1, True),
        (1.9, 0.1, False),
    ],
)
def test_wrong_stamps_are_covered_and_then_corrected_and_named(late, period, is_planar):
    poses = slam(20, period=period, delay=max(late, 0.2), stamp_error=late)
    result = track(changed(poses, planar) if is_planar else poses, 20)
    errors = result.errors
    if is_planar:
        errors = errors + true_positions(truth_of(20), slice(0, None, 2)) - truth_of(20).positions[::2]
    errors, covariances = errors[3 * RATE :], result.covariances[3 * RATE :]
    assert np.mean((np.linalg.norm(errors, axis=1) < 0.05) | is_inside_bound(errors, covariances)) > 0.97
    assert rms(errors[-5 * RATE :]) < 0.03
    (notice,) = result.notices
    seconds, side = re.search(r"stamped about ([\d.]+) s too (\w+)", notice).groups()
    assert (float(seconds), side) == (pytest.approx(abs(late), abs=0.03), "late" if late > 0 else "early")


@pytest.mark.parametrize("direction", np.eye(3), ids=list("xyz"))
def test_a_slow_source_that_runs_off_slowly_is_covered_and_named(direction):
    def lost(pose):
        seconds = (pose.stamp_ns - walker.START_NS) * 1e-9 - 10.0
        return moved(MAP_ROTATION.apply(0.1 * seconds * direction))(pose)

    result = track(changed(slam(30, period=0.5), lost, 10.0), 30)
    assert is_inside_bound(result.errors[13 * RATE :], result.covariances[13 * RATE :]).all()
    assert "does not move as the legs do" in " ".join(result.events.warnings.values())


def test_a_sensor_that_is_not_at_its_link_is_covered_and_named_once_it_has_swayed():
    def raised(pose):
        return pose._replace(position=tuple(pose.position + Rotation.from_quat(pose.orientation_xyzw).apply(lever)))

    lever = np.array((0.1, 0.0, 0.5))
    result = track(changed(slam(20), raised), 20)
    assert is_inside_bound(result.errors[10 * RATE :], result.covariances[10 * RATE :]).all()
    (notice,) = result.notices
    assert re.search(r"of a point 0\.[345] m from 'pelvis_link'. Set pose_frame", notice)


def test_a_source_whose_errors_last_for_seconds_is_still_followed():
    poses, error, rng = slam(30, position_noise=0.0, wild_share=0.0), np.zeros(3), np.random.default_rng(0)
    for index, (pose, at) in enumerate(poses):
        error = 0.95 * error + rng.normal(0.0, 0.006, 3)
        poses[index] = moved(error)(pose), at
    assert track(poses, 30).error(1, 30) < 0.045


def test_the_level_frame_has_the_floor_at_zero_and_holds_still():
    """The made-up soles are at z = 0, and the map is tilted by 3.3 degrees and 1.5 m too low."""
    result, truth = track(slam(20), 20), truth_of(20)
    heights = []
    for output in result.outputs[5 * RATE :: RATE]:
        position, orientation = output.map_from_odom.map_in_level
        floor = true_positions(truth, [0, 500, 1000]) - MAP_ROTATION.apply((0.0, 0.0, 1.0))
        heights.append(Rotation.from_quat(orientation).apply(floor)[:, 2] + position[2])
    assert (np.abs(heights) < (0.01, 0.025, 0.04)).all()  # At the start, after 3.5 m and after 7 m.
    assert np.abs(np.diff(heights, axis=0)).max() < 0.01
