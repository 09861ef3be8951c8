"""focus-odometry nav2: Nav2's parameter file for a robot."""

from pathlib import Path

import click

from focus_odometry.cli.settings import assignments_option, config_option

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("stock_file", metavar="NAV2_PARAMS", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The file to write, for Nav2's params_file.")
@config_option
@assignments_option
def command(stock_file: Path, output: Path, config: str | None, assignments: tuple[str, ...]) -> None:
    """Write Nav2's parameters for this robot.

    NAV2_PARAMS is nav2_bringup's params/nav2_params.yaml, or your edited copy of it. The output is that file with the
    changes in config/navigation/nav2.yaml, and with the frames and topics of the robot's configuration.
    """
    from focus_odometry.atomic import atomic_file, require_apart
    from focus_odometry.parameters_file import find_config, load_parameters
    from focus_odometry.ros.navigation import nav2_text

    parameters = load_parameters(config, assignments)
    require_apart([output], [stock_file, find_config(config or "a3_ultra"), *parameters.files()])
    text = nav2_text(parameters, stock_file)
    with atomic_file(output) as file:
        file.write_text(text, encoding="utf-8")
    click.echo(f"Wrote {output}. Set your robot's radius and speed limits in it, and launch the node with nav2:=true.")
