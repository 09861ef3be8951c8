"""The options with which a command takes the node's parameters."""

import click

config_option = click.option(
    "--config", metavar="FILE", help="The node's parameter file, or a shipped one's name.  [default: a3_ultra]"
)
assignments_option = click.option(
    "-p", "--param", "assignments", multiple=True, metavar="NAME:=VALUE", help="Set one parameter, over the file's."
)
