"""Are the joint angles possible for the URDF, and do the velocities belong to them?"""

import dataclasses
from functools import cached_property

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.check import Check, Verdict
from focus_odometry.estimation.checks.hypotheses import candidates
from focus_odometry.estimation.checks.search import completed, search
from focus_odometry.estimation.checks.stance_fit import StanceFit
from focus_odometry.estimation.checks.window import SPAN_FRAMES, Window, rms, spans
from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.status import Fault

# In radians beyond a limit. URDF limits are often the controller's and not the mechanism's.
ODD_EXCESS = 0.35
IMPOSSIBLE_EXCESS = 1.0
IMPOSSIBLE_FRAMES = 5
ODD_FRAMES = 25
FULL_TURN = 2 * np.pi
IN_DEGREES = {"joint_unit": "deg"}
SEARCH_INTERVAL_NS = 1_000_000_000
# Of `Verdict.certainty`.
PLAIN = 2.0
# With every joint this near zero, degrees look like radians until the robot moves.
STRAIGHT = 0.2
# In rad/s and m/s^2: an IMU that notices nothing of a change of pose.
QUIET_TURN = 0.05
QUIET_ACCELERATION = 0.3
# Reported over differenced velocity, once the fastest joint moves at `MOVING_JOINT` rad/s.
PLAUSIBLE_VELOCITY_RATIO = (0.3, 3.0)
MOVING_JOINT = 0.3


class JointLimitCheck(Check):
    _fault: Fault | None = None
    _named: Fault | None = None
    _searched_ns = 0
    _is_odd = False
    _started_straight: bool | None = None

    @cached_property
    def _middle_and_reach(self) -> tuple[Array, Array]:
        lower, upper = self._robot.lower_limits, self._robot.upper_limits
        # Exporters write equal limits for none.
        return (lower + upper) / 2, np.where(upper > lower, (upper - lower) / 2, np.pi)

    def is_alarmed(self, frame: Frame) -> bool:
        if self._started_straight is None:
            self._started_straight = bool(np.abs(frame.joint_positions).max() < STRAIGHT)
        if self._started_straight and np.abs(frame.joint_positions).max() > STRAIGHT:
            return True
        return bool(self._excess(frame.joint_positions).max() > (IMPOSSIBLE_EXCESS if self._is_odd else ODD_EXCESS))

    def is_usual(self, frame: Frame) -> bool:
        return bool(self._excess(frame.joint_positions).max() < IMPOSSIBLE_EXCESS)

    def review(self, window: Window) -> Verdict | Fault:
        positions = window.joint_positions
        excess = self._excess(positions)
        worst = excess.max(axis=1)
        frame, joint = np.unravel_index(excess.argmax(), excess.shape)
        if (worst > IMPOSSIBLE_EXCESS).sum() >= IMPOSSIBLE_FRAMES:
            self._fault = self._miswired(window) or self._out_of_range(positions, int(frame), int(joint))
        elif self._fault and worst.max() < ODD_EXCESS and np.abs(positions).max() > STRAIGHT:
            self._fault = self._named = None
        if self._fault:
            return self._fault
        if (worst > ODD_EXCESS).sum() >= ODD_FRAMES:
            self._is_odd = True
            advice = "Check its sign and zero against the URDF."
            self._events.warn_once("joint limit", f"{self._describe(positions, int(frame), int(joint))} {advice}")
        if worst[-1] > (IMPOSSIBLE_EXCESS if self._is_odd else ODD_EXCESS):
            return Verdict.DOUBT
        if self._started_straight and np.abs(positions[-1]).max() > STRAIGHT:
            shake = rms(window.accelerations - window.mean_acceleration)
            is_quiet = rms(window.gyro_turns) < QUIET_TURN * FRAME_PERIOD and shake < QUIET_ACCELERATION
            if is_quiet and np.abs(positions[0]).max() < STRAIGHT:
                return Verdict.DOUBT
            self._started_straight = False
        return Verdict.PASS

    def _excess(self, positions: Array) -> Array:
        middle, reach = self._middle_and_reach
        return np.asarray(np.abs(positions - middle) - reach)

    def _describe(self, positions: Array, frame: int, joint: int) -> str:
        robot = self._robot
        return (
            f"Joint '{robot.joint_names[joint]}' is at {positions[frame, joint]:.2f} rad, outside the URDF's "
            f"{robot.lower_limits[joint]:.2f} to {robot.upper_limits[joint]:.2f}."
        )

    def _miswired(self, window: Window) -> Fault | None:
        """No frame passes, so none reaches the agreement monitor, and its search can be run here in one go."""
        now_ns, positions = window.frames[-1].stamp_ns, window.joint_positions
        is_due = self._named is None and window.is_full and now_ns - self._searched_ns >= SEARCH_INTERVAL_NS
        if is_due and np.abs(positions).max() < FULL_TURN and np.ptp(positions, axis=0).max() > STRAIGHT:
            fit, self._searched_ns = StanceFit.of(window.frames, self._robot), now_ns
            verdict = completed(search(fit, candidates(self._parameters, self._robot)))
            self._named = verdict.fault if verdict.certainty > PLAIN else None
        return self._named

    def _out_of_range(self, positions: Array, frame: int, joint: int) -> Fault:
        text = self._describe(positions, frame, joint)
        fits_degrees = (
            self._parameters.joint_unit == "rad" and self._excess(positions / DEGREES_PER_RADIAN).max() < ODD_EXCESS
        )
        if np.abs(positions).max() > FULL_TURN:
            if fits_degrees:
                return Fault.advising("joint range", f"{text} The joints look like degrees:", IN_DEGREES)
            return Fault("joint range", f"{text} Check its unit, sign and zero against the parameter urdf.")
        # It is not lasting, so that a replay goes on to the walk, which shows more.
        text += " Check its name, sign and zero"
        if fits_degrees:
            return Fault.advising("joint range", f"{text} or, if the joints are in degrees,", IN_DEGREES, lasting=False)
        return Fault("joint range", f"{text} against the parameter urdf.", lasting=False)


class JointVelocityCheck(Check):
    _is_wrong = False
    _previous: Frame | None = None

    def review(self, window: Window) -> Verdict | Fault:
        moved = spans(np.diff(window.joint_positions, axis=0))
        if rms(moved) > MOVING_JOINT * SPAN_FRAMES * FRAME_PERIOD:
            reported = spans(np.array([frame.joint_velocities for frame in window.frames[1:]])) * FRAME_PERIOD
            ratio = float((reported * moved).sum() / (moved * moved).sum())
            lowest, highest = PLAUSIBLE_VELOCITY_RATIO
            self._is_wrong = not lowest < ratio < highest
            # A few frames of motion, or a gap, can mislead; doing without the velocities then costs nothing.
            if self._is_wrong and window.is_full and np.median(np.abs(moved).max(axis=1)) > rms(moved) / 3:
                self._events.warn_once(
                    "joint velocities",
                    f"The joint velocities are {ratio:.2g} times the change of the positions, so they are ignored.",
                )
        return Verdict.PASS

    def mend(self, frame: Frame) -> Frame:
        previous, self._previous = self._previous or frame, frame
        if not self._is_wrong:
            return frame
        seconds = max((frame.stamp_ns - previous.stamp_ns) * 1e-9, FRAME_PERIOD)
        return dataclasses.replace(frame, joint_velocities=(frame.joint_positions - previous.joint_positions) / seconds)
