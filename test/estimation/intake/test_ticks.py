"""LowState from robots and simulators, through `add_message`: any tick, any pace, pauses, resets and a second robot."""

import functools
import math
from types import SimpleNamespace

import numpy as np
import pytest
import walker
from faults import MILLISECOND, SECOND, stream_of
from odometry_runs import SAME, Run, assert_sound, noisy, odometry_for, run

from focus_odometry.estimation.status import Level

SECONDS = 2.0


@functools.cache
def episode(rate, **options):
    return noisy(walker.walk(SECONDS, imu_rate=rate, joint_rate=rate, **options))


@functools.cache
def true_path(rate, **options):
    return np.array([each.position for each in run(stream_of(episode(rate, **options))).estimates])


def low_states(rate, step, first=1000, offset=0.0, **options):
    samples, messages = list(episode(rate, **options).samples()), []
    for count, (imu, joints) in enumerate(zip(samples[::2], samples[1::2], strict=True)):
        x, y, z, w = imu.orientation_xyzw
        state = SimpleNamespace(quaternion=(w, x, y, z), gyroscope=imu.angular_velocity, accelerometer=imu.acceleration)
        motors = [SimpleNamespace(q=q + offset, dq=dq, tau_est=tau) for q, dq, tau in zip(*joints[2:], strict=True)]
        messages.append(SimpleNamespace(tick=(first + count * step) % 2**32, imu_state=state, motor_state=motors))
    return messages


def arrivals_ns(count, rate):
    jitter = np.random.default_rng(0).exponential(0.3 * MILLISECOND, count)
    return (walker.START_NS + np.maximum.accumulate(np.arange(count) * SECOND / rate + jitter).astype(int)).tolist()


def heard(messages, rate):
    """`rate` is by the receiver's clock."""
    notices, times_ns = [], arrivals_ns(len(messages), rate)
    odometry = odometry_for(on_notice=notices.append, joint_names=episode(100).joint_names)
    estimates = [each for pair in zip(messages, times_ns, strict=True) for each in odometry.add_message(*pair)]
    warnings = [notice.text for notice in notices if notice.level > Level.OK]
    return Run(estimates + odometry.finish(), warnings, odometry.status(times_ns[-1]))


def assert_is_the_path(estimates, path):
    assert len(estimates) == pytest.approx(len(path), abs=2)
    assert np.linalg.norm(estimates[-1].position - path[-1]) < SAME


TICKS = {
    "Isaac Lab at 100 Hz": (100, 1, 1.0),
    "Isaac Lab at 250 Hz": (250, 1, 1.0),
    "microseconds": (250, 4000, 1.0),
    "half milliseconds": (250, 8, 1.0),
    "milliseconds in a slow simulator": (250, 4, 0.4),
    "in a slightly slow one": (250, 4, 0.9),
    "in a fast one": (250, 4, 3.0),
    "a count at 800 Hz": (800, 1, 1.0),
    "five for each message at 250 Hz": (250, 5, 1.0),
    "at 1 kHz, slowed to look like Isaac Lab": (1000, 1, 0.25),
}


@pytest.mark.parametrize("name", TICKS)
def test_any_tick_gives_the_right_path(name):
    rate, step, pace = TICKS[name]
    estimates, warnings, _ = heard(low_states(rate, step), rate * pace)
    assert_sound(estimates)
    assert_is_the_path(estimates, true_path(rate))
    assert not warnings


@pytest.mark.parametrize(("rate", "step", "pace"), [(1000, 1, 0.25), (250, 8, 1.0)])
def test_the_first_steps_put_a_wrong_guess_of_the_unit_right(rate, step, pace):
    standing = {"start_at": 0.7, "yaw": np.pi}
    estimates, warnings, _ = heard(low_states(rate, step, **standing), rate * pace)
    assert np.linalg.norm(estimates[-1].position - true_path(rate, **standing)[-1]) < SAME
    assert not warnings


@pytest.mark.parametrize(("step", "first"), [(1, 70_000), (10, 0)])
def test_a_simulators_reset_starts_afresh_at_the_origin(step, first):
    estimates, (warning,), _ = heard(low_states(100, step, first) + low_states(100, step, 0), 100)
    assert "starts afresh" in warning
    assert_sound(estimates)
    (last,) = np.flatnonzero(np.diff([each.position[0] for each in estimates]) < -0.5)
    assert estimates[last + 1].position[:2] == pytest.approx((0.0, 0.0), abs=1e-6)
    assert_is_the_path(estimates[last + 1 :], true_path(100))
    assert estimates[-1].stamp_ns == pytest.approx(walker.START_NS + 2 * SECONDS * SECOND, abs=50 * MILLISECOND)


def test_a_pause_before_a_reset_is_no_error():
    messages = low_states(100, 10, 70_000)
    _, (warning,), status = heard(messages + messages[-1:] * 180 + low_states(100, 10, 0), 100)
    assert "starts afresh" in warning and status.restarts == 1


def test_latest_does_not_give_the_old_run_while_a_reset_is_being_confirmed():
    old, new = low_states(100, 1, 70_000), low_states(100, 1, 0)[:20]
    odometry = odometry_for(joint_names=episode(100).joint_names)
    times_ns = iter(arrivals_ns(len(old + new), 100))
    for messages, has_estimate in ((old, True), (new, False)):
        for message in messages:
            odometry.add_message(message, next(times_ns))
        assert (odometry.latest(math.inf) is not None) == has_estimate


@pytest.mark.parametrize(("step", "paused_at"), [(1, 0), (1, 20), (1, 100), (10, 100)])
def test_a_paused_simulator_changes_only_the_stamps(step, paused_at):
    messages = low_states(100, step)
    estimates, warnings, status = heard(messages[:paused_at] + [messages[paused_at]] * 500 + messages[paused_at:], 100)
    unpaused = heard(messages, 100).estimates
    assert_is_the_path(estimates, [each.position for each in unpaused])
    assert estimates[-1].pose_covariance[0, 0] == pytest.approx(unpaused[-1].pose_covariance[0, 0], rel=0.2)
    assert estimates[-1].stamp_ns == pytest.approx(unpaused[-1].stamp_ns + 5 * SECOND, abs=30 * MILLISECOND)
    assert not warnings and status.imu.longest_gap_s < 0.02


@pytest.mark.parametrize("every", [2, 10], ids=["as fast", "slower"])
@pytest.mark.parametrize(("first", "offset"), [(70_000, 0.0), (70_000, 0.2), (1000, 0.05)])
def test_a_second_publisher_is_named_for_as_long_as_it_is_there(first, offset, every):
    messages, others = low_states(250, 4), low_states(250, 4, first, offset, start_at=0.0 if offset else 9.0)
    messages[:150:every] = others[:150:every]
    estimates, warnings, status = heard(messages, 250)
    assert any("has a second publisher" in warning for warning in warnings)
    assert status.level < Level.ERROR and 20 < len(estimates) < 70
