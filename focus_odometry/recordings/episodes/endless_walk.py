"""The bundled walk at any rates and of any length, for timing. It needs no simulator.

It runs forwards, then backwards, and so on. Reversing time keeps accelerations and negates velocities,
so the two streams agree throughout.
"""

import itertools
import time
from collections.abc import Iterator

import numpy as np
from scipy.interpolate import interp1d

from focus_odometry.arrays import Array
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.demo_samples import demo_samples
from focus_odometry.recordings.episodes.episode import Episode, RobotDescription, Truth

SECOND_NS = 1_000_000_000


class EndlessWalk:
    def __init__(self, imu_rate: int, joint_rate: int) -> None:
        samples = demo_samples()
        self._imu = [sample for sample in samples if isinstance(sample, ImuSample)]
        self._joints = [sample for sample in samples if isinstance(sample, JointSample)]
        self._imu_period_ns, self._joint_period_ns = SECOND_NS // imu_rate, SECOND_NS // joint_rate
        self._first_ns = max(self._imu[0].stamp_ns, self._joints[0].stamp_ns)
        last_ns = min(self._imu[-1].stamp_ns, self._joints[-1].stamp_ns)
        self.pass_ns = (last_ns - self._first_ns) // SECOND_NS * SECOND_NS

    def episode(self, seconds: float, start_ns: int = 0) -> Episode:
        """It has no ground truth but its first instant."""
        imu_ns, joint_ns = (
            np.arange(0, round(seconds * SECOND_NS), period) for period in (self._imu_period_ns, self._joint_period_ns)
        )
        orientations = np.array([sample.orientation_xyzw for sample in self._imu])
        # A quaternion and its opposite are the same turn, but must not be averaged.
        orientations[1:] *= np.cumprod(np.sign(np.sum(orientations[1:] * orientations[:-1], axis=1)))[:, None]
        imu_stamps, accelerations, angular_velocities, _ = zip(*self._imu, strict=True)
        joint_stamps, names, positions, velocities, efforts = zip(*self._joints, strict=True)
        a3, zero = Parameters(), np.zeros((1, 3))
        return Episode(
            RobotDescription(a3.read_urdf(), a3.base_frame, a3.imu_frame, a3.left_foot_frame, a3.right_foot_frame),
            {"motion": "walking"},
            Truth(np.array([start_ns]), zero, np.eye(4)[3:], zero, zero, *[np.zeros(0)] * 3),
            start_ns + imu_ns,
            self._at(imu_ns, imu_stamps, accelerations),
            self._at(imu_ns, imu_stamps, angular_velocities) * self._direction(imu_ns),
            self._at(imu_ns, imu_stamps, orientations),
            tuple(names[0]),
            start_ns + joint_ns,
            self._at(joint_ns, joint_stamps, positions),
            self._at(joint_ns, joint_stamps, velocities) * self._direction(joint_ns),
            self._at(joint_ns, joint_stamps, efforts),
        )

    def from_now(self) -> Iterator[ImuSample | JointSample]:
        """For ever, stamped by the system clock. A restarted caller finds that the robot has walked on."""
        round_ns = 2 * self.pass_ns
        one_round = list(self.episode(round_ns / SECOND_NS).samples())
        now_ns = time.time_ns()
        for start_ns in itertools.count(now_ns // round_ns * round_ns, round_ns):
            for sample in one_round:
                if start_ns + sample.stamp_ns >= now_ns:
                    yield sample._replace(stamp_ns=start_ns + sample.stamp_ns)

    def _at(self, times_ns: Array, stamps_ns: tuple[int, ...], values: Array | tuple[Array, ...]) -> Array:
        within_pass_ns = self.pass_ns - np.abs(times_ns % (2 * self.pass_ns) - self.pass_ns)
        return np.asarray(interp1d(np.array(stamps_ns) - self._first_ns, values, axis=0)(within_pass_ns))

    def _direction(self, times_ns: Array) -> Array:
        return np.where(times_ns % (2 * self.pass_ns) < self.pass_ns, 1.0, -1.0)[:, None]
