"""F and every H against finite differences of the code that they linearise. `State.inject` defines the error."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from walker import A3_ODD_FRAMES, walk

from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.propagation import ProcessNoise, Propagation, imu_step
from focus_odometry.estimation.focus.filter.state import SIZE, State
from focus_odometry.estimation.focus.late_joints import LateJoints
from focus_odometry.estimation.focus.measurements.ahrs_tilt import AhrsTilt
from focus_odometry.estimation.focus.measurements.ahrs_yaw import AhrsYaw
from focus_odometry.estimation.focus.measurements.footfall import Footfall
from focus_odometry.estimation.focus.measurements.sole_positions import SolePositions
from focus_odometry.estimation.focus.measurements.sole_yaws import SoleYaws
from focus_odometry.estimation.focus.measurements.travel_error import TravelError
from focus_odometry.estimation.focus.measurements.zero_velocity import ZeroVelocity
from focus_odometry.estimation.focus.self_calibration.leg_fit import LegFit
from focus_odometry.estimation.focus.self_calibration.residuals import LegSample, planted_residuals
from focus_odometry.estimation.framing.frame import FRAME_PERIOD
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS
from focus_odometry.recordings.episodes.frames import episode_frames

STEP = 1e-6
ROBOT = A3_ODD_FRAMES.build()
NOISE = ProcessNoise(0.0, 0.0, np.zeros((2, 3)), [0.0] * 8, (0.0, 0.0), 1.0, (0.0, 0.0, 0.0), 0.0, False, 0.0)
# These act through the kinematics, not through the propagation.
KINEMATIC = [block.LEG_SCALE, *range(block.MOUNT_TILT.start, block.MOUNT_TILT.stop)]


@pytest.fixture(scope="module")
def frames():
    return episode_frames(walk(3.0, robot=A3_ODD_FRAMES), ROBOT)


@pytest.fixture(params=[63, 88], ids=["left in the air", "right in the air"])
def index(request):
    return request.param


def poses_of(state, angles):
    values = state.values
    legs = CalibratedLegs(
        ROBOT, Calibration(imu_tilt=values[block.MOUNT_TILT], leg_scale_error=values[block.LEG_SCALE])
    )
    return legs.poses(angles)


@pytest.fixture
def state(frames, index):
    """Walking fast up a slope, and in agreement with the frame's kinematics."""
    state = State(frames[index].orientation.copy(), np.zeros(SIZE), np.eye(SIZE) * 1e-4)
    state.position[:], state.velocity[:] = (3.0, -2.0, 1.0), (1.1, -0.6, 0.3)
    state.soles[:] = poses_of(state, frames[index].joint_positions).foot_positions @ state.rotation.T
    return state


def error_between(moved, nominal):
    """The inverse of `inject`."""
    turn = moved.rotation @ nominal.rotation.T
    error = moved.values - nominal.values
    error[block.ATTITUDE] = Rotation.from_matrix(turn).as_rotvec()
    error[block.VELOCITY_AND_SOLES] = (moved.velocity_and_soles - nominal.velocity_and_soles @ turn.T).ravel()
    error[block.YAW_LANDMARKS] -= error[block.YAW]
    return error


def differences(function, state):
    columns = []
    for error in np.eye(SIZE) * STEP:
        ahead, behind = state.copy(), state.copy()
        ahead.inject(error)
        behind.inject(-error)
        columns.append((function(ahead) - function(behind)) / (2 * STEP))
    return np.column_stack(columns)


def propagated(state, frame):
    state = state.copy()
    propagation = Propagation(state.rotation, ROBOT.upright_axes)
    propagation.step(state, imu_step(state, frame, state.rotation), NOISE)
    return state, propagation.transition


def test_the_transition(state, frames, index):
    frame = frames[index + 1]
    nominal, transition = propagated(state, frame)
    numeric = differences(lambda moved: error_between(propagated(moved, frame)[0], nominal), state)
    # By design, the legs do not see the gyro's errors about the vertical turn the velocity and the soles,
    up = nominal.rotation[2]
    assert transition[block.VELOCITY_AND_SOLES, block.GYRO_BIAS] @ up == pytest.approx(0.0, abs=1e-12)
    numeric[block.VELOCITY_AND_SOLES, block.GYRO_BIAS] @= np.eye(3) - np.outer(up, up)
    # nor anything of its scale.
    numeric[block.VELOCITY.start : block.SOLE_YAWS.stop, block.GYRO_SCALE] = 0.0
    numeric[block.POSITION, KINEMATIC] = transition[block.POSITION, KINEMATIC]
    # Each block against its own size, since they span six orders of magnitude.
    for rows in (block.POSITION, block.ATTITUDE, block.VELOCITY, block.SOLES, slice(block.SOLES.stop, SIZE)):
        for column in range(SIZE):
            ours, theirs = (each[rows, column] - np.eye(SIZE)[rows, column] for each in (transition, numeric))
            assert ours == pytest.approx(theirs, abs=0.04 * np.abs(theirs).max() + 3e-6), (rows, column)


def test_what_a_tilted_mount_and_longer_legs_do_to_a_step(state, frames, index):
    def step(of):
        before, after = (poses_of(of, frames[index + k].joint_positions).foot_positions[0] for k in (0, 1))
        return state.rotation @ (before - after)

    state.velocity[:] = step(state) / FRAME_PERIOD
    still = dataclasses.replace(frames[index], rotation_delta=np.eye(3), angular_velocity=np.zeros(3))
    still.position_delta = state.rotation[2] * 9.81 * FRAME_PERIOD**2 / 2
    transition, numeric = propagated(state, still)[1], differences(step, state)
    assert transition[block.POSITION, block.LEG_SCALE] == pytest.approx(numeric[:, block.LEG_SCALE], abs=1e-8)
    assert transition[block.HEIGHT, block.MOUNT_TILT] == pytest.approx(numeric[2, block.MOUNT_TILT], abs=1e-8)


def assert_linearises(observe, state, but=(), tolerance=1e-5):
    """A residual falls by H times the error."""
    jacobian, numeric = observe(state).jacobian.copy(), -differences(lambda each: observe(each).residual, state)
    numeric[:, but] = jacobian[:, but]
    assert jacobian == pytest.approx(numeric, abs=tolerance)
    assert np.abs(jacobian).max() > 0.5


def test_sole_positions(state, frames, index):
    def observe(of):
        late = LateJoints(frames[index - 6])
        for frame in frames[index - 5 : index + 2]:
            # One frame later, so that the lag is between two readings.
            *_, due = late.step(frame, of.values[block.JOINT_LAG] - FRAME_PERIOD, False)
        before, now = (ROBOT.poses(frames[index + k].joint_positions).foot_positions for k in (-1, 1))
        offsets = ROBOT.poses(due.joint_positions).foot_positions @ of.rotation.T
        return SolePositions().observe(of, offsets, (now - before) @ of.rotation.T / 2)

    assert_linearises(observe, state, but=[block.JOINT_LAG])
    by_lag = -differences(lambda each: observe(each).residual, state)[:, block.JOINT_LAG]
    assert observe(state).jacobian[:, block.JOINT_LAG] == pytest.approx(by_lag, abs=0.02)


def test_sole_yaws(state, frames, index):
    soles = ROBOT.poses(frames[index].joint_positions).foot_rotations
    # A sole that is rolled ties its yaw to the tilt a little, which H leaves out.
    assert_linearises(lambda of: SoleYaws(ROBOT.upright_axes).observe(of, soles), state, tolerance=0.002)


def test_the_reported_yaw(state, frames, index):
    measurement = AhrsYaw()
    assert measurement.observe(state, frames[index]) is None
    assert_linearises(lambda of: measurement.observe(of, frames[index]), state)


def test_the_reported_tilt(state, frames, index):
    assert_linearises(lambda of: AhrsTilt().observe(of, frames[index].orientation), state)


def test_zero_velocity(state):
    state.velocity[:] = 0.0
    assert_linearises(lambda of: ZeroVelocity().observe(of, 1.0), state)


@pytest.mark.parametrize("foot", [0, 1])
def test_a_footfall(state, frames, index, foot):
    def footfall(of):
        poses = poses_of(of, frames[index].joint_positions)
        axes = of.rotation @ poses.foot_rotations[foot], of.rotation @ ROBOT.upright_axes[:, :2]
        # The legs have measured the travel too.
        travel = poses.foot_positions[foot] - poses_of(of, frames[index + 9].joint_positions).foot_positions[foot]
        return Footfall(foot, of.rotation @ poses.foot_positions[foot], of.rotation @ travel, *axes, of)

    assert_linearises(lambda of: footfall(of).observe(of, np.ones(3)), state, but=[block.LEG_SCALE])
    # The same for a state other than the one that it was worked out from.
    assert_linearises(lambda of: footfall(state).observe(of, np.ones(3)), state)


def test_travel_errors(state, frames, index):
    nominal = propagated(state, frames[index])[0]
    transition = propagated(state, frames[index])[1]
    step = nominal.position - state.position
    along = step[:2] @ transition[:2] / (step[:2] @ step[:2])
    scale = TravelError().scale(state.copy(), 0.01, 0.001)
    assert scale.residual == pytest.approx(-0.01)
    assert scale.jacobian[0, block.LEG_SCALE :][:-3] == pytest.approx(along[block.LEG_SCALE :][:-3])
    rate = TravelError().heading_rate(nominal, 0.01, 0.001)
    assert rate.jacobian[0, block.GYRO_BIAS] == pytest.approx(-transition[block.YAW, block.GYRO_BIAS] / FRAME_PERIOD)


def test_the_rows_of_the_self_calibration(frames):
    """Calibrating by some values moves the residuals as the rows say, and so leaves the raw ones as they were."""
    efforts, names = np.array([frame.mean_efforts for frame in frames[50:100]]), ROBOT.joint_names

    def raw(calibration):
        legs = CalibratedLegs(ROBOT, calibration)
        samples = [
            LegSample(
                legs.link_angles(frame.joint_positions, frame.mean_efforts),
                frame.joint_positions,
                frame.orientation,
                np.zeros(3),
                np.zeros(3),
                np.zeros(2),
            )
            for frame in frames[50:100]
        ]
        return planted_residuals(ROBOT, legs, samples, efforts, 100.0), samples, legs

    fit, rng = LegFit(ROBOT.leg_joints, 100.0), np.random.default_rng(0)
    values = np.zeros(len(fit.values))
    values[: fit.mount.stop] = rng.normal(0, 1e-5, fit.mount.stop) * np.where(np.arange(fit.mount.stop) < 24, 0.01, 1)
    fields = {
        name: dict(zip(names, row, strict=True))
        for name, row in zip((*TERMS, "joint_zeros"), values[: fit.zeros.stop].reshape(4, -1), strict=True)
    }
    mount = values[fit.mount]
    before = raw(Calibration())[0]
    after, samples, legs = raw(Calibration(**fields, peak_effort=100.0, imu_tilt=mount[:2], imu_yaw=mount[2]))
    assert after.values == pytest.approx(before.values, abs=3e-6)
    # With the calibrated angles and mount taken for the raw ones, the change shows.
    samples = [each._replace(encoder_angles=each.link_angles, rotation=each.rotation @ legs.to_imu) for each in samples]
    moved = planted_residuals(ROBOT, CalibratedLegs(ROBOT, Calibration()), samples, efforts, 100.0)
    assert moved.values - before.values == pytest.approx(before.rows @ values, abs=3e-6)
    assert np.abs(before.rows @ values).max() > 1e-5
