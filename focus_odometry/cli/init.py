"""focus-odometry init: a configuration for a robot, from its URDF and a bag."""

import contextlib
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from focus_odometry.cli.settings import assignments_option
from focus_odometry.errors import FocusError

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("urdf", type=PATH)
@click.argument("bag_path", metavar="[BAG]", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, required=True, help="The configuration to write, such as my_robot.yaml.")
@assignments_option
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
def command(urdf: Path, bag_path: Path | None, output: Path, assignments: tuple[str, ...], force: bool) -> None:
    """Write a configuration for the robot in URDF, which may be a xacro file.

    The base, the IMU and the feet are found in the URDF. The topics, units and conventions are found in BAG, which
    should be a walk of half a minute. Parameters that are set with -p are kept.
    """
    from focus_odometry.atomic import atomic_file, require_apart
    from focus_odometry.calibration.first_configuration import GIVEN, Draft, configure
    from focus_odometry.parameters import Parameters
    from focus_odometry.parameters_file import is_ros_own, parameter_file_text, parse_assignment
    from focus_odometry.recordings.bags.bag import Bag
    from focus_odometry.recordings.bags.files import bag_paths

    given = {name: value for name, value in map(parse_assignment, assignments) if not is_ros_own(name)}
    draft = Draft(Parameters().updated({**given, "urdf": urdf}), dict.fromkeys(given, GIVEN), _ask)
    require_apart([output], [*draft.parameters.files(), *(bag_paths(bag_path) if bag_path else ())])
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise FocusError(f"--output must end in .yaml, and '{output}' does not.")
    if os.path.lexists(output) and not force:
        raise FocusError(f"'{output}' exists. Choose another name, or add --force to replace it.")

    try:
        with Bag(bag_path) if bag_path else contextlib.nullcontext() as bag:
            robot = configure(draft, bag)
    finally:
        # Also before a refusal, whose cause may be one of these choices.
        for name, reason in draft.reasons.items():
            value = getattr(draft.parameters, name)
            click.echo(f"{name}: {', '.join(map(str, value)) if isinstance(value, tuple) else value}  ({reason})")
    for side, sole in zip(("Left", "Right"), robot.soles, strict=True):
        click.echo(f"{side} sole: {sole.describe()}")
    warnings = list(dict.fromkeys(draft.warnings))
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
    heading = [f"Written by `focus-odometry init` for {urdf.name}.", *warnings]
    with atomic_file(output) as file:
        file.write_text(parameter_file_text(draft.parameters, output.parent, heading), encoding="utf-8")
    click.echo(f"Wrote {output}. Next:")
    if not bag_path:
        click.echo(f"  focus-odometry check BAG --config {shlex.quote(str(output))}")
    click.echo(f"  ros2 launch focus_odometry focus.launch.py config:={shlex.quote(str(output))}")


def _ask(name: str, question: str, choices: Sequence[str]) -> str:
    if not sys.stdin.isatty():
        options = " or ".join(f"-p {name}:={choice}" for choice in choices or ["A,B,C"])
        raise FocusError(f"{question} Add {options}")
    if not choices:
        return str(click.prompt(question))
    click.echo(question)
    for number, choice in enumerate(choices, start=1):
        click.echo(f"  {number}: {choice}")
    return choices[int(click.prompt("Number", type=click.IntRange(1, len(choices)))) - 1]
