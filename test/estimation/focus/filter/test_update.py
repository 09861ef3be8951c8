"""The update, its assumptions, and whether the covariance tells the truth."""

import dataclasses

import numpy as np
import pytest
from scipy.stats import chi2
from test_jacobians import NOISE, error_between
from walker import A3, walk

from focus_odometry.estimation.focus.filter import propagation
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.assumption import Assumption
from focus_odometry.estimation.focus.filter.propagation import Propagation, imu_step
from focus_odometry.estimation.focus.filter.state import SIZE, State
from focus_odometry.estimation.focus.filter.update import Observation, selecting, squared_distance, update
from focus_odometry.estimation.focus.measurements import sole_positions
from focus_odometry.estimation.focus.measurements.sole_positions import SolePositions
from focus_odometry.estimation.framing.frame import FRAME_PERIOD
from focus_odometry.estimation.rotations import from_rotation_vector
from focus_odometry.recordings.episodes.frames import episode_frames


def correlated_state(seed=0):
    root = np.random.default_rng(seed).normal(0, 1e-3, (SIZE, SIZE))
    return State(np.eye(3), np.zeros(SIZE), root @ root.T)


def of_a_sole(residual, landmarks=()):
    return Observation(np.array([residual]), selecting(block.SOLES.start), np.array([1e-8]), landmarks)


def test_a_copy_is_its_own():
    state = correlated_state()
    copy = state.copy()
    update(copy, of_a_sole(0.01))
    assert copy.soles[0, 0] == pytest.approx(0.01, rel=0.02)
    assert not state.values.any()
    assert np.array_equal(state.covariance, correlated_state().covariance)


@pytest.mark.parametrize("landmarks", [(), (block.SOLES.start,)], ids=["noise", "landmark"])
def test_the_further_off_an_outlier_is_the_less_it_pulls(landmarks):
    pulls = [update(correlated_state(), of_a_sole(residual, landmarks)) for residual in (0.02, 0.2, 2.0)]
    speeds = [np.linalg.norm(pull[block.VELOCITY]) for pull in pulls]
    assert speeds[0] > 4 * speeds[1] > 30 * speeds[2]
    assert pulls[2][block.SOLES.start] == pytest.approx(2.0 if landmarks else 0.0, abs=1e-3)


def test_a_considered_block_stays_and_the_covariance_is_that_of_its_gain():
    state, observation = correlated_state(), of_a_sole(0.005)
    before, jacobian = state.covariance.copy(), observation.jacobian
    gain = update(state, observation, block.POSE)[:, None] / 0.005
    kept = np.eye(SIZE) - gain @ jacobian
    assert not gain[block.POSE].any()
    assert state.covariance == pytest.approx(kept @ before @ kept.T + 1e-8 * gain @ gain.T, abs=1e-15)


def test_an_assumption_that_is_taken_back_leaves_no_trace():
    assumed, free = correlated_state(), correlated_state()
    for state in (assumed, free):
        state.reinitialise(block.ATTITUDE, 0.0)
    level = Assumption(block.FLOOR_SLOPE, np.full(2, 0.01), 2e-4)
    level.impose(assumed)
    assert assumed.values[block.FLOOR_SLOPE] == pytest.approx(0.01, rel=0.01)
    for state in (assumed, free):
        update(state, of_a_sole(0.004 - state.soles[0, 0]))
    assert level.conflict(assumed) == pytest.approx(
        Assumption(block.FLOOR_SLOPE, np.full(2, 0.01), 2e-4).conflict(free)
    )
    hidden = level.hidden_variance(assumed, block.HEIGHT)
    assert assumed.variances[block.HEIGHT] + hidden == pytest.approx(free.variances[block.HEIGHT])
    level.retract(assumed)
    assert assumed.values == pytest.approx(free.values, abs=1e-9)
    assert assumed.covariance == pytest.approx(free.covariance, abs=1e-12)


def test_the_errors_of_seeded_runs_are_as_large_as_the_covariance_says():
    """NEES, with a truth whose noises are drawn as the filter's model says."""
    robot, runs = A3.build(), 24
    frames = episode_frames(walk(3.0), robot)[25:125]
    noise = NOISE._replace(velocity=1e-3, rotation=2e-5, sole_variances=[3e-4**2] * 6 + [0.0] * 2)
    deviations = np.zeros(SIZE)
    deviations[: block.SOLES.stop] = np.repeat((1e-3, 0.01, 0.1, 0.01, 0.01), 3)
    deviations[block.GYRO_BIAS], deviations[block.ACCELEROMETER_BIAS] = 0.003, 0.05
    judged = {
        "pose": block.POSE,
        "velocity": block.VELOCITY,
        "soles": block.SOLES,
        "biases": slice(block.GYRO_BIAS.start, block.ACCELEROMETER_BIAS.stop),
    }
    totals = dict.fromkeys(judged, 0.0)
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        state = State(frames[0].orientation, np.zeros(SIZE), np.diag(deviations**2))
        state.velocity[0] = 0.5
        state.soles[:] = (0.0, 0.1, -0.8), (0.0, -0.1, -0.8)
        truth = state.copy()
        truth.inject(rng.normal(0, deviations))
        propagations = [Propagation(each.rotation, robot.upright_axes) for each in (state, truth)]
        for count, frame in enumerate(frames[1:]):
            # The soles keep up with the walk, as they do by stepping.
            steps = np.tile(state.velocity * FRAME_PERIOD, (2, 1)) * (count % 10 == 0) * 10
            kick = rng.normal(0, noise.velocity, 3)
            felt = dataclasses.replace(
                frame,
                rotation_delta=frame.rotation_delta @ from_rotation_vector(*rng.normal(0, noise.rotation, 3)),
                velocity_delta=frame.velocity_delta + kick,
                position_delta=frame.position_delta + kick * FRAME_PERIOD / 2,
            )
            turned = steps @ (truth.rotation @ state.rotation.T).T + rng.normal(0, 3e-4, (2, 3))
            propagations[0].step(state, imu_step(state, frame, state.rotation), noise._replace(sole_steps=steps))
            propagations[1].step(truth, imu_step(truth, felt, truth.rotation), noise._replace(sole_steps=turned))
            walked = rng.normal(0, propagation.ACCELEROMETER_BIAS_WALK * FRAME_PERIOD**0.5, 3)
            truth.values[block.ACCELEROMETER_BIAS] += walked
            seen = truth.soles @ truth.rotation + rng.normal(0, sole_positions.NOISE, (2, 3))
            update(state, SolePositions().observe(state, seen @ state.rotation.T, np.zeros((2, 3))))
        error = error_between(truth, state)
        for name, where in judged.items():
            totals[name] += squared_distance(error[where], state.covariance[where, where])
    for name, where in judged.items():
        low, high = chi2.interval(0.999, runs * (where.stop - where.start))
        assert low < totals[name] < high, name


def test_a_sole_that_is_far_off_on_one_axis_may_slide_on_the_others():
    state = State(np.eye(3), np.zeros(SIZE), np.eye(SIZE) * 1e-8)
    SolePositions().inflate(state, np.array((0.005, 0, 0, 0, 0, 0)), (1e-4, 1e-4))
    left, right = state.variances[block.SOLES].reshape(2, 3)
    assert left.min() > 0.001**2
    assert right == pytest.approx(1e-8)
