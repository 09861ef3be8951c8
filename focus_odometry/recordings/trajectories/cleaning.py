"""From poses as they were recorded to a `Trajectory`: without drop-outs or repeats, and in order."""

from collections.abc import Callable

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# Stamps that go back further than this are another run, not late messages.
LONGEST_DISORDER_NS = 1_000_000_000
# When more of the poses than this contradict one of the same stamp, the stamps cannot be trusted.
MOST_CONFLICTS = 0.1
# A tracker that has lost the body may report the origin. It then jumps this far, in metres and usual steps.
LOST_JUMP = 0.1
LOST_JUMP_STEPS = 10.0
# In metres. No larger number is a position, even in an Earth-centred frame.
FURTHEST_POSITION = 1e8
# A tracker that has lost the body may also repeat its last pose. The step after that is longer than those that follow
# in these seconds, by this factor and by the file's rounding, which is taken to lie between these metres.
HOLD_WINDOW = 0.2
HOLD_JUMP_STEPS = 2.0
ROUNDING = (0.002, 0.01)
# In m/s. No body stops dead from this speed, so one that seems to until the file ends was lost.
FASTEST_STOP = 0.2


def clean_trajectory(raw: Trajectory, place: Callable[[int], str]) -> Trajectory:
    """`place` names a row in messages. Where every quaternion is zero or missing, the orientation is the identity."""
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(raw.orientations_xyzw, axis=1, keepdims=True)
    oriented = np.isfinite(lengths[:, 0]) & (lengths[:, 0] > 0)
    rows = np.flatnonzero((np.abs(raw.positions) < FURTHEST_POSITION).all(axis=1) & (oriented | ~oriented.any()))
    if not len(rows):
        raise FocusError("it has no pose with a finite position.")
    rows = _in_order(raw, rows, place)
    rows = rows[~_lost_at_origin(raw.positions[rows])]
    orientations = raw.orientations_xyzw[rows] / lengths[rows] if oriented.any() else np.eye(4)[np.full(len(rows), 3)]
    return Trajectory(raw.stamps_ns[rows], raw.positions[rows], orientations)


def without_held_poses(trajectory: Trajectory) -> Trajectory:
    """Repeats of a pose are a drop-out if they end with a jump. Those of a body at rest do not."""
    stamps_ns, positions, orientations = trajectory.stamps_ns, trajectory.positions, trajectory.orientations_xyzw
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    repeats = np.r_[False, (steps == 0.0) & ~np.diff(orientations, axis=0).any(axis=1)]
    if not repeats.any() or not steps.any():
        return trajectory
    seconds = (stamps_ns - stamps_ns[0]) * 1e-9

    def speed(rows: Array, window: float) -> Array:
        others = np.column_stack([np.interp(seconds[rows] + window, seconds, column) for column in positions.T])
        return np.asarray(np.linalg.norm(others - positions[rows], axis=1) / abs(window))

    # The rows that differ from the one before. Each is followed by its repeats.
    fresh = np.flatnonzero(~repeats)
    exits, rounding = fresh[1:], np.clip(steps[steps > 0.0].min(), *ROUNDING)
    usual = speed(exits, HOLD_WINDOW) * np.diff(seconds)[exits - 1]
    ends_in_a_jump = steps[exits - 1] > HOLD_JUMP_STEPS * (usual + rounding)
    is_held = np.r_[ends_in_a_jump, speed(fresh[-1:], -HOLD_WINDOW / 2) > FASTEST_STOP]
    kept = ~(repeats & is_held[np.cumsum(~repeats) - 1])
    return Trajectory(stamps_ns[kept], positions[kept], orientations[kept])


def _in_order(raw: Trajectory, rows: Array, place: Callable[[int], str]) -> Array:
    if (np.diff(raw.stamps_ns[rows]) <= 0).all():
        rows = rows[::-1]
    stamps_ns = raw.stamps_ns[rows]
    _, firsts, groups = np.unique(stamps_ns, return_index=True, return_inverse=True)
    conflicts = (raw.positions[rows] != raw.positions[rows[firsts[groups]]]).any(axis=1)
    # A row that only repeats an earlier one does no harm, wherever it stands.
    news = conflicts | (firsts[groups] == np.arange(len(rows)))
    late = news & (np.maximum.accumulate(stamps_ns) - stamps_ns > LONGEST_DISORDER_NS)
    if late.any():
        raise FocusError(f"time jumps back at {place(rows[late][0])}. Keep one run, in order of time.")
    if conflicts.mean() > MOST_CONFLICTS:
        raise FocusError(
            f"{place(rows[conflicts][0])} and {conflicts.sum() - 1} more repeat a time with another position. "
            "Keep one body, and export its stamps with all their digits."
        )
    return np.asarray(rows[firsts])


def _lost_at_origin(positions: Array) -> Array:
    lost: Array = ~np.asarray(positions.any(axis=1))
    seen = positions[~lost]
    if len(seen) < 2 or not lost.any():
        return np.zeros(len(positions), bool)
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    jump = max(LOST_JUMP, LOST_JUMP_STEPS * np.percentile(np.linalg.norm(np.diff(seen, axis=0), axis=1), 90))
    edges = lost[1:] != lost[:-1]
    stretches = np.concatenate([[0], np.cumsum(edges)])
    jumps = np.flatnonzero(edges & (steps > jump))
    return np.asarray(lost & np.isin(stretches, [stretches[jumps], stretches[jumps + 1]]))
