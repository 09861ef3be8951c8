"""What a jump in the stamps means, told from both streams: a gap, a step of the clock, or another run."""

import math
from collections import deque
from typing import Any

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.clocks.drift import Drift
from focus_odometry.estimation.intake.clocks.offset import OffsetCheck
from focus_odometry.estimation.intake.clocks.sensor_time import SensorTime
from focus_odometry.estimation.intake.clocks.stream_clock import TOLERANCE_NS, AnyReading, Jump, StreamClock
from focus_odometry.estimation.intake.framing.framer import LONGEST_BRIDGED_GAP_NS
from focus_odometry.estimation.intake.readings import SECOND_NS, Restart
from focus_odometry.estimation.intake.stream import Stream
from focus_odometry.estimation.status import Level

# A jump is one stream's own once the other has gone on for this long, or has not answered after so many readings.
ALONE_NS = 250_000_000
MOST_WAITING = 5000
# A shorter jump back is never another run.
SHORTEST_RUN_NS = SECOND_NS
# Counters of 16, 24, 31 or 32 bits, in nano-, micro- or milliseconds, that last for over a second.
WRAPS_NS = (
    2**16 * 10**6,
    2**24 * 10**3,
    2**24 * 10**6,
    *(2**bits * 10**power for bits in (31, 32) for power in (0, 3, 6)),
)
# A clock that is set back this often within a minute is no clock.
MOST_STEPS_BACK, STEPS_BACK_NS = 3, 60 * SECOND_NS
# Joints go on smoothly if they move by no more than a few of their last steps, and this many radians.
SMOOTH_STEPS, SMOOTH_ANGLE = 2.5, 0.01
# In rad/s. Slower joints look the same after a gap as after a step.
MOVING_JOINTS = 0.5
# IMU samples that arrive later than this after their stamps are on another clock than the receiver.
LONGEST_TRANSPORT_NS = 300_000_000


class Clocks:
    def __init__(self, imu: Stream[Any, Any], joints: Stream[Any, Any], offset_s: float, events: EventLog) -> None:
        """`offset_s` is the parameter joint_clock_offset, which the joints' stamps already include."""
        self.imu, self.joints = StreamClock(imu), StreamClock(joints)
        self.offset = OffsetCheck(self.imu, self.joints, offset_s, events)
        self._events = events
        self._begin()

    def _begin(self) -> None:
        self.drift = Drift(self.imu, self.joints)
        self.sensor_time = SensorTime()
        self._wrapped_ns = 0
        self._steps_back: dict[StreamClock, deque[float]] = {
            each: deque(maxlen=MOST_STEPS_BACK) for each in (self.imu, self.joints)
        }

    def add(
        self, clock: StreamClock, readings: list[Any], received_ns: int
    ) -> list[AnyReading] | list[AnyReading | Restart]:
        """Readings on the steady clock, of the other stream too if they have waited for these."""
        imu, joints = self.imu, self.joints
        other = joints if clock is imu else imu
        if clock.by_arrival is not clock.stream.by_arrival and readings:
            earlier = self.resolve(final=True) if clock.jump else []
            clock.by_arrival = True
            clock.jump = Jump(0, [(reading, received_ns) for reading in readings], other.last_ns, is_to_arrival=True)
            return earlier + self.resolve()
        steady = clock.add(readings, received_ns, other)
        if clock is joints:
            if not self.offset.agree:
                self.offset.compare()
            if joints.blocks != self.drift.blocks:
                self.drift.step()
        return [*steady, *self.resolve()] if imu.jump or joints.jump else steady

    def earliness(self, stamp_ns: int, received_ns: int) -> float:
        """By how much a stamp of the IMU's clock lies after its own arrival. Zero while that cannot be told."""
        delay_ns = self.imu.floor_ns - self.sensor_time.ahead_ns
        if not math.isfinite(delay_ns):
            return 0.0
        return stamp_ns - received_ns + (0.0 if 0 <= delay_ns < LONGEST_TRANSPORT_NS else delay_ns)

    def resolve(self, final: bool = False) -> list[AnyReading | Restart]:
        """The readings after those jumps that can now be told. `final` says that no more will come."""
        imu, joints = self.imu, self.joints
        steady: list[AnyReading | Restart] = []
        while True:
            if imu.jump and joints.jump and self._are_alike(imu.jump, joints.jump):
                steady += self._both(imu.jump, joints.jump)
                continue
            pairs = sorted(
                ((imu, joints), (joints, imu)), key=lambda pair: -pair[0].jump.leap_ns if pair[0].jump else 0
            )
            for clock, other in pairs:
                if clock.jump and (final or _is_alone(clock, clock.jump, other, self.offset.agree)):
                    steady += self._one(clock, clock.jump, other)
                    break
            else:
                return steady

    def _are_alike(self, imu: Jump, joints: Jump) -> bool:
        if imu.is_to_arrival or joints.is_to_arrival:
            return False
        periods_ns = self.imu.stream.timeline.period_ns + self.joints.stream.timeline.period_ns
        is_same = abs(imu.leap_ns - joints.leap_ns) < TOLERANCE_NS + periods_ns and imu.leap_ns * joints.leap_ns > 0
        return is_same or (max(imu.leap_ns, joints.leap_ns) < 0 and self._is_another_run(imu, joints))

    def _both(self, imu: Jump, joints: Jump) -> list[AnyReading | Restart]:
        leap_ns = imu.leap_ns
        if self._is_another_run(imu, joints):
            text = f"Time jumped back by {-leap_ns / SECOND_NS:.3f} s, so the odometry starts afresh."
            self._events.notify(Level.WARN, text)
            self.imu.begin()
            self.joints.begin()
            self.offset.begin()
            self._begin()
            return [Restart(), *self._resume(self.imu, imu), *self._resume(self.joints, joints)]
        steps_ns = self.imu.step_by_arrival(imu, self.joints), self.joints.step_by_arrival(joints, self.imu)
        step_ns = steps_ns[0] or steps_ns[1] or 0
        # If the receiver's clock stepped too, only the motion shows that no time has passed.
        is_smooth, speed = self._motion_across(joints)
        if leap_ns < 0:
            step_ns = step_ns or (leap_ns if is_smooth or 0 not in steps_ns else 0)
        elif is_smooth and speed > MOVING_JOINTS and leap_ns < LONGEST_BRIDGED_GAP_NS:
            step_ns = leap_ns
        self._step(self.imu, step_ns)
        self._step(self.joints, step_ns)
        return [*self._resume(self.imu, imu), *self._resume(self.joints, joints)]

    def _one(self, clock: StreamClock, jump: Jump, other: StreamClock) -> list[AnyReading | Restart]:
        step_ns = clock.step_by_arrival(jump, other)
        step_ns = min(jump.leap_ns, 0) if step_ns is None else step_ns
        apart_ns = clock.delay_after(jump) - other.floor_ns
        to_one_clock_ns = clock.steps_ns + clock.drift_ns - other.steps_ns - other.drift_ns
        if jump.is_to_arrival:
            clock.steps_ns += (
                round(apart_ns) if math.isfinite(apart_ns) and not other.stream.by_arrival else -to_one_clock_ns
            )
        elif step_ns and abs(apart_ns + to_one_clock_ns) < TOLERANCE_NS < abs(apart_ns + step_ns):
            # It was wrong before, and has now been set by the other's clock.
            clock.steps_ns -= to_one_clock_ns
            self._count_step(clock, step_ns)
        else:
            # A step that the other stream is too slow to show is likely to be its own too.
            self._step(clock, step_ns if abs(step_ns) > other.shortest_jump_ns else 0)
            return self._resume(clock, jump)
        self.offset.begin()
        self.drift.forget_arrivals()
        clock.forget_delays()
        if jump.waiting[0][0][0] + clock.steps_ns > clock.last_ns - LONGEST_BRIDGED_GAP_NS:
            return self._resume(clock, jump)
        # So far ahead, it gave no frames. They are cut anew.
        clock.first_ns, clock.last_ns = None, -math.inf
        return [Restart(is_another_run=False), *self._resume(clock, jump)]

    def _step(self, clock: StreamClock, step_ns: int) -> None:
        if not step_ns:
            return
        imu, joints = self.imu, self.joints
        wrap_ns = _wrap(step_ns, clock)
        clock.steps_ns += wrap_ns or -step_ns
        if wrap_ns:
            self._wrapped_ns += wrap_ns * (clock is imu)
            return
        self._count_step(clock, step_ns)
        # Once both have stepped alike, they are one clock again, and the poses' stamps follow it.
        if abs(imu.steps_ns - joints.steps_ns) < min(TOLERANCE_NS, abs(step_ns) / 2):
            joints.steps_ns = imu.steps_ns
            if self.sensor_time.step(imu.last_ns, self._wrapped_ns - imu.steps_ns):
                text = f"The sensors' clock stepped by {step_ns / SECOND_NS:+.3f} s. The odometry goes on."
                self._events.notify(Level.OK, text)

    def _count_step(self, clock: StreamClock, step_ns: int) -> None:
        if step_ns < 0:
            times_ns = self._steps_back[clock]
            times_ns.append(clock.last_ns)
            if len(times_ns) == MOST_STEPS_BACK and times_ns[-1] - times_ns[0] < STEPS_BACK_NS:
                clock.stream.stamps.give_up("leap back and forth")

    def _resume(self, clock: StreamClock, jump: Jump) -> list[AnyReading | Restart]:
        (first, received_ns), *rest = jump.waiting
        clock.jump, other = None, self.joints if clock is self.imu else self.imu
        if first[0] + clock.steps_ns - clock.last_ns > LONGEST_BRIDGED_GAP_NS and clock.first_ns is not None:
            # A driver that was restarted may have another clock.
            self.offset.begin()
        steady: list[AnyReading | Restart] = [placed] if (placed := clock.place(first, received_ns)) else []
        for reading, received_ns in rest:
            steady += clock.add([reading], received_ns, other)
        return steady

    def _is_another_run(self, imu: Jump, joints: Jump) -> bool:
        """A looped bag or a simulation's reset: time goes back to the start, or the robot is in another pose."""
        if max(imu.leap_ns, joints.leap_ns) > -SHORTEST_RUN_NS + TOLERANCE_NS:
            return False
        is_at_start = imu.waiting[0][0][0] + self.imu.steps_ns < (self.imu.first_ns or 0) + LONGEST_BRIDGED_GAP_NS
        return not self._motion_across(joints)[0] or (is_at_start and not _wrap(imu.leap_ns, self.imu))

    def _motion_across(self, jump: Jump) -> tuple[bool, float]:
        """Whether the joints go on from where they were, and their speed."""
        before, last = self.joints.before_last, self.joints.last
        if before is None or last is None:
            return False, 0.0
        step = math.dist(before[1], last[1])
        is_smooth = math.dist(last[1], jump.waiting[0][0][1]) < SMOOTH_STEPS * step + SMOOTH_ANGLE
        return is_smooth, step / max(last[0] - before[0], 1) * SECOND_NS


def _is_alone(clock: StreamClock, jump: Jump, other: StreamClock, were_together: bool) -> bool:
    if len(jump.waiting) > MOST_WAITING:
        return True
    if jump.is_to_arrival:
        return other.first_ns is not None or other.stream.by_arrival
    if other.jump:
        return True
    if jump.leap_ns > 0:
        return other.last_ns > clock.last_ns + min(jump.leap_ns / 2, ALONE_NS)
    return other.last_ns > (max(clock.last_ns, jump.other_ns) if were_together else jump.other_ns) + ALONE_NS


def _wrap(step_ns: int, clock: StreamClock) -> int:
    """The counter's range, if the step is one back by that; else zero. Nanoseconds may lack their seconds."""
    ranges_ns = (SECOND_NS,) if clock.last and clock.last[0] <= SECOND_NS else WRAPS_NS
    return next((each for each in ranges_ns if abs(step_ns + each) < TOLERANCE_NS), 0)
