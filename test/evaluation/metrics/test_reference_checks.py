"""A faulty reference is named, and a sound one is not."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.evaluation.metrics.accuracy import compare
from focus_odometry.evaluation.metrics.reference_checks import doubts
from focus_odometry.recordings.trajectories.trajectory import Trajectory

SECONDS = np.arange(1000) / 50
STAMPS_NS = 20_000_000 * np.arange(1000)


def walk(turn_rate=0.2, stride=1.0):
    heading = turn_rate * SECONDS + 0.1 * np.sin(6 * SECONDS)
    steps = stride * (0.01 + 0.005 * np.sin(SECONDS)) * np.exp(1j * turn_rate * SECONDS)
    path = np.cumsum(steps) + 0.05j * np.sin(3 * SECONDS)
    positions = np.column_stack([path.real, path.imag, 1 + 0.005 * np.sin(6 * SECONDS)])
    return Trajectory(STAMPS_NS, positions, Rotation.from_rotvec(np.outer(heading, (0, 0, 1))).as_quat())


def doubts_of(stamps_ns, positions, orientations, estimate=None):
    return doubts(compare(estimate or walk(), Trajectory(stamps_ns, positions, orientations)), SECONDS[-1])


_, POSITIONS, TURNS = vars(walk()).values()
KEPT = (SECONDS < 2.01) | (SECONDS > 18.97)
FAULTS = {
    "Is the reference in metres?": (STAMPS_NS, POSITIONS / 0.3048, TURNS),
    "follow this robot": (STAMPS_NS, np.ones_like(POSITIONS), TURNS),
    "Is its z axis up?": (STAMPS_NS, POSITIONS[:, [1, 2, 0]], TURNS),
    "z axis down": (STAMPS_NS, POSITIONS * (1, -1, -1), TURNS),
    "with -0.30 s added": (STAMPS_NS + 300_000_000, POSITIONS, TURNS),
    "qx qy qz qw": (STAMPS_NS, POSITIONS, np.roll(TURNS, 1, axis=1)),
    "covers only 3.0 s": (STAMPS_NS[KEPT], POSITIONS[KEPT], TURNS[KEPT]),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_named_once(words):
    (doubt,) = doubts_of(*FAULTS[words])
    assert words in doubt


def test_y_up_shows_on_a_straight_walk():
    straight = walk(turn_rate=0.0)
    (doubt,) = doubts_of(STAMPS_NS, straight.positions[:, [0, 2, 1]] * (1, 1, -1), TURNS, straight)
    assert "z axis up" in doubt


@pytest.mark.parametrize("estimate", [walk(), walk(turn_rate=0.18), walk(stride=0.8), walk(turn_rate=0.22, stride=1.1)])
def test_the_odometrys_own_errors_are_not_blamed_on_the_reference(estimate):
    mounted_askew = (Rotation.from_quat(TURNS) * Rotation.from_rotvec((1, 2, 0.5))).as_quat()
    assert not doubts_of(STAMPS_NS, POSITIONS, mounted_askew, estimate)


@pytest.mark.parametrize("turn_rate", [0.0, -0.015])
def test_heading_drift_on_a_straight_walk_is_no_wrong_axis(turn_rate):
    assert not doubts_of(*vars(walk(turn_rate=0.015)).values(), walk(turn_rate))
