"""`focus-odometry simulate`."""

import math
from pathlib import Path

import click

from focus_odometry.cli.benchmark import HOLOSOMA_OPTION
from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.motions.clips import LAST_DIGITS
from focus_odometry.lab.simulation.suites import MIXED, SUITE_NAMES
from focus_odometry.parallel import core_count

MAX_EPISODES = 100_000


@click.command(context_settings={"show_default": True})
@click.option(
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the recordings. Name it again to resume, or to add to it.",
)
@click.option(
    "--suite",
    default=MIXED,
    type=click.Choice(SUITE_NAMES),
    metavar="NAME",
    help="mixed, mixed_a3 and mixed_holosoma are for training. docs/benchmark.md lists the others.",
)
@click.option("--split", default="train", type=click.Choice(list(LAST_DIGITS)), help="test uses another controller.")
@click.option(
    "--hours", type=click.FloatRange(0, 500, min_open=True), show_default="one episode", help="The total length."
)
@click.option("--seconds", default=30, type=click.IntRange(2, 3600), help="The length of an episode.")
@click.option("--seed", default=0, type=click.IntRange(0, 2**32), help="The first episode's seed. The others count up.")
@click.option("--walk", default=0, type=click.IntRange(0, 1000), help="Change it for another walk of the same robots.")
@click.option("--leg-scale", default=1.0, type=click.FloatRange(0.8, 1.25), help="The legs' length over the URDF's.")
@HOLOSOMA_OPTION
@click.option("--bags", is_flag=True, help="Write ROS 2 bags with /ground_truth, not the compact files for `train`.")
@click.option("--jobs", default=core_count, show_default="all cores", type=click.IntRange(1, 256), help="Processes.")
def command(
    output: Path,
    suite: str,
    split: str,
    hours: float | None,
    seconds: int,
    seed: int,
    walk: int,
    leg_scale: float,
    holosoma: Path | None,
    bags: bool,
    jobs: int,
) -> None:
    """Record a simulated robot, with noisy sensors and ground truth."""
    episodes = 1 if hours is None else hours * 3600 / seconds
    if not episodes <= MAX_EPISODES:
        raise FocusError(f"--hours {hours:g} does not fit into {MAX_EPISODES} episodes of {seconds} s.")
    if math.isnan(leg_scale):
        raise FocusError("--leg-scale must be a number, such as 1.02.")
    from focus_odometry.lab.simulation.dataset import Order, write_dataset

    seeds = range(seed, seed + max(math.ceil(round(episodes, 6)), 1))
    orders = [Order(suite, split, own, seconds, walk, leg_scale) for own in seeds]
    write_dataset(output, orders, bags, jobs, holosoma)
    click.echo(f"{len(seeds)} x {seconds} s in {output}")
