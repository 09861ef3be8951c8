"""Finding a lag of the joints that is too long for the filter, whose linear view makes it look small."""

import math
from collections import deque

from focus_odometry.estimation.agreement.hypotheses import TOLERATED_LAG
from focus_odometry.estimation.agreement.search import Steps, settled
from focus_odometry.estimation.agreement.stance_fit import StanceFit
from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot

# A joint moves if it is faster than this, in rad/s.
MOVING = 0.4
# Searches begin after so many frames in motion, and from then on at the last interval. Each takes the latest frames.
FIRST_SEARCHES, INTERVAL = (21, 45, 125), 3000
LONGEST_STRETCH, LEAD_IN = 125, 12
FITS_PER_FRAME = 12
# The lag found is good to about the first, in seconds. It is used if it is this much further off, and lowers
# the cost by this over the root of the frames.
ACCURACY, LEAST_CHANGE, LEAST_GAIN = 0.008, 0.012, 9.0
# The first search has less than a step to go by, which is enough only where the legs then fit this well.
PLAIN_COST = 7.0


class LagSearch:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._frames: deque[Frame] = deque(maxlen=LONGEST_STRETCH)
        self._moving_frames, self._last_found = 0, math.inf
        self._search: Steps[StanceFit] | None = None

    def interrupt(self) -> None:
        self._frames.clear()

    def step(self, frame: Frame, lag: float, is_trusted: bool) -> float | None:
        """A better lag than `lag`, if one has just been found. It looks more often while the legs are not trusted."""
        self._frames.append(frame)
        if max(map(abs, frame.joint_velocities.tolist())) > MOVING:
            self._moving_frames = count = self._moving_frames + 1
            if (count in FIRST_SEARCHES or count % (INTERVAL if is_trusted else LONGEST_STRETCH) == 0) and len(
                self._frames
            ) >= FIRST_SEARCHES[0] + LEAD_IN:
                self._search = settled(StanceFit.of(list(self._frames)[-count - LEAD_IN :], self._robot))
        try:
            for _ in range(FITS_PER_FRAME if self._search else 0):
                next(self._search)  # type: ignore[arg-type]
        except StopIteration as end:
            self._search = None
            return self._judged(end.value, lag)
        return None

    def _judged(self, best: StanceFit, lag: float) -> float | None:
        found, frames = best.legs.lag, len(best.imu.turns)
        is_repeated, self._last_found = abs(found - self._last_found) < LEAST_CHANGE, found
        if abs(found - lag) < LEAST_CHANGE or abs(found) > TOLERATED_LAG - ACCURACY / 2.0:
            return None
        if best.with_legs(lag=lag).cost - best.cost < LEAST_GAIN / math.sqrt(frames):
            return None
        # Legs that dangle explain the body's motion no better than rigid ones would, and at no lasting lag.
        explains = best.cost < best.rigid().cost and (frames > FIRST_SEARCHES[1] or best.cost < PLAIN_COST)
        return float(found) if explains or is_repeated else None
