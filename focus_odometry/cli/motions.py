"""`focus-odometry motions`."""

import click

from focus_odometry.lab.simulation.motions.clips import LAST_DIGITS
from focus_odometry.lab.simulation.suites import A3_SUITES, MOTION_SUITES
from focus_odometry.parallel import core_count


@click.command(context_settings={"show_default": True})
@click.option("--suite", "suites", multiple=True, type=click.Choice(A3_SUITES), show_default="each motion")
@click.option("--split", default="test", type=click.Choice(list(LAST_DIGITS)))
@click.option("--episodes", default=6, type=click.IntRange(1, 1000), help="The episodes in each suite.")
@click.option("--seconds", default=30, type=click.IntRange(2, 600), help="The length of an episode.")
@click.option("--jobs", default=core_count, show_default="all cores", type=click.IntRange(1, 256), help="Processes.")
def command(suites: tuple[str, ...], split: str, episodes: int, seconds: int, jobs: int) -> None:
    """Measure the simulator's motions from their contacts: flight, heel and toe, slip, falls."""
    from focus_odometry.lab.simulation.survey import survey

    click.echo(survey(suites or tuple(MOTION_SUITES), split, episodes, seconds, jobs))
