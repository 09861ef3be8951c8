"""What the product knows of one message type."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from focus_odometry.estimation.samples import ImuSample, JointSample, Unstamped

Contents = ImuSample | JointSample | Unstamped
"""What one message holds. Joints that are known only by their index have no names."""
IMU, JOINTS = ("imu",), ("joints",)


class Unusable(Exception):
    """The message is sound, but must not be used. The text follows the topic's name in a sentence."""


class Adapter(NamedTuple):
    type_name: str
    gives: tuple[str, ...]
    decode: Callable[[bytes], Contents]
    """From CDR. Raises one of `cdr.DECODING_ERRORS`, or `Unusable`."""
    convert: Callable[[Any], Contents]
    """From the message's object. Raises `Unusable`."""
    marks: tuple[str, ...]
    """Fields that tell such an object from all others, whichever library made it."""
    provider: str = "its workspace"
    """What to source so that a node can subscribe to it."""
    has_stamps: bool = True
    is_layout_assumed: bool = False
    """If so, `decode` is held to the type's definition where there is one, through `convert`."""


def motors_of(motors: Sequence[Any]) -> JointSample:
    """Unitree and Booster call a motor's fields alike."""
    return JointSample(0, (), *(tuple(getattr(each, name) for each in motors) for name in ("q", "dq", "tau_est")))
