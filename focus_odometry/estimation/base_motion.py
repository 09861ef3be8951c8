"""From the IMU's state, which the filters hold, to the base frame's, which users get."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate, ImuState
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.rotations import about_z, skew, to_quaternion, yaw_of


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
        self._pose_jacobian = np.eye(6)
        self._base_rotation: Array | None = None

    def estimate(self, frame: Frame, poses: Poses, state: ImuState, foot_weights: Array, soles: Array) -> Estimate:
        """`soles` are their positions in `odom`."""
        # A base that is fixed to the IMU keeps its arrays.
        if poses.base_rotation is not self._base_rotation:
            self._base_rotation, self._twist_to_base = poses.base_rotation, _twist_transform(poses)
        to_base, rotation = self._twist_to_base, state.rotation
        twist = to_base.dot(np.concatenate((state.velocity_world.dot(rotation), state.angular_velocity_imu)))
        if not self._robot.imu_is_on_base:
            from_joints = self._robot.base_jacobian(frame.joint_positions).dot(frame.joint_velocities)
            twist += from_joints.reshape(2, 3).dot(poses.base_rotation).ravel()
        lever = rotation.dot(poses.base_position)
        jacobian = self._pose_jacobian
        jacobian[:3, 3:] = skew(lever).T
        return Estimate(
            stamp_ns=frame.stamp_ns,
            position=state.position + lever,
            orientation_xyzw=np.array(to_quaternion(rotation.dot(poses.base_rotation))),
            linear_velocity_base=twist[:3],
            angular_velocity_base=twist[3:],
            pose_covariance=jacobian.dot(state.pose_covariance).dot(jacobian.T),
            twist_covariance=to_base.dot(state.twist_covariance).dot(to_base.T),
            foot_weights=foot_weights,
            foot_positions=soles,
            leg_joint_speeds=np.sqrt(self._legs.dot(frame.joint_velocities * frame.joint_velocities)),
            imu=state,
            kinematics=poses,
        )


def _twist_transform(poses: Poses) -> Array:
    """From the IMU's twist in its axes to that of the base in the base's, were they one rigid body."""
    transform = np.zeros((6, 6))
    transform[:3, :3] = transform[3:, 3:] = poses.base_rotation.T
    transform[:3, 3:] = -poses.base_rotation.T @ skew(poses.base_position)
    return transform
