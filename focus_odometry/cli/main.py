"""The entry point: finds the subcommand and turns a user's mistake into one line."""

import importlib
import sys

import click

from focus_odometry import __version__
from focus_odometry.cli.terminal import text_only
from focus_odometry.errors import FocusError

# Each is a module of this folder with a click command called `command`.
COMMANDS = (
    "demo",
    "init",
    "nav2",
    "replay",
    "check",
    "calibrate",
    "evaluate",
    "simulate",
    "motions",
    "train",
    "train-controller",
    "rebuild",
    "tune",
    "benchmark",
    "results",
)

# The extra that installs each optional module.
EXTRAS: dict[str | None, str] = {"torch": "train", "mujoco": "train", "onnx": "train", "gtsam": "benchmark"}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"focus_odometry.cli.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=LazyGroup)
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Leg odometry for humanoids, from an IMU and the leg joints."""


def main() -> None:
    try:
        with text_only():
            cli(prog_name="focus-odometry")
    except FocusError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"error: Cannot use {error.filename!r}: {error.strerror}.")
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        sys.exit(f"error: this command needs {error.name}. In the checkout, run: pip install '.[{EXTRAS[error.name]}]'")
