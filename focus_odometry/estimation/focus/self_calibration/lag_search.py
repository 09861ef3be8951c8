"""Finding a lag of the joints that is too long for the filter, whose linear view makes it look small."""

from collections import deque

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
# The lag found is good to about the first, in seconds. It is used if it is this much further off, and lowers the cost.
ACCURACY, LEAST_CHANGE, LEAST_GAIN = 0.008, 0.012, 1.7


class LagSearch:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._frames: deque[Frame] = deque(maxlen=LONGEST_STRETCH)
        self._moving_frames = 0
        self._search: Steps[StanceFit] | None = None

    def interrupt(self) -> None:
        self._frames.clear()

    def step(self, frame: Frame, lag: float) -> float | None:
        """A better lag than `lag`, if one has just been found."""
        self._frames.append(frame)
        if max(map(abs, frame.joint_velocities.tolist())) > MOVING:
            self._moving_frames = count = self._moving_frames + 1
            if (count in FIRST_SEARCHES or count % INTERVAL == 0) and len(self._frames) >= FIRST_SEARCHES[0] + LEAD_IN:
                self._search = settled(StanceFit.of(list(self._frames)[-count - LEAD_IN :], self._robot))
        try:
            for _ in range(FITS_PER_FRAME if self._search else 0):
                next(self._search)  # type: ignore[arg-type]
        except StopIteration as end:
            self._search, best = None, end.value
            # Legs that dangle explain the body's motion no better than rigid ones would, at any lag.
            is_far = abs(best.legs.lag - lag) > LEAST_CHANGE
            if is_far and best.cost < min(best.with_legs(lag=lag).cost - LEAST_GAIN, best.rigid().cost):
                return float(best.legs.lag)
        return None
