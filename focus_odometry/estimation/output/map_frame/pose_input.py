"""External poses, checked and held until the odometry has reached their stamps."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.kinematics.urdf import Urdf
from focus_odometry.estimation.output.anchor import FURTHEST
from focus_odometry.estimation.output.footprint import base_footprint
from focus_odometry.estimation.output.map_frame.trail import MOVING_TIME, PLACE, TIME, Trail
from focus_odometry.estimation.quaternions import multiply, rotate
from focus_odometry.estimation.rotations import from_quaternion, to_quaternion
from focus_odometry.estimation.samples import PoseSample
from focus_odometry.parameters import Parameters

# In seconds: how much older and newer than the odometry a pose may be. Frames may be held for three seconds.
OLDEST, NEWEST = 2.0, 4.0
MOST_WAITING = 2000
# A stamp that lies further than this after its own arrival is on another clock, whose offset has no limit.
EARLIEST_NS = 850_000_000
# Poses that come faster, as from motion capture, add only load.
SHORTEST_STEP = 0.035
# Stated variances past which a position (m^2) or an angle (rad^2) is not measured at all.
UNKNOWN = np.repeat((100.0, 1.0), 3)
# x, y and yaw.
IN_PLANE = np.array((True, True, False, False, False, True))
# A pose that stays exactly the same while the robot moves this far, in metres or half radians, is frozen.
FROZEN_MOTION = 0.02
RESTAMP = "Stamp each pose with its time on the IMU's clock."


class LinkFix(NamedTuple):
    """A usable pose of the link in the map, at the trail's time of its stamp."""

    time: float
    step: float
    """The time since the last one."""
    moving: float
    """The share of the second before it in which the robot moved. At rest, a pose says nothing of its delay."""
    position: Array
    rotation: Array
    variances: Array
    """As stated, along the map's axes. `PoseNoise` replaces them by those along the axes of `odom`."""
    is_measured: Array


class PoseInput:
    def __init__(
        self, parameters: Parameters, urdf: Urdf, link_in_base: Callable[[str, int], pin.SE3], events: EventLog
    ) -> None:
        self._parameters, self._urdf, self._link_in_base, self._events = parameters, urdf, link_in_base, events
        self._waiting: deque[PoseSample] = deque(maxlen=MOST_WAITING)
        self.link = self._known(parameters.pose_frame)
        self.trail = Trail(self._link_pose)
        self.is_expected = bool(parameters.pose_topic)
        self.problem = ""
        """Why the last pose was dropped, and how to fix that. Empty if it was not."""
        self._lacking_joints = 0, ""
        """The last stamp at which the link's joints were not known, and the error."""
        self._last_time, self._placement = -math.inf, pin.SE3.Identity()
        self._unchanged: tuple[tuple[float, ...], Array] = (), np.zeros(0)

    def add(self, sample: PoseSample, early_ns: float = 0.0) -> None:
        """`early_ns` is by how much its stamp lies after its own arrival."""
        self.is_expected, parameters = True, self._parameters
        if early_ns > EARLIEST_NS:
            ahead = f"Its stamps are at least {early_ns * 1e-9:.3g} s ahead of the IMU's, and after their own arrival."
            return self.drop("stamp out of reach", f"{ahead} {RESTAMP}")
        name = sample.child_frame.lstrip("/").removeprefix(parameters.frame_prefix.lstrip("/"))
        try:
            link = self._known(parameters.pose_frame or name)
        except FocusError:
            link = parameters.base_frame
            text = (
                f"The external poses are of {name!r}, which is no link of the robot, and are taken to be of '{link}'."
            )
            self._events.warn_once("pose frame", f"{text} Set pose_frame to the link that they are of.")
        return self._waiting.append(sample._replace(child_frame=link))

    def fixes(self) -> Iterator[LinkFix]:
        """The waiting poses whose stamps the odometry has reached."""
        trail = self.trail
        for _ in range(len(self._waiting)):
            sample, now = self._waiting.popleft(), trail.waypoints[-1, TIME]
            time = trail.time_of(sample.stamp_ns)
            if sample.stamp_ns and trail.moved_at < time < max(now - OLDEST, 0.0):
                # A latched pose may be old. It still holds once the robot has been seen to stand for a while.
                time = max(now - OLDEST, 0.0) if now >= OLDEST / 4 else now + OLDEST
            if not now - OLDEST <= time < now + NEWEST:
                how = f"{now - time:.3g} s behind" if time < now else f"{time - now:.3g} s ahead of"
                stamps = f"Its stamps are {how} the IMU's" if sample.stamp_ns else "Its stamps are zero"
                self.drop("stamp out of reach", f"{stamps}. {RESTAMP}")
            elif time > now:
                self._waiting.append(sample)
            elif time <= self._last_time:
                self.drop("out of order", "Its stamps do not rise.")
            elif time - self._last_time >= SHORTEST_STEP and (fix := self._fix(sample, time)):
                self._last_time, self.problem = time, ""
                yield fix

    def drop(self, cause: str, problem: str) -> None:
        self._events.dropped[f"pose: {cause}"] += 1
        self.problem = problem

    def _fix(self, sample: PoseSample, time: float) -> LinkFix | None:
        if sample.child_frame != self.link:
            self.link, self._lacking_joints = sample.child_frame, (0, "")
            self.trail.retrace()
        values, stated = (*sample.position, *sample.orientation_xyzw), np.zeros(6)
        if sample.covariance is not None:
            # An infinite variance means unknown. A negative one or NaN counts as not given.
            stated = np.fmax(np.array(sample.covariance, dtype=float).ravel()[::7], 0.0)
        if not (math.hypot(*values) < FURTHEST and math.hypot(*sample.orientation_xyzw) > 1e-6):
            self.drop("not finite", "Its poses are not finite, or have no orientation.")
        elif (stated > UNKNOWN)[IN_PLANE].any():
            self.drop("too uncertain", "Its covariance says that the position or the heading is unknown.")
        elif self.trail.time_of(self._lacking_joints[0]) >= time:
            self.drop("joints missing", self._lacking_joints[1])
        elif self._is_frozen(values, self.trail.at(np.array([time]))[0, PLACE.start :]):
            self.drop("frozen", "It repeats one pose while the robot moves.")
        else:
            is_measured = IN_PLANE | (any(values[2:5]) and not (stated > UNKNOWN).any())
            position, rotation = np.array(sample.position, dtype=float), from_quaternion(*sample.orientation_xyzw)
            moving = float(np.ptp(self.trail.at(np.array((time - 1.0, time)))[:, MOVING_TIME]))
            return LinkFix(
                time,
                time - self._last_time,
                moving,
                position,
                rotation,
                np.where(is_measured, stated, 0.0),
                is_measured,
            )
        return None

    def _is_frozen(self, values: tuple[float, ...], link_pose: Array) -> bool:
        """Motion capture repeats its last pose while the markers are hidden."""
        if values != self._unchanged[0]:
            self._unchanged = values, link_pose
        return math.dist(link_pose, self._unchanged[1]) >= FROZEN_MOTION

    def _known(self, name: str) -> str:
        """Raises FocusError if the robot has no such frame."""
        if name not in ("", self._parameters.base_footprint_frame):
            self._urdf.link(name, "pose_frame")
        return name or self._parameters.base_frame

    def _link_pose(self, estimate: Estimate) -> tuple[float, ...]:
        orientation = estimate.orientation_xyzw.tolist()
        if self.link == self._parameters.base_frame:
            return *estimate.position.tolist(), *orientation
        if self.link == self._parameters.base_footprint_frame:
            offset, quaternion = (each.tolist() for each in base_footprint(estimate))
        else:
            try:
                self._placement = self._link_in_base(self.link, estimate.stamp_ns)
            except FocusError as error:
                self._lacking_joints = estimate.stamp_ns, str(error)
            offset, quaternion = self._placement.translation.tolist(), to_quaternion(self._placement.rotation)
        return *(estimate.position + rotate(orientation, offset)).tolist(), *multiply(orientation, quaternion)
