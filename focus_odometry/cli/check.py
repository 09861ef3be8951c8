"""focus-odometry check: is a bag's input fit for the odometry, and if not, what is to be set?"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from focus_odometry.cli.settings import assignments_option, config_option
from focus_odometry.errors import printable

if TYPE_CHECKING:
    from focus_odometry.calibration.diagnosis import Trial


@click.command()
@click.argument("path", metavar="BAG", type=click.Path(path_type=Path, readable=False))
@config_option
@assignments_option
def command(path: Path, config: str | None, assignments: tuple[str, ...]) -> None:
    """Check a bag's sensor data as the node would, and find the parameters to set.

    The exit code is 0 if the input is accepted with the parameters given, and else 1.
    """
    from focus_odometry.calibration.diagnosis import LEGS_HARDLY_MOVE, diagnose
    from focus_odometry.parameters_file import load_parameters
    from focus_odometry.recordings.bags.bag import Bag

    parameters = load_parameters(config, assignments)
    with Bag(path) as bag:
        diagnosis = diagnose(bag, parameters)
    trial = diagnosis.trial
    click.echo("Topics")
    for topic, kind in sorted(bag.topics.items()):
        click.echo(printable(f"  {topic}: {kind}, {bag.count([topic])} messages"))
    for line in (*_sensors(trial), *_poses(trial), *_joints(trial), *_soles(trial), *_learnt(trial)) if trial else ():
        click.echo(line)
    click.echo()
    for warning in [*bag.warnings, *(trial.warnings if trial else ())]:
        click.echo(f"warning: {warning}")
    if trial and not trial.refusal and not trial.shows_walking():
        click.echo(f"warning: {LEGS_HARDLY_MOVE}")
    for refusal in diagnosis.refusals:
        click.echo(f"error: {refusal}")
    settings = shlex.join(word for name, value in diagnosis.settings.items() for word in ("-p", f"{name}:={value}"))
    if not diagnosis.refusals:
        click.echo("Accepted.")
        return
    if trial and not trial.refusal:
        click.echo(f"Refused as it is. Accepted with: {settings}")
    else:
        click.echo(f"Refused, even with: {settings}" if settings else "Refused.")
    raise SystemExit(1)


def _sensors(trial: "Trial") -> Iterator[str]:
    parameters, survey, status = trial.parameters, trial.survey, trial.status
    yield "Sensors, up to the refusal" if trial.refusal else "Sensors"
    for topic, stream in ((parameters.imu_topic, status.imu), (parameters.joint_states_topic, status.joints)):
        timing = f"{stream.rate_hz:.0f} Hz, longest gap {stream.longest_gap_s:.3f} s"
        yield f"  {topic}: {timing if stream.rate_hz else 'nothing usable'}"
    if survey.imu_delay.count and survey.joint_delay.count:
        offset = survey.imu_delay.mean - survey.joint_delay.mean
        yield f"  clock offset: by their arrival, the joints' stamps are {offset:+.3f} s from the IMU's"
    if status.joint_lag_s is not None and (trial.refusal or not status.calibration):
        yield f"  joint lag: by the motion, the joints' readings are {status.joint_lag_s:+.3f} s older than the IMU's"
    if abs(status.joint_clock_drift_s) >= 0.001 and not status.calibration:
        yield f"  clock drift: the joints' stamps were moved by {-status.joint_clock_drift_s:+.3f} s by the end"
    if survey.acceleration.count:
        mean = f"{survey.acceleration.mean:.2f} {parameters.acceleration_unit} on average"
        yield f"  acceleration: {mean}, {'with' if parameters.acceleration_includes_gravity else 'without'} gravity"
    if survey.angular_velocity.count:
        yield f"  angular velocity: up to {survey.angular_velocity.highest:.2f} {parameters.angular_velocity_unit}"
    for name in ("orientation", "velocities", "efforts"):
        yield f"  {name}: {'given' if name in survey.optional_fields else 'none'}"
    yield f"  dropped: {status.describe_dropped() or 'nothing'}"


def _poses(trial: "Trial") -> Iterator[str]:
    poses, imu = trial.survey.pose_delay, trial.survey.imu_delay
    if trial.parameters.pose_topic:
        yield "External pose"
        yield f"  {trial.parameters.pose_topic}: {poses.count} poses with a stamp"
    if poses.count and imu.count:
        offset = imu.mean - poses.mean
        yield f"  clock offset: by their arrival, the poses' stamps are {offset:+.3f} s from the IMU's, delay included"


def _joints(trial: "Trial") -> Iterator[str]:
    robot, width = trial.robot, max(map(len, trial.robot.joint_names))
    yield f"Joints: as seen ({trial.parameters.joint_unit}), and the URDF's limits (rad)"
    for name, lower, upper in zip(robot.joint_names, robot.lower_limits, robot.upper_limits, strict=True):
        seen = trial.survey.positions.get(name)
        extent = f"{seen.lowest:7.2f} to {seen.highest:7.2f}" if seen and seen.count else "missing"
        yield f"  {name:<{width}} {extent:>18}  {lower:7.2f} to {upper:5.2f}"


def _soles(trial: "Trial") -> Iterator[str]:
    yield "Soles"
    for side, sole in zip(("left", "right"), trial.robot.soles, strict=True):
        yield f"  {side}: {sole.describe()}"


def _learnt(trial: "Trial") -> Iterator[str]:
    if trial.status.calibration and not trial.refusal:
        yield "Learnt by the end, each with its standard deviation"
        for part, text in trial.status.calibration.items():
            yield f"  {part}: {text}"
