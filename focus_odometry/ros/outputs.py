"""Estimates on the node's topics and on TF."""

import math
import time
from typing import Any

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Float64MultiArray, MultiArrayDimension
from tf2_ros import TransformBroadcaster

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.cdr import FramePair
from focus_odometry.estimation.output.encoder import Encoder
from focus_odometry.estimation.output.stage import FRAME_RATE
from focus_odometry.parameters import Parameters
from focus_odometry.ros.conflicts import LISTENING, ParentWatch, other_publishers
from focus_odometry.ros.fields import fill_quaternion, fill_stamp, fill_vector

# A publisher's queue: longer than the batch that is sent at once when held frames have passed their checks.
QUEUED_SECONDS = 5.0


class Outputs:
    def __init__(self, node: Any, parameters: Parameters) -> None:
        self._node, self._encoder = node, Encoder(parameters)
        self.odom_frame = self._encoder.base_in_odom.parent
        depth = round(QUEUED_SECONDS * max(parameters.output_rate, FRAME_RATE))
        self._odometry = node.create_publisher(Odometry, parameters.odom_topic, depth)
        self.odom_topic: str = self._odometry.topic_name
        self._map_odometry = None
        if parameters.pose_topic:
            self._map_odometry = node.create_publisher(Odometry, parameters.map_odom_topic, depth)

        self._weights = Float64MultiArray(data=[0.0, 0.0])
        self._weights.layout.dim = [MultiArrayDimension(label="left, right", size=2, stride=2)]
        self._weights_publisher = node.create_publisher(Float64MultiArray, "~/foot_weights", depth)

        links = self._encoder.links
        self._broadcaster = TransformBroadcaster(node) if links else None
        # Made once and refilled: making a message costs more than sending it.
        self._transforms = {frames: TransformStamped(child_frame_id=frames.child) for frames in links.values()}
        for frames, stamped in self._transforms.items():
            stamped.header.frame_id = frames.parent
        self._parents = ParentWatch(node, {switch: (each.parent, each.child) for switch, each in links.items()})
        self._map_tf_from = math.inf

    def publish(self, estimate: Estimate) -> None:
        encoder = self._encoder
        self._odometry.publish(encoder.odometry(estimate))
        if self._broadcaster:
            self._send_transforms(self._broadcaster, estimate)
        if self._map_odometry and (message := encoder.map_odometry(estimate)):
            self._map_odometry.publish(message)
        if self._weights_publisher.get_subscription_count():
            self._weights.data[0], self._weights.data[1] = estimate.foot_weights.tolist()
            self._weights_publisher.publish(self._weights)

    def warnings(self) -> list[str]:
        """Of other nodes that publish the same."""
        warnings = other_publishers(self._node, self.odom_topic, "odom_topic")
        if self._map_odometry:
            warnings += other_publishers(self._node, self._map_odometry.topic_name, "map_odom_topic")
        return [*warnings, *self._parents.warnings()]

    def _send_transforms(self, broadcaster: Any, estimate: Estimate) -> None:
        messages = []
        for frames, position, orientation_xyzw in self._encoder.transforms(estimate):
            if self._may_send(frames, estimate.stamp_ns):
                stamped = self._transforms[frames]
                fill_stamp(stamped.header.stamp, estimate.stamp_ns)
                # tolist() gives Python floats. rclpy would send any other number as garbage.
                fill_vector(stamped.transform.translation, position.tolist())
                fill_quaternion(stamped.transform.rotation, orientation_xyzw.tolist())
                messages.append(stamped)
        if messages:
            broadcaster.sendTransform(messages)

    def _may_send(self, frames: FramePair, stamp_ns: int) -> bool:
        if frames is self._encoder.odom_in_map:
            # A SLAM that sends this transform begins to with its first poses. It gets the time to be heard.
            now = time.monotonic()
            self._map_tf_from = min(self._map_tf_from, now + LISTENING)
            if now < self._map_tf_from or self._parents.is_taken(self._encoder.base_in_odom.child):
                return False
        return self._parents.may_send(frames.child, stamp_ns)
