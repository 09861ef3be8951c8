"""From the parameters to a `Calibration`, and back. The sensors' biases change at each power-up, so they have none."""

import hashlib
from collections.abc import Iterable

import numpy as np

from focus_odometry.errors import FocusError, suggest
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.parameters import CALIBRATION_PARAMETERS, JOINT_LISTS, Parameters, Value
from focus_odometry.resources import resource_path

# Of a configured mount and its soles' tilts, in radians. The floor's filter adds how much they may have changed.
TILT_SIGMA = 0.003
SIGNIFICANT_DIGITS = 4
KINEMATICS = (*JOINT_LISTS, "calibrated_joints", "peak_effort", "leg_scale")
"""The parameters that change the strides."""


def configured_calibration(parameters: Parameters, robot: Robot) -> Calibration | None:
    """None if the parameters leave the robot as its URDF says."""
    if not parameters.changes().keys() & CALIBRATION_PARAMETERS:
        return None
    names = parameters.calibrated_joints
    for name in names:
        if name not in robot.joint_names:
            raise FocusError(
                f"calibrated_joints has '{name}', which is not a joint between the URDF's base, IMU and feet. "
                f"{suggest(name, robot.joint_names)}"
            )
    roll, pitch, yaw = parameters.imu_mount or (0.0, 0.0, 0.0)
    sigmas, strides = {}, np.zeros(5)
    prior = np.array(parameters.stride_errors) if parameters.stride_errors else strides
    if parameters.stride_errors and parameters.stride_basis == stride_basis(parameters):
        sigmas, strides = dict.fromkeys(("stride_prior", "stride_errors"), np.array(parameters.stride_sigmas)), prior
    if parameters.imu_mount and parameters.sole_tilts:
        sigmas |= {"imu_tilt": np.full(2, TILT_SIGMA), "sole_tilts": np.full(4, TILT_SIGMA)}
    return Calibration(
        gyro_scale_error=parameters.gyro_scale - 1.0,
        joint_lag=parameters.joint_lag,
        imu_tilt=np.array((roll, pitch)),
        imu_yaw=yaw,
        sole_tilts=np.array(parameters.sole_tilts or (0.0,) * 4),
        leg_scale_error=parameters.leg_scale - 1.0,
        joint_zeros=dict(zip(names, parameters.joint_zeros, strict=False)),
        joint_compliance=dict(zip(names, parameters.joint_compliance, strict=False)),
        joint_stiffening=dict(zip(names, parameters.joint_stiffening, strict=False)),
        joint_play=dict(zip(names, parameters.joint_play, strict=False)),
        joint_drag=dict(zip(names, parameters.joint_drag, strict=False)),
        peak_effort=parameters.peak_effort,
        stride_errors=strides,
        stride_prior=prior,
        sigmas=sigmas,
    )


def with_calibration(parameters: Parameters, calibration: Calibration) -> Parameters:
    """The calibration replaces any that the parameters had."""
    names = tuple(dict.fromkeys(name for field in JOINT_LISTS for name in getattr(calibration, field)))
    lists: dict[str, Iterable[float]] = {
        field: calibration.by_joint(field, names) if getattr(calibration, field) else () for field in JOINT_LISTS
    }
    lists |= {"imu_mount": (*calibration.imu_tilt, calibration.imu_yaw), "sole_tilts": calibration.sole_tilts}
    strides = calibration.sigmas.get("stride_errors")
    lists |= {
        "stride_errors": () if strides is None else calibration.stride_errors,
        "stride_sigmas": () if strides is None else strides,
    }
    values: dict[str, Value] = {
        **{name: tuple(map(_rounded, numbers)) for name, numbers in lists.items()},
        "gyro_scale": round(1.0 + float(calibration.gyro_scale_error), 5),
        "leg_scale": round(1.0 + float(calibration.leg_scale_error), 5),
        "joint_lag": round(float(calibration.joint_lag), 4),
        "calibrated_joints": names,
        "peak_effort": _rounded(calibration.peak_effort),
    }
    parameters = parameters.updated(values)
    return parameters.updated({"stride_basis": "" if strides is None else stride_basis(parameters)})


def stride_basis(parameters: Parameters) -> str:
    """Names what strides' errors belong to: they are those of one network on one set of kinematics."""
    # A model of release 0.2.0 or earlier runs beside the shipped one.
    shipped = resource_path("models/focus.onnx").read_bytes()
    return f"sha256-{_digest(parameters, KINEMATICS, shipped)}"


def memory_basis(parameters: Parameters) -> str:
    """Names the calibration and the model that a memory started from."""
    # These two came after version 1, whose digests must still match.
    unset = {name for name in ("joint_drag", "stride_basis") if not getattr(parameters, name)}
    return _digest(parameters, sorted(CALIBRATION_PARAMETERS - unset))


def _digest(parameters: Parameters, names: Iterable[str], more: bytes = b"") -> str:
    values, model = [getattr(parameters, name) for name in names], parameters.model_path()
    return hashlib.sha256(repr(values).encode() + (model.read_bytes() if model else b"") + more).hexdigest()[:16]


def _rounded(value: float) -> float:
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")
