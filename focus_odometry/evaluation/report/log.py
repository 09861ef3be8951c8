"""A run's estimates, kept on disk so that a long bag takes no more memory than a short one."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# Each is a field of `Calibration`, its row, a label, and the factor to the label's unit.
LEARNT = (
    ("stride_errors", 0, "stride length (%)", 100.0),
    ("joint_lag", 0, "joint lag (ms)", 1e3),
    ("imu_tilt", 1, "IMU pitch on its mount (°)", math.degrees(1.0)),
    ("gyro_bias", 2, "gyro bias, z (°/s)", math.degrees(1.0)),
)
RECORD = np.dtype(
    [
        ("stamp_ns", np.int64),
        ("position", float, 3),
        ("orientation_xyzw", float, 4),
        ("velocity_base", float, 3),
        ("horizontal_deviation", float),
        ("foot_weights", float, 2),
        ("foot_heights", float, 2),
        ("leg_joint_speeds", float, 2),
        ("heading_deviation", float),
        ("next_metre_error", float),
        ("learnt", float, (len(LEARNT), 2)),
    ]
)
UNKNOWN = np.full(3, math.nan)
# A plot is no wider than this many points.
MOST_PLOTTED = 3000
# Several steps, each still wide enough to read.
CLOSE_UP_NS = 6_000_000_000
# The rate of the estimates is told from so many.
FIRST_RECORDS = 100


@dataclass(frozen=True)
class Digest:
    """What the plots need, as arrays of `RECORD`."""

    overview: Array
    """Evenly spaced records of the whole run, and its last."""
    close_up: Array
    """Every record of the stretch in which the legs moved most."""
    path_length: float


class EstimateLog:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self.count = 0
        self._calibration: Calibration | None = None
        self._learnt = [(math.nan, math.nan)] * len(LEARNT)

    def add(self, estimate: Estimate) -> None:
        if (learnt := estimate.calibration) is not self._calibration and learnt:
            self._calibration = learnt
            self._learnt = [
                (
                    factor * np.ravel(getattr(learnt, name))[row],
                    factor * np.ravel(learnt.sigmas.get(name, UNKNOWN))[row],
                )
                for name, row, _, factor in LEARNT
            ]
        # The deviations of unchecked steps would dwarf all others.
        shown = math.nan if estimate.is_unchecked else 1.0
        record = (
            estimate.stamp_ns,
            estimate.position,
            estimate.orientation_xyzw,
            estimate.linear_velocity_base,
            shown * math.sqrt(estimate.pose_covariance[0, 0] + estimate.pose_covariance[1, 1]),
            estimate.foot_weights,
            estimate.foot_positions[:, 2],
            estimate.leg_joint_speeds,
            shown * math.sqrt(estimate.pose_covariance[5, 5]),
            estimate.expected_error.next_metre if estimate.expected_error else math.nan,
            self._learnt,
        )
        self._file.write(np.array(record, RECORD).tobytes())
        self.count += 1

    def close(self) -> None:
        self._file.close()

    def digest(self) -> Digest:
        stride = math.ceil(self.count / MOST_PLOTTED)
        kept, close_up, most_motion, path_length = [], np.empty(0, RECORD), -1.0, 0.0
        last = np.empty(0, RECORD)
        seen = 0
        for block in self._blocks():
            kept.append(block[-seen % stride :: stride].copy())
            seen += len(block)
            steps = np.diff(np.concatenate([last, block])["position"][:, :2], axis=0)
            path_length += float(np.linalg.norm(steps, axis=1).sum())
            if (motion := float(block["leg_joint_speeds"].sum())) > most_motion:
                close_up, most_motion = block, motion
            last = block[-1:]
        return Digest(np.concatenate([*kept, last] if (self.count - 1) % stride else kept), close_up, path_length)

    def trajectory(self) -> Trajectory:
        fields = ("stamp_ns", "position", "orientation_xyzw")
        return Trajectory(*(np.concatenate([block[name].copy() for block in self._blocks()]) for name in fields))

    def _blocks(self) -> Iterator[Array]:
        """Each is as long as the close-up."""
        self._file.seek(0)
        steps_ns = np.diff(np.frombuffer(self._file.read(FIRST_RECORDS * RECORD.itemsize), RECORD)["stamp_ns"])
        size = math.ceil(CLOSE_UP_NS / np.median(steps_ns)) if len(steps_ns) else 1
        self._file.seek(0)
        while data := self._file.read(size * RECORD.itemsize):
            yield np.frombuffer(data, RECORD)
