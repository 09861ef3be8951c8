"""An episode as an ordinary ROS 2 bag."""

import dataclasses
import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.atomic import atomic_folder
from focus_odometry.recordings.episode import Episode, RobotDescription

GROUND_TRUTH_TOPIC = "/ground_truth"
URDF_NAME = "robot.urdf"
CONFIG_NAME = "config.yaml"
# In the bag's metadata. Only a bag that carries it is ever replaced.
MARK = "focus_odometry_simulation"

_STORE = get_typestore(Stores.ROS2_JAZZY)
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
    with atomic_folder(path, may_replace=_is_episode_bag) as folder:
        writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        for name, label in {MARK: "1", **episode.labels}.items():
            writer.set_custom_data(name, label)
        with writer:
            connections = {}
            for stamp_ns, topic, message in records:
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=_STORE)
                writer.write(connections[topic], stamp_ns, _STORE.serialize_cdr(message, message.__msgtype__))
        _describe_robot(folder, episode.robot, defaults)


def _is_episode_bag(folder: Path) -> bool:
    own_files = {"metadata.yaml", f"{folder.name}.mcap", URDF_NAME, CONFIG_NAME}
    metadata = folder / "metadata.yaml"
    is_marked = metadata.is_file() and MARK.encode() in metadata.read_bytes()
    return is_marked and all(file.name in own_files for file in folder.iterdir())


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
        message = _STORE.types["sensor_msgs/msg/Imu"](
            _header(stamp_ns, episode.robot.imu_frame),
            _geometry("Quaternion", *orientation),
            absent if orientations is None else unknown,
            _geometry("Vector3", *rate),
            unknown,
            _geometry("Vector3", *acceleration),
            unknown,
        )
        yield stamp_ns, topic, message


def _joint_records(episode: Episode, topic: str) -> Iterator[Record]:
    values = map(_single, (episode.joint_positions, episode.joint_velocities, episode.joint_efforts))
    for stamp_ns, *row in zip(episode.joint_stamps_ns.tolist(), *values, strict=True):
        message = _STORE.types["sensor_msgs/msg/JointState"](_header(stamp_ns, ""), list(episode.joint_names), *row)
        yield stamp_ns, topic, message


def _truth_records(episode: Episode) -> Iterator[Record]:
    truth, exact = episode.truth, np.zeros(36)
    velocities_base = Rotation.from_quat(truth.orientations_xyzw).apply(truth.linear_velocities_world, inverse=True)
    values = map(_single, (truth.orientations_xyzw, velocities_base, truth.angular_velocities_base))
    for stamp_ns, position, orientation, linear, angular in zip(
        truth.stamps_ns.tolist(), truth.positions, *values, strict=True
    ):
        pose = _geometry("Pose", _geometry("Point", *position), _geometry("Quaternion", *orientation))
        twist = _geometry("Twist", _geometry("Vector3", *linear), _geometry("Vector3", *angular))
        message = _STORE.types["nav_msgs/msg/Odometry"](
            _header(stamp_ns, "world"),
            episode.robot.base_frame,
            _geometry("PoseWithCovariance", pose, exact),
            _geometry("TwistWithCovariance", twist, exact),
        )
        yield stamp_ns, GROUND_TRUTH_TOPIC, message


def _single(values: Array) -> Array:
    """Rounded to single precision, as most drivers' values are, the bag compresses much better."""
    return np.ascontiguousarray(values.astype(np.float32), dtype=np.float64)


def _geometry(name: str, *fields: Any) -> Any:
    return _STORE.types[f"geometry_msgs/msg/{name}"](*fields)


def _header(stamp_ns: int, frame: str) -> Any:
    stamp = _STORE.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    return _STORE.types["std_msgs/msg/Header"](stamp, frame)
