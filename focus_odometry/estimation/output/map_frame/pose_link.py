"""Where the link that the external pose is of lies, seen from the base."""

import bisect
import math
from collections import deque
from operator import itemgetter

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.chain import build_chain
from focus_odometry.estimation.kinematics.urdf import Urdf
from focus_odometry.estimation.samples import JointSample

# Readings are kept at 200 Hz at most, and for as long as a pose may wait for held frames.
SHORTEST_STEP_NS = 4_500_000
KEPT_READINGS = 1500
# A reading further than this from the pose's stamp says nothing of it.
FURTHEST_READING_NS = 150_000_000


class PoseLink:
    """A LiDAR is often behind waist and neck joints that the odometry has no use for, so it reads those itself."""

    def __init__(self, urdf: Urdf, base_frame: str, pose_frame: str, radians_per_unit: float) -> None:
        base, link = urdf.link(base_frame, "base_frame"), urdf.link(pose_frame, "pose_frame")
        self._model, chain = build_chain(urdf, base.body, base.placement, [(link.body, link.placement)])
        self._data = self._model.createData()
        self._joints = [
            (urdf.joint_names[leader], factor, offset) for leader, factor, offset in map(urdf.leader, chain)
        ]
        """For each of the chain's: the joint that is published, and the factor and the offset of a <mimic>."""
        self._readings: dict[str, deque[tuple[int, float]]] = {
            name: deque(maxlen=KEPT_READINGS) for name, _, _ in self._joints
        }
        self._radians_per_unit = radians_per_unit

    @property
    def has_joints(self) -> bool:
        return bool(self._joints)

    def add_joints(self, sample: JointSample) -> None:
        """Its stamp must be on the IMU's clock."""
        for name, position in zip(sample.names, sample.positions, strict=False):
            readings = self._readings.get(name)
            if readings is None or not math.isfinite(position):
                continue
            # After a wild stamp or a jump back in time, the later readings are the wrong ones.
            while readings and readings[-1][0] > sample.stamp_ns:
                readings.pop()
            if not readings or sample.stamp_ns - readings[-1][0] >= SHORTEST_STEP_NS:
                readings.append((sample.stamp_ns, position * self._radians_per_unit))

    def missing_joints(self, stamp_ns: int) -> list[str]:
        """Those that have not been read since that time."""
        since_ns = stamp_ns - FURTHEST_READING_NS
        return [name for name, readings in self._readings.items() if not readings or readings[-1][0] < since_ns]

    def placement(self, stamp_ns: int) -> tuple[Array, Array] | None:
        """The link's position and rotation in the base frame. None if a joint was not read at that time."""
        coordinates = []
        for name, factor, offset in self._joints:
            if (angle := _angle(self._readings[name], stamp_ns)) is None:
                return None
            coordinates.append(factor * angle + offset)
        pin.framesForwardKinematics(self._model, self._data, np.array(coordinates, dtype=float))
        placement = self._data.oMf[1].homogeneous
        return placement[:3, 3], placement[:3, :3]


def _angle(readings: deque[tuple[int, float]], stamp_ns: int) -> float | None:
    if not readings:
        return None
    index = bisect.bisect_left(readings, stamp_ns, key=itemgetter(0))
    (before_ns, before), (after_ns, after) = readings[max(index - 1, 0)], readings[min(index, len(readings) - 1)]
    if max(abs(stamp_ns - before_ns), abs(after_ns - stamp_ns)) > FURTHEST_READING_NS:
        return None
    return before + (after - before) * (stamp_ns - before_ns) / max(after_ns - before_ns, 1)
