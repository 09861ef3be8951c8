"""Outputs at the IMU's rate."""

import functools

import faults
import numpy as np
import pytest
import walker
from faults import MILLISECOND, SECOND
from odometry_runs import assert_sound, feed, largest_distance, odometry_for, run, walk_stream
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.methods import METHODS
from focus_odometry.estimation.output.propagate import HORIZON_NS
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.samples import ImuSample, JointSample

FAST = {"output_rate": 200.0, "method": "lowest_foot"}


def stream():
    """Four seconds, with the IMU at 200 Hz."""
    return walk_stream()[:1200]


def stamps_of(estimates):
    return np.array([estimate.stamp_ns for estimate in estimates])


def column(estimates, name):
    return np.array([getattr(estimate, name) for estimate in estimates])


def late_joints(samples, delay_ns):
    delayed = [(sample, at + delay_ns * isinstance(sample, JointSample)) for sample, at in samples]
    return sorted(delayed, key=lambda received: received[1])


@functools.cache
def fast_run():
    return run(stream(), **FAST).estimates


@pytest.mark.parametrize("method", METHODS)
def test_every_sample_gets_a_pose_beside_the_filters(method):
    fast, slow = (run(stream(), method=method, output_rate=rate).estimates for rate in (200, 50))
    assert_sound(fast)
    imu_ns = [sample.stamp_ns for sample, _ in stream() if isinstance(sample, ImuSample)]
    assert stamps_of(fast).tolist() == [stamp_ns for stamp_ns in imu_ns if stamp_ns >= slow[0].stamp_ns]
    assert largest_distance(fast[100:], slow) < 0.005


@pytest.mark.parametrize("delay_ms", [0, 80])
def test_a_pose_comes_with_its_sample_even_if_the_joints_are_late(delay_ms):
    odometry, samples = odometry_for(**FAST), late_joints(stream(), delay_ms * MILLISECOND)
    feed(odometry, samples[:900])
    for sample, at in samples[900:]:
        expected = [sample.stamp_ns] if isinstance(sample, ImuSample) else []
        assert stamps_of(odometry.add([(sample, at)])).tolist() == expected


def test_joints_that_stall_for_longer_than_the_horizon_cost_no_poses():
    odometry = odometry_for(**FAST)
    estimates = feed(odometry, stream()[:600])
    estimates += feed(odometry, sorted(stream()[600:750], key=lambda each: isinstance(each[0], JointSample)))
    estimates += feed(odometry, stream()[750:])
    assert np.diff(stamps_of(estimates)).tolist() == [5 * MILLISECOND] * (len(estimates) - 1)
    assert len(estimates) > 780
    assert largest_distance(estimates[100:], fast_run()) < 0.005


@pytest.mark.parametrize("robot", [walker.A3, walker.A3_ODD_FRAMES, walker.A3_TORSO_IMU], ids=["a3", "odd", "torso"])
def test_the_twist_between_frames_is_as_good_as_at_them(robot):
    episode = walker.walk(4.0, robot=robot, imu_rate=200, joint_rate=200)
    truth, samples = episode.truth, late_joints(faults.stream_of(episode), 10 * MILLISECOND)
    true_linear = Rotation.from_quat(truth.orientations_xyzw).apply(truth.linear_velocities_world, inverse=True)
    errors = {}
    for rate in (50, 200):
        estimates = run(samples, robot, output_rate=rate).estimates[2 * rate :]
        rows = np.searchsorted(truth.stamps_ns, stamps_of(estimates))
        linear = column(estimates, "linear_velocity_base") - true_linear[rows]
        angular = column(estimates, "angular_velocity_base") - truth.angular_velocities_base[rows]
        errors[rate] = np.sqrt(np.mean(linear**2))
    assert errors[200] < 1.5 * errors[50] + (0.004 if robot is walker.A3_TORSO_IMU else 0.0005)
    variances = np.diagonal(column(estimates, "twist_covariance"), axis1=1, axis2=2)
    assert np.mean(np.hstack([linear, angular]) ** 2 < 9 * variances) > 0.95


@pytest.mark.parametrize("delay_ms", [0, 13])
def test_corrections_leave_no_sawtooth(delay_ms):
    """The joints' noise makes this method correct its position by far more in a frame than a step may bend."""
    rng = np.random.default_rng(0)
    shaky = faults.changed(JointSample, lambda sample: sample._replace(positions=rng.normal(sample.positions, 8e-3)))
    samples = late_joints(shaky(stream()), delay_ms * MILLISECOND)
    fast, slow = (run(samples, method="lowest_foot", output_rate=rate).estimates for rate in (200, 50))
    corrections = np.abs(np.diff(column(slow[50:], "position"), 2, axis=0)).max()
    assert corrections > 0.0015
    for name, share in (("position", 0.45), ("foot_positions", 0.9)):
        bends = (np.abs(np.diff(column(each[len(each) // 4 :], name), 2, axis=0)).max() for each in (fast, slow))
        assert next(bends) < share * next(bends), name


def test_the_uncertainty_grows_with_the_time_since_the_frame():
    estimates = run(faults.gap(JointSample, 3.0, 9.0)(stream()), output_rate=200).estimates
    variances = column(estimates[-20:], "twist_covariance")[:, 0, 0]
    assert (np.diff(variances) > 0).all()


@pytest.mark.parametrize("kind", [ImuSample, JointSample])
def test_a_gap_gets_no_poses(kind):
    estimates = run(faults.gap(kind, 1.5, 1.0)(stream()), **FAST).estimates
    assert_sound(estimates)
    seconds = (stamps_of(estimates) - walker.START_NS) / SECOND
    (index,) = np.flatnonzero(np.diff(seconds) > 0.006)
    assert seconds[index] <= 1.5 + HORIZON_NS / SECOND and 2.5 <= seconds[index + 1] < 2.6
    assert estimates[index + 1].pose_covariance[0, 0] > 0.1


def test_refused_input_gets_no_poses():
    odometry = odometry_for(**FAST)
    assert not feed(odometry, faults.in_g(stream()))
    assert odometry.refusal


def test_poses_stop_where_a_refusal_begins():
    samples = faults.frozen(ImuSample, 2.0, 9.0)(stream())
    fast, slow = (feed(odometry_for(method="lowest_foot", output_rate=rate), samples) for rate in (200, 50))
    assert abs(fast[-1].stamp_ns - slow[-1].stamp_ns) < 60 * MILLISECOND


def test_set_pose_and_reset_act_on_the_next_pose_without_a_blend():
    odometry = odometry_for(**FAST)
    last = feed(odometry, stream()[:601])[-1]
    odometry.set_pose((10.0, 20.0, 1.0), (0.0, 0.0, 1.0, 0.0))
    moved = feed(odometry, stream()[601:700])
    assert moved[0].stamp_ns - last.stamp_ns == 5 * MILLISECOND
    assert moved[0].position == pytest.approx((10.0, 20.0, 1.0))
    assert np.abs(np.diff(column(moved, "position"), axis=0)).max() < 0.005
    odometry.reset()
    assert feed(odometry, stream()[700:])[0].position[:2] == pytest.approx((0.0, 0.0), abs=0.01)


def test_a_looped_bag_starts_afresh():
    estimates = run(faults.looped(stream()), **FAST).estimates
    assert len(estimates) == 2 * len(fast_run())
    assert largest_distance(estimates, fast_run()) < 0.005


@pytest.mark.parametrize(("rate", "count"), [(10, 100), (60, 600), (125, 1250), (200, 2000), (1000, 2000)])
def test_the_rate_holds_on_uneven_stamps(rate, count):
    """A real G1's stamps at 200 Hz alternate between steps of 4.3 and 5.7 ms."""
    stamps_ns = walker.START_NS + 400_000 + np.cumsum(np.tile((4_300_000, 5_700_000), 1000))
    assert sum(map(Schedule(rate).is_due, stamps_ns.tolist())) == pytest.approx(count, abs=2)


@pytest.mark.parametrize("rate", [50.0, 200.0])
@pytest.mark.parametrize("sets_pose", [False, True])
def test_changing_an_estimate_in_place_changes_no_other(rate, sets_pose):
    names = "position", "orientation_xyzw", "linear_velocity_base", "pose_covariance", "twist_covariance"

    def numbers_seen(scale):
        odometry, seen = odometry_for(output_rate=rate, method="lowest_foot"), []
        for index, item in enumerate(stream()[:600]):
            if sets_pose and index == 300:
                odometry.set_pose((1.0, 2.0, 3.0), (0.0, 0.0, 0.6, 0.8))
            for estimate in filter(None, (*odometry.add([item]), odometry.latest(60), odometry.latest(60))):
                for values in (getattr(estimate, name) for name in names):
                    seen += values.ravel().tolist()
                    values *= scale
        return np.array(seen)

    assert np.array_equal(numbers_seen(2.0), numbers_seen(1.0))
