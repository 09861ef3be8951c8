"""The filter's covariance, seen as that of the pose and of the twist."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.ekf import Ekf
from focus_odometry.estimation.focus.imu_quality import ImuQuality
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.rotations import skew, to_rotation_vector

# A frame is too coarse to show how the twist changes at its end. So these shares of its linear and its angular
# change, averaged over these frames, may be in any direction.
UNRESOLVED_SHARES, CHANGE_FRAMES = np.array((0.42, 0.65)), 10
# The share by which a worn robot's turn rate errs: its gyro's scale, and its IMU's yaw.
LARGEST_RATE_ERROR = 0.01


def pose_covariance(ekf: Ekf) -> Array:
    """As `ImuState.pose_covariance`. The base's tilt also errs as the mount's does."""
    covariance = ekf.state.covariance[block.POSE, block.POSE].copy()
    covariance[block.HEIGHT, block.HEIGHT] += ekf.floor.hidden_height_variance
    mount = max(ekf.state.variances[block.MOUNT_TILT].tolist()) + ekf.floor.hidden_mount_variance
    covariance.ravel()[::7][block.TILT] += mount
    return covariance


class TwistCovariance:
    def __init__(self, upright_axes: Array) -> None:
        self._imu = ImuQuality()
        self._tilt_axes = upright_axes[:, :2].copy()
        self._changes = np.zeros(2)
        self._jacobian = np.zeros((6, block.SIZE))
        self._jacobian[3:, block.GYRO_BIAS] = -np.eye(3)

    def step(self, ekf: Ekf, frame: Frame) -> Array:
        """As `ImuState.twist_covariance`. Call it once a frame."""
        state, transition, jacobian = ekf.state, ekf.propagation.transition, self._jacobian
        # The velocity errs as the position's error grows, but for the heading, which turns the axes too.
        np.dot(state.rotation.T / FRAME_PERIOD, transition[block.POSITION], out=jacobian[:3])
        jacobian[:3, block.POSE] = 0.0
        rate = math.hypot(*frame.angular_velocity.tolist())
        jacobian[3:, block.MOUNT_TILT] = skew(frame.angular_velocity).dot(self._tilt_axes)
        jacobian[3:, block.GYRO_SCALE] = state.rotation[2] * (
            transition.item(block.YAW, block.GYRO_SCALE) / FRAME_PERIOD
        )
        twist = jacobian.dot(state.covariance).dot(jacobian.T)
        self._imu.step(frame)
        variances = twist.ravel()[::7]
        share = min(ekf.process.wear, LARGEST_RATE_ERROR) ** 2 + ekf.floor.hidden_mount_variance
        variances[3:] += self._imu.angular_noise**2 + rate**2 * share
        if self._imu.delay:
            # A late IMU gives the twist of a moment ago.
            linear = frame.velocity_delta - state.rotation[2] * (GRAVITY * FRAME_PERIOD)
            angular = 2.0 * (frame.angular_velocity - np.divide(to_rotation_vector(frame.rotation_delta), FRAME_PERIOD))
            change = np.concatenate((linear, angular)) * (self._imu.delay / FRAME_PERIOD)
            twist += change[:, None] * change
            self._changes += ((change * change).reshape(2, 3).sum(axis=1) - self._changes) / CHANGE_FRAMES
            variances += (UNRESOLVED_SHARES**2 * self._changes).repeat(3)
        return np.asarray(twist)
