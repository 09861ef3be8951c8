"""The odometry's last seconds, so that a late pose can be compared with the odometry at its stamp."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_RATE, UNSEEN_TURN_RATE
from focus_odometry.estimation.rotations import from_quaternion

# In seconds: a pose may arrive 2 s after its stamp or be stamped 2 s late, but hardly both.
TRAIL = 3.0
# The odometry's errors as random walks. The velocity's error lasts about this long, in seconds,
VELOCITY_ERROR_TIME = 0.1
# and each foothold adds its own: in metres after one metre.
FOOTHOLD_NOISE = 0.002
# Over a gap the robot may have walked this fast, in m/s.
UNSEEN_SPEED = 1.0
# Below this speed, in m/s, and turn rate, in rad/s, the robot counts as partly at rest.
MOVING = 0.1
# A robot stands while it stays this near one pose, in metres and radians.
STANDING = 0.03
# The columns of a waypoint: its time, sums since the start in s, m, m^2 and rad^2, and a link's pose in `odom`.
TIME, MOVING_TIME, DISTANCE, POSITION_NOISE, YAW_NOISE, TILT_NOISE = range(6)
TOTALS, PLACE, QUATERNION = slice(1, 6), slice(6, 9), slice(9, 13)

LinkPose = Callable[[Estimate], tuple[float, ...]]
"""Gives a link's position and quaternion in `odom`."""


class Trail:
    def __init__(self, link_pose: LinkPose) -> None:
        self._link_pose = link_pose
        self._estimates: deque[Estimate] = deque(maxlen=round(TRAIL * FRAME_RATE) + 1)
        self.waypoints = np.zeros((0, QUATERNION.stop))
        self.first_ns = 0
        self._place: list[float] = []
        self.moved_at = -math.inf
        """The time since which the robot has stood. It is taken to have stood before its first estimate."""

    def time_of(self, stamp_ns: int) -> float:
        return (stamp_ns - self.first_ns) * 1e-9

    def add(self, estimate: Estimate) -> None:
        # While the odometry's tilt settles, it moves by as much as its variance shrinks.
        totals = np.append(np.zeros(TILT_NOISE), -estimate.pose_covariance[3, 3])
        if self._estimates:
            totals[:TILT_NOISE] = self.waypoints[-1, :TILT_NOISE] + _step(self._estimates[-1], estimate)
            totals[TILT_NOISE] = max(totals[TILT_NOISE], self.waypoints[-1, TILT_NOISE])
        else:
            self.first_ns = estimate.stamp_ns
        totals[TIME] = self.time_of(estimate.stamp_ns)
        self._estimates.append(estimate)
        newest = np.concatenate((totals, self._link_pose(estimate)))
        self.waypoints = np.vstack((self.waypoints, newest))[-len(self._estimates) :]
        # A quaternion changes by half of the angle.
        place = [*estimate.position.tolist(), *(2.0 * estimate.orientation_xyzw).tolist()]
        if not self._place or math.dist(place, self._place) > STANDING:
            self.moved_at, self._place = totals[TIME] if self._place else -math.inf, place

    def retrace(self) -> None:
        """Call it when `link_pose` is for another link."""
        self.waypoints[:, PLACE.start :] = [self._link_pose(estimate) for estimate in self._estimates]

    def at(self, times: Array) -> Array:
        """A waypoint for each time. Outside the trail it is the nearest end."""
        rows = np.interp(times, self.waypoints[:, TIME], np.arange(len(self.waypoints)))
        before, after = self.waypoints[rows.astype(int)], self.waypoints[np.ceil(rows).astype(int)]
        is_opposite = (before[:, QUATERNION] * after[:, QUATERNION]).sum(axis=1) < 0.0
        after[is_opposite, QUATERNION] *= -1.0
        return np.asarray(before + (rows % 1.0)[:, None] * (after - before))


def link_rotations(waypoints: Array) -> Array:
    return np.array([from_quaternion(*quaternion) for quaternion in waypoints[:, QUATERNION].tolist()])


def _step(before: Estimate, after: Estimate) -> tuple[float, ...]:
    seconds = (after.stamp_ns - before.stamp_ns) * 1e-9
    distance, gap = math.dist(after.position.tolist()[:2], before.position.tolist()[:2]), seconds - FRAME_PERIOD
    speed = max(distance / FRAME_PERIOD, math.hypot(*after.angular_velocity_base.tolist()))
    velocity_variance = sum(after.twist_covariance.diagonal().tolist()[:3]) / 3
    noise = velocity_variance * VELOCITY_ERROR_TIME * FRAME_PERIOD + FOOTHOLD_NOISE**2 * distance
    moving_time = FRAME_PERIOD * min((speed / MOVING) ** 2, 1.0)
    # While a correction enters the odometry's heading, that turns and the robot does not.
    yaw_noise = min(UNSEEN_TURN_RATE * gap, math.pi) ** 2 + max(before.pending_turn**2 - after.pending_turn**2, 0.0)
    return seconds, moving_time, distance, noise + (UNSEEN_SPEED * gap) ** 2, yaw_noise
