"""Turning the base by the tilt of the IMU's mount that the floor has shown."""

from dataclasses import replace

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.robot import Poses
from focus_odometry.estimation.rotations import from_rotation_vector


class Mount:
    def __init__(self, upright_axes: Array, largest_turn: float) -> None:
        """A change is let in by at most `largest_turn` a frame."""
        self._level_axes, self._largest_turn = upright_axes[:, :2].copy(), largest_turn
        self._tilt = 0j
        self._last: tuple[Poses, Poses] | None = None

    def tilted(self, poses: Poses, tilt: complex) -> Poses:
        """`tilt` is roll + i pitch. Only the base of the result is up to date."""
        owed = tilt - self._tilt
        if self._last is None or abs(owed) > 1e-9 or poses.base_rotation is not self._last[0].base_rotation:
            self._tilt += owed * min(self._largest_turn / (abs(owed) + 1e-15), 1.0)
            turn = from_rotation_vector(*self._level_axes.dot((-self._tilt.real, -self._tilt.imag)).tolist())
            position, rotation = turn.dot(poses.base_position), turn.dot(poses.base_rotation)
            self._last = poses, replace(poses, base_position=position, base_rotation=rotation)
        return self._last[1]
