"""How noisy the external pose is. Its covariance may be missing, zero or a guess, so the scatter is measured."""

from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.output.map_frame.bank import ERROR_TIME
from focus_odometry.estimation.output.map_frame.pose_input import LinkFix
from focus_odometry.estimation.rotations import to_rotation_vector

# Standard deviations of the position in metres and of the rotation in radians: until measured, and at the least.
FIRST_NOISE = np.repeat((0.03, 0.02), 3)
LEAST_NOISE = np.repeat((0.002, 0.001), 3)
# The part of the stated deviation that all poses have is the map's own error, and is not used to weigh them. This
# limits that part, and the measured noise.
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

    Outliers and jumps hardly move the first, and a source that runs off does not move the second.
    The differences span `ERROR_TIME`, so that errors which last for a few poses count too.
    """

    def __init__(self) -> None:
        self._rows = np.zeros((WINDOW, 3, 6))
        self._count = 0
        self._recent: deque[tuple[float, Array, Array, Array, Array]] = deque()
        self.lasting_variances = np.zeros(6)
        """The map's own errors last, so averaging the poses does not shrink them."""

    def measured(self, pose: LinkFix, place: Array, position: Array, rotation: Array) -> LinkFix:
        """The pose with its own noise. It puts `place` of `odom` at `position`, and turns the axes by `rotation`."""
        time, stated = pose.time, np.ravel(pose.variances.reshape(2, 3).dot(rotation**2))
        recent, step = self._recent, np.zeros(6)
        while len(recent) > 1 and time - recent[1][0] >= ERROR_TIME:
            recent.popleft()
        if not recent:
            first = np.maximum(FIRST_NOISE**2, np.minimum(stated, LARGEST_USUAL**2))
            self._rows[:PRIOR_COUNT] = first, first, stated
            self._count = PRIOR_COUNT
        else:
            _, old_place, old_position, old_rotation, old_step = recent[0]
            moved = (position - old_position).dot(old_rotation) - (place - old_place)
            step = np.concatenate((moved, to_rotation_vector(old_rotation.T.dot(rotation))))
            bend = step - old_step
            self._rows[self._count % WINDOW] = step**2 / MEDIAN_SQUARED_STEP, bend**2 / MEDIAN_SQUARED_BEND, stated
            self._count += 1
        recent.append((time, place, position, rotation, step))
        rows = np.sort(self._rows[: self._count], axis=0)
        by_steps, by_bends, usual = rows[len(rows) // 2]
        measured = np.minimum(SHARING.dot(by_steps), SHARING.dot(by_bends)).clip(LEAST_NOISE**2, LARGEST_USUAL**2)
        own = measured + np.maximum(stated - np.minimum(usual, LARGEST_USUAL**2), 0.0)
        self.lasting_variances = np.maximum(stated, own)
        return pose._replace(variances=own)
