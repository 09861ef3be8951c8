"""A faulty reference is named, and a sound one is not."""

import numpy as np
import pytest
import walker
from scipy.spatial.transform import Rotation

from focus_odometry.errors import FocusError
from focus_odometry.evaluation.metrics.accuracy import measure
from focus_odometry.evaluation.metrics.reference_checks import compare_with_reference
from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets, find_clock_offset, shifted
from focus_odometry.recordings.trajectories.trajectory import Trajectory

SECONDS = np.arange(1000) / 50
STAMPS_NS = 20_000_000 * np.arange(1000)


def walk(turn_rate=0.2, stride=1.0):
    heading = turn_rate * SECONDS + 0.1 * np.sin(6 * SECONDS)
    steps = stride * (0.01 + 0.005 * np.sin(SECONDS)) * np.exp(1j * turn_rate * SECONDS)
    path = np.cumsum(steps) + 0.05j * np.sin(3 * SECONDS)
    positions = np.column_stack([path.real, path.imag, 1 + 0.005 * np.sin(6 * SECONDS)])
    return Trajectory(STAMPS_NS, positions, Rotation.from_rotvec(np.outer(heading, (0, 0, 1))).as_quat())


def warnings_of(stamps_ns, positions, orientations, estimate=None):
    return compare_with_reference(estimate or walk(), Trajectory(stamps_ns, positions, orientations))[1]


_, POSITIONS, TURNS = vars(walk()).values()
KEPT = (SECONDS < 2.01) | (SECONDS > 18.97)
FAULTS = {
    "Is the reference in metres?": (STAMPS_NS, POSITIONS / 0.3048, TURNS),
    "follow this robot": (STAMPS_NS, np.ones_like(POSITIONS), TURNS),
    "Is its z axis up?": (STAMPS_NS, POSITIONS[:, [1, 2, 0]], TURNS),
    "z axis down": (STAMPS_NS, POSITIONS * (1, -1, -1), TURNS),
    "with -0.300 s added": (STAMPS_NS + 300_000_000, POSITIONS, TURNS),
    "--reference-clock-offset 5.000": (STAMPS_NS - 5_000_000_000, POSITIONS, TURNS),
    "--reference-offset '0.40 -0.30 0.00'": (
        STAMPS_NS,
        POSITIONS + Rotation.from_quat(TURNS).apply((0.4, -0.3, 0)),
        TURNS,
    ),
    "qx qy qz qw": (STAMPS_NS, POSITIONS, np.roll(TURNS, 1, axis=1)),
    "covers only 3.0 s": (STAMPS_NS[KEPT], POSITIONS[KEPT], TURNS[KEPT]),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_named_once(words):
    (warning,) = warnings_of(*FAULTS[words])
    assert words in warning


def test_y_up_shows_on_a_straight_walk():
    straight = walk(turn_rate=0.0)
    (warning,) = warnings_of(STAMPS_NS, straight.positions[:, [0, 2, 1]] * (1, 1, -1), TURNS, straight)
    assert "z axis up" in warning


@pytest.mark.parametrize("estimate", [walk(), walk(turn_rate=0.18), walk(stride=0.8), walk(turn_rate=0.22, stride=1.1)])
def test_the_odometrys_own_errors_are_not_blamed_on_the_reference(estimate):
    mounted_askew = (Rotation.from_quat(TURNS) * Rotation.from_rotvec((1, 2, 0.5))).as_quat()
    assert not warnings_of(STAMPS_NS, POSITIONS, mounted_askew, estimate)


@pytest.mark.parametrize("turn_rate", [0.0, -0.015])
def test_heading_drift_on_a_straight_walk_is_no_wrong_axis(turn_rate):
    assert not warnings_of(*vars(walk(turn_rate=0.015)).values(), walk(turn_rate))


@pytest.mark.parametrize("seconds", [-5.007, 33.0, 1.7e9])
@pytest.mark.parametrize("markers", [(0.0, 0.0, 0.0), (0.3, 0.1, 0.4)])
def test_offsets_are_found_and_taken_out(seconds, markers):
    base, mount, world = Rotation.from_quat(TURNS), Rotation.from_rotvec((1, 2, 0.5)), Rotation.from_rotvec((0, 0, 2))
    tracked = Trajectory(STAMPS_NS, world.apply(POSITIONS + base.apply(markers)), (world * base * mount).as_quat())
    reference = shifted(Trajectory(*(column[137:900] for column in vars(tracked).values())), -seconds)
    assert find_clock_offset(walk(stride=0.98), reference) == pytest.approx(seconds, abs=0.002)
    for offsets in (ReferenceOffsets(seconds, markers), ReferenceOffsets("auto", "auto")):
        pairs, warnings = compare_with_reference(walk(), reference, offsets)
        assert (measure(pairs).ate < 0.003, warnings) == (True, [])


def test_markers_are_taken_out_of_a_reference_without_orientations():
    positions = POSITIONS + Rotation.from_quat(TURNS).apply((0.5, 0, 0))
    reference = Trajectory(STAMPS_NS, positions, np.eye(4)[np.full(len(positions), 3)])
    assert measure(compare_with_reference(walk(), reference, ReferenceOffsets(markers=(0.5, 0, 0)))[0]).ate < 1e-6


def test_a_clock_that_starts_at_zero_is_named_with_its_offset():
    with pytest.raises(FocusError, match=r"do not overlap.*--reference-clock-offset 1700000000\.000"):
        compare_with_reference(shifted(walk(), 1.7e9), walk())


def test_motion_that_repeats_itself_gives_no_clock_offset():
    path = np.column_stack([0.5 * SECONDS, 0.05 * np.sin(2 * np.pi * SECONDS), np.ones_like(SECONDS)])
    even = Trajectory(STAMPS_NS, path, np.eye(4)[np.full(len(path), 3)])
    with pytest.raises(FocusError, match="does not show the offset"):
        compare_with_reference(even, shifted(even, 100.0), ReferenceOffsets(clock="auto"))


@pytest.mark.parametrize("degrees", [0.0, 14.0, 90.0, 180.0])
@pytest.mark.parametrize("curvature", [0.0, 0.2])
def test_a_reference_in_a_sensors_own_first_axes_is_levelled(degrees, curvature):
    truth = walker.walk(8.0, curvature=curvature, imu_rate=100).truth
    estimate = Trajectory(truth.stamps_ns, truth.positions, truth.orientations_xyzw)
    world, mount = Rotation.from_euler("yz", (degrees, 40), degrees=True), Rotation.from_rotvec((0.3, 2.0, 0.1))
    orientations = (world * Rotation.from_quat(truth.orientations_xyzw) * mount).as_quat()
    reference = Trajectory(truth.stamps_ns + 3 * 10**9, world.apply(truth.positions), orientations)
    pairs, warnings = compare_with_reference(estimate, reference, ReferenceOffsets(-3.0))
    assert np.abs(pairs.estimate.positions - pairs.reference.positions).max() < 1e-6
    assert warnings == [
        f"The reference's orientations show that its world is tilted by {degrees:.0f}°. It was levelled."
    ] * (degrees > 0)


@pytest.mark.parametrize(("degrees", "is_levelled"), [(0.0, False), (45.0, True)])
def test_a_tilt_that_the_estimates_own_errors_could_feign_is_left_alone(degrees, is_levelled):
    """A trot that sways by a few degrees, and whose estimate mistakes some of each roll for a turn."""
    roll, pitch, yaw = 0.05 * np.sin(5 * SECONDS), 0.02 * np.sin(11 * SECONDS), 0.02 * np.sin(3 * SECONDS)
    true, mistaken = (roll, pitch, yaw), (roll, pitch + 0.012 * np.sin(7 * SECONDS), yaw + 0.15 * roll)
    path, world = walk(turn_rate=0.0).positions, Rotation.from_euler("y", degrees, degrees=True)
    estimate = Trajectory(STAMPS_NS, path, Rotation.from_rotvec(np.column_stack(mistaken)).as_quat())
    reference = Trajectory(
        STAMPS_NS, world.apply(path), (world * Rotation.from_rotvec(np.column_stack(true))).as_quat()
    )
    assert (ReferenceOffsets().remove(estimate, reference).positions != reference.positions).any() == is_levelled
