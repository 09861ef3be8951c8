"""Does the gyro turn as far as the orientation, the legs and gravity say?"""

import math

import numpy as np

from focus_odometry.estimation.checks.check import Check, Verdict
from focus_odometry.estimation.checks.leg_fit import GOOD_FIT, leg_misfit
from focus_odometry.estimation.checks.stance_fit import ImuTrack
from focus_odometry.estimation.checks.window import Window, angle_between, lengths, rms, spans
from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.status import Fault

# Rates are in rad/s. Below the first, bias and vibration are all there is; nothing keeps up the second for a second.
MOVING = 0.3
IMPOSSIBLE = 15.0
# A rate this many times the fastest so far is looked at before its frame goes out.
NOVELTY = 1.5
PEAK_DECAY = 0.999
RECENT_FRAMES = 15
FEWEST_SPANS = 15
# The gyro's rate over that of another witness.
SAME_RATE = (0.5, 2.0)
SUSPICIOUS_RATIO = 6.0
DEGREE_RATIO = (25.0, 130.0)
# Turned by a sound gyro, the accelerometer's mean is as long as unturned, or longer.
SCATTERED_GRAVITY = 0.6
# A slower turn does not show that the gyro and the orientation agree.
TELLING_RATE = 0.06
# An uncalibrated MEMS gyro may be off by 5 degrees a second on each axis.
LARGEST_BIAS = 0.15
STILL_JOINTS = 0.02
IN_DEGREES = {"angular_velocity_unit": "deg/s"}


class GyroCheck(Check):
    takes_long = True
    _fault: Fault | None = None
    _is_confirmed = False
    _peak = 0.0

    def is_alarmed(self, frame: Frame) -> bool:
        rate = math.hypot(*frame.angular_velocity.tolist())
        if rate > max(MOVING, NOVELTY * self._peak):
            self._peak = rate
            return True
        self._peak *= PEAK_DECAY
        return False

    def is_usual(self, frame: Frame) -> bool:
        return math.hypot(*frame.angular_velocity.tolist()) < IMPOSSIBLE / 3

    def review(self, window: Window) -> Verdict | Fault:
        turns = window.gyro_turns
        rate = rms(turns[-RECENT_FRAMES:]) / FRAME_PERIOD
        ratio = _ratio_to_orientation(window)
        if ratio is not None and SAME_RATE[0] < ratio < SAME_RATE[1] and rate > TELLING_RATE:
            self._is_confirmed, self._fault = True, None
            return Verdict.PASS
        if self._is_confirmed and ratio is None and max(rate, self._peak) < IMPOSSIBLE / 3:
            return Verdict.PASS
        gyro, legs = spans(turns), spans(window.leg_turns)
        if leg_misfit(gyro, legs, FEWEST_SPANS) < 2 * GOOD_FIT and rms(turns[-3:]) < IMPOSSIBLE * FRAME_PERIOD / 3:
            self._is_confirmed, self._fault = True, None
            return Verdict.PASS
        self._fault = self._wrong_scale(window, rate, ratio) or self._fault
        if self._fault:
            self._is_confirmed = False
            return self._fault
        if not self._is_confirmed and (bias := _steady_false_rate(window)) > LARGEST_BIAS:
            text = f"The gyro reads {bias:.2f} rad/s while the robot is still. Calibrate it or, if it is in deg/s,"
            return Fault.advising("gyro at rest", text, IN_DEGREES, lasting=False) if window.is_full else Verdict.DOUBT
        return Verdict.DOUBT if self._is_suspicious(window) else Verdict.PASS

    def _wrong_scale(self, window: Window, rate: float, ratio: float | None) -> Fault | None:
        parameters = self._parameters
        gyro, legs = spans(window.gyro_turns), spans(window.leg_turns)
        if parameters.angular_velocity_unit == "deg/s" and (
            (ratio is not None and DEGREE_RATIO[0] < 1 / ratio < DEGREE_RATIO[1] and rate * DEGREES_PER_RADIAN > MOVING)
            or leg_misfit(gyro * DEGREES_PER_RADIAN, legs, FEWEST_SPANS) < GOOD_FIT
        ):
            return Fault.advising(
                "gyro unit", "The gyro turns 57 times too slowly:", {"angular_velocity_unit": "rad/s"}
            )
        is_too_fast = rate > MOVING and (
            (ratio is not None and DEGREE_RATIO[0] < ratio < DEGREE_RATIO[1] and _turns_in_step(window))
            or leg_misfit(gyro / DEGREES_PER_RADIAN, legs, FEWEST_SPANS) < GOOD_FIT
            or (len(gyro) >= 3 * RECENT_FRAMES and np.median(lengths(window.gyro_turns)) > IMPOSSIBLE * FRAME_PERIOD)
            or (window.is_full and _scatters_gravity(window))
        )
        if not is_too_fast:
            return None
        text = f"The gyro reads {rate:.1f} rad/s, far more than the robot turns."
        if parameters.angular_velocity_unit == "deg/s":
            return Fault("gyro unit", f"{text} Publish it in one of the units of angular_velocity_unit.")
        return Fault.advising("gyro unit", f"{text} It looks like deg/s:", IN_DEGREES)

    def _is_suspicious(self, window: Window) -> bool:
        """Just now the gyro turns much faster than anything else does."""
        rate = rms(window.gyro_turns[-3:]) / FRAME_PERIOD
        witnesses = rms(window.leg_turns[-3:]), rms(window.orientation_turns[-3:])
        floor = IMPOSSIBLE / 3 if self._is_confirmed else MOVING
        return rate > max(floor, SUSPICIOUS_RATIO * max(witnesses) / FRAME_PERIOD)


def _ratio_to_orientation(window: Window) -> float | None:
    """No mix-up of conventions changes how fast a quaternion turns."""
    reported = rms(window.orientation_turns[-RECENT_FRAMES:])
    if len(window.orientation_turns) < RECENT_FRAMES or reported < 1e-9:
        return None
    return max(rms(window.gyro_turns[-RECENT_FRAMES:]), 1e-12) / reported


def _turns_in_step(window: Window) -> bool:
    """The orientation speeds up and slows down with the gyro, so it is not just noise on a stuck value."""
    gyro = lengths(spans(window.gyro_turns[-2 * RECENT_FRAMES :]))
    reported = lengths(spans(window.orientation_turns[-2 * RECENT_FRAMES :])) * DEGREES_PER_RADIAN
    return len(gyro) == len(reported) and bool(np.linalg.norm(gyro - reported) < 0.3 * np.linalg.norm(gyro))


def _scatters_gravity(window: Window) -> bool:
    turned = ImuTrack.of(window.frames).mean_force
    return bool(lengths(turned) < SCATTERED_GRAVITY * lengths(window.mean_acceleration))


def _steady_false_rate(window: Window) -> float:
    """The gyro's reading, if it is steady while the joints are still and nothing else shows a turn."""
    if np.ptp(window.joint_positions, axis=0).max() > STILL_JOINTS:
        return 0.0
    rates = np.array([quarter.mean(axis=0) for quarter in np.array_split(window.gyro_turns, 4)]) / FRAME_PERIOD
    mean = rates.mean(axis=0)
    # A robot that swings on a rope feels no tilt either, but its rate changes.
    if lengths(rates - mean).max() > 0.4 * lengths(mean):
        return 0.0
    turned = lengths(mean) * len(window) * FRAME_PERIOD
    reported = window.orientation_turns
    if len(reported) == len(window) - 1 and rms(reported) > 1e-9:
        return float(lengths(mean)) if lengths(reported.sum(axis=0)) < 0.25 * turned else 0.0
    # Without an orientation, a turn about the vertical may be real.
    up = window.mean_acceleration / (lengths(window.mean_acceleration) + 1e-12)
    first, second = (half.mean(axis=0) for half in np.array_split(window.accelerations, 2))
    return float(lengths(np.cross(mean, up))) if angle_between(first, second) < 0.15 * turned else 0.0
