"""A `Calibration` in an engineer's words, for the diagnostics, the report, `check` and `calibrate`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS, Give

# The estimator's sigmas take errors for noise, but a gait repeats its errors with every step. So each is multiplied
# by a factor, and has a floor in SI units. Both cover the errors on simulated worn robots: see docs/calibration.md.
WIDENING = {
    "imu_tilt": (1.0, math.radians(0.7)),
    "imu_yaw": (2.0, math.radians(0.3)),
    "sole_tilts": (1.0, math.radians(0.3)),
    "joint_zeros": (2.0, math.radians(0.3)),
    "joint_compliance": (1.0, 0.0),
    "joint_lag": (1.0, 0.003),
    "gyro_scale_error": (1.0, 0.001),
    "leg_scale_error": (1.0, 0.006),
    "stride_errors": (1.0, 0.0),
}
# The give's floor is this share of itself.
GIVE_SHARE = 0.15
# A heading that the IMU sums from the same gyro hides the gyro's scale error, which may then be as large as this.
HIDDEN_GYRO_SCALE_ERROR = 0.006
EVIDENT = 3.0
"""Standard deviations. A sound robot's parts may also be off by the next three."""
SOUND_ANGLE = math.radians(1.0)
SOUND_SHARE = 0.01
SOUND_LAG = 0.01


def uncertainty(calibration: Calibration, field: str) -> Array | None:
    """One standard deviation of each of the field's values. None for a value that is only configured."""
    if field not in calibration.sigmas:
        return None
    factor, floor = WIDENING[field]
    if field == "gyro_scale_error" and abs(calibration.gyro_scale_error) < 2.0 * floor:
        floor = HIDDEN_GYRO_SCALE_ERROR
    return np.atleast_1d(np.hypot(factor * calibration.sigmas[field], floor))


def give_under_load(calibration: Calibration, joint_names: Sequence[str]) -> tuple[float, Array, Array | None]:
    """A round effort below the peak, how far each joint gives under it with its play, and the uncertainty of that."""
    decade = 10.0 ** math.floor(math.log10(calibration.peak_effort))
    load = max(step * decade for step in (1, 2, 5) if step * decade <= 1.001 * calibration.peak_effort)
    weights = np.array([calibration.by_joint(term, joint_names) for term in TERMS])
    give = Give(weights, calibration.peak_effort).at_rest(load)
    sigmas = uncertainty(calibration, "joint_compliance")
    return load, give, None if sigmas is None else np.hypot(load * sigmas, GIVE_SHARE * give)


def describe_calibration(calibration: Calibration, joint_names: Sequence[str]) -> dict[str, str]:
    """What each part does, by its name."""

    def told(field: str, unit: str, scale: float, decimals: int) -> list[str]:
        values, sigmas = np.atleast_1d(getattr(calibration, field)), uncertainty(calibration, field)
        return _figures(values, sigmas, unit, scale, decimals)

    (roll, pitch), (yaw,) = told("imu_tilt", *_DEGREES), told("imu_yaw", *_DEGREES)
    soles = told("sole_tilts", *_DEGREES)
    lines = {
        "IMU mount": f"turned from the URDF's by {roll} in roll, {pitch} in pitch and {yaw} in yaw",
        "gyro scale": f"the true turn is the gyro's {told('gyro_scale_error', ' %', 100.0, 2)[0]}",
        "joint lag": f"the readings are {told('joint_lag', ' ms', 1e3, 1)[0]} older than the IMU's of the same stamp",
    }
    forwards, sideways, *_ = told("stride_errors", " %", 100.0, 1)
    lines["strides"] = f"the legs' own {forwards} forwards, and {sideways} sideways"
    if abs(calibration.leg_scale_error) >= 0.0005:
        lines["leg length"] = f"the URDF's {told('leg_scale_error', ' %', 100.0, 2)[0]}"
    for side, (roll, pitch) in zip(("left", "right"), (soles[:2], soles[2:]), strict=True):
        lines[f"{side} sole"] = f"reads {roll} in roll and {pitch} in pitch on a level floor"
    return lines | _joints(calibration, joint_names)


def faulty_parts(calibration: Calibration, joint_names: Sequence[str]) -> list[str]:
    """Those that are further off than chance or a gait explains. No sole is: a gait may walk on its edge."""

    def is_off(field: str, values: Any, tolerance: float) -> Array:
        sigmas = uncertainty(calibration, field)
        least = np.maximum(EVIDENT * (math.inf if sigmas is None else sigmas), tolerance)
        return np.asarray(np.abs(np.atleast_1d(values)) > least)

    mount = *is_off("imu_tilt", calibration.imu_tilt, SOUND_ANGLE), *is_off("imu_yaw", calibration.imu_yaw, SOUND_ANGLE)
    zeros = is_off("joint_zeros", calibration.by_joint("joint_zeros", joint_names), SOUND_ANGLE)
    parts = {
        "IMU mount": any(mount),
        "gyro scale": is_off("gyro_scale_error", calibration.gyro_scale_error, SOUND_SHARE)[0],
        "joint lag": is_off("joint_lag", calibration.joint_lag, SOUND_LAG)[0],
        "leg length": is_off("leg_scale_error", calibration.leg_scale_error, SOUND_SHARE)[0],
        "strides": is_off("stride_errors", calibration.stride_errors, SOUND_SHARE)[0],
        "joints that bend": bool(calibration.joint_compliance),
        **{f"the zero of {name}": off for name, off in zip(joint_names, zeros, strict=True)},
    }
    return [part for part, off in parts.items() if off]


def with_uncertainty(value: float, sigma: float | None, unit: str, decimals: int) -> str:
    margin = "" if sigma is None else f" ± {max(sigma, 10.0**-decimals):.{decimals}f}"
    return f"{round(value, decimals) + 0.0:+.{decimals}f}{margin}{unit}"


def _joints(calibration: Calibration, names: Sequence[str]) -> dict[str, str]:
    parts = []
    if calibration.joint_compliance and calibration.peak_effort:
        load, give, sigmas = give_under_load(calibration, names)
        parts.append([f"bends {each.lstrip('+')} at {load:g} N m" for each in _figures(give, sigmas, *_DEGREES)])
    if calibration.joint_zeros:
        zeros = _figures(calibration.by_joint("joint_zeros", names), uncertainty(calibration, "joint_zeros"), *_DEGREES)
        parts.append([f"reads {each} at its zero" for each in zeros])
    if not parts:
        return {"joints": "taken to be stiff and true to their zeros: nothing else has shown"}
    return {name: ", and ".join(texts) for name, *texts in zip(names, *parts, strict=True)}


def _figures(values: Array, sigmas: Array | None, unit: str, scale: float, decimals: int) -> list[str]:
    margins = [None] * len(values) if sigmas is None else (scale * sigmas).tolist()
    pairs = zip((scale * values).tolist(), margins, strict=True)
    return [with_uncertainty(value, margin, unit, decimals) for value, margin in pairs]


_DEGREES = "°", math.degrees(1.0), 1
