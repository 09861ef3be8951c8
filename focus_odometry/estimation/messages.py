"""Samples from ROS message objects, for users of the library. rclpy's messages and a bag's are alike here."""

from typing import Any

from focus_odometry.estimation.adapters import agibot, standard
from focus_odometry.estimation.samples import ImuSample, JointSample


def stamp_ns(message: Any) -> int:
    return standard.header_stamp_ns(message)


def imu_sample(message: Any) -> ImuSample:
    return standard.imu_of(message)


def joint_sample(message: Any) -> JointSample:
    """From a sensor_msgs/JointState, or from AgiBot's arrays of joints."""
    sample = agibot.joints_of(message) if hasattr(message, "joints") else standard.joints_of(message)
    return JointSample(sample.stamp_ns, list(sample.names), *(list(values) for values in sample[2:]))
