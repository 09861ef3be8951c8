"""Which way is forward, left and up, whatever the URDF calls its axes."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError

# In metres. Closer than this at the zero pose, two soles do not say which way is left.
MIN_STANCE_WIDTH = 0.01
# Of a cosine: axes that are this much less square to the legs are askew by 8 degrees or more.
ASKEW = 0.01


def find_upright(base_axes: Array, left_foot: Array, right_foot: Array, left_hip: Array) -> Array:
    """Forward, left and up as columns, told from where the feet are at the zero pose. All is in the URDF's root."""
    stance, leg = left_foot - right_foot, left_hip - left_foot
    if np.linalg.norm(stance) < MIN_STANCE_WIDTH:
        raise FocusError("The soles coincide in the URDF. Check left_foot_frame and right_foot_frame.")
    # A base frame may be askew, as a sensor's is. The URDF's root is then the better guide.
    is_askew = _squareness(np.eye(3), stance, leg) > _squareness(base_axes, stance, leg) + ASKEW
    axes = np.eye(3) if is_askew else base_axes
    left = nearest_axis(axes, stance)
    # The z axis is up (REP-103), unless the legs plainly say otherwise.
    says_up = axes[:, 2] @ leg > 0.3 * np.linalg.norm(leg) and abs(axes[:, 2] @ left) < 0.5
    up = axes[:, 2] if says_up else nearest_axis(axes, leg - left * (left @ leg))
    return np.column_stack([np.cross(left, up), left, up])


def nearest_axis(axes: Array, direction: Array) -> Array:
    """The column of `axes`, or its opposite, that points most nearly along `direction`."""
    along = direction @ axes
    best = int(np.argmax(np.abs(along)))
    return np.asarray(axes[:, best] * np.sign(along[best]))


def _squareness(axes: Array, *directions: Array) -> float:
    """The sum of the cosines between each direction and the nearest of `axes`."""
    return sum(float(np.abs(each @ axes).max() / np.linalg.norm(each)) for each in directions if each.any())
