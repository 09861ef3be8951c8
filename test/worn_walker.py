"""The kinematic walk on hardware with known errors."""

import dataclasses
import functools

import numpy as np
from odometry_runs import noisy
from scipy.spatial.transform import Rotation
from walker import walk

from focus_odometry.estimation.kinematics.calibration import Calibration

COMPLIANCE, LAG, MOUNT = 3e-4, 0.03, (0.0, 0.03, 0.0)


@functools.cache
def worn_walk(seconds):
    """Its joints give and are late, and its IMU is pitched."""
    episode, mount = walk(seconds, imu_rate=100, joint_rate=100), Rotation.from_rotvec(MOUNT)
    worn = dataclasses.replace(
        episode,
        joint_positions=episode.joint_positions + COMPLIANCE * episode.joint_efforts,
        joint_stamps_ns=episode.joint_stamps_ns + round(LAG * 1e9),
        imu_accelerations=mount.inv().apply(episode.imu_accelerations),
        imu_angular_velocities=mount.inv().apply(episode.imu_angular_velocities),
        imu_orientations_xyzw=(Rotation.from_quat(episode.imu_orientations_xyzw) * mount).as_quat(),
    )
    return noisy(worn)


def true_calibration(joint_names):
    compliance = dict.fromkeys(joint_names, COMPLIANCE)
    return Calibration(joint_lag=LAG, imu_tilt=np.array(MOUNT[:2]), joint_compliance=compliance, peak_effort=150.0)
