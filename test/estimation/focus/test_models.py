"""Each filter's transition and measurements against exact geometry, one small error at a time.

A filter that is set to the true state, and is given exact readings, must end at the next true state. A wrong sign or
factor in any one term leaves it off by about that term's effect.
"""

import cmath
import dataclasses
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from stretches import STILL

from focus_odometry.estimation.focus import floor, heading, legs, strides
from focus_odometry.estimation.focus.footfalls import Footfall
from focus_odometry.estimation.focus.stretches import PERIOD
from focus_odometry.estimation.focus.track import Track, TrackSettings
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.rotations import levelling

SMALL = 1e-4
UP = np.array((0.0, 0.0, GRAVITY))
# An IMU that is mounted askew, on a robot that leans and faces north-east.
AXES = Rotation.from_rotvec((0.4, -2.0, 0.7)).as_matrix()
BODY = Rotation.from_rotvec((0.02, -0.03, 0.8))
IMU = BODY * Rotation.from_matrix(AXES.T)
FORWARD = cmath.rect(1.0, 0.8)


def tilt(angles):
    return Rotation.from_rotvec((*angles, 0.0))


def frame_of(turn, force):
    gain = force * FRAME_PERIOD
    return Frame(0, turn.as_matrix(), gain, gain * FRAME_PERIOD / 2, *[None] * 5, 0.002, 0.01, 0.0, 0.0)


def assert_slopes_agree(found, true, share=0.03):
    """Rows are the errors of the states before, and the first row has none. Columns are the results."""
    assert found[0] == pytest.approx(true[0], abs=1e-7)
    found, true = (found[1:] - found[0]) / SMALL, (true[1:] - true[0]) / SMALL
    assert (np.abs(found - true) <= share * np.abs(true) + 1.5e-3).all(), np.argwhere(
        ~np.isclose(found, true, 0.1, 2e-3)
    )


def one_at_a_time(size):
    return np.vstack((np.zeros(size), SMALL * np.eye(size)))


def test_the_legs_transition_and_measurement():
    settings = dataclasses.replace(legs.LegsSettings(), correction_time=1e9)
    ekf = legs.Legs(AXES, np.zeros(3), np.zeros(3), settings)
    soles, velocity = np.array([(0.2, 0.1, -0.8), (-0.3, -0.1, -0.7)]), np.array((0.5, -0.2, 0.1))
    turn, force = Rotation.from_rotvec((1e-3, -2e-3, 1e-3)), IMU.inv().apply(UP + np.array((3.0, -2.0, 1.0)))
    ekf.start(np.zeros(3), IMU.as_matrix(), 0.02, IMU.inv().apply(soles))
    ekf.velocity[:] = velocity
    imu = ekf.imu_step(frame_of(turn, force), ekf.rotation)
    ekf.predict(imu, (0.0, 0.0), np.zeros((2, 3)), [0.0] * 4)
    position, after, rotation = ekf.position.copy(), ekf.velocity.copy(), Rotation.from_matrix(ekf.rotation)

    def error_after(error):
        true = tilt(error[legs.TILT]) * IMU
        acceleration = true.apply(force - error[legs.ACCELEROMETER_BIAS]) - UP
        speed, result = velocity + error[legs.VELOCITY], error.copy()
        result[legs.POSITION] += (speed + acceleration * FRAME_PERIOD / 2) * FRAME_PERIOD - position
        result[legs.VELOCITY] = speed + acceleration * FRAME_PERIOD - after
        true = true * turn * Rotation.from_rotvec(-FRAME_PERIOD * AXES[:, :2] @ error[legs.GYRO_BIAS])
        result[legs.TILT] = (true * rotation.inv()).as_rotvec()[:2]
        return result

    def residual(error):
        true_soles = soles + error[legs.SOLES].reshape(2, 3) - position - error[legs.POSITION]
        offsets = tilt(error[legs.TILT]).inv().apply(true_soles)
        return np.append(offsets + position - soles, error[legs.VELOCITY])

    errors = one_at_a_time(legs.SIZE)
    # The position's terms are small beside the others, so they are compared on their own scale.
    scales = np.where(np.arange(legs.SIZE) < 3, 100.0, 1.0)
    assert_slopes_agree(errors @ ekf._transition.T * scales, np.array([*map(error_after, errors)]) * scales)
    ekf.observe(soles - position, 100.0)
    assert_slopes_agree(errors @ ekf._jacobian.T, np.array([*map(residual, errors)]))


def strides_before_and_after(state):
    """The filter's next mean from this one, and the true next state, in a stretch of even acceleration."""
    velocity, acceleration = np.array((0.6, 0.3, 0.1)), np.array((0.8, -0.5, 0.3))
    state, turn, noise = state.copy(), 0.5, 0.3
    state[strides.VELOCITY] += velocity
    true = tilt(state[strides.TILT]) * IMU
    # The gyro reads its errors alone, and so the IMU's sums turn while the robot does not.
    drift = AXES[:, :2] @ (PERIOD * state[strides.GYRO_BIAS] + turn * state[strides.GYRO_COUPLING])
    force = true.inv().apply(acceleration + UP) + state[strides.ACCELEROMETER_BIAS]
    imu = np.eye(5)
    imu[:3, :3], imu[:3, 4] = Rotation.from_rotvec(drift).as_matrix(), force * PERIOD**2 / 2
    swerve = Rotation.from_rotvec(AXES[:, :2] @ state[strides.GYRO_BIAS] * PERIOD / 2)
    imu[:3, 3] = swerve.apply(force) * PERIOD - noise * state[strides.ALIASING]

    step = (state[strides.VELOCITY] - state[strides.GROUND] + acceleration * PERIOD / 2) * PERIOD
    along, across, ahead, aside, angle = state[strides.ERRORS]
    own = complex(*step[:2]) / FORWARD * cmath.rect(1.0, -angle) - complex(ahead, aside) * PERIOD
    short = FORWARD * complex(own.real / (1 + along), own.imag / (1 + across))
    legs_step = tilt(state[strides.TILT]).inv().apply((short.real, short.imag, step[2]))
    end = tilt((SMALL, -2 * SMALL))
    stretch = STILL._replace(
        imu=imu, velocity_variance=noise**2, step=legs_step, turn=turn, rotation=(end * IMU).as_matrix()
    )
    bank = strides.Strides(AXES, Calibration(), 0.0, strides.StridesSettings())
    bank.start()
    bank._bank.means[:] = state
    bank._predict(IMU.as_matrix(), stretch, np.array(strides.effects(stretch.way, FORWARD, PERIOD)), 1.0)

    state[strides.VELOCITY] += acceleration * PERIOD
    state[strides.RIDE] += state[strides.GROUND] * PERIOD
    state[strides.TILT] -= end.as_rotvec()[:2]
    return bank._bank.means[0, strides.RIDES], state


def test_the_strides_transition():
    found, true = map(np.array, zip(*map(strides_before_and_after, one_at_a_time(strides.SIZE)), strict=True))
    assert_slopes_agree(found, true)


def test_the_strides_correction_is_the_sum_of_their_effects_but_the_angle():
    errors = np.array((0.1, -0.2, 0.03, 0.04, 0.0))
    bank = strides.Strides(AXES, Calibration(), 0.0, strides.StridesSettings())
    bank.errors = errors
    way = FORWARD * (0.5 + 0.2j)
    assert bank.correction(way, FORWARD, 2.0) == pytest.approx(FORWARD * (0.05 + 0.06 + 1j * (0.08 - 0.04)))
    assert np.dot(strides.effects(way, FORWARD, 2.0), errors) == pytest.approx(bank.correction(way, FORWARD, 2.0))


def test_a_known_stride_angle_is_in_the_covariance():
    bank = strides.Strides(AXES, Calibration(), 0.0, strides.StridesSettings())
    bank.errors, bank.error_covariance = np.array((0.05, 0.0, 0.0, 0.0, 0.03)), np.zeros((5, 5))
    track = Track(np.zeros(3), TrackSettings())
    for _ in range(100):
        track.add_uncertainty(
            STILL._replace(step=np.array((0.1, 0, 0)), stepping=1.0, drift=0.0), bank, np.zeros((3, 3))
        )
    assert np.sqrt(track.covariance(0.0, 0.0, 0.0, 0.0)[0].diagonal()[:2]) == pytest.approx((0.0, 0.3), abs=0.002)


def heading_before_and_after(state, only_predicts):
    filters, turn, applied_bias, way = (
        heading.Heading(AXES, Calibration(), heading.HeadingSettings()),
        0.3,
        2e-3,
        0.5 + 0.2j,
    )
    state = state.copy()
    state[[heading.WANDER, heading.WANDER_RATE]] = 0.0
    filters._filters.means[:], filters.correction = state, 2 * SMALL
    correction, bias, scale = state[[heading.CORRECTION, heading.BIAS, heading.SCALE]]
    # The true heading is the legs' plus the correction, and the published path has been turned by another.
    missed = way * (cmath.rect(1.0, correction) - cmath.rect(1.0, filters.correction))
    state[[heading.X, heading.Y]] += missed.real, missed.imag
    state[heading.CORRECTION] = correction = correction + scale * turn - (bias - applied_bias) * PERIOD
    state[heading.REPORT_OFFSET] += state[heading.REPORT_DRIFT] * PERIOD - state[heading.REPORT_SCALE] * turn
    stretch = STILL._replace(
        step=np.array((way.real, way.imag, 0.0)),
        turn=turn,
        gyro_bias=applied_bias,
        rests=True,
        reported_yaw=correction + state[heading.REPORT_OFFSET],
        stance=cmath.rect(0.2, state[heading.STANCE] - correction),
        planted=1e4,
        sole_turn_rate=bias - applied_bias + state[heading.TWIST],
    )
    (filters._predict if only_predicts else filters.step)(stretch)
    return filters._filters.means[1, 2], state


@pytest.mark.parametrize("only_predicts", [True, False])
def test_the_headings_transition_and_measurements(only_predicts):
    """The measurements would correct some of a wrong transition, so that is checked without them too."""
    pairs = [heading_before_and_after(state, only_predicts) for state in one_at_a_time(heading.SIZE)]
    assert_slopes_agree(*map(np.array, zip(*pairs, strict=True)))


def test_a_report_that_settles_dies_away_by_its_time_constant():
    _, transition, _ = heading._report_model(heading.Report(1.0, wander=0.1, wander_time=20.0, settles=True))
    after = np.linalg.matrix_power(transition, round(20.0 / PERIOD))[heading.WANDER]
    assert after[[heading.WANDER, heading.WANDER_RATE]] == pytest.approx((2.0 / math.e, 20.0 / math.e), rel=0.02)


def floor_before_and_after(state, foot, bias=(0.0, 0.0)):
    bank, state, way = floor.Floor(np.zeros(3), Calibration(), True, floor.FloorSettings()), state.copy(), 0.4 + 0.3j
    bank._last, bank._bank.means[:] = (0j, FORWARD), state
    bank._bank.log_weights[:] = np.where(np.arange(5) == floor.SLOPED, 0.0, -1e3)
    # The legs' filter turns its world until the accelerometer, less the new bias, points up.
    state[floor.MOUNT] += Rotation.from_matrix(levelling(UP - (*bias, 0.0))).as_rotvec()[:2]
    facing = Rotation.from_rotvec((0.0, 0.0, cmath.phase(FORWARD)))
    mounts = (facing * tilt(each[floor.MOUNT]) * facing.inv() for each in (bank._bank.means[0, 0], state))
    before, askew = mounts
    state[floor.HEIGHT] += state[floor.SLOPE] @ (way.real, way.imag)
    state[floor.CREEP] += state[floor.STEP_CREEP] + before.apply((way.real, way.imag, 0.0))[2]
    slope = Rotation.from_matrix(levelling(np.array((*-state[floor.SLOPE], 1.0)))).inv()
    axes = askew * slope * facing * tilt(state[floor.SOLE_TILTS].reshape(2, 2)[foot])
    height = state[floor.HEIGHT] + state[floor.CREEP] + state[floor.LIMP] * (foot - 0.5)
    bank.step(Footfall(foot, [way.real, way.imag, height], axes.as_matrix(), FORWARD, 0.0), 0.0, np.array(bias))
    ahead = bank.creep(way + 2.0 * FORWARD + 1j * FORWARD, FORWARD)
    climb = askew.apply(facing.apply((2.0, 1.0, 0.0)))[2]
    return np.append(bank._bank.means[0, floor.SLOPED], ahead), np.append(state, state[floor.CREEP] + climb)


@pytest.mark.parametrize("foot", [0, 1])
def test_the_floors_transition_and_measurements(foot):
    pairs = [floor_before_and_after(state, foot) for state in one_at_a_time(floor.SIZE)]
    pairs += [floor_before_and_after(np.zeros(floor.SIZE), foot, bias) for bias in 10 * SMALL * np.eye(2)]
    assert_slopes_agree(*map(np.array, zip(*pairs, strict=True)))
