"""focus-odometry evaluate: an estimate's error against a reference."""

import dataclasses
import json
from pathlib import Path

import click


@click.command()
@click.argument("estimate", type=click.Path(path_type=Path))
@click.option("--reference", required=True, type=click.Path(path_type=Path), help="A TUM or CSV file, or a bag.")
@click.option("--reference-topic", help="The reference's topic, if its bag has several with poses.")
@click.option("--estimate-topic", help="The same for an ESTIMATE that is a bag.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object. Lengths are in metres.")
def command(
    estimate: Path, reference: Path, reference_topic: str | None, estimate_topic: str | None, as_json: bool
) -> None:
    """Measure a trajectory's error against a reference.

    ESTIMATE is a TUM or CSV file, or a bag. The reference may have any rate and drop-outs, but must be on the
    same clock, with z up.
    """
    from focus_odometry.evaluation.metrics.accuracy import compare, measure
    from focus_odometry.evaluation.metrics.reference_checks import doubts
    from focus_odometry.evaluation.report.summary import metric_rows
    from focus_odometry.recordings.trajectories.file import read_trajectory

    ours = read_trajectory(estimate, estimate_topic, "--estimate-topic")
    pairs = compare(ours, read_trajectory(reference, reference_topic))
    metrics = measure(pairs)
    for doubt in doubts(pairs, float(ours.stamps_ns[-1] - ours.stamps_ns[0]) * 1e-9):
        click.echo(f"warning: {doubt}", err=True)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(metrics), indent=2))
        return
    click.echo(f"Compared {metrics.compared_poses} poses over {metrics.duration:.1f} s.")
    for row in metric_rows(metrics):
        click.echo(f"{row.label:<18}{row.value:<12} {row.meaning}")
