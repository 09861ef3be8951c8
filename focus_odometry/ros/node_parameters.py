"""The node's ROS parameters: the same names, rules and messages as on the command line."""

import dataclasses
import itertools
import sys
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.parameter import Parameter

from focus_odometry.parameters import PATH_PARAMETERS, SIM_TIME, SPECS, Parameters, Spec, Value, is_in_a_package, locate
from focus_odometry.parameters_file import find_config, is_ros_own, read_parameter_file
from focus_odometry.ros.names import frame_prefix, full_name

CONFIG = Spec("", "A parameter file, or a shipped one by name. The node's other parameters override it.")


def declare_parameters(node: Any) -> Parameters:
    """Validate what the node was given, and declare the values in force.

    The node must have declared its overrides automatically: only so can it see a misspelt name.
    """
    given = {name: each.value for name, each in node.get_parameters_by_prefix("").items() if not is_ros_own(name)}
    for name in given:
        node.undeclare_parameter(name)
    config = str(given.pop("config", ""))
    namespace = node.get_namespace()
    values = read_parameter_file(find_config(config), full_name(namespace, node.get_name())) if config else {}
    if values.get(SIM_TIME):
        node.set_parameters([Parameter(SIM_TIME, value=True)])
    for name in PATH_PARAMETERS:
        if given.get(name) and not is_in_a_package(str(given[name])):
            given[name] = _beside_params_file(str(given[name]), name == "memory_file")
    parameters = Parameters().updated({**values, **given})
    shares_tf = node.resolve_topic_name("/tf") == "/tf"
    prefix = frame_prefix(parameters.frame_prefix, namespace if shares_tf else "")
    parameters = dataclasses.replace(parameters, frame_prefix=prefix)

    _declare(node, "config", config, CONFIG)
    for name, spec in SPECS.items():
        _declare(node, name, getattr(parameters, name), spec)
    return parameters


def _beside_params_file(name: str, is_written: bool) -> str:
    """ROS reads a --params-file itself and forgets where it was, but its relative paths start there."""
    files = [Path(value) for flag, value in itertools.pairwise(sys.argv) if flag == "--params-file"]
    for file in reversed(files):
        # `ros2 launch` passes its arguments in a temporary file, whose folder means nothing to the user.
        if not file.name.startswith("launch_params_") and name.encode() in file.read_bytes():
            path = locate(name, file.parent)
            return str(path) if is_written or path.is_file() else name
    return name


def _declare(node: Any, name: str, value: Value, spec: Spec) -> None:
    descriptor = ParameterDescriptor(description=spec.description, read_only=True)
    if spec.choices:
        descriptor.additional_constraints = f"One of {', '.join(spec.choices)}."
    if spec.limits:
        descriptor.floating_point_range = [FloatingPointRange(from_value=spec.limits[0], to_value=spec.limits[1])]
    # ROS cannot tell the type of an empty list.
    node.declare_parameter(
        name, (list(value) or "") if isinstance(value, tuple) else value, descriptor, ignore_override=True
    )
