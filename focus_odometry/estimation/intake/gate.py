"""Holding frames back until the checks have no objection."""

import dataclasses
from collections import deque

from focus_odometry.estimation.agreement.search import fits_better_than_with_lag
from focus_odometry.estimation.agreement.stance_fit import StanceFit
from focus_odometry.estimation.framing.frame import FRAME_PERIOD_NS, Frame
from focus_odometry.estimation.intake.checks.accelerometer import GravityCheck, UprightCheck
from focus_odometry.estimation.intake.checks.check import Check, Verdict
from focus_odometry.estimation.intake.checks.frozen import FrozenCheck
from focus_odometry.estimation.intake.checks.gyro import GyroCheck
from focus_odometry.estimation.intake.checks.joints import JointLimitCheck, JointVelocityCheck
from focus_odometry.estimation.intake.checks.orientation import OrientationCheck
from focus_odometry.estimation.intake.checks.rates import RateCheck
from focus_odometry.estimation.intake.checks.window import SPAN_FRAMES, WINDOW_FRAMES, Seen, Window
from focus_odometry.estimation.intake.clocks.offset import OffsetCheck
from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# All of these count frames. The first half second is always held.
START_UP = 25
FEWEST_TO_REVIEW = 2 * SPAN_FRAMES
# Between reviews: in doubt, while refusing, on close watch, and otherwise.
IN_DOUBT_EVERY = 5
REFUSING_EVERY = 15
CLOSE_WATCH_EVERY = 25
ROUTINE_EVERY = 250
# The watch stays close for this long after the start, and after the first alarm, which the first motion raises.
CLOSE_WATCH = 200
# Doubt that settles nothing must not delay the output for good. It spends this allowance, which refills slowly.
LONGEST_HOLD = 150
HOLD_REFILL = 0.05


class Gate:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog, offset: OffsetCheck) -> None:
        self._setting = parameters, robot, events
        self._robot = robot
        self._events = events
        self._offset = offset
        self._last_stamp_ns: int | None = None
        self._has_passed = False
        self.fault: Fault | None = None
        self._begin()

    def _begin(self) -> None:
        # A check may take for granted what those before it have passed.
        kinds = RateCheck, FrozenCheck, JointLimitCheck, GravityCheck, GyroCheck, OrientationCheck
        self._checks: list[Check] = [kind(*self._setting) for kind in kinds]
        self._checks += (UprightCheck(*self._setting, may_lie=self._has_passed), JointVelocityCheck(*self._setting))
        self._seen: deque[Seen] = deque(maxlen=WINDOW_FRAMES)
        self._held: list[Frame] = []
        self.is_open = False
        self._allowance = float(LONGEST_HOLD)
        self._until_review = START_UP
        self._close_watch, self._was_alarmed = CLOSE_WATCH, False
        self._set_fault(None)

    def add(self, frame: Frame) -> list[Frame]:
        """The frames that may now go on."""
        passed = []
        if frame.skipped:
            passed = self.finish()
            self._begin()
        self._seen.append(Seen(frame))
        self._held.append(frame)
        self._until_review -= 1
        self._close_watch -= 1
        alarms = [check.is_alarmed(frame) for check in self._checks]
        if self.is_open and any(alarms):
            self._until_review = 0
            if not self._was_alarmed:
                self._was_alarmed, self._close_watch = True, CLOSE_WATCH
        if self._until_review <= 0:
            self._review()
        if self.fault or self._offset.fault:
            self._discard()
        elif self.is_open:
            self._allowance = min(LONGEST_HOLD, self._allowance + HOLD_REFILL)
            passed += self._release()
        else:
            self._allowance -= 1
        return passed

    def finish(self) -> list[Frame]:
        """No more evidence will come. Frames still in doubt go out only if the input has been sound before."""
        if self._held and len(self._seen) >= FEWEST_TO_REVIEW:
            self._review(final=True)
        if not (self.fault or self._offset.fault) and (self.is_open or self._has_passed):
            return self._release()
        self._discard()
        return []

    def _set_fault(self, fault: Fault | None) -> None:
        self.fault = fault
        self._events.report("checks", fault)

    def _review(self, final: bool = False) -> None:
        window = Window(self._seen, self._robot, is_last=final and not self._has_passed)
        verdict: Verdict | Fault = Verdict.PASS
        for check in self._checks:
            verdict = check.review(window)
            if verdict is Verdict.DOUBT and self._allowance <= 0:
                verdict = Verdict.PASS
            if verdict is not Verdict.PASS:
                break
        if (
            self._offset.fault
            and not self._offset.fault.lasting
            and window.is_full
            and fits_better_than_with_lag(StanceFit.of(window.frames, self._robot), self._offset.joints_ahead_s)
        ):
            self._offset.excuse()
        if verdict is Verdict.PASS and not (self._offset.agree or final) and self._allowance > 0:
            verdict = Verdict.DOUBT
        # Doubt does not end a refusal.
        if verdict is not Verdict.DOUBT:
            self._set_fault(verdict if isinstance(verdict, Fault) else None)
        self.is_open = verdict is Verdict.PASS
        if not self.is_open:
            self._until_review = REFUSING_EVERY if self.fault else IN_DOUBT_EVERY
        else:
            self._until_review = CLOSE_WATCH_EVERY if self._close_watch > 0 else ROUTINE_EVERY

    def _release(self) -> list[Frame]:
        self._has_passed = True
        held, self._held = self._held, []
        self._events.passed_frames += len(held)
        for index, frame in enumerate(held):
            for check in self._checks:
                frame = check.mend(frame)
            skipped_ns = frame.stamp_ns - (self._last_stamp_ns or frame.stamp_ns - FRAME_PERIOD_NS) - FRAME_PERIOD_NS
            if skipped_ns or frame.skipped:
                frame = dataclasses.replace(frame, skipped=skipped_ns * 1e-9)
            self._last_stamp_ns = frame.stamp_ns
            held[index] = frame
        return held

    def _discard(self) -> None:
        if self._held:
            self._events.refuse_frames(len(self._held))
            self._held.clear()
