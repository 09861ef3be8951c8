"""Samples as a robot's drivers would publish them."""

import threading
import time
from collections.abc import Iterable
from typing import Any

from sensor_msgs.msg import Imu, JointState

from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.ros.fields import fill_quaternion, fill_stamp, fill_vector
from focus_odometry.ros.sensor_input import SENSOR_QOS

MATCH_POLL_SECONDS = 0.05
# A publisher sees a subscription a moment before the subscription sees it, and best-effort loses what is sent between.
MATCH_SETTLE_SECONDS = 0.5


class SamplePlayer:
    def __init__(self, node: Any, imu_topic: str, joint_states_topic: str) -> None:
        self.imu_publisher = node.create_publisher(Imu, imu_topic, SENSOR_QOS)
        self.joint_publisher = node.create_publisher(JointState, joint_states_topic, SENSOR_QOS)
        self._imu, self._joints = Imu(), JointState()
        self.sent_ns = 0
        """When the last sample was published, by the system clock."""

    def wait_for_subscribers(self, stop: threading.Event, count: int = 1) -> None:
        publishers = (self.imu_publisher, self.joint_publisher)
        while any(each.get_subscription_count() < count for each in publishers) and not stop.is_set():
            time.sleep(MATCH_POLL_SECONDS)
        time.sleep(MATCH_SETTLE_SECONDS)

    def play(self, samples: Iterable[ImuSample | JointSample], stop: threading.Event, speed: float = 1.0) -> None:
        """Publish each sample when its stamp is due."""
        start: tuple[float, int] | None = None
        for sample in samples:
            if stop.is_set():
                return
            start = start or (time.monotonic(), sample.stamp_ns)
            wait = start[0] + (sample.stamp_ns - start[1]) * 1e-9 / speed - time.monotonic()
            if wait > 0:
                time.sleep(wait)
            self.publish(sample)

    def publish(self, sample: ImuSample | JointSample) -> None:
        self.sent_ns = time.time_ns()
        if isinstance(sample, ImuSample):
            self.imu_publisher.publish(self.imu_message(sample))
        else:
            self.joint_publisher.publish(self.joint_message(sample))

    def imu_message(self, sample: ImuSample) -> Any:
        message = self._imu
        fill_stamp(message.header.stamp, sample.stamp_ns)
        fill_vector(message.linear_acceleration, sample.acceleration)
        fill_vector(message.angular_velocity, sample.angular_velocity)
        fill_quaternion(message.orientation, sample.orientation_xyzw or (0.0, 0.0, 0.0, 0.0))
        message.orientation_covariance[0] = 0.0 if sample.orientation_xyzw else -1.0
        return message

    def joint_message(self, sample: JointSample) -> Any:
        message = self._joints
        fill_stamp(message.header.stamp, sample.stamp_ns)
        message.name = list(sample.names)
        message.position, message.velocity, message.effort = sample.positions, sample.velocities, sample.efforts
        return message
