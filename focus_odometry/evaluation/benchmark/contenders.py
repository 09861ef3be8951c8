"""Running the chosen methods on one episode."""

from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation import paper_settings
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.methods import Estimator, make_estimator
from focus_odometry.estimation.paper_filter import NominalNoise
from focus_odometry.evaluation.benchmark import settings
from focus_odometry.evaluation.benchmark.case import Case
from focus_odometry.evaluation.benchmark.filters import Gate, gate_weights, network_weights, run_gtsam, run_paper_filter
from focus_odometry.recordings.trajectory import Trajectory
from focus_odometry.resources import resource_path

WEIGHT_CUT = 0.5
GATED: dict[str, tuple[Gate, NominalNoise]] = {
    "torque_threshold": (paper_settings.TORQUE_THRESHOLD_GATE, paper_settings.TORQUE_THRESHOLD_NOISE),
    "lowest_foot": (paper_settings.LOWEST_FOOT_GATE, paper_settings.LOWEST_FOOT_NOISE),
    "true_weights": (settings.TRUE_WEIGHTS_GATE, settings.TRUE_WEIGHTS_NOISE),
}
LEARNED = ("paper", "binary_contact", "cut_weights", "covariance_only")


@dataclass(frozen=True)
class Models:
    """Files to run in place of the shipped networks."""

    focus: Path | None = None
    paper: Path | None = None
    contact: Path | None = None


@dataclass(frozen=True)
class Run:
    trajectory: Trajectory
    estimates: list[Estimate] | None = None
    """Where the twist and the covariances are to be judged too."""


def run_estimator(estimator: Estimator, frames: Iterable[Frame]) -> Run:
    estimates = [estimator.step(frame) for frame in frames]
    columns = zip(*((each.stamp_ns, each.position, each.orientation_xyzw) for each in estimates), strict=True)
    return Run(Trajectory(*map(np.array, columns)), estimates)


def run_methods(case: Case, methods: Collection[str], models: Models) -> dict[str, Run]:
    runs = _run_paper_variants(case, [method for method in methods if method in (*GATED, *LEARNED)], models)
    if "focus" in methods:
        runs["focus"] = run_estimator(make_estimator("focus", case.robot, models.focus), case.frames)
    if "focus_no_orientation" in methods:
        frames = (replace(frame, orientation=None) for frame in case.frames)
        runs["focus_no_orientation"] = run_estimator(make_estimator("focus", case.robot, models.focus), frames)
    if "gtsam" in methods:
        if case.foot_loads is None:
            runs["gtsam"] = Run(run_gtsam(case, settings.GTSAM_HEIGHT_GATE, settings.GTSAM_HEIGHT_NOISE))
        else:
            runs["gtsam"] = Run(run_gtsam(case, settings.GTSAM_LOAD_GATE, settings.GTSAM_LOAD_NOISE))
    return runs


def _run_paper_variants(case: Case, methods: list[str], models: Models) -> dict[str, Run]:
    """All that use the paper's filter go through it together, and each network runs once."""

    @cache
    def learned(model: Path | None) -> Array:
        return network_weights(case, model)

    def weights(method: str) -> Array:
        if method in GATED:
            return gate_weights(case, GATED[method][0])
        if method == "binary_contact":
            return learned(models.contact or resource_path("models/contact.onnx")) > WEIGHT_CUT
        return learned(models.paper) > WEIGHT_CUT if method == "cut_weights" else learned(models.paper)

    if not methods:
        return {}
    noises = [astuple(GATED[method][1] if method in GATED else paper_settings.PAPER_NOISE) for method in methods]
    trajectories = run_paper_filter(
        case,
        np.concatenate([weights(method) for method in methods], axis=2, dtype=float),
        NominalNoise(*np.transpose(noises)),
        blend=np.array(methods) != "covariance_only",
    )
    return dict(zip(methods, map(Run, trajectories), strict=True))
