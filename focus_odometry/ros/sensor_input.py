"""One sensor topic: its subscription, its message type, and what to say when it is silent."""

import importlib
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from focus_odometry.estimation.adapters.serialized import CDR_READERS
from focus_odometry.estimation.messages import joint_sample

# Best-effort matches every publisher. The depth holds 4 s at 1 kHz, so that a stalled node loses nothing.
SENSOR_QOS = QoSProfile(depth=4000, reliability=ReliabilityPolicy.BEST_EFFORT)
SILENCE = 2.0


class SensorInput:
    """It listens for the first of `types` until the topic's publishers turn out to send another."""

    def __init__(
        self, node: Any, parameter: str, topic: str, types: Sequence[str], on_sample: Callable[[Any], None]
    ) -> None:
        self._node, self._parameter, self._topic, self._types = node, parameter, topic, types
        self._on_sample = on_sample
        self.name: str = node.resolve_topic_name(topic)
        self._type = types[0]
        self._subscription = self._subscribe()
        self._has_heard = False
        self._heard_at = time.monotonic()

    def poll(self) -> None:
        """Call this a few times a second."""
        if self._has_heard:
            self._has_heard, self._heard_at = False, time.monotonic()
        elif self._subscription is None:
            self._subscription = self._subscribe()
        else:
            sent = self._types_sent(self.name)
            usable = [name for name in self._types if name in sent and _message_class(name)]
            if usable and self._type not in sent:
                # DDS allows one type a topic, and the executor lets go of the old one only after this call.
                self._node.destroy_subscription(self._subscription)
                self._type, self._subscription = usable[0], None

    def silence(self) -> str | None:
        """Why nothing arrives and what mends it; None while messages come."""
        if self._has_heard or time.monotonic() - self._heard_at < SILENCE:
            return None
        sent = self._types_sent(self.name)
        for name in self._types:
            if name in sent and not _message_class(name):
                return f"'{self.name}' is {name}, whose package is not in this environment. Source its workspace."
        if not sent:
            cause = "has no publisher"
        elif sent.isdisjoint(self._types):
            cause = f"is {', '.join(sorted(sent))}"
        else:
            cause = "has a publisher, which sends nothing"
        others = [
            topic
            for topic, _ in sorted(self._node.get_topic_names_and_types())
            if topic != self.name and not self._types_sent(topic).isdisjoint(self._types)
        ]
        kinds = " or ".join(self._types)
        remedy = (
            f"Set {self._parameter} to one of the {kinds} topics: {', '.join(others)}"
            if others
            else f"No other topic is {kinds}: check the driver, ROS_DOMAIN_ID and {self._parameter}."
        )
        return f"The topic '{self.name}' is silent: it {cause}. {remedy}"

    def _types_sent(self, topic: str) -> set[str]:
        return {publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(topic)}

    def _subscribe(self) -> Any:
        is_raw = self._type in CDR_READERS
        to_sample = CDR_READERS[self._type] if is_raw else joint_sample  # The A3's own type.

        def receive(message: Any) -> None:
            self._has_heard = True
            self._on_sample(to_sample(message))

        return self._node.create_subscription(_message_class(self._type), self._topic, receive, SENSOR_QOS, raw=is_raw)


def _message_class(type_name: str) -> Any:
    """None if its package is not installed."""
    module, _, name = type_name.replace("/", ".").rpartition(".")
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None
