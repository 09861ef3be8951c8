"""What the filters have learnt of the hardware, as one `Calibration`."""

import dataclasses
from typing import Any

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.floor import MOUNT, SOLE_TILTS, Floor
from focus_odometry.estimation.focus.heading import BIAS, REPORT_DRIFT, SCALE, Heading
from focus_odometry.estimation.focus.lag import Lag
from focus_odometry.estimation.focus.legs import ACCELEROMETER_BIAS, GYRO_BIAS, Legs
from focus_odometry.estimation.focus.strides import Strides
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS, Give
from focus_odometry.estimation.kinematics.robot import Robot


def learnt(
    given: Calibration,
    robot: Robot,
    give: Give | None,
    give_sigmas: Array,
    lag: Lag,
    legs: Legs,
    heading: Heading,
    strides: Strides,
    floor: Floor,
) -> Calibration:
    variances = np.array(legs.variances)
    bias_variances = np.square(robot.upright_axes).dot((*variances[GYRO_BIAS], heading.sigmas[BIAS] ** 2))
    found: dict[str, tuple[Any, Any]] = {
        "gyro_bias": (legs.gyro_bias, np.sqrt(bias_variances)),
        "accelerometer_bias": (legs.accelerometer_bias.copy(), np.sqrt(variances[ACCELEROMETER_BIAS])),
        "gyro_scale_error": (heading.values[SCALE], heading.sigmas[SCALE]),
        "reported_yaw_drift": (-heading.values[REPORT_DRIFT], heading.sigmas[REPORT_DRIFT]),
        "joint_lag": (lag.seconds, np.sqrt(lag.variance)),
        "imu_tilt": (given.imu_tilt - given.floor_tilt + floor.values[MOUNT], floor.sigmas[MOUNT]),
        "floor_tilt": (floor.values[MOUNT], floor.sigmas[MOUNT]),
        "sole_tilts": (floor.values[SOLE_TILTS], floor.sigmas[SOLE_TILTS]),
        "stride_errors": (strides.errors, np.sqrt(strides.error_covariance.diagonal())),
        "stride_evidence": strides.evidence,
    }
    for row, term in enumerate(TERMS):
        weights = dict(zip(robot.joint_names, give.weights[row].tolist(), strict=True)) if give else {}
        found[term] = weights, give_sigmas[row]
    values, sigmas = ({name: pair[part] for name, pair in found.items()} for part in (0, 1))
    values |= {"peak_effort": give.peak_effort if give else 0.0, "drift_sums": strides.drift_sums}
    return dataclasses.replace(given, **values, sigmas={**given.sigmas, **sigmas})
