"""Signs that the metrics describe a fault in the reference rather than in the odometry."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.evaluation.metrics.alignment import best_yaw, horizontal
from focus_odometry.evaluation.metrics.association import Pairs, drop_outs

# In metres: the least motion from which anything can be told.
TELLING_MOTION = 0.3
# No working odometry is this wrong about the size of a motion; a reference in feet or millimetres is.
WRONG_UNIT_RATIO = 2.5
# A reference that covers less of the estimate's time than this says little about the rest.
LEAST_COVERAGE = 0.5
# A change to the reference explains the error if it leaves less than this share of it, and removes this many metres.
EXPLAINED_SHARE = 0.4
LEAST_EXPLAINED = 0.01
# In seconds: the clock offsets that are tried, and on at most how many poses.
CLOCK_OFFSETS = np.linspace(-3.0, 3.0, 301)
MOST_FITTED = 3000
# Time enough for a sway or a turn to show, but not for the heading to drift.
STRIDE_SECONDS = 0.5
TELLING_TURN = math.radians(2.0)


def doubts(pairs: Pairs, estimate_seconds: float) -> list[str]:
    """`pairs` are aligned. One fault brings on the signs of others, so only the plainest is named."""
    found = []
    if max(np.ptp(side.positions, axis=0).max() for side in (pairs.estimate, pairs.reference)) > TELLING_MOTION:
        signs = (sign(pairs) for sign in (_size, _up_axis, _mirror, _clock, _orientations))
        found += [next(filter(None, signs), "")]
    covered = float(np.diff(pairs.seconds)[~drop_outs(pairs.estimate.stamps_ns)].sum())
    if covered < LEAST_COVERAGE * estimate_seconds:
        found += [f"The comparison covers only {covered:.1f} s of the estimate's {estimate_seconds:.1f} s."]
    return list(filter(None, found))


def _size(pairs: Pairs) -> str | None:
    ours, theirs = (np.linalg.norm(np.ptp(side.positions, axis=0)) for side in (pairs.estimate, pairs.reference))
    spans = f"The reference spans {theirs:.4g} and the estimate {ours:.4g} m."
    if theirs > WRONG_UNIT_RATIO * ours:
        return f"{spans} Is the reference in metres?"
    return f"{spans} Does the reference follow this robot, in metres?" if ours > WRONG_UNIT_RATIO * theirs else None


def _up_axis(pairs: Pairs) -> str | None:
    ours, theirs = (np.ptp(side.positions, axis=0) for side in (pairs.estimate, pairs.reference))
    if theirs[2] > TELLING_MOTION + 2 * ours[2] and theirs[2] > 2 * theirs[:2].min():
        return f"The reference climbs {theirs[2]:.2f} m and the estimate {ours[2]:.2f} m. Is its z axis up?"
    # On a straight walk, the sideways sway is all that shows in the wrong axis.
    swapped = pairs.reference.positions[:, 2]
    for kept in pairs.reference.positions[:, :2].T:
        if any(_explains(pairs, kept + side * swapped) for side in (1j, -1j)):
            return "The reference fits far better with its z axis taken as horizontal. Is its z axis up?"
    return None


def _mirror(pairs: Pairs) -> str | None:
    if _explains(pairs, horizontal(pairs.reference).conj()):
        return "The reference fits far better as its mirror image. Is its z axis down (NED), or is it left-handed?"
    return None


def _clock(pairs: Pairs) -> str | None:
    seconds, theirs = pairs.seconds, horizontal(pairs.reference)
    inner = np.flatnonzero((seconds > CLOCK_OFFSETS[-1]) & (seconds < seconds[-1] + CLOCK_OFFSETS[0]))
    if not len(inner) or np.ptp(seconds[inner]) < CLOCK_OFFSETS[-1]:
        return None
    inner = inner[:: math.ceil(len(inner) / MOST_FITTED)]
    ours = horizontal(pairs.estimate)[inner]
    misfits = [_misfit(ours, np.interp(seconds[inner] + offset, seconds, theirs)) for offset in CLOCK_OFFSETS]
    if _is_explained(_misfit(ours, theirs[inner]), min(misfits)):
        offset = CLOCK_OFFSETS[np.argmin(misfits)]
        return f"The reference fits far better with {-offset:+.2f} s added to its times. Is it on the bag's clock?"
    return None


def _orientations(pairs: Pairs) -> str | None:
    """Seen from the world, two frames on one body turn alike however they are mounted."""
    starts, ends = _strides(pairs)
    if not len(starts) or np.ptp(pairs.reference.orientations_xyzw, axis=0).max() < 1e-9:
        return None
    rotations = (Rotation.from_quat(side.orientations_xyzw) for side in (pairs.estimate, pairs.reference))
    ours, theirs = ((each[ends] * each[starts].inv()).as_rotvec() for each in rotations)
    turn, difference = (np.median(np.linalg.norm(each, axis=1)) for each in (ours, ours - theirs))
    if turn > TELLING_TURN and difference > turn:
        return "The reference turns unlike the estimate, which spoils the relative error. Is its order qx qy qz qw?"
    return None


def _explains(pairs: Pairs, changed_reference: Array) -> bool:
    """The strides must fit better too: heading drift alone can bend a straight walk either way."""
    ours, theirs, (starts, ends) = horizontal(pairs.estimate), horizontal(pairs.reference), _strides(pairs)
    if not len(starts) or not _is_explained(_misfit(ours, theirs), _misfit(ours, changed_reference)):
        return False
    ours, theirs, changed = (path[ends] - path[starts] for path in (ours, theirs, changed_reference))
    return _misfit(ours, changed) < _misfit(ours, theirs)


def _strides(pairs: Pairs) -> tuple[Array, Array]:
    """The indices at which each stretch of `STRIDE_SECONDS` starts and ends."""
    ends = np.searchsorted(pairs.seconds, pairs.seconds + STRIDE_SECONDS)
    starts = np.flatnonzero(ends < len(ends))
    return starts, ends[starts]


def _is_explained(error: float, left_over: float) -> bool:
    return left_over < min(EXPLAINED_SHARE * error, error - LEAST_EXPLAINED)


def _misfit(ours: Array, theirs: Array) -> float:
    """The RMS distance of two complex paths after the best turn and shift."""
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    return float(np.std(ours * np.exp(1j * best_yaw(ours, theirs)) - theirs))
