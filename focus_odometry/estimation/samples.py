"""Sensor readings as plain numbers."""

from collections.abc import Sequence
from typing import NamedTuple

Vector3 = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


class ImuSample(NamedTuple):
    """One IMU reading in the IMU's own axes. At rest `acceleration` is +g upwards (REP-145)."""

    stamp_ns: int
    acceleration: Vector3
    angular_velocity: Vector3
    orientation_xyzw: Quaternion | None = None


class JointSample(NamedTuple):
    """One joint state message: any joints, in any order. Velocities and efforts may be empty."""

    stamp_ns: int
    names: Sequence[str]
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    efforts: Sequence[float] = ()


class PoseSample(NamedTuple):
    """An external pose in its map, as from a SLAM or motion capture. The stamp is on the IMU's clock."""

    stamp_ns: int
    position: Vector3
    orientation_xyzw: Quaternion
    covariance: Sequence[float] | None = None
    """6 x 6, as in `geometry_msgs/PoseWithCovariance`."""
    child_frame: str = ""
    """The link that it is of, unless the parameter pose_frame names one. Empty for base_frame."""


class Unstamped(NamedTuple):
    """A maker's message without a stamp. The intake finds its time."""

    imu: ImuSample | None
    joints: JointSample | None
    tick: int | None
    """A uint32 that rises with time, in any unit."""


Received = tuple[ImuSample | JointSample | Unstamped, int]
"""A sample, and when it arrived or was recorded, in nanoseconds."""
ReceivedOrPose = tuple[ImuSample | JointSample | Unstamped | PoseSample, int]


class JointReading(NamedTuple):
    """In SI units and in the order of `Robot.joint_names`."""

    stamp_ns: int
    positions: tuple[float, ...]
    velocities: tuple[float, ...] | None
    efforts: tuple[float, ...] | None
