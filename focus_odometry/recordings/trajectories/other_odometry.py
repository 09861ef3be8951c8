"""Reading another odometry from the bag that is replayed, to compare it with ours."""

import math
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.poses import POSE_READERS
from focus_odometry.estimation.adapters.registry import IMU_TYPES
from focus_odometry.estimation.samples import PoseSample
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.trajectories.cleaning import clean_trajectory
from focus_odometry.recordings.trajectories.maker_odometry import MAKER_ODOMETRY
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# In nanoseconds. Of a faster topic, only one message in each such period is decoded.
PERIOD_NS = 20_000_000


class OtherOdometry(NamedTuple):
    topic: str
    path: Trajectory
    """At the times of recording, since its stamps may be missing or on another clock."""
    covariance: Array | None
    """Of the last position. None if it publishes none."""
    imu_span_ns: tuple[int, int]
    """When the IMU's first and last messages were recorded."""


def read_other_odometry(path: Path, topic: str, imu_topic: str) -> OtherOdometry:
    with Bag(path) as bag:
        imu_topic = bag.find_topic(imu_topic, IMU_TYPES, "imu_topic")
        topic = bag.find_topic(topic, (*POSE_READERS, *MAKER_ODOMETRY), "--compare-topic")
        read = _reader(bag, topic)
        times, poses, last, imu_span_ns = array("q"), array("d"), None, (0, 0)
        for name, received_ns, data in bag.raw_messages([topic, imu_topic]):
            if name == imu_topic:
                imu_span_ns = imu_span_ns[0] or received_ns, received_ns
            elif not times or received_ns // PERIOD_NS != times[-1] // PERIOD_NS:
                try:
                    last = read(data)
                except Exception:  # Damaged bytes raise whatever the decoder trips over.
                    continue
                times.append(received_ns)
                poses.extend((*last.position, *last.orientation_xyzw))
        if last is None:
            raise FocusError(
                f"No message on '{topic}' can be decoded as {bag.topics[topic]}. Republish it as nav_msgs/Odometry."
            )
    rows = np.array(poses).reshape(-1, 7)
    try:
        poses_in_time = Trajectory(np.array(times, dtype=np.int64), rows[:, :3], rows[:, 3:])
        cleaned = clean_trajectory(poses_in_time, lambda row: f"{times[row] * 1e-9:.3f} s")
    except FocusError as error:
        raise FocusError(f"{path}, topic {topic}: {error}") from None
    return OtherOdometry(topic, cleaned, _position_covariance(last), imu_span_ns)


def _reader(bag: Bag, topic: str) -> Callable[[bytes], PoseSample]:
    type_name = bag.topics[topic]
    return POSE_READERS.get(type_name) or MAKER_ODOMETRY[type_name].reader(bag.deserializer(topic))


def _position_covariance(pose: PoseSample) -> Array | None:
    """Zeros and -1 are the usual ways to say that it is unknown."""
    if pose.covariance is None:
        return None
    covariance = np.reshape(pose.covariance, (6, 6))[:3, :3]
    if not math.isfinite(covariance.sum()) or np.linalg.eigvalsh(covariance[:2, :2]).min() <= 0.0:
        return None
    covariance[2, 2] = max(covariance[2, 2], 0.0)
    return covariance
