"""One topic's messages as named samples. The node, the bag reader and the library use it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents, Unusable
from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS
from focus_odometry.estimation.adapters.defined import Deserialize, HeldToDefinition
from focus_odometry.estimation.samples import JointSample, Received, Unstamped
from focus_odometry.parameters import OPTIONAL_JOINT, OTHER_JOINTS

UNDECODABLE = "cannot be decoded"
UNUSABLE = "unusable"
# So many messages dropped in a row are no accident.
MOST_DROPPED_IN_A_ROW = 25


class TopicReader:
    def __init__(
        self,
        topic: str,
        adapter: Adapter,
        joint_names: Sequence[str],
        imu: bool,
        joints: bool,
        deserialize: Deserialize | None = None,
    ) -> None:
        """`imu` and `joints` say which of the message's parts are wanted."""
        self.topic, self.adapter = topic, adapter
        self._decode = adapter.decode
        if adapter.is_layout_assumed and deserialize:
            self._decode = HeldToDefinition(adapter, deserialize)
        self.dropped: Counter[str] = Counter()
        self._dropped_in_a_row = 0
        self.refusals: dict[str, str] = {}
        """For each cause in `dropped`, what is wrong and what mends it."""
        self.last_cause = ""
        self._wants_imu, self._wants_joints = imu, joints
        self._aligns_at_end = OTHER_JOINTS in joint_names[:1]
        names = joint_names[self._aligns_at_end :]
        self._all_names = tuple(name.removesuffix(OPTIONAL_JOINT) for name in names)
        self._names = tuple(name for name in names if not name.endswith(OPTIONAL_JOINT))

    def read(self, data: bytes, received_ns: int) -> list[Received]:
        """Never raises."""
        return self._read(self._decode, data, received_ns)

    def read_object(self, message: Any, received_ns: int) -> list[Received]:
        return self._read(self.adapter.convert, message, received_ns)

    @property
    def refusal(self) -> str | None:
        """Why all recent messages were dropped, if they were."""
        return self.refusals[self.last_cause] if self._dropped_in_a_row > MOST_DROPPED_IN_A_ROW else None

    def _read(self, decode: Callable[[Any], Contents], message: Any, received_ns: int) -> list[Received]:
        try:
            imu, joints, counter = decode(message)
            if joints is None or not self._wants_joints:
                joints = None
            elif not any(joints.names) and joints.positions:
                joints = self._named(joints)
        except DECODING_ERRORS:
            cure = "Its layout is not the one that this release knows: republish it as a standard message."
            return self._drop(UNDECODABLE, f"cannot be decoded as {self.adapter.type_name}. {cure}")
        except Unusable as error:
            return self._drop(UNUSABLE, str(error))
        self._dropped_in_a_row = 0
        if not self._wants_imu:
            imu = None
        if not self.adapter.has_stamps:
            return [(Unstamped(imu, joints, counter), received_ns)]
        return [(sample, received_ns) for sample in (imu, joints) if sample]

    def _named(self, joints: JointSample) -> JointSample:
        count = len(joints.positions)
        names = self._all_names if count >= len(self._all_names) else self._names
        if not (wanted := len(names)):
            raise Unusable(
                "gives its joints without names. Choose your robot's configuration, such as unitree_g1, or set "
                "joint_names to the URDF's names in the order of the message."
            )
        if count < wanted:
            raise Unusable(
                f"has {count} joints, but joint_names has {wanted}. "
                "Choose your robot's configuration, or mend joint_names."
            )
        part = slice(count - wanted, count) if self._aligns_at_end else slice(wanted)
        stamp_ns, _, positions, velocities, efforts = joints
        return JointSample(stamp_ns, names, positions[part], velocities[part], efforts[part])

    def _drop(self, cause: str, reason: str) -> list[Received]:
        self.dropped[cause] += 1
        self._dropped_in_a_row += 1
        self.refusals[cause], self.last_cause = f"'{self.topic}' {reason}", cause
        return []
