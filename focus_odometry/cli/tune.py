"""focus-odometry tune"""

from pathlib import Path

import click

from focus_odometry.cli.benchmark import CACHE_OPTION, CONTACT_MODEL_OPTION, JOBS_OPTION, PAPER_MODEL_OPTION, SECONDS

# The keys of CANDIDATES, which take long to import. The slowest come first, so that they start first.
NAMES = (
    "gtsam_load",
    "gtsam_height",
    "coco",
    "pronto",
    "paper",
    "binary_contact",
    "cut_weights",
    "covariance_only",
    "torque_threshold",
    "lowest_foot",
    "true_weights",
)
COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.option("--method", "names", multiple=True, type=click.Choice(NAMES), help="Repeatable. By default, all.")
@click.option("--episodes", default=6, type=COUNT, help="Validation episodes of each suite.")
@click.option("--seconds", default=20.0, type=SECONDS, help="The length of each episode.")
@click.option("--rounds", default=7, type=COUNT, help="Rounds of the search.")
@click.option("--population", default=20, type=COUNT, help="Settings tried in each round.")
@PAPER_MODEL_OPTION
@CONTACT_MODEL_OPTION
@CACHE_OPTION
@JOBS_OPTION
def command(
    names: tuple[str, ...],
    episodes: int,
    seconds: float,
    rounds: int,
    population: int,
    paper_model: Path | None,
    contact_model: Path | None,
    cache: Path | None,
    jobs: int | None,
) -> None:
    """Find one setting for paper, each of its ablations and each baseline, on simulated validation episodes.

    It prints the lines for estimation/paper/settings.py and lab/benchmark/settings.py.
    """
    from focus_odometry.lab.benchmark.episodes import Sources
    from focus_odometry.lab.benchmark.learned import Models
    from focus_odometry.lab.tuning.tuner import Budget, tune

    chosen = [name for name in NAMES if name in names or not names]
    budget, models = Budget(episodes, seconds, rounds, population), Models(paper=paper_model, contact=contact_model)
    for tuned in tune(chosen, budget, Sources(cache), models, jobs):
        click.echo(tuned)
