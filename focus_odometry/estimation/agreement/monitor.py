"""The running measure of whether the legs and the IMU agree, and when to look for the cause if they may not."""

import math
from collections import deque

from focus_odometry.estimation.agreement.hypotheses import candidates
from focus_odometry.estimation.agreement.search import Steps, Verdict, completed, search
from focus_odometry.estimation.agreement.stance_fit import StanceFit
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# These count frames. A stretch holds a stride or two, of which nearly all must be in motion.
STRETCH = 125
LEAST_IN_MOTION = 100
# A suspect is tried again after this much new motion, and hypotheses that are left over after ever more.
RETRIAL = 40
LONGEST_WAIT = 3000
# In rad/s, for a leg's joints together and for the body.
MOVING_LEG, MOVING_BODY = 0.6, 0.1
# About 4 ms of work.
FITS_PER_FRAME = 12
# A fault that is this certain needs no second stretch.
BEYOND_DOUBT = 3.0

MEASURE_FRAMES = 50
SUSPICIOUS, DISAGREEING = 0.5, 0.9
LASTING_FRAMES = 100
DISAGREEMENT = (
    "The legs and the IMU disagree about the robot's motion, and no single slip in the joints, the IMU's axes or the "
    "clocks explains it. Check that the URDF is this robot's, and the joints' order, signs and zeros."
)


class AgreementMonitor:
    """Every hypothesis is tried on the first steps, since some faults fool the network and the filter too.

    Those that the motion refutes are set aside, until the measure rises or the input has had a long gap.
    """

    def __init__(self, parameters: Parameters, robot: Robot) -> None:
        self._robot = robot
        self._candidates = candidates(parameters, robot)
        self._begin()

    def _begin(self) -> None:
        self.fault: Fault | None = None
        self.misfit = 0.0
        self.joint_lag: float | None = None
        """In seconds, as found when the legs and the IMU last were seen to agree; None before that."""
        self._frames: deque[Frame] = deque(maxlen=STRETCH)
        self._motion: deque[bool] = deque(maxlen=STRETCH)
        self._open = self._candidates
        self._search: Steps[Verdict] | None = None
        self._verdict = Verdict(None, [])
        self._until_search, self._wait = LEAST_IN_MOTION, STRETCH
        self._agreed_misfit = 0.0
        self._disagreeing_frames = 0

    def step(self, frame: Frame, estimate: Estimate) -> Fault | None:
        if frame.skipped:
            self._begin()
        self._frames.append(frame)
        self._measure(estimate)
        if self._open:
            is_moving = (
                max(estimate.leg_joint_speeds.tolist()) > MOVING_LEG
                or math.hypot(*frame.angular_velocity.tolist()) > MOVING_BODY
            )
            self._motion.append(is_moving)
            self._until_search -= is_moving
            if self._search is None and self._until_search <= 0 and sum(self._motion) >= LEAST_IN_MOTION:
                self._start_search()
            self._continue_search()
        return self.fault

    def finish(self) -> Fault | None:
        """A recording's last frames have no more after them to spread the search over."""
        if self._search:
            self._conclude(completed(self._search))
        return self.fault

    def _measure(self, estimate: Estimate) -> None:
        self.misfit += (1.0 - max(estimate.foot_weights.tolist()) - self.misfit) / MEASURE_FRAMES
        if (
            self.misfit > max(SUSPICIOUS, 2 * self._agreed_misfit)
            and self._open is not self._candidates
            and self._search is None
        ):
            self._open, self._until_search, self._wait = self._candidates, 0, STRETCH

    def _start_search(self) -> None:
        self._search = search(StanceFit.of(self._frames, self._robot), self._open)
        self._until_search = self._wait

    def _continue_search(self) -> None:
        if self._search:
            try:
                for _ in range(FITS_PER_FRAME):
                    next(self._search)
            except StopIteration as end:
                self._conclude(end.value)

    def _conclude(self, verdict: Verdict) -> None:
        earlier, self._verdict, self._search = self._verdict, verdict, None
        if verdict.fault:
            is_repeated = earlier.fault and (earlier.fault.cause, earlier.culprit) == (
                verdict.fault.cause,
                verdict.culprit,
            )
            if is_repeated or verdict.certainty > BEYOND_DOUBT:
                self.fault = self.fault or verdict.fault
            elif not self.fault:
                self._until_search -= self._wait - RETRIAL
            self._open = verdict.unrefuted
        elif verdict.lag is not None and not (self.fault and verdict.unrefuted):
            self.fault, self.joint_lag = None, verdict.lag
            self._open, self._agreed_misfit = verdict.unrefuted, max(self._agreed_misfit, self.misfit)
            self._wait = min(2 * self._wait, LONGEST_WAIT)
