"""The offsets of a reference's clock and markers: finding them from the motion, and taking them out."""

import contextlib
import logging
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import fft
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.evaluation.metrics.alignment import align, best_yaw, horizontal
from focus_odometry.evaluation.metrics.association import FEWEST_PAIRS, NoOverlap, Pairs, associate, covered, resample
from focus_odometry.evaluation.metrics.levelling import levelled, world_turns
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# In seconds. Motion is compared on a grid of this step, as the change over this many steps.
GRID_STEP = 0.02
CHANGE_STEPS = 5
# About 11 hours. The clock is not searched for in a longer trajectory.
LONGEST_GRID = 2_000_000
# An offset counts if the two overlap for this share of the shorter and these seconds, with this share of its motion.
LEAST_OVERLAP = 0.5
SHORTEST_OVERLAP = 2.0
LEAST_MOTION = 0.25
# The best offset must leave less than this share of the misfit of any other, as of one that is a step later.
DISTINCT = 0.6
# In seconds: time enough for a sway or a turn to show, but not for the heading to drift.
STRIDE_SECONDS = 0.5
# In radians. The markers' offset along an axis about which the body turns less than this is taken to be small.
LEAST_TURN = 0.003
MARKER_ROUNDS = 4

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReferenceOffsets:
    """Each may be `auto`, to be found from the motion."""

    clock: float | Literal["auto"] = 0.0
    """Seconds added to the reference's times to bring them to the estimate's clock."""
    markers: tuple[float, ...] | Literal["auto"] = (0.0, 0.0, 0.0)
    """The point that the reference follows, in metres in the base frame."""

    def remove(self, estimate: Trajectory, reference: Trajectory) -> Trajectory:
        """The reference on the estimate's clock, level, and at the base."""
        seconds = find_clock_offset(estimate, reference) if self.clock == "auto" else self.clock
        if seconds is None:
            raise FocusError(
                "The motion does not show the offset of the reference's clock: it is too short, too even, or of "
                "another run. Give --reference-clock-offset in seconds."
            )
        if self.clock == "auto":
            _LOG.warning("Found --reference-clock-offset %.3f", seconds)
        reference = shifted(reference, seconds)
        with contextlib.suppress(NoOverlap):
            pairs = associate(estimate, reference)
            starts, ends = strides(pairs)
            if len(starts):
                # Over a whole step an even gait may turn about one axis only, so half steps count too.
                spans = np.tile(starts, 2), np.concatenate([ends, (starts + ends) // 2])
                reference = levelled(reference, *world_turns(pairs, *spans))
        markers = find_marker_offset(estimate, reference) if self.markers == "auto" else np.array(self.markers)
        if self.markers == "auto":
            _LOG.warning("Found --reference-offset '%.3f %.3f %.3f'", *markers)
        return at_base(estimate, reference, markers) if markers.any() else reference


def shifted(reference: Trajectory, seconds: float) -> Trajectory:
    return Trajectory(reference.stamps_ns + round(seconds * 1e9), reference.positions, reference.orientations_xyzw)


def find_clock_offset(estimate: Trajectory, reference: Trajectory) -> float | None:
    """The seconds to add to the reference's times, however many; None if no offset fits distinctly best.

    Both the horizontal velocity and the speed of turning are tried. The latter is the same wherever the markers sit.
    """
    ours, theirs = _motion(estimate), _motion(reference)
    if ours is None or theirs is None:
        return None
    share, lag = min(
        _best_lag(mine, ours[0], other, theirs[0]) for mine, other in zip(ours[1:], theirs[1:], strict=True)
    )
    return int(estimate.stamps_ns[0] - reference.stamps_ns[0]) * 1e-9 + lag * GRID_STEP if share < DISTINCT else None


def find_marker_offset(estimate: Trajectory, reference: Trajectory) -> Array:
    """In metres in the base frame, by least squares on the strides. Both must be on one clock."""
    pairs = associate(estimate, reference)
    starts, ends = strides(pairs)
    rotations = Rotation.from_quat(pairs.estimate.orientations_xyzw).as_matrix()
    turns = (rotations[ends] - rotations[starts])[:, :2]
    turns = turns[:, 0] + 1j * turns[:, 1]
    ours, theirs = (path[ends] - path[starts] for path in map(horizontal, (pairs.estimate, pairs.reference)))
    # The estimate's own errors of scale and of heading get a column each, so that they are not taken for an offset.
    columns = np.column_stack([turns, ours, 1j * ours])
    prior = np.diag([LEAST_TURN**2 * len(starts)] * 3 + [0.0] * 2)
    offset = np.zeros(3)
    for _ in range(MARKER_ROUNDS):
        left_over = theirs * np.exp(-1j * best_yaw(ours + turns @ offset, theirs)) - ours
        normal, target = (columns.conj().T @ columns).real + prior, (columns.conj().T @ left_over).real
        offset = np.linalg.lstsq(normal, target, rcond=None)[0][:3]
    return offset


def at_base(estimate: Trajectory, reference: Trajectory, markers: Array) -> Trajectory:
    """The reference's body may have any axes: the estimate shows how they sit on the base.

    A reference without orientations is moved along the estimate's, and only where there are any.
    """
    pairs = associate(estimate, reference)
    swing = Rotation.from_quat(pairs.estimate.orientations_xyzw).apply(markers)
    at_markers = Trajectory(
        pairs.estimate.stamps_ns, pairs.estimate.positions + swing, pairs.estimate.orientations_xyzw
    )
    base = Rotation.from_quat(align(Pairs(at_markers, pairs.reference)).estimate.orientations_xyzw)
    if not has_orientations(reference):
        theirs = pairs.reference
        return Trajectory(theirs.stamps_ns, theirs.positions - base.apply(markers), theirs.orientations_xyzw)
    mount = (Rotation.from_quat(pairs.reference.orientations_xyzw).inv() * base).mean()
    base = Rotation.from_quat(reference.orientations_xyzw) * mount
    return Trajectory(reference.stamps_ns, reference.positions - base.apply(markers), reference.orientations_xyzw)


def has_orientations(trajectory: Trajectory) -> bool:
    """A file of positions alone is read with one constant orientation."""
    return bool(np.ptp(trajectory.orientations_xyzw, axis=0).max() > 1e-9)


def strides(pairs: Pairs) -> tuple[Array, Array]:
    """The indices at which each stretch of `STRIDE_SECONDS` starts and ends."""
    ends = np.searchsorted(pairs.seconds, pairs.seconds + STRIDE_SECONDS)
    starts = np.flatnonzero(ends < len(ends))
    return starts, ends[starts]


def _motion(trajectory: Trajectory) -> tuple[Array, Array, Array] | None:
    """On a grid from the first stamp: where it is known, the horizontal displacement, and the angle turned."""
    stamps_ns, step_ns = trajectory.stamps_ns, round(GRID_STEP * 1e9)
    if len(stamps_ns) < FEWEST_PAIRS or not SHORTEST_OVERLAP * 1e9 < np.ptp(stamps_ns) < LONGEST_GRID * step_ns:
        return None
    grid = np.arange(stamps_ns[0], stamps_ns[-1], step_ns)
    seen, even = covered(stamps_ns, grid), resample(trajectory, grid)
    known = seen[CHANGE_STEPS:] & seen[:-CHANGE_STEPS]
    path, quaternions = horizontal(even), even.orientations_xyzw
    cosines = np.abs((quaternions[CHANGE_STEPS:] * quaternions[:-CHANGE_STEPS]).sum(axis=1))
    angles = 2.0 * np.arccos(np.minimum(cosines, 1.0)) * has_orientations(trajectory)
    return known, (path[CHANGE_STEPS:] - path[:-CHANGE_STEPS]) * known, angles * known


def _best_lag(ours: Array, ours_known: Array, theirs: Array, theirs_known: Array) -> tuple[float, float]:
    """The best lag's misfit as a share of the next best one's, and that lag in steps.

    The misfit is one less the normalised cross-correlation of what both know (Padfield, 2012). Its modulus leaves
    the yaw and the scale between the two free.
    """
    size = fft.next_fast_len(len(ours) + len(theirs))

    def correlate(first: Array, second: Array) -> Array:
        return np.asarray(np.roll(fft.ifft(fft.fft(first, size) * fft.fft(second, size).conj()), len(theirs)))

    powers = np.abs(ours) ** 2, np.abs(theirs) ** 2
    overlap = correlate(ours_known * 1.0, theirs_known * 1.0).real
    shared = correlate(powers[0], theirs_known * 1.0).real, correlate(ours_known * 1.0, powers[1]).real
    counts = overlap >= max(LEAST_OVERLAP * min(ours_known.sum(), theirs_known.sum()), SHORTEST_OVERLAP / GRID_STEP)
    counts &= np.minimum(*shared) > max(
        LEAST_MOTION * min(power.sum() for power in powers), 1e-9 * max(map(np.sum, powers))
    )
    if not counts.any():
        return math.inf, 0.0
    misfits = np.full(size, np.inf)
    # The floor keeps rounding errors from choosing among perfect fits.
    misfits[counts] = 1.0 + 1e-6 - np.abs(correlate(ours, theirs))[counts] / np.sqrt(np.multiply(*shared)[counts])
    best = int(np.argmin(misfits))
    before, here, after = misfits.take([best - 1, best, best + 1], mode="wrap")
    if not np.isfinite(before + after):
        return math.inf, 0.0
    is_dip = counts & (misfits <= np.roll(misfits, 1)) & (misfits <= np.roll(misfits, -1))
    is_dip[max(0, best - CHANGE_STEPS) : best + CHANGE_STEPS + 1] = False
    vertex = 0.5 * (before - after) / max(before + after - 2.0 * here, 1e-15)
    return float(here / misfits[is_dip].min(initial=1.0)), best - len(theirs) + float(vertex)
