"""Reading a trajectory from a pose or odometry topic in a bag, or from its TF."""

import logging
from array import array
from pathlib import Path
from typing import Any

import numpy as np

from focus_odometry.errors import FocusError
from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.trajectories.cleaning import clean_trajectory
from focus_odometry.recordings.trajectories.selection import Selection
from focus_odometry.recordings.trajectories.trajectory import Trajectory
from focus_odometry.recordings.trajectories.transforms import TF_TYPES, read_transforms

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

BESIDE_THE_BASE = ("/left_foot", "/right_foot", "/footprint_odom")

_LOG = logging.getLogger(__name__)


def read_bag_trajectory(path: Path, selection: Selection) -> Trajectory:
    with Bag(path) as bag:
        topic = _topic(bag, selection)
        is_tf = topic is None or bag.topics[topic] in TF_TYPES
        if not is_tf and (selection.frame or selection.world):
            raise FocusError(f"'{topic}' is not TF, so it has no frames to choose from. Give only the topic.")
        trajectory = read_transforms(bag, topic, selection) if is_tf or not topic else _read_poses(bag, topic)
        for warning in bag.warnings:
            _LOG.warning("warning: %s", warning)
    return trajectory.with_z_up(selection.up)


def _read_poses(bag: Bag, topic: str) -> Trajectory:
    fields: Any = POSE_FIELDS[bag.topics[topic]]
    stamps, arrivals, poses = array("q"), array("q"), array("d")
    for _, received_ns, message in bag.messages([topic]):
        point, turn = fields(message)
        poses.extend((point.x, point.y, point.z))
        poses.extend((0.0, 0.0, 0.0, 0.0) if turn is None else (turn.x, turn.y, turn.z, turn.w))
        stamps.append(stamp_ns(message) if hasattr(message, "header") else 0)
        arrivals.append(received_ns)
    rows = np.array(poses).reshape(-1, 7)
    raw = Trajectory(np.array(stamps if any(stamps) else arrivals, dtype=np.int64), rows[:, :3], rows[:, 3:])
    try:
        return clean_trajectory(raw, lambda row: f"message {row + 1}")
    except FocusError as error:
        raise FocusError(f"{bag.path}, topic {topic}: {error}") from None


def _topic(bag: Bag, selection: Selection) -> str | None:
    """None stands for all of TF."""
    option, fitting = selection.option("topic"), bag.topics_of(POSE_FIELDS)
    if selection.topic:
        return bag.find_topic(selection.topic, (*POSE_FIELDS, *TF_TYPES), option)
    if selection.frame or selection.world or (not fitting and bag.topics_of(TF_TYPES)):
        return None
    # The odometry's own topics for the feet and the footprint come beside that of the base.
    fitting = [topic for topic in fitting if not topic.endswith(BESIDE_THE_BASE)] or fitting
    if not fitting:
        raise FocusError(f"{bag.path} has no pose or odometry topic. Its topics: {', '.join(sorted(bag.topics))}")
    if len(fitting) > 1:
        raise FocusError(f"{bag.path} has several pose topics. Choose one with {option}: {', '.join(fitting)}")
    _LOG.warning("Reading the poses on %s, the only such topic in %s.", fitting[0], bag.path)
    return fitting[0]
