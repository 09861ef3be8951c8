"""The forces on the soles, from the joints' efforts."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.robot import Robot

# A straight knee carries any load without torque. This keeps the force finite there, in m^2.
JACOBIAN_DAMPING = 1e-5


def upward_forces(robot: Robot, joint_positions: Array, joint_efforts: Array, rotation: Array) -> Array:
    """On each sole, from the statics J^T wrench = -efforts. `rotation` turns the IMU's axes into the world's."""
    jacobians = robot.foot_jacobians(joint_positions) * robot.leg_joints[:, None, :]
    if robot.has_point_feet:
        # A point bears no moment, and three joints could not tell one from a force.
        jacobians[:, 3:] = 0.0
    normal = jacobians @ jacobians.transpose(0, 2, 1) + JACOBIAN_DAMPING * np.eye(6)
    wrenches = np.linalg.solve(normal, -jacobians.dot(joint_efforts)[..., None])
    return np.asarray(wrenches[:, :3, 0].dot(rotation[2]))
