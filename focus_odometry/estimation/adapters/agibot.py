"""AgiBot's arrays of joints: the A3's joint_msgs/JointState and the X2's aimdk_msgs/JointStateArray."""

from functools import partial
from typing import Any

from focus_odometry.estimation.adapters.adapter import JOINTS, Adapter
from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS, Cursor, Found, JointDecoder
from focus_odometry.estimation.adapters.standard import header_stamp_ns
from focus_odometry.estimation.samples import JointSample


def _walk(cursor: Cursor, before: int, after: int) -> Found:
    """Each joint has a name, then `before` bytes, a position, a velocity, an effort and `after` bytes."""
    names, starts = [], []
    for _ in range(cursor.uint32()):
        names.append(cursor.string())
        cursor.skip(before, 4)
        starts.append(cursor.skip(24 + after))
    cursor.end()
    return names, [[start + 8 * index for start in starts] for index in range(3)]


def _walk_x2(cursor: Cursor) -> Found:
    """A joint ends in a uint16 error code or, by release, in three uint8. The next name is aligned alike after both."""
    # The header goes on with a sequence number and meas_stamp. The IMU's messages have no such second stamp to match.
    cursor.skip(12, 4)
    # Then comes the joints' error state, which releases of AimDK before 0.9 lack.
    shape, state = cursor.shape.copy(), cursor.skip(1, 1)
    try:
        return _walk(cursor, 0, 2)
    except DECODING_ERRORS:
        cursor.shape, cursor.offset = shape, state
        if not (found := _walk(cursor, 0, 2))[0]:  # That was the state after all.
            raise
        return found


def joints_of(message: Any) -> JointSample:
    fields = ("name", "position", "velocity", "effort")
    return JointSample(
        header_stamp_ns(message), *(tuple(getattr(each, name) for each in message.joints) for name in fields)
    )


_adapter = partial(Adapter, gives=JOINTS, convert=joints_of, marks=("joints",), is_layout_assumed=True)
ADAPTERS = (
    # After its name, an A3's joint has a sequence number.
    _adapter("joint_msgs/msg/JointState", decode=JointDecoder(partial(_walk, before=4, after=0))),
    _adapter(
        "aimdk_msgs/msg/JointStateArray", decode=JointDecoder(_walk_x2), provider="the workspace of AgiBot's AimDK"
    ),
)
