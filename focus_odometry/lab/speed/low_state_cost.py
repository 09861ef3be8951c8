"""The node's CPU on Unitree's /lowstate, beside a node that only receives it. Run this module for its two probes."""

import importlib
import importlib.util
import struct
import sys
import threading
import time
from typing import Any

from focus_odometry.estimation.adapters.unitree import HG_FIELDS, HG_MOTORS
from focus_odometry.estimation.samples import JointSample
from focus_odometry.lab.speed.rig import running_rig
from focus_odometry.markdown import markdown_table
from focus_odometry.recordings.bags.demo_samples import demo_samples
from focus_odometry.recordings.episodes.endless_walk import EndlessWalk
from focus_odometry.ros.process import SPIN_TIMEOUT, ros_process

PACKAGE, TOPIC = "unitree_hg", "/lowstate"
SECONDS = 10.0
WARM_UP_SECONDS = 1.0
LITTLE_ENDIAN_CDR = bytes((0, 1, 0, 0))


def low_state_table(seconds: float | None, rate: int) -> str:
    if importlib.util.find_spec(PACKAGE) is None:
        return f"{TOPIC} was not measured. It needs the package {PACKAGE}: source its workspace."
    seconds = seconds or SECONDS
    names = next(sample.names for sample in demo_samples() if isinstance(sample, JointSample))
    settings = (
        f"imu_topic:={TOPIC}",
        f"joint_states_topic:={TOPIC}",
        f"joint_names:=[{', '.join(names)}]",
        "republish_rate:=50",
    )
    with running_rig() as rig:
        node = rig.start("focus_odometry.ros.main", "--ros-args", *(part for each in settings for part in ("-p", each)))
        nodes = node, rig.start(__name__, "idle", str(rate))
        rig.start(__name__, "feed", str(rate))
        rig.wait_until(lambda: len(rig.odometry()))
        rig.run_for(WARM_UP_SECONDS)
        before = [each.cpu_seconds() for each in nodes]
        rig.run_for(seconds)
        own, idle = ((each.cpu_seconds() - start) / seconds for each, start in zip(nodes, before, strict=True))
    rows = [
        ["the node, which republishes the joints at 50 Hz", f"{100 * own:.1f}"],
        ["a node that only receives it, on the default executor", f"{100 * idle:.1f}"],
        ["ratio (target: at most 0.45)", f"**{own / idle:.2f}**"],
    ]
    return markdown_table(f"The node's load on {TOPIC}: {rate} Hz, {seconds:g} s", ("", "% of a core"), rows)


def _messages(rate: int) -> list[bytes]:
    """The bundled walk there and back, its joints in the first slots. The tick, in bytes 16 to 19, is left zero."""
    walk = EndlessWalk(rate, rate)
    samples: list[Any] = list(walk.episode(2e-9 * walk.pass_ns).samples())
    messages = []
    for imu, joints in zip(samples[::2], samples[1::2], strict=True):
        x, y, z, w = imu.orientation_xyzw
        motors = [value for motor in zip(*joints[2:], strict=True) for value in motor]
        values = (w, x, y, z, *imu.angular_velocity, *imu.acceleration, *motors, *[0.0] * (3 * HG_MOTORS - len(motors)))
        messages.append(LITTLE_ENDIAN_CDR + struct.pack("<" + HG_FIELDS, 0, 0, *values))
    return messages


def _probe(role: str, rate: int, stop: threading.Event) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    from focus_odometry.ros.sensor_input import SENSOR_QOS

    node, low_state = rclpy.create_node(role), importlib.import_module(f"{PACKAGE}.msg").LowState
    if role == "idle":
        node.create_subscription(low_state, TOPIC, lambda _: None, SENSOR_QOS)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stop.is_set():
            executor.spin_once(timeout_sec=SPIN_TIMEOUT)
        return
    # The node republishes only to a subscriber.
    node.create_subscription(importlib.import_module("sensor_msgs.msg").JointState, "/joint_states", print, SENSOR_QOS)
    publisher, messages = node.create_publisher(low_state, TOPIC, SENSOR_QOS), _messages(rate)
    while publisher.get_subscription_count() < 2 and not stop.is_set():
        time.sleep(SPIN_TIMEOUT)
    started, count = time.monotonic(), 0
    while not stop.is_set():
        count += 1
        if (wait := started + count / rate - time.monotonic()) > 0.0:
            time.sleep(wait)
        message = messages[count % len(messages)]
        publisher.publish(message[:16] + struct.pack("<I", count * 1000 // rate) + message[20:])


if __name__ == "__main__":
    with ros_process() as stopping:
        _probe(sys.argv[1], int(sys.argv[2]), stopping)
