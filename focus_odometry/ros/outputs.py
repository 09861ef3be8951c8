"""Estimates on the node's topics and on TF."""

import itertools
import math
import time
from typing import Any

from std_msgs.msg import Float64MultiArray, MultiArrayDimension
from tf2_ros import TransformBroadcaster

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_RATE
from focus_odometry.estimation.output.cdr import FramePair, tf_bytes
from focus_odometry.estimation.output.encoder import Encoder
from focus_odometry.parameters import Parameters
from focus_odometry.ros.conflicts import LISTENING, ParentWatch, other_publishers
from focus_odometry.ros.fields import message_class

# A publisher's queue: longer than the batch that is sent at once when held frames have passed their checks.
QUEUED_SECONDS = 5.0


class Outputs:
    def __init__(self, node: Any, parameters: Parameters) -> None:
        self._node, self._encoder = node, Encoder(parameters)
        self.odom_frame = self._encoder.base_in_odom.parent
        depth = round(QUEUED_SECONDS * max(parameters.output_rate, FRAME_RATE))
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

        links = self._encoder.links
        self._broadcaster = TransformBroadcaster(node) if links else None
        self._parents = ParentWatch(node, {switch: (each.parent, each.child) for switch, each in links.items()})
        self._map_tf_from = math.inf

    def poll(self) -> None:
        """Call this a few times a second."""
        self._heard_topics = [topic for topic in self._extra_topics if topic[0].get_subscription_count()]
        self._weights_are_heard = self._weights_publisher.get_subscription_count() > 0

    def publish(self, estimate: Estimate) -> None:
        for publisher, encode in self._topics:
            if message := encode(estimate):
                publisher.publish(message)
        if self._broadcaster:
            transforms = [
                each for each in self._encoder.transforms(estimate) if self._may_send(each[0], estimate.stamp_ns)
            ]
            if transforms:
                # `sendTransform` takes only objects, and filling those costs more than sending them.
                self._broadcaster.pub_tf.publish(tf_bytes(estimate.stamp_ns, transforms))
        for publisher, encode in self._heard_topics if self._encoder.note(estimate) else ():
            if message := encode(estimate):
                publisher.publish(message)
        if self._weights_are_heard:
            self._weights.data[0], self._weights.data[1] = estimate.foot_weights.tolist()
            self._weights_publisher.publish(self._weights)

    def warnings(self) -> list[str]:
        """Of other nodes that publish the same."""
        topics = zip(self._topics, ("odom_topic", "map_odom_topic"), strict=False)
        rivals = (other_publishers(self._node, publisher.topic_name, name) for (publisher, _), name in topics)
        return [*itertools.chain(*rivals), *self._parents.warnings()]

    def _may_send(self, frames: FramePair, stamp_ns: int) -> bool:
        if frames is self._encoder.odom_in_map:
            # A SLAM that sends this transform begins to with its first poses. It gets the time to be heard.
            now = time.monotonic()
            self._map_tf_from = min(self._map_tf_from, now + LISTENING)
            if now < self._map_tf_from or self._parents.is_taken(self._encoder.base_in_odom.child):
                return False
        return self._parents.may_send(frames.child, stamp_ns)
