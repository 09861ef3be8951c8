"""The one decision whether poses go out: only a named fault stops them, and other doubt widens the covariance."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from focus_odometry.estimation.checks.schedule import Schedule
from focus_odometry.estimation.checks.screen import Screen
from focus_odometry.estimation.checks.search import BEYOND_DOUBT, ENOUGH, PLAIN, Finding
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.intake.intake import Item
from focus_odometry.estimation.intake.readings import MOST_WAITING, Restart
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# In m/s. The legs' misfit from slip and wear stays under this.
DISAGREEING = 0.15


class State(Enum):
    STARTING = auto()
    UNCHECKED = auto()
    ACCEPTED = auto()
    REFUSED = auto()


class Gate:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        self._parameters, self._robot, self._events = parameters, robot, events
        self._held: deque[Item] = deque(maxlen=MOST_WAITING)
        self._start()

    def _start(self) -> None:
        self._screen = Screen(self._parameters, self._robot, self._events)
        self._schedule = Schedule(self._parameters, self._robot)
        self.state, self.steps_are_checked, self.disagrees = State.STARTING, False, False
        self._fault: Fault | None = None
        self.named: Fault | None = None
        """What a search has shown, until sound steps refute it. It refuses the input while there is a suspect too."""
        self._suspect: Finding | None = None
        self.joint_lag: float | None = None
        """In seconds. None until the legs have explained the body's motion, which proves the IMU's settings too."""
        self._events.report("checks", None)

    def reset(self) -> None:
        """Input that was sound is not held again."""
        self._held.clear()
        self._screen.begin_stretch()
        self._schedule.reopen()
        if self.refuses:
            self._start()

    @property
    def refuses(self) -> bool:
        return self.state is State.REFUSED or self.state is State.STARTING

    @property
    def lean(self) -> float:
        return 0.0 if self.steps_are_checked else self._screen.lean

    @property
    def imu_is_sound(self) -> bool:
        """Whether the refusal is of the joints alone, so that the attitude can run on."""
        return self._fault is not None and self._fault.is_of_the_joints

    @property
    def is_open(self) -> bool:
        return not (self._held or self.refuses)

    def admit(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yields the items in their order. A frame that comes while the gate `refuses` must not reach the estimator."""
        for item in items:
            if isinstance(item, Restart):
                yield from self._end_stretch()
                self._start()
                yield item
                continue
            if isinstance(item, Frame):
                if item.skipped:  # After a gap, the driver may be another one.
                    yield from self._end_stretch()
                    self.state, self.joint_lag = State.STARTING if self.refuses else self.state, None
                if self._screen.add(item, self.state is not State.ACCEPTED, self.joint_lag is not None):
                    self._decide()
            self._held.append(item)
            if self.state is not State.STARTING and not self._screen.is_in_doubt:
                yield from self._release()

    def finish(self) -> Iterator[Item]:
        """A recording ends refused if its steps showed a fault, even if the robot then stood."""
        if finding := self._schedule.collect(waits=True):
            self._conclude(finding)
        yield from self._end_stretch()
        self._events.report("checks", self._fault or self.named)

    def judge(self, frame: Frame, estimate: Estimate | None) -> None:
        """Takes each frame after the estimator, and has the recent ones searched when that is due."""
        if estimate:
            self._screen.is_supported = not estimate.support.is_lacking
        if not self._screen.needs_search:
            return
        if finding := self._schedule.collect():
            self._conclude(finding)
        self._schedule.add(frame, estimate)
        if self.state is State.ACCEPTED and self._schedule.new_misfit > DISAGREEING:
            self.state = State.UNCHECKED

    def work_ahead(self) -> bool:
        """Does one piece of the work that the next frame would begin with, and says whether there was any."""
        return self._screen.work_ahead(self.joint_lag is not None) or self._schedule.work_ahead()

    def _end_stretch(self) -> Iterator[Item]:
        self._screen.work_ahead(self.joint_lag is not None)
        if self._held and self._screen.review_at_end(self.joint_lag is not None):
            self._decide()
        yield from self._release()
        self._screen.begin_stretch()
        self._schedule.reopen()

    def _release(self) -> Iterator[Item]:
        while self._held:
            item = self._held.popleft()
            if isinstance(item, Frame) and self.refuses:
                self._events.refuse_frames(1)
                yield item
                self.judge(item, None)
            elif isinstance(item, Frame):
                self._events.passed_frames += 1
                yield self._screen.corrected(item)
            elif not self.refuses:
                yield item

    def _conclude(self, finding: Finding) -> None:
        is_same, self._suspect = self._suspect and self._suspect.culprit is finding.culprit, None
        if self.state is State.REFUSED:
            # The refusal lasts while some hypothesis fits better than the settings. At rest, none does.
            self._suspect = finding if finding.certainty > (ENOUGH / 2 if is_same else ENOUGH) else None
            self.named = self.named or finding.fault
        elif finding.fault and (finding.certainty > PLAIN or self.joint_lag is None):
            self.state, self._suspect = State.UNCHECKED, finding
            if self.named or finding.certainty > BEYOND_DOUBT or is_same:
                self.named = finding.fault
            elif not (finding.culprit and finding.culprit.has_number):  # A number can be fitted to one odd move.
                self._schedule.hurry()
        elif finding.misfit is not None:
            is_unexplained = finding.lag is None and finding.misfit > DISAGREEING
            self.disagrees = is_unexplained or finding.certainty > (ENOUGH if self.named else PLAIN)
            self.state = State.UNCHECKED if self.disagrees else State.ACCEPTED
        if self.state is State.ACCEPTED:
            self.steps_are_checked, self.named = True, None
            self.joint_lag = self.joint_lag if finding.lag is None else finding.lag
            self._schedule.relax(finding)
        self._decide()

    def _decide(self) -> None:
        self._fault = fault = (
            self.named if self._suspect and self._screen.needs_search else None
        ) or self._screen.fault
        self._events.report("checks", fault)
        if fault:
            self.state, self.joint_lag = State.REFUSED, self.joint_lag if fault.is_of_the_joints else None
        elif self.refuses:
            self.state = State.UNCHECKED
            self._schedule.reopen()
