"""What the launch file starts for its arguments. It needs no ROS, so it is tested wherever the package is."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from focus_odometry.errors import FocusError
from focus_odometry.parameters import SIM_TIME, SPECS, Parameters
from focus_odometry.parameters_file import NODE_NAME, find_config, is_near_miss, read_parameter_file
from focus_odometry.resources import resource_path
from focus_odometry.ros.names import DEMO_TOPICS, for_other_nodes, frame_prefix, full_name
from focus_odometry.ros.navigation import SCAN_FRAME, ekf_settings

PACKAGE, DEMO_PLAYER, LINKS, EKF = "focus_odometry", "focus_demo_player", "robot_state_publisher", "robot_localization"
SWITCHES = {
    SIM_TIME: "Take the time from /clock.",
    "rviz": "Start RViz.",
    LINKS: "Start robot_state_publisher, which puts every link of the URDF on TF. On by default with nav2.",
    "nav2": "Publish all that Nav2 needs: the footprint, a level frame for the scan, and the links.",
    EKF: "Start robot_localization's EKF on the odometry, and leave the transform from odom to it.",
    "respawn": "Start a program again if it dies. The odometry then starts afresh at the origin.",
    "demo": "Play the bundled simulated walk instead of listening to a robot.",
}
# In Hz. By default robot_state_publisher sends the links only 20 times a second.
LINKS_RATE, JOINTS_RATE = 200.0, 50.0
# Under a namespace, Nav2's launch files read TF there, so that robots need no frame prefix.
TF_IN_NAMESPACE = [("/tf", "tf"), ("/tf_static", "tf_static")]


@dataclass
class Program:
    package: str
    executable: str
    parameters: dict[str, Any] = field(default_factory=dict)
    remappings: list[tuple[str, str]] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    respawns: bool = False


def plan(
    arguments: Mapping[str, str], typed: Iterable[str], is_installed: Callable[[str], bool]
) -> tuple[list[Program], list[str]]:
    """The programs, the odometry first, and lines for the log. `typed` are the names on the command line."""
    on = {name for name in SWITCHES if arguments.get(name, "").lower() == "true"}
    if ("nav2" in on or {"demo", "rviz"} <= on) and not arguments.get(LINKS):
        on.add(LINKS)
    node = Program(PACKAGE, "focus_node", _given_parameters(arguments, typed))
    programs, notes = [node], []
    if "demo" in on:
        # A simulated walk must teach a real robot nothing.
        node.parameters |= DEMO_TOPICS | {"memory_file": ""}
        programs.append(Program(PACKAGE, DEMO_PLAYER))
    wanted = {"rviz2": "rviz" in on, LINKS: LINKS in on, EKF: EKF in on}
    packages = {package for package, is_wanted in wanted.items() if is_wanted and is_installed(package)}
    notes += [_how_to_install(package) for package in wanted if wanted[package] and package not in packages]
    namespace = arguments.get("namespace", "")
    has_own_tf = "nav2" in on and bool(namespace.strip("/"))
    if packages or "nav2" in on:
        try:
            settings, has_sim_time = _settings(node.parameters, namespace, has_own_tf)
            on |= {SIM_TIME} if has_sim_time else set()
            if "nav2" in on:
                node.parameters["scan_frame"] = settings.scan_frame or SCAN_FRAME
            programs += _companions(settings, node.parameters, packages, notes)
        except FocusError as error:
            notes.append(f"Only the odometry is started. {error}")
    for program in programs:
        program.remappings += TF_IN_NAMESPACE if has_own_tf else []
        program.parameters[SIM_TIME] = SIM_TIME in on and "demo" not in on
        program.respawns = "respawn" in on and program.executable not in (DEMO_PLAYER, "rviz2")
    return programs, notes


def _given_parameters(arguments: Mapping[str, str], typed: Iterable[str]) -> dict[str, str]:
    """Launch ignores a misspelt argument, so those are passed on too, for the node to refuse."""
    names = ["config", *SPECS, *(name for name in typed if is_near_miss(name))]
    values = {name: arguments[name] for name in names if arguments.get(name)}
    if "robot_description_topic" in values:
        values.setdefault("urdf", "")
    return values


def _settings(values: dict[str, str], namespace: str, has_own_tf: bool) -> tuple[Parameters, bool]:
    """The parameters as the node will have them, and whether its file asks for simulated time."""
    overrides = dict(values)
    file = read_parameter_file(find_config(overrides.pop("config")), full_name(namespace, NODE_NAME))
    settings = Parameters().updated({**file, **overrides})
    prefix = frame_prefix(settings.frame_prefix, "" if has_own_tf else namespace)
    return settings.updated({"frame_prefix": prefix}), bool(file.get(SIM_TIME))


def _companions(settings: Parameters, values: dict[str, str], packages: set[str], notes: list[str]) -> list[Program]:
    """The other packages' programs. `values`, the node's parameters, gets what they need of the node."""
    urdf = settings.read_urdf() if settings.urdf and LINKS in packages else ""
    programs = []
    if "rviz2" in packages:
        remappings = [
            ("odom", for_other_nodes(settings.odom_topic)),
            ("robot_description", settings.robot_description_topic),
        ]
        options = ["-d", str(resource_path("config/focus.rviz")), "-f", settings.published_frames()[0]]
        programs.append(Program("rviz2", "rviz2", remappings=remappings, arguments=options))
    if EKF in packages:
        programs.append(Program(EKF, "ekf_node", ekf_settings(_with_root_as_base(settings, urdf))))
        values["publish_tf"] = "false"
        if settings.pose_topic:
            notes.append(f"With {EKF}, this node sends no transform from the map to odom. Use map_odom_topic.")
    if urdf:
        parameters = {"robot_description": urdf, "publish_frequency": LINKS_RATE}
        parameters |= {"frame_prefix": settings.frame_prefix} if settings.frame_prefix else {}
        programs.append(Program(LINKS, LINKS, parameters, [("joint_states", _standard_joints(settings, values))]))
    elif LINKS in packages:
        notes.append(f"{LINKS} is not started: urdf is empty, so the URDF must come from one that is running.")
    return programs


def _standard_joints(settings: Parameters, values: dict[str, str]) -> str:
    """A topic of sensor_msgs/JointState. The input's type is unknown until it comes, so the node republishes it."""
    if settings.joint_states_topic.lstrip("/") == "joint_states":
        return settings.joint_states_topic
    if not settings.republish_rate:
        # The user has asked for nothing on the usual topics.
        private = {"republished_joints_topic": "~/joint_states", "republished_imu_topic": "~/imu"}
        values |= private | {"republish_rate": str(JOINTS_RATE)}
    return for_other_nodes(values.get("republished_joints_topic", settings.republished_joints_topic))


def _with_root_as_base(settings: Parameters, urdf: str) -> Parameters:
    """With robot_state_publisher, only the URDF's root is free to be the child of `odom`."""
    if not urdf:
        return settings
    from focus_odometry.estimation.kinematics.urdf import Urdf  # Pinocchio takes a second to load.

    description = Urdf(urdf)
    root = description.root_above(description.link(settings.base_frame, "base_frame"))
    return settings.updated({"base_frame": root.name})


def _how_to_install(package: str) -> str:
    debian = f"ros-{os.environ.get('ROS_DISTRO', 'jazzy')}-{package.replace('_', '-')}"
    return f"{package} is not installed, so it is not started. Run: sudo apt install {debian}"
