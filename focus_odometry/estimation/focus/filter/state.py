"""The filter's state, in named blocks, and its covariance.

The errors of the velocity, the soles and the yaw landmarks are taken after undoing the attitude's error (the
right-invariant form). Then the heading and the position drop out of every measurement of the legs.
"""

from __future__ import annotations

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.rotations import from_rotation_vector

_sizes: list[int] = []


def _block(size: int) -> slice:
    _sizes.append(size)
    return slice(sum(_sizes) - size, sum(_sizes))


def _scalar() -> int:
    return int(_block(1).start)


# The IMU, in the world's axes.
POSITION = _block(3)
ATTITUDE = _block(3)
VELOCITY = _block(3)
# Landmarks: from the IMU to each sole, each sole's yaw, and the yaw of the world in which the IMU reports.
SOLES = _block(6)
SOLE_YAWS = _block(2)
AHRS_YAW = _scalar()
# The floor's height under the IMU, as each foot finds it.
FLOOR_HEIGHTS = _block(2)
# The hardware's errors. `Calibration` defines them.
GYRO_BIAS = _block(3)
ACCELEROMETER_BIAS = _block(3)
GYRO_SCALE = _scalar()
JOINT_LAG = _scalar()
LEG_SCALE = _scalar()
MOUNT_TILT = _block(2)
SOLE_TILTS = _block(4)
# The floor's gradient.
FLOOR_SLOPE = _block(2)
# How fast the reported heading falls behind, and the share of each turn that it misses.
AHRS_DRIFT = _scalar()
AHRS_SCALE = _scalar()
# Errors that repeat with every step: the soles' false yaw rate, and shares of the way along, across and above it.
YAW_SLIP = _scalar()
STRIDE = _block(3)
# The velocity of what the soles seem to stand on: slip, or a robot that is carried.
SLIP = _block(3)
SIZE = sum(_sizes)

POSE = slice(POSITION.start, ATTITUDE.stop)
TILT, YAW = slice(ATTITUDE.start, ATTITUDE.stop - 1), ATTITUDE.stop - 1
HEIGHT = POSITION.stop - 1
YAW_LANDMARKS = slice(SOLE_YAWS.start, AHRS_YAW + 1)
VELOCITY_AND_SOLES = slice(VELOCITY.start, SOLES.stop)
TILTS = slice(MOUNT_TILT.start, SOLE_TILTS.stop)
# These act on the others linearly, so their columns of F also move the mean.
LINEAR = slice(FLOOR_SLOPE.start, SIZE)

# The deviation of a landmark of which nothing is known, in metres or radians.
UNKNOWN = 1.0


class State:
    """The mean is `rotation` and `values`. The arrays are changed in place, so that views of them stay valid."""

    def __init__(self, rotation: Array, values: Array, covariance: Array) -> None:
        self.rotation = rotation
        """From the IMU's axes to the world's."""
        self.values = values
        self.covariance = covariance
        self.variances = covariance.ravel()[:: SIZE + 1]
        self.position, self.velocity = values[POSITION], values[VELOCITY]
        self.soles = values[SOLES].reshape(2, 3)
        self.velocity_and_soles = values[VELOCITY_AND_SOLES].reshape(3, 3)

    def copy(self) -> State:
        return State(self.rotation.copy(), self.values.copy(), self.covariance.copy())

    def __deepcopy__(self, memo: object) -> State:
        return self.copy()

    def inject(self, error: Array) -> None:
        """Move the mean by an error vector. This is the definition of the error."""
        x, y, yaw = error[ATTITUDE].tolist()
        turn = from_rotation_vector(x, y, yaw)
        self.rotation = turn.dot(self.rotation)
        self.velocity_and_soles[:] = self.velocity_and_soles.dot(turn.T)
        self.values += error
        self.values[YAW_LANDMARKS] += yaw

    def reinitialise(self, block: slice | int, deviation: float | Array = UNKNOWN) -> None:
        """Forget what was known of a block, but for its mean."""
        self.covariance[block] = self.covariance[:, block] = 0.0
        self.variances[block] = np.square(deviation)
