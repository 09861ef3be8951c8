"""Turning the base by the tilt of the IMU's mount that the floor has shown."""

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.robot import Poses
from focus_odometry.estimation.rotations import from_rotation_vector


class Mount:
    def __init__(self, upright_axes: Array, largest_turn: float) -> None:
        """A change is let in by at most `largest_turn` a frame."""
        self._level_axes, self._largest_turn = upright_axes[:, :2].copy(), largest_turn
        self._tilt = 0j
        self._last: tuple[Array, Array, Array] | None = None
        """The base's rotation as it was given, and its position and rotation as tilted."""

    def tilted(self, poses: Poses, tilt: complex) -> Poses:
        """`tilt` is roll + i pitch."""
        owed = tilt - self._tilt
        if self._last is None or abs(owed) > 1e-9 or poses.base_rotation is not self._last[0]:
            self._tilt += owed * min(self._largest_turn / (abs(owed) + 1e-15), 1.0)
            turn = from_rotation_vector(*self._level_axes.dot((-self._tilt.real, -self._tilt.imag)).tolist())
            self._last = poses.base_rotation, turn.dot(poses.base_position), turn.dot(poses.base_rotation)
        return Poses(poses.foot_positions, poses.foot_rotations, *self._last[1:])
