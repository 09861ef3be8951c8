"""Others who publish the node's outputs: a second publisher of a topic, or another TF parent of its frames."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS, Cursor
from focus_odometry.ros.names import full_name

# Seconds. Nothing is sent until the node, and each publisher that it finds meanwhile, has had this long to be heard.
LISTENING = 1.0
# A frame is free again once its other source has been silent for this long.
RELEASE = 3.0
POLL_PERIOD = 0.25
# More than the transforms of one frame that can be on their way back to the node.
REMEMBERED_STAMPS = 2000
TF_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def other_publishers(node: Any, topic: str, parameter: str) -> list[str]:
    """A warning, if the node is not alone in publishing `topic`."""
    names = [full_name(each.node_namespace, each.node_name) for each in node.get_publishers_info_by_topic(topic)]
    if len(names) < 2:
        return []
    publishers = ", ".join(sorted(names))
    return [f"'{topic}' has another publisher (its publishers are {publishers}). Set {parameter} to another name."]


class ParentWatch:
    """A frame has one parent (REP-105), so the node yields each frame that another node gives one."""

    def __init__(self, node: Any, transforms: Mapping[str, tuple[str, str]]) -> None:
        """`transforms` has the parent and the child of each of ours, by the parameter that switches it on."""
        self._node, self._transforms = node, transforms
        self._topic: str = node.resolve_topic_name("/tf")
        self._subscription: Any = None
        self._publishers = 1
        self._listening_until = time.monotonic() + LISTENING
        # Each is by our child frame. A dict keeps the stamps in order, and finds one quickly.
        self._sent_stamps_ns: dict[str, dict[int, bool]] = {child: {} for _, child in transforms.values()}
        self._taken: dict[str, tuple[float, str]] = {}
        """Until when, and the warning."""
        if transforms:
            node.create_subscription(TFMessage, "/tf_static", self._on_static, STATIC_TF_QOS, raw=True)
            node.create_timer(POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def may_send(self, child: str, stamp_ns: int) -> bool:
        """Ask before each transform. One with this stamp is then known for ours when it comes back."""
        if child in self._taken or time.monotonic() < self._listening_until:
            return False
        stamps_ns = self._sent_stamps_ns[child]
        stamps_ns[stamp_ns] = True
        if len(stamps_ns) > REMEMBERED_STAMPS:
            del stamps_ns[next(iter(stamps_ns))]
        return True

    def is_taken(self, child: str) -> bool:
        return child in self._taken

    def warnings(self) -> list[str]:
        return [warning for _, warning in self._taken.values()]

    def _poll(self) -> None:
        now = time.monotonic()
        self._taken = {child: entry for child, entry in self._taken.items() if entry[0] > now}
        publishers, before = self._node.count_publishers(self._topic), self._publishers
        self._publishers = publishers
        if publishers > max(before, 1) and not any(self._sent_stamps_ns.values()):
            self._listening_until = now + LISTENING
        # Alone on /tf, the node would only pay for hearing itself.
        if publishers > 1 and self._subscription is None:
            self._subscription = self._node.create_subscription(TFMessage, "/tf", self._on_tf, TF_QOS, raw=True)
        elif publishers <= 1 and self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _on_tf(self, data: bytes) -> None:
        self._inspect(data, time.monotonic() + RELEASE)

    def _on_static(self, data: bytes) -> None:
        self._inspect(data, math.inf)

    def _inspect(self, data: bytes, until: float) -> None:
        if not any(child.encode() in data for child in self._sent_stamps_ns):
            return
        for stamp_ns, parent, child in _links(data):
            for switch, own in self._transforms.items():
                is_ours = (parent, child) == own and self._sent_stamps_ns[child].get(stamp_ns, False)
                if is_ours:  # Ours comes back once. A SLAM's may have the same stamp.
                    self._sent_stamps_ns[child][stamp_ns] = False
                # The same two frames the other way round would make a loop.
                if (child == own[1] and not is_ours) or (child, parent) == own:
                    self._taken[own[1]] = (
                        max(until, self._taken.get(own[1], (0.0,))[0]),
                        f"The frame '{child}' already has the TF parent '{parent}' from another node, so this one "
                        f"sends no transform to '{own[1]}' for as long as that lasts. Its topics go on. "
                        f"Set {switch} to false, or set frame_prefix if that is another robot's frame.",
                    )


def _links(data: bytes) -> Iterator[tuple[int, str, str]]:
    """The stamp, the parent and the child of each transform in a TFMessage."""
    with contextlib.suppress(*DECODING_ERRORS):
        cursor = Cursor(data)
        for _ in range(cursor.uint32()):
            stamp_ns, parent = cursor.header()
            yield stamp_ns, parent.lstrip("/"), cursor.string().lstrip("/")
            cursor.read("56x")
