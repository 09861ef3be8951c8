"""The Kalman filter that lays the odometry onto the map. docs/derivations.md gives its equations."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.kalman import symmetric, update
from focus_odometry.estimation.output.map_frame.trail import Waypoint
from focus_odometry.estimation.rotations import about_z, from_rotation_vector, skew, to_rotation_vector

# The error state, in the axes of `odom`, which are level whatever the map's are.
POSITION, ROTATION, YAW = slice(0, 3), slice(3, 6), 5
# What the odometry gets wrong all the time: the share by which it is too long, the rad/s by which it turns too fast
# while the robot moves, and the height that it misses in a metre. Then the small rotation, in the base's axes,
# by which the external orientation differs from the odometry's, since neither sensor sits just as the URDF says.
DRIFTS, SCALE, HEADING_RATE, CLIMB, MOUNT = slice(6, 12), 6, 7, 8, slice(9, 12)
SIZE = 12
START_DRIFTS = np.array((0.02, 1e-3, 0.005, 0.02, 0.02, 0.02))
# Random walks. The drifts change with the gait and the floor, so theirs are after one metre; the rest after a second.
DRIFT_WALKS = np.array((2e-3, 1e-5, 3e-4, 5e-4, 5e-4, 1e-3))
# A large scale error comes from legs that bend or slip, and so changes with the gait: by this share of it in a metre.
SCALE_CHANGE = 0.2
POSITION_WALK, TILT_WALK, RESTING_YAW_WALK, MOVING_YAW_WALK = 1e-3, 3e-4, 3e-4, 5e-4


class Fix(NamedTuple):
    """An external pose, and where the odometry had the same link at that time."""

    odometry: Waypoint
    position: Array
    rotation: Array
    """From the axes of `odom` to the map's, as this pose alone has it."""


class Alignment(NamedTuple):
    """The point `at.position` of `odom` is `position` in the map, and `rotation` turns the axes into the map's."""

    at: Waypoint
    position: Array
    rotation: Array
    drifts: Array
    covariance: Array

    @staticmethod
    def begin(fix: Fix, variances: Array, earlier: "Alignment | None") -> "Alignment":
        """On `fix` alone. Only the drifts of `earlier` are kept, so the jump between the two teaches nothing."""
        covariance = np.diag(np.concatenate((variances, START_DRIFTS**2)))
        drifts = np.zeros(len(START_DRIFTS))
        if earlier:
            drifts, covariance[DRIFTS, DRIFTS] = earlier.drifts, earlier.covariance[DRIFTS, DRIFTS]
        base = fix.odometry.base_rotation
        rotation = fix.rotation.dot(from_rotation_vector(*(-base.dot(drifts[-3:])).tolist()))
        spread = np.eye(SIZE)
        spread[ROTATION, MOUNT] = -base
        covariance = spread.dot(covariance).dot(spread.T)
        return Alignment(fix.odometry, fix.position, rotation, drifts, covariance)

    def carried(self, to: Waypoint) -> "Alignment":
        """By the odometry, less its drifts."""
        seconds = abs(to.stamp_ns - self.at.stamp_ns) * 1e-9
        moving_time, distance, position_noise, yaw_noise, *_ = (to.totals - self.at.totals).tolist()
        scale, heading_rate, climb, *_ = self.drifts.tolist()
        x, y, z = (to.position - self.at.position).tolist()
        turn = -heading_rate * moving_time
        cos, sin = (1.0 - scale) * math.cos(turn / 2), (1.0 - scale) * math.sin(turn / 2)
        step = x, y, z = cos * x - sin * y, sin * x + cos * y, z + climb * distance

        transition = np.eye(SIZE)
        transition[POSITION, ROTATION] = -skew(step)
        transition[POSITION, SCALE : CLIMB + 1] = (
            (-x, y * moving_time / 2, 0.0),
            (-y, -x * moving_time / 2, 0.0),
            (0.0, 0.0, distance),
        )
        transition[YAW, HEADING_RATE] = -moving_time
        covariance = transition.dot(self.covariance).dot(transition.T)
        covariance.flat[:: SIZE + 1] += (
            *[position_noise + POSITION_WALK**2 * seconds] * 3,
            *[TILT_WALK**2 * seconds] * 2,
            yaw_noise + RESTING_YAW_WALK**2 * seconds + MOVING_YAW_WALK**2 * moving_time,
            *(DRIFT_WALKS**2 * distance).tolist(),
        )
        covariance[SCALE, SCALE] += (SCALE_CHANGE * scale) ** 2 * distance
        position = self.position + self.rotation.dot(step)
        return Alignment(to, position, self.rotation.dot(about_z(turn)), self.drifts, covariance)

    def expected(self) -> Fix:
        """What the external pose would be at `at`."""
        mount = from_rotation_vector(*self.at.base_rotation.dot(self.drifts[-3:]).tolist())
        return Fix(self.at, self.position, self.rotation.dot(mount))

    def jacobian(self) -> Array:
        """From the error state to the error of `expected`."""
        jacobian = np.eye(6, SIZE)
        jacobian[ROTATION, MOUNT] = self.at.base_rotation
        return jacobian

    def innovation(self, fix: Fix) -> Array:
        """It must have been carried to the fix."""
        offset = (fix.position - self.position).dot(self.rotation)
        return np.concatenate((offset, to_rotation_vector(self.expected().rotation.T.dot(fix.rotation))))

    def corrected(self, fix: Fix, variances: Array) -> tuple["Alignment", float]:
        """Also the innovation's squared Mahalanobis distance."""
        before = self.carried(fix.odometry)
        innovation, jacobian = before.innovation(fix), before.jacobian()
        observed = jacobian.dot(before.covariance)
        information = np.linalg.inv(observed.dot(jacobian.T) + np.diag(variances))
        error, reduction = update(observed, information, innovation)
        after = Alignment(
            fix.odometry,
            before.position + before.rotation.dot(error[POSITION]),
            before.rotation.dot(from_rotation_vector(*error[ROTATION].tolist())),
            before.drifts + error[DRIFTS],
            symmetric(before.covariance - reduction),
        )
        return after, float(innovation.dot(information).dot(innovation))
