"""The suites `speed`, `soak` and `scaling`, as Markdown."""

import importlib.util
import os
import platform
import re
import sys
from pathlib import Path

from focus_odometry.errors import FocusError
from focus_odometry.lab.speed.low_state_cost import low_state_table
from focus_odometry.lab.speed.node_cost import node_tables
from focus_odometry.lab.speed.replay_cost import replay_table, scaling_table
from focus_odometry.lab.speed.soak import soak_table
from focus_odometry.lab.speed.step_cost import step_table
from focus_odometry.lab.speed.tick_cost import tick_table

LOW_STATE_RATES = (500, 1000)
NO_ROS = "needs ROS 2: source its setup.bash"


def run_timed_suite(name: str, seconds: float | None) -> str:
    """`seconds` replaces the length of the input."""
    if sys.platform != "linux":
        raise FocusError(f"The suite {name} reads /proc, and so needs Linux.")
    has_ros = importlib.util.find_spec("rclpy") is not None
    if name == "speed":
        tables = [step_table(seconds), tick_table(seconds), replay_table(seconds)]
        tables.append(node_tables(seconds) if has_ros else f"The node was not measured. It {NO_ROS}.")
        tables += [low_state_table(seconds, rate) for rate in LOW_STATE_RATES] if has_ros else []
    elif name == "scaling":
        tables = [scaling_table(seconds)]
    elif has_ros:
        tables = [soak_table(seconds)]
    else:
        raise FocusError(f"The suite soak {NO_ROS}.")
    return "\n\n".join([*tables, _machine()])


def _machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"Python {platform.python_version()}; load average {os.getloadavg()[0]:.1f} at the end."
    )
