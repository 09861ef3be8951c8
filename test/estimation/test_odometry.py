"""Gaps, jumps in time, rest, flight, the status, and the services."""

import dataclasses
import math
import random
import re
import sys
from pathlib import Path

import faults
import numpy as np
import pytest
from faults import BOTH, SECOND
from mishaps import standing
from odometry_runs import assert_sound, feed, largest_distance, noisy, odometry_for, run, walk_stream
from scipy.spatial.transform import Rotation

from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.estimation.methods import METHODS
from focus_odometry.estimation.output.footprint import base_footprint
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.estimation.status import Level


def yaw_of(estimate):
    return Rotation.from_quat(estimate.orientation_xyzw).as_euler("ZYX")[0]


def spread(estimate):
    return math.sqrt(estimate.pose_covariance[0, 0] + estimate.pose_covariance[1, 1])


def test_the_twist_is_in_the_base_frame_after_a_quarter_turn():
    estimates = run(walk_stream(curvature=0.4)).estimates
    assert_sound(estimates)
    assert yaw_of(estimates[-1]) == pytest.approx(math.pi / 2, abs=0.1)
    mean = np.mean([estimate.linear_velocity_base for estimate in estimates[-50:]], axis=0)
    assert mean == pytest.approx((0.5, 0.0, 0.0), abs=0.03)


def test_a_jump_back_in_time_starts_afresh_with_one_line():
    once = run(walk_stream()[:900]).estimates
    estimates, warnings, _ = run(faults.looped(walk_stream()[:900]))
    assert len(estimates) == 2 * len(once)
    assert largest_distance(estimates, once) < 1e-9
    (warning,) = warnings
    assert "jumped back" in warning


@pytest.mark.parametrize("kind", [ImuSample, JointSample, BOTH], ids=["imu", "joints", "both"])
def test_a_long_gap_invents_no_motion(kind):
    result = run(faults.gap(kind, 3.0, 2.5)(walk_stream()))
    assert_sound(result.estimates)
    (index,) = np.flatnonzero(np.diff([estimate.stamp_ns for estimate in result.estimates]) > SECOND)
    before, after = result.estimates[index : index + 2]
    assert len(result.estimates) >= 270
    assert np.linalg.norm((after.position - before.position)[:2]) < 0.05
    assert spread(after) > max(0.3, 2 * spread(before))
    assert result.status.level == Level.WARN
    assert "A gap of 2.5" in result.status.reason


@pytest.mark.parametrize("kind", BOTH)
def test_a_driver_that_freezes_for_a_while_leaves_a_gap(kind):
    result = run(faults.frozen(kind, 3.0, 1.0)(walk_stream()))
    assert_sound(result.estimates)
    assert 320 < len(result.estimates) < 360
    assert "repeats one reading" in result.warnings[0]
    assert spread(result.estimates[-1]) > 0.1


@pytest.mark.parametrize("fault", [faults.gap(JointSample, 5.0, 9.0), faults.without_joint("left_knee_joint", 5.0)])
def test_input_that_ends_early_is_reported(fault):
    result = run(fault(walk_stream()))
    assert len(result.estimates) == pytest.approx(250, abs=2)
    assert any("ends 3.0 s before" in warning for warning in result.warnings)
    assert result.status.level == Level.ERROR


def test_a_silent_topic_is_named_after_two_seconds():
    odometry, stream = odometry_for(), faults.gap(ImuSample, 0.0, 9.0)(walk_stream())
    odometry.status(stream[0][1])
    feed(odometry, stream[:190])
    assert odometry.status(stream[189][1]).level == Level.WARN
    feed(odometry, stream[190:210])
    status = odometry.status(stream[209][1])
    assert (status.level, status.reason) == (Level.ERROR, f"'{odometry.parameters.imu_topic}' is silent.")


def test_five_minutes_of_standing_with_a_gyro_bias():
    episode = noisy(standing(300.0))
    episode.imu_angular_velocities += 0.001
    result = run(faults.no_orientation(faults.stream_of(episode)))
    first = result.estimates[0]
    assert max(np.linalg.norm(estimate.position - first.position) for estimate in result.estimates) < 0.01
    assert abs(yaw_of(result.estimates[-1]) - yaw_of(first)) < math.radians(0.5)
    assert (result.status.level, result.status.support) == (Level.OK, "both")


def test_an_ideal_robot_at_exactly_zero_is_no_second_publisher():
    stream = faults.filled(0.0, "positions", "velocities")(faults.stream_of(standing(3.0, rate=100)))
    result = run(stream)
    assert len(result.estimates) == 149
    assert not result.warnings


def hoisted(lift_at, land_at, seconds=10.0, rate=100, again_after=math.inf):
    """Stands; is raised by 0.3 m and swings on the rope with its legs dangling; stands again."""
    episode = standing(seconds, rate)
    times = np.arange(len(episode.imu_stamps_ns)) / rate
    own = np.where(times < land_at + again_after, times, times - (land_at + min(again_after, seconds) - lift_at))
    ramp = np.clip(np.minimum(own - lift_at, land_at - own), 0.0, 1.0)
    aloft = ramp**3 * (10 - 15 * ramp + 6 * ramp**2)
    path = aloft[:, None] * np.column_stack(
        [0.15 * np.sin(2.5 * times), 0.1 * np.sin(2.5 * times + 1), 0.3 + 0 * times]
    )
    rocking = Rotation.from_rotvec(path[:, [1, 0, 2]] * (0.5, -0.5, 0.0))
    attitudes = Rotation.from_quat(episode.imu_orientations_xyzw) * rocking
    forces = np.gradient(np.gradient(path, times, axis=0), times, axis=0) + np.array((0.0, 0.0, GRAVITY))
    phases = np.arange(len(episode.joint_names))
    positions = episode.joint_positions + 0.1 * aloft[:, None] * np.sin(4.0 * times[:, None] + phases)
    episode = dataclasses.replace(
        episode,
        imu_accelerations=attitudes.apply(forces, inverse=True),
        imu_angular_velocities=np.gradient(rocking.as_rotvec(), times, axis=0),
        imu_orientations_xyzw=attitudes.as_quat(),
        joint_positions=positions,
        joint_velocities=np.gradient(positions, times, axis=0),
        joint_efforts=episode.joint_efforts * (1.0 - aloft[:, None] * (again_after < seconds)),
    )
    return faults.stream_of(noisy(episode))


@pytest.mark.parametrize("lift_at", [-5.0, 2.0], ids=["hanging from the start", "lifted"])
def test_without_support_the_covariance_grows_and_landing_recovers(lift_at):
    estimates, warnings, status = run(hoisted(lift_at, land_at=7.0))
    assert_sound(estimates)
    assert (len(estimates), warnings) == (499, [])
    assert spread(estimates[290]) > 1.5 * spread(estimates[140])
    assert max(np.linalg.norm(estimate.position[:2]) for estimate in estimates) < 1.0
    assert np.linalg.norm(estimates[-1].linear_velocity_base) < 0.02
    assert np.linalg.norm(estimates[-1].position - estimates[-40].position) < 0.01
    assert status.support == "both"


def test_a_robot_that_is_carried_twice_in_a_row_keeps_its_sound_state():
    estimates = run(hoisted(2.0, land_at=5.0, seconds=13.0, again_after=1.0)).estimates
    before, last = estimates[95], estimates[-1]
    assert estimates[375].support.is_lacking and not last.support.is_lacking
    assert np.linalg.norm(last.linear_velocity_base) < 0.02
    assert last.orientation_xyzw == pytest.approx(before.orientation_xyzw, abs=0.01)
    assert last.calibration.gyro_bias == pytest.approx(before.calibration.gyro_bias, abs=2e-3)


def test_reset_returns_to_the_origin():
    odometry, stream = odometry_for(), walk_stream()
    assert feed(odometry, stream[:600])[-1].position[0] > 0.8
    odometry.reset()
    first = feed(odometry, stream[600:900])[0]
    assert (*first.position[:2], yaw_of(first)) == pytest.approx((0.0, 0.0, 0.0), abs=0.02)


def test_reset_forgets_warnings_and_counts():
    odometry, stream = odometry_for(), walk_stream()
    feed(odometry, faults.second_publisher(10)(stream[:1800]))
    assert odometry.status(stream[1799][1]).level == Level.WARN
    odometry.reset()
    count = len(feed(odometry, stream[1800:]))
    status = odometry.status(stream[-1][1])
    assert (status.level, status.dropped, status.estimates) == (Level.OK, {}, count)


def test_a_robot_that_lies_after_a_fall_resumes_after_a_gap():
    episode = standing(6.0, rate=100)
    times = np.arange(600) / 100
    fall = Rotation.from_rotvec(np.outer(math.pi / 4 * (1 - np.cos(np.pi * np.clip(times - 1.0, 0, 1))), (0, 1, 0)))
    attitudes = Rotation.from_quat(episode.imu_orientations_xyzw) * fall
    episode = dataclasses.replace(
        episode,
        imu_accelerations=attitudes.apply((0.0, 0.0, GRAVITY), inverse=True),
        imu_angular_velocities=np.gradient(fall.as_rotvec(), times, axis=0),
        imu_orientations_xyzw=attitudes.as_quat(),
    )
    result = run(faults.gap(BOTH, 3.0, 0.7)(faults.stream_of(noisy(episode))))
    assert len(result.estimates) >= 299 - 37
    assert not [text for text in result.warnings if "imu_frame" in text]


def test_set_pose_moves_the_path_rigidly():
    odometry, stream = odometry_for(), walk_stream()[:1200]
    count = len(feed(odometry, stream[:600]))
    odometry.set_pose((10.0, 20.0, 1.0), Rotation.from_euler("z", 2.0).as_quat(), 0.25 * np.eye(6))
    moved, unmoved = feed(odometry, stream[600:]), feed(odometry_for(), stream)[count:]
    assert_sound(moved)
    assert (*moved[0].position, yaw_of(moved[0])) == pytest.approx((10.0, 20.0, 1.0, 2.0))
    turn = Rotation.from_euler("z", 2.0 - yaw_of(unmoved[0]))
    assert moved[-1].position - moved[0].position == pytest.approx(
        turn.apply(unmoved[-1].position - unmoved[0].position)
    )
    assert moved[-1].linear_velocity_base == pytest.approx(unmoved[-1].linear_velocity_base)
    assert moved[-1].pose_covariance[0, 0] >= moved[0].pose_covariance[0, 0] == pytest.approx(0.25)
    with pytest.raises(FocusError, match="not finite"):
        odometry.set_pose((math.nan, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))


def test_the_footprint_is_level_between_the_feet_at_the_lower_sole():
    estimate = run(walk_stream()[:600]).estimates[-1]
    offset, quaternion = base_footprint(estimate)
    base = Rotation.from_quat(estimate.orientation_xyzw)
    feet = estimate.foot_positions
    assert estimate.position + base.apply(offset) == pytest.approx((*feet[:, :2].mean(axis=0), feet[:, 2].min()))
    assert (base * Rotation.from_quat(quaternion)).as_euler("ZYX") == pytest.approx((yaw_of(estimate), 0.0, 0.0))


@pytest.mark.parametrize("seed", range(24))
def test_whatever_befalls_the_samples_the_output_is_sound(seed):
    chance = random.Random(seed)

    def wild_stamp(sample):
        return sample._replace(stamp_ns=sample.stamp_ns + round(chance.choice((-1, 1)) * 10 ** chance.uniform(5, 13)))

    mischief = [
        faults.shuffled(chance.random(), chance.uniform(0.001, 0.05), seed),
        faults.changed(BOTH, lambda _: None, share=0.3 * chance.random()),
        faults.gap(chance.choice((*BOTH, BOTH)), chance.uniform(0.0, 3.0), chance.uniform(0.05, 1.0)),
        faults.repeated(chance.random(), seed),
        faults.corrupted(0.1 * chance.random(), (math.nan, math.inf, 0.0, 30.0, -9e5, 1e308), seed),
        faults.changed(BOTH, wild_stamp, share=0.02 * chance.random()),
        faults.bursts(chance.uniform(0.005, 0.1), chance.choice(BOTH)),
    ]
    stream = faults.together(*chance.sample(mischief, 4))(walk_stream()[:1500])
    odometry = odometry_for(method="focus" if seed % 2 else METHODS[seed // 2 % len(METHODS)])
    estimates = feed(odometry, stream) + odometry.finish()
    assert len(estimates) > 100
    assert_sound(estimates)


@pytest.mark.parametrize(
    "sample_at",
    [
        lambda ns: ImuSample(ns, (0.0, 0.0, GRAVITY), (0.0, 0.0, 0.0)),
        lambda ns: ImuSample(1, (0.0, 0.0, GRAVITY), (0.0, 0.0, float(ns))),
        lambda ns: JointSample(ns, ["left_knee_joint"], [0.3]),
        lambda ns: JointSample(ns, ["left_knee_joint", f"joint {ns}"], [0.0, 0.0]),
    ],
    ids=["only the IMU", "a stamp that stands still", "only one joint", "ever new names"],
)
def test_buffers_are_bounded(sample_at):
    odometry, sizes = odometry_for(method="lowest_foot"), []
    for block in range(2):
        stamps_ns = range(block * 11 * SECOND + 1, (block + 1) * 11 * SECOND, faults.MILLISECOND)
        for ns in stamps_ns:
            odometry.add([(sample_at(ns), ns)])
        sizes.append(sys.getallocatedblocks())
    assert sizes[1] - sizes[0] < 11_000


def test_the_examples_in_the_docs_run(capsys):
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # prints (.*)", page) != []
