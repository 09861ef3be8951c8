"""What goes wrong with a robot's sensors in the field. Each trouble changes a `SensorProfile`, and they combine."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from numpy.random import Generator

from focus_odometry.lab.simulation.sensors.profiles import OrientationErrors, SensorProfile

Trouble = Callable[[SensorProfile, Generator], SensorProfile]


def _joints(**errors: object) -> Trouble:
    return lambda profile, _: replace(profile, joints=replace(profile.joints, **errors))  # type: ignore[arg-type]


def _heading(**errors: object) -> Trouble:
    def trouble(profile: SensorProfile, _: Generator) -> SensorProfile:
        return replace(profile, orientation=replace(profile.orientation or OrientationErrors(), **errors))  # type: ignore[arg-type]

    return trouble


def _gyro(**errors: float) -> Trouble:
    return lambda profile, _: replace(profile, gyro=replace(profile.gyro, **errors))


def _other_units(profile: SensorProfile, rng: Generator) -> SensorProfile:
    unit = float(rng.choice([1e-3, 1e-2, 30.0, 1e3]))
    return replace(profile, joints=replace(profile.joints, effort_units=(unit / 2, unit * 2)))


def _vibration(profile: SensorProfile, rng: Generator) -> SensorProfile:
    """As a trotting Go1's."""
    accelerometer = replace(profile.accelerometer, vibration=rng.uniform(1.8, 3.0))
    return replace(profile, accelerometer=accelerometer, gyro=replace(profile.gyro, vibration=rng.uniform(0.07, 0.13)))


def _aliasing(profile: SensorProfile, rng: Generator) -> SensorProfile:
    accelerometer = replace(profile.accelerometer, aliased=rng.uniform(0.2, 0.6))
    return replace(profile, accelerometer=accelerometer, gyro=replace(profile.gyro, aliased=rng.uniform(0.003, 0.01)))


def _slow_samples(profile: SensorProfile, _: Generator) -> SensorProfile:
    imu, joints = (replace(each, rate=50.0, refresh_rate=None) for each in (profile.imu_timing, profile.joint_timing))
    return replace(profile, imu_timing=imu, joint_timing=joints, imu_smoothing=0.0)


TROUBLES: dict[str, Trouble] = {
    "no_efforts": _joints(efforts="missing"),
    "commanded_efforts": _joints(efforts="commanded"),
    "amperes": _joints(effort_units=(1.0, 3.5)),
    "other_units": _other_units,
    "friction": _joints(effort_friction=0.08),
    "backlash": _joints(ankle_backlash=math.radians(1.5)),
    "vibration": _vibration,
    "aliasing": _aliasing,
    "losses": lambda profile, _: replace(profile, losses=(0.1, 0.4, 4.0)),
    "short_losses": lambda profile, _: replace(profile, losses=(0.03, 0.12, 2.0)),
    "slow_samples": _slow_samples,
    "point_feet": lambda profile, _: replace(profile, point_feet=True),
    "heading_drifts": _heading(steady_drift=math.radians(1.0) / 60),
    "heading_wanders": _heading(wander=math.radians(5.0)),
    "heading_swells": _heading(swell=math.radians(2.0)),
    "heading_settles": _heading(settling=math.radians(8.0)),
    "heading_sums_gyro": _heading(sums_gyro=True),
    "heading_shares_scale": _heading(shares_gyro_scale=True),
    "no_heading": lambda profile, _: replace(profile, orientation=None),
    "gyro_bias": _gyro(steady_bias=math.radians(0.1)),
    "large_gyro_bias": _gyro(steady_bias=0.06),
    "gyro_scale": _gyro(steady_scale=0.01),
}
# How often each comes in training, whatever the others do. No network sees the reported heading.
TRAINING_SHARES = {
    "no_efforts": 0.25, "commanded_efforts": 0.08, "amperes": 0.1, "other_units": 0.05, "friction": 0.3,
    "backlash": 0.1, "vibration": 0.12, "aliasing": 0.05, "losses": 0.04, "short_losses": 0.05, "slow_samples": 0.05,
    "point_feet": 0.1, "large_gyro_bias": 0.03, "gyro_scale": 0.1,
}  # fmt: skip


def troubled(profile: SensorProfile, troubles: Iterable[str], rng: Generator) -> SensorProfile:
    for name in troubles:
        profile = TROUBLES[name](profile, rng)
    return profile


def random_troubles(rng: Generator) -> list[str]:
    return [name for name, share in TRAINING_SHARES.items() if rng.random() < share]
