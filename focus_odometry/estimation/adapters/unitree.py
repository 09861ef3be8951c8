"""Unitree's LowState: the IMU and every motor by index, with a counter in place of a stamp.

The layouts are those of unitree_hg and unitree_go in github.com/unitreerobotics/unitree_ros2.
"""

from typing import Any

from focus_odometry.estimation.adapters.adapter import IMU, JOINTS, Adapter, Unusable, motors_of
from focus_odometry.estimation.adapters.cdr import Cursor
from focus_odometry.estimation.samples import ImuSample, JointSample, Unstamped

PROVIDER = "the workspace built from github.com/unitreerobotics/unitree_ros2"
# The quaternion with w first, the gyroscope and the accelerometer. Then come roll, pitch and yaw, which add nothing.
IMU_FIELDS = "10f12x"
HG_MOTORS = 35
# Of each motor: q, dq and tau_est. The first motor's mode shares four bytes with the IMU's temperature.
HG_FIELDS = "8xB3xI" + IMU_FIELDS + "4x2f4xf36x" * HG_MOTORS + "60x"
GO_FIELDS = "24x" + IMU_FIELDS + "4x2f4xf28x" * 20 + "60xI76x"


def decode_hg(data: bytes) -> Unstamped:
    values = _read(data, HG_FIELDS)
    return _low_state(values[2:12], _motors(values[12:]), values[1], values[0])


def decode_go(data: bytes) -> Unstamped:
    values = _read(data, GO_FIELDS)
    return _low_state(values[:10], _motors(values[10:-1]), values[-1], 0)


def convert(message: Any) -> Unstamped:
    """Of either package, from rclpy or from the maker's Python SDK."""
    imu = (*message.imu_state.quaternion, *message.imu_state.gyroscope, *message.imu_state.accelerometer)
    return _low_state(imu, motors_of(message.motor_state), message.tick, getattr(message, "mode_pr", 0))


def _low_state(imu: tuple[Any, ...], motors: JointSample, tick: int, mode: int) -> Unstamped:
    if mode:
        raise Unusable(
            f"has mode_pr {mode}: in place of ankle pitch and roll, it gives the two motors of each ankle's "
            "linkage. Have the program that commands the robot send mode_pr 0."
        )
    return Unstamped(ImuSample(0, imu[7:], imu[4:7], (*imu[1:4], imu[0])), motors, int(tick))


def _read(data: bytes, fields: str) -> tuple[Any, ...]:
    cursor = Cursor(data)
    values = cursor.read(fields)
    cursor.end()
    return values


def _motors(values: tuple[float, ...]) -> JointSample:
    return JointSample(0, (), values[::3], values[1::3], values[2::3])


ADAPTERS = tuple(
    Adapter(name, IMU + JOINTS, decode, convert, ("imu_state", "motor_state", "tick"), PROVIDER, has_stamps=False)
    for name, decode in (("unitree_hg/msg/LowState", decode_hg), ("unitree_go/msg/LowState", decode_go))
)
