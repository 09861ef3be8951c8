"""The covariances that `focus` publishes: the filter's, plus the errors that it does not model."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus_filter import VELOCITY, FocusFilter
from focus_odometry.estimation.frame import FRAME_PERIOD, IMU_GAP, Frame

# Errors of calibration and slip repeat with every step, so they add up in line with the way
# travelled, not with its root. Shares of that way: on firm footing, and with no foot to trust.
FIRM_DRIFT, LOOSE_DRIFT = 0.002, 0.01
# The velocity errs by this much at rest (m/s), by this share of the speed, and by the acceleration
# over this time (s), since no two clocks agree exactly.
VELOCITY_FLOOR, VELOCITY_SHARE, TIMING = 1e-3, 0.004, 1e-3
FILTER_VELOCITY_GAIN = 1.0
# The gyro's noise is the roughness that this share of frames stays under; the rest is real motion.
QUIET_SHARE = 0.3
NOISE_TRACKING_STEP = 0.05
ANGULAR_FLOOR, GAP_ANGULAR_NOISE = 1e-4, 0.5


class Uncertainty:
    def __init__(self) -> None:
        self._drift = 0.0
        self._gyro_noise = 0.0

    def step(
        self, frame: Frame, ekf: FocusFilter, weights: list[float], withheld: Array, is_carried: bool
    ) -> tuple[Array, Array]:
        """The pose's and the twist's covariance, as `ImuState` holds them."""
        speed = math.hypot(*ekf.velocity.tolist())
        self._drift += speed * FRAME_PERIOD * (LOOSE_DRIFT + max(weights) * (FIRM_DRIFT - LOOSE_DRIFT))
        pose = ekf.covariance[:6, :6].copy()
        pose.ravel()[:15:7] += self._drift**2 + withheld.dot(withheld)

        acceleration = 0.0
        linear = VELOCITY_FLOOR**2 + (VELOCITY_SHARE * speed) ** 2 + (TIMING * acceleration) ** 2
        angular = self._angular_noise(frame) ** 2
        twist = np.zeros((6, 6))
        twist[:3, :3] = ekf.rotation.T.dot(ekf.covariance[VELOCITY, VELOCITY]).dot(ekf.rotation)
        twist.ravel()[::7] += (linear, linear, linear, angular, angular, angular)
        return pose, twist

    def _angular_noise(self, frame: Frame) -> float:
        if frame.imu_period > IMU_GAP:
            return GAP_ANGULAR_NOISE
        roughness = max(frame.rotation_roughness, ANGULAR_FLOOR)
        noise = self._gyro_noise or roughness
        self._gyro_noise = noise * math.exp(NOISE_TRACKING_STEP * (QUIET_SHARE - (roughness < noise)))
        return self._gyro_noise
