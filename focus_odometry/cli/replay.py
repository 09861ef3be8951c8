"""focus-odometry replay: the odometry of a bag, without ROS."""

import contextlib
import gc
from pathlib import Path
from typing import TYPE_CHECKING

import click

from focus_odometry.cli.distance import DISTANCE_HELP, checked_distance
from focus_odometry.cli.reference import ReferenceOptions, reference_options
from focus_odometry.cli.settings import assignments_option, config_option
from focus_odometry.errors import FocusError

if TYPE_CHECKING:
    from focus_odometry.evaluation.field.result import FieldTest, Result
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
    help="A .tum file gets the poses. A .csv file also gets the twist, the covariances and the foot weights. "
    "A path with no suffix becomes a bag with the node's topics. May be repeated.",
)
@click.option(
    "--frame",
    type=click.Choice(["odom", "map"]),
    default="odom",
    show_default=True,
    help="The fixed frame of the poses in files and in the report. map needs -p pose_topic:=TOPIC.",
)
@click.option("--report", type=PATH, help="Write one HTML page with a verdict and plots.")
@click.option("--distance", metavar="METRES", help=f"{DISTANCE_HELP} Prints the errors and a verdict.")
@click.option("--closed-loop", is_flag=True, help="The walk ended on its starting mark. Prints the same as --distance.")
@click.option(
    "--compare-topic",
    metavar="TOPIC",
    help="Another odometry in the bag, to measure beside this one: nav_msgs/Odometry, or Unitree's or Booster's own.",
)
@click.option("--reference", type=PATH, help="The true poses for the report: a TUM or CSV file, or a bag.")
@reference_options
def command(
    bag: Path,
    config: str | None,
    assignments: tuple[str, ...],
    outputs: tuple[Path, ...],
    frame: str,
    report: Path | None,
    distance: str | None,
    closed_loop: bool,
    compare_topic: str | None,
    reference: Path | None,
    reading: ReferenceOptions,
) -> None:
    """Estimate the base frame's pose through a ROS 2 or ROS 1 bag."""
    if closed_loop and distance is not None:
        raise FocusError("A closed loop ends 0 m from its start, so give either --closed-loop or --distance.")
    metres = 0.0 if closed_loop else None if distance is None else checked_distance(distance)
    is_field_test = metres is not None or compare_topic is not None
    if not (outputs or report or is_field_test):
        raise FocusError("Nothing would be written. Add --output PATH.tum, --report PATH.html or --distance METRES.")
    if metres is not None and frame == "map":
        raise FocusError("--distance and --closed-loop test the odometry alone. Leave out --frame map.")
    if reading.name_a_part_of_a_bag and not reference:
        reference = bag
    if reading.are_given and not reference:
        raise FocusError("The --reference-... options need a reference. Add --reference PATH.")
    if reference and not report:
        raise FocusError("A reference needs a report. Add --report PATH.html, or use `focus-odometry evaluate`.")

    from focus_odometry.atomic import all_or_nothing, atomic_file, require_apart
    from focus_odometry.estimation.output.map_frame.in_map import in_map
    from focus_odometry.estimation.status import Level, Notice, Status
    from focus_odometry.evaluation.report.report import Report
    from focus_odometry.parameters_file import find_config, load_parameters
    from focus_odometry.recordings.bags.files import bag_paths
    from focus_odometry.recordings.estimate_files import text_writer
    from focus_odometry.recordings.replay import replay

    # By default, each batch of samples would set off several collections.
    gc.set_threshold(50_000)
    parameters = load_parameters(config, assignments)
    if frame == "map" and not parameters.pose_topic:
        raise FocusError("--frame map needs an external pose. Add -p pose_topic:=TOPIC.")
    targets = [*outputs, report] if report else list(outputs)
    inputs = [*bag_paths(bag), *(bag_paths(reference) if reference else ()), *parameters.files()]
    require_apart(targets, [*inputs, find_config(config)] if config else inputs)
    # Typing --report for --reference would otherwise overwrite the only copy of a motion capture.
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise FocusError(f"--report writes a web page, so '{report}' must end in .html. True poses go in --reference.")
    test = _field_test(bag, parameters, metres, compare_topic, reference, reading) if is_field_test or report else None

    notices: list[Notice] = []
    ends: list[Status] = []
    count = 0
    with all_or_nothing(), contextlib.ExitStack() as stack:
        writers = [stack.enter_context(text_writer(path)) for path in outputs if not _is_bag(path)]
        # A bag holds both frames, as the node's topics do.
        bags = [stack.enter_context(_bag_writer(path, parameters)) for path in outputs if _is_bag(path)]
        if test:
            from focus_odometry.evaluation.field.run_summary import RunSummary
            from focus_odometry.evaluation.field.verdict import Judge

            run = RunSummary()
            writers.append(run.add)
        if report:
            page = stack.enter_context(atomic_file(report))
            collected = stack.enter_context(Report(bag.resolve().name, _facts(bag, reference, frame, parameters)))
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
        # The notices are printed only on success, so that a refusal stays one line.
        notices = [notice for notice in notices if notice.level > Level.OK]
        warnings = list(dict.fromkeys(notice.text for notice in notices))
        if not count:
            raise FocusError(" ".join(["There is no pose to write.", *warnings]))
        if test:
            judge = Judge(run, parameters, ends[0], notices)
            result = test.result(run, judge, collected.trajectory() if reference else None)
            warnings += result.warnings
        if report:
            page.write_text(collected.html(result, notices, ends[0]), encoding="utf-8")
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
    if targets:
        click.echo(f"Wrote {count} poses to {', '.join(map(str, targets))}")
    if test:
        _echo_result(result)


def _field_test(
    bag: Path,
    parameters: "Parameters",
    distance: float | None,
    compare_topic: str | None,
    reference: Path | None,
    reading: ReferenceOptions,
) -> "FieldTest":
    """Reads what the replay is judged by, so that a mistake in it shows before the wait."""
    from focus_odometry.evaluation.field.result import FieldTest
    from focus_odometry.recordings.trajectories.other_odometry import read_other_odometry

    other = None if compare_topic is None else read_other_odometry(bag, compare_topic, parameters.imu_topic)
    truth, offsets = (reading.read(reference), reading.offsets()) if reference else (None, None)
    return FieldTest(distance, other, truth, offsets)


def _echo_result(result: "Result") -> None:
    widths = [max(map(len, column)) for column in zip(*result.table, strict=True)]
    for row in result.table:
        click.echo("   ".join(map(str.ljust, row, widths)).rstrip())
    click.echo(f"\n{result.verdict.headline} {result.verdict.reason}\nNext: {result.verdict.next_step}")


def _is_bag(path: Path) -> bool:
    return not path.suffix and path.name != "-"


def _bag_writer(path: Path, parameters: "Parameters") -> "contextlib.AbstractContextManager[EstimateBag]":
    from focus_odometry.recordings.bags.estimate_bag import bag_writer  # Its message types are slow to load.

    return bag_writer(path, parameters)


def _facts(bag: Path, reference: Path | None, frame: str, parameters: "Parameters") -> dict[str, str]:
    shown = {"method": parameters.method, "frame": frame, "base_frame": parameters.base_frame, **parameters.changes()}
    return {"bag": str(bag), "reference": str(reference or "none"), **{name: str(shown[name]) for name in shown}}
