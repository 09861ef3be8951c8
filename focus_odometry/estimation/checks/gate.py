"""Holding frames back until the checks have no objection."""

import dataclasses
from collections import deque
from collections.abc import Generator, Iterator

from focus_odometry.estimation.checks.accelerometer import GravityCheck, UprightCheck
from focus_odometry.estimation.checks.check import Check, Verdict
from focus_odometry.estimation.checks.frozen import FrozenCheck
from focus_odometry.estimation.checks.gyro import GyroCheck
from focus_odometry.estimation.checks.joints import JointLimitCheck, JointVelocityCheck
from focus_odometry.estimation.checks.orientation import OrientationCheck
from focus_odometry.estimation.checks.rates import RateCheck
from focus_odometry.estimation.checks.window import SPAN_FRAMES, WINDOW_FRAMES, Seen, Window
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD_NS, Frame
from focus_odometry.estimation.intake.intake import Intake, Item
from focus_odometry.estimation.intake.readings import Restart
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
# Frames and samples. More than the longest hold has at 1 kHz.
MOST_HELD = 10_000


class Gate:
    """It keeps the order of what it lets through, and drops the samples of the frames that it refuses."""

    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog, intake: Intake) -> None:
        self._setting = parameters, robot, events
        self._robot, self._events, self._intake = robot, events, intake
        self._held: deque[Item] = deque(maxlen=MOST_HELD)
        self._passed: deque[Item] = deque()
        self._last_stamp_ns: int | None = None
        self._has_passed = False
        self._begin(resumes=False)

    def _begin(self, resumes: bool) -> None:
        """Input that `resumes` was sound before a break. It passes while it looks usual, until its review."""
        earlier = self._menders if resumes else []
        # A check may take for granted what those before it have passed.
        kinds = RateCheck, FrozenCheck, JointLimitCheck, GravityCheck, GyroCheck, OrientationCheck
        self._checks: list[Check] = [kind(*self._setting) for kind in kinds]
        self._checks += (UprightCheck(*self._setting, may_lie=self._has_passed), JointVelocityCheck(*self._setting))
        self._menders: list[Check] = earlier or self._checks
        self._seen: deque[Seen] = deque(maxlen=WINDOW_FRAMES)
        self._review: Iterator[None] = iter(())
        self._is_open = self._will_open = resumes
        self._allowance = float(LONGEST_HOLD)
        self._until_review = START_UP
        self._close_watch, self._was_alarmed = CLOSE_WATCH, False
        self._set_fault(None)

    @property
    def is_clear(self) -> bool:
        """Whether all that has come has gone on."""
        return self._is_open and not (self._held or self._passed)

    def admit(self, items: Iterator[Item]) -> Iterator[Item]:
        """Those that may now go on. After a hold, each IMU sample lets one more frame go, so no call takes long."""
        allowed = -self._intake.imu.received
        for item in items:
            if isinstance(item, Frame):
                self._add(item)
                allowed += 1
            elif isinstance(item, Restart):
                if item.is_another_run:
                    yield from (*self.finish(), item)
                self.reset(was_sound=False)
            else:
                (self._passed if self._is_open and not self._held else self._held).append(item)
            allowed -= yield from self._let_go(allowed + self._intake.imu.received)
        yield from self._let_go(allowed + self._intake.imu.received)

    def _let_go(self, most_frames: int) -> Generator[Item, None, int]:
        """It returns the number of frames."""
        passed, frames = self._passed, 0
        while passed and frames + isinstance(passed[0], Frame) <= most_frames:
            frames += isinstance(passed[0], Frame)
            yield passed.popleft()
        return frames

    def work_ahead(self) -> bool:
        """Runs one check of the review that the next frame would begin with, and says whether there was any."""
        return next(self._review, False) is None

    def finish(self) -> list[Item]:
        self._end()
        admitted = list(self._passed)
        self._passed.clear()
        return admitted

    def reset(self, was_sound: bool) -> None:
        self._held.clear()
        self._passed.clear()
        self._last_stamp_ns, self._has_passed = None, self._has_passed and was_sound
        self._begin(resumes=self._is_open and was_sound)

    def _add(self, frame: Frame) -> None:
        if frame.skipped:
            self._end()
            self._begin(resumes=self._is_open)
        self._complete_review()
        self._seen.append(Seen(frame))
        self._held.append(frame)
        self._until_review -= 1
        self._close_watch -= 1
        alarms = [check.is_alarmed(frame) for check in self._checks]
        if self._menders is not self._checks:
            self._is_open = self._will_open = self._is_open and all(each.is_usual(frame) for each in self._checks)
        elif self._is_open and any(alarms):
            if not self._was_alarmed:
                self._was_alarmed, self._close_watch = True, CLOSE_WATCH
            self._review = self._reviewing(final=False)
            self._complete_review()
        if self._until_review <= 0:
            self._review = self._reviewing(final=False)
        if self._is_refused:
            self._discard()
        elif self._is_open:
            self._allowance = min(LONGEST_HOLD, self._allowance + HOLD_REFILL)
            self._release()
        else:
            self._allowance -= 1

    def _end(self) -> None:
        """No more evidence will come. Frames still in doubt go out only if the input has been sound before."""
        self._complete_review()
        if any(isinstance(item, Frame) for item in self._held) and len(self._seen) >= FEWEST_TO_REVIEW:
            self._review = self._reviewing(final=True)
            self._complete_review()
        if not self._is_refused and (self._is_open or self._has_passed):
            self._release()
        else:
            self._discard()

    @property
    def _is_refused(self) -> bool:
        return bool(self._fault or self._intake.offset.fault)

    def _set_fault(self, fault: Fault | None) -> None:
        self._fault = fault
        self._events.report("checks", fault)

    def _complete_review(self) -> None:
        deque(self._review, maxlen=0)
        self._is_open = self._will_open

    def _reviewing(self, final: bool) -> Iterator[None]:
        """It pauses after each check that takes long."""
        window = Window(self._seen, self._robot, final and not self._has_passed)
        verdict: Verdict | Fault = Verdict.PASS
        for check in self._checks:
            verdict = check.review(window)
            if verdict is Verdict.DOUBT and self._allowance <= 0:
                verdict = Verdict.PASS
            if verdict is not Verdict.PASS:
                break
            if check.takes_long:
                yield None
        # Doubt does not end a refusal.
        if verdict is not Verdict.DOUBT:
            self._set_fault(verdict if isinstance(verdict, Fault) else None)
        self._will_open, self._menders = verdict is Verdict.PASS, self._checks
        if not self._will_open:
            self._until_review = REFUSING_EVERY if self._fault else IN_DOUBT_EVERY
        else:
            self._until_review = CLOSE_WATCH_EVERY if self._close_watch > 0 else ROUTINE_EVERY

    def _release(self) -> None:
        self._passed += [self._mended(item) if isinstance(item, Frame) else item for item in self._held]
        self._held.clear()

    def _mended(self, frame: Frame) -> Frame:
        self._has_passed = True
        self._events.passed_frames += 1
        for check in self._menders:
            frame = check.mend(frame)
        skipped_ns = frame.stamp_ns - (self._last_stamp_ns or frame.stamp_ns - FRAME_PERIOD_NS) - FRAME_PERIOD_NS
        self._last_stamp_ns = frame.stamp_ns
        return dataclasses.replace(frame, skipped=skipped_ns * 1e-9) if skipped_ns or frame.skipped else frame

    def _discard(self) -> None:
        if count := sum(isinstance(item, Frame) for item in self._held):
            self._events.refuse_frames(count)
        self._held.clear()
