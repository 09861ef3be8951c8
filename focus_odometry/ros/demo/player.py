"""The `focus_demo_player` executable: plays the bundled walk to the node, over and over."""

import time
from collections.abc import Iterator
from typing import Any

from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.registry import IMU_TYPES
from focus_odometry.ros.names import DEMO_TOPICS
from focus_odometry.ros.process import ros_process

# Mostly long enough for DDS to discover a robot on the network. The player keeps looking all the same.
DISCOVERY_SECONDS = 2.0
SAMPLES_BETWEEN_LOOKS = 200
PAUSE_SECONDS = 0.3


def main() -> None:
    with ros_process() as stop:
        import rclpy
        from std_srvs.srv import Trigger

        from focus_odometry.parameters_file import NODE_NAME
        from focus_odometry.recordings.bags.demo_samples import demo_samples, restamped
        from focus_odometry.ros.demo.sample_player import SamplePlayer

        node = rclpy.create_node("focus_demo_player")
        discovered_at = time.monotonic() + DISCOVERY_SECONDS
        samples = demo_samples()
        player = SamplePlayer(node, DEMO_TOPICS["imu_topic"], DEMO_TOPICS["joint_states_topic"])
        reset = node.create_client(Trigger, f"{NODE_NAME}/reset")
        player.wait_for_subscribers(stop)
        time.sleep(max(discovered_at - time.monotonic(), 0.0))
        while not stop.is_set():
            node.get_logger().info("Playing the simulated walk from its start.")
            player.play(_while_no_robot(node, restamped(samples, time.time_ns())), stop)
            if not stop.is_set():
                time.sleep(PAUSE_SECONDS)
                rclpy.spin_until_future_complete(node, reset.call_async(Trigger.Request()), timeout_sec=1.0)


def _while_no_robot(node: Any, samples: Iterator[Any]) -> Iterator[Any]:
    for index, sample in enumerate(samples):
        if index % SAMPLES_BETWEEN_LOOKS == 0:
            _require_no_robot(node)
        yield sample


def _require_no_robot(node: Any) -> None:
    """Outside a namespace, the simulated walk would come out on a real robot's /odom and in its TF tree."""
    if node.get_namespace() != "/":
        return
    for topic, types in node.get_topic_names_and_types():
        is_imu = not set(types).isdisjoint(IMU_TYPES) and not topic.endswith(DEMO_TOPICS["imu_topic"])
        if is_imu and node.count_publishers(topic):
            raise FocusError(
                f"A robot seems to be on this network ('{topic}'), and would take the demo's /odom for its own. "
                "Add namespace:=demo, or set another ROS_DOMAIN_ID."
            )


if __name__ == "__main__":
    main()
