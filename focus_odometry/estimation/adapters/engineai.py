"""EngineAI's ImuInfo, and its JointState, which has no names.

The layouts are those of interface_protocol in github.com/engineai-robotics/engineai_ros2_workspace.
"""

from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents
from focus_odometry.estimation.adapters.cdr import Cursor
from focus_odometry.estimation.adapters.standard import header_stamp_ns
from focus_odometry.estimation.samples import ImuSample, JointSample

PROVIDER = "the workspace built from github.com/engineai-robotics/engineai_ros2_workspace"


def decode_imu(data: bytes) -> Contents:
    cursor = Cursor(data)
    stamp_ns = cursor.header_stamp_ns()
    x, y, z, w, force_x, force_y, force_z, rate_x, rate_y, rate_z = cursor.read("4d24x6d")
    cursor.end()
    return Contents(ImuSample(stamp_ns, (force_x, force_y, force_z), (rate_x, rate_y, rate_z), (x, y, z, w)), None)


def decode_joints(data: bytes) -> Contents:
    cursor = Cursor(data)
    sample = JointSample(cursor.header_stamp_ns(), (), cursor.doubles(), cursor.doubles(), cursor.doubles())
    cursor.end()
    return Contents(None, sample)


def convert_imu(message: Any) -> Contents:
    force, rate, turn = message.linear_acceleration, message.angular_velocity, message.quaternion
    vectors = (force.x, force.y, force.z), (rate.x, rate.y, rate.z)
    return Contents(ImuSample(header_stamp_ns(message), *vectors, (turn.x, turn.y, turn.z, turn.w)), None)


def convert_joints(message: Any) -> Contents:
    arrays = (list(map(float, values)) for values in (message.position, message.velocity, message.torque))
    return Contents(None, JointSample(header_stamp_ns(message), (), *arrays))


ADAPTERS = (
    Adapter(
        "interface_protocol/msg/ImuInfo",
        decode_imu,
        convert_imu,
        ("quaternion", "linear_acceleration"),
        gives_imu=True,
        provider=PROVIDER,
    ),
    Adapter(
        "interface_protocol/msg/JointState",
        decode_joints,
        convert_joints,
        ("position", "torque"),
        gives_joints=True,
        has_names=False,
        provider=PROVIDER,
    ),
)
