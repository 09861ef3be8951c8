"""Lasting disagreement between the legs and the IMU is named, and sound robots set nothing off."""

import dataclasses
import functools
import random
import re

import faults
import numpy as np
import pytest
import walker
from faults import BOTH, SECOND
from odometry_runs import assert_sound, feed, odometry_for, run, walk_stream
from scipy.spatial.transform import Rotation
from situations import outcome

from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.estimation.status import Level
from focus_odometry.recordings.bags.demo_samples import demo_samples
from focus_odometry.recordings.playback import Refusal


@functools.cache
def bundled_walk():
    """Simulated with physics. It sets out after half a second."""
    return faults.cut([(sample, sample.stamp_ns + faults.MILLISECOND) for sample in demo_samples()], 0.0, 6.0)


def simulated(suite, seed, seconds):
    pytest.importorskip("mujoco")
    from focus_odometry.lab.simulation.dataset import Order, simulate_episode

    return simulate_episode(Order(suite, "validation", seed, seconds))


def all_of(name):
    return f"'left_{name}_joint' and 'right_{name}_joint'"


def stuck_left_hip(sample):
    angles = [
        -0.2 if "left_hip_pitch" in name else angle for name, angle in zip(sample.names, sample.positions, strict=True)
    ]
    return sample._replace(positions=angles, velocities=())


def bent_left_knee(sample, by=0.8):
    angles = [angle + by * ("left_knee" in name) for name, angle in zip(sample.names, sample.positions, strict=True)]
    return sample._replace(positions=angles)


NAMED = {
    "the left and the right leg are swapped": faults.rewired(swaps=[("left", "right")]),
    "'right_hip_roll_joint' and 'right_hip_yaw_joint' are swapped": faults.rewired(swaps=[("hip_roll", "hip_yaw")]),
    f"{all_of('hip_pitch')} have the wrong sign": faults.rewired(reversals=["hip_pitch"]),
    f"{all_of('ankle_pitch')} have the wrong sign": faults.rewired(reversals=["ankle_pitch"]),
    "left_hip_pitch_joint repeat one reading": faults.changed(JointSample, stuck_left_hip),
    "repeats one reading for the left leg": faults.frozen_leg("left", 0.1),
    "hold the two motors of a parallel ankle linkage": faults.parallel_ankles(),
    "Publish the ankles' pitch and roll": faults.parallel_ankles(0.8, -1),
    "carries gravity alone": faults.gravity_alone,
    "runs at 0.80 of the stamps' time": faults.restamped(BOTH, lambda time: time / 4, arrivals_too=True),
    "the gyro reads 0.5": faults.together(faults.no_orientation, faults.scaled(ImuSample, 0.52, "angular_velocity")),
    "the zero of 'left_knee_joint' is off by +0.8": faults.changed(JointSample, bent_left_knee),
    "turned by about 30 degrees": faults.remounted(Rotation.from_euler("z", 30, degrees=True)),
}


@pytest.mark.parametrize("words", NAMED)
def test_the_cause_is_named_and_the_poses_stop(words):
    notices, stream = [], NAMED[words](bundled_walk())
    odometry = odometry_for(on_notice=notices.append)
    estimates = feed(odometry, stream)
    (error,) = (notice.text for notice in notices if notice.level == Level.ERROR)
    assert words in error
    assert odometry.status(stream[-1][1]).level == Level.ERROR
    assert estimates[-1].stamp_ns - stream[0][1] < 5.5 * SECOND


def test_a_swap_that_puts_a_joint_beyond_its_limits_is_named_too():
    swapped = faults.rewired([("left_knee", "left_ankle_roll")])(bundled_walk())
    with pytest.raises(Refusal, match="'left_knee_joint' and 'left_ankle_roll_joint' are swapped"):
        run(swapped)


def test_a_disagreement_that_nothing_explains_is_a_warning_and_is_covered():
    """Each joint is late by a time of its own."""
    history, delays = [], random.Random(0).sample(range(0, 60, 5), 12)

    def scrambled(sample):
        history.append(sample.positions)
        angles = [history[max(len(history) - 1 - delay, 0)][joint] for joint, delay in enumerate(delays)]
        return sample._replace(positions=angles, velocities=())

    result = outcome(simulated("walking", 0, 12.0), faults.changed(JointSample, scrambled))
    assert len(result.estimates) >= 598 and result.is_covered()
    assert result.status.level == Level.WARN and not result.status.steps_are_checked
    assert any("no common wiring error" in lapse.what for lapse in result.status.lapses)


def test_a_recording_is_refused_even_if_it_ends_in_mid_search():
    with pytest.raises(Refusal, match="wrong sign"):
        run(faults.rewired(reversals=["hip_pitch"])(walk_stream()[:700]))


def test_the_search_holds_no_pose_back():
    odometry, stream = odometry_for(), bundled_walk()
    ages_ns = [at - each.stamp_ns for sample, at in stream for each in odometry.add([(sample, at)])]
    assert len(ages_ns) == 299
    assert max(ages_ns[30:]) < 15 * faults.MILLISECOND


def test_poses_resume_with_a_larger_covariance_once_the_joints_are_right():
    stream, notices = walk_stream(12.0), []
    wrong = faults.rewired(reversals=["hip_yaw"])(faults.cut(stream, 0.0, 4.0))
    estimates = feed(odometry_for(on_notice=notices.append), wrong + faults.cut(stream, 4.0))
    assert [notice.level for notice in notices if notice.level != Level.WARN] == [Level.ERROR, Level.OK]
    assert_sound(estimates)
    (index,) = np.flatnonzero(np.diff([each.stamp_ns for each in estimates]) > SECOND)
    before, after = estimates[index : index + 2]
    assert after.position == pytest.approx(before.position)
    assert after.pose_covariance[0, 0] > 1.0


@functools.cache
def sweep_input(body):
    """The robot, and its stream from just before it walks until 5 s after."""
    if body == "a3":
        return walker.A3, bundled_walk()
    episode = simulated("mixed", 201, 8.0)
    assert [episode.labels[name] for name in ("body", "motion", "troubles")] == ["varied", "walk", ""]
    start_ns = episode.joint_stamps_ns[np.argmax(np.linalg.norm(episode.joint_velocities, axis=1) > 2.0)]
    start = (start_ns - episode.imu_stamps_ns[0]) / SECOND
    return episode.robot, faults.cut(faults.stream_of(episode), start - 0.5, start + 5.0)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("body", ["a3", "varied"])
def test_random_swaps_and_reversals_are_named_within_five_seconds(body, seed):
    robot, stream = sweep_input(body)
    built, chance = robot.build(), random.Random(f"{body}{seed}")
    names = chance.sample(built.joint_names, 2)
    swaps, reversals = ([names], []) if seed % 2 else ([], names[: 1 + seed // 2])
    odometry = odometry_for(robot)
    feed(odometry, faults.rewired(swaps, reversals)(stream))
    named = set(re.findall(r"'(\w+)'", odometry.refusal))
    # One mistake is named at a time.
    assert named == set(names) if swaps else set() < named <= set(reversals)


@pytest.mark.parametrize(("suite", "seconds"), [("hanging", 8.0), ("seated", 8.0), ("slipping", 6.0), ("worn_a3", 6.0)])
def test_a_sound_robot_loses_no_pose_whatever_bears_it(suite, seconds):
    episode = simulated(suite, 1, seconds)
    result = run(faults.stream_of(episode), episode.robot)
    assert "frames: refused" not in result.status.dropped
    assert len(result.estimates) >= 50 * seconds - 2


@pytest.mark.parametrize(("seed", "seconds"), [(28, 12.0), (139, 10.0)], ids=["as a swap", "as a scale"])
def test_springs_that_no_efforts_show_do_not_pass_for_a_fault(seed, seconds):
    episode = simulated("worn_springs", seed, seconds)
    without = dataclasses.replace(episode, joint_efforts=episode.joint_efforts[:, :0])
    assert len(run(faults.stream_of(without), episode.robot).estimates) >= 50 * seconds - 2


@pytest.mark.parametrize("words", ["the left and the right leg are swapped", "the gyro reads 0.5"])
def test_a_sound_robots_fault_is_named_without_efforts_too(words):
    without = faults.changed(JointSample, lambda sample: sample._replace(efforts=()))
    with pytest.raises(Refusal, match=words):
        run(without(NAMED[words](bundled_walk())))


def test_a_sound_robots_small_zero_is_named_without_efforts_too():
    bent = faults.changed(JointSample, lambda sample: bent_left_knee(sample, 0.25)._replace(efforts=()))
    with pytest.raises(Refusal, match="the zero of 'left_knee_joint'"):
        run(bent([(sample, sample.stamp_ns + faults.MILLISECOND) for sample in demo_samples()]))


def test_a_gyro_in_degrees_stays_refused_when_the_robot_turns_less():
    stream = faults.no_orientation(
        faults.scaled(ImuSample, 0.4, "angular_velocity", start=3.0)(walk_stream(curvature=1.0))
    )
    notices = []
    feed(odometry_for(on_notice=notices.append), faults.gyro_in_degrees(stream))
    assert [notice.level for notice in notices if notice.level != Level.WARN] == [Level.ERROR]
