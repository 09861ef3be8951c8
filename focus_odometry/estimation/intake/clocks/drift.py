"""The offset between the joints' clock and the IMU's, when one runs a little fast or slow."""

import math

from focus_odometry.estimation.intake.clocks.lag_trend import LagTrend
from focus_odometry.estimation.intake.clocks.stream_clock import BLOCK_NS, TOLERANCE_NS, StreamClock
from focus_odometry.estimation.intake.readings import SECOND_NS

# The least delays are compared over so many blocks, about 10 s, in which any backlog has passed.
WINDOW_BLOCKS = 32
# Crystals differ by under 200 ppm. What changes faster than this is the transport, not a clock.
FASTEST_DRIFT = 1e-3
# Less than this may be the arrivals' own pattern, and the filter learns it as a lag.
UNHEEDED_NS = 5_000_000
# In seconds. The filter bridges this much of a lag, and the stamps are moved by the rest.
KEPT_LAG = 0.03


class Drift:
    """It shows in the times of arrival or, where those are only the stamps again, in the lag that the filter learns.

    The filter's lag always counts from the stamps as the arrivals have corrected them. Each frame says how much of
    that lag has been taken out here, so a filter can start or end at any time.
    """

    def __init__(self, imu: StreamClock, joints: StreamClock) -> None:
        self._imu, self._joints = imu, joints
        self.blocks = joints.blocks
        self.trend = LagTrend()
        """Of the whole lag."""
        self._lag = 0.0
        self.moved = 0.0
        """The seconds of the filter's lag by which the joints' stamps are being moved back."""
        self.forget_arrivals()

    def forget_arrivals(self) -> None:
        self._floors_ns = [math.inf, math.inf]
        self._last_floors_ns: list[float] | None = None
        self._by_arrival_ns = self._taken_ns = 0.0

    def continue_from(self, earlier: "Drift") -> None:
        self._joints.drift_ns, self.moved, self._lag = earlier._joints.drift_ns, earlier.moved, earlier._lag

    def follow(self, lag: float, stamp_ns: int, is_moving: bool) -> None:
        """Takes the lag that the filter has learnt."""
        self._lag = lag
        self.trend.add(stamp_ns, self.whole_lag, is_moving)

    @property
    def shift(self) -> float:
        """The seconds by which the joints' stamps are being moved back, for either reason."""
        return -self._joints.drift_ns / SECOND_NS

    @property
    def lag_left_ns(self) -> int:
        """What the moved stamps are still late by."""
        return round((self._lag - self.moved) * SECOND_NS)

    @property
    def whole_lag(self) -> float:
        """In seconds, against the stamps as they come."""
        return self._lag - self.moved + self.shift

    def step(self) -> None:
        """Call after each of the joints' blocks."""
        imu, joints = self._imu, self._joints
        self.blocks = joints.blocks
        if imu.keeps_time and joints.keeps_time:
            self._floors_ns = list(map(min, self._floors_ns, (imu.floors_ns[-1], joints.floors_ns[-1])))
        if self.blocks % WINDOW_BLOCKS == 0:
            self._compare()
        taken_ns = _slewed(_beyond(self._by_arrival_ns, UNHEEDED_NS) - self._taken_ns)
        moved_ns = _slewed((_beyond(self._lag, KEPT_LAG) - self.moved) * SECOND_NS)
        self._taken_ns += taken_ns
        self.moved += moved_ns / SECOND_NS
        joints.drift_ns += taken_ns - moved_ns

    def _compare(self) -> None:
        before, now = self._last_floors_ns, self._floors_ns
        self._last_floors_ns, self._floors_ns = now, [math.inf, math.inf]
        if before and abs(change_ns := (now[1] - before[1]) - (now[0] - before[0])) < TOLERANCE_NS:
            self._by_arrival_ns += change_ns


def _beyond(value: float, margin: float) -> float:
    return math.copysign(max(abs(value) - margin, 0.0), value)


def _slewed(owed_ns: float) -> int:
    """As much as the stamps may be moved in one block."""
    return round(min(max(owed_ns, -FASTEST_DRIFT * BLOCK_NS), FASTEST_DRIFT * BLOCK_NS))
