"""Unitree's LowState: the IMU and every motor by index, with a counter in place of a stamp.

The layouts are those of unitree_hg and unitree_go in github.com/unitreerobotics/unitree_ros2.
"""

from collections.abc import Sequence

from focus_odometry.estimation.adapters.adapter import Adapter, Contents, Unusable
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
    if values[0]:
        raise Unusable(
            f"has mode_pr {values[0]}: in place of ankle pitch and roll, it gives the two motors of each ankle's "
            "linkage. Have the program that commands the robot send mode_pr 0."
        )
    return _contents(values[2:12], values[12:], values[1])


def decode_go(data: bytes) -> Contents:
    values = _read(data, GO_FIELDS)
    return _contents(values[:10], values[10:-1], values[-1])


def _read(data: bytes, fields: str) -> Sequence[float]:
    cursor = Cursor(data)
    values = cursor.read(fields)
    cursor.end()
    return values


def _contents(imu: Sequence[float], motors: Sequence[float], tick: float) -> Contents:
    w, x, y, z, rate_x, rate_y, rate_z, force_x, force_y, force_z = imu
    return Contents(
        ImuSample(0, (force_x, force_y, force_z), (rate_x, rate_y, rate_z), (x, y, z, w)),
        JointSample(0, (), motors[::3], motors[1::3], motors[2::3]),
        int(tick),
    )


ADAPTERS = tuple(
    Adapter(name, decode, gives_imu=True, gives_joints=True, has_stamps=False, has_names=False, provider=PROVIDER)
    for name, decode in (("unitree_hg/msg/LowState", decode_hg), ("unitree_go/msg/LowState", decode_go))
)
