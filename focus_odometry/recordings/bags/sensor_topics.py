"""What a bag holds for the odometry: the two sensor topics, and perhaps the URDF."""

from collections.abc import Iterator

from tqdm import tqdm

from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.serialized import CDR_READERS
from focus_odometry.estimation.messages import IMU_TYPES, JOINT_TYPES, imu_sample, joint_sample
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag

DESCRIPTION_TYPES = ("std_msgs/msg/String",)

Received = tuple[ImuSample | JointSample, int]
"""A sample, and when it was recorded in nanoseconds."""


class BagInput:
    def __init__(self, bag: Bag, parameters: Parameters) -> None:
        self._bag = bag
        self.imu_topic = bag.find_topic(parameters.imu_topic, IMU_TYPES, "imu_topic")
        self.joint_topic = bag.find_topic(parameters.joint_states_topic, JOINT_TYPES, "joint_states_topic")
        self.urdf = parameters.read_urdf() if parameters.urdf else _recorded_urdf(bag, parameters)

    def samples(self, progress: str | None = None) -> Iterator[Received]:
        """`progress` labels a progress bar, which shows only on a terminal."""
        topics, imu_topic = (self.imu_topic, self.joint_topic), self.imu_topic
        messages, total = self._bag.messages(topics, CDR_READERS), self._bag.count(topics)
        with tqdm(messages, progress, total, unit=" messages", leave=False, disable=None if progress else True) as bar:
            for topic, received_ns, message in bar:
                if isinstance(message, (ImuSample, JointSample)):
                    yield message, received_ns
                else:
                    yield imu_sample(message) if topic == imu_topic else joint_sample(message), received_ns


def _recorded_urdf(bag: Bag, parameters: Parameters) -> str:
    try:
        topic = bag.find_topic(parameters.robot_description_topic, DESCRIPTION_TYPES, "robot_description_topic")
    except FocusError as error:
        raise FocusError(f"Set urdf to the robot's URDF file, or record the URDF. {error}") from None
    _, _, message = next(bag.messages([topic]))
    return str(message.data)
