"""What the paper's filter is told in each frame, whoever judges the feet."""

from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.base_motion import starting_pose
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.paper.attitude import Attitude
from focus_odometry.estimation.rotations import skew

GRAVITY_VELOCITY_CHANGE = np.array((0.0, 0.0, -GRAVITY * FRAME_PERIOD))


@dataclass(slots=True)
class PaperInputs:
    """Vectors are in the axes of `odom`."""

    frame: Frame
    poses: Poses
    rotation: Array
    """From the IMU's axes to `odom`."""
    velocity_change: Array
    position_change: Array
    """What this frame's acceleration adds to the motion at constant velocity."""
    foot_offsets: Array
    """From the IMU to each sole, 2 x 3."""
    kinematic_velocities: Array
    """The IMU's velocity if each foot stands still, 2 x 3: -R (w x p_f + v_f)."""

    def starting_position(self) -> Array:
        """The IMU's, if this is the first frame: the base is above the origin, and the lower sole is on the floor."""
        x, y, _ = -self.rotation.dot(self.poses.base_position)
        return np.array((x, y, -self.foot_offsets[:, 2].min()))


class PaperInputMaker:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._attitude = Attitude()
        self._attitude_to_odom: Array | None = None

    def step(self, frame: Frame) -> PaperInputs:
        poses = self._robot.poses(frame.joint_positions)
        attitude = self._attitude.step(frame)
        if self._attitude_to_odom is None:
            self._attitude_to_odom = starting_pose(attitude, poses)[1] @ attitude.T
        rotation = self._attitude_to_odom.dot(attitude)
        rotation_before = rotation.dot(frame.rotation_delta.T)
        from_joints = self._robot.foot_jacobians(frame.joint_positions)[:, :3].dot(frame.joint_velocities)
        from_turning = poses.foot_positions.dot(skew(frame.angular_velocity).T)
        return PaperInputs(
            frame=frame,
            poses=poses,
            rotation=rotation,
            velocity_change=rotation_before.dot(frame.velocity_delta) + GRAVITY_VELOCITY_CHANGE,
            position_change=rotation_before.dot(frame.position_delta) + 0.5 * FRAME_PERIOD * GRAVITY_VELOCITY_CHANGE,
            foot_offsets=poses.foot_positions.dot(rotation.T),
            kinematic_velocities=-(from_turning + from_joints).dot(rotation.T),
        )
