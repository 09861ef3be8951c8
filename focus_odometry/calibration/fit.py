"""The offline fit: a few passes of the estimator over whole recordings.

The first finds the lag. The second feeds the fit of the joints. The third starts from that fit, and learns what a
robot's memory would. With a reference or a distance, a last one shows the scale that is left.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from focus_odometry.calibration.joints.joint_fit import JointFit, peak_effort
from focus_odometry.calibration.leg_length import Scale, path_scale
from focus_odometry.calibration.reference_fit import FittedReference, fit_reference
from focus_odometry.calibration.walks import Run, Runner, Walk
from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.kinematics.calibration import LASTING, Calibration

# In seconds.
LEAST_WALKING = 5.0
NOT_ENOUGH_MOTION = "Not enough motion to calibrate by and to check it on. Record two minutes of walking."


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    walks: list[Walk]
    """With their references on the sensors' clock, and at the base."""
    runs: list[Run]
    """The last pass."""
    references: list[FittedReference]
    scale: Scale | None
    has_efforts: bool


class TooLittleWalking(FocusError):
    pass


def fit_calibration(runner: Runner, walks: list[Walk], given: Calibration | None = None) -> Fit:
    """`given` is where it starts. What the walks cannot show at all stays as it is there."""
    given = given or Calibration()
    calibration, runs = _next_pass(runner, walks, [given.joint_lag] * len(walks), given)
    if FRAME_PERIOD * sum(len(run.leg_misfits) for run in runs) < LEAST_WALKING:
        raise TooLittleWalking(NOT_ENOUGH_MOTION)
    # The joints' zeros would otherwise take up some of the legs' length.
    calibration, _ = _scaled(calibration, *_at_base(walks, runs), runs)

    if peak := peak_effort(runner.robot, (frame for walk in walks for frame in walk.frames)):
        joints = JointFit(runner.robot, calibration, peak)
        for walk, run in zip(walks, runs, strict=True):
            runner.run(walk, replace(calibration, joint_lag=_first_lag(run)), joints.add, needs_efforts=True)
            joints.interrupt()
        calibration = joints.applied_to(calibration)

    calibration, runs = _next_pass(runner, walks, list(map(_first_lag, runs)), calibration)
    walks_at_base, references = _at_base(walks, runs)
    scale = path_scale(walks_at_base, [run.path for run in runs])
    if scale:
        # The accelerometer must not undo what is then known far better.
        sigmas = {**calibration.sigmas, "stride_errors": calibration.sigmas["stride_errors"].clip(max=scale.sigma)}
        calibration = replace(calibration, sigmas=sigmas)
        runs = [
            runner.run(walk, replace(calibration, joint_lag=_first_lag(run)))
            for walk, run in zip(walks, runs, strict=True)
        ]
        calibration, scale = _scaled(calibration, walks_at_base, references, runs)
    return Fit(calibration, walks_at_base, runs, references, scale, bool(peak))


def _next_pass(
    runner: Runner, walks: list[Walk], lags: list[float], start: Calibration
) -> tuple[Calibration, list[Run]]:
    """`start` with what the filters learn, averaged over the walks by how well each shows it."""
    # No step counts twice.
    sigmas = {name: sigma for name, sigma in start.sigmas.items() if name not in LASTING}
    start = replace(start, stride_errors=np.zeros(5), sigmas=dict(sigmas))
    runs = [runner.run(walk, replace(start, joint_lag=lag)) for walk, lag in zip(walks, lags, strict=True)]
    found = [replace(run.calibration, joint_lag=_first_lag(run)) for run in runs]
    means: dict[str, Any] = {}
    for name in LASTING:
        values, spreads = np.array([(getattr(each, name), each.sigmas[name]) for each in found]).swapaxes(0, 1)
        means[name] = np.average(values, axis=0, weights=spreads**-2.0)
        scatter = np.average((values - means[name]) ** 2, axis=0, weights=spreads**-2.0)
        sigmas[name] = np.sqrt(spreads.min(axis=0) ** 2 + scatter)
    return replace(start, **means, sigmas=sigmas), runs


def _first_lag(run: Run) -> float:
    return run.drift.first_lag if run.drift else float(run.calibration.joint_lag)


def _at_base(walks: list[Walk], runs: list[Run]) -> tuple[list[Walk], list[FittedReference]]:
    fitted = [
        None if walk.reference is None else fit_reference(walk.name, run.path, walk.reference, walk.offsets)
        for walk, run in zip(walks, runs, strict=True)
    ]
    moved = [
        Walk(walk.name, walk.frames, found.at_base if found else None, distance=walk.distance)
        for walk, found in zip(walks, fitted, strict=True)
    ]
    return moved, [found for found in fitted if found]


def _scaled(
    calibration: Calibration, walks: list[Walk], references: list[FittedReference], runs: list[Run]
) -> tuple[Calibration, Scale | None]:
    scale = path_scale(walks, [run.path for run in runs])
    if scale is None:
        return calibration, None
    error = (1.0 + calibration.leg_scale_error) * scale.factor - 1.0
    sigma = np.hypot(scale.sigma, max((found.scale_sigma for found in references), default=0.0))
    sigmas = {**calibration.sigmas, "leg_scale_error": sigma}
    return replace(calibration, leg_scale_error=error, sigmas=sigmas), scale
