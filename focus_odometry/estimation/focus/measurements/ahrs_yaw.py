"""The heading that the IMU's own attitude filter (AHRS) reports, for as long as it agrees with the gyro."""

import math
from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import GATE, Observation, selecting
from focus_odometry.estimation.framing.frame import IMU_GAP, Frame
from focus_odometry.estimation.rotations import wrap_angle, yaw_of

# In radians. The noise is measured, between these, from how the residual changes over this many observations.
LEAST_NOISE, MOST_NOISE, NOISE_OBSERVATIONS = 5e-4, 4e-3, 50
# A report that comes this late, in seconds, errs by the turn rate times it.
DELAY = 0.004
# So many outliers in a row are no noise: the report has left the gyro.
OUTLIERS_TO_LET_GO = 3
# So it has if the residual keeps to one side, at this share of the gate on average over so many observations.
LEAN, LEAN_OBSERVATIONS = 0.45, 6
# It is taken up again once it has agreed for this many seconds, but for a rate that a gyro's bias could explain.
PROBATION = 5.0
# In rad/s. The rate doubles in the time given, since no pull lasts for good, and a wrong bias does.
EXCUSABLE_RATE, EXCUSABLE_DOUBLING, MOST_EXCUSABLE_RATE = 1e-3, 30.0, 0.02
# A report that fails its probation this often is pulled or stuck; one failure is a jump.
FAILURES_TO_REJECT = 3
# When it is let go, what this many of the latest observations have taught is taken back.
RECENT_OBSERVATIONS = 30

_TAUGHT = [block.YAW, *range(block.GYRO_BIAS.start, block.GYRO_BIAS.stop), block.GYRO_SCALE, block.AHRS_DRIFT]


class AhrsYaw:
    def __init__(self) -> None:
        self._jacobian = selecting(block.AHRS_YAW)
        self._noise = 2.0 * LEAST_NOISE
        self._last_residual = self._lean = 0.0
        self._outliers = self._failures = 0
        self._anchored_ns: int | None = None
        self._let_go_ns = 0
        self._taught: deque[tuple[Array, int]] = deque(maxlen=RECENT_OBSERVATIONS)

    @property
    def is_rejected(self) -> bool:
        return self._failures >= FAILURES_TO_REJECT

    @property
    def is_followed(self) -> bool:
        return self._anchored_ns is not None and not self._failures

    def forget(self) -> None:
        self._anchored_ns = None

    def observe(self, state: State, frame: Frame) -> Observation | None:
        """Where it gives none, it may set the landmark anew."""
        if frame.orientation is None:
            self.forget()
            return None
        if frame.longest_imu_gap > IMU_GAP:
            return None  # Within a gap the report is only interpolated.
        residual = wrap_angle(yaw_of(state.rotation.dot(frame.orientation.T)) - state.values.item(block.AHRS_YAW))
        variance = self._noise**2 + (DELAY * math.hypot(*frame.angular_velocity.tolist())) ** 2
        if self._anchored_ns is None:
            self._anchor(state, frame, residual, variance)
            return None
        self._measure_noise(residual)
        gate, seconds = GATE * math.sqrt(state.variances[block.AHRS_YAW] + variance), 0.0
        if self._failures:
            seconds = (frame.stamp_ns - self._anchored_ns) * 1e-9
            doublings = min((frame.stamp_ns - self._let_go_ns) * 1e-9 / EXCUSABLE_DOUBLING, 10.0)
            gate += seconds * min(EXCUSABLE_RATE * 2.0**doublings, MOST_EXCUSABLE_RATE)
        self._outliers = self._outliers + 1 if abs(residual) > gate else 0
        self._lean += (min(max(residual / gate, -1.0), 1.0) - self._lean) / LEAN_OBSERVATIONS
        if self._outliers >= OUTLIERS_TO_LET_GO or (abs(self._lean) > LEAN and not self._failures):
            self._let_go_ns = self._let_go_ns if self._failures else frame.stamp_ns
            self._failures += 1
            self._take_back(state, frame.stamp_ns)
            self._anchor(state, frame, residual, variance)
        elif seconds > PROBATION:
            self._failures, up = 0, state.rotation[2]
            state.covariance[block.GYRO_BIAS, block.GYRO_BIAS] += np.outer(up, up) * (residual / seconds) ** 2
            self._anchor(state, frame, residual, variance)
        elif not (self._outliers or self._failures):
            return Observation(np.array((residual,)), self._jacobian, np.array((variance,)))
        return None

    def note(self, correction: Array, stamp_ns: int) -> None:
        """What the last observation has led to."""
        self._taught.append((correction, stamp_ns))

    def _take_back(self, state: State, stamp_ns: int) -> None:
        """A pull is followed a little before it shows."""
        undone = np.zeros(block.SIZE)
        for correction, taught_ns in self._taught:
            undone[_TAUGHT] -= correction[_TAUGHT]
            rate = float(state.rotation[2].dot(correction[block.GYRO_BIAS]))
            undone[block.YAW] += rate * (stamp_ns - taught_ns) * 1e-9
        self._taught.clear()
        state.inject(undone)
        state.covariance += 0.25 * np.outer(undone, undone)

    def _measure_noise(self, residual: float) -> None:
        change = min(abs(residual - self._last_residual), GATE * self._noise)
        variance = self._noise**2 + (0.5 * change**2 - self._noise**2) / NOISE_OBSERVATIONS
        self._noise, self._last_residual = min(max(math.sqrt(variance), LEAST_NOISE), MOST_NOISE), residual

    def _anchor(self, state: State, frame: Frame, residual: float, variance: float) -> None:
        state.values[block.AHRS_YAW] += residual
        state.reinitialise(block.AHRS_YAW, math.sqrt(variance))
        self._anchored_ns, self._outliers, self._last_residual, self._lean = frame.stamp_ns, 0, 0.0, 0.0
