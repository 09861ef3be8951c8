"""Recordings of the simulated robot: that they are consistent, repeatable, and what their names say."""

import dataclasses

import numpy as np
import pytest
from click.testing import CliRunner
from rosbags.highlevel import AnyReader
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

from focus_odometry.cli import motions, simulate
from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation import scenarios
from focus_odometry.lab.simulation.contact_measures import measure_contacts
from focus_odometry.lab.simulation.motions.clips import KINDS, Clip, random_clip
from focus_odometry.lab.simulation.policies.controller import (
    STYLES,
    TEST_CONTROLLER,
    TRAINING_CONTROLLERS,
    shipped_policy,
)
from focus_odometry.lab.simulation.recorder import Take, perform
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.suites import MIXED, MIXED_SHARES, MOTION_SUITES, kind_of
from focus_odometry.lab.simulation.world.body import A3, random_body
from focus_odometry.lab.simulation.world.model import random_physics
from focus_odometry.recordings.episodes.file import load_episode

# What each motion must show in its contacts, as (least, most).
GROUNDED = {"longest_flight": (0, 0.04)}
PROOFS = {
    "walk": GROUNDED | {"speed": (0.2, 1.4), "slip": (0, 1.5), "scrapes": (0, 40)},
    "shuffle": GROUNDED | {"speed": (0.03, 0.3)},
    "march": GROUNDED | {"speed": (0, 0.6)},
    "stamp": GROUNDED | {"peak_load": (2, 9)},
    "skim": GROUNDED | {"speed": (0.1, 1)},
    "heel_toe": GROUNDED | {"heel_share": (0.08, 1), "toe_share": (0.1, 1)},
    "toe_drag": GROUNDED | {"scrapes": (60, 2000)},
    "run": {"flight_share": (0.12, 0.5), "speed": (0.9, 2.3)},
    "ramps": GROUNDED | {"climb": (0.2, 3)},
    "stairs": GROUNDED | {"climb": (0.3, 3)},
    "stand": {"speed": (0, 0.002), "longest_on_one_foot": (0, 0), "slip": (0, 0)},
    "sway": {"speed": (0.02, 0.2), "longest_on_one_foot": (0, 0.3)},
    "jump": {"longest_flight": (0.15, 0.45), "speed": (0, 0.15)},
    "hop": {"flight_share": (0.15, 0.5), "speed": (0.15, 0.8)},
    "one_leg": GROUNDED | {"longest_on_one_foot": (1.8, 6.5)},
    "kick": GROUNDED | {"longest_on_one_foot": (0.65, 1.3)},
    "pivot": GROUNDED | {"heel_share": (0.05, 1), "toe_share": (0.05, 1)},
    "dance": {"speed": (0.05, 0.3), "longest_on_one_foot": (0.25, 0.7)},
    "travelling_dance": {"speed": (0.25, 0.7)},
    "slipping": {"slip": (1.5, 30)},
}


def take_of(body):
    physics = random_physics(np.random.default_rng(0), round(0.002 * body.time_scale, 7), friction=1.0)
    return Take(Clip("heel_toe", 0), body, STYLES["stiff"].gains, dataclasses.replace(physics, contact_time=0.006))


@pytest.fixture(scope="module", params=["a3", 0, 1, 3])
def walk(request):
    body = A3 if request.param == "a3" else random_body(np.random.default_rng(request.param))
    return perform(take_of(body), shipped_policy("stiff"), 5, {}, np.random.default_rng(0))


def test_every_motion_has_a_proof_and_is_in_the_training_mix():
    assert set(MOTION_SUITES) <= set(PROOFS)
    assert set(KINDS) <= set(MIXED_SHARES)


@pytest.mark.parametrize("suite", PROOFS)
def test_a_motion_is_what_its_name_says(suite):
    measures = measure_contacts(record(suite, "test", 0, 12).truth)
    for name, (least, most) in PROOFS[suite].items():
        assert least <= abs(getattr(measures, name)) <= most, name


def imu_path(trace):
    """From the base's truth and the URDF alone."""
    robot = trace.robot.build()
    mount = robot.poses(np.zeros(len(robot.joint_names)))
    rotations = Rotation.from_quat(trace.truth.orientations_xyzw) * Rotation.from_matrix(mount.base_rotation).inv()
    return trace.truth.positions - rotations.apply(mount.base_position), rotations


def test_the_imu_readings_integrate_to_the_true_path(walk):
    positions, rotations = imu_path(walk)
    times = walk.truth.stamps_ns * 1e-9
    assert (rotations.inv() * Rotation.from_quat(walk.imu_orientation_xyzw)).magnitude().max() < 1e-6
    turns = cumulative_trapezoid(walk.imu_angular_velocity, times, axis=0)
    assert np.cumsum((rotations[:-1].inv() * rotations[1:]).as_rotvec(), axis=0) == pytest.approx(turns, abs=0.005)
    accelerations = rotations.apply(walk.imu_acceleration) - [0, 0, GRAVITY]
    velocities = np.gradient(positions, times, axis=0)
    gained = cumulative_trapezoid(accelerations, times, axis=0)
    assert gained[:-1] == pytest.approx(velocities[1:-1] - velocities[0], abs=0.03)


def test_the_urdf_puts_each_contact_point_on_the_floor(walk):
    robot, (positions, rotations) = walk.robot.build(), imu_path(walk)
    order = [walk.joint_names.index(name) for name in robot.joint_names]
    for row, foot in np.argwhere(walk.truth.contact_forces > 0)[::50]:
        poses = robot.poses(walk.joint_positions[row, order])
        point = poses.foot_positions[foot] + poses.foot_rotations[foot] @ walk.truth.contact_points[row, foot]
        assert abs(positions[row, 2] + rotations[int(row)].apply(point)[2]) < 0.003


def test_the_ground_alone_carries_the_robot(walk):
    # The payload is not in the URDF.
    assert walk.truth.contact_forces.sum(axis=1).mean() == pytest.approx(walk.robot.build().mass * GRAVITY, rel=0.09)


def test_the_crane_lifts_the_robot_and_sets_it_down():
    seed = next(seed for seed in range(1000) if kind_of(MIXED, "train", seed) == "crane")
    truth = record(MIXED, "train", seed, 20).truth
    measures, hanging = measure_contacts(truth), ~truth.contact_forces.any(axis=1)
    assert measures.longest_flight > 2
    assert not hanging[np.argmax(truth.positions[:, 2]) :].all()


def test_a_seed_gives_one_recording():
    first, again, other = (record(MIXED, "train", seed, 2) for seed in (5, 5, 6))
    assert np.array_equal(first.imu_acceleration, again.imu_acceleration)
    assert first.labels == again.labels != other.labels


def test_the_splits_share_no_clip_and_the_test_controller_is_kept_apart():
    rng = np.random.default_rng(0)
    train, validation, test = (
        {random_clip("walk", split, rng) for _ in range(2000)} for split in ("train", "validation", "test")
    )
    assert not (train & validation or train & test or validation & test)
    for split, expected in (("validation", set(TRAINING_CONTROLLERS)), ("test", {TEST_CONTROLLER})):
        assert {record("standing", split, seed, 0.1).labels["controller"] for seed in range(14)} == expected
    assert len({shipped_policy(name).weights[0].tobytes() for name in STYLES}) == len(STYLES)


def test_a_fall_is_counted_and_the_episode_is_still_whole(monkeypatch):
    shoves = [50.0, 0.0]

    def shoved(take, *rest):
        return perform(dataclasses.replace(take, shove=shoves.pop(0)), *rest)

    monkeypatch.setattr(scenarios, "perform", shoved)
    monkeypatch.setattr("focus_odometry.lab.simulation.world.disturbances.SHOVE_INTERVAL", 0.5)
    trace = record("standing", "test", 0, 3)
    assert trace.labels["falls"] == "1"
    assert trace.truth.stamps_ns[-1] == 3 * 10**9


def test_a_late_fall_is_kept_only_where_the_take_allows_it():
    def on_ice(**changes):
        take = take_of(A3)
        take = dataclasses.replace(take, physics=dataclasses.replace(take.physics, friction=0.01), **changes)
        return perform(take, shipped_policy("stiff"), 20, {}, np.random.default_rng(0))

    assert on_ice() is None
    assert 1 < on_ice(shortest=1.0).truth.stamps_ns[-1] * 1e-9 < 20


def test_a_robot_that_always_falls_is_an_error(monkeypatch):
    monkeypatch.setattr(scenarios, "perform", lambda *_: None)
    with pytest.raises(FocusError, match="fell in each"):
        record("walking", "test", 0, 3)


def run(command, *arguments):
    return CliRunner().invoke(command, [str(argument) for argument in arguments], catch_exceptions=False)


def test_simulate_adds_only_what_a_folder_lacks(tmp_path):
    run(simulate.command, "--output", tmp_path, "--seconds", 2)
    (first,) = tmp_path.iterdir()
    written = first.stat().st_mtime_ns
    run(simulate.command, "--output", tmp_path, "--seconds", 2, "--hours", 6 / 3600, "--jobs", 2)
    assert first.stat().st_mtime_ns == written
    episodes = [load_episode(path) for path in tmp_path.iterdir()]
    assert len({episode.labels["clip"] for episode in episodes}) == 3
    for episode in episodes:
        assert np.ptp(episode.truth.stamps_ns) * 1e-9 == pytest.approx(2, abs=0.02)


def test_simulate_writes_a_bag_with_ground_truth(tmp_path):
    run(simulate.command, "--output", tmp_path, "--seconds", 2, "--suite", "walking", "--bags")
    with AnyReader(list(tmp_path.iterdir())) as bag:
        assert bag.topics["/ground_truth"].msgcount == 201
        assert len(bag.topics) == 3


@pytest.mark.parametrize("hours", ["nan", "400"])
def test_simulate_refuses_too_many_episodes(tmp_path, hours):
    with pytest.raises(FocusError, match="100000 episodes"):
        run(simulate.command, "--output", tmp_path, "--seconds", 2, "--hours", hours)


def test_motions_prints_a_row_for_each_suite():
    table = run(motions.command, "--suite", "stand", "--episodes", 1, "--seconds", 2).output
    assert "| `stand` | 0.00 | 0.0 | 0% |" in table
    assert "| 0 of 1 |" in table
