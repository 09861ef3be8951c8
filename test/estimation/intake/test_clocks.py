"""Which samples are real, and when they were taken: repeats, stalls, steps, wraps, leaps and drift."""

import functools
import math
import random

import faults
import numpy as np
import pytest
import walker
from faults import BOTH, MILLISECOND, SECOND
from odometry_runs import SAME, assert_sound, feed, largest_distance, odometry_for, run, walk_stream

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.estimation.status import Level
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.playback import Refusal, frames_of

STREAM = faults.cut(walk_stream(), 0.0, 4.0)
# Long enough for 32 bits of nanoseconds to wrap.
LONGER = faults.cut(walk_stream(), 0.0, 5.0)
ROBOT = walker.A3.build()


@functools.cache
def clean():
    return run(STREAM).estimates


def frames(stream):
    """A frame's numbers, which say more than the poses that they lead to, and cost less."""
    return np.array([(*each.velocity_delta, *each.joint_positions) for each in frames_of(stream, Parameters(), ROBOT)])


@functools.cache
def clean_frames():
    return frames(STREAM)


@pytest.mark.parametrize(("kind", "times"), [(JointSample, 10), (ImuSample, 3)])
def test_repeats_are_no_samples(kind, times):
    result = run(faults.resent(kind, times)(STREAM))
    assert largest_distance(result.estimates, clean()) < 1e-9
    assert (result.status.imu.rate_hz, result.status.joints.rate_hz) == pytest.approx((200, 100))
    assert not result.warnings


def test_repeats_do_not_hide_a_rate_under_the_minimum():
    with pytest.raises(Refusal, match=r"comes at 10 Hz.* repeat a reading do not count"):
        run(faults.resent(JointSample, 10)(faults.thinned(JointSample, 10)(STREAM)))


def test_coarse_encoders_at_rest_are_sound():
    def coarse(sample):
        return sample._replace(positions=(np.round(np.divide(sample.positions, 1.5e-3)) * 1.5e-3).tolist())

    stream = faults.cut(walk_stream(start_at=3.0, yaw=math.pi), 0.0, 4.5)
    result = run(faults.changed(JointSample, coarse)(stream))
    assert (len(result.estimates), result.warnings) == (224, [])
    assert result.status.joints.longest_gap_s < 0.05


@pytest.mark.parametrize("stamps_too", [False, True])
@pytest.mark.parametrize("kind", BOTH)
def test_a_message_that_stands_still_is_a_gap(kind, stamps_too):
    stalled = faults.stalling(kind, 0.1225, 1.5, stamps_too)(STREAM)
    lost = [(sample, at) for (sample, at), (true, _) in zip(stalled, STREAM, strict=True) if sample is true]
    assert len(lost) < len(STREAM) - 20
    assert frames(stalled) == pytest.approx(frames(lost))


@pytest.mark.parametrize(
    ("step", "arrivals_too"), [(-0.1, False), (-0.3, False), (0.3, False), (-0.1, True), (-0.3, True)]
)
def test_a_step_of_both_clocks_changes_only_the_stamps(step, arrivals_too):
    estimates, warnings, _ = run(faults.stepped(BOTH, step, 2.5, arrivals_too)(STREAM))
    assert_sound(estimates)
    # After a step back, the poses are withheld until their stamps rise again.
    assert len(estimates) == len(clean()) + min(0, round(step * 50))
    for part in (slice(120), slice(-40, None)):
        positions, true = (np.array([each.position for each in both[part]]) for both in (estimates, clean()))
        assert positions == pytest.approx(true, abs=1e-4)
    assert estimates[-1].stamp_ns - clean()[-1].stamp_ns == round(step * SECOND)
    assert not warnings


def test_a_step_forward_of_the_receivers_clock_too_is_bridged_as_a_gap():
    estimates, warnings, _ = run(faults.stepped(BOTH, 0.3, 2.5, arrivals_too=True)(STREAM))
    assert_sound(estimates)
    error = (estimates[-1].position - clean()[-1].position)[:2]
    assert error @ np.linalg.solve(estimates[-1].pose_covariance[:2, :2], error) < 6.0
    assert not warnings


STEPS = {
    "far ahead": faults.stepped(BOTH, 1e6, 2.5),
    "back by seconds, within the run": faults.stepped(BOTH, -1.7, 3.0),
    "only the joints": faults.stepped(JointSample, 0.3, 2.5),
    "only the IMU, to before its start": faults.stepped(ImuSample, -100.0, 2.5),
    "one after the other": faults.together(faults.stepped(JointSample, 0.3, 1.5), faults.stepped(ImuSample, 0.3, 2.5)),
    "joints in two messages": faults.together(faults.split(2), faults.stepped(BOTH, -0.3, 2.5)),
    "old messages come again": lambda stream: [
        *stream[:750],
        *((s, stream[749][1]) for s, _ in stream[690:750]),
        *stream[750:],
    ],
}


@pytest.mark.parametrize("name", STEPS)
def test_other_steps_change_no_frame(name):
    assert frames(STEPS[name](STREAM)) == pytest.approx(clean_frames(), abs=1e-6)


def test_a_gap_in_both_is_no_step_even_if_a_backlog_follows():
    stream = [
        (sample, max(at, STREAM[0][1] + 3 * SECOND) if at > STREAM[0][1] + 2 * SECOND else at)
        for sample, at in faults.gap(BOTH, 2.0, 0.3)(STREAM)
    ]
    assert len(frames(stream)) == len(clean_frames())


def test_a_jump_to_before_the_first_stamp_starts_afresh():
    estimates, (warning,), _ = run(faults.stepped(BOTH, -100.0, 2.5)(STREAM))
    assert "starts afresh" in warning
    first = next(each for each in estimates if each.stamp_ns < walker.START_NS)
    assert first.position[:2] == pytest.approx((0.0, 0.0), abs=1e-6)
    assert len(estimates) >= len(clean()) - 2


def leaps(size, every):
    return lambda time: size * (int(time / every) % 2)


LEAPS = {
    "with each sample": (JointSample, leaps(1.0, 0.01)),
    "a few times a second": (ImuSample, leaps(1.0, 0.3)),
    "by a little": (ImuSample, leaps(0.05, 0.05)),
    "at random": (ImuSample, lambda time: random.Random(time).uniform(-2.0, 2.0)),
    "at random, by a little": (JointSample, lambda time: random.Random(time).uniform(-0.03, 0.03)),
    "from mid-walk on": (JointSample, lambda time: random.Random(time).choice((0.0, 0.4)) * (time > 2.0)),
    "they stand still for a second": (JointSample, lambda time: (2.0 - time) * (2.0 < time < 3.0)),
}


@pytest.mark.parametrize("name", LEAPS)
def test_stamps_that_leap_give_way_to_receive_times(name):
    estimates, (warning,), _ = run(faults.restamped(*LEAPS[name])(STREAM))
    assert "receive times are used" in warning
    assert_sound(estimates)
    assert len(estimates) > len(clean()) - 40
    # A later first pose moves the origin, so the way that follows is compared.
    ways = [np.linalg.norm(each[-1].position - each[-150].position) for each in (estimates, clean())]
    assert ways[0] == pytest.approx(ways[1], abs=SAME)
    assert estimates[-1].stamp_ns == pytest.approx(clean()[-1].stamp_ns, abs=20 * MILLISECOND)


def moved_at_rest(ppm, latency=lambda time: 0.0):
    """How far the joints' stamps are moved after 80 s in which the legs show no lag."""

    def delayed(sample, at):
        return sample, at + round(latency((at - walker.START_NS) / SECOND) * SECOND) * isinstance(sample, JointSample)

    standing = walk_stream(80.0, imu_rate=50, joint_rate=50, start_at=80.0)
    stream = [delayed(*item) for item in faults.restamped(JointSample, lambda time: time * ppm * 1e-6)(standing)]
    intake = Intake(Parameters(), ROBOT, EventLog(lambda notice: None))
    list(intake.add(sorted(stream, key=lambda item: item[1])))
    return intake.joints_moved_ns / SECOND


@pytest.mark.parametrize("ppm", [1000, -1000])
def test_a_drift_at_rest_stays_within_the_estimators_reach(ppm):
    assert moved_at_rest(ppm) == pytest.approx(80 * ppm * 1e-6, abs=0.051)


def test_a_slower_transport_is_no_drift():
    assert moved_at_rest(0, lambda time: 0.1 * (time > 20.0) + max(0.0, 2.0 - abs(time - 50.0)) / 10) == 0.0


def test_a_clock_that_is_set_right_ends_the_refusal():
    notices, odometry = [], odometry_for(on_notice=lambda notice: notices.append(notice.level))
    estimates = feed(odometry, faults.restamped(JointSample, lambda time: -40.0 * (time < 2.0))(STREAM))
    assert notices == [Level.ERROR, Level.OK] and len(estimates) > 90 and not odometry.is_timed_by_arrival


@pytest.mark.parametrize("pace", [0.02, 50.0])
def test_the_pace_of_a_playback_changes_no_frame(pace):
    assert np.array_equal(
        frames([(sample, round((at - STREAM[0][1]) / pace)) for sample, at in STREAM]), clean_frames()
    )


def test_a_long_lag_goes_into_the_clock_and_outlasts_a_reset():
    stream, odometry = faults.converted(faults.shifted(JointSample, 0.06)(walk_stream())), odometry_for()
    estimates = feed(odometry, stream[:2000])
    moved = odometry.status().joint_clock_drift_s
    assert moved > 0.003
    assert estimates[-1].calibration.joint_lag == pytest.approx(0.06, abs=0.002)
    odometry.reset()
    assert odometry.status().joint_clock_drift_s == moved
    assert feed(odometry, stream[2000:])[0].calibration.joint_lag == pytest.approx(0.06, abs=0.002)


def test_a_paused_simulator_with_stamps_changes_nothing():
    held = {type(sample): sample for sample, _ in STREAM[:600]}.values()
    pause = [(sample, STREAM[599][1] + count * 10 * MILLISECOND) for count in range(500) for sample in held]
    result = run([*STREAM[:600], *pause, *((sample, at + 5 * SECOND) for sample, at in STREAM[600:])])
    assert (len(result.estimates), result.warnings) == (len(clean()), [])
    assert largest_distance(result.estimates, clean()) == 0.0


def test_a_simulations_status_goes_by_its_own_times_of_arrival():
    odometry = odometry_for()
    feed(odometry, STREAM[:300])
    assert not odometry.status().joints.silent
    feed(odometry, faults.gap(JointSample, 0.0, 9.0)(STREAM[300:]))
    assert odometry.status().joints.silent and not odometry.status().imu.silent


@pytest.mark.parametrize("clock_offset", [0.002, 500.0])
def test_two_robots_on_a_standard_topic_are_named(clock_offset):
    other = faults.shifted(JointSample, clock_offset)(walk_stream(4.0, start_at=9.0))
    mixed = STREAM + [(sample, at + 2 * MILLISECOND) for sample, at in other if isinstance(sample, JointSample)]
    with pytest.raises(Refusal, match="has a second publisher"):
        run(sorted(mixed, key=lambda item: item[1]))


@pytest.mark.parametrize("flicker", [(0.0016,) * 12, (0.0,) * 11 + (0.05,)])
def test_encoders_that_flicker_are_no_second_publisher(flicker):
    def flickering(sample):
        return sample._replace(positions=np.add(sample.positions, sample.stamp_ns // 10**7 % 2 * np.array(flicker)))

    assert len(frames(faults.changed(JointSample, flickering)(STREAM))) == len(clean_frames())


@pytest.mark.parametrize("rate", [50, 100, 500])
def test_nor_is_a_policy_that_chatters_on_a_gantry(rate):
    def chattering(sample):
        swing = 0.05 * math.cos(2 * math.pi * 25 * (sample.stamp_ns - walker.START_NS) / SECOND)
        return sample._replace(positions=np.add(sample.positions, swing))

    odometry = odometry_for()
    odometry.add(faults.changed(JointSample, chattering)(walk_stream(1.0, joint_rate=rate)))
    assert not odometry.events.dropped


def test_arrays_and_lists_that_are_filled_again_give_the_same():
    odometry, estimates = odometry_for(), []
    vectors, joints = [[], np.zeros(3), np.zeros(4)], np.zeros((3, 12))
    for sample, at in faults.repeated(0.1)(STREAM):
        buffers = vectors if isinstance(sample, ImuSample) else joints
        for buffer, values in zip(buffers, sample[-3:], strict=True):
            buffer[:] = values
        estimates += odometry.add([(type(sample)(np.int64(sample[0]), *sample[1:-3], *buffers), at)])
    assert len(estimates) == len(clean())
    assert largest_distance(estimates, clean()) < 1e-9


WRAPS = {
    "no seconds": lambda stamp_ns: (stamp_ns + 300 * MILLISECOND) % SECOND + 1,
    "seconds that stand still": lambda stamp_ns: walker.START_NS + stamp_ns % SECOND,
    "the same, 0.85 s ahead": lambda stamp_ns: walker.START_NS + (stamp_ns + 850 * MILLISECOND) % SECOND,
    "the same, 0.15 s ahead": lambda stamp_ns: walker.START_NS + (stamp_ns + 150 * MILLISECOND) % SECOND,
    "32 bits of nanoseconds": lambda stamp_ns: (stamp_ns - walker.START_NS) % 2**32 + 1,
}


@functools.cache
def whole_path():
    return run(LONGER).estimates


@pytest.mark.parametrize("kind", BOTH)
@pytest.mark.parametrize("name", WRAPS)
def test_stamps_that_wrap_from_the_first_message_on_lose_nothing(kind, name):
    wrapping = faults.changed(kind, lambda sample: sample._replace(stamp_ns=WRAPS[name](sample.stamp_ns)))
    estimates, whole = run(wrapping(LONGER)).estimates, whole_path()
    assert len(estimates) >= len(whole) - 2
    assert largest_distance(estimates, whole) < SAME


def test_if_both_topics_wrap_the_pose_goes_on():
    def wrapped(sample):
        return sample._replace(stamp_ns=walker.START_NS + (sample.stamp_ns + 300 * MILLISECOND) % SECOND)

    estimates, whole = run(faults.changed(BOTH, wrapped)(STREAM)).estimates, clean()
    # Stamps that were ahead step back to the arrivals, which withholds the poses of that time.
    assert len(estimates) >= len(whole) - 2 - 15
    error = (estimates[-1].position - whole[-1].position)[:2]
    assert error @ np.linalg.solve(estimates[-1].pose_covariance[:2, :2], error) < 6.0


@pytest.mark.parametrize("seconds", [0.7, -1.1, 3.0])
def test_a_converted_bag_with_two_clocks_gets_their_whole_offset_as_advice(seconds):
    with pytest.raises(Refusal) as refusal:
        run(faults.converted(faults.shifted(JointSample, seconds)(walk_stream(12.0))))
    assert float(refusal.value.fault.advice["joint_clock_offset"]) == pytest.approx(-seconds, abs=0.005)


def test_a_lag_is_counted_once_after_a_fault():
    """The clock has taken out a part of the lag by the time that a new filter starts."""
    stream = faults.converted(faults.shifted(JointSample, 0.08)(walk_stream(30.0)))
    wrong = faults.rewired(reversals=["hip_pitch"])(faults.cut(stream, 14.0, 20.0))
    notices = []
    odometry = odometry_for(on_notice=notices.append)
    feed(odometry, faults.cut(stream, 0.0, 14.0) + wrong + faults.cut(stream, 20.0))
    status = odometry.status()
    assert any("disagree" in notice.text for notice in notices) and status.joint_clock_drift_s > 0.005
    assert float(status.calibration["joint lag"].split()[3]) == pytest.approx(80.0, abs=4.0)
