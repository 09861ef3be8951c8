"""The standard messages that carry an external pose."""

from collections.abc import Callable

from focus_odometry.estimation.adapters.cdr import Cursor
from focus_odometry.estimation.samples import PoseSample


def _pose(cursor: Cursor, stamp_ns: int, has_covariance: bool, child_frame: str = "") -> PoseSample:
    x, y, z, qx, qy, qz, qw = cursor.read("7d")
    covariance = cursor.read("36d") if has_covariance else None
    return PoseSample(stamp_ns, (x, y, z), (qx, qy, qz, qw), covariance, child_frame)


def _pose_stamped(data: bytes) -> PoseSample:
    cursor = Cursor(data)
    return _pose(cursor, cursor.header_stamp_ns(), has_covariance=False)


def _pose_with_covariance_stamped(data: bytes) -> PoseSample:
    cursor = Cursor(data)
    return _pose(cursor, cursor.header_stamp_ns(), has_covariance=True)


def _odometry(data: bytes) -> PoseSample:
    cursor = Cursor(data)
    return _pose(cursor, cursor.header_stamp_ns(), has_covariance=True, child_frame=cursor.string())


POSE_READERS: dict[str, Callable[[bytes], PoseSample]] = {
    "geometry_msgs/msg/PoseStamped": _pose_stamped,
    "geometry_msgs/msg/PoseWithCovarianceStamped": _pose_with_covariance_stamped,
    "nav_msgs/msg/Odometry": _odometry,
}
"""By type. Each takes a message's CDR bytes, and raises one of `DECODING_ERRORS` if they are cut short."""
