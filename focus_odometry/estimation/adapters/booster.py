"""Booster's LowState: the IMU and every joint by index, with neither a stamp nor a counter.

The layout is that of booster_interface in github.com/BoosterRobotics/booster_robotics_sdk_ros2.
"""

import math
from typing import Any

from focus_odometry.estimation.adapters.adapter import IMU, JOINTS, Adapter, motors_of
from focus_odometry.estimation.adapters.cdr import Cursor
from focus_odometry.estimation.quaternions import multiply
from focus_odometry.estimation.samples import ImuSample, JointSample, Unstamped

PROVIDER = "the workspace built from github.com/BoosterRobotics/booster_robotics_sdk_ros2"
# Of each motor: q, dq and tau_est.
MOTOR, MOTOR_BYTES = "4x2f4xf16x", 36


def decode(data: bytes) -> Unstamped:
    cursor = Cursor(data)
    *imu, parallel_count = cursor.read("9fI")
    # The parallel array has the motors of the ankles' linkages. The serial one has the URDF's joints.
    cursor.skip(parallel_count * MOTOR_BYTES, 4)
    motors = cursor.read(MOTOR * min(cursor.uint32(), len(data)), 4)
    cursor.end()
    return Unstamped(_imu(*imu), JointSample(0, (), motors[::3], motors[1::3], motors[2::3]), None)


def convert(message: Any) -> Unstamped:
    imu = message.imu_state
    return Unstamped(_imu(*imu.rpy, *imu.gyro, *imu.acc), motors_of(message.motor_state_serial), None)


def _imu(roll: float, pitch: float, yaw: float, *vectors: Any) -> ImuSample:
    """The orientation is Rz(yaw) Ry(pitch) Rx(roll)."""
    if not math.isfinite(roll + pitch + yaw):
        return ImuSample(0, vectors[3:], vectors[:3])
    (sr, cr), (sp, cp), (sy, cy) = ((math.sin(angle / 2), math.cos(angle / 2)) for angle in (roll, pitch, yaw))
    return ImuSample(0, vectors[3:], vectors[:3], multiply((0, 0, sy, cy), multiply((0, sp, 0, cp), (sr, 0, 0, cr))))


MARKS = ("imu_state", "motor_state_serial")
ADAPTERS = (
    Adapter("booster_interface/msg/LowState", IMU + JOINTS, decode, convert, MARKS, PROVIDER, has_stamps=False),
)
