"""The centre of mass and a chosen link, on topics that cost nothing while nobody listens."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, Vector3Stamped
from nav_msgs.msg import Odometry

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.kinematics.whole_body import WholeBody
from focus_odometry.estimation.output import cdr
from focus_odometry.estimation.rotations import from_quaternion, skew
from focus_odometry.parameters import Parameters


class BodyTopics:
    def __init__(self, node: Any, parameters: Parameters, body: WholeBody, depth: int) -> None:
        self._body, self._link = body, parameters.link_frame
        self._odom, self._link_on_tf = map(parameters.published_frame, (parameters.odom_frame, self._link))
        self._position = node.create_publisher(PointStamped, "~/centre_of_mass", depth)
        self._velocity = node.create_publisher(Vector3Stamped, "~/centre_of_mass_velocity", depth)
        self._outlets = {self._publish_centre: [self._position, self._velocity]}
        if self._link:
            body.urdf.link(self._link, "link_frame")
            self._link_odometry = node.create_publisher(Odometry, "~/link_odom", depth)
            self._outlets[self._publish_link] = [self._link_odometry]
        self.poll()
        self.warnings: list[str] = []
        """Why a topic that has a listener got nothing for the last estimate."""

    def poll(self) -> None:
        """Call this a few times a second."""
        outlets = self._outlets.items()
        self._heard = [publish for publish, topics in outlets if any(each.get_subscription_count() for each in topics)]

    def publish(self, estimate: Estimate) -> None:
        self.warnings = []
        for publish in self._heard:
            try:
                publish(estimate)
            except FocusError as error:
                self.warnings.append(str(error))

    def _publish_centre(self, estimate: Estimate) -> None:
        centre, header = self._body.centre_of_mass(estimate), cdr.header(estimate.stamp_ns, self._odom)
        self._position.publish(cdr.message_bytes(header, centre.position.tolist()))
        self._velocity.publish(cdr.message_bytes(header, centre.velocity_world.tolist()))

    def _publish_link(self, estimate: Estimate) -> None:
        link, moved = self._body.link(self._link, estimate), estimate.copy()
        moved.position, moved.orientation_xyzw, moved.linear_velocity_base, moved.angular_velocity_base = link[1:5]
        # The base's covariances are carried to the link as if the joints were known exactly.
        lever = np.eye(6)
        lever[:3, 3:] = skew(estimate.position - link.position)
        base_axes, link_axes = (
            np.kron(np.eye(2), from_quaternion(*each.orientation_xyzw.tolist())) for each in (estimate, link)
        )
        twist = link_axes.T @ lever @ base_axes
        moved.pose_covariance = lever @ estimate.pose_covariance @ lever.T
        moved.twist_covariance = twist @ estimate.twist_covariance @ twist.T
        self._link_odometry.publish(cdr.odometry_bytes((self._odom, self._link_on_tf), moved))
