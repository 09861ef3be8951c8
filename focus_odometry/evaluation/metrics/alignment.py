"""Laying an estimate over its reference: a yaw and a translation, never a scale."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.evaluation.metrics.association import Pairs
from focus_odometry.recordings.trajectories.trajectory import Trajectory


def horizontal(trajectory: Trajectory) -> Array:
    """Positions as x + iy, so that a turn about z is a product."""
    return np.asarray(trajectory.positions[:, 0] + 1j * trajectory.positions[:, 1])


def best_yaw(vectors: Array, targets: Array) -> float:
    """The turn that brings complex `vectors` nearest to `targets`, by least squares."""
    return float(np.angle(np.vdot(vectors, targets)))


def align(pairs: Pairs) -> Pairs:
    """Move the estimate to the least horizontal error, and to the reference's first height."""
    estimate, reference = pairs.estimate, pairs.reference
    ours, theirs = horizontal(estimate), horizontal(reference)
    turn = Rotation.from_rotvec((0.0, 0.0, best_yaw(ours - ours.mean(), theirs - theirs.mean())))
    positions = turn.apply(estimate.positions)
    offsets = reference.positions - positions
    positions += (*offsets[:, :2].mean(axis=0), offsets[0, 2])
    orientations = (turn * Rotation.from_quat(estimate.orientations_xyzw)).as_quat()
    return Pairs(Trajectory(estimate.stamps_ns, positions, orientations), reference)


def heading_changes(trajectory: Trajectory) -> Array:
    """How far the body has turned about the vertical since its first pose, whichever way its axes point."""
    rotations = Rotation.from_quat(trajectory.orientations_xyzw)
    change = (rotations * rotations[0].inv()).as_quat()
    return np.asarray(np.unwrap(2.0 * np.arctan2(change[:, 2], change[:, 3])))


def heading_change_degrees(trajectory: Trajectory) -> float:
    """From the first pose to the last, without whole turns."""
    return math.degrees(math.remainder(heading_changes(trajectory)[-1], math.tau))


def first_yaw(pairs: Pairs) -> float:
    """The turn from the estimate's first pose to the reference's, if both give the same body axes."""
    ours, theirs = (Rotation.from_quat(side.orientations_xyzw[0]) for side in (pairs.estimate, pairs.reference))
    *_, z, w = (theirs * ours.inv()).as_quat()
    return 2.0 * math.atan2(z, w)


def errors_since_start(pairs: Pairs, yaw: float | None = None) -> Array:
    """Of x, y, z and heading, in the estimate's axes, with only the first poses aligned. `yaw` replaces `first_yaw`."""
    estimate, reference = pairs.estimate, pairs.reference
    turn = Rotation.from_rotvec((0.0, 0.0, -(first_yaw(pairs) if yaw is None else yaw)))
    errors = estimate.positions - estimate.positions[0] - turn.apply(reference.positions - reference.positions[0])
    return np.column_stack([errors, heading_changes(estimate) - heading_changes(reference)])
