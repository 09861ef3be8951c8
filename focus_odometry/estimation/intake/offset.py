"""The offset between the two streams' clocks: the coarse check, and what keeps the lag within the estimator's reach."""

import math

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.clock import TOLERANCE_NS, Clock
from focus_odometry.estimation.intake.readings import SECOND_NS
from focus_odometry.estimation.status import CLOCK_OFFSET, Fault

# Up to this, one topic may only be slower to arrive. If its stamps are off too, the first steps show it.
LARGEST_DELAY_NS = 500_000_000
# A backlog has passed after this long, and arrivals that still do not keep time never will.
LONGEST_WATCH_NS = 5 * SECOND_NS
# The estimator bridges this much. The joints are moved by the rest, and by up to the second in one frame.
KEPT_NS = 30_000_000
LARGEST_MOVE_NS = 40_000
# Drift is taken over so many frames, in which any backlog has passed.
DRIFT_FRAMES = 500


def offset_fault(joints_ahead_s: float, current_offset_s: float, lasting: bool = True) -> Fault:
    side = "ahead of" if joints_ahead_s > 0 else "behind"
    text = f"The joints' stamps are {abs(joints_ahead_s):.3f} s {side} the IMU's. Use one clock, or"
    advice = {"joint_clock_offset": f"{current_offset_s - joints_ahead_s:.3f}"}
    return Fault.advising(CLOCK_OFFSET, text, advice, lasting=lasting)


class OffsetCheck:
    """Compares the earliest arrivals, until the clocks agree."""

    def __init__(self, current_offset_s: float, events: EventLog) -> None:
        self._current_offset_s, self._events = current_offset_s, events
        self.agree = self._have_ever_agreed = False
        self.fault: Fault | None = None

    def conclude(self, agree: bool) -> None:
        """Clocks that do not agree yet are compared afresh."""
        self.agree, self.fault, self._have_ever_agreed = agree, None, self._have_ever_agreed or agree
        self._events.report("clocks", None)

    def compare(self, imu: Clock, joints: Clock, known_ns: int, is_final: bool) -> None:
        """`known_ns` is how far the joints are already taken to be ahead."""
        keeps_time = imu.keeps_time and joints.keeps_time
        ahead_ns = (imu.delay_ns - joints.delay_ns if keeps_time else joints.last_ns - imu.last_ns) - known_ns
        watched_ns = min(imu.last_ns - imu.first_ns, joints.last_ns - joints.first_ns)
        # Nanoseconds that never carry into the seconds look like a delay until they wrap, so a delay is watched.
        is_watched = watched_ns > (0 if is_final else SECOND_NS)
        if abs(ahead_ns) < (LARGEST_DELAY_NS if is_watched or self._have_ever_agreed else TOLERANCE_NS):
            self.conclude(agree=True)
            self._events.may_have_two_clocks = abs(joints.first_ns - imu.first_ns - known_ns) > LARGEST_DELAY_NS
        elif is_watched and (keeps_time or is_final or watched_ns > LONGEST_WATCH_NS):
            self.refuse(ahead_ns)

    def refuse(self, ahead_ns: float) -> None:
        self.fault = self.fault or offset_fault(ahead_ns / SECOND_NS, self._current_offset_s)
        self._events.report("clocks", self.fault)


class JointShift:
    """How far the joints' stamps are moved back. Legs at rest show no lag, so a drift counts by the arrivals."""

    def __init__(self) -> None:
        self.lag_ns = self.for_lag_ns = self.for_drift_ns = self._frames = 0
        self._drift_ns, self._apart_ns, self._delays_ns = 0.0, math.nan, (math.inf, math.inf)

    def step(self, imu: Clock, joints: Clock) -> None:
        """Call once a frame."""
        self._frames += 1
        if self._frames % 20 == 0 and imu.keeps_time and joints.keeps_time:
            self._delays_ns = min(self._delays_ns[0], imu.delay_ns), min(self._delays_ns[1], joints.delay_ns)
        if self._frames % DRIFT_FRAMES == 0:
            apart_ns = self._delays_ns[0] - self._delays_ns[1]
            # What changes faster is the transport, not a clock.
            if abs(apart_ns - self._apart_ns) < TOLERANCE_NS:
                self._drift_ns += apart_ns - self._apart_ns
            self._apart_ns, self._delays_ns = apart_ns, (math.inf, math.inf)
        self.for_lag_ns, self.for_drift_ns = (
            _moved(self.for_lag_ns, self.lag_ns),
            _moved(self.for_drift_ns, self._drift_ns),
        )


def _moved(done_ns: int, whole_ns: float) -> int:
    wanted_ns = whole_ns - min(max(whole_ns, -KEPT_NS), KEPT_NS)
    return round(min(max(wanted_ns, done_ns - LARGEST_MOVE_NS), done_ns + LARGEST_MOVE_NS))
