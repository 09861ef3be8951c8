"""`focus-odometry train-controller`."""

from pathlib import Path

import click

from focus_odometry.parallel import core_count


@click.command(context_settings={"show_default": True})
@click.option(
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the controllers and checkpoints. Name it again to resume.",
)
@click.option("--steps", default=10_000_000, type=click.IntRange(min=1), help="Control steps for the common policy.")
@click.option("--style-steps", default=800_000, type=click.IntRange(min=1), help="Further steps for each style.")
@click.option(
    "--unrelated-steps", default=1_500_000, type=click.IntRange(min=1), help="Steps for the unrelated policy."
)
@click.option("--robots", default=256, type=click.IntRange(1, 16384), help="Robots to simulate side by side.")
@click.option("--jobs", default=core_count, show_default="all cores", type=click.IntRange(min=1), help="Processes.")
@click.option("--seed", default=0, type=click.IntRange(min=0))
def command(
    output: Path, steps: int, style_steps: int, unrelated_steps: int, robots: int, jobs: int, seed: int
) -> None:
    """Train the simulator's motion controllers with PPO. Trained ones ship with the package."""
    from focus_odometry.lab.simulation.policies.policy_training import train_controllers, train_unrelated_controller

    train_controllers(output, steps, style_steps, robots, min(jobs, robots), seed)
    train_unrelated_controller(output, unrelated_steps, robots, min(jobs, robots), seed)
