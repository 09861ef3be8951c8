"""Estimates as /odom, TF and the foot weights."""

from typing import Any

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Float64MultiArray, MultiArrayDimension
from tf2_ros import TransformBroadcaster

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.footprint import base_footprint
from focus_odometry.parameters import Parameters
from focus_odometry.ros.conflicts import ParentWatch
from focus_odometry.ros.fields import fill_quaternion, fill_stamp, fill_vector

# Frames: more than the batch that is published at once when the input has passed its first checks.
OUTPUT_DEPTH = 250


class Outputs:
    """The messages are made once and refilled: making an `Odometry` costs more than sending it."""

    def __init__(self, node: Any, parameters: Parameters) -> None:
        self.odom_frame, base_frame, footprint_frame = parameters.published_frames()
        self._odometry = Odometry(child_frame_id=base_frame)
        self._odometry.header.frame_id = self.odom_frame
        self._odometry_publisher = node.create_publisher(Odometry, parameters.odom_topic, OUTPUT_DEPTH)
        self.odom_topic: str = self._odometry_publisher.topic_name

        self._weights = Float64MultiArray(data=[0.0, 0.0])
        self._weights.layout.dim = [MultiArrayDimension(label="left, right", size=2, stride=2)]
        self._weights_publisher = node.create_publisher(Float64MultiArray, "~/foot_weights", OUTPUT_DEPTH)

        self.transforms: dict[str, Any] = {}
        """What goes to /tf, by the parameter that switches it on."""
        if parameters.publish_tf:
            self.transforms["publish_tf"] = self._transform(self.odom_frame, base_frame)
        if parameters.publish_base_footprint:
            self.transforms["publish_base_footprint"] = self._transform(base_frame, footprint_frame)
        self._broadcaster = TransformBroadcaster(node) if self.transforms else None
        links = {switch: (each.header.frame_id, each.child_frame_id) for switch, each in self.transforms.items()}
        self.parents = ParentWatch(node, links)

    def publish(self, estimate: Estimate) -> None:
        # tolist() gives Python floats. rclpy would send any other number as garbage.
        position, orientation = estimate.position.tolist(), estimate.orientation_xyzw.tolist()
        pose, twist = self._odometry.pose, self._odometry.twist
        fill_stamp(self._odometry.header.stamp, estimate.stamp_ns)
        fill_vector(pose.pose.position, position)
        fill_quaternion(pose.pose.orientation, orientation)
        fill_vector(twist.twist.linear, estimate.linear_velocity_base.tolist())
        fill_vector(twist.twist.angular, estimate.angular_velocity_base.tolist())
        pose.covariance[:] = estimate.pose_covariance.ravel()
        twist.covariance[:] = estimate.twist_covariance.ravel()
        self._odometry_publisher.publish(self._odometry)

        if base := self.transforms.get("publish_tf"):
            _fill_transform(base, position, orientation)
        if footprint := self.transforms.get("publish_base_footprint"):
            _fill_transform(footprint, *(list(map(float, part)) for part in base_footprint(estimate)))
        free = [
            each for each in self.transforms.values() if self.parents.may_send(each.child_frame_id, estimate.stamp_ns)
        ]
        if self._broadcaster and free:
            self._broadcaster.sendTransform(free)

        if self._weights_publisher.get_subscription_count():
            self._weights.data[0], self._weights.data[1] = estimate.foot_weights.tolist()
            self._weights_publisher.publish(self._weights)

    def _transform(self, parent: str, child: str) -> Any:
        transform = TransformStamped(child_frame_id=child)
        transform.header.frame_id = parent
        transform.header.stamp = self._odometry.header.stamp  # Shared, so that it is set once a frame.
        return transform


def _fill_transform(stamped: Any, position: list[float], orientation_xyzw: list[float]) -> None:
    fill_vector(stamped.transform.translation, position)
    fill_quaternion(stamped.transform.rotation, orientation_xyzw)
