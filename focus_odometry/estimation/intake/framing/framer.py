"""Cutting two sensor streams of any rate into 50 Hz frames."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD_NS, Frame
from focus_odometry.estimation.intake.framing.imu_sums import ImuIntegrator
from focus_odometry.estimation.samples import ImuSample, JointReading

# About one step: past that, nothing says what the robot did, and no frames are made up.
LONGEST_BRIDGED_GAP_NS = 500_000_000
# Ten seconds at 1 kHz, for a stream that waits for the other one.
BUFFERED_SAMPLES = 10_000
# Differenced joint velocities span at least this, so that fast, coarse encoders do not give spikes.
DIFFERENCE_SPAN_NS = 5_000_000


class Framer:
    """Takes clean samples: SI units, finite, with strictly rising stamps in each stream.

    Frames end on multiples of the period, and come out once both streams have reached that time.
    So they depend neither on when listening began nor on how the streams interleave.
    """

    def __init__(self) -> None:
        self._imu: deque[ImuSample] = deque(maxlen=BUFFERED_SAMPLES)
        self._joints: deque[JointReading] = deque(maxlen=BUFFERED_SAMPLES)
        self._end_ns = 0
        self._last_frame_ns: int | None = None
        self._integrator = ImuIntegrator()

    def add(self, reading: ImuSample | JointReading) -> list[Frame]:
        """The frames that it completes. Its values are kept, not copied."""
        if isinstance(reading, ImuSample):
            self._imu.append(reading)
        else:
            self._joints.append(reading)
        return self._cut() if reading[0] >= self._end_ns else []

    def _cut(self) -> list[Frame]:
        imu, joints, frames = self._imu, self._joints, []
        while imu and joints and imu[-1].stamp_ns >= self._end_ns and joints[-1].stamp_ns >= self._end_ns:
            earliest_ns = self._earliest_end_ns()
            if earliest_ns > self._end_ns:
                self._end_ns = -(-earliest_ns // FRAME_PERIOD_NS) * FRAME_PERIOD_NS
            else:
                frames.append(self._frame())
                self._end_ns += FRAME_PERIOD_NS
        return frames

    def _earliest_end_ns(self) -> int:
        """Drop samples that the next frame does not need, and say when it can end at the earliest."""
        imu, joints, end_ns = self._imu, self._joints, self._end_ns
        while len(imu) > 1 and imu[1].stamp_ns <= end_ns - FRAME_PERIOD_NS:
            imu.popleft()
        while len(joints) > 1 and joints[1].stamp_ns <= end_ns - FRAME_PERIOD_NS:
            joints.popleft()
        earliest_ns = max(imu[0].stamp_ns + FRAME_PERIOD_NS, joints[0].stamp_ns + 1)
        if earliest_ns > end_ns:
            return earliest_ns
        return max(_long_gap_end_ns(imu, end_ns) + FRAME_PERIOD_NS, _long_gap_end_ns(joints, end_ns) + 1)

    def _frame(self) -> Frame:
        end_ns = self._end_ns
        imu = self._integrator.integrate(self._imu, end_ns)

        before = oldest = self._joints[0]
        efforts, ages_ns = [], 0
        for after in self._joints:
            age_ns = end_ns - after.stamp_ns
            if 0 <= age_ns < FRAME_PERIOD_NS and after.efforts is not None:
                efforts.append(after.efforts)
                ages_ns += age_ns
            if age_ns <= 0:
                break
            before, oldest = after, after if age_ns >= DIFFERENCE_SPAN_NS else oldest
        span_ns = after.stamp_ns - before.stamp_ns
        weights = np.array((after.stamp_ns - end_ns, end_ns - before.stamp_ns)) / span_ns
        velocities = _blend(weights, before.velocities, after.velocities)
        if velocities is None:
            velocities = np.subtract(after.positions, oldest.positions) / ((after.stamp_ns - oldest.stamp_ns) * 1e-9)

        joint_efforts = _blend(weights, before.efforts, after.efforts)

        skipped_ns = 0 if self._last_frame_ns is None else end_ns - self._last_frame_ns - FRAME_PERIOD_NS
        self._last_frame_ns = end_ns
        return Frame(
            stamp_ns=end_ns,
            rotation_delta=imu.rotation_delta,
            velocity_delta=imu.velocity_delta,
            position_delta=imu.position_delta,
            angular_velocity=imu.angular_velocity,
            orientation=imu.orientation,
            joint_positions=weights.dot((before.positions, after.positions)),
            joint_velocities=velocities,
            joint_efforts=joint_efforts,
            longest_imu_gap=imu.longest_gap,
            longest_joint_gap=span_ns * 1e-9,
            acceleration_roughness=imu.acceleration_roughness,
            rotation_roughness=imu.rotation_roughness,
            skipped=skipped_ns * 1e-9,
            clipped=imu.clipped,
            mean_efforts=np.add.reduce(efforts) / len(efforts) if efforts else joint_efforts,
            mean_efforts_age=ages_ns * 1e-9 / max(len(efforts), 1),
        )


def _long_gap_end_ns(samples: deque[ImuSample] | deque[JointReading], until_ns: int) -> int:
    """Where a long gap that begins before `until_ns` ends; without one, the first stamp."""
    previous_ns = samples[0].stamp_ns
    for sample in samples:
        if sample[0] - previous_ns > LONGEST_BRIDGED_GAP_NS:
            return sample[0]
        previous_ns = sample[0]
        if previous_ns >= until_ns:
            break
    return samples[0].stamp_ns


def _blend(weights: Array, before: Sequence[float] | None, after: Sequence[float] | None) -> Array | None:
    return None if before is None or after is None else weights.dot((before, after))
