"""focus-odometry calibrate: a configuration with this very robot's errors, from recordings of it."""

import math
import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from focus_odometry.cli.distance import DISTANCE_HELP, checked_distance
from focus_odometry.cli.reference import ReferenceOptions, reference_options
from focus_odometry.cli.settings import assignments_option, config_option
from focus_odometry.errors import FocusError

if TYPE_CHECKING:
    from focus_odometry.calibration.fit import Fit

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("bags", metavar="BAG...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The configuration to write, such as my_robot.yaml.")
@click.option("--reference", "references", multiple=True, type=PATH, help="The base's true path; once for each bag.")
@click.option(
    "--distance",
    "distances",
    multiple=True,
    metavar="METRES",
    help=f"{DISTANCE_HELP} Give one for each bag, or - for none.",
)
@reference_options
@config_option
@assignments_option
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
def command(
    bags: tuple[Path, ...],
    output: Path,
    references: tuple[Path, ...],
    distances: tuple[str, ...],
    reading: ReferenceOptions,
    config: str | None,
    assignments: tuple[str, ...],
    force: bool,
) -> None:
    """Fit a robot's errors over bags of it walking, and write a configuration that has them.

    Two minutes on a level floor, with turns and stops, are enough. A reference or a distance sharpens the scale.
    A reference's clock offset and markers' offset are found, unless they are given.
    """
    from focus_odometry.atomic import atomic_file, require_apart
    from focus_odometry.calibration.fit import fit_calibration
    from focus_odometry.calibration.from_bags import accepted_frames
    from focus_odometry.calibration.not_shown import not_shown
    from focus_odometry.calibration.walks import Runner, Walk
    from focus_odometry.estimation.calibration_text import describe_calibration, faulty_parts
    from focus_odometry.estimation.kinematics.configured_calibration import configured_calibration, with_calibration
    from focus_odometry.parameters_file import find_config, load_parameters, parameter_file_text
    from focus_odometry.recordings.bags.files import bag_paths

    references = references or (bags if reading.name_a_part_of_a_bag else ())
    _require_one_each(bags, references, distances)
    if reading.are_given and not references:
        raise FocusError("The --reference-... options are for a reference. Add --reference PATH.")
    metres = [None if each == "-" else checked_distance(each) for each in distances]
    offsets = replace(reading, clock_offset=reading.clock_offset or "auto", offset=reading.offset or "auto").offsets()
    parameters = load_parameters(config, assignments)
    if parameters.method != "focus":
        raise FocusError(f"Only the method focus takes a calibration, not {parameters.method}. Add -p method:=focus")
    inputs = [path for each in (*bags, *references) for path in bag_paths(each)]
    require_apart([output], [*inputs, *parameters.files(), *([find_config(config)] if config else ())])
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise FocusError(f"--output must end in .yaml, and '{output}' does not.")
    if os.path.lexists(output) and not force:
        raise FocusError(f"'{output}' exists. Choose another name, or add --force to replace it.")

    with atomic_file(output) as file:
        truths, walks, robots = [reading.read(path) for path in references], [], []
        for number, bag in enumerate(bags):
            robot, frames = accepted_frames(bag, parameters)
            truth, distance = truths[number] if truths else None, metres[number] if metres else None
            walks.append(Walk(bag.resolve().name, frames, truth, offsets, distance))
            robots.append(robot)
            if robot.joint_names != robots[0].joint_names or robot.mass != robots[0].mass:
                raise FocusError(f"'{bag}' has another URDF than '{bags[0]}'. Calibrate one robot at a time.")
        runner = Runner(robot, parameters.model_path())
        fit = fit_calibration(runner, walks, configured_calibration(parameters, robot))
        try:
            calibrated = with_calibration(parameters, fit.calibration)
        except FocusError as error:
            raise FocusError(f"The fit is beyond belief, so check the URDF and its frames. {error}") from None

        values = describe_calibration(fit.found, robot.joint_names) | dict(_of_references(fit))
        found = [f"{part}: {text}" for part, text in values.items()]
        _echo("Found, each with its standard deviation", found)
        _echo("To determine more", list(not_shown(fit)))
        for reference in fit.references:
            for warning in reference.warnings:
                click.echo(f"warning: {reference.name}: {warning}", err=True)
        _require_no_worse(fit)
        heading = [f"Written by `focus-odometry calibrate` from {', '.join(walk.name for walk in walks)}.", *found]
        file.write_text(parameter_file_text(calibrated, output.parent, heading), encoding="utf-8")
    click.echo(f"Wrote {output}. Next:")
    if distances:
        click.echo(f"  focus-odometry replay ANOTHER_WALK --config {shlex.quote(str(output))} --distance METRES")
    click.echo(f"  ros2 launch focus_odometry focus.launch.py config:={shlex.quote(str(output))}")
    if faulty := faulty_parts(fit.found):
        click.echo(f"Worth using: it corrects {' and '.join(faulty)}.")
    else:
        click.echo("Nothing to correct: as far as these recordings show, the robot is as its URDF says.")


def _require_no_worse(fit: "Fit") -> None:
    from focus_odometry.estimation.calibration_text import EVIDENT

    if fit.before and fit.after:
        errors = f"{100 * fit.before.error:.2f} % before, and {100 * fit.after.error:.2f} % after"
        click.echo(f"The error in length, against the reference or distance: {errors}.")
        if fit.after.error - fit.before.error > EVIDENT * math.hypot(fit.before.sigma, fit.after.sigma):
            raise FocusError(
                "The result is clearly worse than your configuration, so nothing was written. "
                "Record on a firm floor, with no tether."
            )


def _require_one_each(bags: tuple[Path, ...], references: tuple[Path, ...], distances: tuple[str, ...]) -> None:
    for name, given in (("references", references), ("distances", distances)):
        if given and len(given) != len(bags):
            raise FocusError(f"There are {len(bags)} bags and {len(given)} {name}. Give one for each bag.")
    if len({bag.resolve() for bag in bags}) < len(bags):
        raise FocusError("A bag is named twice, and would count double. Name each once.")


def _echo(heading: str, lines: list[str]) -> None:
    if lines:
        click.echo(heading)
    for line in lines:
        click.echo(f"  {line}")


def _of_references(fit: "Fit") -> Iterator[tuple[str, str]]:
    from focus_odometry.estimation.calibration_text import with_uncertainty

    for each in fit.references:
        if each.clock_sigma is not None:
            yield f"reference's clock in {each.name}", f"add {with_uncertainty(each.clock, each.clock_sigma, ' s', 3)}"
        if each.marker_sigmas is not None:
            axes = (with_uncertainty(*pair, " m", 3) for pair in zip(each.markers, each.marker_sigmas, strict=True))
            yield f"reference's markers in {each.name}", f"at {', '.join(axes)} in the base frame"
