"""The options with which a command takes the node's parameters."""

import click

config_option = click.option(
    "--config", metavar="FILE", help="The node's parameter file, or a shipped robot's name.  [default: a3_ultra]"
)
assignments_option = click.option(
    "-p",
    "--param",
    "assignments",
    multiple=True,
    metavar="NAME:=VALUE",
    help="Override one parameter. May be repeated.",
)
