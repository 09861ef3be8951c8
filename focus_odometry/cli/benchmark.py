"""focus-odometry benchmark"""

import contextlib
import os
from pathlib import Path

import click

from focus_odometry.atomic import atomic_file, require_apart
from focus_odometry.errors import FocusError
from focus_odometry.lab.benchmark.suites import METHODS, SPLITS, SUITES
from focus_odometry.lab.simulation.policies.published_files import FOLDER_VARIABLE

TIMED_SUITES = ("speed", "soak", "scaling")
OUTPUTS_SUITE = "outputs"
OUTPUTS_EPISODES = 3

MODEL_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
SECONDS = click.FloatRange(min=2.0, max=3600.0)
CACHE_OPTION = click.option(
    "--cache", type=click.Path(file_okay=False, path_type=Path), help="A folder that keeps simulated episodes."
)
PAPER_MODEL_OPTION = click.option("--paper-model", type=MODEL_FILE, help="Another network for the method paper.")
CONTACT_MODEL_OPTION = click.option(
    "--contact-model", type=MODEL_FILE, help="Another network for the method binary_contact."
)
HOLOSOMA_OPTION = click.option(
    "--holosoma", type=FOLDER, envvar=FOLDER_VARIABLE, help="The folder with the G1's and T1's policies."
)
JOBS_OPTION = click.option("--jobs", type=click.IntRange(min=1), help="Processes. By default, one for each core.")


@click.command(context_settings={"show_default": True})
@click.option(
    "--suite",
    "suites",
    multiple=True,
    type=click.Choice([*SUITES, OUTPUTS_SUITE, *TIMED_SUITES]),
    metavar="NAME",
    help="Repeatable; docs/benchmark.md lists them. By default, every accuracy suite whose data is available.",
)
@click.option("--method", "methods", multiple=True, type=click.Choice([*METHODS]), help="Repeatable. By default, all.")
@click.option("--episodes", type=click.IntRange(min=1), help="The number of episodes in each simulated suite.")
@click.option("--seconds", type=SECONDS, help="The length of each simulated or timed episode.")
@click.option("--split", default=SPLITS[0], type=click.Choice(SPLITS), help="Tune only on validation.")
@click.option("--model", type=MODEL_FILE, help="Another network for the method focus.")
@PAPER_MODEL_OPTION
@CONTACT_MODEL_OPTION
@HOLOSOMA_OPTION
@click.option("--recordings", "--icub", "recordings", type=FOLDER, help="The folder with the real recordings.")
@click.option("--quick", is_flag=True, help="Print one table from a few cached validation episodes of every kind.")
@click.option(
    "--json", "json_path", type=click.Path(path_type=Path), help="Save every episode's figures for `results`."
)
@CACHE_OPTION
@JOBS_OPTION
def command(
    suites: tuple[str, ...],
    methods: tuple[str, ...],
    episodes: int | None,
    seconds: float | None,
    split: str,
    model: Path | None,
    paper_model: Path | None,
    contact_model: Path | None,
    holosoma: Path | None,
    recordings: Path | None,
    quick: bool,
    json_path: Path | None,
    cache: Path | None,
    jobs: int | None,
) -> None:
    """Compare the methods on fixed-seed suites, and print Markdown tables."""
    from focus_odometry.lab.benchmark.episodes import Sources

    if quick:
        from focus_odometry.lab.benchmark.quick import quick_table

        if methods or episodes or json_path or set(suites) - SUITES.keys():
            raise FocusError("--quick has its own methods and episodes. Leave out --method, --episodes and --json.")
        cache = cache or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "focus_odometry")
        click.echo(quick_table(Sources(cache, holosoma, recordings), suites, seconds, model, jobs))
        return
    sources = Sources(cache, holosoma, recordings)
    accuracy_suites = [name for name in SUITES if (name in suites if suites else sources.has(name))]
    if json_path and not accuracy_suites:
        raise FocusError("--json saves only the accuracy suites, and none is chosen.")
    if accuracy_suites:
        from focus_odometry.lab.benchmark.learned import Models
        from focus_odometry.lab.benchmark.page import page
        from focus_odometry.lab.benchmark.runner import Plan, run_benchmark
        from focus_odometry.lab.benchmark.score_files import ScoreFile

        models = Models(model, paper_model, contact_model)
        plan = Plan(accuracy_suites, methods or tuple(METHODS), split, episodes, seconds, models, sources)
        require_apart(filter(None, [json_path]), filter(None, [model, paper_model, contact_model]))
        with atomic_file(json_path) if json_path else contextlib.nullcontext() as draft:
            scores = ScoreFile(split, seconds, run_benchmark(plan, jobs))
            click.echo(page(scores), nl=False)
            if draft:
                draft.write_text(scores.text())
    if OUTPUTS_SUITE in suites:
        from focus_odometry.lab.outputs.suite import output_tables

        click.echo(output_tables(split, episodes or OUTPUTS_EPISODES, seconds, sources, jobs))
    for name in TIMED_SUITES:
        if name in suites:
            from focus_odometry.lab.speed.suites import run_timed_suite

            click.echo(run_timed_suite(name, seconds))
