"""All that the estimator has learnt of a robot's hardware. Each `Estimate` has it, and `Odometry` takes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.joint_give import TERMS

LASTING = ("imu_tilt", "sole_tilts", "gyro_scale_error", "joint_lag", "stride_evidence", *TERMS)
"""The fields that the estimator learns, and that outlast a power cycle."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """In SI units. By default, a robot that is just as its URDF says."""

    gyro_bias: Array = field(default_factory=lambda: np.zeros(3))
    """Both biases are in the IMU's axes. The true value is the reading less the bias."""
    accelerometer_bias: Array = field(default_factory=lambda: np.zeros(3))
    gyro_scale_error: float = 0.0
    """The true turn about the vertical is the gyro's times one plus this."""
    reported_yaw_drift: float = 0.0
    """How fast the heading that the IMU reports falls behind the true one, in rad/s."""
    joint_lag: float = 0.0
    """How much older a joint reading is than an IMU reading of the same stamp."""
    imu_tilt: Array = field(default_factory=lambda: np.zeros(2))
    """The rotation from the URDF's IMU frame to the real one, about the robot's forward and left axes."""
    imu_yaw: float = 0.0
    """The same rotation about the robot's up axis."""
    floor_tilt: Array = field(default_factory=lambda: np.zeros(2))
    """The part of `imu_tilt` that the floor has shown. A soft floor looks the same, so the kinematics omit it."""
    sole_tilts: Array = field(default_factory=lambda: np.zeros(4))
    """The roll and pitch that the left and then the right sole read on a level floor."""
    leg_scale_error: float = 0.0
    """The legs' true length is the URDF's times one plus this."""
    stride_errors: Array = field(default_factory=lambda: np.zeros(5))
    """What the strides still lack: shares of the way forwards and sideways, speeds while it steps, and an angle.

    It is a result. An estimator starts from `stride_prior` and `stride_evidence`, so that no step counts twice.
    """
    stride_prior: Array = field(default_factory=lambda: np.zeros(5))
    """The strides' errors as they are configured."""
    stride_evidence: Array = field(default_factory=lambda: np.zeros(5))
    """The strides' errors as the accelerometer alone has shown them, with its own errors in them and with no prior."""
    drift_sums: tuple[float, float] = (0.0, 0.0)
    """Of the drift that the network expects, and of its weights. Their ratio sizes the prior of the strides' errors.

    A reset keeps them. The memory does not, since they are also those of the floor and the gait.
    """
    joint_zeros: Mapping[str, float] = field(default_factory=dict)
    """What each encoder reads with its joint at zero."""
    joint_compliance: Mapping[str, float] = field(default_factory=dict)
    """In radians for each unit of reported effort, under a light load. Empty while the efforts are not used."""
    joint_stiffening: Mapping[str, float] = field(default_factory=dict)
    """How much of that compliance is gone under a heavy load."""
    joint_play: Mapping[str, float] = field(default_factory=dict)
    """To either side."""
    joint_drag: Mapping[str, float] = field(default_factory=dict)
    """How far the encoder leads in the direction of the motion, less the apparent deflection from friction."""
    peak_effort: float = 0.0
    """What counts as a heavy load, in the unit of the efforts. See `joint_give`."""
    sigmas: Mapping[str, Array] = field(default_factory=dict)
    """Standard deviations by field, in the order of its values. A field without them is only a first guess."""

    def by_joint(self, name: str, joint_names: Sequence[str]) -> Array:
        values = getattr(self, name)
        return np.array([values.get(joint, 0.0) for joint in joint_names])
