"""Running suites on every core."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from focus_odometry.errors import FocusError
from focus_odometry.evaluation.benchmark.episodes import Sources, load_case, require_sources
from focus_odometry.evaluation.benchmark.learned import Models
from focus_odometry.evaluation.benchmark.methods import run_methods
from focus_odometry.evaluation.benchmark.scores import Scores, score
from focus_odometry.evaluation.benchmark.suites import EPISODE_COUNT, METHODS, SUITES, applies
from focus_odometry.evaluation.benchmark.tables import Results
from focus_odometry.parallel import parallel_map


@dataclass(frozen=True)
class Plan:
    suites: Sequence[str]
    methods: Sequence[str] = tuple(METHODS)
    split: str = "test"
    episodes: int = EPISODE_COUNT
    seconds: float | None = None
    """In place of each simulated suite's own length."""
    models: Models = field(default_factory=Models)
    sources: Sources = field(default_factory=Sources)

    def methods_for(self, suite: str) -> list[str]:
        return [method for method in METHODS if method in self.methods and applies(method, SUITES[suite])]


def run_benchmark(plan: Plan, jobs: int | None = None) -> Results:
    suites = [suite for suite in SUITES if suite in plan.suites and plan.methods_for(suite)]
    if not suites:
        raise FocusError("None of these methods runs on these suites. Choose another --method or --suite.")
    require_sources(suites, plan.sources)
    # Every suite's first episode comes early, so that a fault shows early.
    tasks = [
        (suite, seed)
        for seed, suite in itertools.product(range(plan.episodes), suites)
        if seed == 0 or SUITES[suite].seconds is not None
    ]
    results: Results = {suite: {method: [] for method in plan.methods_for(suite)} for suite in suites}
    scored = parallel_map(functools.partial(_score_episode, plan), tasks, "episodes", jobs)
    for (suite, _), methods in zip(tasks, scored, strict=True):
        for method, scores in methods.items():
            results[suite][method].append(scores)
    return results


def _score_episode(plan: Plan, task: tuple[str, int]) -> dict[str, Scores]:
    suite, seed = task
    case = load_case(suite, plan.split, seed, plan.sources, plan.seconds)
    runs = run_methods(case, plan.methods_for(suite), plan.models)
    return {method: score(case, run, SUITES[suite].shape) for method, run in runs.items()}
