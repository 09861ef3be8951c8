"""What an estimate becomes on the topics, for the node and for replay's bag alike."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_RATE
from focus_odometry.estimation.output import cdr
from focus_odometry.estimation.output.cdr import FramePair, Transform
from focus_odometry.estimation.output.footprint import FootprintOdometry, base_footprint
from focus_odometry.estimation.output.map_frame.in_map import in_map
from focus_odometry.estimation.output.recent_path import RecentPath
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.quaternions import multiply, normalized
from focus_odometry.estimation.rotations import to_quaternion
from focus_odometry.estimation.samples import JointSample
from focus_odometry.parameters import Parameters

ODOMETRY = "nav_msgs/msg/Odometry"
SIDES = ("left", "right")
PATH_RATE = 1.0


class Topic(NamedTuple):
    name: str
    """As the node names it: relative, or with ~ for its own name."""
    type_name: str
    encode: Callable[[Estimate], bytes | None]


class Encoder:
    def __init__(self, parameters: Parameters) -> None:
        odom, base, footprint = parameters.published_frames()
        # Robots that share a map share its frame, so it gets no prefix.
        map_frame = parameters.map_frame.lstrip("/")
        self.base_in_odom, self._base_in_map = FramePair(odom, base), FramePair(map_frame, base)
        self.odom_in_map, self._footprint_in_base = FramePair(map_frame, odom), FramePair(base, footprint)
        # Without publish_tf, the `odom` in TF is another node's, and ours says nothing of where that lies.
        has_map = bool(parameters.pose_topic) and parameters.publish_map_tf and parameters.publish_tf
        links = (
            ("publish_tf", parameters.publish_tf, self.base_in_odom),
            ("publish_base_footprint", parameters.publish_base_footprint, self._footprint_in_base),
            ("publish_map_tf", has_map, self.odom_in_map),
        )
        self.links = {switch: frames for switch, is_on, frames in links if is_on}
        """What goes to /tf, by the parameter that switches it on."""
        self.topics = [Topic(parameters.odom_topic, ODOMETRY, partial(cdr.odometry_bytes, self.base_in_odom))]
        """Those that every estimate goes to."""
        if parameters.pose_topic:
            self.topics.append(Topic(parameters.map_odom_topic, ODOMETRY, self._map_odometry))

        self._footprint, self._footprint_in_odom = FootprintOdometry(), FramePair(odom, footprint)
        self._path, self._path_schedule, self._frames = RecentPath(), Schedule(PATH_RATE), Schedule(FRAME_RATE)
        self.extra_topics = [
            Topic(parameters.footprint_odom_topic, ODOMETRY, self._footprint_odometry),
            Topic("~/foot_contacts", "sensor_msgs/msg/JointState", _contacts),
            *(
                Topic(f"~/{side}_foot", "geometry_msgs/msg/PoseStamped", partial(self._foot, index))
                for index, side in enumerate(SIDES)
            ),
            Topic("~/path", "nav_msgs/msg/Path", self._recent_path),
        ]
        """Those for the estimates that `note` picks. They cost nothing unless they are encoded."""

    def note(self, estimate: Estimate) -> bool:
        """Call it for each estimate. It picks at most 50 a second."""
        if is_due := self._frames.is_due(estimate.stamp_ns):
            self._footprint.unseen.append(estimate)
            self._path.add(estimate)
        return is_due

    def transforms(self, estimate: Estimate) -> list[Transform]:
        transforms: list[Transform] = []
        for frames in self.links.values():
            if frames is self.base_in_odom:
                transforms.append((frames, estimate.position, estimate.orientation_xyzw))
            elif frames is self._footprint_in_base:
                transforms.append((frames, *base_footprint(estimate)))
            elif odom := estimate.map_from_odom:
                transforms.append((frames, odom.position, odom.orientation_xyzw))
        return transforms

    def _map_odometry(self, estimate: Estimate) -> bytes | None:
        moved = in_map(estimate)
        return None if moved is None else cdr.odometry_bytes(self._base_in_map, moved)

    def _footprint_odometry(self, estimate: Estimate) -> bytes:
        return cdr.odometry_bytes(self._footprint_in_odom, self._footprint.of(estimate))

    def _foot(self, side: int, estimate: Estimate) -> bytes | None:
        if (seen := estimate.kinematics) is None:
            return None
        in_base = to_quaternion(seen.base_rotation.T.dot(seen.foot_rotations[side]))
        values = (
            *estimate.foot_positions[side].tolist(),
            *normalized(multiply(estimate.orientation_xyzw.tolist(), in_base)),
        )
        return cdr.pose_stamped_bytes(self.base_in_odom.parent, (estimate.stamp_ns, values))

    def _recent_path(self, estimate: Estimate) -> bytes | None:
        if not self._path_schedule.is_due(estimate.stamp_ns):
            return None
        return cdr.path_bytes(estimate.stamp_ns, self.base_in_odom.parent, self._path.poses)


def _contacts(estimate: Estimate) -> bytes:
    return cdr.joint_state_bytes(JointSample(estimate.stamp_ns, SIDES, estimate.foot_contacts))
