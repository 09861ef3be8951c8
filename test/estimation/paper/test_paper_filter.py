import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from walker import A3, A3_ODD_FRAMES, A3_TORSO_IMU, START_NS, walk

from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.methods import make_estimator
from focus_odometry.estimation.paper import filter as paper_filter
from focus_odometry.estimation.paper import settings as paper_settings
from focus_odometry.estimation.paper.baselines import HeightGate, LoadGate, SetDownGate, TorqueThreshold, foot_loads
from focus_odometry.estimation.paper.estimator import PaperEstimator
from focus_odometry.estimation.paper.filter import NominalNoise, PaperFilter
from focus_odometry.estimation.paper.inputs import PaperInputMaker
from focus_odometry.estimation.paper.settings import PAPER_NOISE
from focus_odometry.recordings.episodes.frames import episode_frames

BASELINES = ("lowest_foot", "torque_threshold")


def frames_of(episode):
    return episode_frames(episode, episode.robot.build())


@pytest.fixture
def exact_lowest_foot(monkeypatch):
    """The tuned setting follows a foot that is still landing, which would hide a small fault in the twist."""
    monkeypatch.setattr(paper_settings, "LOWEST_FOOT_NOISE", NominalNoise(1e-4, 5e-3, 3e-3, 0.03))
    monkeypatch.setattr(paper_settings, "LOWEST_FOOT_GATE", HeightGate(height_margin=1e-3))


def run(method, episode, frames=None):
    estimator = make_estimator(method, episode.robot.build())
    return [estimator.step(frame) for frame in frames or frames_of(episode)]


def true_positions(episode, estimates):
    """In the frame that the estimator starts."""
    rows = np.searchsorted(episode.truth.stamps_ns, [estimate.stamp_ns for estimate in estimates])
    positions = episode.truth.positions[rows]
    yaw = Rotation.from_quat(episode.truth.orientations_xyzw[rows[0]]).as_euler("ZYX")[0]
    return Rotation.from_euler("z", -yaw).apply(positions - positions[0] * (1, 1, 0)), rows


def largest_error(episode, estimates):
    return np.abs([estimate.position for estimate in estimates] - true_positions(episode, estimates)[0]).max()


def keeping(episode, stream, keep):
    names = [name for name in vars(episode) if name.startswith(stream) and name != "joint_names"]
    return replace(episode, **{name: getattr(episode, name)[keep] for name in names})


def without(episode, stream, start, end):
    seconds = (getattr(episode, f"{stream}_stamps_ns") - START_NS) * 1e-9
    return keeping(episode, stream, (seconds < start) | (seconds > end))


def assert_sound(estimates):
    for estimate in estimates:
        values = (getattr(estimate, name) for name in estimate.__slots__)
        assert all(np.isfinite(value).all() for value in values if isinstance(value, np.ndarray))
        for covariance in (estimate.pose_covariance, estimate.twist_covariance):
            np.testing.assert_allclose(covariance, covariance.T, atol=1e-9)
            np.linalg.cholesky(covariance)


def test_equals_the_dense_filter_of_12_states_and_14_observations():
    noise, maker, rng = NominalNoise(2e-4, 3e-3, 2e-3, 0.05), PaperInputMaker(A3.build()), np.random.default_rng(0)
    first, *rest = (maker.step(frame) for frame in frames_of(walk())[:60])
    ours = PaperFilter(noise)
    ours.step(first, np.ones((2, 1)))
    state, covariance = ours._state.ravel().copy(), np.zeros((12, 12))
    for axis in range(3):
        covariance[axis::3, axis::3] = ours._covariance[:, :, axis, 0]
    transition = np.eye(12)
    transition[:3, 3:6] = FRAME_PERIOD * np.eye(3)
    rows = [[-1, 0, 1, 0], [-1, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0]]
    observation = np.vstack([np.kron(rows, np.eye(3)), np.eye(12)[[8, 11]]])
    for inputs in rest:
        w = rng.uniform(size=2)
        ours.step(inputs, w[:, None])

        state = transition @ state + np.r_[inputs.position_change, inputs.velocity_change, np.zeros(6)]
        drift = np.r_[2e-4**2, paper_filter.VELOCITY_DRIFT_VARIANCE, 3e-3**2 * (1 + (1 - w) * 100)]
        covariance = transition @ covariance @ transition.T + np.diag(drift.repeat(3))
        tau = np.minimum(1, 2.5 * w)[:, None]
        blended = (1 - tau) * state[3:6] + tau * inputs.kinematic_velocities
        measured = np.r_[inputs.foot_offsets.ravel(), blended.ravel(), 0, 0]
        variances = np.r_[2e-3**2 * (1 + (1 - w) * 1000), 0.05**2 * (1 + (1 - w) * 100)].repeat(3)
        variances = np.r_[variances, paper_filter.FOOT_HEIGHT_VARIANCE * (1 + (1 - w) * 100)]
        gain = covariance @ observation.T @ np.linalg.inv(observation @ covariance @ observation.T + np.diag(variances))
        state += gain @ (measured - observation @ state)
        covariance -= gain @ observation @ covariance
    np.testing.assert_allclose(np.r_[ours.position, ours.velocity][:, 0], state[:6], atol=1e-9)
    np.testing.assert_allclose(np.r_[ours.position_variance, ours.velocity_variance][:, 0], np.diag(covariance)[:6])


def test_variants_do_not_mix():
    maker, rng = PaperInputMaker(A3.build()), np.random.default_rng(1)
    settings, blends = rng.uniform(1e-3, 1e-2, (4, 2)), np.array([True, False])
    together = PaperFilter(NominalNoise(*settings), 2, blends)
    apart = [PaperFilter(NominalNoise(*settings[:, i]), blend=blends[i]) for i in range(2)]
    for frame in frames_of(walk())[:40]:
        inputs, weights = maker.step(frame), rng.uniform(size=(2, 2))
        together.step(inputs, weights)
        for i, single in enumerate(apart):
            single.step(inputs, weights[:, i : i + 1])
    np.testing.assert_allclose(together.position, np.hstack([single.position for single in apart]))


@pytest.mark.parametrize("method", BASELINES)
@pytest.mark.parametrize("speed", [0.15, 0.7, -0.3])
def test_distance_walked_has_scale_one(method, speed):
    episode = walk(speed=speed, curvature=0.0)
    estimates = run(method, episode)
    distance = np.linalg.norm(true_positions(episode, estimates)[0][-1, :2])
    assert np.linalg.norm(estimates[-1].position[:2]) / distance == pytest.approx(1.0, abs=0.005)


@pytest.mark.parametrize("method", BASELINES)
@pytest.mark.parametrize("robot", [A3, A3_TORSO_IMU, A3_ODD_FRAMES], ids=["pelvis", "torso", "odd"])
def test_follows_the_base_from_mid_walk_wherever_the_imu_is(method, robot, exact_lowest_foot):
    episode = walk(robot=robot, yaw=np.pi / 2)
    estimates = run(method, episode)
    assert_sound(estimates)
    assert estimates[0].position[:2] == pytest.approx((0, 0), abs=1e-9)
    assert largest_error(episode, estimates) < 0.025
    truth, rows = episode.truth, true_positions(episode, estimates)[1]
    linear = Rotation.from_quat(truth.orientations_xyzw[rows]).inv().apply(truth.linear_velocities_world[rows])
    np.testing.assert_allclose([e.linear_velocity_base for e in estimates][25:], linear[25:], atol=0.03)
    angular = truth.angular_velocities_base[rows]
    np.testing.assert_allclose([e.angular_velocity_base for e in estimates], angular, atol=1e-3)


@pytest.mark.parametrize("method", ["paper", "torque_threshold"])
def test_stands_still_with_a_biased_imu(method):
    episode = walk(12.0, start_at=30.0, imu_rate=100)
    biased = replace(
        episode,
        imu_accelerations=episode.imu_accelerations + 0.05,
        imu_angular_velocities=episode.imu_angular_velocities + 0.003,
    )
    estimates = run(method, biased, [replace(frame, orientation=np.eye(3)) for frame in frames_of(biased)])
    # The gyro's bias alone would move it by 2 cm in this time.
    assert np.linalg.norm(estimates[-1].position - estimates[300].position) < 1e-3


def test_works_without_an_orientation():
    episode = replace(walk(start_at=1.0), imu_orientations_xyzw=None)
    assert largest_error(episode, run("lowest_foot", episode)) < 0.05


@pytest.mark.parametrize("method", BASELINES)
@pytest.mark.parametrize("stream", ["imu", "joint"])
@pytest.mark.parametrize("start", [3.0, 3.2])
def test_bridges_a_short_gap(method, stream, start):
    assert largest_error(walk(), run(method, without(walk(), stream, start, start + 0.2))) < 0.04


def test_a_long_gap_invents_no_motion_and_widens_the_covariance():
    estimates = run("lowest_foot", without(walk(), "imu", 3.0, 6.0))
    assert_sound(estimates)
    gap = int(np.argmax(np.diff([estimate.stamp_ns for estimate in estimates])))
    before, after = estimates[gap : gap + 2]
    assert np.linalg.norm(after.position - before.position) < 0.03
    assert after.pose_covariance[0, 0] > 1.5**2 > 100 * before.pose_covariance[0, 0]
    walked = np.diff(true_positions(walk(), estimates)[0][[gap + 1, -1]], axis=0)
    assert np.linalg.norm(estimates[-1].position - after.position) == pytest.approx(np.linalg.norm(walked), abs=0.02)


def test_covariance_grows_without_support_and_recovers_on_landing():
    episode = walk(start_at=20.0)
    hanging = (episode.joint_stamps_ns > START_NS + 2e9) & (episode.joint_stamps_ns < START_NS + 6e9)
    estimates = run("torque_threshold", replace(episode, joint_efforts=episode.joint_efforts * ~hanging[:, None]))
    assert_sound(estimates)
    pose, twist = (
        np.array([getattr(e, name)[0, 0] for e in estimates]) for name in ("pose_covariance", "twist_covariance")
    )
    assert (np.diff(pose[105:295]) > 0).all()
    assert (np.diff(twist[105:295]) > 0).all()
    assert pose[295] > 1.0
    assert twist[-1] == pytest.approx(twist[95], rel=0.1)


def test_loads_match_the_ground_forces():
    episode, robot = walk(robot=A3_ODD_FRAMES), A3_ODD_FRAMES.build()
    for frame in frames_of(episode)[:50]:
        forces = episode.truth.contact_forces[np.searchsorted(episode.truth.stamps_ns, frame.stamp_ns)]
        loads = foot_loads(robot, frame.joint_positions, frame.joint_efforts, frame.orientation)
        np.testing.assert_allclose(loads, forces / forces.sum(), atol=0.01)


def test_the_load_gate_has_hysteresis():
    gate, contact, seen = LoadGate(touchdown_load=0.4, release_ratio=0.5), np.array([False, False]), []
    for load in (0.3, 0.5, 0.3, 0.1, 0.3):
        contact = gate.contacts(np.array([load, 0.0]), contact)
        seen.append(bool(contact[0]))
    assert seen == [False, True, True, False, False]


def test_a_robot_that_is_set_down_on_both_feet_stands_whatever_the_touchdown_load():
    gate = SetDownGate(touchdown_load=0.9, release_ratio=0.3)
    assert gate.contacts(np.array([0.5, 0.5]), np.array([False, False])).all()


def test_a_robot_that_starts_at_rest_stands_on_both_feet_whatever_the_touchdown_load():
    gate = TorqueThreshold(A3.build(), LoadGate(touchdown_load=0.9, release_ratio=0.3))
    frame = frames_of(walk(1.0, start_at=10.0))[0]
    assert gate.weights(frame, np.eye(3)).tolist() == [1.0, 1.0]


@pytest.mark.parametrize("efforts", [None, np.zeros(12)])
def test_torque_threshold_refuses_when_efforts_never_come(efforts):
    with pytest.raises(FocusError, match="efforts"):
        run("torque_threshold", walk(), [replace(frame, joint_efforts=efforts) for frame in frames_of(walk())])


def test_torque_threshold_bridges_a_lapse_in_the_efforts():
    frames = [replace(f, joint_efforts=None) if i % 100 < 10 else f for i, f in enumerate(frames_of(walk()))]
    assert largest_error(walk(), run("torque_threshold", walk(), frames)) < 0.025


def test_torque_threshold_refuses_a_urdf_without_masses():
    massless = replace(A3, urdf=re.sub(r"<inertial>.*?</inertial>", "", A3.urdf, flags=re.DOTALL))
    with pytest.raises(FocusError, match="masses"):
        make_estimator("torque_threshold", massless.build())


@pytest.mark.parametrize("seed", range(6))
def test_any_weights_noise_and_gaps_leave_the_output_sound(seed):
    rng = np.random.default_rng(seed)

    class RandomWeights:
        def weights(self, frame, rotation):
            return np.clip(rng.uniform(-1, 2, 2), 0, 1)

    episode = walk()
    for stream in rng.choice(["imu", "joint"], 4):
        start = rng.uniform(0, 9)
        episode = without(episode, stream, start, start + rng.exponential(0.5))
    frames = [
        replace(
            frame,
            velocity_delta=frame.velocity_delta + rng.normal(0, 0.2, 3),
            joint_velocities=rng.normal(0, 5, 12),
            orientation=frame.orientation if rng.random() < 0.9 else None,
            skipped=frame.skipped * 1e3,
        )
        for frame in frames_of(episode)
    ]
    estimator = PaperEstimator(A3.build(), RandomWeights(), PAPER_NOISE)
    assert_sound([estimator.step(frame) for frame in frames])
