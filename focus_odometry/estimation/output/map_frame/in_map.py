"""An estimate as the map has it."""

import numpy as np

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.quaternions import multiply, normalized
from focus_odometry.estimation.rotations import from_quaternion


def in_map(estimate: Estimate) -> Estimate | None:
    """With the pose, its covariance and the soles in the map. None until an external pose has been used."""
    transform = estimate.map_from_odom
    if transform is None:
        return None
    quaternion = transform.orientation_xyzw.tolist()
    rotation = from_quaternion(*quaternion)
    moved = estimate.copy()
    moved.position = rotation.dot(estimate.position) + transform.position
    moved.orientation_xyzw = np.array(normalized(multiply(quaternion, estimate.orientation_xyzw.tolist())))
    moved.foot_positions = estimate.foot_positions.dot(rotation.T) + transform.position
    moved.pose_covariance, moved.map_from_odom = transform.base_covariance, None
    return moved
