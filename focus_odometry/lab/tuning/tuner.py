"""The same search and the same objective for every candidate."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.paper.baselines import LoadGate
from focus_odometry.estimation.paper.filter import NominalNoise
from focus_odometry.evaluation.metrics import accuracy
from focus_odometry.lab.baselines.coco import CocoNoise, velocity_covariances
from focus_odometry.lab.baselines.pronto import ProntoNoise
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.episodes import Sources, simulated_episode
from focus_odometry.lab.benchmark.filters import gate_weights, run_coco, run_gtsam, run_paper_filter, run_pronto
from focus_odometry.lab.benchmark.learned import LearnedWeights, Models, blends
from focus_odometry.lab.benchmark.settings import GtsamNoise
from focus_odometry.lab.benchmark.suites import TUNING_SUITES
from focus_odometry.lab.tuning.candidates import CANDIDATES, RANGES
from focus_odometry.lab.tuning.search import minimise
from focus_odometry.parallel import parallel_map
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# In metres. Without it, millimetres of standing would count as much as metres of walking.
NEGLIGIBLE_ATE = 0.01


@dataclass(frozen=True)
class Budget:
    episodes: int
    seconds: float
    rounds: int
    population: int


@dataclass(frozen=True)
class Tuned:
    name: str
    values: Array
    cost: float

    def __str__(self) -> str:
        """As the lines of a settings module."""
        candidate, values = CANDIDATES[self.name], iter(self.values)
        lines = [f"# {self.name}: objective {100.0 * self.cost:.2f} cm"]
        for part, kind in (("NOISE", candidate.noise), ("GATE", candidate.gate)):
            if kind is not None:
                arguments = ", ".join(f"{each.name}={next(values):.3g}" for each in fields(kind))
                lines.append(f"{self.name.upper()}_{part} = {kind.__name__}({arguments})")
        return "\n".join(lines)


def tune(names: Sequence[str], budget: Budget, sources: Sources, models: Models, jobs: int | None) -> list[Tuned]:
    tasks = list(itertools.product(TUNING_SUITES, range(budget.episodes)))
    episodes = iter(parallel_map(functools.partial(_episode, budget.seconds, sources), tasks, "episodes", jobs))
    suites = [list(itertools.islice(episodes, budget.episodes)) for _ in TUNING_SUITES]
    return parallel_map(functools.partial(tune_one, suites, budget, models), names, "methods", jobs)


def tune_one(suites: list[list[Episode]], budget: Budget, models: Models, name: str) -> Tuned:
    trials = [[_Trial(name, Case.from_episode(episode), models) for episode in suite] for suite in suites]

    def cost(settings: Array) -> Array:
        """The geometric mean, over the suites, of the mean ATE."""
        ates = [np.mean([trial.ates(settings) for trial in suite], axis=0) for suite in trials]
        return np.asarray(np.exp(np.log(np.add(ates, NEGLIGIBLE_ATE)).mean(axis=0)))

    ranges = np.array([RANGES[value] for value in CANDIDATES[name].value_names])
    return Tuned(name, *minimise(cost, ranges, budget.rounds, budget.population))


def _episode(seconds: float, sources: Sources, task: tuple[str, int]) -> Episode:
    suite, seed = task
    return simulated_episode(suite, "validation", seed, seconds, sources)


class _Trial:
    """One candidate on one episode."""

    def __init__(self, name: str, case: Case, models: Models) -> None:
        self._name, self._case = name, case
        self._learned = LearnedWeights(case, models)

    def ates(self, settings: Array) -> list[float]:
        return [accuracy.absolute_error(accuracy.compare(run, self._case.reference)) for run in self._runs(settings)]

    @functools.cached_property
    def _contact_covariances(self) -> Array:
        return velocity_covariances(self._case.robot, self._case.inputs)

    def _runs(self, settings: Array) -> list[Trajectory]:
        case, candidate = self._case, CANDIDATES[self._name]
        noises, gates = np.hsplit(settings, [len(fields(candidate.noise))])
        if candidate.noise is CocoNoise:
            return run_coco(case, self._contact_covariances, CocoNoise(*noises.T))
        if candidate.noise is ProntoNoise:
            return run_pronto(case, LoadGate(*gates.T), ProntoNoise(*noises.T))
        gate = candidate.gate
        if gate is None:
            weights = self._learned.of(self._name).repeat(len(settings), axis=2)
        elif candidate.noise is GtsamNoise:
            return [run_gtsam(case, gate(*g), GtsamNoise(*n)) for n, g in zip(noises, gates, strict=True)]
        else:
            weights = gate_weights(case, gate(*gates.T))
        return run_paper_filter(case, weights, NominalNoise(*noises.T), blends(self._name))
