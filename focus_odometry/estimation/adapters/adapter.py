"""What the product knows of one message type."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from focus_odometry.estimation.samples import ImuSample, JointSample


class Contents(NamedTuple):
    """What one message holds. Without stamps, `stamp_ns` is zero. Without names, `names` is empty."""

    imu: ImuSample | None
    joints: JointSample | None
    counter: int | None = None
    """A uint32 that rises with time, in any unit."""


class Unusable(Exception):
    """The message is sound, but must not be used. The text follows the topic's name in a sentence."""


class Adapter(NamedTuple):
    type_name: str
    decode: Callable[[bytes], Contents]
    """From CDR. Raises one of `cdr.DECODING_ERRORS`, or `Unusable`."""
    convert: Callable[[Any], Contents]
    """From the message's object. Raises `Unusable`."""
    marks: tuple[str, ...]
    """Fields that tell such an object from all others, whichever library made it."""
    gives_imu: bool = False
    gives_joints: bool = False
    has_stamps: bool = True
    has_names: bool = True
    """False if the joints are known only by their index, so that `joint_names` is needed."""
    provider: str = "its workspace"
    """What to source so that a node can subscribe to it."""
    is_layout_assumed: bool = False
    """If so, `decode` is held to the type's definition where there is one, through `convert`."""


def motors_of(motors: Sequence[Any]) -> JointSample:
    """Unitree and Booster call a motor's fields alike."""
    return JointSample(
        0, (), [each.q for each in motors], [each.dq for each in motors], [each.tau_est for each in motors]
    )
