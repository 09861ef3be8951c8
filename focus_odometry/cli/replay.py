"""focus-odometry replay: the odometry of a bag, without ROS."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from focus_odometry.cli.reference import ReferenceOptions, reference_options
from focus_odometry.cli.settings import assignments_option, config_option
from focus_odometry.errors import FocusError

if TYPE_CHECKING:
    from focus_odometry.parameters import Parameters
    from focus_odometry.recordings.bags.estimate_bag import EstimateBag

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("bag", type=PATH)
@config_option
@assignments_option
@click.option(
    "-o",
    "--output",
    "outputs",
    type=PATH,
    multiple=True,
    help="PATH.tum for poses; PATH.csv with twist, covariances and foot weights; "
    "PATH with no suffix for a bag with the node's topics. May be repeated.",
)
@click.option(
    "--frame",
    type=click.Choice(["odom", "map"]),
    default="odom",
    show_default=True,
    help="The fixed frame of the poses in files and in the report. map needs -p pose_topic:=TOPIC.",
)
@click.option("--report", type=PATH, help="Write one HTML page with plots.")
@click.option("--reference", type=PATH, help="For the report: a TUM or CSV file, or a bag, with the true poses.")
@reference_options
def command(
    bag: Path,
    config: str | None,
    assignments: tuple[str, ...],
    outputs: tuple[Path, ...],
    frame: str,
    report: Path | None,
    reference: Path | None,
    reading: ReferenceOptions,
) -> None:
    """Estimate the base frame's pose through a ROS 2 or ROS 1 bag."""
    if not outputs and not report:
        raise FocusError("Nothing would be written. Add --output PATH.tum or --report PATH.html.")
    if reading.name_a_part_of_a_bag and not reference:
        reference = bag
    if reading.are_given and not reference:
        raise FocusError("The --reference-... options are for a reference. Add --reference PATH.")
    if reference and not report:
        raise FocusError("A reference is for the report. Add --report PATH.html, or use `focus-odometry evaluate`.")

    from focus_odometry.atomic import all_or_nothing, atomic_file, require_apart
    from focus_odometry.estimation.output.map_frame.in_map import in_map
    from focus_odometry.estimation.status import Level, Notice, Status
    from focus_odometry.evaluation.report.report import Report
    from focus_odometry.parameters_file import find_config, load_parameters
    from focus_odometry.recordings.bags.files import bag_paths
    from focus_odometry.recordings.estimate_files import text_writer
    from focus_odometry.recordings.replay import replay

    parameters = load_parameters(config, assignments)
    if frame == "map" and not parameters.pose_topic:
        raise FocusError("--frame map needs an external pose. Add -p pose_topic:=TOPIC.")
    targets = [*outputs, report] if report else list(outputs)
    inputs = [*bag_paths(bag), *(bag_paths(reference) if reference else ()), *parameters.files()]
    require_apart(targets, [*inputs, find_config(config)] if config else inputs)
    # One slip between --report and --reference would otherwise replace the only copy of a motion capture.
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise FocusError(f"--report writes a web page, so '{report}' must end in .html. True poses go in --reference.")
    truth, offsets = (reading.read(reference), reading.offsets()) if reference else (None, None)

    notices: list[Notice] = []
    ends: list[Status] = []
    count = 0
    with all_or_nothing(), contextlib.ExitStack() as stack:
        writers = [stack.enter_context(text_writer(path)) for path in outputs if not _is_bag(path)]
        # A bag holds both frames, as the node's topics do.
        bags = [stack.enter_context(_bag_writer(path, parameters)) for path in outputs if _is_bag(path)]
        if report:
            page = stack.enter_context(atomic_file(report))
            facts = _facts(bag, reference, frame, parameters)
            collected = stack.enter_context(Report(bag.resolve().name, facts, truth))
            writers.append(collected.add)

        def add_status(status: Status) -> None:
            for each in bags:
                each.add_status(status)

        for estimate in replay(bag, parameters, notices.append, "Replaying", ends.append, add_status if bags else None):
            for each in bags:
                each.add(estimate)
            if framed := (in_map(estimate) if frame == "map" else estimate):
                count += 1
                for write in writers:
                    write(framed)
        # A refusal is one line, so what led up to it is not shown. One that ended has left a gap, and is a warning.
        notices = [notice for notice in notices if notice.level > Level.OK]
        warnings = list(dict.fromkeys(notice.text for notice in notices))
        if not count:
            raise FocusError(" ".join(["There is no pose to write.", *warnings]))
        if report:
            page.write_text(collected.html(notices, offsets, ends[0]), encoding="utf-8")
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
    click.echo(f"Wrote {count} poses to {', '.join(map(str, targets))}")


def _is_bag(path: Path) -> bool:
    return not path.suffix and path.name != "-"


def _bag_writer(path: Path, parameters: "Parameters") -> "contextlib.AbstractContextManager[EstimateBag]":
    from focus_odometry.recordings.bags.estimate_bag import bag_writer  # Its message types are slow to load.

    return bag_writer(path, parameters)


def _facts(bag: Path, reference: Path | None, frame: str, parameters: "Parameters") -> dict[str, str]:
    shown = {"method": parameters.method, "frame": frame, "base_frame": parameters.base_frame, **parameters.changes()}
    return {"bag": str(bag), "reference": str(reference or "none"), **{name: str(shown[name]) for name in shown}}
