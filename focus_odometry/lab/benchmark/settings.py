"""The settings of the methods that only the benchmark runs, as `focus-odometry tune` prints them."""

from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.paper.baselines import HeightGate, LoadGate
from focus_odometry.estimation.paper.filter import NominalNoise
from focus_odometry.lab.baselines.coco import CocoNoise
from focus_odometry.lab.baselines.pronto import ProntoNoise


@dataclass(frozen=True)
class GtsamNoise:
    """Standard deviations in SI units; the first three after one second."""

    gyro: float
    accelerometer: float
    foot_drift: float
    foot_position: float


@dataclass(frozen=True)
class ErrorGate:
    error_scale: float | Array
    """The error of a foot's kinematic velocity, in m/s, at which its weight has fallen to 1/e."""

    def weights(self, errors: Array) -> Array:
        return np.asarray(np.exp(-((errors / self.error_scale) ** 2)))


# GTSAM with each source of contacts. It gets the one that won in tuning, or the other where there are no efforts.
GTSAM_LOAD_NOISE = GtsamNoise(gyro=0.00515, accelerometer=0.41, foot_drift=0.00024, foot_position=0.0046)
GTSAM_LOAD_GATE = LoadGate(touchdown_load=0.729, release_ratio=0.423)
GTSAM_HEIGHT_NOISE = GtsamNoise(gyro=0.01, accelerometer=0.0334, foot_drift=0.0233, foot_position=0.015)
GTSAM_HEIGHT_GATE = HeightGate(height_margin=0.00218)

PRONTO_NOISE = ProntoNoise(
    gyro=0.00197, imu_gain=0.943, leg_velocity=0.028, break_gain=8.1, break_time=0.244, strike_time=0.146
)
PRONTO_GATE = LoadGate(touchdown_load=0.266, release_ratio=0.728)

COCO_NOISE = CocoNoise(gyro=0.00619, imu_gain=0.93, contact_gain=5.93, point_position=0.000288)

BINARY_CONTACT_NOISE = NominalNoise(
    position_drift=0.000164, foot_drift=0.00659, foot_position=0.052, foot_velocity=0.003
)
CUT_WEIGHTS_NOISE = NominalNoise(position_drift=1.19e-05, foot_drift=0.002, foot_position=0.0001, foot_velocity=0.00788)
COVARIANCE_ONLY_NOISE = NominalNoise(
    position_drift=4.5e-05, foot_drift=0.0362, foot_position=0.00194, foot_velocity=0.268
)

TRUE_WEIGHTS_NOISE = NominalNoise(position_drift=9.93e-05, foot_drift=0.0852, foot_position=0.1, foot_velocity=0.0302)
TRUE_WEIGHTS_GATE = ErrorGate(error_scale=0.145)
