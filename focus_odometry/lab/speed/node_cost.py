"""The node's CPU and delay, beside nodes that only receive and only answer."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.lab.speed.processes import Child
from focus_odometry.lab.speed.rig import Rig, read_log, running_rig
from focus_odometry.lab.speed.step_cost import IMU_RATE, JOINT_RATE
from focus_odometry.markdown import markdown_table

SECONDS = 10.0
UNFED_SHARE = 0.3
# The first frames come late and together, once the input has passed its checks, and TF a second later.
WARM_UP_SECONDS = 1.5
# The feeder logs a sample after it has sent it.
LOGGING_SECONDS = 0.5


class Answers(NamedTuple):
    """Of a node that ran alone. Times are in seconds."""

    core_share: float
    median_delay: float
    slowest_delay: float
    """The 99th percentile."""
    start_up: float


def node_tables(seconds: float | None) -> str:
    seconds = seconds or SECONDS
    rates = f"IMU at {IMU_RATE} Hz and joints at {JOINT_RATE} Hz, {seconds:g} s"
    node, echo = (
        _answers(start, seconds, waits_for_joints=True) for start in (Rig.node, lambda rig: rig.probe("echo"))
    )
    fast, answer = (
        _answers(start, seconds, waits_for_joints=False)
        for start in (lambda rig: rig.node(f"output_rate:={IMU_RATE}"), lambda rig: rig.probe("answer"))
    )
    ratios = [f"**{own / other:.2f}**" for own, other in zip(fast[:2], answer[:2], strict=True)]
    header = ("", "% of a core", "median delay, ms", "99th percentile, ms", "from its start to the first /odom, s")
    return "\n\n".join(
        [
            markdown_table(f"The node at 50 Hz: {rates}", ("", "% of a core", "memory, MB"), _load_rows(seconds)),
            markdown_table(
                "From a frame's last sample to /odom",
                header,
                [
                    ["the node at 50 Hz", *_cells(node)],
                    ["a node that only echoes", *_cells(echo)],
                    ["ratio (target: at most 3)", "", "", f"**{node.slowest_delay / echo.slowest_delay:.2f}**", ""],
                ],
            ),
            markdown_table(
                "From each IMU sample to /odom",
                header,
                [
                    [f"the node at {IMU_RATE} Hz", *_cells(fast)],
                    ["a node that answers each with an `Odometry` and a transform", *_cells(answer)],
                    ["ratio (targets: at most 1.5 and 2)", *ratios, "", ""],
                ],
            ),
        ]
    )


def delays(odometry: Array, *inputs: Array) -> Array:
    """In seconds, from logs. A pose can be sent once each input has sent a sample at or after its stamp."""
    sent_ns = [log[np.searchsorted(log[:, 0], odometry[:, 0]), 1] for log in inputs]
    return np.asarray((odometry[:, 1] - np.max(sent_ns, axis=0)) * 1e-9)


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
            ["a node that only receives, on the default executor", f"{100 * idle:.1f}", f"{nodes[1].megabytes():.0f}"],
            ["ratio (target: at most 0.45)", f"**{own / idle:.2f}**", ""],
            ["the node without input", f"{100 * unfed:.1f}", ""],
        ]


def _core_shares(rig: Rig, nodes: Sequence[Child], seconds: float) -> list[float]:
    rig.run_for(WARM_UP_SECONDS)
    before = [node.cpu_seconds() for node in nodes]
    rig.run_for(seconds)
    return [(node.cpu_seconds() - start) / seconds for node, start in zip(nodes, before, strict=True)]


def _answers(start: Callable[[Rig], Child], seconds: float, waits_for_joints: bool) -> Answers:
    """Each runs alone, so that neither waits for the other's core."""
    with running_rig() as rig:
        _, logs = rig.feed(IMU_RATE, JOINT_RATE, 0)
        started_ns = time.time_ns()
        node = start(rig)
        rig.wait_until(lambda: len(rig.odometry()))
        (share,) = _core_shares(rig, [node], seconds)
        odometry = rig.odometry()
        rig.run_for(LOGGING_SECONDS)
        inputs = [read_log(logs / name) for name in (("imu", "joints") if waits_for_joints else ("imu",))]
    measured = odometry[odometry[:, 1] > odometry[-1, 1] - seconds * 1e9]
    median, slowest = np.percentile(delays(measured, *inputs), (50, 99))
    return Answers(share, median, slowest, (odometry[0, 1] - started_ns) * 1e-9)


def _cells(answers: Answers) -> list[str]:
    share, median, slowest, start_up = answers
    return [f"{100 * share:.1f}", f"{1e3 * median:.2f}", f"{1e3 * slowest:.2f}", f"{start_up:.1f}"]
