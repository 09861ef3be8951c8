"""The shipped settings for Nav2 and robot_localization, with the frames and topics of a robot's configuration."""

from pathlib import Path
from typing import Any

import yaml

from focus_odometry.errors import FocusError
from focus_odometry.parameters import Parameters
from focus_odometry.parameters_file import SECTION_KEY, read_yaml
from focus_odometry.resources import resource_path
from focus_odometry.ros.names import for_other_nodes

Tree = dict[str, Any]
SCAN_FRAME = "base_scan"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        """ROS cannot read them."""
        return True


def nav2_text(parameters: Parameters, stock_file: Path) -> str:
    """A whole Nav2 parameter file, with the shipped changes."""
    stock = read_yaml(stock_file, is_typed=True)
    if not isinstance(stock, dict) or "controller_server" not in stock:
        raise FocusError(f"'{stock_file}' has no controller_server at its top. Give nav2_bringup's nav2_params.yaml.")
    return yaml.dump(_merged(stock, _shipped("nav2", parameters)), Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def ekf_settings(parameters: Parameters) -> Tree:
    """The parameters of robot_localization's ekf_node."""
    return dict(_shipped("robot_localization", parameters)["ekf_filter_node"][SECTION_KEY])


def _shipped(name: str, parameters: Parameters) -> Tree:
    """The files have the default names, so that they can be read and used as they are."""
    defaults = Parameters()
    frames = dict(zip(defaults.published_frames(), parameters.published_frames(), strict=True))
    frames[defaults.map_frame] = (parameters.level_map_frame or parameters.map_frame).lstrip("/")
    frames[SCAN_FRAME] = parameters.published_frame(parameters.scan_frame or SCAN_FRAME)
    topics = {
        defaults.odom_topic: for_other_nodes(parameters.odom_topic),
        defaults.footprint_odom_topic: for_other_nodes(parameters.footprint_odom_topic),
    }

    def renamed(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {each: renamed(each, value[each]) for each in value}
        return (frames if "frame" in key else topics).get(value, value) if isinstance(value, str) else value

    return dict(renamed("", yaml.safe_load(resource_path(f"config/navigation/{name}.yaml").read_text("utf-8"))))


def _merged(stock: Any, changes: Tree) -> Tree:
    merged = dict(stock) if isinstance(stock, dict) else {}
    for key, value in changes.items():
        merged[key] = _merged(merged.get(key), value) if isinstance(value, dict) else value
    return merged
