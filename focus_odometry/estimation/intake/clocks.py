"""Whether the two topics are stamped by one clock, told from when their messages arrive."""

import statistics

from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.intake.imu_stream import ImuStream
from focus_odometry.estimation.intake.joint_stream import JointStream
from focus_odometry.estimation.intake.offset import offset_fault
from focus_odometry.estimation.intake.readings import SECOND_NS
from focus_odometry.estimation.status import Fault

# Up to this, in seconds, one topic may only be slower to arrive. The legs show smaller offsets.
LARGEST_DELAY = 0.2
# Up to this the legs can still show that the stamps are right. Beyond it, the next step would look the same.
LARGEST_EXCUSABLE_DELAY = 0.5
# A backlog comes and goes, but an offset stays within this,
STEADY = 0.05
# for this many blocks of messages.
STEADY_BLOCKS = 3
BLOCK_NS = 300_000_000
MOST_IN_BLOCK = 1000
# No backlog is this long.
CERTAIN_OFFSET = 30.0


class Clocks:
    """Clocks that have agreed are not compared again until a stream's stamps break off."""

    def __init__(self, imu: ImuStream, joints: JointStream, current_offset_s: float, events: EventLog) -> None:
        self._events = events
        self._imu = imu
        self._joints = joints
        self._current_offset_s = current_offset_s
        self.compare_anew()

    def compare_anew(self) -> None:
        self._conclude(False, None)
        self._block: list[float] = []
        self._block_start_ns = 0
        self._offsets: list[float] = []

    def excuse(self) -> None:
        """The motion shows that the stamps are right."""
        if self.fault and not self.fault.lasting:
            self._conclude(True, None)

    def compare(self) -> None:
        """Call after each joint message."""
        imu, joints = self._imu, self._joints
        if imu.delay_ns is None or joints.delay_ns is None or abs(joints.received_ns - imu.received_ns) > BLOCK_NS:
            return
        if not self._block:
            self._block_start_ns = joints.last_stamp_ns
        self._block.append((imu.delay_ns - joints.delay_ns) / SECOND_NS)
        if sum(abs(offset) < LARGEST_DELAY for offset in self._block[-3:]) == 3:
            self._conclude(True, None)
        elif abs(joints.last_stamp_ns - self._block_start_ns) >= BLOCK_NS or len(self._block) >= MOST_IN_BLOCK:
            self._offsets = [*self._offsets[1 - STEADY_BLOCKS :], statistics.median(self._block)]
            self._block = []
            offset = statistics.median(self._offsets)
            is_steady = max(self._offsets) - min(self._offsets) < STEADY or abs(offset) > CERTAIN_OFFSET
            if len(self._offsets) == STEADY_BLOCKS and is_steady:
                self._conclude(
                    False, offset_fault(offset, self._current_offset_s, abs(offset) > LARGEST_EXCUSABLE_DELAY)
                )

    def judge_whole_recording(self, legs_agree: bool) -> None:
        """A converted bag may have its stamps for receive times. Then one topic both starts and ends later."""
        imu, joints = self._imu, self._joints
        if self.fault or imu.first_stamp_ns is None or joints.first_stamp_ns is None:
            return
        at_start = (joints.first_stamp_ns - imu.first_stamp_ns) / SECOND_NS
        at_end = (joints.last_stamp_ns - imu.last_stamp_ns) / SECOND_NS
        never_overlap = joints.first_stamp_ns > imu.last_stamp_ns or imu.first_stamp_ns > joints.last_stamp_ns
        allowed = LARGEST_EXCUSABLE_DELAY if legs_agree else LARGEST_DELAY
        if never_overlap or (abs(at_start) > allowed and abs(at_end - at_start) < STEADY):
            self._conclude(False, offset_fault(at_start, self._current_offset_s, lasting=True))

    def _conclude(self, agree: bool, fault: Fault | None) -> None:
        self.agree, self.fault = agree, fault
        self._events.report("clocks", fault)
