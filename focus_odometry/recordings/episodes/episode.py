"""A recording held in memory: both sensor streams and the ground truth."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import ImuSample, JointSample

ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class RobotDescription:
    urdf: str
    """The XML text."""
    base_frame: str
    imu_frame: str
    left_foot_frame: str
    right_foot_frame: str

    def build(self) -> Robot:
        return Robot(self.urdf, self.base_frame, self.imu_frame, self.left_foot_frame, self.right_foot_frame)


@dataclass
class Truth:
    """The base frame's motion and the feet's contacts (left, right), on the IMU's clock."""

    stamps_ns: Array
    positions: Array
    orientations_xyzw: Array
    linear_velocities_world: Array
    angular_velocities_base: Array
    contact_forces: Array
    """N x 2: the ground's normal force on each foot, in newtons."""
    contact_points: Array
    """N x 2 x 3: each foot's centre of pressure in its sole frame; zero in the air."""
    slip_speeds: Array
    """N x 2: how fast the foot slides at that point; zero in the air."""


@dataclass
class Episode:
    robot: RobotDescription
    labels: dict[str, str]
    """What was recorded: `motion` (the kind), `clip` (the identity), `controller`, `terrain`."""
    truth: Truth
    imu_stamps_ns: Array
    imu_accelerations: Array
    imu_angular_velocities: Array
    imu_orientations_xyzw: Array | None
    joint_names: tuple[str, ...]
    joint_stamps_ns: Array
    joint_positions: Array
    joint_velocities: Array
    joint_efforts: Array

    def samples(self) -> Iterator[ImuSample | JointSample]:
        """Both streams, merged by stamp."""
        orientations = self.imu_orientations_xyzw
        imu = map(
            ImuSample,
            _rows(self.imu_stamps_ns),
            map(tuple, _rows(self.imu_accelerations)),
            map(tuple, _rows(self.imu_angular_velocities)),
            itertools.repeat(None) if orientations is None else map(tuple, _rows(orientations)),
        )
        joints = map(
            JointSample,
            _rows(self.joint_stamps_ns),
            itertools.repeat(self.joint_names),
            *map(_rows, (self.joint_positions, self.joint_velocities, self.joint_efforts)),
        )
        return heapq.merge(imu, joints, key=lambda sample: sample.stamp_ns)


def _rows(values: Array) -> Iterator[Any]:
    """As Python's own numbers, a few at a time: all of an hour's would take a gigabyte."""
    blocks = (values[start : start + ROWS_AT_ONCE].tolist() for start in range(0, len(values), ROWS_AT_ONCE))
    return itertools.chain.from_iterable(blocks)
