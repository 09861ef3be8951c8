"""Estimates on TF, where each frame has one parent (REP-105)."""

import math
import time
from typing import Any

from tf2_ros import TransformBroadcaster

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.kinematics.whole_body import WholeBody
from focus_odometry.estimation.output.cdr import Frames, tf_bytes
from focus_odometry.estimation.output.encoder import Encoder
from focus_odometry.parameters import Parameters
from focus_odometry.ros.conflicts import LISTENING, ParentWatch


class Transforms:
    """If robot_state_publisher hangs the base from a link above it, `odom` becomes the parent of the URDF's root."""

    def __init__(self, node: Any, parameters: Parameters, encoder: Encoder, body: WholeBody) -> None:
        self._node, self._encoder, self._body = node, encoder, body
        self._odom, self._base, _ = parameters.published_frames()
        self._root_link = body.urdf.root_above(body.urdf.links[parameters.base_frame]).name
        self._root = parameters.published_frame(self._root_link)
        has_root = parameters.publish_tf and self._root not in (self._odom, self._base)
        self._urdf_frames = set(map(parameters.published_frame, body.urdf.links)) - {self._odom} if has_root else set()
        self._parents, self._map_tf_from = ParentWatch(node), math.inf
        self._publisher: Any = None
        self._lacking: list[str] = []
        if has_root:
            self._parents.watch((self._odom, self._root), "publish_tf")
        self.poll()

    def poll(self) -> None:
        """Call this a few times a second: the encoder adds the footprint once its odometry has a listener."""
        for switch, frames in self._encoder.links.items():
            # `sendTransform` takes only objects, and filling those costs more than sending them.
            self._publisher = self._publisher or TransformBroadcaster(self._node).pub_tf
            self._parents.watch(frames, switch)

    def publish(self, estimate: Estimate) -> None:
        transforms = self._encoder.transforms(estimate)
        self._lacking = []
        if self._hangs_from_root:
            try:
                root = self._body.link(self._root_link, estimate)
                transforms.append(((self._odom, self._root), root.position, root.orientation_xyzw))
            except FocusError as error:
                self._lacking = [f"No transform to '{self._root}' is sent. {error}"]
        if transforms := [each for each in transforms if self._may_send(each[0], estimate.stamp_ns)]:
            self._publisher.publish(tf_bytes(estimate.stamp_ns, transforms))

    def warnings(self) -> list[str]:
        unused = self._base if self._hangs_from_root else self._root if self._urdf_frames else None
        return [warning for child, warning in self._parents.warnings().items() if child != unused] + self._lacking

    @property
    def _hangs_from_root(self) -> bool:
        return self._parents.other_parent(self._base) in self._urdf_frames

    def _may_send(self, frames: Frames, stamp_ns: int) -> bool:
        if frames[1] == self._odom:
            # A SLAM that sends this transform begins to with its first poses. It gets the time to be heard.
            now, top = time.monotonic(), self._root if self._hangs_from_root else self._base
            self._map_tf_from = min(self._map_tf_from, now + LISTENING)
            if now < self._map_tf_from or self._parents.other_parent(top):
                return False
        return self._parents.may_send(frames[1], stamp_ns)
