"""What the estimator gives for each frame."""

from dataclasses import dataclass

from focus_odometry.arrays import Array

# Below this neither foot gives the filter anything, and no jump lasts this many frames.
USELESS_WEIGHT = 0.1
LONGEST_FLIGHT_FRAMES = 50


@dataclass(slots=True)
class Estimate:
    """The base frame's state in `odom`, whose origin is on the floor under the first pose.

    Covariances are 6 x 6, linear before angular, as in `nav_msgs/Odometry`: the pose's about the
    axes of `odom`, the twist's about those of the base. Feet are ordered left, right.
    """

    stamp_ns: int
    position: Array
    orientation_xyzw: Array
    linear_velocity_base: Array
    angular_velocity_base: Array
    pose_covariance: Array
    twist_covariance: Array
    foot_weights: Array
    """How far each foot's kinematics were trusted, from 0 to 1."""
    foot_positions: Array
    """The soles in `odom`, 2 x 3."""
    leg_joint_speeds: Array
    """The norm of each leg's joint velocities, in rad/s."""
