"""What only both streams' clocks can tell: another run, a second clock, and a step of the sensors' time."""

import math
from typing import Any

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.clock import SHORTEST_STEP_NS, TOLERANCE_NS, WRAPPING, ZERO, Clock
from focus_odometry.estimation.intake.offset import LARGEST_EXCUSABLE_DELAY, STEADY, JointShift, OffsetCheck
from focus_odometry.estimation.intake.readings import LONGEST_GAP_NS, MOST_WAITING, SECOND_NS, Restart
from focus_odometry.estimation.intake.sensor_time import SensorTime as SensorTime
from focus_odometry.estimation.intake.stream import SILENCE_NS, Stream
from focus_odometry.estimation.status import Level

# A step shows in a stream if it is longer than so many of its periods.
VISIBLE_PERIODS = 2.5
# A jump back is one stream's own once the other has gone on for the first. One under the second is never another run.
ALONE_NS = 250_000_000
SHORTEST_RUN_NS = SECOND_NS + TOLERANCE_NS
# Joints go on smoothly if they move by no more than a few of their last steps, and this many radians.
SMOOTH_STEPS = 2.5
SMOOTH_ANGLE = 0.01


class ClockPair:
    def __init__(self, imu: Stream[Any], joints: Stream[Any], offset_s: float, events: EventLog) -> None:
        """`offset_s` is the parameter joint_clock_offset, which the joints' stamps already include."""
        self._imu, self._joints, self._events = imu, joints, events
        self.offset, self.shift, self.sensor_time = OffsetCheck(offset_s, events), JointShift(), SensorTime()
        self._blocks = self._breaks = 0
        self._late_ns: int | None = None

    def begin(self, imu_rows: list[Any], joint_rows: list[Any]) -> None:
        """Forgets every step, and times the rows anew."""
        self.offset.conclude(agree=False)
        self.sensor_time.steps, self.sensor_time.ahead_ns, self._late_ns = (), 0, None
        self._blocks = self._breaks = 0
        for stream, rows, offset_ns in ((self._imu, imu_rows, 0), (self._joints, joint_rows, -self.shift.total_ns)):
            old = stream.clock
            kept_ns = old.offset_ns if old.by_arrival else offset_ns
            stream.begin(Clock(stream.drop, old.period_ns, old.by_arrival, kept_ns))
            stream.time(rows)

    def review(self, is_final: bool) -> Restart | None:
        """Call after each block. The caller passes a restart on, and then gives its rows to `begin`."""
        imu, joints = self._imu.clock, self._joints.clock
        if min(imu.back_ns, joints.back_ns) > SHORTEST_RUN_NS and self._is_another_run():
            text = f"Time jumped back by {imu.back_ns / SECOND_NS:.3f} s, so the odometry starts afresh."
            self._events.notify(Level.WARN, text)
            return Restart(True, imu.behind, joints.behind)
        if imu.back_ns or joints.back_ns:
            is_known = is_final or bool(imu.back_ns and joints.back_ns) or not self.offset.agree
            self._resume(self._imu, joints, is_known)
            self._resume(self._joints, imu, is_known)
        if imu.problem or joints.problem:
            have_changed = [self._use_arrivals(self._imu, self._joints), self._use_arrivals(self._joints, self._imu)]
            # Until the clocks have agreed no frame has gone out, so all that has come can be timed anew.
            if any(have_changed) and self._imu.first_rows and self._joints.first_rows:
                return Restart(False, self._imu.first_rows, self._joints.first_rows)
        return self._compare() if self._joints.clock.blocks != self._blocks else None

    def compare_ends(self) -> None:
        """A converted bag has its stamps for times of arrival, so a second clock shows only at its two ends."""
        early, late = sorted((self._imu, self._joints), key=lambda stream: stream.clock.last_ns)
        if self.offset.fault or not early.recent:
            return
        imu, joints = self._imu.clock, self._joints.clock
        at_start, at_end = (joints.first_ns - imu.first_ns) / SECOND_NS, (joints.last_ns - imu.last_ns) / SECOND_NS
        if abs(at_start) > LARGEST_EXCUSABLE_DELAY - STEADY and abs(at_end - at_start) < STEADY:
            self.offset.refuse(at_start, lasting=True)
        elif abs(at_end) * SECOND_NS > SILENCE_NS:
            text = f"The usable input on '{early.topic}' ends {abs(at_end):.1f} s before that on '{late.topic}'."
            self._events.notify(Level.WARN, f"{text} There are no poses for that time.")

    def follow_receiver(self, late_ns: int) -> None:
        """The poses of messages without stamps keep to the receiver's clock, which is `late_ns` ahead of the ticks."""
        if late_ns != self._late_ns:
            clock = self._imu.clock
            self.sensor_time.step(-math.inf if self._late_ns is None else clock.last_ns, late_ns - clock.offset_ns)
            self._late_ns = late_ns

    def _is_another_run(self) -> bool:
        """A looped bag or a simulation's reset: the robot is in another pose, or time is back at its start."""
        imu, now = self._imu.clock, self._joints.clock.behind[0][0].positions
        before, last = ([now, now] + [reading.positions for reading in self._joints.recent])[-2:]
        if math.dist(last, now) > SMOOTH_STEPS * math.dist(before, last) + SMOOTH_ANGLE:
            return True
        # Stamps from a counter of nano-, micro- or milliseconds go back to their start too, by a power of two.
        wraps_ns = (unit_ns * 2 ** round(math.log2(imu.back_ns / unit_ns)) for unit_ns in (1, 10**3, 10**6))
        is_wrap = self._late_ns is None and any(abs(imu.back_ns - wrap_ns) < imu.period_ns for wrap_ns in wraps_ns)
        return imu.behind[0][0][0] + imu.offset_ns < imu.first_ns + LONGEST_GAP_NS and not is_wrap

    def _resume(self, stream: Stream[Any], other: Clock[Any], is_known: bool) -> None:
        """`is_known` says that a jump back need not wait to see whether the other stream jumps too."""
        clock = stream.clock
        is_alone = other.last_ns > clock.last_ns + ALONE_NS or len(clock.behind) > MOST_WAITING / 2
        if clock.back_ns and (is_known or is_alone or clock.back_ns <= SHORTEST_RUN_NS):
            stream.time(clock.resume())

    def _use_arrivals(self, stream: Stream[Any], other: Stream[Any]) -> bool:
        """Times a stream whose stamps are useless by its arrivals, as if they were as late as the other's."""
        old, delay_ns = stream.clock, other.clock.delay_ns
        if math.isinf(delay_ns) and (other.clock.by_arrival or other.clock.problem):
            delay_ns = -other.clock.offset_ns if other.clock.by_arrival else 0
        if not old.problem or math.isinf(delay_ns):
            return False
        whose = "Header stamps" if old.problem == ZERO else f"The stamps on '{stream.topic}'"
        self._events.warn_once(whose, f"{whose} {old.problem}, so receive times are used. Mend them in the driver.")
        stream.clock = Clock(stream.drop, 0.0, True, -round(delay_ns))
        stream.clock.last_ns = old.last_ns
        stream.time(old.waiting())
        return True

    def _compare(self) -> Restart | None:
        imu, joints, offset = self._imu.clock, self._joints.clock, self.offset
        imu_delay_ns, joint_delay_ns = imu.delay_ns, joints.delay_ns
        if not math.isfinite(apart_ns := imu_delay_ns - joint_delay_ns):
            return None
        visible_ns = VISIBLE_PERIODS * max(imu.period_ns, joints.period_ns)
        imu.shortest_step_ns = joints.shortest_step_ns = max(SHORTEST_STEP_NS, visible_ns)
        self._blocks, breaks = joints.blocks, imu.breaks + joints.breaks
        # A driver that was restarted may have another clock.
        if breaks != self._breaks:
            self._breaks = breaks
            offset.conclude(agree=False)
        if not offset.agree:
            offset.compare(apart_ns / SECOND_NS)
        steps_apart_ns = joints.offset_ns + self.shift.total_ns - imu.offset_ns
        if offset.agree:
            self._imu.first_rows = self._joints.first_rows = None
            joints.offset_ns -= self.shift.step(imu_delay_ns, joint_delay_ns)
            if abs(steps_apart_ns) < TOLERANCE_NS and self._late_ns is None and imu.by_arrival == joints.by_arrival:
                self._follow_step(steps_apart_ns)
        elif abs(apart_ns - steps_apart_ns) < TOLERANCE_NS:
            # One clock was wrong, and has now been set by the other.
            return Restart(False, imu.waiting(), joints.waiting())
        elif self._imu.first_rows and (imu.has_stepped_back or joints.has_stepped_back):
            # No setting mends a clock of its own that wraps.
            (imu if imu.has_stepped_back else joints).give_up(WRAPPING)
        return None

    def _follow_step(self, steps_apart_ns: int) -> None:
        """Once both clocks have stepped alike, they are one clock again, and the poses' stamps follow it."""
        imu = self._imu.clock
        if step_ns := -imu.offset_ns - self.sensor_time.ahead_ns:
            self._joints.clock.offset_ns -= steps_apart_ns
            self.sensor_time.step(imu.last_ns, -imu.offset_ns)
            text = f"The sensors' clock stepped by {step_ns / SECOND_NS:+.3f} s. The odometry goes on."
            self._events.notify(Level.OK, text)
