"""focus-odometry demo: every method on the bundled bag."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from focus_odometry.errors import FocusError
from focus_odometry.resources import DEMO_BAG, resource_path

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
PLOT_DPI = 130


@click.command()
@click.option(
    "--plot",
    type=click.Path(path_type=Path),
    default="focus_odometry_demo.png",
    show_default=True,
    help="Where to save the plot: .png, .svg or .pdf.",
)
def command(plot: Path) -> None:
    """Replay a bundled simulated walk with each method, and compare their errors."""
    if plot.suffix.lower() not in PLOT_SUFFIXES:
        raise FocusError(f"--plot must end in one of {', '.join(PLOT_SUFFIXES)}, and '{plot}' does not.")

    from tqdm import tqdm

    from focus_odometry.atomic import atomic_file
    from focus_odometry.estimation.methods import METHODS
    from focus_odometry.evaluation.metrics.accuracy import compare, measure
    from focus_odometry.evaluation.report.plots import comparison_figure
    from focus_odometry.parameters import Parameters
    from focus_odometry.recordings.episodes.bag import GROUND_TRUTH_TOPIC
    from focus_odometry.recordings.replay import replay
    from focus_odometry.recordings.trajectories.file import read_trajectory
    from focus_odometry.recordings.trajectories.trajectory import Trajectory

    bag = resource_path(DEMO_BAG)
    truth = read_trajectory(bag, GROUND_TRUTH_TOPIC)
    runs = {}
    for method in tqdm(METHODS, desc="Replaying", unit="method", leave=False, disable=None):
        estimates = replay(bag, Parameters(method=method))
        runs[method] = compare(Trajectory.from_estimates(estimates), truth)

    results = {method: measure(pairs) for method, pairs in runs.items()}
    first = results[METHODS[0]]
    title = f"A simulated A3 Ultra with noisy sensors walks {first.path_length:.1f} m in {first.duration:.0f} s"
    click.echo(f"{title}. No model was trained on this walk.\n")
    click.echo(f"{'method':<18}{'relative':>10}{'heading':>12}{'height':>10}{'ATE':>10}{'drift':>10}{'end point':>12}")
    for method, result in results.items():
        ate_cm, height_cm = 100 * result.ate, 100 * result.height_error
        parts = f"{result.relative_error_percent:>8.2f} %{result.heading_error_degrees:>8.2f} deg{height_cm:>7.2f} cm"
        whole = f"{ate_cm:>7.2f} cm{result.drift_percent:>8.3f} %{result.end_point_error_percent:>10.3f} %"
        click.echo(f"{method:<18}{parts}{whole}")
    click.echo("\nEvery column is an error. The relative error is over every 5 m walked, without the heading's part.")
    click.echo("Drift is the ATE over the distance walked. End point is the last pose's error over that distance.")
    with atomic_file(plot) as draft:
        comparison_figure(runs, title).savefig(draft, dpi=PLOT_DPI)
    click.echo(f"\nSaved the plot to {plot.resolve()}")
    # `make demo` installs into an environment that is not on the PATH.
    program = ["focus-odometry"] if shutil.which("focus-odometry") else [sys.executable, "-m", "focus_odometry"]
    words = [*program, "replay", str(bag), "--reference-topic", GROUND_TRUTH_TOPIC, "--report", "report.html"]
    click.echo(f"For a full report:\n  {shlex.join(words)}")
