"""The running measure of whether the legs and the IMU agree, and when to look for the cause if they may not."""

import math
from collections import deque

from focus_odometry.estimation.agreement.hypotheses import Family, candidates
from focus_odometry.estimation.agreement.search import EXPLAINED, Steps, Verdict, completed, search
from focus_odometry.estimation.agreement.stance_fit import StanceFit
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# These count frames. A stretch holds a stride or two, of which nearly all must be in motion.
STRETCH, LEAST_IN_MOTION = 125, 100
# A suspect is tried again after this much new motion. What is left undecided waits ever longer, up to the second.
RETRIAL, LONGEST_WAIT = 40, 1500
MEASURE_FRAMES = 50
# In rad/s, for a leg's joints together and for the body.
MOVING_LEG, MOVING_BODY = 0.6, 0.1
# A fit costs about two of the estimator's steps.
FITS_PER_FRAME = 14
# Of `Verdict.certainty`: what needs no second stretch, and what counts once the input has agreed.
BEYOND_DOUBT, AFTER_AGREEING = 3.0, 2.0
# In seconds between samples.
SLOW_IMU = 0.015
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
        self._begin()

    def _begin(self) -> None:
        self.fault: Fault | None = None
        self.misfit = 0.0
        """The measure: how far the surer foot's kinematics have lately been off, in m/s."""
        self._agreed_misfit = self._searched_misfit = 0.0
        self._frames: deque[Frame] = deque(maxlen=STRETCH)
        self._motion: deque[bool] = deque(maxlen=STRETCH)
        self._search: Steps[Verdict] | None = None
        self._suspect: tuple[Fault, object] | None = None
        self._reopen()

    def _reopen(self) -> None:
        self._open, self._until_search, self._wait = self._candidates, 0, STRETCH
        self._motion.clear()

    def step(self, frame: Frame, estimate: Estimate) -> Fault | None:
        """Why the estimate must not go out, if so."""
        if frame.skipped:
            self._begin()
        self._frames.append(frame)
        self.misfit += (_misfit(estimate) - self.misfit) / MEASURE_FRAMES
        is_suspicious = self.misfit > SUSPICIOUS and self.misfit > 2 * self._agreed_misfit
        if is_suspicious and self._open is not self._candidates and not (self._search or self._suspect):
            self._reopen()
        if self._open:
            self._follow_motion(frame, estimate)
        if self._search:
            try:
                for _ in range(FITS_PER_FRAME):
                    next(self._search)
            except StopIteration as end:
                self._conclude(end.value)
        return self.fault

    def finish(self) -> Fault | None:
        """A recording's last frames have no more after them to spread the search over."""
        if self._search:
            self._conclude(completed(self._search))
        return self.fault

    def _follow_motion(self, frame: Frame, estimate: Estimate) -> None:
        is_moving = (
            max(estimate.leg_joint_speeds.tolist()) > MOVING_LEG
            or math.hypot(*frame.angular_velocity.tolist()) > MOVING_BODY
        )
        self._motion.append(is_moving)
        self._until_search -= 1
        if sum(self._motion) < LEAST_IN_MOTION:
            # What follows a pause may be another motion, as when the robot has been set down.
            self._until_search = min(self._until_search, RETRIAL)
        elif self._search is None and self._until_search <= 0:
            self._search = search(StanceFit.of(self._frames, self._robot), self._open)
            self._until_search, self._searched_misfit = self._wait, self.misfit

    def _conclude(self, verdict: Verdict) -> None:
        self._search, suspect = None, self._suspect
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
