"""The node's CPU beside a node that does nothing, and its delay beside one that only echoes."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.evaluation.speed.processes import Child
from focus_odometry.evaluation.speed.rig import Rig, read_log, running_rig
from focus_odometry.evaluation.speed.step_cost import IMU_RATE, JOINT_RATE
from focus_odometry.markdown import markdown_table

SECONDS = 30.0
UNFED_SHARE = 0.3
# The first frames come late and together, once the input has passed its checks.
WARM_UP_SECONDS = 1.0


def node_tables(seconds: float | None) -> str:
    seconds = seconds or SECONDS
    rates = f"IMU at {IMU_RATE} Hz and joints at {JOINT_RATE} Hz, {seconds:g} s"
    delays = {"the node": Rig.node, "a node that only echoes": lambda rig: rig.probe("echo")}
    return "\n\n".join(
        [
            markdown_table(f"The node's load: {rates}", ("", "% of a core", "memory, MB"), _load_rows(seconds)),
            markdown_table(
                "Delay from a frame's last sample to /odom",
                ("", "median, ms", "99th percentile, ms", "from its start to the first /odom, s"),
                [[name, *_delay_cells(start, seconds)] for name, start in delays.items()],
            ),
        ]
    )


def frame_delays(odometry: Array, imu: Array, joints: Array) -> Array:
    """In seconds, from logs. A frame is complete once each stream has sent a sample at or after its stamp."""
    sent_ns = [log[np.searchsorted(log[:, 0], odometry[:, 0]), 1] for log in (imu, joints)]
    return np.asarray((odometry[:, 1] - np.maximum(*sent_ns)) * 1e-9)


def _load_rows(seconds: float) -> list[list[str]]:
    """Both nodes get the same messages at the same time."""
    with running_rig() as rig:
        nodes = (rig.node(), rig.probe("idle"))
        feeder, _ = rig.feed(IMU_RATE, JOINT_RATE, len(nodes))
        rig.wait_until(lambda: len(rig.odometry()))
        own, idle = _core_shares(rig, nodes, seconds)
        rig.kill(feeder)
        unfed, _ = _core_shares(rig, nodes, UNFED_SHARE * seconds)
        return [
            ["the node", f"{100 * own:.1f}", f"{nodes[0].megabytes():.0f}"],
            ["a node that does nothing, on the default executor", f"{100 * idle:.1f}", f"{nodes[1].megabytes():.0f}"],
            ["ratio (target: at most 0.75)", f"**{own / idle:.2f}**", ""],
            ["the node without input", f"{100 * unfed:.1f}", ""],
        ]


def _core_shares(rig: Rig, nodes: Sequence[Child], seconds: float) -> list[float]:
    rig.run_for(WARM_UP_SECONDS)
    before = [node.cpu_seconds() for node in nodes]
    rig.run_for(seconds)
    return [(node.cpu_seconds() - start) / seconds for node, start in zip(nodes, before, strict=True)]


def _delay_cells(start: Callable[[Rig], Child], seconds: float) -> list[str]:
    """Each runs alone, so that neither waits for the other's core."""
    with running_rig() as rig:
        _, logs = rig.feed(IMU_RATE, JOINT_RATE, 0)
        started_ns = time.time_ns()
        start(rig)
        rig.wait_until(lambda: len(rig.odometry()))
        rig.run_for(WARM_UP_SECONDS)
        warm = len(rig.odometry())
        rig.run_for(seconds)
        odometry = rig.odometry()
        rig.run_for(WARM_UP_SECONDS)  # The feeder logs a sample after it has sent it.
        delays = frame_delays(odometry[warm:], read_log(logs / "imu"), read_log(logs / "joints"))
    median, slowest = np.percentile(delays, (50, 99)) * 1e3
    return [f"{median:.2f}", f"{slowest:.2f}", f"{(odometry[0, 1] - started_ns) * 1e-9:.1f}"]
