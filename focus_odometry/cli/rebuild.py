"""focus-odometry rebuild"""

from pathlib import Path

import click

from focus_odometry.cli import simulate, train
from focus_odometry.lab.training.recipes import EPISODE_SECONDS, SCHEDULES, TRAINING_HOURS, VALIDATION_HOURS


@click.command()
@click.option(
    "--output", required=True, type=click.Path(file_okay=False, path_type=Path), help="Name it again to resume."
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
@click.pass_context
def command(context: click.Context, output: Path, device: str) -> None:
    """Simulate the training data and train every network, as the shipped ones were."""
    for split, hours in (("train", TRAINING_HOURS), ("validation", VALIDATION_HOURS)):
        context.invoke(simulate.command, output=output / split, split=split, hours=hours, seconds=EPISODE_SECONDS)
    for network in SCHEDULES:
        model = output / f"{network}.onnx"
        if not model.exists():
            data, validation = output / "train", output / "validation"
            context.invoke(
                train.command, data=(data,), validation=validation, output=model, network=network, device=device
            )
    click.echo(f"The networks are in {output}. Try one with -p model:={output / 'focus.onnx'}")
