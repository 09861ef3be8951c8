"""The covariances that `focus` publishes: the filter's, plus the errors that it does not model.

The constants were chosen so that about 95 % of the errors on validation episodes fall inside the 95 % bound.
"""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.ekf import GYRO_BIAS, VELOCITY, YAW, FocusFilter
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, IMU_GAP, Frame

# Errors of calibration and slip repeat with every step, so they add up in line with the way
# travelled, not with its root. Shares of that way: on firm footing, and with no foot to trust.
FIRM_DRIFT, LOOSE_DRIFT = 0.002, 0.01
# Twisting soles leave the gyro with this bias, in rad/s. It tells while the robot moves faster than this, in m/s.
HEADING_DRIFT, MOVING_SPEED = 2e-4, 0.1
# A robot with no support may go this fast, in m/s, without the filter following. Dangling feet earn some
# trust by chance, so support is lacking where the better weight averages less than this over these frames.
UNSUPPORTED_SPEED, ENOUGH_SUPPORT, SUPPORT_FRAMES = 0.6, 0.4, 50

# The network inflates the feet's noises against drift, so the filter's velocity variance is too large by this.
FILTER_SHARE = 0.12
# The velocity errs further by this share of the better foot's error, as averaged over these frames.
FOOT_SHARE, FOOT_FRAMES = 0.215, 10
# In metres a frame: past the first it tends to be a slide, which the filter follows. Past the second it does not.
SLIDING_ERROR, LARGEST_FOOT_ERROR = 3.5e-4, 1.5e-3

# The gyro's noise is a multiple of the roughness that this share of frames stays under; the rest is real motion.
QUIET_SHARE, QUIET_GAIN = 0.05, 1.35
NOISE_TRACKING_STEP = 0.1
ANGULAR_FLOOR, GAP_ANGULAR_NOISE = 1e-4, 0.5


class Uncertainty:
    def __init__(self) -> None:
        self._drift = self._moving_time = self._foot_error = self._quiet_roughness = 0.0
        self._support = 2.0 * ENOUGH_SUPPORT

    def pose(self, ekf: FocusFilter, weights: list[float], withheld: Array) -> Array:
        """As `ImuState.pose_covariance`. Call it once a frame."""
        way = math.hypot(*ekf.velocity.tolist()) * FRAME_PERIOD
        self._moving_time += min(way / MOVING_SPEED, FRAME_PERIOD)
        self._drift += way * (LOOSE_DRIFT + max(weights) * (FIRM_DRIFT - LOOSE_DRIFT))
        self._support += (max(weights) - self._support) / SUPPORT_FRAMES
        self._drift += self._unseen_speed * FRAME_PERIOD
        pose = ekf.covariance[:6, :6].copy()
        pose.ravel()[:15:7] += self._drift**2 + withheld.dot(withheld)
        pose[YAW, YAW] += (HEADING_DRIFT * self._moving_time) ** 2
        return pose

    def twist(self, frame: Frame, ekf: FocusFilter, foot_error: float) -> Array:
        """As `ImuState.twist_covariance`. Call it once a frame, with the better foot's error."""
        self._foot_error += (min(foot_error, LARGEST_FOOT_ERROR) - self._foot_error) / FOOT_FRAMES
        followed = FOOT_SHARE * self._foot_error * math.hypot(1.0, self._foot_error / SLIDING_ERROR)
        linear = (followed / FRAME_PERIOD) ** 2 + self._unseen_speed**2
        angular = self._angular_noise(frame) ** 2
        twist = np.zeros((6, 6))
        twist[:3, :3] = ekf.rotation.T.dot(ekf.covariance[VELOCITY, VELOCITY]).dot(ekf.rotation) * FILTER_SHARE
        twist[3:, 3:] = ekf.covariance[GYRO_BIAS, GYRO_BIAS]
        twist.ravel()[::7] += (linear, linear, linear, angular, angular, angular)
        return twist

    @property
    def _unseen_speed(self) -> float:
        return UNSUPPORTED_SPEED * max(1.0 - self._support / ENOUGH_SUPPORT, 0.0)

    def _angular_noise(self, frame: Frame) -> float:
        if frame.longest_imu_gap > IMU_GAP:
            return GAP_ANGULAR_NOISE
        roughness = max(frame.rotation_roughness, ANGULAR_FLOOR)
        quiet = self._quiet_roughness or roughness
        self._quiet_roughness = quiet * math.exp(NOISE_TRACKING_STEP * (QUIET_SHARE - (roughness < quiet)))
        # A slow gyro misses real motion between its samples.
        return math.hypot(QUIET_GAIN * self._quiet_roughness, roughness * frame.longest_imu_gap / FRAME_PERIOD)
