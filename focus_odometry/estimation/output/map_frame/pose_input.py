"""External poses made into fixes: checked, and paired with the odometry of their moment."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.kinematics.urdf import Urdf
from focus_odometry.estimation.output.anchor import FURTHEST
from focus_odometry.estimation.output.footprint import base_footprint
from focus_odometry.estimation.output.map_frame.alignment import Fix
from focus_odometry.estimation.output.map_frame.pose_link import PoseLink
from focus_odometry.estimation.output.map_frame.sway import Sway
from focus_odometry.estimation.output.map_frame.trail import TRAIL_NS, Trail, Waypoint
from focus_odometry.estimation.rotations import about_z, from_quaternion, yaw_of
from focus_odometry.estimation.samples import JointSample, PoseSample
from focus_odometry.parameters import Parameters

# A pose waits for the odometry to reach its stamp, which held frames may delay by three seconds.
LONGEST_WAIT_NS = 4_000_000_000
MOST_WAITING = 2000
# Poses that come faster, as from motion capture, add only load.
SHORTEST_STEP_NS = 35_000_000
# Stated variances past which a position (m^2) or an angle (rad^2) is not measured at all.
UNKNOWN_POSITION, UNKNOWN_ANGLE = 100.0, 1.0
# Height, roll and pitch, which a planar pose does not give.
OUT_OF_PLANE = [2, 3, 4]
# A pose that stays exactly the same while the robot moves this far, in metres or radians, is frozen.
FROZEN_MOTION = 0.02
# A stamp that lies further than this after its own arrival is not of the IMU's clock.
EARLIEST_NS = 50_000_000


class PoseInput:
    def __init__(self, parameters: Parameters, urdf: Urdf, events: EventLog) -> None:
        self._parameters, self._urdf, self._events = parameters, urdf, events
        self._waiting: deque[PoseSample] = deque(maxlen=MOST_WAITING)
        self._links: dict[str, PoseLink] = {}
        self._last_ns = -math.inf
        self._unchanged: tuple[tuple[float, ...], Waypoint] | None = None
        self.is_expected = bool(parameters.pose_topic)
        self.problem = ""
        """Why the last pose was dropped, and what mends it. Empty if it was not."""
        self._sway = Sway()
        self.is_contradicted = False
        """Whether the poses are of another link or another time than they say."""
        self._prepare(parameters.pose_frame)

    def add(self, sample: PoseSample, early_ns: float = 0.0) -> None:
        self.is_expected = True
        if early_ns > EARLIEST_NS:
            ahead = (
                f"Its stamps are at least {early_ns * 1e-9:.3g} s ahead of the IMU's, and lie after their own arrival."
            )
            self.drop("stamp out of reach", f"{ahead} Stamp each pose with its time on the IMU's clock.")
            return
        name = self._parameters.pose_frame or self._unprefixed(sample.child_frame)
        try:
            self._prepare(name)
        except FocusError:
            self._events.warn_once(
                "pose frame",
                f"The external poses are of {name!r}, which is no link of the robot, and are taken to be of "
                f"'{self._parameters.base_frame}'. Set pose_frame to the link that they are of.",
            )
        self._waiting.append(sample._replace(child_frame=name))

    def add_joints(self, sample: JointSample) -> None:
        for link in self._links.values():
            if link.has_joints:
                link.add_joints(sample)

    def fixes(self, trail: Trail, now_ns: int) -> Iterator[tuple[Fix, Array]]:
        """Those that `trail` has reached, each with its stated variances along the map's axes."""
        for _ in range(len(self._waiting)):
            sample = self._waiting.popleft()
            if 0 < sample.stamp_ns < trail.oldest_ns and trail.has_stood_since(sample.stamp_ns):
                # A latched pose may be old. It still holds once the robot has been seen to stand for a while.
                if now_ns - trail.oldest_ns < TRAIL_NS // 4:
                    self._waiting.append(sample)
                    continue
                sample = sample._replace(stamp_ns=trail.oldest_ns)
            age_ns = now_ns - sample.stamp_ns
            if not -LONGEST_WAIT_NS < age_ns <= TRAIL_NS:
                how = f"{age_ns * 1e-9:.3g} s behind" if age_ns > 0 else f"{-age_ns * 1e-9:.3g} s ahead of"
                stamps = f"Its stamps are {how} the IMU's" if sample.stamp_ns else "Its stamps are zero"
                self.drop("stamp out of reach", f"{stamps}. Stamp each pose with its time on the IMU's clock.")
            elif age_ns < 0:
                self._waiting.append(sample)
            elif sample.stamp_ns <= self._last_ns:
                self.drop("out of order", "Its stamps do not rise.")
            elif sample.stamp_ns - self._last_ns >= SHORTEST_STEP_NS and (fix := self._fix(sample, trail)):
                self._last_ns, self.problem = sample.stamp_ns, ""
                yield fix

    def drop(self, cause: str, problem: str) -> None:
        self._events.dropped[f"pose: {cause}"] += 1
        self.problem = problem

    def _fix(self, sample: PoseSample, trail: Trail) -> tuple[Fix, Array] | None:
        values = (*sample.position, *sample.orientation_xyzw)
        if not (math.hypot(*values) < FURTHEST and math.hypot(*sample.orientation_xyzw) > 1e-6):
            self.drop("not finite", "Its poses are not finite, or have no orientation.")
            return None
        stated = _stated_variances(sample)
        if stated[:2].max() > UNKNOWN_POSITION or stated[5] > UNKNOWN_ANGLE:
            self.drop("too uncertain", "Its covariance says that the position or the heading is unknown.")
            return None
        link = self._odometry_of_link(sample, trail)
        if link is None or self._is_frozen(values, link[0]):
            return None
        at, link_rotation = link
        position, rotation = np.array(sample.position, dtype=float), from_quaternion(*sample.orientation_xyzw)
        is_planar = not any(values[2:5]) or stated[2] > UNKNOWN_POSITION or stated[3:5].max() > UNKNOWN_ANGLE
        if not is_planar:
            if self._is_contradicted(sample, rotation, link_rotation, trail):
                return None
            return Fix(at, position, rotation.dot(link_rotation.T)), stated
        # As from a 2D SLAM. The map is then level, and the height is the odometry's.
        position[2], stated[OUT_OF_PLANE] = at.position[2], 0.0
        return Fix(at, position, about_z(yaw_of(rotation) - yaw_of(link_rotation))), stated

    def _is_contradicted(self, sample: PoseSample, rotation: Array, link_rotation: Array, trail: Trail) -> bool:
        def link_rotation_at(stamp_ns: int) -> Array | None:
            link = self._odometry_of_link(sample._replace(stamp_ns=stamp_ns), trail)
            return link[1] if link else None

        name = sample.child_frame or self._parameters.base_frame
        objection = self._sway.objection(sample.stamp_ns, rotation, link_rotation, link_rotation_at, name)
        self.is_contradicted = objection is not None
        if objection:
            self.drop(*objection)
        return self.is_contradicted

    def _odometry_of_link(self, sample: PoseSample, trail: Trail) -> tuple[Waypoint, Array] | None:
        """Where the link was in `odom`, and its rotation."""
        base = trail.at(sample.stamp_ns)
        if base is None:
            return None
        name = sample.child_frame
        if link := self._links.get(name):
            placement = link.placement(sample.stamp_ns)
            if placement is None:
                if joints := ", ".join(link.missing_joints(sample.stamp_ns)):
                    self.drop(
                        "joints missing",
                        f"The link '{name}' moves with {joints}, which '{self._parameters.joint_states_topic}' does "
                        "not give. Publish them there, or have the pose given for base_frame.",
                    )
                return None
            offset, rotation = placement
        elif name == self._parameters.base_footprint_frame:
            offset, quaternion = base_footprint(trail.nearest(sample.stamp_ns))
            rotation = from_quaternion(*quaternion.tolist())
        else:
            return base, base.base_rotation
        return base._replace(position=base.position + base.base_rotation.dot(offset)), base.base_rotation.dot(rotation)

    def _prepare(self, name: str) -> None:
        """Raises FocusError if the robot has no such frame."""
        parameters = self._parameters
        if name not in ("", parameters.base_frame, parameters.base_footprint_frame, *self._links):
            unit = math.radians(1.0) if parameters.joint_unit == "deg" else 1.0
            self._links[name] = PoseLink(self._urdf, parameters.base_frame, name, unit)

    def _unprefixed(self, frame: str) -> str:
        return frame.lstrip("/").removeprefix(self._parameters.frame_prefix.lstrip("/"))

    def _is_frozen(self, values: tuple[float, ...], at: Waypoint) -> bool:
        """Motion capture repeats its last pose while the markers are hidden."""
        if self._unchanged is None or values != self._unchanged[0]:
            self._unchanged = values, at
            return False
        first = self._unchanged[1]
        turn = np.abs(at.base_rotation - first.base_rotation).max()
        if max(math.dist(at.position, first.position), turn) < FROZEN_MOTION:
            return False
        self.drop("frozen", "It repeats one pose while the robot moves.")
        return True


def _stated_variances(sample: PoseSample) -> Array:
    """Zero where there is none. Infinity is a statement; a negative number or NaN is not."""
    if sample.covariance is None:
        return np.zeros(6)
    return np.asarray(np.fmax(np.array(sample.covariance, dtype=float).ravel()[::7], 0.0))
