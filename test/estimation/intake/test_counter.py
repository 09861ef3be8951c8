"""Stamps from a counter or a rate, against the times at which the messages were really sent."""

import numpy as np
import pytest
from odometry_runs import odometry_for

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.samples import ImuSample, JointSample, Unstamped
from focus_odometry.parameters import Parameters

ROBOT = odometry_for().robot
START_NS = 1_700_000_000_000_000_000
CLOCKS = pytest.mark.parametrize("unit", [1e-3, None], ids=["counter", "rate"])


def sending(seconds=10.0, rate=500.0):
    return np.arange(round(seconds * rate)) / rate


def arriving(sent, jitter=0.002, seed=0):
    return np.maximum.accumulate(sent + np.random.default_rng(seed).exponential(jitter, len(sent)))


def counting(sent, unit, first=123_456):
    return [None] * len(sent) if unit is None else ((first + np.round(sent / unit).astype(int)) % 2**32).tolist()


def placed(sent, arrivals, counters, moves=False, noise=(0.0, 0.0)):
    """For each message that came out: when it was sent, its pose's stamp, and how long it was held, in seconds."""
    intake, rows = Intake(Parameters(), ROBOT, EventLog(lambda notice: None)), []

    def note(sample):
        if isinstance(sample, ImuSample):
            time, at, _ = sample.acceleration
            rows.append((time, (sample.stamp_ns - START_NS) * 1e-9, (intake.newest_arrival_ns - START_NS) * 1e-9 - at))

    intake.on_sample = note
    joints = np.random.default_rng(0).normal(size=(len(sent), 2, 12)) * np.reshape(noise, (2, 1))
    joints += np.array([0.1 + sent / 20, np.full_like(sent, moves / 20)]).T[:, :, None]
    for time, at, counter, motion in zip(sent.tolist(), arrivals.tolist(), counters, joints.tolist(), strict=True):
        imu = ImuSample(0, (time, at, 9.8), (time / 20,) * 3)
        list(
            intake.add(
                [(Unstamped(imu, JointSample(0, ROBOT.joint_names, *motion), counter), START_NS + round(at * 1e9))]
            )
        )
    list(intake.finish())
    return np.array(rows).T


def assert_true_to_time(sent, stamps, within=0.002):
    assert np.abs(stamps - sent).max() < within
    assert np.diff(stamps).min() > 0.0


@pytest.mark.parametrize("unit", [1e-6, 1e-3, 2e-3, 1e-3 / 3, None])
@pytest.mark.parametrize("seed", range(3))
def test_jitter_stays_out_whatever_the_counter_s_unit(unit, seed):
    sent, counters = sending() * 1.0002, counting(sending(), unit)
    times, stamps, held = placed(sent, arriving(sent, seed=seed), counters, moves=True)
    assert len(times) == len(sent)
    assert_true_to_time(times, stamps)
    assert np.abs(np.diff(stamps[1000:]) / 0.002 - 1.0).max() < 0.01
    assert np.mean(held[300:] > 0.03) < 0.01


def test_a_counter_may_wrap():
    sent = sending()
    times, stamps, _ = placed(sent, arriving(sent), counting(sent, 1e-3, first=2**32 - 4000))
    assert len(times) == len(sent)
    assert_true_to_time(times, stamps)


@pytest.mark.parametrize("value", [0, 7])
def test_a_counter_that_never_moves_is_not_used(value):
    sent = sending()
    assert_true_to_time(*placed(sent, arriving(sent), [value] * len(sent))[:2])


@pytest.mark.parametrize("zeros", [100, 1000])
def test_a_counter_is_zero_until_the_robot_has_data(zeros):
    sent = np.delete(sending(), np.s_[3000:3003])
    times, stamps, _ = placed(sent, arriving(sent), [0] * zeros + counting(sent[zeros:], 1e-3))
    assert len(times) >= len(sent) - zeros
    assert_true_to_time(times, stamps)


@CLOCKS
@pytest.mark.parametrize(("start", "seconds"), [(0.0, 0.4), (0.2, 0.1), (4.0, 0.05), (4.0, 3.0)])
def test_a_backlog_keeps_its_true_times(unit, start, seconds):
    sent = sending()
    drained = start + seconds + (sent - start) / 20
    arrivals = np.where(sent >= start, np.maximum(arriving(sent), drained), arriving(sent))
    times, stamps, _ = placed(sent, np.maximum.accumulate(arrivals), counting(sent, unit))
    assert len(times) == len(sent)
    assert_true_to_time(times, stamps)


@CLOCKS
@pytest.mark.parametrize(("start", "seconds"), [(0.2, 0.05), (4.0, 0.03), (4.0, 3.0)])
def test_lost_messages_leave_a_gap(unit, start, seconds):
    sent = sending()
    sent = sent[(sent < start) | (sent >= start + seconds)]
    times, stamps, _ = placed(sent, arriving(sent), counting(sent, unit))
    assert len(times) == len(sent)
    assert_true_to_time(times, stamps)


def test_losses_that_keep_coming_do_not_hold_back_all_messages():
    sent = sending()
    sent = sent[(sent < 2.0) | (sent % 0.3 > 0.03)]
    _, _, held = placed(sent, arriving(sent, jitter=2e-4), counting(sent, None))
    assert held.max() < 2.5


def test_a_backlog_before_a_loss_is_dropped_since_nothing_tells_its_time():
    sent = sending()
    sent = sent[(sent < 4.5) | (sent >= 7.0)]
    arrivals = np.where(sent >= 4.0, np.maximum(arriving(sent), 7.0), arriving(sent))
    times, stamps, _ = placed(sent, arrivals, counting(sent, None))
    assert_true_to_time(times[times != np.clip(times, 4.0, 7.0)], stamps[times != np.clip(times, 4.0, 7.0)])
    assert np.sum((times >= 4.0) & (times < 7.0)) <= 50


@CLOCKS
def test_scattered_losses_cost_a_few_milliseconds(unit):
    sent = sending()
    sent = sent[np.random.default_rng(0).random(len(sent)) > 0.03]
    assert_true_to_time(*placed(sent, arriving(sent), counting(sent, unit))[:2], within=0.015)


def test_a_counter_that_is_wild_once_does_not_move_the_time():
    sent = sending()
    counters = counting(sent, 1e-3)
    counters[1000] += 10**6
    times, stamps, _ = placed(sent, arriving(sent), counters)
    assert_true_to_time(np.delete(times, 1000), np.delete(stamps, 1000))


@CLOCKS
def test_a_long_backlog_at_the_start_keeps_its_pace(unit):
    sent = sending()
    times, stamps, _ = placed(sent, np.maximum(arriving(sent), 1.5 + sent / 20), counting(sent, unit))
    assert len(times) == len(sent)
    assert_true_to_time(times[times < 1.5], stamps[times < 1.5] - stamps[0])
    assert_true_to_time(times[times > 2.5], stamps[times > 2.5])


@pytest.mark.parametrize("rate", [250.0, 1000.0])
def test_a_new_rate_is_measured(rate):
    sent = np.concatenate([sending(4.0), 4.0 + sending(6.0, rate)])
    times, stamps, _ = placed(sent, arriving(sent), counting(sent, None))
    assert_true_to_time(times[times > 7.0], stamps[times > 7.0])


def test_after_a_pause_the_stamps_return_to_arrivals_that_never_settle():
    sent = sending(10.0, 100.0)
    arrivals = arriving(sent) + np.where(sent > 2.0, 5.0 + 0.02 * np.sin(5.0 * sent), 0.0)
    times, stamps, _ = placed(sent, arrivals, counting(sent, 1e-2))
    assert len(times) == len(sent) and np.abs(stamps - arrivals)[times > 5.0].max() < 0.15


@CLOCKS
def test_bursts_as_over_wifi(unit):
    sent = sending()
    times, stamps, _ = placed(sent, np.ceil(arriving(sent) / 0.04) * 0.04, counting(sent, unit))
    assert len(times) == len(sent)
    assert_true_to_time(times, stamps, within=0.008)


@pytest.mark.parametrize("phase", [0.0, 0.1])
def test_bursts_as_from_wifi_that_saves_power(phase):
    sent = sending()
    arrivals = np.ceil((arriving(sent) + phase) / 0.25) * 0.25 + (sent + phase) % 0.25 / 50
    times, stamps, _ = placed(sent, np.maximum.accumulate(arrivals), counting(sent, None))
    assert len(times) > 0.98 * len(sent)
    assert np.ptp(stamps) == pytest.approx(np.ptp(times), rel=0.01)


@CLOCKS
def test_a_rate_that_drifts_is_followed_for_minutes(unit):
    counted = sending(120.0, 200.0)
    sent = counted + 2e-6 * counted**2
    assert_true_to_time(*placed(sent, arriving(sent), counting(counted, unit))[:2])


def test_a_receiver_that_lags_for_seconds_hardly_moves_a_counter_s_stamps():
    sent = sending()
    arrivals = np.maximum.accumulate(arriving(sent) + 0.08 * ((sent > 0.6) & (sent < 3.0)))
    assert_true_to_time(*placed(sent, arrivals, counting(sent, 1e-3))[:2], within=0.02)


@CLOCKS
@pytest.mark.parametrize("seed", range(5))
def test_a_receiver_that_falls_behind_by_fits_and_catches_up_has_lost_nothing(unit, seed):
    sent, random = sending(), np.random.default_rng(seed)
    # For a second it needs half as long again as it has, in uneven slices.
    work = np.where((sent > 4.0) & (sent < 5.0), random.gamma(0.1, 0.03, len(sent)), 0.0) + 0.0002
    done = np.cumsum(work) + np.maximum.accumulate(arriving(sent) - np.cumsum(work) + work)
    times, stamps, _ = placed(sent, done, counting(sent, unit))
    assert len(times) == len(sent)
    assert_true_to_time(times, stamps, within=0.01)


@pytest.mark.parametrize(
    ("rate", "pace"),
    [(500.0, 0.8), (500.0, 0.3), (500.0, 2.0), (1000.0, 0.8), (1000.0, 0.3), (200.0, 0.9), (500.0, 100.0)],
)
def test_a_simulators_ticks_are_its_time(rate, pace):
    sent = sending(4.0, rate)
    times, stamps, _ = placed(sent, arriving(sent / pace), counting(sent, 1e-3), moves=(rate, pace) == (1000.0, 0.3))
    assert len(times) == len(sent)
    assert_true_to_time(times, stamps - stamps[0])


def test_the_noise_of_joints_at_rest_does_not_choose_a_ticks_unit():
    sent = sending(12.0, 250.0)
    assert_true_to_time(*placed(sent, sent, counting(sent, 4e-3), noise=(5e-4, 0.1))[:2])


@pytest.mark.parametrize("pace", [0.8, 0.95])
def test_a_simulator_that_slows_down_is_neither_held_nor_lost(pace):
    sent = sending()
    arrivals = arriving(np.where(sent < 3.0, sent, 3.0 + (sent - 3.0) / pace))
    times, stamps, held = placed(sent, arrivals, counting(sent, 1e-3))
    assert len(times) == len(sent) and held[500:].max() < 0.04
    assert_true_to_time(times, stamps, within=0.005)


@CLOCKS
@pytest.mark.parametrize("step", [-5.0, -0.3, 0.3])
def test_the_stamps_meet_the_arrivals_again_after_a_step_of_their_clock(step, unit):
    sent = sending()
    times, stamps, _ = placed(sent, arriving(sent) + step * (sent >= 4.0), counting(sent, unit))
    assert len(times) == len(sent)
    assert_true_to_time(times[times > 4.5], stamps[times > 4.5] - step)


@pytest.mark.parametrize("unit", [1e-6, 1e-3, 2e-3])
def test_a_robots_ticks_follow_the_arrivals_whatever_they_count(unit):
    sent = sending(30.0) * 1.0002
    assert_true_to_time(*placed(sent, arriving(sent), counting(sending(30.0), unit))[:2])
