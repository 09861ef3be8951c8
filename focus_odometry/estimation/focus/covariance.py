"""The filter's covariance, seen as that of the pose and of the twist."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.ekf import Ekf
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, IMU_GAP, Frame

# The gyro's noise is a multiple of the roughness that this share of frames stays under; the rest is real motion.
QUIET_SHARE, QUIET_GAIN = 0.05, 1.35
NOISE_TRACKING_STEP = 0.1
ANGULAR_FLOOR, GAP_ANGULAR_NOISE = 1e-4, 0.5


def pose_covariance(ekf: Ekf) -> Array:
    """As `ImuState.pose_covariance`."""
    covariance = ekf.state.covariance[block.POSE, block.POSE].copy()
    covariance[block.HEIGHT, block.HEIGHT] += ekf.floor.hidden_height_variance
    return covariance


class TwistCovariance:
    def __init__(self) -> None:
        self._quiet_roughness = 0.0
        self._jacobian = np.zeros((6, block.SIZE))
        self._jacobian[3:, block.GYRO_BIAS] = -np.eye(3)

    def step(self, ekf: Ekf, frame: Frame) -> Array:
        """As `ImuState.twist_covariance`. Call it once a frame."""
        state, transition, jacobian = ekf.state, ekf.propagation.transition, self._jacobian
        # The velocity errs as the position's error grows, but for the heading, which turns the axes too.
        np.dot(state.rotation.T / FRAME_PERIOD, transition[block.POSITION], out=jacobian[:3])
        jacobian[:3, block.POSE] = 0.0
        twist = jacobian.dot(state.covariance).dot(jacobian.T)
        twist.ravel()[21::7] += self._angular_noise(frame) ** 2
        return np.asarray(twist)

    def _angular_noise(self, frame: Frame) -> float:
        if frame.longest_imu_gap > IMU_GAP:
            return GAP_ANGULAR_NOISE
        roughness = max(frame.rotation_roughness, ANGULAR_FLOOR)
        quiet = self._quiet_roughness or roughness
        self._quiet_roughness = quiet * math.exp(NOISE_TRACKING_STEP * (QUIET_SHARE - (roughness < quiet)))
        # A slow gyro misses real motion between its samples.
        return math.hypot(QUIET_GAIN * self._quiet_roughness, roughness * frame.longest_imu_gap / FRAME_PERIOD)
