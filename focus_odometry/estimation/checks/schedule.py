"""When the recent frames are searched for a fault, and with which hypotheses."""

import math
from collections import deque
from itertools import islice

from focus_odometry.estimation.checks.hypotheses import all_hypotheses
from focus_odometry.estimation.checks.search import Finding, Steps, search
from focus_odometry.estimation.checks.window import MOVING_BODY, Window
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.parameters import Parameters

# Frames. A search takes a stride or two. The others count motion: before the first search, within one, between two.
STRETCH, FIRST_SEARCH, LEAST_MOTION, LONGEST_WAIT = 125, 100, 40, 1500
# At 500 Hz, each piece of a search has a sample's time to itself.
FITS_PER_PIECE, PIECES_PER_FRAME = 2, 7
# The legs' misfit is a mean over so many frames. From this many m/s, it is worth a search.
MISFIT_FRAMES, SUSPICIOUS = 50, 0.06
# In a frame that gains less speed than this, the feet bear too little to show anything.
FREE_FALL = 0.5 * GRAVITY * FRAME_PERIOD


class Schedule:
    def __init__(self, parameters: Parameters, robot: Robot) -> None:
        self._parameters, self._robot, self._all = parameters, robot, all_hypotheses(parameters, robot)
        self._misfit = self._accepted_misfit = 0.0
        self.reopen()

    def reopen(self) -> None:
        """Every hypothesis is tried again, on frames that are all new."""
        self._frames: deque[tuple[Frame, bool, bool]] = deque(maxlen=STRETCH)
        """Each with whether the robot moved, and whether its feet bore it."""
        self._search: Steps[None] | None = None
        self._finding: Finding | None = None
        self._open, self._until_search, self._wait, self._pieces_due = self._all, FIRST_SEARCH, 0, 0

    @property
    def new_misfit(self) -> float:
        """The legs' misfit in m/s, if it has doubled since the steps were accepted. Otherwise zero."""
        return self._misfit if self._misfit > 2 * self._accepted_misfit else 0.0

    def add(self, frame: Frame, estimate: Estimate | None) -> None:
        is_supported = estimate is not None and not estimate.support.is_lacking
        if estimate and is_supported and math.hypot(*frame.velocity_delta.tolist()) > FREE_FALL:
            self._misfit += (_misfit(estimate) - self._misfit) / MISFIT_FRAMES
            self._accepted_misfit += min(self._misfit - self._accepted_misfit, 0.0) / LONGEST_WAIT
        if self._wait and self.new_misfit > SUSPICIOUS:
            self.reopen()
        moves = not estimate or estimate.legs_move or _turns(frame, estimate)
        self._frames.append((frame, moves, is_supported))
        self._until_search -= moves
        if self._open and self._until_search <= 0 and moves and not self._search:
            frames, motion, support = zip(*self._frames, strict=True)
            if sum(motion) >= LEAST_MOTION:
                self._search, self._until_search = self._searched(list(frames), self._misfit, all(support)), STRETCH
        self._pieces_due = PIECES_PER_FRAME if self._search else 0

    def _searched(self, frames: list[Frame], misfit: float, was_supported: bool) -> Steps[None]:
        finding = yield from search(Window(frames, self._parameters, self._robot), self._open)
        self._finding = finding._replace(misfit=misfit if was_supported or finding.lag is not None else None)

    def work_ahead(self) -> bool:
        """Does one piece of the search that the next frame would begin with, and says whether there was any."""
        if not (self._search and self._pieces_due) or self._finding:
            return False
        self._pieces_due -= 1
        list(islice(self._search, FITS_PER_PIECE))
        return True

    def collect(self, waits: bool = False) -> Finding | None:
        """Does this frame's share of the search, or all the rest, and gives the finding once there is one."""
        if self._search:
            list(islice(self._search, None if waits else self._pieces_due * FITS_PER_PIECE))
        finding, self._finding, self._pieces_due = self._finding, None, 0
        if finding:
            self._open = finding.unrefuted if finding.fault or finding.lag is not None else self._all
            self._search = None
        return finding

    def hurry(self) -> None:
        """The next search comes as soon as it has enough new motion."""
        self._until_search = min(self._until_search, LEAST_MOTION)

    def relax(self, finding: Finding) -> None:
        """While the steps are accepted, each wait is twice as long as the last."""
        self._until_search = self._wait = min(2 * max(self._wait, STRETCH), LONGEST_WAIT)
        self._accepted_misfit = max(self._accepted_misfit, finding.misfit or 0.0)


def _turns(frame: Frame, estimate: Estimate) -> bool:
    """By the gyro and by the filter too, since the one may have a bias and the other may have learnt a false one."""
    return (
        min(math.hypot(*each.tolist()) for each in (frame.angular_velocity, estimate.angular_velocity_base))
        > MOVING_BODY
    )


def _misfit(estimate: Estimate) -> float:
    """The filter's innovation, or the error that the weight stands for: a filter without trust has no innovations."""
    weight = max(*estimate.foot_weights.tolist(), 1e-6)
    return min(max(estimate.leg_misfit, 0.05 * math.sqrt(1.0 / weight - 1.0)), 1.0)
