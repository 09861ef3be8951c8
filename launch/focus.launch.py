"""Starts the odometry node. `--show-args` lists the arguments."""

from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from focus_odometry.errors import FocusError
from focus_odometry.parameters import SPECS, Parameters
from focus_odometry.parameters_file import NODE_NAME, find_config, is_near_miss, read_parameter_file
from focus_odometry.resources import resource_path
from focus_odometry.ros.names import DEMO_TOPICS, frame_prefix, full_name
from launch import LaunchDescription

PACKAGE = "focus_odometry"
SWITCHES = {
    "use_sim_time": "Take the time from /clock.",
    "rviz": "Start RViz.",
    "demo": "Play the bundled simulated walk instead of listening to a robot.",
}
SWITCH_VALUES = ["true", "false", "True", "False"]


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
                DeclareLaunchArgument(name, default_value="false", description=description, choices=SWITCH_VALUES)
                for name, description in SWITCHES.items()
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=f"{spec.description} Overrides the file.")
                for name, spec in SPECS.items()
            ),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: Any) -> list[Any]:
    arguments = context.launch_configurations
    use_sim_time, rviz, demo = (arguments[name].lower() == "true" for name in SWITCHES)
    values = _given_parameters(context)
    if demo:
        # A simulated walk must teach a real robot nothing.
        values |= DEMO_TOPICS | {"memory_file": ""}
    namespace = arguments["namespace"].strip("/")

    def node(package: str, executable: str, parameters: dict[str, str], **options: Any) -> Any:
        # As text, for the node's own validator: launch would read a frame called `no` as a boolean.
        texts = {name: ParameterValue(value, value_type=str) for name, value in parameters.items()}
        return Node(
            package=package,
            executable=executable,
            namespace=namespace or None,
            parameters=[{**texts, "use_sim_time": use_sim_time and not demo}],
            output="screen",
            **options,
        )

    actions = [node(PACKAGE, "focus_node", values)]
    if demo:
        actions.append(node(PACKAGE, "focus_demo_player", {}, on_exit=_stop_with_player))
    if rviz:
        try:
            settings = _settings(values, namespace)
            urdf = settings.read_urdf() if demo else ""
        except FocusError:
            return [*actions, LogInfo(msg="RViz is not started: the node refuses its parameters.")]
        prefix = frame_prefix(settings.frame_prefix, namespace)
        fixed_frame = settings.updated({"frame_prefix": prefix}).published_frames()[0]
        actions.append(
            node(
                "rviz2",
                "rviz2",
                {},
                arguments=["-d", str(resource_path("config/focus.rviz")), "-f", fixed_frame],
                remappings=[("odom", settings.odom_topic), ("robot_description", settings.robot_description_topic)],
            )
        )
        # A real robot publishes its own links.
        if demo:
            actions.append(
                node(
                    "robot_state_publisher",
                    "robot_state_publisher",
                    {"robot_description": urdf, **({"frame_prefix": prefix} if prefix else {})},
                    remappings=[("joint_states", DEMO_TOPICS["joint_states_topic"])],
                )
            )
    return actions


def _given_parameters(context: Any) -> dict[str, str]:
    """Launch ignores a misspelt argument, so those are passed on too, for the node to refuse."""
    arguments = context.launch_configurations
    typed = [argument.partition(":=")[0] for argument in context.argv]
    names = ["config", *SPECS, *(name for name in typed if is_near_miss(name))]
    values = {name: arguments[name] for name in names if arguments.get(name)}
    if "robot_description_topic" in values:
        values.setdefault("urdf", "")
    return values


def _settings(values: dict[str, str], namespace: str) -> Parameters:
    """What the node will make of `values`."""
    overrides = dict(values)
    node_name = full_name(namespace, NODE_NAME)
    return Parameters().updated({**read_parameter_file(find_config(overrides.pop("config")), node_name), **overrides})


def _stop_with_player(event: Any, context: Any) -> list[Any]:
    return [] if context.is_shutdown else [Shutdown(reason="the demo cannot play")]
