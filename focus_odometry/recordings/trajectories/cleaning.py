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
