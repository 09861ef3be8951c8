"""focus-odometry train"""

import dataclasses
import json
from pathlib import Path

import click

from focus_odometry.cli.reference import ReferenceOptions, reference_options
from focus_odometry.cli.settings import assignments_option, config_option
from focus_odometry.errors import FocusError
from focus_odometry.lab.training.recipes import FINE_TUNING, SCHEDULES, Schedule

PATH = click.Path(path_type=Path)


@click.command()
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option("--output", required=True, type=PATH, help="The ONNX file to write.")
@click.option("--reference", "references", multiple=True, type=PATH, help="The true poses. Give one for each bag.")
@reference_options
@config_option
@assignments_option
@click.option("--network", type=click.Choice(list(SCHEDULES)), default="focus", help="What to train from scratch.")
@click.option("--start", type=click.Path(exists=True, path_type=Path), help="Continue training this model on episodes.")
@click.option("--validation", type=PATH, help="Simulated episodes to report the loss on.")
@click.option("--steps", type=click.IntRange(min=1), help="The number of training steps.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", help="For training from scratch.")
def command(
    data: tuple[Path, ...],
    output: Path,
    references: tuple[Path, ...],
    reading: ReferenceOptions,
    config: str | None,
    assignments: tuple[str, ...],
    network: str,
    start: Path | None,
    validation: Path | None,
    steps: int | None,
    seed: int,
    device: str,
) -> None:
    """Train a network on simulated episodes, or fine-tune `focus` on your bags.

    DATA is a folder that `simulate` wrote, or bags with --reference or --reference-topic.
    Fine-tuning starts from the parameter `model`. Training from scratch resumes where it stopped when run again.
    """
    from focus_odometry.atomic import require_apart

    require_apart([output], [*data, *references, *filter(None, [start])])
    if output.suffix != ".onnx":
        raise FocusError(f"--output must end in .onnx, and '{output}' does not.")
    on_bags = bool(references or reading.name_a_part_of_a_bag)
    schedule = FINE_TUNING if on_bags else SCHEDULES[network]
    schedule = dataclasses.replace(schedule, steps=steps or schedule.steps, seed=seed)
    if on_bags:
        if network != "focus":
            raise FocusError("Only the network of method focus can be fine-tuned. Leave out --network.")
        if start:
            raise FocusError("Fine-tuning on bags starts from the parameter model. Give -p model:=FILE, not --start.")
        if references and len(references) != len(data):
            raise FocusError(f"There are {len(data)} bags and {len(references)} references. Give one for each bag.")
        _fine_tune(data, references or data, reading, config, assignments, output, schedule)
    elif len(data) > 1 or not any(data[0].glob("*.npz")):
        raise FocusError(
            f"'{data[-1]}' is not one folder of simulated episodes. With bags, give --reference or --reference-topic."
        )
    else:
        from focus_odometry.lab.training.data_set import episodes_in
        from focus_odometry.lab.training.from_simulation import train_from_simulation

        held_out = episodes_in(validation) if validation else []
        record = train_from_simulation(network, episodes_in(data[0]), held_out, output, schedule, device, start)
        click.echo(f"Wrote {output}: {json.dumps(record)}")


def _fine_tune(
    bags: tuple[Path, ...],
    references: tuple[Path, ...],
    reading: ReferenceOptions,
    config: str | None,
    assignments: tuple[str, ...],
    output: Path,
    schedule: Schedule,
) -> None:
    from focus_odometry.atomic import atomic_file, require_apart
    from focus_odometry.calibration.from_bags import accepted_frames
    from focus_odometry.calibration.walks import Runner, Walk
    from focus_odometry.estimation.focus.network import SHIPPED_FOCUS
    from focus_odometry.estimation.kinematics.configured_calibration import configured_calibration
    from focus_odometry.lab.training.fine_tuning import at_base, fine_tune, held_back_error
    from focus_odometry.parameters_file import load_parameters

    parameters = load_parameters(config, assignments)
    start = parameters.model_path() or SHIPPED_FOCUS
    require_apart([output], [start])
    walks = []
    for bag, reference in zip(bags, references, strict=True):
        robot, frames = accepted_frames(bag, parameters)
        walks.append(Walk(bag.name, frames, reading.read(reference), reading.offsets()))
    runner = Runner(robot, start)
    calibration = configured_calibration(parameters, robot)
    for number, walk in enumerate(walks):
        walks[number], warnings = at_base(runner, walk, calibration)
        for warning in warnings:
            click.echo(f"warning: {walk.name}: {warning}", err=True)
    before = [held_back_error(runner, walk, calibration) for walk in walks]
    with atomic_file(output) as draft:
        fine_tune(runner, walks, calibration, draft, schedule)
        after = [held_back_error(Runner(robot, draft), walk, calibration) for walk in walks]
        click.echo("ATE on the last quarter of each bag, which was held back:")
        for walk, old, new in zip(walks, before, after, strict=True):
            click.echo(f"  {walk.name}: before {old:.4f} m, after {new:.4f} m")
        if sum(after) >= sum(before):
            raise FocusError("Fine-tuning did not help there, so nothing was written. Keep your model, or add bags.")
    click.echo(f"Wrote {output}. Use it with -p model:={output}")
