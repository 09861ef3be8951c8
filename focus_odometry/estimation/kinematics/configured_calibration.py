"""From the parameters to a `Calibration`, and back. The sensors' biases change at each power-up, so they have none."""

from collections.abc import Iterable

import numpy as np

from focus_odometry.errors import FocusError, suggest
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.parameters import CALIBRATION_PARAMETERS, JOINT_LISTS, Parameters, Value

# What a configured mount and its soles' tilts are taken to be good to, in radians. The filter learns on from there.
TILT_SIGMA = 0.003
SIGNIFICANT_DIGITS = 4


def configured_calibration(parameters: Parameters, robot: Robot) -> Calibration | None:
    """None if the parameters leave the robot as its URDF says."""
    if not parameters.changes().keys() & CALIBRATION_PARAMETERS:
        return None
    names = parameters.calibrated_joints
    for name in names:
        if name not in robot.joint_names:
            raise FocusError(
                f"calibrated_joints has '{name}', which is no joint between the URDF's base, IMU and feet. "
                f"{suggest(name, robot.joint_names)}"
            )
    roll, pitch, yaw = parameters.imu_mount or (0.0, 0.0, 0.0)
    sigmas = {"stride_errors": np.array(parameters.stride_sigmas)} if parameters.stride_errors else {}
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
        peak_effort=parameters.peak_effort,
        stride_errors=np.array(parameters.stride_errors or (0.0,) * 5),
        sigmas=sigmas,
    )


def with_calibration(parameters: Parameters, calibration: Calibration) -> Parameters:
    """It replaces all that they had of one."""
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
    return parameters.updated(values)


def _rounded(value: float) -> float:
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")
