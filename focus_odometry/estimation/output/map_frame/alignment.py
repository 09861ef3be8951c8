"""The Kalman filters that align the odometry with the map. docs/derivations.md gives their equations."""

from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.kalman import symmetric, update
from focus_odometry.estimation.output.map_frame.trail import PLACE, link_rotations
from focus_odometry.estimation.rotations import from_rotation_vector, to_rotation_vector, turned

# The error state. The pose is in the axes of `odom`, which are level whatever the map's are.
POSE, POSITION, ROTATION, YAW = slice(0, 6), slice(0, 3), slice(3, 6), 5
# The odometry's lasting errors: the share by which it is too long, the rad/s by which it turns too fast while the
# robot moves, and the height that it misses in a metre.
SCALE, HEADING_RATE, CLIMB = 6, 7, 8
# The sensor's rotation and position in the link's axes, and the seconds by which its stamps are late.
MOUNT, LEVER, DELAY, SIZE = slice(9, 12), slice(12, 15), 15, 16
# Random walks: after one metre, since most errors change with the gait and the floor, and after one second.
WALKS_BY_DISTANCE = np.array((0, 0, 0, 0, 0, 0, 2e-3, 1e-5, 3e-4, 5e-4, 5e-4, 5e-4, 0, 0, 0, 0))
WALKS_BY_TIME = np.array((1e-3, 1e-3, 1e-3, 3e-4, 3e-4, 3e-4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1e-3))
MOVING_YAW_WALK = 1e-3
# A large scale error comes from legs that bend or slip, and so changes with the gait: by this share of it in a metre.
SCALE_CHANGE = 0.2
_IDENTITY = np.eye(SIZE)


class Fix(NamedTuple):
    """An external pose, as each filter sees it. Every field has a row for each."""

    position: Array
    rotation: Array
    """From the axes of `odom` to the map's, as this pose alone has it."""
    twist: Array
    """The link's, in the axes of `odom`."""
    variances: Array


class Alignments(NamedTuple):
    """Every field has a row for each filter. The waypoint `at` is at `position` in the map."""

    at: Array
    position: Array
    rotation: Array
    """From the axes of `odom` to the map's."""
    state: Array
    """Laid out as the error state. Its pose is zero, since that is held above."""
    covariance: Array

    def rows(self, chosen: Array | list[int]) -> "Alignments":
        return Alignments(*(field[chosen] for field in self))

    def placed(self, fix: Fix) -> "Alignments":
        """Resets the pose to that of `fix`. The other states are kept, so that a jump does not change them."""
        covariance, to_sensor = self.covariance.copy(), self._to_sensor(fix.twist)
        covariance[:, POSE], covariance[:, :, POSE] = 0.0, 0.0
        covariance[:, POSE, POSE] = fix.variances[:, None] * np.eye(6)
        at_sensor = Alignments(self.at, fix.position, fix.rotation, self.state, covariance)
        return at_sensor._transformed(2.0 * _IDENTITY - to_sensor)

    def carried(self, to: Array) -> "Alignments":
        """The prediction: by the odometry, less its lasting errors, to one waypoint or to one for each filter."""
        change, state, count = to - self.at, self.state, len(self.at)
        seconds, moving_time, distance, position_noise, yaw_noise, tilt_noise = change[:, : PLACE.start].T
        (x, y, z), turn = change[:, PLACE].T, -state[:, HEADING_RATE] * moving_time
        way = (x + 1j * y) * (1.0 - state[:, SCALE]) * np.exp(0.5j * turn)
        x, y, z, zero = way.real, way.imag, z + state[:, CLIMB] * distance, np.zeros(count)

        transition, half = _IDENTITY[None].repeat(count, axis=0), 0.5 * moving_time
        by_rotation_and_errors = (
            (zero, z, -y, -x, y * half, zero),
            (-z, zero, x, -y, -x * half, zero),
            (y, -x, zero, zero, zero, distance),
        )
        transition[:, POSITION, ROTATION.start : CLIMB + 1] = np.array(by_rotation_and_errors).transpose(2, 0, 1)
        transition[:, YAW, HEADING_RATE] = -moving_time
        noise = seconds[:, None] * WALKS_BY_TIME**2 + distance[:, None] * WALKS_BY_DISTANCE**2
        noise[:, POSITION] += position_noise[:, None]
        noise[:, ROTATION.start : YAW] += tilt_noise[:, None]
        noise[:, YAW] += yaw_noise + MOVING_YAW_WALK**2 * moving_time
        noise[:, SCALE] += (SCALE_CHANGE * state[:, SCALE]) ** 2 * distance
        covariance = transition @ self.covariance @ transition.swapaxes(1, 2) + np.abs(noise)[:, None] * _IDENTITY
        moved = self._moved(np.array((x, y, z, zero, zero, turn)).T)
        return Alignments(self.at + change, moved.position, moved.rotation, state, covariance)

    def corrected(self, fix: Fix) -> tuple["Alignments", Array, Array]:
        """The updated filters, each innovation's squared Mahalanobis distance, and its covariance's log-determinant."""
        to_sensor = self._to_sensor(fix.twist)
        expected, projected = self._transformed(to_sensor), to_sensor[:, POSE] @ self.covariance
        spread = expected.covariance[:, POSE, POSE] + fix.variances[:, None] * np.eye(6)
        innovation, inverse = self.difference(expected, fix), np.linalg.inv(spread)
        error, reduction = update(projected, inverse, innovation)
        state = self.state + error * (np.arange(SIZE) >= SCALE)
        after = self._moved(error[:, POSE])._replace(state=state, covariance=symmetric(self.covariance - reduction))
        return after, (innovation * turned(inverse, innovation)).sum(axis=1), np.linalg.slogdet(spread)[1]

    def published(self) -> "Alignments":
        """The filters with the pose that the sensor would give without its delay."""
        return self._transformed(self._to_sensor(np.zeros(6)))

    def difference(self, first: "Alignments | Fix", second: "Alignments | Fix") -> Array:
        """From the first pose to the second, as an error state's."""
        turns = [to_rotation_vector(each) for each in first.rotation.swapaxes(1, 2) @ second.rotation]
        return np.hstack((turned(self.rotation.swapaxes(1, 2), second.position - first.position), turns))

    def _to_sensor(self, twist: Array) -> Array:
        """From the error state to one whose pose is the sensor's. The first six rows are the measurement's Jacobian."""
        matrix = _IDENTITY[None].repeat(len(self.at), axis=0)
        matrix[:, ROTATION, MOUNT] = matrix[:, POSITION, LEVER] = link_rotations(self.at)
        matrix[:, POSE, DELAY] = -twist
        return matrix

    def _transformed(self, matrix: Array) -> "Alignments":
        # The delay is left out, since `at` has been chosen by it.
        moved = self._moved(turned(matrix[:, POSE, :DELAY], self.state[:, :DELAY]))
        return moved._replace(covariance=matrix @ self.covariance @ matrix.swapaxes(1, 2))

    def _moved(self, by: Array) -> "Alignments":
        turns = np.array([from_rotation_vector(*each) for each in by[:, ROTATION].tolist()])
        position = self.position + turned(self.rotation, by[:, POSITION])
        return self._replace(position=position, rotation=self.rotation @ turns)
