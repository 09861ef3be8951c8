"""What an estimate becomes on the topics, for the node and for replay's bag alike."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_RATE
from focus_odometry.estimation.output import cdr
from focus_odometry.estimation.output.footprint import FootprintOdometry, base_footprint
from focus_odometry.estimation.output.map_frame.in_map import in_map
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.rotations import from_quaternion, to_quaternion
from focus_odometry.estimation.samples import JointSample
from focus_odometry.parameters import SCAN_HEIGHT, Parameters

ODOMETRY = "nav_msgs/msg/Odometry"
SIDES = ("left", "right")
# The path goes out once a second, with a pose for every 0.1 m of the last 50 m.
PATH_RATE, PATH_SPACING, PATH_POSES = 1.0, 0.1, 500
SCAN_IN_FOOTPRINT = np.array((0.0, 0.0, SCAN_HEIGHT)), np.array((0.0, 0.0, 0.0, 1.0))

Topic = tuple[str, str, Callable[[Estimate], bytes | None]]
"""Its name as the node has it (relative, or with ~), its type, and the function that encodes it."""


class Encoder:
    def __init__(self, parameters: Parameters) -> None:
        self._odom, self._base, self._footprint_frame = odom, base, footprint = parameters.published_frames()
        # Robots that share a map share its frame, so it gets no prefix.
        self._map, level_map = parameters.map_frame.lstrip("/"), parameters.level_map_frame.lstrip("/")
        # Without publish_tf, the `odom` in TF is another node's, and ours says nothing of where that lies.
        has_map = parameters.pose_topic and parameters.publish_map_tf and parameters.publish_tf
        links = (
            ("publish_tf", parameters.publish_tf, (odom, base)),
            ("publish_base_footprint", parameters.publish_base_footprint or parameters.scan_frame, (base, footprint)),
            ("scan_frame", parameters.scan_frame, (footprint, parameters.published_frame(parameters.scan_frame))),
            ("publish_map_tf", has_map, (self._map, odom)),
            ("level_map_frame", parameters.pose_topic and level_map, (level_map, self._map)),
        )
        self.links = {switch: frames for switch, is_on, frames in links if is_on}
        """What goes to /tf, by the parameter that switches it on."""
        self.topics: list[Topic] = [(parameters.odom_topic, ODOMETRY, partial(cdr.odometry_bytes, (odom, base)))]
        """The topics that every estimate goes to."""
        if parameters.pose_topic:
            self.topics.append((parameters.map_odom_topic, ODOMETRY, self._map_odometry))
        self.extra_topics: list[Topic] = [
            (parameters.footprint_odom_topic, ODOMETRY, self._footprint_odometry),
            ("~/foot_contacts", "sensor_msgs/msg/JointState", _contacts),
            *((f"~/{side}_foot", "geometry_msgs/msg/PoseStamped", partial(self._foot, side)) for side in SIDES),
            ("~/path", "nav_msgs/msg/Path", self._recent_path),
        ]
        """The topics for the estimates that `note` picks. They cost nothing unless they are encoded."""
        self._footprint, self._frames, self._paths = FootprintOdometry(), Schedule(FRAME_RATE), Schedule(PATH_RATE)
        self._path: deque[tuple[int, list[float]]] = deque(maxlen=PATH_POSES)

    def note(self, estimate: Estimate) -> bool:
        """Call it for each estimate. It picks at most 50 a second."""
        if is_due := self._frames.is_due(estimate.stamp_ns):
            self._footprint.unseen.append(estimate)
            position, path = estimate.position.tolist(), self._path
            if path and estimate.stamp_ns < path[-1][0]:
                path.clear()
            if not path or math.dist(position, path[-1][1][:3]) >= PATH_SPACING:
                path.append((estimate.stamp_ns, position + estimate.orientation_xyzw.tolist()))
        return is_due

    def transforms(self, estimate: Estimate) -> list[cdr.Transform]:
        transforms: list[cdr.Transform] = []
        odom = estimate.map_from_odom
        for switch, frames in self.links.items():
            if switch == "publish_tf":
                transforms.append((frames, estimate.position, estimate.orientation_xyzw))
            elif switch == "publish_base_footprint":
                transforms.append((frames, *base_footprint(estimate)))
            elif switch == "scan_frame":
                transforms.append((frames, *SCAN_IN_FOOTPRINT))
            elif switch == "publish_map_tf" and odom:
                transforms.append((frames, odom.position, odom.orientation_xyzw))
            elif odom and odom.map_in_level:
                transforms.append((frames, *odom.map_in_level))
        return transforms

    def _map_odometry(self, estimate: Estimate) -> bytes | None:
        moved = in_map(estimate)
        return None if moved is None else cdr.odometry_bytes((self._map, self._base), moved)

    def _footprint_odometry(self, estimate: Estimate) -> bytes:
        # The frame that this message names must be on TF, unless the name is that of another frame.
        if self._footprint_frame not in (self._odom, self._base):
            self.links["publish_base_footprint"] = self._base, self._footprint_frame
        return cdr.odometry_bytes((self._odom, self._footprint_frame), self._footprint.of(estimate))

    def _foot(self, side: str, estimate: Estimate) -> bytes | None:
        if (seen := estimate.kinematics) is None:
            return None
        foot, base = SIDES.index(side), from_quaternion(*estimate.orientation_xyzw.tolist())
        orientation = to_quaternion(base.dot(seen.base_rotation.T).dot(seen.foot_rotations[foot]))
        pose = *estimate.foot_positions[foot].tolist(), *orientation
        return cdr.message_bytes(cdr.header(estimate.stamp_ns, self._odom), pose)

    def _recent_path(self, estimate: Estimate) -> bytes | None:
        if not self._paths.is_due(estimate.stamp_ns):
            return None
        poses = (field for stamp_ns, pose in self._path for field in (cdr.header(stamp_ns, self._odom), pose))
        return cdr.message_bytes(cdr.header(estimate.stamp_ns, self._odom), cdr.LENGTH.pack(len(self._path)), *poses)


def _contacts(estimate: Estimate) -> bytes:
    return cdr.joint_state_bytes(JointSample(estimate.stamp_ns, SIDES, estimate.foot_contacts))
