"""An episode as an ordinary ROS 2 bag."""

import dataclasses
import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.writing import STORE, geometry, header, new_bag
from focus_odometry.recordings.episodes.episode import Episode, RobotDescription

GROUND_TRUTH_TOPIC = "/ground_truth"
URDF_NAME = "robot.urdf"
CONFIG_NAME = "config.yaml"
# In the bag's metadata. Only a bag that carries it is ever replaced.
MARK = "focus_odometry_simulation"

Record = tuple[int, str, Any]


def write_episode_bag(path: Path, episode: Episode) -> None:
    """A folder with one mcap file, on the default topics, and the truth on `GROUND_TRUTH_TOPIC`.

    For any robot but the shipped one the folder also gets its URDF and a parameter file.
    """
    defaults = Parameters()
    records = heapq.merge(
        _imu_records(episode, defaults.imu_topic),
        _joint_records(episode, defaults.joint_states_topic),
        _truth_records(episode),
        key=lambda record: record[0],
    )
    with new_bag(path, MARK, episode.labels, (URDF_NAME, CONFIG_NAME)) as (folder, write):
        for record in records:
            write(*record)
        _describe_robot(folder, episode.robot, defaults)


def _describe_robot(folder: Path, robot: RobotDescription, defaults: Parameters) -> None:
    frames = {name: value for name, value in dataclasses.asdict(robot).items() if name != "urdf"}
    if robot.urdf == defaults.read_urdf() and all(getattr(defaults, name) == frames[name] for name in frames):
        return
    (folder / URDF_NAME).write_text(robot.urdf, encoding="utf-8")
    config = {"/**": {"ros__parameters": {"urdf": URDF_NAME, **frames}}}
    (folder / CONFIG_NAME).write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")


def _imu_records(episode: Episode, topic: str) -> Iterator[Record]:
    unknown, absent = np.zeros(9), np.array([-1.0, *np.zeros(8)])
    orientations = episode.imu_orientations_xyzw
    rows = zip(
        episode.imu_stamps_ns.tolist(),
        _single(np.zeros((len(episode.imu_stamps_ns), 4)) if orientations is None else orientations),
        _single(episode.imu_angular_velocities),
        _single(episode.imu_accelerations),
        strict=True,
    )
    for stamp_ns, orientation, rate, acceleration in rows:
        message = STORE.types["sensor_msgs/msg/Imu"](
            header(stamp_ns, episode.robot.imu_frame),
            geometry("Quaternion", *orientation),
            absent if orientations is None else unknown,
            geometry("Vector3", *rate),
            unknown,
            geometry("Vector3", *acceleration),
            unknown,
        )
        yield stamp_ns, topic, message


def _joint_records(episode: Episode, topic: str) -> Iterator[Record]:
    values = map(_single, (episode.joint_positions, episode.joint_velocities, episode.joint_efforts))
    for stamp_ns, *row in zip(episode.joint_stamps_ns.tolist(), *values, strict=True):
        message = STORE.types["sensor_msgs/msg/JointState"](header(stamp_ns, ""), list(episode.joint_names), *row)
        yield stamp_ns, topic, message


def _truth_records(episode: Episode) -> Iterator[Record]:
    truth, exact = episode.truth, np.zeros(36)
    velocities_base = Rotation.from_quat(truth.orientations_xyzw).apply(truth.linear_velocities_world, inverse=True)
    values = map(_single, (truth.orientations_xyzw, velocities_base, truth.angular_velocities_base))
    for stamp_ns, position, orientation, linear, angular in zip(
        truth.stamps_ns.tolist(), truth.positions, *values, strict=True
    ):
        pose = geometry("Pose", geometry("Point", *position), geometry("Quaternion", *orientation))
        twist = geometry("Twist", geometry("Vector3", *linear), geometry("Vector3", *angular))
        message = STORE.types["nav_msgs/msg/Odometry"](
            header(stamp_ns, "world"),
            episode.robot.base_frame,
            geometry("PoseWithCovariance", pose, exact),
            geometry("TwistWithCovariance", twist, exact),
        )
        yield stamp_ns, GROUND_TRUTH_TOPIC, message


def _single(values: Array) -> Array:
    """Rounded to single precision, as most drivers' values are, the bag compresses much better."""
    return np.ascontiguousarray(values.astype(np.float32), dtype=np.float64)
