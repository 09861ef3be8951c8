"""The one decision whether poses go out: only a named fault stops them, and other doubt widens the covariance."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from focus_odometry.estimation.checks.hypotheses import Family, candidates
from focus_odometry.estimation.checks.screen import Screen
from focus_odometry.estimation.checks.search import BEYOND_DOUBT, Finding, Steps, search
from focus_odometry.estimation.checks.static import JOINT_RANGE, MOVING_BODY
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.intake.intake import Item
from focus_odometry.estimation.intake.readings import MOST_WAITING, Restart
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# Frames. A search takes a stride or two. The others count motion: before the first, between two, and at most.
STRETCH, FIRST_SEARCH, RETRIAL, LONGEST_WAIT = 125, 100, 40, 1500
# At 500 Hz, each piece of a search has a sample's time to itself.
FITS_PER_PIECE, PIECES_PER_FRAME = 2, 7
# Of `Finding.certainty`: what counts once the steps have agreed, and what is a disagreement without a name.
PLAIN = 2.5
# In m/s, of the surer foot. The first is worth a search. Slip and wear stay under the second.
SUSPICIOUS, DISAGREEING = 0.06, 0.15
MISFIT_FRAMES = 50
# In a frame that gains less speed than this, the feet bear too little to show anything.
FREE_FALL = 0.5 * GRAVITY * FRAME_PERIOD


class State(Enum):
    STARTING = auto()
    UNCHECKED = auto()
    ACCEPTED = auto()
    REFUSED = auto()


class Gate:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        self._robot, self._events, self._candidates = robot, events, candidates(parameters, robot)
        self._screen = Screen(parameters, robot, events, STRETCH)
        self._held: deque[Item] = deque(maxlen=MOST_WAITING)
        self.state = State.STARTING
        self.reset()

    def reset(self, is_another_run: bool = False) -> None:
        """Input that was sound is not held or checked again, unless it is another run's."""
        if is_another_run or self.refuses:
            self.state, self.steps_are_checked, self.disagrees = State.STARTING, False, False
            self.joint_lag: float | None = None
            """In seconds, as found when the legs last explained the body's motion."""
            self.named: Fault | None = None
            """What a hypothesis has shown, until sound steps refute it."""
            self._events.report("checks", None)
            self._search: Steps[Finding] | None = None
            self._finding: Finding | None = None
            self._misfit = self._agreed_misfit = 0.0
            self._pieces_due, self._until_search = 0, FIRST_SEARCH
        self._held.clear()
        self._begin_stretch()

    def _begin_stretch(self) -> None:
        """After a gap, the driver may be another one."""
        self._screen.begin()
        self._suspect: Finding | None = None
        self._motion: deque[bool] = deque(maxlen=STRETCH)
        self._supported_frames, self._is_proven = 0, False
        self._reopen()

    def _reopen(self) -> None:
        self._open, self._until_search, self._wait = self._candidates, min(self._until_search, FIRST_SEARCH), STRETCH

    @property
    def refuses(self) -> bool:
        return self.state is State.REFUSED or self.state is State.STARTING

    @property
    def is_open(self) -> bool:
        return not (self._held or self.refuses)

    @property
    def lean(self) -> float:
        """In radians, while it is unknown whether the robot lies or its IMU is on its side. Otherwise zero."""
        return 0.0 if self.steps_are_checked else self._screen.lean

    def admit(self, items: Iterable[Item]) -> Iterator[Item]:
        """In their order. A frame that comes out while the gate `refuses` must not reach the estimator."""
        for item in items:
            if isinstance(item, Restart):
                yield from self.finish()
                self.reset(is_another_run=True)
                yield item
                continue
            if isinstance(item, Frame):
                if item.skipped:
                    yield from self._end_stretch()
                    self.state = State.STARTING if self.state is State.REFUSED else self.state
                if self._screen.add(item, self.state is not State.ACCEPTED, self._is_proven):
                    self._decide()
            self._held.append(item)
            if self.state is not State.STARTING and not self._screen.is_in_doubt:
                yield from self._release()

    def finish(self) -> Iterator[Item]:
        """A recording ends refused if its steps showed a fault, even if the robot then stood."""
        self._conclude_search(pieces=LONGEST_WAIT)
        yield from self._end_stretch()
        if self.named and self.state is not State.REFUSED:
            self._events.report("checks", self.named)

    def _end_stretch(self) -> Iterator[Item]:
        if self._held and self._screen.review_at_end(self._is_proven):
            self._decide()
        yield from self._release()
        self._begin_stretch()

    def _release(self) -> Iterator[Item]:
        while self._held:
            item = self._held.popleft()
            if self.refuses:
                if isinstance(item, Frame):
                    self._events.refuse_frames(1)
                    yield item
                    self.judge(item, None)
            elif isinstance(item, Frame):
                self._events.passed_frames += 1
                yield self._screen.corrected(item)
            else:
                yield item

    def _decide(self) -> None:
        fault, named = self._screen.fault, self.named if self._suspect else None
        # A hypothesis says why a joint is out of its range.
        fault = (named or fault) if fault is None or fault.cause == JOINT_RANGE else fault
        self._events.report("checks", fault)
        if fault:
            self.state = State.REFUSED
        elif self.refuses:
            self.state, self._is_proven, self._until_search = State.UNCHECKED, False, FIRST_SEARCH
            self._reopen()

    def judge(self, frame: Frame, estimate: Estimate | None) -> None:
        """Takes each frame after the estimator, and searches the recent ones when that is due."""
        self._conclude_search(self._pieces_due)
        is_supported = estimate is not None and not estimate.support.is_lacking
        self._supported_frames = self._supported_frames + 1 if is_supported else 0
        if estimate and is_supported and math.hypot(*frame.velocity_delta.tolist()) > FREE_FALL:
            self._misfit += (_misfit(estimate) - self._misfit) / MISFIT_FRAMES
            self._agreed_misfit += min(self._misfit - self._agreed_misfit, 0.0) / LONGEST_WAIT
        if self.state is State.ACCEPTED and self._misfit > max(SUSPICIOUS, 2 * self._agreed_misfit):
            self.state = State.UNCHECKED if self._misfit > DISAGREEING else self.state
            if self._open is not self._candidates:
                self._until_search = FIRST_SEARCH
                self._reopen()
        fault = self._screen.fault
        if self._open and (fault is None or fault.cause == JOINT_RANGE):
            moves = not estimate or estimate.legs_move or math.hypot(*frame.angular_velocity.tolist()) > MOVING_BODY
            self._motion.append(moves)
            self._until_search -= moves
            if self._until_search <= 0 and not self._search and sum(self._motion) >= RETRIAL:
                self._search = search(list(self._screen.frames), self._robot, self._open)
                self._was_supported = self._supported_frames >= len(self._screen.frames)
                self._searched_misfit = self._misfit
        self._pieces_due = PIECES_PER_FRAME if self._search else 0

    def work_ahead(self) -> bool:
        """Does one piece of the search that the next frame would begin with, and says whether there was any."""
        if not (self._search and self._pieces_due):
            return False
        self._pieces_due -= 1
        try:
            for _ in range(FITS_PER_PIECE):
                next(self._search)
        except StopIteration as end:
            self._finding, self._pieces_due = end.value, 0
        return True

    def _conclude_search(self, pieces: int) -> None:
        self._pieces_due = 0 if self._finding else pieces
        while self.work_ahead():
            pass
        if finding := self._finding:
            self._search = self._finding = None
            self._conclude(finding)

    def _conclude(self, finding: Finding) -> None:
        suspect, self._suspect, self._until_search = self._suspect, None, STRETCH
        if self.state is State.REFUSED:
            # The refusal lasts while some hypothesis fits better than the settings. At rest, none does.
            self._suspect, self.named = finding if finding.certainty > 1.0 else None, self.named or finding.fault
        elif finding.fault and (finding.certainty > PLAIN or not self._is_proven):
            is_sure = finding.certainty > BEYOND_DOUBT or (suspect and suspect.culprit is finding.culprit)
            self.state, self._suspect, self.named = State.UNCHECKED, finding, finding.fault if is_sure else None
            # A number can be fitted to one odd move, so its second stretch is all new.
            self._until_search = STRETCH if is_sure or isinstance(finding.culprit, Family) else RETRIAL
        elif finding.lag is not None or self._was_supported:
            self.disagrees = finding.certainty > PLAIN or (finding.lag is None and self._searched_misfit > DISAGREEING)
            self.state = State.UNCHECKED if self.disagrees else State.ACCEPTED
        if self.state is State.ACCEPTED:
            self.steps_are_checked, self.named = True, None
            self._until_search = self._wait = min(2 * self._wait, LONGEST_WAIT)
            self._agreed_misfit = max(self._agreed_misfit, self._searched_misfit)
            if finding.lag is not None:
                self._is_proven, self._open, self.joint_lag = True, finding.unrefuted, finding.lag
        elif finding.fault:
            self._open = finding.unrefuted
        self._decide()


def _misfit(estimate: Estimate) -> float:
    """The filter's innovation, or the error that the weight stands for: a filter without trust has no innovations."""
    weight = max(*estimate.foot_weights.tolist(), 1e-6)
    return min(max(estimate.leg_misfit, 0.05 * math.sqrt(1.0 / weight - 1.0)), 1.0)
