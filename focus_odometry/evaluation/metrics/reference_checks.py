"""Signs that the metrics describe a fault in the reference rather than in the odometry."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.evaluation.metrics.alignment import align, best_yaw, horizontal
from focus_odometry.evaluation.metrics.association import NoOverlap, Pairs, associate
from focus_odometry.evaluation.metrics.levelling import world_turns
from focus_odometry.evaluation.metrics.reference_offsets import (
    ReferenceOffsets,
    at_base,
    find_clock_offset,
    find_marker_offset,
    has_orientations,
    shifted,
    strides,
)
from focus_odometry.recordings.trajectories.trajectory import Trajectory, drop_outs

# In metres: the least motion from which anything can be told.
LEAST_MOTION = 0.3
# No working odometry is this wrong about the size of a motion; a reference in feet or millimetres is.
WRONG_UNIT_RATIO = 2.5
# A reference that covers less of the estimate's time than this says little about the rest.
LEAST_COVERAGE = 0.5
# A change to the reference explains the error if it leaves less than this share of it, and removes this many metres.
EXPLAINED_SHARE = 0.4
LEAST_EXPLAINED = 0.01
# In seconds. A clock that is off by more is named, even if the error has other causes too.
PLAIN_CLOCK_OFFSET = 0.25
# In metres. Markers nearer to the base than this are not told from the odometry's own errors.
LEAST_MARKER_OFFSET = 0.1
LEAST_TURN = math.radians(2.0)
UP_ADVICE = "Is its z axis up? See --reference-up."


def compare_with_reference(
    estimate: Trajectory, reference: Trajectory, offsets: ReferenceOffsets | None = None
) -> tuple[Pairs, list[str]]:
    """The aligned pairs, once `offsets` are taken out of the reference, and warnings of what is still wrong with it."""
    offsets, recorded = offsets or ReferenceOffsets(), reference
    try:
        reference = offsets.remove(estimate, reference)
        pairs = align(associate(estimate, reference))
    except NoOverlap:
        if (found := find_clock_offset(estimate, recorded)) is None:
            raise
        raise FocusError(f"The estimate and the reference do not overlap in time. {_clock_advice(found)}") from None
    warnings = [_levelling(recorded, reference)]
    if max(np.ptp(side.positions, axis=0).max() for side in (estimate, reference)) > LEAST_MOTION:
        # One fault brings on the signs of others, so only the plainest is named.
        warnings.append(
            _clock(estimate, reference, pairs, offsets)
            or _size(pairs)
            or _up_axis(pairs)
            or _mirror(pairs)
            or _orientations(pairs)
            or _markers(pairs, offsets)
        )
    covered = float(np.diff(pairs.seconds)[~drop_outs(pairs.estimate.stamps_ns)].sum())
    if covered < LEAST_COVERAGE * (seconds := float(np.ptp(estimate.stamps_ns)) * 1e-9):
        warnings += [f"The comparison covers only {covered:.1f} s of the estimate's {seconds:.1f} s."]
    return pairs, list(filter(None, warnings))


def _levelling(recorded: Trajectory, reference: Trajectory) -> str | None:
    before, after = (Rotation.from_quat(each.orientations_xyzw[0]) for each in (recorded, reference))
    degrees = math.degrees((after * before.inv()).magnitude())
    return (
        f"The reference's orientations show that its world is tilted by {degrees:.0f}°. It was levelled."
        if degrees > 1
        else None
    )


def _clock(estimate: Trajectory, reference: Trajectory, pairs: Pairs, offsets: ReferenceOffsets) -> str | None:
    found = None if offsets.clock == "auto" else find_clock_offset(estimate, reference)
    if found is None:
        return None
    if abs(found) > PLAIN_CLOCK_OFFSET or _fits_far_better(associate(estimate, shifted(reference, found)), pairs):
        return _clock_advice(found + float(offsets.clock))
    return None


def _clock_advice(total: float) -> str:
    return (
        f"The motion fits with {total:+.3f} s added to the reference's times. Use --reference-clock-offset {total:.3f}"
    )


def _markers(pairs: Pairs, offsets: ReferenceOffsets) -> str | None:
    if offsets.markers == "auto":
        return None
    found = find_marker_offset(pairs.estimate, pairs.reference)
    moved = Pairs(pairs.estimate, at_base(pairs.estimate, pairs.reference, found))
    if np.linalg.norm(found) < LEAST_MARKER_OFFSET or not _fits_far_better(moved, pairs):
        return None
    x, y, z = found + offsets.markers
    return f"The reference seems to follow a point away from the base. Use --reference-offset '{x:.2f} {y:.2f} {z:.2f}'"


def _fits_far_better(changed: Pairs, pairs: Pairs) -> bool:
    """Stride by stride, so that the estimate's drift does not hide it."""
    misfits = []
    for each in (pairs, changed):
        starts, ends = strides(each)
        if not len(starts):
            return False
        misfits.append(
            _misfit(*(path[ends] - path[starts] for path in map(horizontal, (each.estimate, each.reference))))
        )
    return _is_explained(*misfits)


def _size(pairs: Pairs) -> str | None:
    ours, theirs = (np.linalg.norm(np.ptp(side.positions, axis=0)) for side in (pairs.estimate, pairs.reference))
    spans = f"The reference spans {theirs:.4g} and the estimate {ours:.4g} m."
    if theirs > WRONG_UNIT_RATIO * ours:
        return f"{spans} Is the reference in metres?"
    return f"{spans} Does the reference follow this robot, in metres?" if ours > WRONG_UNIT_RATIO * theirs else None


def _up_axis(pairs: Pairs) -> str | None:
    ours, theirs = (np.ptp(side.positions, axis=0) for side in (pairs.estimate, pairs.reference))
    if theirs[2] > LEAST_MOTION + 2 * ours[2] and theirs[2] > 2 * theirs[:2].min():
        return f"The reference climbs {theirs[2]:.2f} m and the estimate {ours[2]:.2f} m. {UP_ADVICE}"
    # On a straight walk, the sideways sway is all that shows in the wrong axis.
    swapped = pairs.reference.positions[:, 2]
    for kept in pairs.reference.positions[:, :2].T:
        if any(_explains(pairs, kept + side * swapped) for side in (1j, -1j)):
            return f"The reference fits far better with its z axis taken as horizontal. {UP_ADVICE}"
    return None


def _mirror(pairs: Pairs) -> str | None:
    if _explains(pairs, horizontal(pairs.reference).conj()):
        return "The reference fits far better as its mirror image. Is its z axis down (NED), or is it left-handed?"
    return None


def _orientations(pairs: Pairs) -> str | None:
    starts, ends = strides(pairs)
    if not len(starts) or not has_orientations(pairs.reference):
        return None
    ours, theirs = world_turns(pairs, starts, ends)
    turn, difference = (np.median(np.linalg.norm(each, axis=1)) for each in (ours, ours - theirs))
    if turn > LEAST_TURN and difference > turn:
        return "The reference turns unlike the estimate, which spoils the relative error. Is its order qx qy qz qw?"
    return None


def _explains(pairs: Pairs, changed_reference: Array) -> bool:
    """The strides must fit better too: heading drift alone can bend a straight walk either way."""
    ours, theirs, (starts, ends) = horizontal(pairs.estimate), horizontal(pairs.reference), strides(pairs)
    if not len(starts) or not _is_explained(_misfit(ours, theirs), _misfit(ours, changed_reference)):
        return False
    ours, theirs, changed = (path[ends] - path[starts] for path in (ours, theirs, changed_reference))
    return _misfit(ours, changed) < _misfit(ours, theirs)


def _is_explained(error: float, left_over: float) -> bool:
    return left_over < min(EXPLAINED_SHARE * error, error - LEAST_EXPLAINED)


def _misfit(ours: Array, theirs: Array) -> float:
    """The RMS distance of two complex paths after the best turn and shift."""
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    return float(np.std(ours * np.exp(1j * best_yaw(ours, theirs)) - theirs))
