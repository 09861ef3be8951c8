"""An estimate as the map has it."""

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.anchor import transformed


def in_map(estimate: Estimate) -> Estimate | None:
    """With the pose, its covariance and the soles in the map. None until an external pose has been used."""
    transform = estimate.map_from_odom
    if transform is None:
        return None
    covariances = transform.base_covariance.copy(), estimate.twist_covariance.copy()
    moved = transformed(estimate, transform.orientation_xyzw.tolist(), transform.position, lambda: covariances)
    moved.map_from_odom = None
    return moved
