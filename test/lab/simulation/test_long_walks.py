"""The routes of the long walks, and the ramp."""

import json
import os

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.dataset import Order, simulate_episode
from focus_odometry.lab.simulation.motions.routes import RAMP_GRADE, ROUTES
from focus_odometry.lab.simulation.policies.published_files import FOLDER_VARIABLE
from focus_odometry.lab.simulation.suites import LONG_WALKS

PUBLISHED = pytest.mark.skipif(not os.environ.get(FOLDER_VARIABLE), reason=f"{FOLDER_VARIABLE} is not set")
ROBOTS = ["long_a3", pytest.param("long_g1", marks=PUBLISHED), pytest.param("long_t1", marks=PUBLISHED)]


def ten_minutes(kind, seed):
    """Where the commands lead, how far they turn in all, and how often they pause."""
    seconds, position, heading, pauses = 0.0, 0j, 0.0, 0
    for command in ROUTES[kind].commands(np.random.default_rng(seed)):
        turn = command.turn_rate * command.seconds
        position += command.velocity * command.seconds * np.exp(1j * (heading + turn / 2)) * np.sinc(turn / 2 / np.pi)
        pauses, heading, seconds = pauses + (command.stands and seconds > 0), heading + turn, seconds + command.seconds
        if seconds > 600:
            return abs(position), abs(heading), pauses


@pytest.mark.parametrize("seed", range(10))
def test_half_travel_far_and_others_turn_one_way_or_pause(seed):
    walks = {kind: ten_minutes(kind, seed) for kind in LONG_WALKS}
    assert 2 * sum(distance > 50 and turn < 2 for distance, turn, _ in walks.values()) >= len(walks)
    assert walks["circle"][1] > 30
    assert walks["roam_pausing"][2] >= 3 > walks["travel"][2]


@pytest.mark.parametrize("suite", ROBOTS)
def test_a_start_at_rest_lasts_as_long_as_its_label_says(suite):
    episode = simulate_episode(Order(suite, "validation", 0, 10))
    speeds = np.linalg.norm(episode.truth.linear_velocities_world, axis=1)
    assert json.loads(episode.labels["rest_seconds"]) == 5
    assert speeds[:500].max() < 0.03
    assert speeds[-100:].mean() > 0.2


@pytest.mark.parametrize("suite", ROBOTS)
def test_a_limping_walk_starts_in_motion_and_favours_one_leg(suite):
    episode = simulate_episode(Order(suite, "validation", 4, 10))
    left, right = (episode.truth.contact_forces > 0).mean(axis=0)
    assert episode.labels["start"] == "mid_walk"
    assert np.linalg.norm(episode.truth.linear_velocities_world[:20], axis=1).mean() > 0.1
    assert abs(left - right) > 0.03


@pytest.mark.parametrize(("seed", "uphill"), [(0, (1, 0)), (1, (0, 1)), (2, (-1, 0))])
def test_the_ramp_is_one_plane_from_the_first_step(seed, uphill):
    episode = simulate_episode(Order("ramp", "validation", seed, 11))
    truth, robot = episode.truth, episode.robot.build()
    order = [episode.joint_names.index(name) for name in robot.joint_names]
    poses = robot.poses(episode.joint_positions[0, order])
    imu = Rotation.from_quat(truth.orientations_xyzw[0]).as_matrix() @ poses.base_rotation.T
    for normal in imu @ poses.foot_rotations[..., 2:]:
        assert -normal[:2, 0] == pytest.approx(RAMP_GRADE * np.array(uphill), abs=0.015)
    moved = truth.positions[-1] - truth.positions[0]
    assert moved[0] > 2
    assert moved[2] == pytest.approx(RAMP_GRADE * moved[:2] @ uphill, abs=0.05)


def test_a_published_robot_is_never_trained_on():
    with pytest.raises(FocusError, match="never trained on"):
        simulate_episode(Order("long_g1", "train", 0, 2))
