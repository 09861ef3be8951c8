"""Others who publish the node's outputs: a second publisher of a topic, or another TF parent of its frames."""

import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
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


@dataclass
class _OwnTransform:
    frames: tuple[str, str]
    switch: str
    listening_until: float
    sent_stamps_ns: dict[int, bool] = field(default_factory=dict)
    """Whether each is yet to come back. A dict keeps the stamps in order, and finds one quickly."""
    other: tuple[str, str] | None = None
    """The parent and the child of another node's transform that rules this one out."""
    other_until: float = 0.0

    @property
    def remedy(self) -> str:
        if self.switch.endswith("_frame"):
            return f"Give {self.switch} another name"
        is_footprint = self.switch == "publish_base_footprint"
        return f"Set {self.switch} to false" + ", give base_footprint_frame another name" * is_footprint


class ParentWatch:
    """A frame has one parent (REP-105), so the node leaves alone each frame to which another node gives one."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._topic: str = node.resolve_topic_name("/tf")
        self._subscription: Any = None
        self._static_subscription: Any = None
        self._publishers = 1
        self._own: dict[str, _OwnTransform] = {}
        """By the child frame."""

    def watch(self, frames: tuple[str, str], switch: str) -> None:
        """Adds a parent and a child that the node wants to send. `switch` is the parameter that asks for them."""
        if frames[1] in self._own:
            return
        self._own[frames[1]] = _OwnTransform(frames, switch, time.monotonic() + LISTENING)
        # A new subscription gets the static transforms again.
        if self._static_subscription is None:
            self._node.create_timer(POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))
        else:
            self._node.destroy_subscription(self._static_subscription)
        self._static_subscription = self._node.create_subscription(
            TFMessage, "/tf_static", self._on_static, STATIC_TF_QOS, raw=True
        )

    def may_send(self, child: str, stamp_ns: int) -> bool:
        """Ask before each transform. One with this stamp is then known to be ours when it comes back."""
        own = self._own.get(child)
        if own is None or own.other or time.monotonic() < own.listening_until:
            return False
        own.sent_stamps_ns[stamp_ns] = True
        if len(own.sent_stamps_ns) > REMEMBERED_STAMPS:
            del own.sent_stamps_ns[next(iter(own.sent_stamps_ns))]
        return True

    def other_parent(self, child: str) -> str | None:
        """The parent in another node's transform that rules out ours to this child, if there is one."""
        own = self._own.get(child)
        return own.other[0] if own and own.other else None

    def warnings(self) -> dict[str, str]:
        """By our child frame."""
        return {
            child: f"The frame '{own.other[1]}' already has the TF parent '{own.other[0]}' from another node, so this "
            f"node sends no transform to '{child}' meanwhile. Its topics are still published. "
            f"{own.remedy}, or set frame_prefix if that is another robot's frame."
            for child, own in self._own.items()
            if own.other
        }

    def _poll(self) -> None:
        now = time.monotonic()
        publishers, before = self._node.count_publishers(self._topic), self._publishers
        self._publishers = publishers
        has_sent = any(own.sent_stamps_ns for own in self._own.values())
        for own in self._own.values():
            if own.other_until <= now:
                own.other = None
            if publishers > max(before, 1) and not has_sent:
                own.listening_until = now + LISTENING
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
        if not any(child.encode() in data for child in self._own):
            return
        for stamp_ns, parent, child in _links(data):
            for own in self._own.values():
                if (parent, child) == own.frames and own.sent_stamps_ns.get(stamp_ns):
                    # Ours comes back once. A SLAM's may have the same stamp.
                    own.sent_stamps_ns[stamp_ns] = False
                # The same two frames the other way round would make a loop.
                elif child == own.frames[1] or (child, parent) == own.frames:
                    own.other, own.other_until = (parent, child), max(until, own.other_until)


def _links(data: bytes) -> Iterator[tuple[int, str, str]]:
    """The stamp, the parent and the child of each transform in a TFMessage."""
    with contextlib.suppress(*DECODING_ERRORS):
        cursor = Cursor(data)
        for _ in range(cursor.uint32()):
            stamp_ns, parent = cursor.header()
            yield stamp_ns, parent.lstrip("/"), cursor.string().lstrip("/")
            cursor.read("56x")
