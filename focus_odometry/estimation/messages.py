"""Samples from ROS message objects, for users of the library. rclpy's messages and a bag's are alike here."""

from typing import Any

from focus_odometry.estimation.samples import ImuSample, JointSample


def stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def imu_sample(message: Any) -> ImuSample:
    force, rate, rotation = message.linear_acceleration, message.angular_velocity, message.orientation
    # REP-145: a first covariance of -1 says that there is no orientation.
    orientation = None if message.orientation_covariance[0] == -1 else (rotation.x, rotation.y, rotation.z, rotation.w)
    return ImuSample(stamp_ns(message), (force.x, force.y, force.z), (rate.x, rate.y, rate.z), orientation)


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
