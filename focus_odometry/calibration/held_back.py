"""Before and after, on the end of each walk, with a calibration that was fitted without those ends."""

import contextlib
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


class Scores(NamedTuple):
    leg_misfit: float
    """The median by which the trusted leg contradicts the IMU, in m/s. It needs no reference."""
    height_change: float
    """The largest from a part's start to its end, in metres."""
    path_length: float
    drift_percent: float | None


class Comparison(NamedTuple):
    as_given: Scores
    """With the legs fixed as the parameters had them."""
    before: Scores
    """From those parameters, learning as the node does."""
    after: Scores
    """From the new parameters, likewise."""


def compare_on_held_back(runner: Runner, walks: list[Walk], parameters: Parameters) -> Comparison:
    """The references must have no offsets left. Each part is run as if the node had just been started."""
    fitted_on, held_back = map(list, zip(*(walk.split() for walk in walks), strict=True))
    given = configured_calibration(parameters, runner.robot)
    found = with_calibration(parameters, fit_calibration(runner, fitted_on, given).calibration)
    return Comparison(
        _scores(runner, held_back, given, calibrates_legs=False),
        _scores(runner, held_back, given),
        _scores(runner, held_back, configured_calibration(found, runner.robot)),
    )


def _scores(runner: Runner, walks: list[Walk], start: Calibration | None, calibrates_legs: bool = True) -> Scores:
    runs = [runner.run(walk, start, calibrates_legs) for walk in walks]
    errors = true_length = 0.0
    for walk, run in zip(walks, runs, strict=True):
        if walk.reference is not None:
            with contextlib.suppress(NoOverlap):
                pairs = accuracy.compare(run.path, walk.reference)
                errors += accuracy.absolute_error(pairs)
                true_length += float(distances_along(horizontal(pairs.reference))[-1])
    misfits = np.concatenate([run.leg_misfits for run in runs])
    return Scores(
        float(np.median(misfits)) if len(misfits) else np.nan,
        max((float(run.path.positions[-1, 2] - run.path.positions[0, 2]) for run in runs), key=abs),
        sum(float(distances_along(horizontal(run.path))[-1]) for run in runs),
        accuracy.percent_of_path(errors, true_length),
    )
