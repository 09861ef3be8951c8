"""Others who publish the node's outputs: a second publisher of /odom, or another TF parent of its frames."""

import time
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.ros.names import full_name
from focus_odometry.ros.outputs import Outputs

# A robot's /tf can carry more than its sensors do, so the node only listens now and then,
# and whenever a publisher comes or goes.
LISTEN_SECONDS = 2.0
PAUSE_SECONDS = 30.0
TF_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class ConflictWatch:
    def __init__(self, node: Any, outputs: Outputs) -> None:
        self._node, self._outputs = node, outputs
        self._topic: str = node.resolve_topic_name("/tf")
        self._subscription: Any = None
        self._switch_at = 0.0
        self._publishers: set[bytes] = set()
        # Each holds the warnings by frame.
        self._static: dict[str, str] = {}
        self._heard_before: dict[str, str] = {}
        self._heard: dict[str, str] = {}
        if outputs.transforms:
            node.create_subscription(
                TFMessage, "/tf_static", lambda message: self._inspect(message, self._static), STATIC_TF_QOS
            )

    def warnings(self) -> list[str]:
        """Call this about once a second."""
        if self._outputs.transforms:
            self._sample_tf()
        return [*self._odom_warnings(), *{**self._heard_before, **self._heard, **self._static}.values()]

    def _odom_warnings(self) -> list[str]:
        topic = self._outputs.odom_topic
        publishers = self._node.get_publishers_info_by_topic(topic)
        names = [full_name(publisher.node_namespace, publisher.node_name) for publisher in publishers]
        if len(names) < 2:
            return []
        return [
            f"'{topic}' has another publisher (its publishers are {', '.join(sorted(names))}). "
            "Set odom_topic to another name."
        ]

    def _sample_tf(self) -> None:
        now = time.monotonic()
        publishers = {bytes(info.endpoint_gid) for info in self._node.get_publishers_info_by_topic(self._topic)}
        has_changed, self._publishers = publishers != self._publishers, publishers
        if self._subscription is None:
            if len(publishers) < 2:
                self._heard_before = {}
            elif has_changed or now >= self._switch_at:
                self._subscription = self._node.create_subscription(
                    TFMessage, "/tf", lambda message: self._inspect(message, self._heard), TF_QOS
                )
                self._switch_at = now + LISTEN_SECONDS
        elif has_changed:
            self._switch_at = now + LISTEN_SECONDS
        elif now >= self._switch_at:
            self._node.destroy_subscription(self._subscription)
            self._subscription, self._switch_at = None, now + PAUSE_SECONDS
            self._heard_before, self._heard = self._heard, {}

    def _inspect(self, message: Any, warnings: dict[str, str]) -> None:
        for switch, own in self._outputs.transforms.items():
            for transform in message.transforms:
                if transform.child_frame_id.lstrip("/") != own.child_frame_id:
                    continue
                parent = transform.header.frame_id
                if parent != own.header.frame_id or stamp_ns(transform) not in self._outputs.recent_stamps_ns:
                    warnings[own.child_frame_id] = (
                        f"The frame '{own.child_frame_id}' already has the TF parent '{parent}' from another node. "
                        f"Set {switch} to false, or set frame_prefix if that is another robot's frame."
                    )
