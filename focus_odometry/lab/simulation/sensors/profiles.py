"""How good a robot's sensors are."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Timing:
    """When one stream's messages come. Times are in seconds."""

    rate: float
    refresh_rate: float | None = None
    """How often the values change, where a driver repeats them."""
    stamp_jitter: float = 0.0
    drop_share: float = 0.0
    gap: float = 0.0
    """One stretch of this length has no messages."""


@dataclass(frozen=True)
class InertialErrors:
    """An accelerometer's or a gyro's errors, as standard deviations on each axis in its own unit."""

    noise: float = 0.0
    bias: float = 0.0
    bias_walk: float = 0.0
    """After one second."""
    scale: float = 0.0
    vibration: float = 0.0
    warm_up: float = 0.0
    """The bias moves by half of this to all of it, either way, as the sensor warms up."""
    cross_axis: float = 0.0
    """The share of each other axis that an axis reads."""
    force_sensitivity: float = 0.0
    """What a gyro reads for each m/s^2 by which the specific force differs from that at the start."""
    aliased: float = 0.0
    """The amplitude of a vibration so near the sampling rate that it reads as a slow swell."""
    steady_bias: float = 0.0
    steady_scale: float = 0.0
    """These two are sizes, not deviations: each axis has that much more, either way."""


@dataclass(frozen=True)
class OrientationErrors:
    """The errors of the IMU's own attitude filter, as standard deviations in radians."""

    tilt: float = 0.0
    """About each horizontal axis, varying over seconds."""
    yaw_drift: float = 0.0
    """Per second."""
    lean_time: float = math.inf
    """The time constant with which the filter mistakes acceleration for gravity."""
    steady_drift: float = 0.0
    """Of the heading, per second. This and the next three are sizes, not deviations."""
    wander: float = 0.0
    """To either side, about once a minute, as near steel."""
    swell: float = 0.0
    """Once, and back."""
    settling: float = 0.0
    """After power-up."""
    shares_gyro_scale: bool = False
    sums_gyro: bool = False
    """Whether the heading is the plain sum of the gyro, with all its errors."""


@dataclass(frozen=True)
class JointErrors:
    """Standard deviations in SI units, unless they say otherwise."""

    offset: float = 0.0
    play: float = 0.0
    """How far the encoder leads the link in the direction of the torque."""
    drag: float = 0.0
    """How far it leads in the direction of the last motion, where friction outweighs the load."""
    flex: float = 0.0
    """How much further it leads under the recording's heaviest load."""
    noise: float = 0.0
    resolution: float = 0.0
    lag_range: tuple[float, float] = (0.0, 0.0)
    """The least and the most that a reading is older than an IMU reading of the same stamp."""
    velocity_noise: float = 0.0
    velocity_filter_time: float = 0.0
    effort_noise: float = 0.0
    effort_gain: float = 0.0
    efforts: Literal["measured", "commanded", "missing"] = "measured"
    effort_units: tuple[float, float] = (1.0, 1.0)
    """The range of the N m in one reported unit. Each kind of motor has its own, as with amperes."""
    effort_friction: float = 0.0
    """Coulomb friction in the efforts, as a share of the heaviest load."""
    ankle_backlash: float = 0.0
    """From one side to the other."""


@dataclass(frozen=True)
class SensorProfile:
    """A grade of hardware, perfect by default. `sense` draws one robot's errors from it."""

    imu_timing: Timing = Timing(500.0)
    joint_timing: Timing = Timing(100.0)
    accelerometer: InertialErrors = InertialErrors()
    gyro: InertialErrors = InertialErrors()
    orientation: OrientationErrors | None = OrientationErrors()
    joints: JointErrors = JointErrors()
    imu_smoothing: float = 0.0
    """The width of the IMU's low-pass filter, in sample periods. Zero samples single instants."""
    imu_mounting: float = 0.0
    """The standard deviation of the IMU's rotation away from the URDF's, in radians about each axis."""
    losses: tuple[float, float, float] | None = None
    """Both streams lose from the first to the second number of seconds, once in every period of the third."""
    point_feet: bool = False


TYPICAL = SensorProfile(
    accelerometer=InertialErrors(noise=0.12, bias=0.03, bias_walk=5e-4, scale=0.005, vibration=0.3, cross_axis=0.003),
    gyro=InertialErrors(
        noise=0.008, bias=0.001, bias_walk=1e-5, scale=0.002, vibration=0.01, cross_axis=0.003, force_sensitivity=1e-4
    ),
    orientation=OrientationErrors(tilt=math.radians(0.3), yaw_drift=math.radians(0.3) / 60),
    joints=JointErrors(
        offset=0.002,
        play=0.001,
        noise=1e-4,
        resolution=1e-4,
        lag_range=(0.0, 0.004),
        velocity_noise=0.02,
        effort_noise=0.5,
        effort_gain=0.05,
    ),
)
"""A sound robot. The IMU's noises and its accelerometer's scale error are of the size of a real Unitree Go1's."""
# About 0.1 degrees a second: an uncompensated MEMS gyro's 0.005 to 0.01 for each kelvin, over 15 K.
WARMING = replace(TYPICAL, gyro=replace(TYPICAL.gyro, warm_up=0.002))
NOISE_ONLY = replace(TYPICAL, joints=JointErrors(noise=1e-4, resolution=1e-4, velocity_noise=0.02))
"""For a worn robot, whose `Wear` holds the errors that stay from one walk to the next."""

RATES = (50.0, 100.0, 200.0, 250.0, 400.0, 500.0, 1000.0)
# Shares of near-perfect, about typical and poor hardware in training.
GRADE_SHARES = (0.1, 0.5, 0.4)
# For each grade: the range of an error as a multiple of the typical one, and the chance of each further fault.
GRADE_FACTORS = ((0.05, 0.5), (0.5, 1.6), (0.7, 5.0))
# The same for an IMU's noise and scales. Many IMUs are filtered, and far quieter than the typical one.
NOISE_FACTORS = ((0.02, 0.2), (0.2, 1.4), (0.5, 2.5))
GRADE_FAULT_CHANCES = (0.0, 0.08, 0.5)
# The shares of a gearbox's play that follow the torque and the motion.
PLAY_KINDS = np.array([(1.0, 0.0), (1.0, 0.0), (1.0, 0.0), (0.5, 0.5), (0.0, 1.0), (0.0, 0.0)])


def random_profile(rng: np.random.Generator, poor: bool = False) -> SensorProfile:
    """Hardware for training: from near-perfect to poor, and about half of it near `TYPICAL`. Or only `poor`."""
    grade = -1 if poor else int(rng.choice(len(GRADE_SHARES), p=GRADE_SHARES))

    def between(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    def near(typical: float) -> float:
        return typical * between(*GRADE_FACTORS[grade])

    def faulty(rarity: float = 1.0) -> bool:
        return rng.random() < GRADE_FAULT_CHANCES[grade] / rarity

    def fault(low: float, high: float, rarity: float = 1.0) -> float:
        return between(low, high) if faulty(rarity) else 0.0

    def timing(good_rates: tuple[float, ...]) -> Timing:
        rate = float(rng.choice(RATES if faulty(0.6) else good_rates))
        refresh_rate = max(min(RATES), rate / rng.uniform(1.05, 4.0)) if faulty(3) else None
        return Timing(rate, refresh_rate, fault(1e-4, 3e-3), fault(0.002, 0.1, 2), rng.uniform(0.1, 0.4) * faulty(2))

    def inertial(typical: InertialErrors, vibration: float) -> InertialErrors:
        noise, scale = (between(*NOISE_FACTORS[grade]) for _ in range(2))
        return InertialErrors(
            noise=noise * typical.noise,
            bias=near(typical.bias),
            bias_walk=near(typical.bias_walk),
            scale=scale * typical.scale,
            vibration=fault(vibration / 20, vibration, 0.7) or noise * typical.vibration * rng.random(),
            cross_axis=scale * typical.cross_axis,
            force_sensitivity=scale * typical.force_sensitivity,
        )

    assert TYPICAL.orientation is not None
    orientation = OrientationErrors(
        near(TYPICAL.orientation.tilt), near(TYPICAL.orientation.yaw_drift), fault(2.0, 20.0) or math.inf
    )
    play, drag = near(TYPICAL.joints.play) * PLAY_KINDS[rng.integers(len(PLAY_KINDS))]
    joints = JointErrors(
        offset=near(TYPICAL.joints.offset),
        play=play,
        drag=drag,
        flex=fault(0.002, 0.02),
        noise=near(TYPICAL.joints.noise),
        resolution=fault(3e-4, 3e-3) or near(TYPICAL.joints.resolution),
        lag_range=(-0.010, 0.025) if faulty() else (-0.001, 0.005),
        velocity_noise=near(TYPICAL.joints.velocity_noise),
        velocity_filter_time=fault(0.003, 0.04),
        effort_noise=near(TYPICAL.joints.effort_noise),
        effort_gain=min(near(TYPICAL.joints.effort_gain), 0.2),
    )
    return SensorProfile(
        imu_timing=timing((200.0, 400.0, 500.0, 500.0, 1000.0)),
        joint_timing=timing((100.0, 100.0, 200.0, 500.0, 1000.0)),
        accelerometer=inertial(TYPICAL.accelerometer, vibration=1.5),
        gyro=inertial(TYPICAL.gyro, vibration=0.06),
        orientation=None if rng.random() < 0.2 else orientation,
        joints=joints,
        imu_smoothing=rng.uniform(0.2, 0.8) * (rng.random() < 0.5),
        imu_mounting=fault(0.002, 0.015),
    )
