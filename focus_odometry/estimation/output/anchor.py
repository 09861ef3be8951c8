"""Moving the estimator's output to a pose that the user gives."""

import dataclasses
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Covariances, Estimate
from focus_odometry.estimation.quaternions import inverse, multiply, normalized, rotate
from focus_odometry.estimation.rotations import about_z, from_quaternion, yaw_of

# x, y, z and yaw. Gravity gives roll and pitch, so those stay the estimator's.
FREE = np.array((0, 1, 2, 5))
TILT, YAW = slice(3, 5), 5
# Keeps the covariance positive definite when the user's is zero.
SMALLEST_VARIANCE = 1e-9
# A kilometre and half a turn mean "unknown". Beside much more, rounding would leave nothing of the small variances.
LARGEST_VARIANCES = np.array((1e6, 1e6, 1e6, math.pi**2))
# In metres: further than any map on Earth reaches.
FURTHEST = 1e8


class Anchor:
    """The first estimate that it moves lands on the given pose, and the later ones follow rigidly."""

    def __init__(self, position: ArrayLike, orientation_xyzw: ArrayLike, covariance: ArrayLike | None) -> None:
        position, orientation_xyzw = np.array(position, float).reshape(3), np.array(orientation_xyzw, float).reshape(4)
        covariance = np.zeros((6, 6)) if covariance is None else np.array(covariance, float).reshape(6, 6)
        if not all(np.isfinite(values).all() for values in (position, orientation_xyzw, covariance)):
            raise FocusError("The pose to set is not finite.")
        if np.abs(position).max() > FURTHEST:
            raise FocusError(f"The pose to set is more than {FURTHEST:g} m from the origin.")
        # A message left at its defaults may have a zero quaternion.
        size = np.abs(orientation_xyzw).max()
        self._yaw = yaw_of(from_quaternion(*orientation_xyzw / size)) if size > 1e-6 else 0.0
        self._position = position
        self._covariance = np.zeros((6, 6))
        self._covariance[np.ix_(FREE, FREE)] = _usable(covariance[np.ix_(FREE, FREE)])
        self.is_placed = False

    def moved(self, estimate: Estimate) -> Estimate:
        if not self.is_placed:
            self.place(estimate)
        moved = transformed(estimate, self._quaternion, self._shift, partial(self._covariances, estimate))
        if (old := estimate.map_from_odom) is not None:
            # The robot stays where it is in the map, so `odom` moves there.
            rotation = normalized(multiply(old.orientation_xyzw.tolist(), inverse(self._quaternion)))
            position = old.position - rotate(rotation, self._shift.tolist())
            moved.map_from_odom = dataclasses.replace(old, position=position, orientation_xyzw=np.array(rotation))
        return moved

    def place(self, estimate: Estimate) -> None:
        angle = self._yaw - yaw_of(from_quaternion(*estimate.orientation_xyzw.tolist()))
        self._turn, self._quaternion = about_z(angle), (0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2))
        self._turn_both = np.kron(np.eye(2), self._turn)
        self._shift = self._position - self._turn @ estimate.position
        self._first = self._turned(estimate.pose_covariance)
        self._start = estimate.position.copy()
        # Set last, since another thread may copy the anchor at any time.
        self.is_placed = True

    def _covariances(self, estimate: Estimate) -> tuple[Array, Array]:
        """The given covariance carried along the way, plus what the estimator's own has gained since."""
        own, travel = self._turned(estimate.pose_covariance), self._turn.dot(estimate.position - self._start)
        # An error of the heading at the start puts the robot to one side, in proportion to the distance.
        carry = np.eye(6)
        carry[0, YAW], carry[1, YAW] = -travel[1], travel[0]
        covariance: Array = carry.dot(self._covariance).dot(carry.T)
        covariance[TILT, TILT] = own[TILT, TILT]
        # On the way back, the estimator's old heading error makes its variance shrink, and hides the gain.
        inherited = np.minimum(self._first.diagonal(), carry.dot(self._first).dot(carry.T).diagonal())
        covariance[FREE, FREE] += np.maximum(own.diagonal() - inherited, 0.0)[FREE]
        return covariance, estimate.twist_covariance

    def _turned(self, covariance: Array) -> Array:
        return np.asarray(self._turn_both.dot(covariance).dot(self._turn_both.T))


def transformed(estimate: Estimate, quaternion: Sequence[float], shift: Array, covariances: Covariances) -> Estimate:
    """A copy whose pose and soles are rotated and then shifted."""
    moved, rotation = estimate.copy(covariances), from_quaternion(*quaternion)
    moved.position = rotation.dot(estimate.position) + shift
    moved.orientation_xyzw = np.array(normalized(multiply(quaternion, estimate.orientation_xyzw.tolist())))
    moved.foot_positions = estimate.foot_positions.dot(rotation.T) + shift
    return moved


def _usable(covariance: Array) -> Array:
    """Symmetric, positive definite and no larger than `LARGEST_VARIANCES`, whatever finite numbers were given."""
    scales = np.sqrt(LARGEST_VARIANCES / np.maximum(covariance.diagonal(), LARGEST_VARIANCES))
    limits = np.sqrt(np.outer(LARGEST_VARIANCES, LARGEST_VARIANCES))
    bounded = np.clip(covariance * scales * scales[:, None], -limits, limits)
    variances, axes = np.linalg.eigh((bounded + bounded.T) / 2)
    return np.asarray(axes * np.maximum(variances, SMALLEST_VARIANCE) @ axes.T)
