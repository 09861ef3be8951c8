"""Booster's LowState: the IMU and every joint by index, with neither a stamp nor a counter.

The layout is that of booster_interface in github.com/BoosterRobotics/booster_robotics_sdk_ros2.
"""

import math
import struct
from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents, motors_of
from focus_odometry.estimation.adapters.cdr import Cursor
from focus_odometry.estimation.samples import ImuSample, JointSample, Quaternion

# Of each motor: q, dq and tau_est.
MOTOR = "4x2f4xf16x"
MOTOR_BYTES = struct.calcsize("<" + MOTOR)


def decode(data: bytes) -> Contents:
    cursor = Cursor(data)
    roll, pitch, yaw, rate_x, rate_y, rate_z, force_x, force_y, force_z, parallel_count = cursor.read("9fI")
    # The parallel array has the motors of the ankles' linkages. The serial one has the URDF's joints.
    cursor.offset += int(parallel_count) * MOTOR_BYTES
    count = cursor.uint32()
    motors = cursor.read(MOTOR * min(count, len(data) // MOTOR_BYTES), 4)
    cursor.end()
    return Contents(
        ImuSample(0, (force_x, force_y, force_z), (rate_x, rate_y, rate_z), _quaternion(roll, pitch, yaw)),
        JointSample(0, (), motors[::3], motors[1::3], motors[2::3]),
    )


def convert(message: Any) -> Contents:
    imu = message.imu_state
    sample = ImuSample(0, tuple(imu.acc), tuple(imu.gyro), _quaternion(*imu.rpy))
    return Contents(sample, motors_of(message.motor_state_serial))


def _quaternion(roll: float, pitch: float, yaw: float) -> Quaternion | None:
    """Of the rotation Rz(yaw) Ry(pitch) Rx(roll)."""
    if not math.isfinite(roll + pitch + yaw):
        return None
    cr, cp, cy = math.cos(roll / 2), math.cos(pitch / 2), math.cos(yaw / 2)
    sr, sp, sy = math.sin(roll / 2), math.sin(pitch / 2), math.sin(yaw / 2)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


ADAPTERS = (
    Adapter(
        "booster_interface/msg/LowState",
        decode,
        convert,
        ("imu_state", "motor_state_serial"),
        gives_imu=True,
        gives_joints=True,
        has_stamps=False,
        has_names=False,
        provider="the workspace built from github.com/BoosterRobotics/booster_robotics_sdk_ros2",
    ),
)
