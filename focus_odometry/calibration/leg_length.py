"""How much too short the estimated path is, by a reference or a tape measure. Nothing in a walk itself shows that."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.calibration.walks import Walk
from focus_odometry.errors import FocusError
from focus_odometry.evaluation.field.tape import LARGEST_ERROR, LEAST_TRAVEL, TAPE_SIGMA, Span
from focus_odometry.evaluation.metrics.alignment import horizontal
from focus_odometry.evaluation.metrics.association import Pairs, associate
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# In seconds: long beside a step, so that sway and noise drop out, and too short for the heading to drift.
CHORD_SECONDS = 4.0
# In metres. Shorter chords are mostly sway.
SHORTEST_CHORD = 0.4
# A chord that is this many times the median misfit off has a jump of the reference in it, or a slip.
OUTLIER = 5.0
# What the scale differs by from one gait to another, as a share.
GAIT_SIGMA = 0.0015
# As a share of the path that is not straight: what else the odometry errs by.
PATH_SIGMA = 0.002


class Scale(NamedTuple):
    factor: float
    """The true length over the estimated one."""
    sigma: float
    error: float
    """The RMS error of the lengths that were compared, as a share of them."""


def path_scale(walks: list[Walk], paths: list[Trajectory]) -> Scale | None:
    """The references must be on the paths' clock, and at the base. None if nothing shows the scale."""
    found = []
    for walk, path in zip(walks, paths, strict=True):
        by_reference = None if walk.reference is None else _by_reference(associate(path, walk.reference))
        by_tape = None if walk.distance is None else _by_tape(walk, walk.distance, path)
        for source, scale in (("reference", by_reference), ("distance", by_tape)):
            if scale and abs(scale.factor - 1.0) > LARGEST_ERROR:
                raise FocusError(
                    f"By its {source}, '{walk.name}' went {scale.factor:.3g} times as far as its legs say, which no "
                    f"error of their length explains. Check that the {source} is of this run and in metres."
                )
            found += [scale] if scale else []
    if not found:
        return None
    factors, sigmas, errors = np.transpose(found)
    weights = np.maximum(sigmas, 1e-5) ** -2.0
    factor, error = (float(np.average(each, weights=weights)) for each in (factors, errors))
    return Scale(factor, math.hypot(weights.sum() ** -0.5, GAIT_SIGMA), error)


def _by_reference(pairs: Pairs) -> Scale | None:
    seconds = pairs.seconds
    ends = np.searchsorted(seconds, seconds + CHORD_SECONDS)
    starts = np.flatnonzero(ends < len(ends))
    starts = starts[seconds[ends[starts]] - seconds[starts] < 2.0 * CHORD_SECONDS]
    paths = map(horizontal, (pairs.estimate, pairs.reference))
    ours, theirs = (np.abs(path[ends[starts]] - path[starts]) for path in paths)
    ours, theirs = ours[ours > SHORTEST_CHORD], theirs[ours > SHORTEST_CHORD]
    # Each chord overlaps its neighbours, so only these many are independent.
    chords = len(ours) * float(np.median(np.diff(seconds))) / CHORD_SECONDS
    if not len(ours) or chords * ours.mean() < LEAST_TRAVEL:
        return None
    misfits = np.abs(theirs - np.median(theirs / ours) * ours)
    kept = misfits <= OUTLIER * np.median(misfits)
    ours, theirs, misfits = ours[kept], theirs[kept], misfits[kept]
    scatter, error = (math.sqrt(np.mean(each**2)) / float(ours.mean()) for each in (misfits, theirs - ours))
    return Scale(float(theirs.sum() / ours.sum()), scatter / math.sqrt(chords), error)


def _by_tape(walk: Walk, distance: float, path: Trajectory) -> Scale:
    if any(frame.skipped for frame in walk.frames[1:]):
        raise FocusError(f"'{walk.name}' has a gap in which the motion is unknown, so a distance is of no use with it.")
    span = Span.of(path)
    chord, length = span.distance, span.length
    if not span.shows_scale(chord):
        raise FocusError(
            f"'{walk.name}' ends {chord:.1f} m from its start after {length:.0f} m, so that distance cannot show the "
            "legs' length. Measure a straight walk of 10 m or more."
        )
    sigma = math.hypot(TAPE_SIGMA, PATH_SIGMA * (length - chord)) / chord
    return Scale(distance / chord, sigma, abs(distance / chord - 1.0))
