"""The offline fit: three passes of the estimator over whole recordings.

The first learns as the node does. The second starts from its legs, and feeds a fit of them that starts from nothing.
The third starts from that fit, for what the filter learns. Each result thus has every step in it once.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from focus_odometry.calibration.leg_length import Scale, path_scale
from focus_odometry.calibration.reference_fit import FittedReference, fit_reference
from focus_odometry.calibration.walks import Run, Runner, Walk
from focus_odometry.errors import FocusError
from focus_odometry.estimation.focus.estimator import Update
from focus_odometry.estimation.focus.filter.start import CALIBRATED
from focus_odometry.estimation.focus.self_calibration.self_calibration import SelfCalibration
from focus_odometry.estimation.framing.frame import FRAME_PERIOD
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS

# In seconds.
LEAST_WALKING = 5.0
# The filter's states that go on from one recording to the next, and their deviations at the start of a pass.
LASTING = {name: np.array(CALIBRATED[name][1]) for name in ("gyro_scale_error", "imu_tilt", "sole_tilts")}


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
    given = calibration = given or Calibration()
    runs = []
    for walk in walks:
        runs.append(runner.run(walk, _after_power_up(calibration, calibration.joint_lag)))
        calibration = runs[-1].calibration
    if (walking := FRAME_PERIOD * sum(len(run.leg_misfits) for run in runs)) < LEAST_WALKING:
        raise TooLittleWalking(
            f"The robot moves on its feet for {walking:.0f} s, which shows nothing. Record two minutes of walking."
        )
    calibration = replace(calibration, leg_scale_error=given.leg_scale_error)
    # The legs' zeros would otherwise take up some of their length.
    calibration, _ = _scaled(calibration, *_at_base(walks, runs), runs)

    legs = SelfCalibration(runner.robot, Calibration(peak_effort=calibration.peak_effort), remembered_spans=math.inf)
    calibration, runs = _next_pass(runner, walks, runs, calibration, legs)
    has_efforts = any(frame.mean_efforts is not None and frame.mean_efforts.any() for w in walks for frame in w.frames)
    if findings := legs.conclude():
        fields, sigmas = dict(findings.fields), {**calibration.sigmas, **findings.sigmas}
        if not has_efforts:
            fields |= {name: getattr(given, name) for name in (*TERMS, "peak_effort")}
            sigmas = {name: sigma for name, sigma in sigmas.items() if name not in TERMS}
        calibration = replace(calibration, **fields, sigmas=sigmas)

    calibration, runs = _next_pass(runner, walks, runs, calibration)
    walks_at_base, references = _at_base(walks, runs)
    calibration, scale = _scaled(calibration, walks_at_base, references, runs)
    return Fit(calibration, walks_at_base, runs, references, scale, has_efforts)


def _next_pass(
    runner: Runner, walks: list[Walk], earlier: list[Run], start: Calibration, legs: SelfCalibration | None = None
) -> tuple[Calibration, list[Run]]:
    """`start` with the filter's states found anew. What the estimator makes of the legs meanwhile is not kept."""

    def listen(update: Update) -> None:
        if legs and update.leg_sample:
            legs.add(update.leg_sample, update.due.earlier_efforts, update.legs)
        elif legs:
            legs.interrupt()

    calibration, runs = replace(start, sigmas={**start.sigmas, **LASTING}), []
    for walk, last in zip(walks, earlier, strict=True):
        powered_up = _after_power_up(calibration, _first_lag(last))
        runs.append(runner.run(walk, powered_up, on_update=listen))
        found = runs[-1].calibration
        sigmas = {**start.sigmas, **{name: found.sigmas.get(name, sigma) for name, sigma in LASTING.items()}}
        calibration = replace(start, **{name: getattr(found, name) for name in LASTING}, sigmas=sigmas)
        if legs:
            legs.interrupt()
    lags, weights = np.array([_first_lag(run) for run in runs]), np.array([len(run.leg_misfits) + 1e-9 for run in runs])
    lag = float(np.average(lags, weights=weights))
    spread = math.sqrt(np.average((lags - lag) ** 2, weights=weights))
    sigma = np.hypot(min(float(run.calibration.sigmas.get("joint_lag", math.inf)) for run in runs), spread)
    calibration = _after_power_up(calibration, lag)
    return replace(calibration, sigmas={**calibration.sigmas, "joint_lag": sigma}), runs


def _first_lag(run: Run) -> float:
    return run.drift.first_lag if run.drift else float(run.calibration.joint_lag)


def _after_power_up(calibration: Calibration, joint_lag: float) -> Calibration:
    """Without the filter's states that do not last, nor any certainty of the lag or the legs' length."""
    passing, kept = CALIBRATED.keys() - LASTING.keys(), {"leg_scale_error", "joint_lag"}
    defaults: dict[str, Any] = {name: getattr(Calibration(), name) for name in passing - kept}
    sigmas = {name: sigma for name, sigma in calibration.sigmas.items() if name not in passing}
    return replace(calibration, **defaults, joint_lag=joint_lag, sigmas=sigmas)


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
