"""A reference whose world is not level, such as a LiDAR odometry's, which starts in the sensor's own axes."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.rotations import levelling
from focus_odometry.evaluation.metrics.alignment import best_yaw
from focus_odometry.evaluation.metrics.association import Pairs
from focus_odometry.recordings.trajectories.trajectory import Trajectory

LEAST_TILT = math.radians(3.0)
"""A gait's sway, and a clock that is a little off, can mimic less."""
LARGEST_MISFIT = 0.4
"""The share of the turning that may be left unexplained."""
LEAST_GAIN = 0.5
"""Levelling must remove this much squared misfit for each unit that it leaves.

The misfit repeats with every step, so it does not average out, and a tilt that explains less may be a part of it.
"""
LEAST_TURN = math.radians(0.5)
"""RMS, about the axis that the body turns about second most."""


def world_turns(pairs: Pairs, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Rotation vectors, in each side's own world. There, two frames on one body turn alike however they are mounted."""
    ours, theirs = (Rotation.from_quat(side.orientations_xyzw) for side in (pairs.estimate, pairs.reference))
    return (ours[ends] * ours[starts].inv()).as_rotvec(), (theirs[ends] * theirs[starts].inv()).as_rotvec()


def levelled(reference: Trajectory, ours: Array, theirs: Array) -> Trajectory:
    """By the one rotation that takes its `world_turns` to the estimate's (Kabsch). Unchanged if none clearly does."""
    if len(ours) < 2 or np.linalg.svd(ours, compute_uv=False)[1] < LEAST_TURN * math.sqrt(len(ours)):
        return reference
    left, _, right = np.linalg.svd(ours.T @ theirs)
    to_ours = left * (1.0, 1.0, np.linalg.det(left @ right)) @ right
    misfit = np.linalg.norm(theirs @ to_ours.T - ours)
    if misfit > LARGEST_MISFIT * np.linalg.norm(ours) or to_ours[2, 2] > math.cos(LEAST_TILT):
        return reference
    yaw = Rotation.from_rotvec((0.0, 0.0, best_yaw(theirs.dot(_LEVEL), ours.dot(_LEVEL))))
    if np.linalg.norm(yaw.apply(theirs) - ours) ** 2 < (1.0 + LEAST_GAIN) * misfit**2:
        return reference
    turn = Rotation.from_matrix(levelling(to_ours[2]))
    orientations = (turn * Rotation.from_quat(reference.orientations_xyzw)).as_quat()
    return Trajectory(reference.stamps_ns, turn.apply(reference.positions), orientations)


# From a vector to its level part, as x + iy.
_LEVEL = np.array((1.0, 1j, 0.0))
