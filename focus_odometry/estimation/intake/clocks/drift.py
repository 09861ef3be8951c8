"""Keeping the joints' clock beside the IMU's, when it runs a little fast or slow."""

import math
from collections import deque

from focus_odometry.estimation.intake.clocks.stream_clock import BLOCK_NS, TOLERANCE_NS, StreamClock
from focus_odometry.estimation.intake.readings import SECOND_NS

# The least delays are compared over so many blocks, about 10 s, in which any backlog has passed.
WINDOW_BLOCKS = 32
# Crystals differ by under 200 ppm. What changes faster than this is the transport, not a clock.
FASTEST_DRIFT = 1e-3
# Less than this may be the arrivals' own pattern, and the filter learns it as a lag.
UNHEEDED_NS = 5_000_000
# In seconds. The filter keeps this much of a lag, and the rest is moved into the clock.
KEPT_LAG = 0.03
MOST_MOVES = 1000


class Drift:
    """It shows in the times of arrival or, where those are only the stamps again, in the lag that the filter learns."""

    def __init__(self, imu: StreamClock, joints: StreamClock) -> None:
        self._imu, self._joints = imu, joints
        self.blocks = joints.blocks
        self._moves: deque[tuple[float, int]] = deque(maxlen=MOST_MOVES)
        self.forget_arrivals()
        self.forget_filter()

    def forget_arrivals(self) -> None:
        self._floors_ns = [math.inf, math.inf]
        self._last_floors_ns: list[float] | None = None
        self._by_arrival_ns = self._taken_ns = 0.0

    def forget_filter(self) -> None:
        """What has been moved stays so, and a new filter learns what is left."""
        self._wanted_ns = self._moved_ns = self._told_ns = 0
        self._moves.clear()

    def follow(self, lag: float, frame_ns: int) -> float:
        """Takes the filter's whole lag. Gives by how many more seconds the frames after this one have been moved."""
        self._wanted_ns = round((lag - min(max(lag, -KEPT_LAG), KEPT_LAG)) * SECOND_NS)
        earlier_ns = self._told_ns
        while self._moves and self._moves[0][0] <= frame_ns:
            _, self._told_ns = self._moves.popleft()
        return (self._told_ns - earlier_ns) / SECOND_NS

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
        joints.drift_ns += round(taken_ns)
        if move_ns := round(min(max(self._wanted_ns - self._moved_ns, -most_ns), most_ns)):
            self._moved_ns += move_ns
            self._moves.append((joints.last_ns, self._moved_ns))
            joints.drift_ns -= move_ns

    def _compare(self) -> None:
        before, now = self._last_floors_ns, self._floors_ns
        self._last_floors_ns, self._floors_ns = now, [math.inf, math.inf]
        if before and abs(change_ns := (now[1] - before[1]) - (now[0] - before[0])) < TOLERANCE_NS:
            self._by_arrival_ns += change_ns
