"""Moving the estimator's output to a pose that the user gives."""

import dataclasses

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.rotations import about_z, from_quaternion, to_quaternion, yaw_of

# x, y, z and yaw. Gravity gives roll and pitch, so those stay the estimator's.
FREE = np.array((0, 1, 2, 5))
TILT = np.ix_((3, 4), (3, 4))
# Keeps the covariance positive definite when the user's is zero.
SMALLEST_VARIANCE = 1e-9


class Anchor:
    """The first estimate that it moves lands on the given pose, and the later ones follow rigidly."""

    def __init__(self, position: Array, orientation_xyzw: Array, covariance: Array) -> None:
        if not all(np.isfinite(values).all() for values in (position, orientation_xyzw, covariance)):
            raise FocusError("The pose to set is not finite.")
        # A message left at its defaults may have a zero quaternion.
        self._yaw = yaw_of(from_quaternion(*orientation_xyzw)) if np.linalg.norm(orientation_xyzw) > 1e-6 else 0.0
        self._position = position
        given = covariance[np.ix_(FREE, FREE)]
        variances, axes = np.linalg.eigh((given + given.T) / 2)
        self._covariance = np.zeros((6, 6))
        self._covariance[np.ix_(FREE, FREE)] = axes * np.maximum(variances, SMALLEST_VARIANCE) @ axes.T
        self._is_placed = False

    def moved(self, estimate: Estimate) -> Estimate:
        rotation = from_quaternion(*estimate.orientation_xyzw.tolist())
        if not self._is_placed:
            self._is_placed = True
            self._turn = about_z(self._yaw - yaw_of(rotation))
            self._turn_both = np.kron(np.eye(2), self._turn)
            self._shift = self._position - self._turn @ estimate.position
            self._first_variances = np.diag(self._turned(estimate.pose_covariance))[FREE]
        own = self._turned(estimate.pose_covariance)
        covariance = self._covariance.copy()
        covariance[TILT] = own[TILT]
        covariance[FREE, FREE] += np.maximum(own[FREE, FREE] - self._first_variances, 0.0)
        return dataclasses.replace(
            estimate,
            position=self._turn @ estimate.position + self._shift,
            orientation_xyzw=np.array(to_quaternion(self._turn @ rotation)),
            pose_covariance=covariance,
            foot_positions=estimate.foot_positions @ self._turn.T + self._shift,
        )

    def _turned(self, covariance: Array) -> Array:
        return np.asarray(self._turn_both @ covariance @ self._turn_both.T)
