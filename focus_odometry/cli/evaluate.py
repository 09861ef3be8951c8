"""focus-odometry evaluate: an estimate's error against a reference."""

import dataclasses
import json
from pathlib import Path

import click

from focus_odometry.cli.reference import ReferenceOptions, reference_options


@click.command()
@click.argument("estimate", type=click.Path(path_type=Path))
@click.option("--reference", required=True, type=click.Path(path_type=Path), help="A TUM or CSV file, or a bag.")
@reference_options
@click.option("--estimate-topic", metavar="TOPIC", help="The estimate's topic, if its bag has several with poses.")
@click.option("--estimate-frame", metavar="NAME", help="The estimate's TF frame, or its rigid body in Motive.")
@click.option("--estimate-world", metavar="FRAME", help="The fixed TF frame of the estimate.  [default: the root]")
@click.option("--estimate-columns", metavar="NAMES", help="The estimate's columns, named as for --reference-columns.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object. Lengths are in metres.")
def command(
    estimate: Path,
    reference: Path,
    reading: ReferenceOptions,
    estimate_topic: str | None,
    estimate_frame: str | None,
    estimate_world: str | None,
    estimate_columns: str | None,
    as_json: bool,
) -> None:
    """Measure a trajectory's error against a reference.

    ESTIMATE is a TUM or CSV file, or a bag. The reference may have any rate, origin and heading, and drop-outs.
    """
    from focus_odometry.evaluation.metrics.accuracy import measure
    from focus_odometry.evaluation.metrics.reference_checks import compare_with_reference
    from focus_odometry.evaluation.report.summary import metric_rows
    from focus_odometry.recordings.trajectories.file import read_selection
    from focus_odometry.recordings.trajectories.selection import Selection

    selection = Selection(estimate_topic, estimate_frame, estimate_world, estimate_columns, role="estimate")
    ours = read_selection(estimate, selection)
    pairs, warnings = compare_with_reference(ours, reading.read(reference), reading.offsets())
    metrics = measure(pairs)
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(metrics), indent=2))
        return
    click.echo(f"Compared {metrics.compared_poses} poses over {metrics.duration:.1f} s.")
    for row in metric_rows(metrics):
        click.echo(f"{row.label:<18}{row.value:<12} {row.meaning}")
