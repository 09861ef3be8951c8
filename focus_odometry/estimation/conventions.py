"""The units and quaternion conventions that the parameters can name."""

import math

import numpy as np

from focus_odometry.arrays import Array

STANDARD_GRAVITY = 9.80665
DEGREES_PER_RADIAN = math.degrees(1.0)

# Each is a linear map of a quaternion's x, y, z and w.
ORDERS = {"xyzw": np.eye(4), "wxyz": np.roll(np.eye(4), -1, axis=0)}
# On the left, half a turn about the line between north and east.
NED_TO_ENU = np.array([[0, 0, 1, 1], [0, 0, -1, 1], [-1, 1, 0, 0], [-1, -1, 0, 0]]) / math.sqrt(2)
# On the right, half a turn about the sensor's x axis.
REVERSE_Y_AND_Z = np.array([[0.0, 0, 0, 1], [0, 0, 1, 0], [0, -1, 0, 0], [-1, 0, 0, 0]])
CONVENTIONS = {"enu": np.eye(4), "ned": NED_TO_ENU, "ned_frd": NED_TO_ENU @ REVERSE_Y_AND_Z}


def orientation_map(order: str, convention: str, imu_axes: str) -> Array:
    """From the fields of a message to x, y, z, w of the rotation from imu_frame to a z-up world."""
    to_world = CONVENTIONS[convention] @ ORDERS[order]
    return np.asarray(REVERSE_Y_AND_Z @ to_world if imu_axes == "frd" else to_world)
