"""What a bag holds for the odometry: the two sensor topics, and perhaps the URDF."""

from collections.abc import Iterator
from typing import cast

from tqdm import tqdm

from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS
from focus_odometry.estimation.adapters.poses import POSE_READERS
from focus_odometry.estimation.adapters.reader import UNDECODABLE, UNUSABLE, TopicReader
from focus_odometry.estimation.adapters.registry import ADAPTERS, IMU_TYPES, JOINT_TYPES
from focus_odometry.estimation.samples import Received, ReceivedOrPose
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag

DESCRIPTION_TYPES = ("std_msgs/msg/String",)


class BagInput:
    def __init__(self, bag: Bag, parameters: Parameters) -> None:
        self._bag, self._joint_names, self._pose_topic = bag, parameters.joint_names, parameters.pose_topic
        self.imu_topic = bag.find_topic(parameters.imu_topic, IMU_TYPES, "imu_topic")
        self.joint_topic = bag.find_topic(parameters.joint_states_topic, JOINT_TYPES, "joint_states_topic")
        self.urdf = parameters.read_urdf() if parameters.urdf else _recorded_urdf(bag, parameters)

    def samples(self, progress: str | None = None) -> Iterator[Received]:
        """`progress` labels a progress bar, which shows only on a terminal."""
        return cast(Iterator[Received], self._read(progress, []))

    def samples_and_poses(self, progress: str | None = None) -> Iterator[ReceivedOrPose]:
        """With those of `pose_topic`, if that is set."""
        topic = self._pose_topic
        return self._read(progress, [self._bag.find_topic(topic, POSE_READERS, "pose_topic")] if topic else [])

    def _read(self, progress: str | None, pose_topics: list[str]) -> Iterator[ReceivedOrPose]:
        bag = self._bag
        readers = {topic: self._reader(topic) for topic in (self.imu_topic, self.joint_topic)}
        messages, total = bag.raw_messages([*readers, *pose_topics]), bag.count([*readers, *pose_topics])
        with tqdm(messages, progress, total, unit=" messages", leave=False, disable=None if progress else True) as bar:
            for topic, received_ns, data in bar:
                if topic in readers:
                    yield from readers[topic].read(data, received_ns)
                    continue
                try:
                    yield POSE_READERS[bag.topics[topic]](data), received_ns
                except DECODING_ERRORS:
                    bag.warn(f"Damaged messages on '{topic}' were skipped.")
        for topic, reader in readers.items():
            if 2 * reader.dropped.total() > bag.count([topic]):
                raise FocusError(reader.refusals[reader.dropped.most_common(1)[0][0]])
            if count := reader.dropped[UNDECODABLE]:
                bag.warn(f"{count} damaged message(s) on '{topic}' were skipped.")
            if count := reader.dropped[UNUSABLE]:
                bag.warn(f"{count} message(s) were skipped, in which {reader.refusals[UNUSABLE]}")

    def _reader(self, topic: str) -> TopicReader:
        adapter = ADAPTERS[self._bag.topics[topic]]
        deserialize = self._bag.deserializer(topic) if adapter.is_layout_assumed else None
        wanted = topic == self.imu_topic, topic == self.joint_topic
        return TopicReader(topic, adapter, self._joint_names, *wanted, deserialize)


def _recorded_urdf(bag: Bag, parameters: Parameters) -> str:
    try:
        topic = bag.find_topic(parameters.robot_description_topic, DESCRIPTION_TYPES, "robot_description_topic")
    except FocusError as error:
        raise FocusError(f"Set urdf to the robot's URDF file, or record the URDF. {error}") from None
    _, _, message = next(bag.messages([topic]))
    return str(message.data)
