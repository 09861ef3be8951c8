"""Whether the two topics are stamped by one clock, told from when their messages arrive."""

import statistics
from collections import deque

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.clocks.stream_clock import BLOCK_NS, StreamClock
from focus_odometry.estimation.intake.readings import SECOND_NS
from focus_odometry.estimation.status import Fault

# Up to this, in seconds, one topic may only be slower to arrive. The legs show smaller offsets.
LARGEST_DELAY = 0.2
# Up to this the legs can still show that the stamps are right. Beyond it, the next step would look the same.
LARGEST_EXCUSABLE_DELAY = 0.5
# A backlog comes and goes, but an offset stays within this, for this many blocks.
STEADY, STEADY_BLOCKS = 0.05, 3
# No backlog is this long.
CERTAIN_OFFSET = 30.0


def offset_fault(joints_ahead_s: float, current_offset_s: float, lasting: bool) -> Fault:
    return Fault.advising(
        "clock offset",
        f"The joints' stamps are {abs(joints_ahead_s):.3f} s {'ahead of' if joints_ahead_s > 0 else 'behind'} the "
        "IMU's. Use one clock, or",
        {"joint_clock_offset": f"{current_offset_s - joints_ahead_s:.3f}"},
        lasting=lasting,
    )


class OffsetCheck:
    """Clocks that have agreed are not compared again until a stream breaks off."""

    def __init__(self, imu: StreamClock, joints: StreamClock, current_offset_s: float, events: EventLog) -> None:
        self._imu, self._joints, self._current_offset_s, self._events = imu, joints, current_offset_s, events
        self.joints_ahead_s = 0.0
        self.begin()

    def begin(self) -> None:
        self._conclude(False, None)
        self._agreeing, self._blocks = 0, self._joints.blocks
        self._offsets: deque[float] = deque(maxlen=STEADY_BLOCKS)

    def excuse(self) -> None:
        """The motion shows that the stamps are right."""
        self._conclude(True, None)

    def compare(self) -> None:
        """Call after each joint reading."""
        imu, joints = self._imu, self._joints
        if imu.delay_ns is None or joints.delay_ns is None or imu.first_ns is None or joints.first_ns is None:
            return
        self._events.awaits_the_end = abs(joints.first_ns - imu.first_ns) > LARGEST_EXCUSABLE_DELAY * SECOND_NS
        imu.stream.stamps.are_disputed = joints.stream.stamps.are_disputed = self._events.awaits_the_end
        if abs(joints.stream.received_ns - imu.stream.received_ns) > BLOCK_NS:
            return
        self._agreeing = self._agreeing + 1 if abs(imu.delay_ns - joints.delay_ns) < LARGEST_DELAY * SECOND_NS else 0
        if self._agreeing == 3:
            self._conclude(True, None)
        elif joints.blocks != self._blocks:
            self._blocks = joints.blocks
            self._offsets.append((imu.floor_ns - joints.floor_ns) / SECOND_NS)
            self.joints_ahead_s = offset = statistics.median(self._offsets)
            is_steady = max(self._offsets) - min(self._offsets) < STEADY or abs(offset) > CERTAIN_OFFSET
            if len(self._offsets) == STEADY_BLOCKS and is_steady:
                self._conclude(
                    False, offset_fault(offset, self._current_offset_s, abs(offset) > LARGEST_EXCUSABLE_DELAY)
                )

    def judge_whole_recording(self) -> None:
        """A converted bag may have its stamps for receive times. Then one topic both starts and ends later."""
        imu, joints = self._imu, self._joints
        if self.fault or imu.first_ns is None or joints.first_ns is None:
            return
        at_start, at_end = (joints.first_ns - imu.first_ns) / SECOND_NS, (joints.last_ns - imu.last_ns) / SECOND_NS
        never_overlap = joints.first_ns > imu.last_ns or imu.first_ns > joints.last_ns
        if never_overlap or (abs(at_start) > LARGEST_EXCUSABLE_DELAY - STEADY and abs(at_end - at_start) < STEADY):
            self._conclude(False, offset_fault(at_start, self._current_offset_s, lasting=True))

    def _conclude(self, agree: bool, fault: Fault | None) -> None:
        self.agree, self.fault = agree, fault
        if agree:
            self._imu.stream.stamps.trust()
            self._joints.stream.stamps.trust()
        self._events.report("clocks", fault)
