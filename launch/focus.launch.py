"""Starts the odometry node. `--show-args` lists the arguments, and focus_odometry/ros/launch_plan.py applies them."""

from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from focus_odometry.parameters import SPECS
from focus_odometry.ros.launch_plan import DEMO_PLAYER, SWITCHES, Program, plan
from launch import LaunchDescription

SWITCH_VALUES = ["true", "false", "True", "False", ""]
RESPAWN_DELAY = 2.0


def generate_launch_description() -> Any:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "config", default_value="a3_ultra", description="A parameter file, or a shipped one by name."
            ),
            DeclareLaunchArgument(
                "namespace", default_value="", description="For the node, its outputs and its TF frames."
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=description, choices=SWITCH_VALUES)
                for name, description in SWITCHES.items()
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=f"{spec.description} Overrides the file.")
                for name, spec in SPECS.items()
            ),
            OpaqueFunction(function=_actions),
        ]
    )


def _actions(context: Any) -> list[Any]:
    arguments, installed = context.launch_configurations, get_packages_with_prefixes()
    typed = [argument.partition(":=")[0] for argument in context.argv]
    programs, notes = plan(arguments, typed, lambda package: package in installed)
    return [*(_node(each, arguments["namespace"]) for each in programs), *(LogInfo(msg=note) for note in notes)]


def _node(program: Program, namespace: str) -> Any:
    # Text must stay text: launch would read a frame called `no` as a boolean.
    parameters = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in program.parameters.items()
    }
    return Node(
        package=program.package,
        executable=program.executable,
        namespace=namespace.strip("/") or None,
        parameters=[parameters],
        remappings=program.remappings,
        arguments=program.arguments,
        respawn=program.respawns,
        respawn_delay=RESPAWN_DELAY,
        on_exit=_stop_with_player if program.executable == DEMO_PLAYER else None,
        output="screen",
    )


def _stop_with_player(event: Any, context: Any) -> list[Any]:
    return [] if context.is_shutdown else [Shutdown(reason="the demo cannot play")]
