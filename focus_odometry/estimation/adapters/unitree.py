"""Unitree's LowState: the IMU and every motor by index, with a counter in place of a stamp.

The layouts are those of unitree_hg and unitree_go in github.com/unitreerobotics/unitree_ros2.
"""

from collections.abc import Sequence
from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents, Unusable, motors_of
from focus_odometry.estimation.adapters.cdr import Cursor
from focus_odometry.estimation.samples import ImuSample, JointSample

PROVIDER = "the workspace built from github.com/unitreerobotics/unitree_ros2"
# The quaternion with w first, the gyroscope and the accelerometer. Then come roll, pitch and yaw, which add nothing.
IMU = "10f12x"
HG_MOTORS = 35
# Of each motor: q, dq and tau_est. The first motor's mode shares four bytes with the IMU's temperature.
HG_FIELDS = "8xB3xI" + IMU + "4x2f4xf36x" * HG_MOTORS + "60x"
GO_FIELDS = "24x" + IMU + "4x2f4xf28x" * 20 + "60xI76x"


def decode_hg(data: bytes) -> Contents:
    values = _read(data, HG_FIELDS)
    _require_ankle_joints(values[0])
    return Contents(_imu(*values[2:12]), _motors(values[12:]), int(values[1]))


def decode_go(data: bytes) -> Contents:
    values = _read(data, GO_FIELDS)
    return Contents(_imu(*values[:10]), _motors(values[10:-1]), int(values[-1]))


def convert(message: Any) -> Contents:
    """Of either package, from rclpy or from the maker's Python SDK."""
    _require_ankle_joints(getattr(message, "mode_pr", 0))
    imu = message.imu_state
    sample = _imu(*imu.quaternion, *imu.gyroscope, *imu.accelerometer)
    return Contents(sample, motors_of(message.motor_state), int(message.tick))


def _require_ankle_joints(mode: float) -> None:
    if mode:
        raise Unusable(
            f"has mode_pr {mode}: in place of ankle pitch and roll, it gives the two motors of each ankle's "
            "linkage. Have the program that commands the robot send mode_pr 0."
        )


def _read(data: bytes, fields: str) -> Sequence[float]:
    cursor = Cursor(data)
    values = cursor.read(fields)
    cursor.end()
    return values


def _imu(*values: float) -> ImuSample:
    w, x, y, z, rate_x, rate_y, rate_z, force_x, force_y, force_z = values
    return ImuSample(0, (force_x, force_y, force_z), (rate_x, rate_y, rate_z), (x, y, z, w))


def _motors(values: Sequence[float]) -> JointSample:
    return JointSample(0, (), values[::3], values[1::3], values[2::3])


ADAPTERS = tuple(
    Adapter(
        name,
        decode,
        convert,
        ("imu_state", "motor_state", "tick"),
        gives_imu=True,
        gives_joints=True,
        has_stamps=False,
        has_names=False,
        provider=PROVIDER,
    )
    for name, decode in (("unitree_hg/msg/LowState", decode_hg), ("unitree_go/msg/LowState", decode_go))
)
