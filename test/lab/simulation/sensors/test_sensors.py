import dataclasses
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.sensors.profiles import TYPICAL, JointErrors, SensorProfile, Timing, random_profile
from focus_odometry.lab.simulation.sensors.sensing import START_NS, sense
from focus_odometry.lab.simulation.sensors.stretch import stretch
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.recordings.episodes.episode import RobotDescription, Truth
from focus_odometry.recordings.episodes.file import load_episode, save_episode

STEP = 0.002


@pytest.fixture(scope="module")
def trace():
    """A tilted body that circles and spins, with one swinging joint: everything in closed form."""
    time = np.arange(5001) * STEP
    circle = np.column_stack([np.cos(2 * time), np.sin(2 * time), 0 * time])
    tilt = Rotation.from_rotvec([0.2, 0, 0])
    rotation = Rotation.from_rotvec(np.outer(time, [0, 0, 1])) * tilt
    quaternions = rotation.as_quat(canonical=True)
    rates = np.tile(tilt.apply([0, 0, 1], inverse=True), (len(time), 1))
    swing = np.sin(3 * time)[:, None]
    truth = Truth(
        np.arange(len(time)) * 2_000_000,
        circle,
        quaternions,
        np.cross([0, 0, 2], circle),
        rates,
        np.ones((len(time), 2)),
        np.zeros((len(time), 2, 3)),
        np.ones((len(time), 2)),
    )
    force = rotation.apply([0, 0, GRAVITY] - 4 * circle, inverse=True)
    robot = RobotDescription("<robot name='é'/>", "base", "imu", "left", "right")
    speed = 3 * np.cos(3 * time)[:, None]
    return Trace(robot, {"motion": "circle"}, truth, force, rates, quaternions, ("knee",), swing, speed, 20 * swing)


def seconds(stamps_ns):
    return (stamps_ns - START_NS) * 1e-9


def test_perfect_sensors_report_the_trace(trace):
    episode = sense(trace, SensorProfile(), np.random.default_rng(0))
    np.testing.assert_allclose(episode.imu_accelerations, trace.imu_acceleration, atol=1e-9)
    np.testing.assert_allclose(episode.joint_positions[:, 0], np.sin(3 * seconds(episode.joint_stamps_ns)), atol=1e-9)
    np.testing.assert_allclose(episode.truth.positions[:, 0], np.cos(2 * seconds(episode.truth.stamps_ns)), atol=1e-9)


def test_typical_sensors_have_the_stated_errors(trace):
    true_axes = dataclasses.replace(TYPICAL.accelerometer, scale=0.0, cross_axis=0.0)
    episode = sense(trace, dataclasses.replace(TYPICAL, accelerometer=true_axes), np.random.default_rng(1))
    errors = episode.imu_accelerations - trace.imu_acceleration
    np.testing.assert_allclose(errors.std(axis=0), np.hypot(0.12, 0.3), rtol=0.05)
    np.testing.assert_allclose(errors.mean(axis=0), json.loads(episode.labels["accelerometer_bias"]), atol=0.006)
    misalignment = (
        Rotation.from_quat(episode.imu_orientations_xyzw) * Rotation.from_quat(trace.imu_orientation_xyzw).inv()
    )
    tilt = np.degrees(np.arccos(misalignment.apply([0, 0, 1])[:, 2]))
    assert 0.1 < tilt.mean() < 1
    assert set(np.diff(episode.imu_stamps_ns)) == {2_000_000}
    assert set(np.diff(episode.joint_stamps_ns)) == {10_000_000}


@pytest.mark.parametrize("refresh_rate", [None, 70.0])
def test_the_labelled_lag_is_the_mean_age_of_a_joint_reading(trace, refresh_rate):
    profile = SensorProfile(joint_timing=Timing(200.0, refresh_rate), joints=JointErrors(lag_range=(0.01, 0.02)))
    episode = sense(trace, profile, np.random.default_rng(2))
    time = seconds(episode.joint_stamps_ns)
    error, speed = episode.joint_positions[:, 0] - np.sin(3 * time), 3 * np.cos(3 * time)
    assert -(error @ speed) / (speed @ speed) == pytest.approx(json.loads(episode.labels["joint_lag"]), abs=3e-4)


def test_play_follows_the_torque(trace):
    episode = sense(trace, SensorProfile(joints=JointErrors(play=0.01)), np.random.default_rng(3))
    exact = np.sin(3 * seconds(episode.joint_stamps_ns))
    lead = ((episode.joint_positions[:, 0] - exact) * np.sign(exact))[np.abs(exact) > 0.1]
    assert np.all((lead > 0.005) & (lead < 0.015))


def test_drag_follows_the_motion(trace):
    episode = sense(trace, SensorProfile(joints=JointErrors(drag=0.01)), np.random.default_rng(3))
    phase = 3 * seconds(episode.joint_stamps_ns)
    lead = (episode.joint_positions[:, 0] - np.sin(phase)) * np.sign(np.cos(phase))
    assert lead[np.abs(np.cos(phase)) > 0.2] == pytest.approx(0.01, abs=1e-4)


def test_random_hardware_gives_clean_streams_of_every_kind(trace):
    rng = np.random.default_rng(4)
    episodes = [sense(trace, random_profile(rng), rng) for _ in range(60)]
    for episode in episodes:
        assert all(np.isfinite(values).all() for values in vars(episode).values() if isinstance(values, np.ndarray))
        assert np.diff(episode.imu_stamps_ns).min() > 0
        assert np.diff(episode.joint_stamps_ns).min() > 0
    assert any(episode.imu_orientations_xyzw is None for episode in episodes)
    assert any(np.diff(episode.joint_stamps_ns).max() > 1e8 for episode in episodes)
    assert any(len(episode.imu_stamps_ns) < 1100 for episode in episodes)


def test_a_stretched_trace_has_the_readings_of_the_slower_motion(trace):
    slow = stretch(trace, 2.5)
    time = slow.truth.stamps_ns * 1e-9
    assert time[-1] == pytest.approx(25)
    circle = np.column_stack([np.cos(0.8 * time), np.sin(0.8 * time), 0 * time])
    force_world = Rotation.from_quat(slow.imu_orientation_xyzw).apply(slow.imu_acceleration)
    np.testing.assert_allclose(slow.truth.positions, circle, atol=1e-5)
    np.testing.assert_allclose(force_world, [0, 0, GRAVITY] - 0.64 * circle, atol=1e-4)
    np.testing.assert_allclose(slow.truth.linear_velocities_world, np.cross([0, 0, 0.8], circle), atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(slow.imu_angular_velocity, axis=1), 0.4)
    np.testing.assert_allclose(slow.joint_velocities[:, 0], 1.2 * np.cos(1.2 * time), atol=1e-4)


@pytest.mark.parametrize("orientation", [TYPICAL.orientation, None])
def test_an_episode_survives_its_file(trace, tmp_path, orientation):
    episode = sense(trace, dataclasses.replace(TYPICAL, orientation=orientation), np.random.default_rng(5))
    save_episode(tmp_path / "episode.npz", episode)
    loaded = load_episode(tmp_path / "episode.npz")
    for saved, read in ((episode, loaded), (episode.truth, loaded.truth)):
        for name, value in vars(saved).items():
            if isinstance(value, np.ndarray):
                assert getattr(read, name).dtype == value.dtype
                np.testing.assert_allclose(getattr(read, name) - value, 0, atol=1e-5)
            elif name != "truth":
                assert getattr(read, name) == value


@pytest.mark.parametrize("content", [b"", b"not an archive", None])
def test_a_file_that_is_no_episode_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "episode.npz").write_bytes(content)
    with pytest.raises(FocusError, match="cannot be read as an episode"):
        load_episode(tmp_path / "episode.npz")
