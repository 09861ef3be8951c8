"""Running suites on every core."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from focus_odometry.calibration.fit import TooLittleWalking
from focus_odometry.errors import FocusError
from focus_odometry.lab.benchmark.calibrated import AFTER_ANOTHER_WALK, WALK_SECONDS, run_after
from focus_odometry.lab.benchmark.episodes import Sources, load_case, require_sources, simulated_episode
from focus_odometry.lab.benchmark.learned import Models
from focus_odometry.lab.benchmark.methods import run_methods
from focus_odometry.lab.benchmark.score_files import Results, Scores
from focus_odometry.lab.benchmark.scores import lost_poses, score
from focus_odometry.lab.benchmark.suites import FOCUS_METHODS, METHODS, SUITES, applies
from focus_odometry.lab.simulation import suites as simulated
from focus_odometry.parallel import parallel_map
from focus_odometry.recordings.playback import Refusal


@dataclass(frozen=True)
class Plan:
    suites: Sequence[str]
    methods: Sequence[str] = tuple(METHODS)
    split: str = "test"
    episodes: int | None = None
    seconds: float | None = None
    """These two replace each simulated suite's own."""
    models: Models = field(default_factory=Models)
    sources: Sources = field(default_factory=Sources)

    def methods_for(self, suite: str) -> list[str]:
        return [method for method in METHODS if method in self.methods and applies(method, SUITES[suite])]

    def episodes_of(self, suite: str) -> int:
        return self.episodes if self.episodes and SUITES[suite].seconds else SUITES[suite].episodes


def run_benchmark(plan: Plan, jobs: int | None = None) -> Results:
    suites = [suite for suite in SUITES if suite in plan.suites and plan.methods_for(suite)]
    if not suites:
        raise FocusError("None of these methods runs on these suites. Choose another --method or --suite.")
    require_sources(suites, plan.sources)
    tasks = sorted(((suite, seed) for suite in suites for seed in range(plan.episodes_of(suite))), key=task_order)
    results: Results = {suite: {method: [] for method in plan.methods_for(suite)} for suite in suites}
    scored = parallel_map(functools.partial(_score_episode, plan), tasks, "episodes", jobs)
    for (suite, _), methods in zip(tasks, scored, strict=True):
        for method, scores in methods.items():
            results[suite][method].append(scores)
    return results


def task_order(task: tuple[str, int]) -> tuple[int, str]:
    """Every suite's first episode comes early, so that a fault shows early. Those of one walk follow each other."""
    suite, seed = task
    return seed, (suite in simulated.SUITES and simulated.SUITES[suite].walks_of) or suite


def _score_episode(plan: Plan, task: tuple[str, int]) -> dict[str, Scores]:
    suite, seed = task
    case = load_case(suite, plan.split, seed, plan.sources, plan.seconds)
    methods = plan.methods_for(suite)
    scores: dict[str, Scores] = {}
    # The baselines share their work. Each run of `focus` is scored and let go: an hour's takes much memory.
    baselines = [method for method in methods if method not in FOCUS_METHODS]
    for group in (*([method] for method in methods if method in FOCUS_METHODS), baselines):
        try:
            if group and group[0] in AFTER_ANOTHER_WALK:
                seconds = min(plan.seconds or WALK_SECONDS, WALK_SECONDS)
                other_walk = simulated_episode(suite, plan.split, seed, seconds, plan.sources, walk=1)
                runs = {group[0]: run_after(case, other_walk, group[0], plan.models.focus)}
            else:
                runs = run_methods(case, group, plan.models)
        except (Refusal, TooLittleWalking) as refusal:
            logging.getLogger("focus_odometry").warning("Episode %d of %s was refused: %s", seed, suite, refusal)
            scores |= {method: {"lost_poses": lost_poses(case.span_ns, [])} for method in group}
        else:
            scores |= {method: score(case, runs.pop(method), SUITES[suite]) for method in group}
    return scores
