"""A `Calibration` in an engineer's words, for the diagnostics, the report, `check` and `calibrate`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS, Give

DEGREE = math.radians(1.0)
NOT_DETERMINED = "not determined"


class Quantity(NamedTuple):
    """In SI units."""

    floor: float
    """The estimator's sigmas take errors for noise, but a gait repeats its errors with every step. This is added."""
    largest_sigma: float
    """Beyond this, the value is not determined: it is mostly the prior's."""
    sound: float
    """How far a sound robot's may be off."""


# The floors cover the errors on simulated worn robots: see docs/calibration.md.
QUANTITIES = {
    "imu_tilt": Quantity(0.7 * DEGREE, 1.5 * DEGREE, DEGREE),
    "imu_yaw": Quantity(0.5 * DEGREE, 1.2 * DEGREE, DEGREE),
    "sole_tilts": Quantity(0.3 * DEGREE, 1.5 * DEGREE, math.inf),
    "joint_zeros": Quantity(0.5 * DEGREE, 1.2 * DEGREE, DEGREE),
    "joint_lag": Quantity(0.003, 0.02, 0.01),
    "gyro_scale_error": Quantity(0.004, 0.0072, 0.01),
    "leg_scale_error": Quantity(0.003, 0.05, 0.01),
    "stride_errors": Quantity(0.0, 0.05, 0.01),
}
# The factor on a deflection's sigma; its floor and its largest sigma, as shares of the median deflection.
GIVE_WIDENING, GIVE_FLOOR, LARGEST_GIVE_SIGMA = 1.5, 0.2, 0.4
EVIDENT = 3.0
"""In standard deviations."""


def uncertainty(calibration: Calibration, field: str) -> Array | None:
    """One standard deviation of each of the field's values. None for a field that has not been learnt."""
    if field not in calibration.sigmas:
        return None
    return np.atleast_1d(np.hypot(calibration.sigmas[field], QUANTITIES[field].floor))


def is_determined(calibration: Calibration, field: str) -> Array:
    """Whether each of the field's values is known well enough to be shown."""
    sigmas = uncertainty(calibration, field)
    return np.zeros(1, bool) if sigmas is None else sigmas < QUANTITIES[field].largest_sigma


def is_off(calibration: Calibration, field: str) -> Array:
    """For each of the field's values: whether it is further off than chance or a sound robot explains."""
    sigmas = uncertainty(calibration, field)
    least = np.maximum(EVIDENT * (math.inf if sigmas is None else sigmas), QUANTITIES[field].sound)
    return np.asarray(np.abs(_values(calibration, field)) > least)


def give_under_load(calibration: Calibration, joint_names: Sequence[str]) -> tuple[float, Array, Array | None]:
    """A round effort below the peak, each joint's deflection under it with its play, and that deflection's sigma."""
    decade = 10.0 ** math.floor(math.log10(calibration.peak_effort))
    load = max(step * decade for step in (1, 2, 5) if step * decade <= 1.001 * calibration.peak_effort)
    weights = np.array([calibration.by_joint(term, joint_names) for term in TERMS])
    give = Give(weights, calibration.peak_effort).at_rest(load)
    sigmas = calibration.sigmas.get("joint_compliance")
    return load, give, None if sigmas is None else np.hypot(GIVE_WIDENING * load * sigmas, GIVE_FLOOR * np.median(give))


def describe_calibration(calibration: Calibration, joint_names: Sequence[str]) -> dict[str, str]:
    """What each part does, by its name."""
    roll, pitch, yaw = (*_figures(calibration, "imu_tilt", *_DEGREES), *_figures(calibration, "imu_yaw", *_DEGREES))
    lines = {
        "IMU mount": f"roll {roll}, pitch {pitch}, yaw {yaw}, from the URDF's",
        "gyro scale": _sentence(calibration, "gyro_scale_error", "the true turn is the gyro's {}", " %", 100.0, 2),
        "joint lag": _sentence(calibration, "joint_lag", "the readings are {} older than the IMU's", " ms", 1e3, 1),
        "strides": _strides(calibration),
    }
    if calibration.leg_scale_error:
        size = _sentence(calibration, "leg_scale_error", "{}", " %", 100.0, 1).lstrip("+-")
        longer = "longer" if calibration.leg_scale_error > 0.0 else "shorter"
        lines["leg length"] = size if size == NOT_DETERMINED else f"{size} {longer} than the URDF says"
    soles = _figures(calibration, "sole_tilts", *_DEGREES)
    for side, (roll, pitch) in zip(("left", "right"), (soles[:2], soles[2:]), strict=True):
        lines[f"{side} sole"] = f"roll {roll}, pitch {pitch}, on a level floor"
    return lines | _joints(calibration, joint_names)


def faulty_parts(calibration: Calibration) -> list[str]:
    """The parts that are evidently off. Soles are left out, since a gait may walk on their edges."""
    zeros = zip(calibration.joint_zeros, is_off(calibration, "joint_zeros"), strict=False)
    parts = {
        "the IMU's mount": is_off(calibration, "imu_tilt").any() or is_off(calibration, "imu_yaw")[0],
        "the gyro's scale": is_off(calibration, "gyro_scale_error")[0],
        "the joints' lag": is_off(calibration, "joint_lag")[0],
        "the strides' length": is_off(calibration, "stride_errors")[0],
        "the joints' compliance": bool(calibration.joint_compliance),
        **{f"the zero of {name}": off for name, off in zeros},
    }
    return [part for part, off in parts.items() if off]


def with_uncertainty(value: float, sigma: float | None, unit: str, decimals: int) -> str:
    margin = "" if sigma is None else f" ± {max(sigma, 10.0**-decimals):.{decimals}f}"
    return f"{round(value, decimals) + 0.0:+.{decimals}f}{margin}{unit}"


def _values(calibration: Calibration, field: str) -> Array:
    """The strides' errors are told against the URDF's kinematics, so they include the legs' length."""
    value = getattr(calibration, field)
    values = np.array(list(value.values()) or [0.0]) if isinstance(value, Mapping) else np.atleast_1d(value)
    return values + calibration.leg_scale_error if field == "stride_errors" else values


def _figures(calibration: Calibration, field: str, unit: str, scale: float, decimals: int) -> list[str]:
    """A value that is configured, and not learnt, has no sigma."""
    values, sigmas = (scale * _values(calibration, field)).tolist(), uncertainty(calibration, field)
    if sigmas is None:
        return [with_uncertainty(value, None, unit, decimals) if value else NOT_DETERMINED for value in values]
    rows = zip(values, (scale * sigmas).tolist(), is_determined(calibration, field), strict=True)
    return [with_uncertainty(value, sigma, unit, decimals) if known else NOT_DETERMINED for value, sigma, known in rows]


def _sentence(calibration: Calibration, field: str, text: str, unit: str, scale: float, decimals: int) -> str:
    figure = _figures(calibration, field, unit, scale, decimals)[0]
    return figure if figure == NOT_DETERMINED else text.format(figure)


def _strides(calibration: Calibration) -> str:
    sigmas, words = uncertainty(calibration, "stride_errors"), []
    for axis, figure in enumerate(_figures(calibration, "stride_errors", " %", 100.0, 1)[:2]):
        error = _values(calibration, "stride_errors")[axis]
        if figure == NOT_DETERMINED:
            words.append(figure)
        elif sigmas is not None and abs(error) < sigmas[axis]:
            words.append(f"right to within {figure.partition('± ')[2]}")
        else:
            words.append(f"{figure[1:]} too {'short' if error > 0.0 else 'long'}")
    return f"the kinematics' strides are {words[0]} forwards, and {words[1]} sideways"


def _joints(calibration: Calibration, names: Sequence[str]) -> dict[str, str]:
    zeros = dict(zip(calibration.joint_zeros, _figures(calibration, "joint_zeros", *_DEGREES), strict=False))
    if not calibration.joint_compliance and not zeros:
        return {"joints": f"no compliance has shown, and their zeros are {NOT_DETERMINED}"}
    bends = zip(names, _bends(calibration, names), strict=True)
    return {name: f"{bend}; zero {zeros.get(name, NOT_DETERMINED)}" for name, bend in bends}


def _bends(calibration: Calibration, names: Sequence[str]) -> Iterator[str]:
    if not (calibration.joint_compliance and calibration.peak_effort):
        yield from ["no compliance has shown"] * len(names)
        return
    load, give, sigmas = give_under_load(calibration, names)
    for row, degrees in enumerate(np.degrees(give).tolist()):
        if sigmas is not None and sigmas[row] > LARGEST_GIVE_SIGMA * abs(np.median(give)):
            yield f"compliance {NOT_DETERMINED}"
        else:
            figure = with_uncertainty(degrees, None if sigmas is None else math.degrees(sigmas[row]), "°", 1)
            yield f"bends {figure.lstrip('+')} at {load:g} N m"


_DEGREES = "°", math.degrees(1.0), 1
