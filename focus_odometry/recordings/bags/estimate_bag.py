"""Estimates as a bag with what the node would publish on /odom and /tf."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.framing.frame import FRAME_PERIOD_NS
from focus_odometry.estimation.output.footprint import base_footprint
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.writing import STORE, geometry, header, new_bag

MARK = "focus_odometry_replay"


@contextmanager
def bag_writer(path: Path, parameters: Parameters) -> Iterator[Callable[[Estimate], None]]:
    odom, base, footprint = parameters.published_frames()
    topic = "/" + parameters.odom_topic.lstrip("~/")
    recorded_ns = 0

    def write(estimate: Estimate) -> None:
        nonlocal recorded_ns
        stamp_ns = estimate.stamp_ns
        # A player sorts by this time, so it goes on rising when the stamps jump back.
        recorded_ns = max(stamp_ns, recorded_ns + FRAME_PERIOD_NS)
        write_message(recorded_ns, topic, _odometry(estimate, odom, base))
        transforms = []
        if parameters.publish_tf:
            transforms.append(_transform(stamp_ns, odom, base, estimate.position, estimate.orientation_xyzw))
        if parameters.publish_base_footprint:
            transforms.append(_transform(stamp_ns, base, footprint, *base_footprint(estimate)))
        if transforms:
            write_message(recorded_ns, "/tf", STORE.types["tf2_msgs/msg/TFMessage"](transforms))

    with new_bag(path, MARK, {"method": parameters.method}) as (_, write_message):
        yield write


def _odometry(estimate: Estimate, odom_frame: str, base_frame: str) -> Any:
    pose = geometry("Pose", geometry("Point", *estimate.position), geometry("Quaternion", *estimate.orientation_xyzw))
    velocities = estimate.linear_velocity_base, estimate.angular_velocity_base
    twist = geometry("Twist", *(geometry("Vector3", *velocity) for velocity in velocities))
    return STORE.types["nav_msgs/msg/Odometry"](
        header(estimate.stamp_ns, odom_frame),
        base_frame,
        geometry("PoseWithCovariance", pose, estimate.pose_covariance.ravel()),
        geometry("TwistWithCovariance", twist, estimate.twist_covariance.ravel()),
    )


def _transform(stamp_ns: int, parent: str, child: str, position: Array, orientation_xyzw: Array) -> Any:
    transform = geometry("Transform", geometry("Vector3", *position), geometry("Quaternion", *orientation_xyzw))
    return geometry("TransformStamped", header(stamp_ns, parent), child, transform)
