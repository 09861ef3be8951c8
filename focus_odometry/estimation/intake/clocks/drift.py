"""Keeping the joints' clock beside the IMU's, when it runs a little fast or slow."""

import math

from focus_odometry.estimation.intake.clocks.stream_clock import BLOCK_NS, TOLERANCE_NS, StreamClock

# The least delays are compared over so many blocks, about 10 s, in which any backlog has passed.
WINDOW_BLOCKS = 32
# Crystals differ by under 200 ppm. What changes faster than this is the transport, not a clock.
FASTEST_DRIFT = 1e-3
# Less than this may be the arrivals' own pattern, and the filter learns it as a lag.
UNHEEDED_NS = 5_000_000
# In seconds. The filter keeps a lag below the first. A longer one is handed over, at the fastest from the second.
KEPT_LAG, URGENT_LAG = 0.015, 0.08


class Drift:
    """It shows in the times of arrival or, where those are only the stamps again, in the lag that the filter learns."""

    def __init__(self, imu: StreamClock, joints: StreamClock) -> None:
        self._imu, self._joints = imu, joints
        self.blocks = joints.blocks
        self.learnt_lag = 0.0
        """In seconds, as the filter has it now; zero while it cannot see it."""
        self._floors_ns = [math.inf, math.inf]
        self._last_floors_ns: list[float] | None = None
        self._by_arrival_ns = self._taken_ns = 0.0

    def step(self) -> None:
        """Call after each of the joints' blocks."""
        imu, joints = self._imu, self._joints
        self.blocks = joints.blocks
        if imu.keeps_time and joints.keeps_time:
            self._floors_ns = list(map(min, self._floors_ns, (imu.floors_ns[-1], joints.floors_ns[-1])))
        if self.blocks % WINDOW_BLOCKS == 0:
            self._compare()
        most_ns = FASTEST_DRIFT * BLOCK_NS
        owed_ns = math.copysign(max(abs(self._by_arrival_ns) - UNHEEDED_NS, 0.0), self._by_arrival_ns) - self._taken_ns
        taken_ns = min(max(owed_ns, -most_ns), most_ns)
        self._taken_ns += taken_ns
        # The larger the lag, the faster: at 100 ppm it settles at 35 ms, and a steady lag is moved gently.
        urgency = min(max(abs(self.learnt_lag) - KEPT_LAG, 0.0) / (URGENT_LAG - KEPT_LAG), 1.0) ** 2
        joints.drift_ns += round(taken_ns - math.copysign(urgency * most_ns, self.learnt_lag))

    def _compare(self) -> None:
        before, now = self._last_floors_ns, self._floors_ns
        self._last_floors_ns, self._floors_ns = now, [math.inf, math.inf]
        if before and abs(change_ns := (now[1] - before[1]) - (now[0] - before[0])) < TOLERANCE_NS:
            self._by_arrival_ns += change_ns
