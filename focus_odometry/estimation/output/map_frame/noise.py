"""How noisy the external pose is. Its covariance may be missing, zero or a guess, so the scatter is measured."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.output.map_frame.alignment import Fix
from focus_odometry.estimation.rotations import to_rotation_vector

# Standard deviations of the position in metres and of the rotation in radians: until measured, and at the least.
FIRST_NOISE = np.repeat((0.03, 0.02), 3)
LEAST_NOISE = np.repeat((0.002, 0.001), 3)
# A stated deviation that is always there tells how good the map is, and weighs no pose against another. Up to this,
# which is also the most that counts as noise.
LARGEST_USUAL = np.repeat((0.3, 0.1), 3)
# The medians run over this many poses, and begin with so many of `FIRST_NOISE`.
WINDOW, PRIOR_COUNT = 80, 4
# The median squares of the first and of the second difference of standard normal values.
MEDIAN_SQUARED_STEP = 0.91
MEDIAN_SQUARED_BEND = 2.73
# x and y share their noise, and so do roll and pitch.
SHARING = np.kron(np.eye(2), ((0.5, 0.5, 0.0), (0.5, 0.5, 0.0), (0.0, 0.0, 1.0)))


class PoseNoise:
    """The lesser of the medians of the poses' first and second differences, less the odometry's.

    Wild poses and jumps hardly move the first, and a source that runs off does not move the second.
    """

    def __init__(self) -> None:
        self._rows = np.zeros((WINDOW, 3, 6))
        self._count = 0
        self._last: Fix | None = None
        self._last_step = np.zeros(6)

    def variances(self, fix: Fix, stated: Array) -> Array:
        """Of this fix's own noise, along the axes of `odom`. Call it once for each, with its stated variances."""
        last, self._last = self._last, fix
        if last is None:
            first = np.maximum(FIRST_NOISE**2, np.minimum(stated, LARGEST_USUAL**2))
            self._rows[:PRIOR_COUNT] = first, first, stated
            self._count = PRIOR_COUNT
        else:
            moved = (fix.position - last.position).dot(last.rotation) - (fix.odometry.position - last.odometry.position)
            step = np.concatenate((moved, to_rotation_vector(last.rotation.T.dot(fix.rotation))))
            bend, self._last_step = step - self._last_step, step
            self._rows[self._count % WINDOW] = step**2 / MEDIAN_SQUARED_STEP, bend**2 / MEDIAN_SQUARED_BEND, stated
            self._count += 1
        rows = np.sort(self._rows[: self._count], axis=0)
        by_steps, by_bends, usual = rows[len(rows) // 2]
        excess = np.maximum(stated - np.minimum(usual, LARGEST_USUAL**2), 0.0)
        return np.asarray(
            np.minimum(SHARING.dot(by_steps), SHARING.dot(by_bends)).clip(LEAST_NOISE**2, LARGEST_USUAL**2) + excess
        )
