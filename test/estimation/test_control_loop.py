"""`latest`, threads, a maker's objects, and how soon the velocity is back."""

import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import faults
import numpy as np
import pytest
import threadpoolctl
import walker
from faults import BOTH, MILLISECOND, SECOND
from maker_messages import Encoder, low_states
from odometry_runs import assert_sound, feed, largest_distance, odometry_for, run, walk_stream
from scipy.spatial.transform import Rotation

import focus_odometry
from focus_odometry import FocusError, ImuSample, JointSample, load_parameters
from focus_odometry.estimation.status import Level

RATES = {"imu_rate": 200, "joint_rate": 200}


def stream():
    return walk_stream(8.0, **RATES)


def velocity_error(estimate):
    truth = walker.walk(8.0, **RATES).truth
    row = np.searchsorted(truth.stamps_ns, estimate.stamp_ns)
    true = Rotation.from_quat(truth.orientations_xyzw[row]).inv().apply(truth.linear_velocities_world[row])
    return estimate.linear_velocity_base - true


def latests(odometry, samples):
    """For each IMU sample, its stamp and what `latest` gives once the joints of that stamp are in too."""
    seen = {}
    for sample, at in samples:
        feed(odometry, [(sample, at)])
        seen[sample.stamp_ns] = odometry.latest()
    return seen


@pytest.mark.parametrize("output_rate", [5.0, 50.0, 200.0])
def test_latest_is_at_the_newest_sample_and_as_good_as_a_frame(output_rate):
    seen = latests(odometry_for(output_rate=output_rate), stream()[:1600])
    assert next(iter(seen.values())) is None
    later = {stamp_ns: estimate for stamp_ns, estimate in seen.items() if stamp_ns > walker.START_NS + SECOND}
    assert [estimate.stamp_ns for estimate in later.values()] == list(later)
    assert_sound(list(later.values()))
    errors = np.linalg.norm([velocity_error(estimate) for estimate in later.values()], axis=1)
    at_frames = np.array(list(later)) % (20 * MILLISECOND) == 0
    assert np.mean(errors**2) < 1.2**2 * np.mean(errors[at_frames] ** 2)


def test_the_first_call_gives_what_a_steady_reader_gets():
    steady, late = odometry_for(), odometry_for()
    latests(steady, stream()[:805])
    feed(late, stream()[:805])
    for odometry in (steady, late):
        odometry.set_pose((3.0, 4.0, 1.0), (0.0, 0.0, 1.0, 0.0))
        feed(odometry, stream()[805:807])
    for name in ("position", "linear_velocity_base", "pose_covariance", "twist_covariance"):
        assert getattr(late.latest(60), name) == pytest.approx(getattr(steady.latest(60), name), abs=1e-9)
    assert late.latest(60).position == pytest.approx((3.0, 4.0, 1.0))


@pytest.mark.parametrize("fault", [faults.gap(JointSample, 2.0, 9.0), faults.frozen(ImuSample, 2.0)])
def test_latest_is_none_when_the_input_fails(fault):
    odometry = odometry_for()
    seen = list(latests(odometry, fault(stream()[:1400])).values())
    assert seen[390] is not None and seen[-1] is None


def test_the_status_says_why_latest_is_none_while_the_joints_are_late():
    odometry = odometry_for()
    feed(odometry, faults.gap(JointSample, 3.7, 9.0)(stream()[:1600]))
    assert odometry.latest(60) is None and "latest()" in odometry.status(stream()[1599][1]).reason


def test_latest_is_none_once_the_input_has_stopped(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100.0, perf_counter=time.perf_counter)
    monkeypatch.setattr("focus_odometry.estimation.odometry.time", clock)
    odometry = odometry_for()
    feed(odometry, stream()[:1600])
    assert odometry.latest() and odometry.status().level == Level.OK
    clock.monotonic = lambda: 103.0
    assert odometry.latest() is None and odometry.latest(max_age_s=5.0)
    assert "is silent" in odometry.status().reason


def test_the_estimates_do_not_depend_on_when_the_slow_work_is_done():
    one_by_one, at_once = feed(odometry_for(), stream()), odometry_for().add(stream(), work_ahead=False)
    assert [each.is_unchecked for each in one_by_one] == [each.is_unchecked for each in at_once]
    assert largest_distance(one_by_one, at_once) == 0.0


def test_blas_has_one_thread_while_the_odometry_works_and_the_users_number_afterwards():
    def counts():
        return {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}

    with threadpoolctl.threadpool_limits(2, "blas"):
        odometry, before, seen = odometry_for(), counts(), []
        odometry.watch_samples(lambda _: seen.append(counts()))
        odometry.add(walk_stream()[:3])
        assert (seen[0], counts()) == ({1}, before)


def test_a_reader_gets_whole_estimates_and_never_waits():
    def numbers(estimate):
        return np.concatenate([estimate.position, estimate.linear_velocity_base, estimate.twist_covariance.ravel()])

    alone, whole = odometry_for(), {}
    for item in stream()[:1600]:
        if (feed(alone, [item]), estimate := alone.latest())[1]:
            whole.setdefault(estimate.stamp_ns, []).append(numbers(estimate))

    odometry, read = odometry_for(), {}
    feeder = threading.Thread(target=feed, args=(odometry, stream()[:1600]))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        feeder.start()
        while feeder.is_alive():
            if estimate := odometry.latest():
                read.setdefault(id(estimate), (estimate, numbers(estimate)))
    finally:
        sys.setswitchinterval(interval)
    assert len(read) > 10
    for estimate, when_read in read.values():
        assert np.array_equal(when_read, numbers(estimate))
        assert any(np.allclose(when_read, each, atol=1e-9) for each in whole[estimate.stamp_ns])

    def reads_meanwhile():
        """Runs inside `add`, which holds the lock."""
        reader = threading.Thread(target=lambda: read.update(meanwhile=odometry.latest(60)))
        reader.start()
        reader.join(10.0)
        assert read["meanwhile"]
        yield stream()[1600]

    odometry.add(reads_meanwhile())


def back_after(seen, since_ns):
    """From 0.1 s on, there is a velocity for every sample, near the truth and inside its bound."""
    later = [estimate for stamp_ns, estimate in seen.items() if stamp_ns >= since_ns + 100 * MILLISECOND]
    assert None not in later
    for estimate in filter(None, (each for stamp_ns, each in seen.items() if stamp_ns >= since_ns)):
        error = velocity_error(estimate)
        assert error @ np.linalg.solve(estimate.twist_covariance[:3, :3], error) < 11.3
    assert max(np.linalg.norm(velocity_error(estimate)) for estimate in later) < 0.05


@pytest.mark.parametrize("kind", [ImuSample, JointSample, BOTH], ids=["imu", "joints", "both"])
def test_the_velocity_is_back_within_a_tenth_of_a_second_of_a_dropout(kind):
    back_after(latests(odometry_for(), faults.gap(kind, 5.0, 1.0)(stream())), walker.START_NS + 6 * SECOND)


@pytest.mark.parametrize("resumes_at", [2000, 200], ids=["time goes on", "time starts again"])
def test_and_of_a_reset(resumes_at):
    odometry = odometry_for()
    feed(odometry, stream()[:2000])
    odometry.reset()
    assert odometry.latest() is None
    seen = latests(odometry, stream()[resumes_at : resumes_at + 800])
    back_after(seen, stream()[resumes_at][0].stamp_ns)
    assert odometry.status().steps_are_checked


@pytest.mark.parametrize("fault", [faults.gyro_in_degrees, faults.joints_in_degrees, faults.remounted(faults.FRD)])
def test_input_that_comes_back_changed_is_not_let_through(fault):
    odometry = odometry_for()
    feed(odometry, faults.cut(stream(), 0.0, 3.0))
    late = feed(odometry, fault(faults.cut(stream(), 4.0)))
    assert odometry.refusal and all(estimate.stamp_ns <= walker.START_NS + 3 * SECOND for estimate in late)


@pytest.mark.parametrize("package", ["unitree_hg", "unitree_go", "booster_interface"])
def test_a_makers_object_gives_the_path_of_its_samples(package):
    episode, encoder, type_name = walker.walk(3.0, imu_rate=500, joint_rate=500), Encoder(), f"{package}/msg/LowState"
    odometry, estimates = odometry_for(joint_names=episode.joint_names), []
    for data, at in zip(low_states(encoder, type_name, episode), episode.imu_stamps_ns.tolist(), strict=True):
        estimates += odometry.add_message(encoder.store.deserialize_cdr(data, type_name), at)
    assert len(estimates) == 150
    assert largest_distance(estimates, run(faults.stream_of(episode)).estimates) < 1e-3


def test_an_object_that_cannot_be_used_is_named():
    odometry, motor = odometry_for(), SimpleNamespace(q=0.1, dq=0.0, tau_est=0.0)
    imu = SimpleNamespace(quaternion=(1, 0, 0, 0), gyroscope=(0, 0, 0), accelerometer=(0, 0, 9.8))
    for tick in range(30):
        odometry.add_message(SimpleNamespace(mode_pr=1, tick=tick, imu_state=imu, motor_state=[motor] * 35))
    assert "mode_pr 1" in odometry.refusal
    with pytest.raises(FocusError, match="A dict is none of the known messages"):
        odometry.add_message({})


def test_the_public_names_cost_nothing_until_they_are_used():
    assert all(getattr(focus_odometry, name).__name__ == name for name in focus_odometry.__all__)
    program = "import sys, focus_odometry.cli.main; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_shipped_configuration_loads_by_name_with_overrides():
    expected = load_parameters("unitree_g1", ["output_rate:=500", "publish_tf:=false"])
    assert (expected.base_frame, expected.output_rate) == ("pelvis", 500.0)
    assert load_parameters("unitree_g1", {"publish_tf": False}, output_rate=500) == expected


def test_objects_in_a_tight_loop_go_by_their_ticks_and_resume_after_a_reset():
    episode, encoder, type_name = walker.walk(3.0, imu_rate=500, joint_rate=500), Encoder(), "unitree_hg/msg/LowState"
    messages = [encoder.store.deserialize_cdr(data, type_name) for data in low_states(encoder, type_name, episode)]
    odometry, arrivals = odometry_for(joint_names=episode.joint_names), iter(range(10**18, 10**19, 50_000))
    for part in (messages, messages[:50]):
        odometry.reset()
        for message in part:
            odometry.add_message(message, next(arrivals))
        truth, row = episode.truth, len(part) - 1
        true = Rotation.from_quat(truth.orientations_xyzw[row]).inv().apply(truth.linear_velocities_world[row])
        assert odometry.latest().linear_velocity_base == pytest.approx(true, abs=0.08)
    messages[50].mode_pr = 1
    odometry.add_message(messages[50])
    assert odometry.latest() is None
