"""Starts the odometry node. `--show-args` lists the arguments."""

import os
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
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
LINKS = "robot_state_publisher"
LINKS_RATE = 200.0
SWITCHES = {
    "use_sim_time": "Take the time from /clock.",
    "rviz": "Start RViz.",
    "robot_state_publisher": "Start robot_state_publisher, which puts every link of the URDF on TF.",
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
    use_sim_time, rviz, publishes_links, demo = (arguments[name].lower() == "true" for name in SWITCHES)
    values = _given_parameters(context)
    if demo:
        # A simulated walk must teach a real robot nothing.
        values |= DEMO_TOPICS | {"memory_file": ""}
    namespace = arguments["namespace"].strip("/")

    def node(package: str, executable: str, parameters: dict[str, Any], **options: Any) -> Any:
        # As text, for the node's own validator: launch would read a frame called `no` as a boolean.
        texts = {name: ParameterValue(value, value_type=type(value)) for name, value in parameters.items()}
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
    if not (rviz or publishes_links):
        return actions
    try:
        settings = _settings(values, namespace)
        # A real robot may publish its own links.
        urdf = settings.read_urdf() if publishes_links or demo else ""
    except FocusError as error:
        return [*actions, LogInfo(msg=f"Only the odometry is started. {error}")]
    prefix = frame_prefix(settings.frame_prefix, namespace)
    if rviz and _is_installed("rviz2", actions):
        fixed_frame = settings.updated({"frame_prefix": prefix}).published_frames()[0]
        remappings = [("odom", settings.odom_topic), ("robot_description", settings.robot_description_topic)]
        options = ["-d", str(resource_path("config/focus.rviz")), "-f", fixed_frame]
        actions.append(node("rviz2", "rviz2", {}, arguments=options, remappings=remappings))
    if urdf and _is_installed(LINKS, actions):
        # Joints on a topic of the user's choice are a maker's only if that has the IMU too.
        is_a_makers = "joint_states_topic" not in values or settings.joint_states_topic == settings.imu_topic
        is_republished = settings.republish_rate and is_a_makers
        joints = settings.republished_joints_topic if is_republished else settings.joint_states_topic
        # By default it sends the links only 20 times a second.
        parameters = {"robot_description": urdf, "publish_frequency": LINKS_RATE}
        parameters |= {"frame_prefix": prefix} if prefix else {}
        actions.append(node(LINKS, LINKS, parameters, remappings=[("joint_states", joints)]))
    return actions


def _is_installed(package: str, actions: list[Any]) -> bool:
    """If not, `actions` gets a line that says what to install."""
    try:
        get_package_prefix(package)
    except PackageNotFoundError:
        debian = f"ros-{os.environ.get('ROS_DISTRO', 'jazzy')}-{package.replace('_', '-')}"
        actions.append(LogInfo(msg=f"{package} is not installed, so it is not started. Run: sudo apt install {debian}"))
        return False
    return True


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
