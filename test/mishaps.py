"""The walker's robot off its feet, without a simulator."""

import dataclasses
import math

import numpy as np
import walker
from faults import SECOND
from odometry_runs import noisy
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.frame import GRAVITY


def standing(seconds, rate=50):
    """An episode of the walker's first pose."""
    still = walker.walk(8.0, start_at=3.0, yaw=math.pi, imu_rate=200)
    count = round(seconds * rate)
    arrays = {name: values for name, values in vars(still).items() if isinstance(values, np.ndarray)}
    arrays = {name: np.repeat(values[:1], count, axis=0) for name, values in arrays.items()}
    stamps_ns = walker.START_NS + np.arange(count) * (SECOND // rate)
    return dataclasses.replace(still, **arrays | {"imu_stamps_ns": stamps_ns, "joint_stamps_ns": stamps_ns})


def knocked_over(rate=200):
    """Stands for 2 s, falls on its face, kicks for 4 s, is set upright a radian further round, and stands for 3 s."""
    episode = standing(11.0, rate)
    times = np.arange(len(episode.imu_stamps_ns)) / rate

    def after(start):
        return (1 - np.cos(np.pi * np.clip(times - start, 0, 1))) / 2

    down = after(2.0) - after(7.0)
    angles = np.column_stack([after(7.0), 1.5 * down, 0.15 * down * np.sin(11 * times)])
    attitudes = Rotation.from_quat(episode.imu_orientations_xyzw) * Rotation.from_euler("ZYX", angles)
    path = np.outer(down, (0.8, 0.0, -0.8))
    forces = np.gradient(np.gradient(path, times, axis=0), times, axis=0) + np.array((0.0, 0.0, GRAVITY))
    turns = (attitudes[:-2].inv() * attitudes[2:]).as_rotvec() * rate / 2
    phases = np.arange(len(episode.joint_names))
    positions = episode.joint_positions + 0.35 * down[:, None] * np.sin((8 + phases / 2) * times[:, None] + phases)
    return noisy(
        dataclasses.replace(
            episode,
            imu_accelerations=attitudes.apply(forces, inverse=True),
            imu_angular_velocities=np.pad(turns, ((1, 1), (0, 0))),
            imu_orientations_xyzw=attitudes.as_quat(),
            joint_positions=positions,
            joint_velocities=np.gradient(positions, times, axis=0),
        )
    )


def on_a_cart(seconds, rate=200):
    """Rocked and jolted, with legs so stiff that coarse encoders never change."""
    episode, rng = standing(seconds, rate), np.random.default_rng(0)
    times = np.arange(len(episode.imu_stamps_ns)) / rate
    attitudes = Rotation.from_quat(episode.imu_orientations_xyzw) * Rotation.from_rotvec(
        np.outer(0.05 * np.sin(4 * times), (0, 1, 0))
    )
    return dataclasses.replace(
        episode,
        imu_accelerations=rng.normal(attitudes.apply((0.0, 0.0, GRAVITY), inverse=True), 0.5),
        imu_angular_velocities=rng.normal(np.outer(0.2 * np.cos(4 * times), (0, 1, 0)), 0.002),
        imu_orientations_xyzw=attitudes.as_quat(),
        joint_efforts=rng.normal(episode.joint_efforts, 0.3),
    )
