"""The sensor topics: their subscriptions, their message types, and what to say when nothing usable comes."""

import dataclasses
import functools
import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from focus_odometry.estimation.adapters import standard
from focus_odometry.estimation.adapters.reader import TopicReader
from focus_odometry.estimation.adapters.registry import ADAPTERS, IMU_TYPES, JOINT_TYPES, describe_types
from focus_odometry.estimation.samples import Received
from focus_odometry.estimation.status import Level, Notice, Status
from focus_odometry.parameters import SIM_TIME, Parameters
from focus_odometry.ros.fields import message_class

# Best-effort matches every publisher. The depth is for a node that is busy for a while.
SENSOR_QOS = QoSProfile(depth=4000, reliability=ReliabilityPolicy.BEST_EFFORT)
# Seconds without a message. The first one may take longer: drivers start with the node, and discovery can take 4 s.
SILENCE = 2.0
FIRST_SILENCE = 6.0

OnSamples = Callable[[list[Received]], None]


class SensorInputs:
    def __init__(self, node: Any, parameters: Parameters, on_samples: OnSamples) -> None:
        imu, joints = parameters.imu_topic, parameters.joint_states_topic
        is_shared = node.resolve_topic_name(imu) == node.resolve_topic_name(joints)
        wanted = [(imu, True, True)] if is_shared else [(imu, True, False), (joints, False, True)]
        self._topics = [_SensorTopic(node, *each, parameters, on_samples) for each in wanted]
        self.names = " and ".join(f"'{topic.name}'" for topic in self._topics)

    def poll(self) -> None:
        """Call this a few times a second."""
        for topic in self._topics:
            topic.poll()

    def report(self, status: Status, refusal: str | None) -> tuple[list[Notice], Status]:
        """Why a topic gives no samples, and the odometry's status with what only the topics can know."""
        readers = [topic.reader for topic in self._topics]
        dropped = {f"{reader.topic}: {cause}": count for reader in readers for cause, count in reader.dropped.items()}
        status = dataclasses.replace(status, dropped=status.dropped | dropped)
        problems = [problem for topic in self._topics if (problem := topic.problem())]
        # They say more of a silence than the odometry can.
        if problems and (refusal or any(problem.level == Level.ERROR for problem in problems)):
            status = dataclasses.replace(status, level=Level.ERROR, reason=refusal or "")
        elif problems:
            status = dataclasses.replace(status, level=Level.WARN, reason=" ".join(each.text for each in problems))
        return problems, status

    @property
    def imu_is_a_makers(self) -> bool:
        """Whether the IMU's messages have come, and are of a maker's own type."""
        return self._topics[0].is_a_makers

    def clear_counts(self) -> None:
        for topic in self._topics:
            topic.reader.dropped.clear()


class _SensorTopic:
    """It listens for the first type that it can, until the topic's publishers turn out to send another."""

    def __init__(
        self, node: Any, topic: str, imu: bool, joints: bool, parameters: Parameters, on_samples: OnSamples
    ) -> None:
        self._node, self._topic, self._on_samples = node, topic, on_samples
        self.name: str = node.resolve_topic_name(topic)
        self._parameters = " and ".join(["imu_topic"] * imu + ["joint_states_topic"] * joints)
        self._types = tuple(
            name for name in ADAPTERS if (not imu or name in IMU_TYPES) and (not joints or name in JOINT_TYPES)
        )
        self._joint_names, self._wanted = parameters.joint_names, (imu, joints)
        self.reader = self._new_reader(next(filter(message_class, self._types), self._types[0]))
        self._subscription = self._subscribe()
        self._has_heard = self._has_ever_heard = False
        self._heard_at = time.monotonic()

    def poll(self) -> None:
        if self._has_heard:
            self._has_heard, self._has_ever_heard, self._heard_at = False, True, time.monotonic()
            return
        sent = self._types_sent(self.name)
        usable = [name for name in self._types if name in sent and message_class(name)]
        if usable and self.reader.adapter.type_name not in sent:
            self.reader = self._new_reader(usable[0])
            if self._subscription is not None:
                # DDS allows one type a topic, and the executor lets go of the old one only after this call.
                self._node.destroy_subscription(self._subscription)
                self._subscription = None
        elif self._subscription is None:
            self._subscription = self._subscribe()

    @property
    def is_a_makers(self) -> bool:
        return self._has_ever_heard and self.reader.adapter not in standard.ADAPTERS

    def problem(self) -> Notice | None:
        silent_for = 0.0 if self._has_heard else time.monotonic() - self._heard_at
        if self._has_heard or (self._has_ever_heard and silent_for < SILENCE):
            return Notice(Level.ERROR, refusal) if (refusal := self.reader.refusal) else None
        sent = self._types_sent(self.name)
        for name in self._types:
            if name in sent and not message_class(name):
                return Notice(
                    Level.ERROR,
                    f"'{self.name}' is {name}, and the package {name.partition('/')[0]} is not in this environment. "
                    f"Source {ADAPTERS[name].provider}, and start again.",
                )
        if not self._has_ever_heard and silent_for < FIRST_SILENCE:
            return Notice(Level.OK, f"Waiting for the first message on '{self.name}'.")
        return Notice(Level.ERROR, self._why_silent(sent))

    def _why_silent(self, sent: set[str]) -> str:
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
        kinds = describe_types(self._types)
        remedy = (
            f"Set {self._parameters} to one of the {kinds} topics: {', '.join(others)}"
            if others
            else f"No other topic is {kinds}: check {self._parameters}, the driver and ROS_DOMAIN_ID."
        )
        return f"The topic '{self.name}' is silent: it {cause}. {remedy}"

    def _new_reader(self, type_name: str) -> TopicReader:
        deserialize = functools.partial(deserialize_message, message_type=message_class(type_name))
        return TopicReader(self.name, ADAPTERS[type_name], self._joint_names, *self._wanted, deserialize)

    def _types_sent(self, topic: str) -> set[str]:
        """By other nodes: this one's own joint topics are no input."""
        own, publishers = (
            (self._node.get_name(), self._node.get_namespace()),
            self._node.get_publishers_info_by_topic(topic),
        )
        return {each.topic_type for each in publishers if (each.node_name, each.node_namespace) != own}

    def _subscribe(self) -> Any:
        """None if the type's package is not installed."""
        kind = message_class(self.reader.adapter.type_name)
        read, on_samples, clock = self.reader.read, self._on_samples, self._node.get_clock()
        uses_sim_time = self._node.get_parameter(SIM_TIME).value

        def receive(data: bytes) -> None:
            self._has_heard = True
            on_samples(read(data, clock.now().nanoseconds if uses_sim_time else time.time_ns()))

        return kind and self._node.create_subscription(kind, self._topic, receive, SENSOR_QOS, raw=True)
