"""Forward kinematics of the robot as it really is."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS, WILD_EFFORT, Give, Load
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.rotations import from_rotation_vector


class CalibratedLegs:
    def __init__(self, robot: Robot, calibration: Calibration) -> None:
        self._robot = robot
        self.mount = np.array((*(calibration.imu_tilt - calibration.floor_tilt), calibration.imu_yaw))
        self.to_imu = from_rotation_vector(*robot.upright_axes.dot(-self.mount).tolist())
        """From the axes of the URDF's IMU frame to the real IMU's."""
        self._scaled = self.to_imu.T * (1.0 + calibration.leg_scale_error)
        self._base: tuple[Array, Array] | None = None
        self._zeros = calibration.by_joint("joint_zeros", robot.joint_names)
        self.give: Give | None = None
        """None for stiff joints. The joints' fit changes it."""
        if calibration.joint_compliance and calibration.peak_effort:
            weights = np.array([calibration.by_joint(term, robot.joint_names) for term in TERMS])
            self.give = Give(weights, calibration.peak_effort)

    def link_angles(self, encoder_angles: Array, load: Load | None) -> Array:
        angles, give = encoder_angles - self._zeros, self.give
        if give and load and max(map(abs, load.efforts.tolist())) < WILD_EFFORT * give.peak_effort:
            angles -= give.angles(*load)
        return np.asarray(angles)

    def poses(self, link_angles: Array) -> Poses:
        """Seen from the real IMU."""
        return self._seen(self._robot.poses(link_angles))

    def poses_and_twists(self, link_angles: Array, velocities: Array) -> tuple[Poses, Array]:
        """The poses as the real IMU sees them, and the soles' twists in the axes of the URDF's IMU frame."""
        poses, twists = self._robot.poses_and_twists(link_angles, velocities)
        return self._seen(poses), twists

    def _seen(self, poses: Poses) -> Poses:
        if self._base is None or not self._robot.imu_is_on_base:
            self._base = self.to_imu.dot(poses.base_position), self.to_imu.dot(poses.base_rotation)
        return Poses(poses.foot_positions.dot(self._scaled), np.matmul(self.to_imu, poses.foot_rotations), *self._base)
