"""The external pose's topic, whose type is known only once it has a publisher."""

import contextlib
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy

from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS
from focus_odometry.estimation.adapters.poses import POSE_READERS
from focus_odometry.estimation.samples import PoseSample

# Best-effort matches every publisher.
POSE_QOS = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
CLASSES = dict(zip(POSE_READERS, (PoseStamped, PoseWithCovarianceStamped, Odometry), strict=True))


class PoseTopic:
    def __init__(self, node: Any, topic: str, on_pose: Callable[[PoseSample], object]) -> None:
        self._node, self._topic, self._on_pose = node, topic, on_pose
        self._name: str = node.resolve_topic_name(topic)
        self._subscription: Any = None
        self._type = ""
        self._sent: set[str] = set()

    def poll(self) -> None:
        """Call this a few times a second."""
        self._sent = {each.topic_type for each in self._node.get_publishers_info_by_topic(self._name)}
        usable = sorted(self._sent.intersection(POSE_READERS))
        if usable and self._subscription is None:
            self._type = usable[0]
            self._subscription = self._node.create_subscription(
                CLASSES[self._type], self._topic, self._receive, POSE_QOS, raw=True
            )
        elif usable and self._type not in usable:
            # DDS allows one type a topic, and the executor lets go of the old one only after this call.
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def warnings(self) -> list[str]:
        if not self._sent or not self._sent.isdisjoint(POSE_READERS):
            return []
        return [f"'{self._name}' is {', '.join(sorted(self._sent))}. Set pose_topic to a {' or '.join(POSE_READERS)}."]

    def _receive(self, data: bytes) -> None:
        # The odometry says so if no usable pose comes.
        with contextlib.suppress(*DECODING_ERRORS):
            self._on_pose(POSE_READERS[self._type](data))
