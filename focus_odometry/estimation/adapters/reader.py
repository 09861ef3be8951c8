"""One topic's messages as named samples. The node, the bag reader and the library use it."""

import contextlib
import struct
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents, Unusable
from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS
from focus_odometry.estimation.samples import JointSample, Received, Unstamped
from focus_odometry.parameters import OPTIONAL_JOINT, OTHER_JOINTS

UNDECODABLE, UNUSABLE = "cannot be decoded", "unusable"
# So many messages dropped in a row are no accident.
MOST_DROPPED_IN_A_ROW = 25
# The first message is not enough: in one of zeros, two fields can change places unseen.
MESSAGES_BETWEEN_COMPARISONS = 100


class TopicReader:
    def __init__(
        self,
        topic: str,
        adapter: Adapter,
        joint_names: Sequence[str],
        imu: bool,
        joints: bool,
        deserialize: Callable[[bytes], Any] | None = None,
    ) -> None:
        """`imu` and `joints` say which parts are wanted. `deserialize` goes by the bag's or package's definition."""
        self.topic, self.adapter, self._wants_imu, self._wants_joints = topic, adapter, imu, joints
        self._decode = _HeldToDefinition(adapter, deserialize) if adapter.is_layout_assumed and deserialize else None
        self.dropped: Counter[str] = Counter()
        self.refusals: dict[str, str] = {}
        """For each cause in `dropped`, what is wrong and what mends it."""
        self.refusal: str | None = None
        """Why all recent messages were dropped, if they were."""
        self._dropped_in_a_row, self._aligns_at_end = 0, OTHER_JOINTS in joint_names[:1]
        names = joint_names[self._aligns_at_end :]
        self._all_names = tuple(name.removesuffix(OPTIONAL_JOINT) for name in names)
        self._names = tuple(name for name in names if not name.endswith(OPTIONAL_JOINT))

    def read(self, message: Any, received_ns: int, is_object: bool = False) -> list[Received]:
        """Takes CDR bytes, or the message's object. Bad bytes never raise."""
        try:
            sample = self.adapter.convert(message) if is_object else (self._decode or self.adapter.decode)(message)
            if isinstance(sample, Unstamped):
                joints = self._named(sample.joints) if self._wants_joints and sample.joints else None
                sample = Unstamped(sample.imu if self._wants_imu else None, joints, sample.tick)
            elif isinstance(sample, JointSample) and not any(sample.names) and sample.positions:
                sample = self._named(sample)
        except DECODING_ERRORS:
            cure = "Its layout is not the one that this release knows: republish it as a standard message."
            return self._drop(UNDECODABLE, f"cannot be decoded as {self.adapter.type_name}. {cure}")
        except Unusable as error:
            return self._drop(UNUSABLE, str(error))
        self._dropped_in_a_row, self.refusal = 0, None
        return [(sample, received_ns)]

    def _named(self, joints: JointSample) -> JointSample:
        stamp_ns, _, positions, velocities, efforts = joints
        count = len(positions)
        names = self._all_names if count >= len(self._all_names) else self._names
        if not (wanted := len(names)):
            raise Unusable(
                "gives its joints without names. Choose your robot's configuration, such as unitree_g1, or set "
                "joint_names to the URDF's names in the order of the message."
            )
        if count < wanted:
            cure = "Choose your robot's configuration, or correct joint_names."
            raise Unusable(f"has {count} joints, but joint_names has {wanted}. {cure}")
        part = slice(count - wanted, count) if self._aligns_at_end else slice(wanted)
        return JointSample(stamp_ns, names, positions[part], velocities[part], efforts[part])

    def _drop(self, cause: str, reason: str) -> list[Received]:
        self.dropped[cause] += 1
        self._dropped_in_a_row += 1
        self.refusals[cause] = f"'{self.topic}' {reason}"
        self.refusal = self.refusals[cause] if self._dropped_in_a_row > MOST_DROPPED_IN_A_ROW else None
        return []


class _HeldToDefinition:
    """Uses the quick decoder of an assumed layout for as long as it gives what the definition does."""

    def __init__(self, adapter: Adapter, deserialize: Callable[[bytes], Any]) -> None:
        self._adapter, self._deserialize, self._trusted = adapter, deserialize, 0

    def __call__(self, data: bytes) -> Contents:
        quick, self._trusted = None, self._trusted - 1
        with contextlib.suppress(*DECODING_ERRORS):
            quick = self._adapter.decode(data)
        if quick and self._trusted > 0:
            return quick
        try:
            defined = self._adapter.convert(self._deserialize(data))
        except Exception as error:  # Each library has its own errors for damaged bytes.
            raise struct.error(error) from None
        self._trusted = MESSAGES_BETWEEN_COMPARISONS * (quick == defined)
        return defined
