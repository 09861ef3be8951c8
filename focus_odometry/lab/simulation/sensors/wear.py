"""What is wrong with one worn robot, from one walk to the next."""

import json
import math
from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from focus_odometry.arrays import Array

# The heaviest load on any joint in an ordinary walk (its 99th percentile), in N m, measured on the one-minute suites.
PEAK_LOADS = {"a3": 150.0, "g1": 47.0, "t1": 57.0}
JOINT_COUNTS = {"a3": 12, "g1": 29, "t1": 29}
LEG_JOINTS = 6
"""On each robot, a joint of the left leg is so many before its twin."""
GIVE = (math.radians(2), math.radians(4))
NONLINEAR_SHARES = (0.1, 0.3)
# A gearbox is softer under a light load. Its non-linear part has levelled off by this share of the peak load.
SOFT_LOAD = 0.5
PLAY = (math.radians(0.05), math.radians(0.2))
SOLE_CONTACT_TIMES = (0.03, 0.04)
MOUNT_ANGLES = (math.radians(1), math.radians(3))
IMU_CUTOFFS = (20.0, 50.0)
LARGEST_SCALE_ERROR = 0.01
LARGEST_ZERO = math.radians(2)
JOINT_DELAYS = (0.01, 0.06)
CLOCK_DRIFT = 100e-6
# As shares of the peak load.
EFFORT_NOISE, LARGEST_EFFORT_OFFSET = 0.015, 0.03
LARGEST_EFFORT_GAIN_ERROR = 0.15
# In training: the share of robots not calibrated yet, and the most that calibration leaves of each error in the others.
COLD_SHARE = 0.75
LARGEST_LEFT_OVER = 0.4
# In training: the range of a factor on all of a robot's give, and the scatter of its logarithm from joint to joint.
GIVE_FACTORS = (0.15, 1.5)
GIVE_SCATTER = 0.4


@dataclass(frozen=True)
class Wear:
    """In SI units. An array has a value for each joint, or for each of the IMU's axes."""

    peak_load: float
    compliance: Array
    """A joint's give under the peak load, over that load: link angle = encoder angle - compliance * torque."""
    nonlinear_share: Array
    """The share of that give that does not grow in proportion to the load."""
    compensated_compliance: Array
    """What is taken off the give again, as calibration would. With real springs, all of it: the physics bends."""
    play: Array
    """To either side."""
    joint_zeros: Array
    """What an encoder reads with its joint at zero."""
    sole_contact_time: float
    imu_mount: Array
    """The rotation vector from the URDF's IMU frame to the real one."""
    imu_cutoff: float
    """Of a causal second-order Butterworth filter, in Hz."""
    accelerometer_scale: Array
    gyro_scale: Array
    heading_from_gyro: bool
    """Whether the reported heading has the gyro's scale error, as it has in an IMU with no other reference."""
    joint_delay: float
    """How much older than its stamp a joint reading is, at the start."""
    clock_drift: float
    """How fast that delay grows."""
    effort_noise: float
    effort_offsets: Array
    effort_gains: Array
    model: Literal["gearbox", "ageing"] = "gearbox"
    """Which laws the give and the play follow: see `joints.py`. The test split has the second."""

    @property
    def imu_delay(self) -> float:
        """The low-pass filter's, well below its cutoff."""
        return math.sqrt(2) / (math.tau * self.imu_cutoff)

    def give(self, torques: Array) -> Array:
        """How far each encoder leads its link."""
        levelled = self.peak_load * np.tanh(torques / (SOFT_LOAD * self.peak_load)) / math.tanh(1 / SOFT_LOAD)
        bent = self.compliance * (torques + self.nonlinear_share * (levelled - torques))
        return np.asarray(bent - self.compensated_compliance * torques)

    def labels(self) -> dict[str, str]:
        values = {field.name: getattr(self, field.name) for field in fields(self)} | {"imu_delay": self.imu_delay}
        return {name: json.dumps(np.asarray(value).tolist()) for name, value in values.items()}


def random_wear(peak_load: float, joint_count: int, rng: Generator) -> Wear:
    def within(largest: float, count: int = joint_count) -> Array:
        return rng.uniform(-largest, largest, count)

    axis = rng.normal(size=3)
    return Wear(
        peak_load=peak_load,
        compliance=rng.uniform(*GIVE, joint_count) / peak_load,
        nonlinear_share=rng.uniform(*NONLINEAR_SHARES, joint_count),
        compensated_compliance=np.zeros(joint_count),
        play=rng.uniform(*PLAY, joint_count),
        joint_zeros=within(LARGEST_ZERO),
        sole_contact_time=rng.uniform(*SOLE_CONTACT_TIMES),
        imu_mount=rng.uniform(*MOUNT_ANGLES) * axis / np.linalg.norm(axis),
        imu_cutoff=rng.uniform(*IMU_CUTOFFS),
        accelerometer_scale=1 + within(LARGEST_SCALE_ERROR, 3),
        gyro_scale=1 + within(LARGEST_SCALE_ERROR, 3),
        heading_from_gyro=bool(rng.random() < 0.5),
        joint_delay=rng.uniform(*JOINT_DELAYS),
        clock_drift=CLOCK_DRIFT * rng.choice([-1, 1]),
        effort_noise=EFFORT_NOISE * peak_load,
        effort_offsets=within(LARGEST_EFFORT_OFFSET * peak_load),
        effort_gains=1 + within(LARGEST_EFFORT_GAIN_ERROR),
    )


def with_real_springs(wear: Wear) -> Wear:
    """For a trace whose joint angles are already the motors', behind linear springs."""
    linear = np.zeros_like(wear.compliance)
    return replace(wear, nonlinear_share=linear, compensated_compliance=wear.compliance, model="gearbox")


def varied(wear: Wear, rng: Generator) -> Wear:
    """For training: from nearly stiff to very soft, and unevenly from joint to joint."""
    twins = np.resize(np.exp(rng.normal(0, rng.uniform(0, GIVE_SCATTER), LEG_JOINTS)), len(wear.compliance))
    return replace(
        wear,
        compliance=wear.compliance * twins * rng.uniform(*GIVE_FACTORS),
        nonlinear_share=wear.nonlinear_share * rng.uniform(0, 2),
        joint_zeros=wear.joint_zeros * rng.random() ** 0.5,
        effort_noise=wear.effort_noise * rng.uniform(0.2, 1.2),
    )


def left_over(wear: Wear, rng: Generator) -> Wear:
    """As the network sees the robot: behind a calibration that has found most of what it can, or behind none."""
    cold = rng.random() < COLD_SHARE
    compliance, mount, scale = np.ones(3) if cold else rng.uniform(0, LARGEST_LEFT_OVER, 3)
    # Each joint's compliance is learnt with an error of its own, which may overshoot.
    remaining = 1.0 if cold else compliance * rng.normal(0.6, 0.6, len(wear.compliance))
    return replace(
        wear,
        compensated_compliance=wear.compliance * (1 - remaining),
        imu_mount=mount * wear.imu_mount,
        gyro_scale=1 + scale * (wear.gyro_scale - 1),
        # A walk shows only some combinations of the zeros.
        joint_zeros=wear.joint_zeros * (1.0 if cold else rng.uniform(0.1, 1)),
        joint_delay=wear.imu_delay,
        clock_drift=0.0,
    )
