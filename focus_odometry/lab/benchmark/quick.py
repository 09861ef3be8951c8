"""A few validation episodes of every kind, in one table: what every change of a filter or a network is judged by."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from focus_odometry.lab.benchmark.episodes import Sources, load_case, require_sources
from focus_odometry.lab.benchmark.figures import FIGURES, cell
from focus_odometry.lab.benchmark.methods import run_focus
from focus_odometry.lab.benchmark.runner import task_order
from focus_odometry.lab.benchmark.score_files import Scores
from focus_odometry.lab.benchmark.scores import score
from focus_odometry.lab.benchmark.suites import SUITES
from focus_odometry.lab.benchmark.tables import SIDE_BY_SIDE, coverages
from focus_odometry.markdown import markdown_table
from focus_odometry.parallel import parallel_map
from focus_odometry.recordings.playback import Refusal

METHODS = ("focus", "lowest_foot")
# Suites with their seeds. In the corridors, even seeds rest for 20 s first, and odd ones start in mid-walk.
EPISODES = {
    "Sound": "walking:0 slipping:0 dynamic:0 terrain:0,1 ramp:0 standing:0 g1_walk:0 t1_walk:1 g1_dance:0 "
    "poor_sensors:0 corridors_g1:0,1",
    "Worn": "worn_a3:0,3 worn_springs:2 worn_g1:1,3 worn_t1:2 worn_corridors_g1:0",
    "Long": "long_a3:5 long_g1:3",
    "Situations": "tether_g1:0 tether_a3:0 foam_g1:0 foam_t1:1 soft_soles_t1:0 payload_a3:0 marching_g1:0 shoved_t1:0 "
    "turning_g1:1 lift_g1:0 moving_floor_t1:0 no_efforts_g1:0 no_efforts_a3:1 commanded_efforts_t1:0 amperes_g1:0 "
    "rattling_g1:0 backlash_t1:0 vibration_g1:1 losses_g1:1 slow_samples_t1:0 point_feet_g1:1 heading_drifts_g1:1 "
    "heading_wanders_g1:0,1 heading_swells_t1:0 heading_settles_g1:1 heading_sums_bias_g1:0 heading_shares_scale_g1:1 "
    "no_heading_g1:0,1 large_gyro_bias_t1:0",
    "Unsupported": "hanging:0 hoisted:0 crane:0 swinging:0 seated:0 fallen:0 knocked_over_g1:0 "
    "gantry_start_t1:1 lifted_in_mid_walk_a3:1",
    "Real": "icub_walk:0 icub_sway:0 go1_trot:0 scaler_front:0 scaler_rear:0",
}
LEGEND = """\
Each cell gives `focus`, then `lowest_foot`. All but the real recordings are simulated. The position's and the heading's
errors are RMS, and the height's is the largest. Coverage is the % of the time inside the 95 % bound, for the position,
the height, the heading, and the linear and angular twist. The Go1's relative error is its path length's."""

Task = tuple[str, int]


def quick_tasks(sources: Sources, suites: Sequence[str] = ()) -> dict[str, list[Task]]:
    """By kind. Without `suites`, all whose data is at hand."""
    kinds = {kind: [entry.split(":") for entry in entries.split()] for kind, entries in EPISODES.items()}
    return {
        kind: [
            (suite, int(seed))
            for suite, seeds in entries
            for seed in seeds.split(",")
            if (suite in suites if suites else sources.has(suite))
        ]
        for kind, entries in kinds.items()
    }


def quick_table(
    sources: Sources, suites: Sequence[str], seconds: float | None, model: Path | None, jobs: int | None
) -> str:
    require_sources(suites, sources)
    kinds = quick_tasks(sources, suites)
    tasks = sorted((task for each in kinds.values() for task in each), key=task_order)
    scored = parallel_map(functools.partial(_score_episode, sources, seconds, model), tasks, "episodes", jobs)
    scores = dict(zip(tasks, scored, strict=True))
    rows = [[kind, f"{task[0]} {task[1]}", *_cells(scores[task])] for kind, each in kinds.items() for task in each]
    header = [
        "kind",
        "episode",
        *(FIGURES[figure].heading for figure in SIDE_BY_SIDE),
        "coverage",
        "IMU's heading, °",
        "no support, %",
    ]
    return markdown_table("Validation episodes", header, rows) + "\n\n" + LEGEND


def _score_episode(sources: Sources, seconds: float | None, model: Path | None, task: Task) -> list[Scores]:
    suite, seed = task
    case, scores = load_case(suite, "validation", seed, sources, seconds), []
    for method in METHODS:
        configured = replace(case, parameters=case.parameters.updated({"method": method}))
        try:
            scores.append(
                score(case, run_focus(configured, method, model if method == "focus" else None), SUITES[suite])
            )
        except Refusal:
            scores.append({})
    return scores


def _cells(methods: list[Scores]) -> list[str]:
    def shown(scores: Scores, figure: str) -> str:
        if figure == "relative_error_percent" and figure not in scores:
            figure = "length_error_percent"
        return cell([scores], figure) if scores else "refused"

    errors = [" / ".join(shown(scores, figure) for scores in methods) for figure in SIDE_BY_SIDE]
    of_focus = (cell(methods[:1], figure) for figure in ("reported_heading_rms_degrees", "unsupported_percent"))
    return [*errors, " / ".join(coverages([scores]) for scores in methods), *of_focus]
