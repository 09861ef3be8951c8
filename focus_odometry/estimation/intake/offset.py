"""The offset between the two streams' clocks: the coarse check, and what moves the joints' stamps."""

import math
import statistics
from collections import deque

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.clock import BLOCK_NS, TOLERANCE_NS
from focus_odometry.estimation.intake.readings import SECOND_NS
from focus_odometry.estimation.status import Fault

# In seconds. Up to the first, one topic may only be slower to arrive. Up to the second, the legs can show that.
LARGEST_DELAY = 0.2
LARGEST_EXCUSABLE_DELAY = 0.5
# A backlog comes and goes, but an offset stays within so many seconds for so many blocks.
STEADY = 0.05
STEADY_BLOCKS = 7
# In seconds. No backlog is this long.
CERTAIN_OFFSET = 30.0
# The estimator bridges this much of its lag, in seconds, and the stamps are moved by the rest.
KEPT_LAG = 0.03
# Drift is taken over so many blocks, in which any backlog has passed. A smaller sum may be the arrivals' own pattern.
DRIFT_BLOCKS = 100
UNHEEDED_DRIFT_NS = 5_000_000
# How far the stamps may be moved in a block, for each of the two reasons.
LARGEST_SLEW_NS = 1.5e-3 * BLOCK_NS


def offset_fault(joints_ahead_s: float, current_offset_s: float, lasting: bool) -> Fault:
    side = "ahead of" if joints_ahead_s > 0 else "behind"
    text = f"The joints' stamps are {abs(joints_ahead_s):.3f} s {side} the IMU's. Use one clock, or"
    advice = {"joint_clock_offset": f"{current_offset_s - joints_ahead_s:.3f}"}
    return Fault.advising("clock offset", text, advice, lasting=lasting)


class OffsetCheck:
    """Tells two clocks from the earliest arrivals. Clocks that have agreed are not compared until a stream breaks."""

    def __init__(self, current_offset_s: float, events: EventLog) -> None:
        self._current_offset_s, self._events = current_offset_s, events
        self.joints_ahead_s = 0.0
        self.conclude(agree=False)

    def conclude(self, agree: bool) -> None:
        """Clocks that do not agree yet are compared afresh."""
        self.agree = agree
        self.fault: Fault | None = None
        self._offsets_s: deque[float] = deque(maxlen=STEADY_BLOCKS)
        self._events.report("clocks", None)

    def refuse(self, joints_ahead_s: float, lasting: bool) -> None:
        self.agree, self.fault = False, offset_fault(joints_ahead_s, self._current_offset_s, lasting)
        self._events.report("clocks", self.fault)

    def compare(self, joints_ahead_s: float) -> None:
        """Call once a block."""
        offsets = self._offsets_s
        offsets.append(joints_ahead_s)
        self.joints_ahead_s = offset = statistics.median(offsets)
        if abs(joints_ahead_s) < LARGEST_DELAY:
            self.conclude(agree=True)
        elif len(offsets) == STEADY_BLOCKS and (max(offsets) - min(offsets) < STEADY or abs(offset) > CERTAIN_OFFSET):
            self.refuse(offset, lasting=abs(offset) > LARGEST_EXCUSABLE_DELAY)


class JointShift:
    """Keeps the lag within the estimator's reach. Legs at rest show no lag, so a drift counts by the arrivals."""

    def __init__(self) -> None:
        self.lag = 0.0
        """In seconds, as the estimator has learnt it."""
        self.for_lag_ns = self.for_drift_ns = 0
        self._drift_ns, self._blocks = 0.0, 0
        self._delays_ns, self._apart_ns = (math.inf, math.inf), math.nan

    @property
    def total_ns(self) -> int:
        """How far the joints' stamps are being moved back."""
        return self.for_lag_ns + self.for_drift_ns

    @property
    def lag_left_ns(self) -> int:
        """What the moved stamps are still late by."""
        return round(self.lag * SECOND_NS) - self.for_lag_ns

    def step(self, imu_delay_ns: float, joint_delay_ns: float) -> int:
        """Call once a block, with the least delays of the moved stamps. It gives the change of `total_ns`."""
        before_ns, self._blocks = self.total_ns, self._blocks + 1
        self._delays_ns = min(self._delays_ns[0], imu_delay_ns), min(self._delays_ns[1], joint_delay_ns - before_ns)
        if self._blocks % DRIFT_BLOCKS == 0:
            apart_ns = self._delays_ns[0] - self._delays_ns[1]
            # What changes faster is the transport, not a clock.
            if abs(apart_ns - self._apart_ns) < TOLERANCE_NS:
                self._drift_ns += apart_ns - self._apart_ns
            self._delays_ns, self._apart_ns = (math.inf, math.inf), apart_ns
        self.for_drift_ns += _slew(self._drift_ns, UNHEEDED_DRIFT_NS, self.for_drift_ns)
        self.for_lag_ns += _slew(self.lag * SECOND_NS, KEPT_LAG * SECOND_NS, self.for_lag_ns)
        return self.total_ns - before_ns


def _slew(value_ns: float, margin_ns: float, done_ns: int) -> int:
    """One block's step from `done_ns` towards the part of the value that is beyond the margin."""
    owed_ns = math.copysign(max(abs(value_ns) - margin_ns, 0.0), value_ns) - done_ns
    return round(min(max(owed_ns, -LARGEST_SLEW_NS), LARGEST_SLEW_NS))
