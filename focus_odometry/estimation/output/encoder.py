"""What an estimate becomes on the topics, for the node and for replay's bag alike."""

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.cdr import FramePair, Transform, odometry_bytes
from focus_odometry.estimation.output.footprint import base_footprint
from focus_odometry.estimation.output.map_frame.in_map import in_map
from focus_odometry.parameters import Parameters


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

    def odometry(self, estimate: Estimate) -> bytes:
        return odometry_bytes(self.base_in_odom, estimate)

    def map_odometry(self, estimate: Estimate) -> bytes | None:
        moved = in_map(estimate)
        return None if moved is None else odometry_bytes(self._base_in_map, moved)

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
