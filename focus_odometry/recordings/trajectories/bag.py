"""Reading a trajectory from a pose or odometry topic in a bag."""

import logging
from array import array
from pathlib import Path
from typing import Any

import numpy as np

from focus_odometry.errors import FocusError
from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.trajectories.cleaning import clean_trajectory
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# For each type of message, where its position and its orientation are.
POSE_FIELDS = {
    "nav_msgs/msg/Odometry": lambda message: (message.pose.pose.position, message.pose.pose.orientation),
    "geometry_msgs/msg/PoseWithCovarianceStamped": lambda message: (
        message.pose.pose.position,
        message.pose.pose.orientation,
    ),
    "geometry_msgs/msg/PoseStamped": lambda message: (message.pose.position, message.pose.orientation),
    "geometry_msgs/msg/Pose": lambda message: (message.position, message.orientation),
    "geometry_msgs/msg/TransformStamped": lambda message: (message.transform.translation, message.transform.rotation),
    "geometry_msgs/msg/PointStamped": lambda message: (message.point, None),
}

_LOG = logging.getLogger(__name__)


def read_bag_trajectory(path: Path, topic: str | None, option: str) -> Trajectory:
    with Bag(path) as bag:
        topic = bag.find_topic(topic, POSE_FIELDS, option) if topic else _only_pose_topic(bag, option)
        fields: Any = POSE_FIELDS[bag.topics[topic]]
        stamps, arrivals, poses = array("q"), array("q"), array("d")
        for _, received_ns, message in bag.messages([topic]):
            point, turn = fields(message)
            poses.extend((point.x, point.y, point.z))
            poses.extend((0.0, 0.0, 0.0, 0.0) if turn is None else (turn.x, turn.y, turn.z, turn.w))
            stamps.append(stamp_ns(message) if hasattr(message, "header") else 0)
            arrivals.append(received_ns)
        for warning in bag.warnings:
            _LOG.warning("warning: %s", warning)
    rows = np.array(poses).reshape(-1, 7)
    raw = Trajectory(np.array(stamps if any(stamps) else arrivals, dtype=np.int64), rows[:, :3], rows[:, 3:])
    try:
        return clean_trajectory(raw, lambda row: f"message {row + 1}")
    except FocusError as error:
        raise FocusError(f"{path}, topic {topic}: {error}") from None


def _only_pose_topic(bag: Bag, option: str) -> str:
    fitting = sorted(topic for topic, kind in bag.topics.items() if kind in POSE_FIELDS and bag.count([topic]))
    if not fitting:
        raise FocusError(f"{bag.path} has no pose or odometry topic. Its topics: {', '.join(sorted(bag.topics))}")
    if len(fitting) > 1:
        raise FocusError(f"{bag.path} has several pose topics. Choose one with {option}: {', '.join(fitting)}")
    _LOG.warning("Reading the poses on %s, the only such topic in %s.", fitting[0], bag.path)
    return fitting[0]
