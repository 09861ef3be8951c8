"""The pose in Unitree's and Booster's own odometry messages, whether or not the bag has their definitions.

The layouts are those of unitree_go in github.com/unitreerobotics/unitree_ros2, and of booster_interface in
github.com/BoosterRobotics/booster_robotics_sdk_ros2. Their stamps are missing or may be zero, so none is read.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from focus_odometry.estimation.adapters.cdr import Cursor
from focus_odometry.estimation.samples import PoseSample


class MakerOdometry(NamedTuple):
    layout: str
    """A format of the `struct` module, which picks the pose's numbers from the message's bytes."""
    fields: Callable[[Any], Sequence[float]]
    """The same numbers from the message's object."""
    pose: Callable[..., PoseSample]

    def reader(self, deserialize: Callable[[bytes], Any] | None) -> Callable[[bytes], PoseSample]:
        """The bag's own definition is preferred, since the maker may have changed the layout."""

        def by_layout(data: bytes) -> PoseSample:
            cursor = Cursor(data)
            numbers = cursor.read(self.layout)
            cursor.end()
            return self.pose(*numbers)

        return (lambda data: self.pose(*self.fields(deserialize(data)))) if deserialize else by_layout


def _unitree_pose(qw: float, qx: float, qy: float, qz: float, x: float, y: float, z: float) -> PoseSample:
    return PoseSample(0, (x, y, z), (qx, qy, qz, qw))


def _booster_pose(x: float, y: float, theta: float) -> PoseSample:
    return PoseSample(0, (x, y, 0.0), (0.0, 0.0, math.sin(theta / 2), math.cos(theta / 2)))


MAKER_ODOMETRY = {
    # The humanoids publish it too, on /odommodestate. The SportModeState of unitree_hg has no pose.
    "unitree_go/msg/SportModeState": MakerOdometry(
        "12x4f52x3f140x", lambda message: np.r_[message.imu_state.quaternion, message.position].tolist(), _unitree_pose
    ),
    "booster_interface/msg/Odometer": MakerOdometry(
        "3f", lambda message: (message.x, message.y, message.theta), _booster_pose
    ),
}
