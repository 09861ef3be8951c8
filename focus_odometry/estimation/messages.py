"""Samples from ROS message objects, for users of the library. rclpy's messages and a bag's are alike here."""

from typing import Any

from focus_odometry.estimation.adapters.standard import ABSENT, NOT_GIVEN
from focus_odometry.estimation.samples import ImuSample, JointSample


def stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def imu_sample(message: Any) -> ImuSample:
    force, rate, rotation = message.linear_acceleration, message.angular_velocity, message.orientation
    return ImuSample(
        stamp_ns(message),
        NOT_GIVEN if message.linear_acceleration_covariance[0] == ABSENT else (force.x, force.y, force.z),
        NOT_GIVEN if message.angular_velocity_covariance[0] == ABSENT else (rate.x, rate.y, rate.z),
        None if message.orientation_covariance[0] == ABSENT else (rotation.x, rotation.y, rotation.z, rotation.w),
    )


def joint_sample(message: Any) -> JointSample:
    """From a sensor_msgs/JointState, or from AgiBot's arrays of joints."""
    if hasattr(message, "joints"):
        joints = message.joints
        return JointSample(
            stamp_ns(message),
            [joint.name for joint in joints],
            [joint.position for joint in joints],
            [joint.velocity for joint in joints],
            [joint.effort for joint in joints],
        )
    return JointSample(
        stamp_ns(message), message.name, message.position.tolist(), message.velocity.tolist(), message.effort.tolist()
    )
