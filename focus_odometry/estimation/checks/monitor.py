"""The running measure of whether the legs and the IMU agree, and when to look for the cause if they may not."""

import math
from collections import deque
from collections.abc import Sequence

from focus_odometry.estimation.checks.first_steps import FirstSteps
from focus_odometry.estimation.checks.hypotheses import Candidate, Family, candidates
from focus_odometry.estimation.checks.search import EXPLAINED, Steps, Verdict, completed, search
from focus_odometry.estimation.checks.stance_fit import StanceFit
from focus_odometry.estimation.estimate import Doubt, Estimate
from focus_odometry.estimation.frame import SLOW_IMU, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# These count frames. A stretch holds a stride or two, of which nearly all must be in motion.
STRETCH, LEAST_IN_MOTION = 125, 100
# A suspect is tried again after this much new motion. What is left undecided waits ever longer, up to the second.
RETRIAL, LONGEST_WAIT = 40, 1500
MEASURE_FRAMES = 50
# In rad/s.
MOVING_BODY = 0.1
# A fit costs about one of the estimator's steps. At 500 Hz, each piece of a search has a sample's time to itself.
FITS_PER_PIECE = 2
PIECES_PER_FRAME = 7
# Steps that are too slow or too broken to search count as checked after so many frames, if the filter agrees with them.
LONGEST_FIRST_STEPS = 250
# Of `Verdict.certainty`: what needs no second stretch, and what counts once the input has agreed.
BEYOND_DOUBT, AFTER_AGREEING = 3.0, 2.0
# Of `StanceFit.cost`: legs that bend unseen leave more than this, whatever the hypothesis.
BENDING_COST = 4.5
# In m/s: the error of a foot's kinematics that a weight of 0.5 stands for, and the most that one frame counts for.
HALF_TRUST_SPEED, LARGEST_MISFIT = 0.05, 1.0
# In m/s. The first is worth a search, if it is also twice what agreed before. Slip and wear stay under the second.
SUSPICIOUS, DISAGREEING = 0.06, 0.15
# Of `StanceFit.leg_load`. Simulated legs that walk keep up 0.1 to 0.25, and ones that march in the air under 0.09.
BEARING_LOAD = 0.095
UNEXPLAINED = (
    "The legs and the IMU disagree about the robot's motion, and no usual slip in the joints, the IMU's axes or the "
    "clocks explains it. Check that the URDF is this robot's, and the joints' order, signs and zeros."
)


class AgreementMonitor:
    """Every hypothesis is tried on the first steps, since some faults fool the network and the filter too.

    Those that the motion refutes are set aside, until the measure rises or the input has had a long gap.
    """

    def __init__(self, parameters: Parameters, robot: Robot) -> None:
        self._robot = robot
        self._candidates = candidates(parameters, robot)
        self.joint_lag: float | None = None
        """In seconds, as found when the legs and the IMU were last seen to agree; None before that."""
        self._first_steps: FirstSteps | None = FirstSteps()
        self.doubt: Doubt | None = None
        """What the estimates' covariances lack while the first steps are unchecked."""
        self.interrupt()

    @property
    def is_checked(self) -> bool:
        return self._first_steps is None

    @property
    def is_checking(self) -> bool:
        """Whether the legs have moved lately, and have yet to be checked."""
        return self.doubt is not None and (any(self._motion) or self._search is not None)

    def interrupt(self) -> None:
        """The next frame does not follow the last."""
        self.fault: Fault | None = None
        self.misfit = 0.0
        """The measure: how far the surer foot's kinematics have lately been off, in m/s."""
        self._agreed_misfit = self._searched_misfit = 0.0
        self._frames: deque[Frame] = deque(maxlen=STRETCH)
        self._motion: deque[bool] = deque(maxlen=STRETCH)
        self._search: Steps[Verdict] | None = None
        self._verdict: Verdict | None = None
        self._pieces_due = 0
        self._suspect: tuple[Fault, object] | None = None
        self._reopen()

    def _reopen(self) -> None:
        self._open, self._until_search, self._wait = self._candidates, 0, STRETCH
        self._motion.clear()

    def step(self, frame: Frame, estimate: Estimate) -> Fault | None:
        """Why the estimate must not go out, if so."""
        while self.work_ahead():
            pass
        if self._verdict:
            self._conclude(self._verdict)
        if frame.skipped:
            self.interrupt()
        self._frames.append(frame)
        self.misfit += (_misfit(estimate) - self.misfit) / MEASURE_FRAMES
        is_suspicious = self.misfit > SUSPICIOUS and self.misfit > 2 * self._agreed_misfit
        if is_suspicious and self._open is not self._candidates and not (self._search or self._suspect):
            self._reopen()
        if self._open:
            self._follow_motion(frame, estimate)
        if self._first_steps:
            self._follow_first_steps(self._first_steps, estimate)
        self._pieces_due = PIECES_PER_FRAME if self._search else 0
        return self.fault

    def work_ahead(self) -> bool:
        """Does one piece of the search that the next step would begin with, and says whether there was any."""
        if not (self._search and self._pieces_due):
            return False
        self._pieces_due -= 1
        try:
            for _ in range(FITS_PER_PIECE):
                next(self._search)
        except StopIteration as end:
            self._verdict, self._pieces_due = end.value, 0
        return True

    def finish(self) -> Fault | None:
        """A recording's last frames have no more after them to spread the search over."""
        if self._search:
            self._conclude(self._verdict or completed(self._search))
        return self.fault

    def _follow_motion(self, frame: Frame, estimate: Estimate) -> None:
        self._motion.append(estimate.legs_move or math.hypot(*frame.angular_velocity.tolist()) > MOVING_BODY)
        self._until_search -= 1
        # A robot that walks in bursts must have its first steps checked too.
        is_overdue = self._first_steps is not None and self._first_steps.frames > STRETCH
        if sum(self._motion) < (LEAST_IN_MOTION // 2 if is_overdue else LEAST_IN_MOTION):
            # What follows a pause may be another motion, as when the robot has been set down.
            self._until_search = min(self._until_search, RETRIAL)
        elif self._search is None and self._until_search <= 0:
            self._search = self._searching(list(self._frames), self._open)
            self._until_search, self._searched_misfit = self._wait, self.misfit

    def _searching(self, frames: list[Frame], open_candidates: Sequence[Candidate]) -> Steps[Verdict]:
        fit = StanceFit.of(frames, self._robot)
        yield None
        return (yield from search(fit, open_candidates))

    def _follow_first_steps(self, steps: FirstSteps, estimate: Estimate) -> None:
        is_quiet = steps.frames > LONGEST_FIRST_STEPS and self.misfit < DISAGREEING and not self._search
        if not self._suspect and (self.joint_lag is not None or is_quiet):
            self._first_steps = self.doubt = None
        else:
            self.doubt = steps.step(estimate)

    def _conclude(self, verdict: Verdict) -> None:
        self._search, self._verdict, suspect = None, None, self._suspect
        # Wiring seldom changes in a run, so input that has agreed gets the benefit of the doubt.
        is_doubtful = self.joint_lag is not None and verdict.culprit is not None and verdict.certainty < AFTER_AGREEING
        if verdict.culprit and self._may_stand_in(verdict):
            is_doubtful |= verdict.certainty < BEYOND_DOUBT
        if fault := (None if is_doubtful else verdict.fault) or self._unexplained(verdict):
            self._suspect = fault, verdict.culprit
            is_repeated = suspect and (suspect[0].cause, suspect[1]) == (fault.cause, verdict.culprit)
            if is_repeated or verdict.certainty > BEYOND_DOUBT:
                # A name is kept, and replaces the lack of one.
                self.fault = self.fault if self.fault and self.fault.text != UNEXPLAINED else fault
            elif not self.fault:
                # A number can be fitted to one odd move, so its second stretch is all new.
                self._until_search -= self._wait - (STRETCH if isinstance(verdict.culprit, Family) else RETRIAL)
            self._open = verdict.unrefuted if verdict.fault else self._candidates
        elif not self.fault:
            self._suspect, self._wait = None, min(2 * self._wait, LONGEST_WAIT)
            if verdict.lag is not None:
                self._open, self.joint_lag = verdict.unrefuted, verdict.lag
                self._agreed_misfit = max(self._agreed_misfit, self._searched_misfit)
        elif verdict.lag is not None and not (suspect and suspect[1] in verdict.unrefuted):
            self.fault = self._suspect = None
            self._reopen()

    def _may_stand_in(self, verdict: Verdict) -> bool:
        """A slow IMU misses the footfalls, and legs without efforts their give. A false cause can make up for that."""
        if isinstance(verdict.culprit, Family) and min(each.longest_imu_gap for each in self._frames) > SLOW_IMU:
            return True
        return verdict.cost > BENDING_COST and not verdict.as_set.legs.joint_loads.any()

    def _unexplained(self, verdict: Verdict) -> Fault | None:
        """Legs that bear the robot, and yet no foot is at rest. In the air, none would be."""
        fit = verdict.as_set
        if verdict.lag is not None or min(self._searched_misfit, fit.sole_speed) < DISAGREEING:
            return None
        if fit.leg_load < BEARING_LOAD or fit.rigid().cost < 2 * EXPLAINED:
            return None
        # Input that has agreed before may do so again, so a replay goes on.
        return Fault("disagreement", UNEXPLAINED, lasting=self.joint_lag is None)


def _misfit(estimate: Estimate) -> float:
    """The filter's innovation, or the error that the weight stands for: a filter without trust has no innovations."""
    weight = max(*estimate.foot_weights.tolist(), 1e-6)
    return min(max(estimate.leg_misfit, HALF_TRUST_SPEED * math.sqrt(1.0 / weight - 1.0)), LARGEST_MISFIT)
