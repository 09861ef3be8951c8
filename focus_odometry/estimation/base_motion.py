"""From the IMU's state, which the filters hold, to the base frame's, which users get."""

from functools import partial

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import DEFERRED, Covariances, Estimate, ImuState
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.rotations import about_z, skew, to_quaternion, yaw_of

_IDENTITY = np.eye(6)


def starting_pose(rotation: Array, poses: Poses) -> tuple[Array, Array]:
    """The IMU's position and rotation that put the base at x = y = yaw = 0 and the lower sole at z = 0."""
    rotation = about_z(-yaw_of(rotation @ poses.base_rotation)) @ rotation
    position = -rotation @ poses.base_position
    position[2] = -(poses.foot_positions @ rotation[2]).min()
    return position, rotation


class BaseMotion:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._legs = robot.leg_joints.astype(float)
        self._base_rotation: Array | None = None

    def estimate(
        self, frame: Frame, poses: Poses, state: ImuState, covariances: Covariances, foot_weights: Array, soles: Array
    ) -> Estimate:
        """`soles` are their positions in `odom`.

        The covariances are the IMU's: of its pose about the world's axes, and of its twist about its own.
        """
        # A base that is fixed to the IMU keeps its arrays.
        if poses.base_rotation is not self._base_rotation:
            self._base_rotation, self._twist_to_base = poses.base_rotation, _twist_transform(poses)
        to_base, rotation = self._twist_to_base, state.rotation
        twist = to_base.dot(np.concatenate((state.velocity_world.dot(rotation), state.angular_velocity_imu)))
        if not self._robot.imu_is_on_base:
            from_joints = self._robot.base_jacobian(frame.joint_positions).dot(frame.joint_velocities)
            twist += from_joints.reshape(2, 3).dot(poses.base_rotation).ravel()
        lever = rotation.dot(poses.base_position)
        estimate = Estimate(
            stamp_ns=frame.stamp_ns,
            position=state.position + lever,
            orientation_xyzw=np.array(to_quaternion(rotation.dot(poses.base_rotation))),
            linear_velocity_base=twist[:3],
            angular_velocity_base=twist[3:],
            pose_covariance=DEFERRED,
            twist_covariance=DEFERRED,
            foot_weights=foot_weights,
            foot_positions=soles,
            leg_joint_speeds=np.sqrt(self._legs.dot(frame.joint_velocities * frame.joint_velocities)),
            imu=state,
            kinematics=poses,
        )
        estimate.defer_covariances(partial(_at_base, covariances, lever, to_base))
        return estimate


def _at_base(covariances: Covariances, lever: Array, twist_to_base: Array) -> tuple[Array, Array]:
    (pose, twist), jacobian = covariances(), _IDENTITY.copy()
    jacobian[:3, 3:] = skew(lever).T
    return jacobian.dot(pose).dot(jacobian.T), twist_to_base.dot(twist).dot(twist_to_base.T)


def _twist_transform(poses: Poses) -> Array:
    """From the IMU's twist in its axes to that of the base in the base's, were they one rigid body."""
    transform = np.zeros((6, 6))
    transform[:3, :3] = transform[3:, 3:] = poses.base_rotation.T
    transform[:3, 3:] = -poses.base_rotation.T @ skew(poses.base_position)
    return transform
