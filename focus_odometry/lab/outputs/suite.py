"""The suite's three tables, as Markdown."""

import functools
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from focus_odometry.lab.benchmark.episodes import Sources, simulated_episode
from focus_odometry.lab.outputs.fast_output import VelocityScores, score_velocity
from focus_odometry.lab.outputs.map_pose import ABSENT, MapScores, score_map_pose
from focus_odometry.markdown import markdown_table
from focus_odometry.parallel import parallel_map

# The simulator's suites with their titles; those that need Holosoma's files come last.
VELOCITY_SUITES = {"walking": "A3 walking", "dynamic": "A3 dynamic motion", "worn_a3": "Worn A3"}
MAP_SUITES = {"worn_a3": "Worn A3", "worn_g1": "Worn G1", "worn_t1": "Worn T1"}
VELOCITY_SECONDS, MAP_SECONDS = 60.0, 180.0

Scores = TypeVar("Scores")
Task = tuple[str, str, int, float, Sources]
"""The arguments of `simulated_episode`."""


def output_tables(split: str, episodes: int, seconds: float | None, sources: Sources, jobs: int | None) -> str:
    def scored(score: Callable[[Task], Scores], own_seconds: float, suite: str) -> list[Scores]:
        tasks = [(suite, split, seed, seconds or own_seconds, sources) for seed in range(episodes)]
        return parallel_map(score, tasks, suite, jobs)

    map_suites = [suite for suite in MAP_SUITES if sources.holosoma or suite == "worn_a3"]
    velocity = functools.partial(scored, _velocity, VELOCITY_SECONDS)
    # MuJoCo is the reference for this table, so it cannot come from the cache.
    from focus_odometry.lab.outputs.whole_body import whole_body_table

    tables = (
        velocity_table({title: velocity(suite) for suite, title in VELOCITY_SUITES.items()}),
        map_table({MAP_SUITES[suite]: scored(_map_pose, MAP_SECONDS, suite) for suite in map_suites}),
        whole_body_table(split, episodes, seconds, sources.holosoma),
    )
    return "\n\n".join(tables)


def velocity_table(results: dict[str, list[VelocityScores]]) -> str:
    rows = []
    for title, scores in results.items():
        at_frames, held, fast, inside, fed, fed_inside = np.mean(scores, axis=0)
        errors = (f"{100 * error:.2f}" for error in (at_frames, held, fast))
        rows.append([title, *errors, f"**{fast / at_frames:.2f}**", f"{100 * inside:.0f}"])
        rows[-1] += f"**{100 * fed:.2f}**", f"{100 * fed_inside:.0f}"
    header = ["", "at the 50 Hz stamps", "50 Hz, held", "`latest()`", "ratio (target: 1.2)", "inside the 95 % bound, %"]
    header += "fed at 50 Hz, worst axis (target: 3)", "inside the bound, %"
    return markdown_table("The velocity's RMS error, cm/s", header, rows)


def map_table(results: dict[str, list[MapScores]]) -> str:
    rows = []
    for title, scores in results.items():
        after = np.concatenate([each.after_absences for each in scores])
        absent = [f"**{100 * np.sqrt(np.mean(after**2)):.1f}**", f"{100 * after.max():.1f}"] if len(after) else [""] * 2
        with_pose, inside = np.mean([(each.with_pose, each.inside_bound) for each in scores], axis=0)
        rows.append([title, f"**{100 * with_pose:.2f}**", *absent, f"{100 * inside:.0f}"])
        late, late_inside = np.mean([(each.late, each.late_small_or_inside_bound) for each in scores], axis=0)
        rows[-1] += f"{100 * late:.1f}", f"{100 * late_inside:.1f}"
    without = f"after {ABSENT:g} s without it, RMS (target: 10)"
    header = ["", "with the pose, RMS (target: 2)", without, "the worst of those", "inside the 95 % bound, %"]
    header += "with stamps 0.1 to 0.8 s late, RMS", "within 5 cm or inside the bound, %"
    return markdown_table("The error of the live position in the map, cm", header, rows)


def _velocity(task: Task) -> VelocityScores:
    return score_velocity(simulated_episode(*task))


def _map_pose(task: Task) -> MapScores:
    return score_map_pose(simulated_episode(*task), seed=task[2])
