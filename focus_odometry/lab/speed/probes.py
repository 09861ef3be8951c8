"""The processes that the speed benchmarks run beside the node. Run this module with a role as its argument."""

import gc
import struct
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Imu, JointState
from tf2_msgs.msg import TFMessage
from tf2_ros import TransformBroadcaster

from focus_odometry.estimation.frame import FRAME_PERIOD_NS
from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.ros.demo.sample_player import SamplePlayer
from focus_odometry.ros.names import DEMO_TOPICS
from focus_odometry.ros.process import SPIN_TIMEOUT, executor_of, ros_process
from focus_odometry.ros.sensor_input import SENSOR_QOS

IMU_TOPIC, JOINT_TOPIC = DEMO_TOPICS["imu_topic"], DEMO_TOPICS["joint_states_topic"]
# A log's row: the message's stamp, and the system time at which it was sent or arrived.
ROW = struct.Struct("=qq")
OUTPUT_DEPTH = 2500
FOLDER = click.Path(path_type=Path)


@click.group()
@click.pass_context
def probe(context: click.Context) -> None:
    context.obj = context.with_resource(ros_process())


@probe.command()
@click.argument("folder", type=FOLDER)
@click.argument("imu_rate", type=int)
@click.argument("joint_rate", type=int)
@click.argument("subscribers", type=int)
@click.option("--mute", type=click.Choice(["imu", "joints"]))
@click.pass_obj
def feed(stop: threading.Event, folder: Path, imu_rate: int, joint_rate: int, subscribers: int, mute: str) -> None:
    """Publish the endless walk, and log each sample. Unbuffered, since the soak kills this process."""
    from focus_odometry.recordings.episodes.endless_walk import EndlessWalk

    gc.disable()  # A collection among this many samples would show as a gap.
    node = rclpy.create_node("feeder")
    player = SamplePlayer(node, IMU_TOPIC, JOINT_TOPIC)
    walk = EndlessWalk(imu_rate, joint_rate)
    player.wait_for_subscribers(stop, subscribers)
    with (folder / "imu").open("wb", buffering=0) as imu, (folder / "joints").open("wb", buffering=0) as joints:

        def logged(samples: Iterator[ImuSample | JointSample]) -> Iterator[ImuSample | JointSample]:
            for sample in samples:
                name, log = ("imu", imu) if isinstance(sample, ImuSample) else ("joints", joints)
                if name != mute:
                    yield sample
                    log.write(ROW.pack(sample.stamp_ns, player.sent_ns))

        player.play(logged(walk.from_now()), stop)


@probe.command()
@click.argument("folder", type=FOLDER)
@click.pass_obj
def listen(stop: threading.Event, folder: Path) -> None:
    """Log each message on odom, and leave the file `heard` once DDS brings the node's reports."""
    node = rclpy.create_node("listener")
    with (folder / "odom").open("wb", buffering=0) as log, executor_of(node) as executor:
        node.create_subscription(
            Odometry, "odom", lambda message: log.write(ROW.pack(stamp_ns(message), time.time_ns())), OUTPUT_DEPTH
        )
        # Without a subscriber, DDS would not send the transforms at all.
        node.create_subscription(TFMessage, "/tf", lambda _: None, OUTPUT_DEPTH, raw=True)
        node.create_subscription(DiagnosticArray, "/diagnostics", lambda _: (folder / "heard").touch(), 1)
        _spin(executor, stop)


@probe.command()
@click.pass_obj
def idle(stop: threading.Event) -> None:
    """Receive both streams on the default executor, and do nothing."""
    node = rclpy.create_node("idle")
    node.create_subscription(Imu, IMU_TOPIC, lambda _: None, SENSOR_QOS)
    node.create_subscription(JointState, JOINT_TOPIC, lambda _: None, SENSOR_QOS)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    _spin(executor, stop)


@probe.command()
@click.pass_obj
def echo(stop: threading.Event) -> None:
    """On the node's own executor, answer each frame's last sample with an empty Odometry."""
    node = rclpy.create_node("echo")
    publisher, answer = node.create_publisher(Odometry, "odom", OUTPUT_DEPTH), Odometry()

    def on_joints(message: Any) -> None:
        if stamp_ns(message) % FRAME_PERIOD_NS == 0:
            answer.header.stamp = message.header.stamp
            publisher.publish(answer)

    node.create_subscription(Imu, IMU_TOPIC, lambda _: None, SENSOR_QOS)
    node.create_subscription(JointState, JOINT_TOPIC, on_joints, SENSOR_QOS)
    with executor_of(node) as executor:
        _spin(executor, stop)


@probe.command()
@click.pass_obj
def answer(stop: threading.Event) -> None:
    """On the node's own executor, answer each IMU sample with an Odometry and a transform, both made beforehand."""
    node = rclpy.create_node("answer")
    publisher, broadcaster = node.create_publisher(Odometry, "odom", OUTPUT_DEPTH), TransformBroadcaster(node)
    odometry, transform = Odometry(), TransformStamped()

    def on_imu(message: Any) -> None:
        odometry.header.stamp = transform.header.stamp = message.header.stamp
        publisher.publish(odometry)
        broadcaster.sendTransform([transform])

    node.create_subscription(Imu, IMU_TOPIC, on_imu, SENSOR_QOS)
    node.create_subscription(JointState, JOINT_TOPIC, lambda _: None, SENSOR_QOS)
    with executor_of(node) as executor:
        _spin(executor, stop)


def _spin(executor: Any, stop: threading.Event) -> None:
    while not stop.is_set():
        executor.spin_once(timeout_sec=SPIN_TIMEOUT)


if __name__ == "__main__":
    probe()
