"""Each filter whole, on data drawn from its own model: its errors must be as large as it says (NEES)."""

import cmath
import dataclasses
import itertools
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2, multivariate_normal
from stretches import STILL

from focus_odometry.estimation.focus import floor, heading, legs
from focus_odometry.estimation.focus.footfalls import Footfall
from focus_odometry.estimation.focus.lag import Lag, LagSettings
from focus_odometry.estimation.focus.stretches import PERIOD
from focus_odometry.estimation.focus.strides import Strides, StridesSettings
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kalman import Bank, under_priors
from focus_odometry.estimation.kinematics.calibration import Calibration

UP = np.array((0.0, 0.0, GRAVITY))


def assert_consistent(deviations, widest=1.0):
    """Independent errors, each in its own sigmas. A sigma may be `widest` times too large, and never too small."""
    count = np.size(deviations)
    low, high = chi2.ppf((0.001, 0.999), count) / count
    assert low / widest**2 < np.mean(np.square(deviations)) < high


def test_a_bank_of_one_regime_gives_the_exact_posterior_of_a_mixed_prior():
    sigmas, shares, value = np.array((0.1, 3.0)), np.array((0.9, 0.1)), 2.0
    bank = Bank(np.zeros(1), sigmas[:, None, None, None] ** 2, shares[:, None], np.ones((1, 1)))
    bank.predict(np.eye(1), 0.0, np.zeros((1, 1)))
    bank.observe(np.eye(1), np.array([value]), np.eye(1))
    grid = np.linspace(-15, 15, 30001)
    prior = (shares / sigmas * np.exp(-0.5 * (grid[:, None] / sigmas) ** 2)).sum(axis=1)
    posterior = prior * np.exp(-0.5 * (grid - value) ** 2)
    mean = np.average(grid, weights=posterior)
    found_mean, found_variance = bank.estimate()
    assert (found_mean.item(), found_variance.item()) == pytest.approx(
        (mean, np.average((grid - mean) ** 2, weights=posterior))
    )


def test_priors_are_weighed_as_by_the_density_of_the_datas_estimate():
    rng = np.random.default_rng(0)
    noise, *covariances = (each @ each.T for each in rng.normal(size=(3, 4, 4)))
    centres, estimate, chances = rng.normal(size=(2, 4)), rng.normal(size=4), np.array((0.8, 0.2))
    information = np.linalg.inv(noise)
    weights, means, posteriors = under_priors(
        information, information @ estimate, chances, centres, np.array(covariances)
    )
    odds = chances * [
        multivariate_normal.pdf(estimate, mean, each + noise) for mean, each in zip(centres, covariances, strict=True)
    ]
    assert weights == pytest.approx(odds / odds.sum())
    gain = covariances[1] @ np.linalg.inv(covariances[1] + noise)
    assert means[1] == pytest.approx(centres[1] + gain @ (estimate - centres[1]))
    assert posteriors[1] == pytest.approx(gain @ noise)


def legs_errors(rng):
    """The body sways and turns on soles that wander, one after the other more."""
    settings, speed_noise, turn_noise = legs.LegsSettings(), 1e-3, 5e-5
    gyro_bias = np.append(rng.normal(0, settings.first_gyro_bias, 2), 0.0)
    bias = rng.normal(0, settings.first_accelerometer_bias, 3)
    position, velocity, rotation = np.array((0.0, 0.0, 0.8)), rng.normal(0, 0.3, 3), Rotation.identity()
    soles = np.array([(0.0, 0.1, 0.0), (0.0, -0.1, 0.0)])
    ekf = legs.Legs(np.eye(3), np.zeros(3), np.zeros(3), settings)
    ekf.start(position, Rotation.from_rotvec((*rng.normal(0, 0.02, 2), 0)).as_matrix(), 0.02, soles - position)
    for count in range(150):
        acceleration, turn = (
            -20 * (position - (0, 0, 0.8)),
            Rotation.from_rotvec((0.003 * math.cos(count / 8), 0, 0.01)),
        )
        gain = rotation.inv().apply(acceleration + UP) * FRAME_PERIOD + rng.normal(bias * FRAME_PERIOD, speed_noise)
        sensed = turn * Rotation.from_rotvec(rng.normal(gyro_bias * FRAME_PERIOD, turn_noise))
        frame = Frame(0, sensed.as_matrix(), gain, gain * FRAME_PERIOD / 2, *[None] * 5, 0.002, 0.01, 0.0, 0.0)
        position = position + (velocity + acceleration * FRAME_PERIOD / 2) * FRAME_PERIOD
        velocity, rotation = velocity + acceleration * FRAME_PERIOD, rotation * turn
        noises = [2e-4, 2e-4, 5e-3, 5e-3][:: 1 if count // 20 % 2 else -1]
        soles = rng.normal(soles, np.array(noises[::2])[:, None])
        ekf.take_gyro_bias(0.0)
        imu = ekf.imu_step(frame, ekf.rotation)
        ekf.predict(imu, (speed_noise, turn_noise), np.zeros((2, 3)), noises)
        ekf.observe(rng.normal(rotation.inv().apply(soles - position), settings.kinematics) @ imu.rotation.T, 100.0)
    tilt = (rotation * Rotation.from_matrix(ekf.rotation).inv()).as_rotvec()[:2]
    errors = velocity - ekf.velocity, tilt, (gyro_bias - ekf.gyro_bias)[:2], bias - ekf.accelerometer_bias
    blocks = legs.VELOCITY, legs.TILT, legs.GYRO_BIAS, legs.ACCELEROMETER_BIAS
    return [error / np.sqrt(ekf.variances[block]) for error, block in zip(errors, blocks, strict=True)]


def test_the_legs_filter_is_consistent():
    rng = np.random.default_rng(0)
    for deviations in zip(*(legs_errors(rng) for _ in range(25)), strict=True):
        assert_consistent(deviations)


def heading_run(rng, bias, report, rest=20.0, seconds=60.0, scale=0.0, twist=0.0, given=None):
    """`report` gives the reported heading's error at a time. Returns the errors and the sigmas."""
    bank, true, own, rows = heading.Heading(np.eye(3), given or Calibration(), heading.HeadingSettings()), 0.0, 0.0, []
    for time in np.arange(0, seconds, PERIOD):
        turn = 0.0 if time < rest else 0.4 * PERIOD * (time % 15 < 4)
        sensed = rng.normal(turn / (1 + scale) + (bias - bank.bias) * PERIOD, math.sqrt(STILL.angle_variance))
        true, own = true + turn, own + sensed
        reported = report and true + report(time) - own + rng.normal(0, 1e-3)
        stance = cmath.rect(0.2, own - true + rng.normal(0, 5e-4) + (time >= rest) * rng.normal(0, 1))
        seen = STILL._replace(turn=sensed, reported_yaw=reported, stance=stance, gyro_bias=bank.bias, rests=time < rest)
        bank.step(seen._replace(planted=time >= rest, sole_turn_rate=rng.normal(bias - bank.bias + twist, 0.05)))
        rows.append((own + bank.correction - true, bank.sigma))
    return np.transpose(rows)


def test_the_heading_filter_is_consistent():
    rng, settings, deviations = np.random.default_rng(0), heading.HeadingSettings(), []
    for run in range(16):
        own, shared = rng.normal(0, (settings.gyros[0].bias, settings.reports[0].drift))
        report = (lambda time, shared=shared: shared * time) if run % 2 else None
        scale = rng.normal(0, settings.own_scale) * (report is None)
        errors, sigmas = heading_run(rng, own + shared, report, rest=run // 2 % 2 * 10.0, seconds=30.0, scale=scale)
        deviations.append(errors[-1] / sigmas[-1])
    assert_consistent(deviations, widest=5.0)


REPORTS = {
    "none": None,
    "drifts": lambda time: math.radians(2) * time / 60,
    "wanders": lambda time: math.radians(5) * math.sin(math.tau * time / 60),
    "settles": lambda time: math.radians(8) * math.exp(-time / 10),
    "sums the bias": lambda time: 0.002 * time,
    "jumps": lambda time: 2.5 * (time > 50),
}


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_after_20_s_of_rest_the_heading_is_within_3_degrees_for_two_minutes(report):
    errors, sigmas = heading_run(np.random.default_rng(0), 0.002, report, seconds=140.0)
    assert np.degrees(np.abs(errors).max()) < 3.0
    assert np.mean(np.abs(errors) < 1.96 * sigmas) > 0.85


@pytest.mark.parametrize("name", ["drifts", "wanders", "settles"])
def test_with_no_rest_the_heading_is_at_most_a_degree_worse_than_the_report(name):
    errors, _ = heading_run(np.random.default_rng(0), 0.001, REPORTS[name], rest=0.0, seconds=120.0)
    reported = np.array([REPORTS[name](time) - REPORTS[name](0) for time in np.arange(0, 120, PERIOD)])
    assert np.degrees(np.sqrt(np.mean(errors**2)) - np.sqrt(np.mean(reported**2))) < 1.0


@pytest.mark.parametrize(("bias", "twist"), [(0.02, -0.02), (0.02, 0.0), (0.02, 0.02), (0.06, -0.01), (0.06, 0.01)])
def test_with_no_report_and_no_rest_a_large_bias_is_covered_and_bounded_by_the_feet(bias, twist):
    errors, sigmas = heading_run(np.random.default_rng(0), bias, None, rest=0.0, seconds=40.0, twist=twist)
    assert np.mean(np.abs(errors) < 1.96 * sigmas) > 0.85
    assert abs(errors[-1] - errors[-51]) / 10.0 < 0.04


@pytest.mark.parametrize("twist", [-0.02, 0.02])
def test_feet_that_twist_do_not_turn_a_sound_gyro(twist):
    errors, _ = heading_run(np.random.default_rng(0), 0.0, None, rest=0.0, twist=twist)
    assert abs(math.degrees(errors[-1])) < 1.0


def test_a_report_that_drifts_by_3_degrees_a_minute_is_covered_with_no_rest():
    errors, sigmas = heading_run(np.random.default_rng(0), 0.001, lambda time: math.radians(3) * time / 60, 0.0, 120.0)
    assert np.mean(np.abs(errors) < 1.96 * sigmas) > 0.85


def test_a_report_that_sums_a_bias_is_covered_with_no_rest():
    errors, sigmas = heading_run(np.random.default_rng(0), 0.002, REPORTS["sums the bias"], 0.0, 120.0)
    assert np.mean(np.abs(errors) < 1.96 * sigmas) > 0.85


def test_steel_is_noticed_after_minutes_of_a_steady_report():
    def pulled(time):
        return math.radians(15) * np.clip((time - 300) / 20, 0, 1)

    errors, _ = heading_run(np.random.default_rng(0), 0.001, pulled, seconds=330.0)
    assert np.degrees(np.abs(errors).max()) < 5.0


def strides_run(rng, error, speeds, drift=0.01, ground=lambda time: 0.0, **changes):
    """A straight walk at each of `speeds` for a stretch, on legs whose steps are too short by `error`."""
    strides = Strides(np.eye(3), Calibration(), 0.0, dataclasses.replace(StridesSettings(), **changes))
    strides.start()
    bias, along = rng.normal(0, 0.05, 3), np.array((1.0, 0.0, 0.0))
    for count, (before, after) in enumerate(itertools.pairwise(speeds)):
        imu, felt = np.eye(5), after - before + ground(PERIOD * (count + 1)) - ground(PERIOD * count)
        imu[:3, 3] = felt * along + (UP + bias) * PERIOD + rng.normal(0, math.sqrt(STILL.velocity_variance), 3)
        imu[:3, 4] = imu[:3, 3] * PERIOD / 2
        imu[:3, :3] = Rotation.from_rotvec(rng.normal(0, math.sqrt(STILL.angle_variance), 3)).as_matrix()
        stepping = float(before + after > 0)
        step = along * PERIOD * (before + after) / 2 / (1 + error) + stepping * rng.normal(0, 0.002, 3)
        strides.step(STILL._replace(imu=imu, step=step, stepping=stepping, drift=drift))
    strides.conclude()
    return strides


def stop_and_go(laps):
    return np.tile(np.interp(np.arange(0, 10, PERIOD), (0, 2, 3, 5, 6, 9, 10), (0, 0, 1, 1, 0.4, 0.4, 0)), laps)


def test_the_strides_filter_is_consistent():
    rng, deviations = np.random.default_rng(0), []
    for error in rng.normal(0, 0.03, 12):
        strides = strides_run(rng, error, stop_and_go(3), drift=0.015)
        deviations.append((strides.errors[0] - error) / math.sqrt(strides.error_covariance[0, 0]))
    assert_consistent(deviations, widest=3.0)


def test_starts_and_stops_teach_strides_that_are_a_tenth_short_to_within_2_percent():
    strides = strides_run(np.random.default_rng(0), 0.1, stop_and_go(8))
    assert strides.correction(0.7 + 0j, 1 + 0j, 1.0).real == pytest.approx(0.07, abs=0.02 * 0.7)


def test_legs_that_are_4_percent_longer_than_the_urdf_are_covered_once_starts_and_stops_have_shown_it():
    strides = strides_run(np.random.default_rng(0), 0.04, stop_and_go(8), drift=0.001)
    assert abs(strides.errors[0] - 0.04) < 1.96 * math.sqrt(strides.error_covariance[0, 0])


def test_a_change_of_the_kinematics_reopens_the_strides_by_as_much():
    strides = strides_run(np.random.default_rng(0), 0.1, stop_and_go(8))
    strides.reopen(0.025, 0.025)
    strides.step(STILL._replace(imu=strides._stretches[-1].imu))
    strides.conclude()
    assert strides.evidence[1][0] == pytest.approx(0.05, rel=0.15)


def test_a_walk_at_one_speed_teaches_the_strides_nothing():
    strides = strides_run(np.random.default_rng(0), 0.1, np.full(200, 0.6))
    assert abs(strides.errors[0]) < 0.2 * math.sqrt(strides.error_covariance[0, 0])


def test_an_accelerometers_scale_error_of_1_percent_does_not_harm_a_sound_robot():
    strides = strides_run(np.random.default_rng(0), 0.01, stop_and_go(8), drift=0.0015)
    assert abs(strides.errors[0]) < 0.006


@pytest.mark.parametrize(("seconds", "speed"), [(18, 0.5), (35, 0.0)], ids=["riding", "afterwards"])
def test_a_floor_that_starts_and_stops_is_felt(seconds, speed):
    def ground(time):
        return np.interp(time, (10, 11, 22, 23), (0, 0.5, 0.5, 0))

    strides = strides_run(np.random.default_rng(0), 0.0, np.full(round(seconds / PERIOD), 1e-3), ground=ground)
    assert strides.ground_velocity == pytest.approx((speed, 0, 0), abs=0.15)


def floor_run(rng, rises, creep=0.0, mount=0.0, slopes=0.0, askew=(0.0, 0.0), turn=0.0, give=0.0):
    """Steps of 0.4 m, which truly rise by `rises`, on floors of these `slopes` ahead. Gives the error and sigma."""
    bank = floor.Floor(np.zeros(3), Calibration(), True, floor.FloorSettings())
    place, height, error, slopes = 0j, 0.0, 0.0, np.broadcast_to(slopes, len(rises))
    for step, (rise, slope) in enumerate(zip(rises, slopes, strict=True)):
        forward, foot = cmath.rect(1.0, turn * step), step % 2
        place, height = place + 0.4 * forward, height + rise
        error += creep - 0.4 * mount + rng.normal(0, 5e-4)
        tilts = rng.normal((0.0, mount - slope + askew[foot] * (step > 16), 0.0), (3e-3, 3e-3, 0.0))
        axes = (Rotation.from_rotvec((0, 0, turn * step)) * Rotation.from_rotvec(tilts)).as_matrix()
        if give and step == 8:
            bank.reopen(give, 1.0)
        bank.step(
            Footfall(foot, [place.real, place.imag, height + error + rng.normal(0, 1e-3)], axes, forward, 0.0),
            0.0,
            np.zeros(2),
        )
    return error - bank.creep(place, forward), math.sqrt(bank.variance(0.0, 0.0))


def test_the_floor_filter_is_consistent():
    rng = np.random.default_rng(0)
    runs = [floor_run(rng, np.zeros(40), rng.normal(0, 1e-3), rng.normal(0, 0.01), turn=0.1) for _ in range(20)]
    assert_consistent([error / sigma for error, sigma in runs], widest=5.0)


@pytest.mark.parametrize(
    "faults",
    [
        {"creep": 0.004},
        {"mount": 0.035},
        {"mount": 0.07, "give": 0.01},
        {"creep": 0.004, "askew": (0.035, -0.035)},
        {"creep": 0.004, "askew": (0.05, 0)},
    ],
    ids=["creep", "an IMU askew", "far askew on legs that bend", "soles that begin to land askew", "one that does"],
)
def test_a_level_floor_holds_the_height_to_a_tenth_of_its_creep(faults):
    error, _ = floor_run(np.random.default_rng(0), np.zeros(116), **faults)
    assert abs(error) < 0.1 * 0.004 * 116


@pytest.mark.parametrize("rise", [0.02, 0.05, 0.17, -0.17])
def test_stairs_are_followed_to_1_percent(rise):
    error, _ = floor_run(np.random.default_rng(0), [0.0] * 16 + [rise] * 10 + [0.0] * 10)
    assert abs(error) < max(0.01 * abs(10 * rise), 0.003)


@pytest.mark.parametrize("degrees", [1.5, 2.0, 5.0, -10.0])
def test_a_ramp_after_a_level_floor_is_followed_to_2_percent(degrees):
    slopes = np.repeat((0.0, math.radians(degrees)), (16, 250))
    error, _ = floor_run(np.random.default_rng(0), 0.4 * slopes, slopes=slopes)
    assert abs(error) < 0.02 * abs(0.4 * slopes.sum())


def test_a_ramp_of_1_degree_after_a_level_floor_is_covered():
    """On a straight walk, it looks just like a first floor that falls by as much and then turns level."""
    slopes = np.repeat((0.0, math.radians(1.0)), (16, 250))
    error, sigma = floor_run(np.random.default_rng(0), 0.4 * slopes, slopes=slopes)
    assert abs(error) < 1.96 * sigma


def test_the_lag_filter_is_consistent_and_learns_nothing_at_rest():
    rng, settings, deviations = np.random.default_rng(0), LagSettings(), []
    for true in rng.normal(0, settings.first_sigma, 40):
        lag = Lag(0.0, None, settings)
        lag.step(true, 0.0)
        assert lag.seconds == 0.0
        for noise in rng.normal(0, settings.noise, 30):
            true += rng.normal(0, settings.walk * math.sqrt(settings.window * FRAME_PERIOD))
            for _ in range(settings.window):
                lag.step(true - lag.seconds + noise, 1.0)
        deviations.append((lag.seconds - true) / math.sqrt(lag.variance))
    assert_consistent(deviations)
