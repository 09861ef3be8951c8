"""Cutting two sensor streams of any rate into 50 Hz frames."""

from collections import deque

import numpy as np

from focus_odometry.estimation.frame import FRAME_PERIOD_NS, Frame
from focus_odometry.estimation.intake.clean import Clipping
from focus_odometry.estimation.intake.readings import LONGEST_GAP_NS, MOST_WAITING
from focus_odometry.estimation.preintegration import FrameIntegrator
from focus_odometry.estimation.samples import ImuSample, JointReading

# Differenced joint velocities span at least this, so that fast, coarse encoders do not give spikes.
DIFFERENCE_SPAN_NS = 5_000_000
# No IMU's range ends below 1.5 g or 2 rad/s.
SMALLEST_RANGES = (15.0, 2.0)


class Framer:
    """Takes clean readings: SI units, finite, with strictly rising stamps in each stream.

    Frames end on multiples of the period, and come out once both streams have reached that time.
    So they depend neither on when listening began nor on how the streams interleave.
    """

    def __init__(self) -> None:
        self._imu: deque[ImuSample] = deque(maxlen=MOST_WAITING)
        self._joints: deque[JointReading] = deque(maxlen=MOST_WAITING)
        self._end_ns = 0
        self._last_frame_ns: int | None = None
        self._integrator = FrameIntegrator()
        self._accelerometer, self._gyro = map(Clipping, SMALLEST_RANGES)

    def add(self, new_imu: list[ImuSample], new_joints: list[JointReading]) -> list[Frame]:
        """The frames that these complete."""
        imu, joints, frames = self._imu, self._joints, []
        imu += new_imu
        joints += new_joints
        while imu and joints and imu[-1][0] >= self._end_ns and joints[-1][0] >= self._end_ns:
            earliest_ns = max(self._start_ns(imu) + FRAME_PERIOD_NS, self._start_ns(joints) + 1)
            if earliest_ns > self._end_ns:
                self._end_ns = -(-earliest_ns // FRAME_PERIOD_NS) * FRAME_PERIOD_NS
            else:
                frames.append(self._frame())
                self._end_ns += FRAME_PERIOD_NS
        return frames

    def _start_ns(self, readings: deque[ImuSample] | deque[JointReading]) -> int:
        """Drops what the next frame does not need. Gives the first stamp, or the end of a long gap in the frame."""
        while len(readings) > 1 and readings[1][0] <= self._end_ns - FRAME_PERIOD_NS:
            readings.popleft()
        previous_ns = first_ns = readings[0][0]
        if readings[-1][0] - first_ns > LONGEST_GAP_NS:
            for reading in readings:
                if reading[0] - previous_ns > LONGEST_GAP_NS:
                    return reading[0]
                if (previous_ns := reading[0]) >= self._end_ns:
                    break
        return first_ns

    def _frame(self) -> Frame:
        end_ns, block = self._end_ns, [self._imu.popleft()]
        while block[-1][0] < end_ns:
            block.append(self._imu.popleft())
        self._imu.extendleft(block[:-3:-1])
        sums, (_, forces, rates, _) = self._integrator.integrate(block, end_ns), zip(*block, strict=True)

        before = oldest = self._joints[0]
        efforts, ages_ns = [], 0
        for after in self._joints:
            age_ns = end_ns - after[0]
            if 0 <= age_ns < FRAME_PERIOD_NS and after.efforts:
                efforts.append(after.efforts)
                ages_ns += age_ns
            if age_ns <= 0:
                break
            before, oldest = after, after if age_ns >= DIFFERENCE_SPAN_NS else oldest
        span_ns = after[0] - before[0]
        weights = np.array(((after[0] - end_ns) / span_ns, (end_ns - before[0]) / span_ns))
        if before.velocities and after.velocities:
            velocities = weights.dot((before.velocities, after.velocities))
        else:
            velocities = np.subtract(after.positions, oldest.positions) / ((after[0] - oldest[0]) * 1e-9)
        joint_efforts = weights.dot((before.efforts, after.efforts)) if before.efforts and after.efforts else None
        skipped_ns = 0 if self._last_frame_ns is None else end_ns - self._last_frame_ns - FRAME_PERIOD_NS
        self._last_frame_ns = end_ns
        return Frame(
            stamp_ns=end_ns,
            rotation_delta=sums.rotation_delta,
            velocity_delta=sums.velocity_delta,
            position_delta=sums.position_delta,
            angular_velocity=sums.angular_velocity,
            orientation=sums.orientation,
            joint_positions=weights.dot((before.positions, after.positions)),
            joint_velocities=velocities,
            joint_efforts=joint_efforts,
            longest_imu_gap=sums.longest_gap,
            longest_joint_gap=span_ns * 1e-9,
            acceleration_roughness=sums.acceleration_roughness,
            rotation_roughness=sums.rotation_roughness,
            clipped=(self._accelerometer.clips(forces), self._gyro.clips(rates)),
            skipped=skipped_ns * 1e-9,
            mean_efforts=np.add.reduce(efforts) / len(efforts) if efforts else joint_efforts,
            mean_efforts_age=ages_ns * 1e-9 / max(len(efforts), 1),
        )
