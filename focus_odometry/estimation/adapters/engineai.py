"""EngineAI's ImuInfo, and its JointState, which has no names.

The layouts are those of interface_protocol in github.com/engineai-robotics/engineai_ros2_workspace.
"""

from typing import Any

from focus_odometry.estimation.adapters.adapter import IMU, JOINTS, Adapter
from focus_odometry.estimation.adapters.cdr import Cursor, Found, JointDecoder
from focus_odometry.estimation.adapters.standard import XYZ, XYZW, header_stamp_ns
from focus_odometry.estimation.samples import ImuSample, JointSample

PROVIDER = "the workspace built from github.com/engineai-robotics/engineai_ros2_workspace"


def decode_imu(data: bytes) -> ImuSample:
    cursor = Cursor(data)
    stamp_ns, values = cursor.header_stamp_ns(), cursor.read("4d24x6d")
    cursor.end()
    return ImuSample(stamp_ns, values[4:7], values[7:], values[:4])


def convert_imu(message: Any) -> ImuSample:
    force, rate = XYZ(message.linear_acceleration), XYZ(message.angular_velocity)
    return ImuSample(header_stamp_ns(message), force, rate, XYZW(message.quaternion))


def _walk(cursor: Cursor) -> Found:
    arrays = [cursor.doubles() for _ in range(3)]
    cursor.end()
    return (), arrays


def convert_joints(message: Any) -> JointSample:
    arrays = (tuple(map(float, values)) for values in (message.position, message.velocity, message.torque))
    return JointSample(header_stamp_ns(message), (), *arrays)


ADAPTERS = (
    Adapter(
        "interface_protocol/msg/ImuInfo", IMU, decode_imu, convert_imu, ("quaternion", "angular_velocity"), PROVIDER
    ),
    Adapter(
        "interface_protocol/msg/JointState",
        JOINTS,
        JointDecoder(_walk),
        convert_joints,
        ("position", "torque"),
        PROVIDER,
    ),
)
