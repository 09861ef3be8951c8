"""focus-odometry rebuild"""

import math
from dataclasses import replace
from pathlib import Path

import click

from focus_odometry.cli.benchmark import HOLOSOMA_OPTION
from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.policies.published_files import INSTALL_COMMAND, PublishedFiles
from focus_odometry.lab.simulation.suites import MIXED, MIXED_PUBLISHED
from focus_odometry.lab.training.recipes import EPISODE_SECONDS, EPISODES, SCHEDULES, VALIDATION_EPISODES
from focus_odometry.parallel import core_count


@click.command()
@click.option(
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the data and the networks. Name it again to resume.",
)
@click.option(
    "--network", "networks", multiple=True, type=click.Choice(list(SCHEDULES)), help="Repeatable. By default, all."
)
@click.option(
    "--hours", type=click.FloatRange(0, min_open=True), help="The most hours of training data for each network."
)
@click.option("--steps", type=click.IntRange(min=1), help="The most training steps for each network.")
@HOLOSOMA_OPTION
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
def command(
    output: Path, networks: tuple[str, ...], hours: float | None, steps: int | None, holosoma: Path | None, device: str
) -> None:
    """Simulate the training data and train the networks. docs/training.md says how the shipped ones differ."""
    if hours is not None and math.isnan(hours):
        raise FocusError("--hours must be a number, such as 2.")
    if holosoma:
        PublishedFiles(holosoma)
    from focus_odometry.lab.simulation.dataset import Order, write_dataset
    from focus_odometry.lab.training.from_simulation import train_from_simulation

    def simulated(split: str, counts: dict[str, int]) -> list[Path]:
        share = min(3600.0 * (hours or math.inf) / (EPISODE_SECONDS * sum(counts.values())), 1.0)
        orders = [
            Order(suite, split, seed, EPISODE_SECONDS)
            for suite, count in counts.items()
            for seed in range(max(round(share * count), 1))
        ]
        return write_dataset(output / split, orders, False, core_count(), holosoma)

    for network in networks or SCHEDULES:
        model, schedule, counts = output / f"{network}.onnx", SCHEDULES[network], dict(EPISODES[network])
        if model.exists():
            click.echo(f"Kept {model}. Remove it to train it again.")
            continue
        if not holosoma and counts.pop(MIXED_PUBLISHED, 0):
            click.echo(
                f"warning: {network} gets no gaits of the G1 and the T1, which the shipped network had. "
                f"For those, run `{INSTALL_COMMAND}` and give --holosoma DIR.",
                err=True,
            )
        training, validation = simulated("train", counts), simulated("validation", {MIXED: VALIDATION_EPISODES})
        schedule = replace(schedule, steps=min(steps or schedule.steps, schedule.steps))
        record = train_from_simulation(network, training, validation, model, schedule, device)
        click.echo(f"Wrote {model}, from {record['hours']} hours in {schedule.steps} steps.")
    click.echo(f"The networks are in {output}. Try one with -p model:=FILE.")
