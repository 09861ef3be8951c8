"""sensor_msgs/Imu and sensor_msgs/JointState."""

import math
import struct
from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents
from focus_odometry.estimation.adapters.cdr import BYTE_ORDERS, HEADER_BYTES, Cursor
from focus_odometry.estimation.samples import ImuSample, JointSample

# The IMU is the busiest topic, so it is read without a cursor. For each byte order: the stamp and the length of
# frame_id; then the orientation, the angular velocity and the acceleration, each with its first covariance.
HEADERS = [struct.Struct(order + "4xiII") for order in BYTE_ORDERS]
IMU_FIELDS = [struct.Struct(order + "5d64x4d64x4d64x") for order in BYTE_ORDERS]
FRAME_ID_START = 16
# REP-145: this first covariance says that the sensor does not give the quantity.
ABSENT = -1.0
NOT_GIVEN = (math.nan, math.nan, math.nan)


def decode_imu(data: bytes) -> Contents:
    seconds, nanoseconds, length = HEADERS[data[1]].unpack_from(data)
    end = FRAME_ID_START + length
    values = IMU_FIELDS[data[1]].unpack_from(data, end + (HEADER_BYTES - end) % 8)
    orientation = None if values[4] == ABSENT else values[:4]
    rate = NOT_GIVEN if values[8] == ABSENT else values[5:8]
    force = NOT_GIVEN if values[12] == ABSENT else values[9:12]
    return Contents(ImuSample(seconds * 1_000_000_000 + nanoseconds, force, rate, orientation), None)


class _JointStateDecoder:
    """Decodes the names only when their bytes change: they take longer than all the numbers."""

    def __init__(self) -> None:
        self._known: tuple[bytes, list[str]] = bytes(4), []

    def __call__(self, data: bytes) -> Contents:
        cursor = Cursor(data)
        stamp_ns = cursor.header_stamp_ns()
        start = cursor.offset + -cursor.offset % 4
        block, names = self._known
        if data[start : start + len(block)] == block:
            cursor.offset = start + len(block)
        else:
            names = [cursor.string() for _ in range(cursor.uint32())]
            self._known = bytes(data[start : cursor.offset]), names
        return Contents(None, JointSample(stamp_ns, names.copy(), cursor.doubles(), cursor.doubles(), cursor.doubles()))


def header_stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def imu_of(message: Any) -> ImuSample:
    force, rate, rotation = message.linear_acceleration, message.angular_velocity, message.orientation
    return ImuSample(
        header_stamp_ns(message),
        NOT_GIVEN if message.linear_acceleration_covariance[0] == ABSENT else (force.x, force.y, force.z),
        NOT_GIVEN if message.angular_velocity_covariance[0] == ABSENT else (rate.x, rate.y, rate.z),
        None if message.orientation_covariance[0] == ABSENT else (rotation.x, rotation.y, rotation.z, rotation.w),
    )


def joints_of(message: Any) -> JointSample:
    arrays = (list(map(float, values)) for values in (message.position, message.velocity, message.effort))
    return JointSample(header_stamp_ns(message), message.name, *arrays)


ADAPTERS = (
    Adapter(
        "sensor_msgs/msg/Imu",
        decode_imu,
        lambda message: Contents(imu_of(message), None),
        ("orientation_covariance",),
        gives_imu=True,
    ),
    Adapter(
        "sensor_msgs/msg/JointState",
        _JointStateDecoder(),
        lambda message: Contents(None, joints_of(message)),
        ("name", "position", "effort"),
        gives_joints=True,
    ),
)
