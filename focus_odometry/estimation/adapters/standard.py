"""sensor_msgs/Imu and sensor_msgs/JointState."""

import math
import struct
from operator import attrgetter
from typing import Any

from focus_odometry.estimation.adapters.adapter import IMU, JOINTS, Adapter
from focus_odometry.estimation.adapters.cdr import BYTE_ORDERS, HEADER_BYTES, Cursor, Found, JointDecoder
from focus_odometry.estimation.samples import ImuSample, JointSample

# The IMU is the busiest topic, so it is read without a cursor. For each byte order: the stamp and the length of
# frame_id; then the orientation, the angular velocity and the acceleration, each with its first covariance.
HEADERS = [struct.Struct(order + "4xiII") for order in BYTE_ORDERS]
IMU_FIELDS = [struct.Struct(order + "5d64x4d64x4d64x") for order in BYTE_ORDERS]
FRAME_ID_START = 16
# REP-145: this first covariance says that the sensor does not give the quantity.
ABSENT = -1.0
NOT_GIVEN = (math.nan, math.nan, math.nan)
XYZ, XYZW = attrgetter(*"xyz"), attrgetter(*"xyzw")


def decode_imu(data: bytes) -> ImuSample:
    seconds, nanoseconds, length = HEADERS[data[1]].unpack_from(data)
    end = FRAME_ID_START + length
    values = IMU_FIELDS[data[1]].unpack_from(data, end + (HEADER_BYTES - end) % 8)
    orientation = None if values[4] == ABSENT else values[:4]
    rate = NOT_GIVEN if values[8] == ABSENT else values[5:8]
    force = NOT_GIVEN if values[12] == ABSENT else values[9:12]
    return ImuSample(seconds * 1_000_000_000 + nanoseconds, force, rate, orientation)


def _walk(cursor: Cursor) -> Found:
    return [cursor.string() for _ in range(cursor.uint32())], [cursor.doubles() for _ in range(3)]


def header_stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def imu_of(message: Any) -> ImuSample:
    return ImuSample(
        header_stamp_ns(message),
        NOT_GIVEN if message.linear_acceleration_covariance[0] == ABSENT else XYZ(message.linear_acceleration),
        NOT_GIVEN if message.angular_velocity_covariance[0] == ABSENT else XYZ(message.angular_velocity),
        None if message.orientation_covariance[0] == ABSENT else XYZW(message.orientation),
    )


def joints_of(message: Any) -> JointSample:
    arrays = (tuple(map(float, values)) for values in (message.position, message.velocity, message.effort))
    return JointSample(header_stamp_ns(message), tuple(message.name), *arrays)


ADAPTERS = (
    Adapter("sensor_msgs/msg/Imu", IMU, decode_imu, imu_of, ("orientation_covariance",)),
    Adapter("sensor_msgs/msg/JointState", JOINTS, JointDecoder(_walk), joints_of, ("name", "position", "effort")),
)
