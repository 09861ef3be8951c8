"""A SLAM's poses, made from the ground truth."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.samples import PoseSample
from focus_odometry.recordings.episodes.episode import Truth

# The map is not where the odometry began, and, like one that starts at a LiDAR's first pose, not quite level.
MAP_ROTATION = Rotation.from_euler("ZYX", (2.0, 0.05, -0.03))
MAP_OFFSET = np.array((30.0, -20.0, 1.5))
# The standard deviations of a wild pose's errors, in metres and radians.
WILD_POSITION, WILD_ROTATION = 1.0, 0.3


@dataclass(frozen=True)
class Slam:
    """Times are in seconds, and noises are standard deviations on each axis, in metres and radians."""

    period: float = 0.1
    delay: float = 0.2
    """From the measurement to the arrival."""
    stamp_error: float = 0.0
    """By how much the stamps are late."""
    position_noise: float = 0.01
    rotation_noise: float = math.radians(0.5)
    wild_share: float = 0.01
    absences: tuple[tuple[float, float], ...] = ()
    """The beginning and the end of each, from the start of the truth."""

    def poses(self, truth: Truth, seed: int = 0) -> list[tuple[PoseSample, int]]:
        """Each with its time of arrival. They carry no covariance."""
        rng = np.random.default_rng(seed)
        times = (truth.stamps_ns - truth.stamps_ns[0]) * 1e-9
        # Off the frames' stamps, where the truth allows it.
        rows = np.arange(1, len(times), round(self.period / times[1]))
        for begin, end in self.absences:
            rows = rows[(times[rows] < begin) | (times[rows] >= end)]
        is_wild = rng.random((len(rows), 1)) < self.wild_share
        shifts = rng.normal(size=(len(rows), 3)) * np.where(is_wild, WILD_POSITION, self.position_noise)
        turns = rng.normal(size=(len(rows), 3)) * np.where(is_wild, WILD_ROTATION, self.rotation_noise)
        positions = true_positions(truth, rows) + shifts
        orientations = Rotation.from_rotvec(turns) * MAP_ROTATION * Rotation.from_quat(truth.orientations_xyzw[rows])
        columns = truth.stamps_ns[rows].tolist(), positions.tolist(), orientations.as_quat().tolist()
        late_ns = round(self.stamp_error * 1e9)
        return [
            (PoseSample(stamp_ns + late_ns, tuple(position), tuple(orientation)), stamp_ns + round(self.delay * 1e9))
            for stamp_ns, position, orientation in zip(*columns, strict=True)
        ]


def true_positions(truth: Truth, rows: Array) -> Array:
    """In the map."""
    return np.asarray(MAP_ROTATION.apply(truth.positions[rows]) + MAP_OFFSET)
