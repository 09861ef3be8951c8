import dataclasses
import functools
import json
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.errors import FocusError
from focus_odometry.evaluation.metrics.accuracy import compare, evaluate
from focus_odometry.evaluation.metrics.path_shape import frechet_distance
from focus_odometry.recordings.trajectories.trajectory import Trajectory

EPOCH_NS = 1_700_000_000_000_000_000


def times(seconds=20.0, rate=50, start=0.0):
    return start + np.arange(round(seconds * rate) + 1) / rate


def trajectory(t, x, y=0.0, z=0.0, yaw=0.0):
    x, y, z, yaw, _ = np.broadcast_arrays(x, y, z, yaw, t)
    orientations = Rotation.from_rotvec(np.outer(yaw, (0, 0, 1))).as_quat()
    return Trajectory(EPOCH_NS + np.round(t * 1e9).astype(np.int64), np.column_stack([x, y, z]), orientations)


def circle(t, radius=2.0):
    return trajectory(t, radius * np.sin(t / 4), radius * (1 - np.cos(t / 4)), 1.0, t / 4)


def test_a_turned_and_shifted_copy_has_no_error():
    estimate = circle(times())
    turn, marker_axes = Rotation.from_euler("z", 2.0), Rotation.from_euler("xyz", (1.0, 2.0, 0.5))
    orientations = (turn * Rotation.from_quat(estimate.orientations_xyzw) * marker_axes).as_quat()
    reference = Trajectory(estimate.stamps_ns, turn.apply(estimate.positions) + np.array((5, -3, 2)), orientations)
    metrics = evaluate(estimate, reference)
    errors = (metrics.ate, metrics.frechet, metrics.relative_error_per_metre, metrics.height_error)
    errors += (metrics.end_point_error, metrics.final_heading_error_degrees)
    assert errors == pytest.approx([0.0] * 6, abs=1e-9)
    assert (metrics.amplitude_ratio, metrics.spectral_ratio) == pytest.approx((1.0, 1.0))
    assert (metrics.path_length, metrics.duration, metrics.compared_poses) == pytest.approx((10, 20, 1001), rel=1e-4)


def test_a_scale_error_is_not_aligned_away():
    t = times()
    metrics = evaluate(trajectory(t, 0.55 * t), trajectory(t, 0.5 * t))
    assert metrics.ate == pytest.approx(1.0 / np.sqrt(12), rel=2e-3)
    assert metrics.drift_percent == pytest.approx(10.0 / np.sqrt(12), rel=2e-3)
    assert (metrics.end_point_error, metrics.end_point_error_percent) == pytest.approx((1.0, 10.0))
    assert metrics.amplitude_ratio == pytest.approx(1.1)
    assert metrics.frechet == pytest.approx(0.5)
    assert metrics.relative_error_per_metre == pytest.approx(0.1)


@pytest.mark.parametrize("marker_yaw", [0.0, 0.5, np.pi])
def test_a_heading_that_runs_away_shows_at_the_end_point_whatever_the_markers_axes(marker_yaw):
    t = times()
    reference = trajectory(t, 0.5 * t, yaw=marker_yaw + 1e-6 * t)
    bent = trajectory(t, 50 * np.sin(t / 100), 50 * (1 - np.cos(t / 100)), yaw=t / 100)
    metrics = evaluate(bent, reference)
    assert metrics.final_heading_error_degrees == pytest.approx(np.degrees(0.2), abs=0.01)
    assert metrics.end_point_error_percent == pytest.approx(10.0, abs=0.05)
    assert metrics.drift_percent < 1


def test_walking_askew_of_the_first_heading_is_an_end_point_error():
    t = times()
    metrics = evaluate(trajectory(t, 0.5 * t, 0.01 * t), trajectory(t, 0.5 * t, yaw=1e-6 * t))
    assert metrics.end_point_error_percent == pytest.approx(2.0)


def test_a_mirror_image_is_not_aligned_away():
    estimate = circle(times())
    assert evaluate(estimate, dataclasses.replace(estimate, positions=estimate.positions * (1, -1, 1))).ate > 1.0


def test_height_counts_apart_from_the_ate():
    t = times()
    metrics = evaluate(trajectory(t, t, z=1.0 - 0.01 * t), trajectory(t, t, z=7.0))
    assert metrics.ate == pytest.approx(0.0, abs=1e-9)
    assert metrics.final_height_error == pytest.approx(-0.2)
    assert metrics.height_error == pytest.approx(0.2 / np.sqrt(3), rel=1e-3)


def test_relative_error_does_not_pile_up_heading_drift():
    t = times(200.0)
    radius = 100.0
    curved = trajectory(t, radius * np.sin(t / radius), radius * (1 - np.cos(t / radius)), yaw=t / radius)
    metrics = evaluate(curved, trajectory(t, t, yaw=1e-5 * np.sin(t)))
    assert metrics.ate > 10.0
    assert metrics.relative_error_per_metre < 0.005


def test_relative_error_needs_no_reference_orientation():
    reference = circle(times())
    reference.orientations_xyzw[:] = (0, 0, 0, 1)
    assert evaluate(circle(times()), reference).relative_error_per_metre == pytest.approx(0.0, abs=1e-9)


def test_spectral_ratio_is_of_power_and_ignores_drift():
    t = times(40.0)
    sway = 0.1 * np.sin(2 * np.pi * t)
    assert evaluate(trajectory(t, 0.5 * sway), trajectory(t, sway)).spectral_ratio == pytest.approx(0.25)
    assert evaluate(trajectory(t, sway + 0.05 * t), trajectory(t, sway)).spectral_ratio == pytest.approx(1.0)


@pytest.mark.parametrize("seed", range(5))
def test_frechet_equals_its_recursive_definition(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 25, 2)).cumsum(axis=1) @ (1, 1j)

    @functools.cache
    def leash(i, j):
        if min(i, j) < 0:
            return 0.0 if i == j == -1 else np.inf
        return max(abs(first[i] - second[j]), min(leash(i - 1, j), leash(i, j - 1), leash(i - 1, j - 1)))

    assert frechet_distance(first, second) == pytest.approx(leash(24, 24))


@pytest.mark.parametrize("rate", [1, 7, 120, 1000])
def test_any_reference_rate(rate):
    metrics = evaluate(circle(times()), circle(times(25.0, rate, start=-2.0031)))
    assert metrics.ate < 1e-4
    assert metrics.path_length == pytest.approx(0.5 * metrics.duration, rel=0.01)


@pytest.mark.parametrize("rate", [10, 200])
def test_nothing_is_interpolated_across_a_drop_out(rate):
    t = times(rate=rate)
    holed, whole = circle(t[(t <= 5) | (t >= 12)]), circle(times())
    for pair in ((whole, holed), (holed, whole)):
        seconds = compare(*pair).seconds
        assert not ((seconds > 5.001) & (seconds < 11.999)).any()
        assert evaluate(*pair).ate < 1e-4


def test_quaternions_that_flip_sign_are_the_same_rotation():
    reference = circle(times(rate=100, start=0.005))
    reference.orientations_xyzw[::2] *= -1
    assert evaluate(circle(times()), reference).relative_error_per_metre < 1e-5


@pytest.mark.parametrize("noise", [0.0005, 0.003, 0.01])
def test_noise_does_not_lengthen_the_path(noise):
    t = times(60.0, 500)
    reference = trajectory(t, 0.3 * np.maximum(t - 30, 0))
    reference.positions += np.random.default_rng(0).normal(0, noise, reference.positions.shape)
    assert evaluate(trajectory(times(60.0), 0.0), reference).path_length == pytest.approx(9.0, rel=0.02)


def test_no_overlap_names_both_time_ranges():
    with pytest.raises(FocusError, match=r"1700000000.000 to 1700000020.000 s.*1700000100.000 to 1700000120.000 s"):
        evaluate(circle(times()), circle(times(start=100.0)))


@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_poses_are_refused(count):
    whole = circle(times())
    short = Trajectory(whole.stamps_ns[:count], whole.positions[:count], whole.orientations_xyzw[:count])
    with pytest.raises(FocusError, match="do not overlap"):
        evaluate(whole, short)


@pytest.mark.parametrize("seconds", [0.04, 20.0])
def test_a_standing_reference_gives_none_and_valid_json(seconds):
    t = times(seconds)
    values = dataclasses.asdict(evaluate(trajectory(t, 0.001 * t), trajectory(t, 3.0)))
    undefined = {key for key, value in json.loads(json.dumps(values, allow_nan=False)).items() if value is None}
    shares = {"drift_percent", "end_point_error_percent", "relative_error_per_metre", "relative_error_percent"}
    assert undefined == shares | {
        "amplitude_ratio",
        "spectral_ratio",
        "heading_error_degrees",
        "final_heading_error_degrees",
    }


def test_an_hour_fits_in_memory_and_keeps_a_brief_error():
    estimate, reference = circle(times(3600.0), 50.0), circle(times(3600.0, 200), 50.0)
    estimate.positions[12_345, 0] += 500.0
    evaluate(circle(times()), circle(times()))
    tracemalloc.start()
    metrics = evaluate(estimate, reference)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
    assert metrics.frechet > 390.0


def line(t):
    return trajectory(t, 0.8 * t, yaw=1e-3 * t)


def summed(t, steps, yaw):
    path = np.append(0, np.cumsum(steps))
    return trajectory(t, path.real, path.imag, yaw=yaw)


@pytest.mark.parametrize("seconds", [40.0, 5.0], ids=["every 5 m", "halves of 4 m"])
def test_strides_that_are_2_percent_long_have_a_relative_error_of_2_percent(seconds):
    t = times(seconds)
    metrics = evaluate(trajectory(t, 1.02 * 0.8 * t, yaw=1e-3 * t), line(t))
    assert (metrics.relative_error_percent, metrics.heading_error_degrees) == pytest.approx((2.0, 0.0), abs=1e-6)


def test_a_heading_that_turns_away_is_all_heading_error_and_no_relative_error():
    t = times(40.0)
    error = 0.02 * t
    estimate = summed(t, 0.016 * np.exp(1j * (0.3 + (error[:-1] + error[1:]) / 2)), 1e-3 * t + error)
    metrics = evaluate(estimate, line(t))
    assert metrics.relative_error_percent == pytest.approx(0.0, abs=1e-6)
    assert metrics.heading_error_degrees == pytest.approx(np.degrees(0.8) / np.sqrt(3), rel=1e-3)


def test_a_loop_that_closes_does_not_hide_an_error_of_scale():
    t = times(8 * np.pi)
    metrics = evaluate(circle(t, radius=2.1), circle(t))
    # Over 5 m of a circle, the error is 5 % of the chord.
    assert metrics.relative_error_percent == pytest.approx(5.0 * 4 * np.sin(5 / 4) / 5, rel=2e-3)
    assert metrics.end_point_error_percent < 0.01
