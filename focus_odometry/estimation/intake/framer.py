"""Cutting two sensor streams of any rate into 50 Hz frames."""

from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD_NS, Frame
from focus_odometry.estimation.intake.clean import Clipping
from focus_odometry.estimation.intake.readings import LONGEST_GAP_NS, MOST_WAITING
from focus_odometry.estimation.preintegration import FrameIntegrator, FrameSum
from focus_odometry.estimation.samples import ImuSample, JointReading

# Differenced joint velocities span at least this, so that fast, coarse encoders do not give spikes.
DIFFERENCE_SPAN_NS = 5_000_000
# No IMU's range ends below 1.5 g or 2 rad/s.
SMALLEST_RANGES = (15.0, 2.0)
# So many frames wait for their joints.
MOST_SUMS = 500


class Framer:
    """Takes clean readings: SI units, finite, with strictly rising stamps in each stream.

    Frames end on multiples of the period, and come out once both streams have reached that time.
    So they depend neither on when listening began nor on how the streams interleave.
    """

    def __init__(self) -> None:
        self._block: list[ImuSample] = []
        self._sums: deque[tuple[FrameSum, tuple[bool, bool]]] = deque()
        self._joints: deque[JointReading] = deque(maxlen=MOST_WAITING)
        self._end_ns = self._turned_ns = 0
        self._last_frame_ns: int | None = None
        self._turn: Array | None = None
        """The gyro's sum over the `_turned_ns` since the last frame."""
        self._integrator = FrameIntegrator()
        self._accelerometer, self._gyro = map(Clipping, SMALLEST_RANGES)

    @property
    def due_ns(self) -> int:
        """The end of the next frame."""
        return self._sums[0][0].stamp_ns if self._sums else self._end_ns

    def add(self, imu: list[ImuSample], new_joints: list[JointReading], joints_ahead_ns: int = 0) -> list[Frame]:
        """The frames that these complete. Each takes the joints from `joints_ahead_ns` after its end."""
        self._sum(imu)
        sums, joints, frames = self._sums, self._joints, []
        joints += new_joints
        while sums and (len(sums) > MOST_SUMS or (joints and joints[-1][0] >= sums[0][0][0] + joints_ahead_ns)):
            summed, clipped = sums.popleft()
            if frame := self._frame(summed, clipped, summed.stamp_ns + joints_ahead_ns):
                frames.append(frame)
                self._last_frame_ns, self._turn, self._turned_ns = frame.stamp_ns, None, 0
            else:
                self._turn = summed.rotation_delta if self._turn is None else self._turn @ summed.rotation_delta
                self._turned_ns += FRAME_PERIOD_NS
        return frames

    def _sum(self, samples: list[ImuSample]) -> None:
        block = self._block
        for sample in samples:
            if not block or sample[0] - block[-1][0] > LONGEST_GAP_NS or sample[0] <= self._end_ns - FRAME_PERIOD_NS:
                self._end_ns = sample[0] + -sample[0] % FRAME_PERIOD_NS + FRAME_PERIOD_NS
                block.clear()
            block.append(sample)
            while sample[0] >= self._end_ns:
                _, forces, rates, _ = zip(*block, strict=True)
                clipped = self._accelerometer.clips(forces), self._gyro.clips(rates)
                self._sums.append((self._integrator.integrate(block, self._end_ns), clipped))
                del block[: -1 if sample[0] == self._end_ns else -2]
                self._end_ns += FRAME_PERIOD_NS

    def _frame(self, summed: FrameSum, clipped: tuple[bool, bool], end_ns: int) -> Frame | None:
        """None if the joints are missing at `end_ns`."""
        joints = self._joints
        while len(joints) > 1 and joints[1][0] <= end_ns - FRAME_PERIOD_NS:
            joints.popleft()
        if not joints or not joints[0][0] < end_ns <= joints[-1][0]:
            return None
        before = oldest = joints[0]
        efforts, ages_ns = [], 0
        for after in joints:
            age_ns = end_ns - after[0]
            if 0 <= age_ns < FRAME_PERIOD_NS and after.efforts:
                efforts.append(after.efforts)
                ages_ns += age_ns
            if age_ns <= 0:
                break
            is_after_a_gap = after[0] - before[0] > LONGEST_GAP_NS
            before, oldest = after, after if age_ns >= DIFFERENCE_SPAN_NS or is_after_a_gap else oldest
        if (span_ns := after[0] - before[0]) > LONGEST_GAP_NS:
            return None
        weights = np.array(((after[0] - end_ns) / span_ns, (end_ns - before[0]) / span_ns))
        if before.velocities and after.velocities:
            velocities = weights.dot((before.velocities, after.velocities))
        else:
            velocities = np.subtract(after.positions, oldest.positions) / ((after[0] - oldest[0]) * 1e-9)
        joint_efforts = weights.dot((before.efforts, after.efforts)) if before.efforts and after.efforts else None
        skipped_ns = 0 if self._last_frame_ns is None else summed.stamp_ns - self._last_frame_ns - FRAME_PERIOD_NS
        return Frame(
            **summed._asdict(),
            joint_positions=weights.dot((before.positions, after.positions)),
            joint_velocities=velocities,
            joint_efforts=joint_efforts,
            longest_joint_gap=span_ns * 1e-9,
            clipped=clipped,
            skipped=skipped_ns * 1e-9,
            skipped_rotation=self._turn if self._turned_ns == skipped_ns else None,
            mean_efforts=np.add.reduce(efforts) / len(efforts) if efforts else joint_efforts,
            mean_efforts_age=ages_ns * 1e-9 / max(len(efforts), 1),
        )
