"""Estimates on the node's topics and on TF."""

import itertools
from typing import Any

from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_RATE
from focus_odometry.estimation.kinematics.whole_body import WholeBody
from focus_odometry.estimation.output.encoder import Encoder
from focus_odometry.parameters import Parameters
from focus_odometry.ros.body_topics import BodyTopics
from focus_odometry.ros.conflicts import other_publishers
from focus_odometry.ros.fields import message_class
from focus_odometry.ros.transforms import Transforms

# A publisher's queue: longer than the batch that is sent at once when held frames have passed their checks.
QUEUED_SECONDS = 5.0


class Outputs:
    def __init__(self, node: Any, parameters: Parameters, body: WholeBody) -> None:
        self._node, self._encoder = node, Encoder(parameters)
        self.odom_frame = parameters.published_frames()[0]
        depth = round(QUEUED_SECONDS * max(parameters.output_rate, FRAME_RATE))
        self._body_topics = BodyTopics(node, parameters, body, depth)
        self._topics, self._extra_topics = (
            [(node.create_publisher(message_class(kind), name, depth), encode) for name, kind, encode in topics]
            for topics in (self._encoder.topics, self._encoder.extra_topics)
        )
        self.odom_topic: str = self._topics[0][0].topic_name
        self._heard_topics = self._extra_topics[:0]

        self._weights = Float64MultiArray(data=[0.0, 0.0])
        self._weights.layout.dim = [MultiArrayDimension(label="left, right", size=2, stride=2)]
        self._weights_publisher = node.create_publisher(Float64MultiArray, "~/foot_weights", depth)
        self._weights_are_heard = False
        self._transforms = Transforms(node, parameters, self._encoder, body)

    def poll(self) -> None:
        """Call this a few times a second."""
        self._heard_topics = [topic for topic in self._extra_topics if topic[0].get_subscription_count()]
        self._weights_are_heard = self._weights_publisher.get_subscription_count() > 0
        self._body_topics.poll()
        self._transforms.poll()

    def publish(self, estimate: Estimate) -> None:
        for publisher, encode in self._topics:
            if message := encode(estimate):
                publisher.publish(message)
        self._transforms.publish(estimate)
        self._body_topics.publish(estimate)
        for publisher, encode in self._heard_topics if self._encoder.note(estimate) else ():
            if message := encode(estimate):
                publisher.publish(message)
        if self._weights_are_heard:
            self._weights.data[0], self._weights.data[1] = estimate.foot_weights.tolist()
            self._weights_publisher.publish(self._weights)

    def warnings(self) -> list[str]:
        """Warnings of other nodes that publish the same, and of outputs that lack a joint."""
        topics = zip(self._topics, ("odom_topic", "map_odom_topic"), strict=False)
        conflicts = (other_publishers(self._node, publisher.topic_name, name) for (publisher, _), name in topics)
        return [*itertools.chain(*conflicts), *self._transforms.warnings(), *self._body_topics.warnings]
