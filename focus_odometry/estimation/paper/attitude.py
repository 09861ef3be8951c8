"""The IMU's attitude, for filters that do not estimate it themselves."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.rotations import about_z, levelling, yaw_of

# Each of two low-pass stages, in seconds: long beside a step, short beside the gyro's drift.
GRAVITY_TIME_CONSTANT = 2.0


class Attitude:
    """The reported orientation where there is one, and else a complementary filter.

    That filter low-passes the accelerometer in the gyro's own inertial frame, where the robot's
    accelerations average out and gravity stays. Its heading is
    the integrated gyro. The heading is continuous when the report comes and goes.
    """

    def __init__(self) -> None:
        self._rotation = np.eye(3)
        self._gravity_world = np.zeros((2, 3))
        self._report_to_world: Array | None = None
        self._frame_count = 0

    def step(self, frame: Frame) -> Array:
        """The rotation from the IMU's axes to a z-up world."""
        if frame.skipped:
            self._frame_count = 0
        if frame.skipped_rotation is not None:
            self._rotation = self._rotation @ frame.skipped_rotation
        self._frame_count += 1
        share = max(1.0 / self._frame_count, FRAME_PERIOD / GRAVITY_TIME_CONSTANT)
        gravity = self._gravity_world
        gravity[0] += share * (self._rotation @ frame.velocity_delta - gravity[0])
        # While the first stage is still a plain mean, a second one would only hold on to its start.
        settled = self._frame_count * FRAME_PERIOD > GRAVITY_TIME_CONSTANT
        gravity[1] += (share if settled else 1.0) * (gravity[0] - gravity[1])
        correction = levelling(gravity[1])
        self._gravity_world = gravity @ correction.T
        self._rotation = correction @ self._rotation @ frame.rotation_delta

        if frame.orientation is None:
            self._report_to_world = None
            return self._rotation
        if self._report_to_world is None:
            self._report_to_world = about_z(yaw_of(self._rotation @ frame.orientation.T))
        self._rotation = self._report_to_world @ frame.orientation
        return self._rotation
