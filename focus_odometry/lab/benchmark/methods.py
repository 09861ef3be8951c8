"""Running the chosen methods on one episode."""

from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.methods import Estimator
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.paper import settings as paper_settings
from focus_odometry.estimation.paper.filter import NominalNoise
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.lab.baselines.coco import velocity_covariances
from focus_odometry.lab.baselines.legolas import legolas_positions
from focus_odometry.lab.benchmark import settings
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.filters import (
    Gate,
    gate_weights,
    run_coco,
    run_gtsam,
    run_paper_filter,
    run_pronto,
)
from focus_odometry.lab.benchmark.learned import LearnedWeights, Models, blends
from focus_odometry.lab.benchmark.suites import FOCUS_METHODS
from focus_odometry.recordings.playback import play
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# The methods that use the paper's filter. Those without a gate take their weights from a network.
NOISES = {
    "paper": paper_settings.PAPER_NOISE,
    "torque_threshold": paper_settings.TORQUE_THRESHOLD_NOISE,
    "lowest_foot": paper_settings.LOWEST_FOOT_NOISE,
    "binary_contact": settings.BINARY_CONTACT_NOISE,
    "cut_weights": settings.CUT_WEIGHTS_NOISE,
    "covariance_only": settings.COVARIANCE_ONLY_NOISE,
    "true_weights": settings.TRUE_WEIGHTS_NOISE,
}
GATES: dict[str, Gate] = {
    "torque_threshold": paper_settings.TORQUE_THRESHOLD_GATE,
    "lowest_foot": paper_settings.LOWEST_FOOT_GATE,
    "true_weights": settings.TRUE_WEIGHTS_GATE,
}
WITHHELD: dict[str, tuple[type[ImuSample | JointSample], dict[str, Any]]] = {
    "focus_no_orientation": (ImuSample, {"orientation_xyzw": None}),
    "focus_no_efforts": (JointSample, {"efforts": ()}),
    "focus_remembered_no_efforts": (JointSample, {"efforts": ()}),
}


@dataclass(frozen=True)
class Run:
    trajectory: Trajectory
    estimates: list[Estimate] | None = None
    """Where the twist and the covariances are to be judged too."""


def run_estimator(estimator: Estimator, frames: Iterable[Frame]) -> Run:
    estimates = [estimator.step(frame) for frame in frames]
    return Run(Trajectory.from_estimates(estimates), estimates)


def run_focus(case: Case, method: str, model: Path | None = None) -> Run:
    """The samples go the whole way that they go in the node, less what the method withholds."""
    parameters = case.parameters.updated({"model": str(model)}) if model else case.parameters
    samples = case.samples()
    if method in WITHHELD:
        kind, field = WITHHELD[method]
        samples = ((each._replace(**field) if isinstance(each, kind) else each, time) for each, time in samples)
    odometry = Odometry(parameters, case.urdf)
    estimates = list(play(samples, odometry))
    if odometry.memory:
        odometry.save_memory()
    return Run(Trajectory.from_estimates(estimates), estimates)


def run_methods(case: Case, methods: Collection[str], models: Models) -> dict[str, Run]:
    runs = _run_paper_variants(case, [method for method in methods if method in NOISES], models)
    runs |= {method: run_focus(case, method, models.focus) for method in methods if method in FOCUS_METHODS}
    if "pronto" in methods:
        runs["pronto"] = Run(run_pronto(case, settings.PRONTO_GATE, settings.PRONTO_NOISE)[0])
    if "coco" in methods:
        runs["coco"] = Run(run_coco(case, velocity_covariances(case.robot, case.inputs), settings.COCO_NOISE)[0])
    if "legolas" in methods:
        runs["legolas"] = Run(case.base_trajectory(legolas_positions(case.robot, case.inputs)))
    if "gtsam" in methods:
        if case.foot_loads is None:
            runs["gtsam"] = Run(run_gtsam(case, settings.GTSAM_HEIGHT_GATE, settings.GTSAM_HEIGHT_NOISE))
        else:
            runs["gtsam"] = Run(run_gtsam(case, settings.GTSAM_LOAD_GATE, settings.GTSAM_LOAD_NOISE))
    return runs


def _run_paper_variants(case: Case, methods: list[str], models: Models) -> dict[str, Run]:
    """All that use the paper's filter go through it together."""
    if not methods:
        return {}
    learned = LearnedWeights(case, models)
    weights = [gate_weights(case, GATES[method]) if method in GATES else learned.of(method) for method in methods]
    noise = NominalNoise(*np.transpose([astuple(NOISES[method]) for method in methods]))
    blend = np.array([blends(method) for method in methods])
    trajectories = run_paper_filter(case, np.concatenate(weights, axis=2), noise, blend)
    return dict(zip(methods, map(Run, trajectories), strict=True))
