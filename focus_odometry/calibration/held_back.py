"""Before and after, on the end of each walk, with a calibration that was fitted without those ends."""

import contextlib
import math
from typing import NamedTuple

import numpy as np

from focus_odometry.calibration.fit import fit_calibration
from focus_odometry.calibration.walks import Runner, Walk
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.configured_calibration import configured_calibration, with_calibration
from focus_odometry.evaluation.metrics import accuracy
from focus_odometry.evaluation.metrics.alignment import horizontal
from focus_odometry.evaluation.metrics.association import NoOverlap
from focus_odometry.evaluation.metrics.path_shape import distances_along
from focus_odometry.parameters import Parameters

CLEAR_SHARE = 0.1
"""An error that changes by less than this share may do so by chance."""


class Scores(NamedTuple):
    leg_misfit: float
    """The median by which the trusted leg contradicts the IMU, in m/s. It needs no reference."""
    stride_fit: float
    """The log-likelihood of what the accelerometer shows of the strides, less a constant. Nor does that."""
    height_change: float
    """The largest from a part's start to its end, in metres."""
    path_length: float
    relative_error_percent: float | None


class Comparison(NamedTuple):
    before: Scores
    """From the parameters as they were, and from the new ones."""
    after: Scores

    @property
    def gain(self) -> float:
        """Below 0 the calibration did worse, and above 1 clearly better. A reference, where there is one, decides."""
        before, after = self
        if before.relative_error_percent and after.relative_error_percent:
            return math.log(before.relative_error_percent / after.relative_error_percent) / CLEAR_SHARE
        return math.log(before.leg_misfit / after.leg_misfit) / CLEAR_SHARE + (after.stride_fit - before.stride_fit)


def compare_on_held_back(runner: Runner, walks: list[Walk], parameters: Parameters) -> Comparison:
    """The references must have no offsets left. Each part is run as if the node had just been started."""
    fitted_on, held_back = map(list, zip(*(walk.split() for walk in walks), strict=True))
    given = configured_calibration(parameters, runner.robot)
    found = with_calibration(parameters, fit_calibration(runner, fitted_on, given).calibration)
    return Comparison(
        _scores(runner, held_back, given),
        _scores(runner, held_back, configured_calibration(found, runner.robot)),
    )


def _scores(runner: Runner, walks: list[Walk], start: Calibration | None) -> Scores:
    runs = [runner.run(walk, start) for walk in walks]
    errors = []
    for walk, run in zip(walks, runs, strict=True):
        if walk.reference is not None:
            with contextlib.suppress(NoOverlap):
                pairs = accuracy.compare(run.path, walk.reference)
                errors.append(accuracy.relative_error_percent(pairs, distances_along(horizontal(pairs.reference))))
    known = [error for error in errors if error is not None]
    misfits = np.concatenate([run.leg_misfits for run in runs])
    return Scores(
        float(np.median(misfits)) if len(misfits) else np.nan,
        sum(run.stride_fit for run in runs),
        max((float(run.path.positions[-1, 2] - run.path.positions[0, 2]) for run in runs), key=abs),
        sum(float(distances_along(horizontal(run.path))[-1]) for run in runs),
        float(np.mean(known)) if known else None,
    )
