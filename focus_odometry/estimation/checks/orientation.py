"""Does the reported orientation agree with gravity and the gyro? If not, would another convention?"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.accelerometer import UPSIDE_DOWN, other_axes
from focus_odometry.estimation.checks.check import Check, Verdict
from focus_odometry.estimation.checks.window import (
    Window,
    angle_between,
    lengths,
    rms,
    spans,
    turns_between,
)
from focus_odometry.estimation.conventions import CONVENTIONS, ORDERS, orientation_map
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.rotations import from_quaternion, to_quaternion
from focus_odometry.estimation.status import Fault

UP = np.array((0.0, 0.0, 1.0))
FEWEST_FRAMES = 15
# Angles are in radians. The report is looked at again when it has left the gyro's dead reckoning by this.
ALARM_ANGLE = 0.05
# A constant report is stuck once the gyro has turned this far, which its bias does not in one window.
STUCK_TURN = 0.04
STUCK_FRAMES = 4
# How far the mean acceleration may be from the report's up: at rest, and further by a change of speed in m/s.
RESTING_TILT = 0.06
SPEED_CHANGE = 2.5
# An IMU that was zeroed while it leant is off by between these.
OFF_LEVEL, LARGEST_ZEROED_TILT = 0.08, 0.6
# The accelerometer's scatter in m/s^2 and the gyro's rate in rad/s at which the robot counts as fully in motion.
FULL_SHAKE = 2.0
FULL_TURN = 0.2
# How far the report's turn over a span may be from the gyro's: from noise, and as a share from lag.
TURN_NOISE = 0.004
TURN_SHARE = 0.35
# Costs are squared errors in units of those allowances.
SUSPECT_COST = 2.0
USELESS_COST = 8.0
DECISIVE_RATIO = 5.0
# An orientation is not given up for noise below this on a span's turn.
HARMLESS_NOISE = 0.03
# In one frame, beside the gyro: the IMU has reset its filter.
JUMP = 0.15
LOOKS = {"wxyz": "w-first", "ned": "NED", "ned_frd": "NED"}


class _Fit(NamedTuple):
    cost: float
    is_useless: bool
    is_only_tilted: bool
    """It turns as the gyro does, and is nearer to level than a wrong convention leaves it."""


class OrientationCheck(Check):
    """A wrong convention is refused, since a parameter mends it. Any other wrong orientation is left out."""

    takes_long = True
    _fault: Fault | None = None
    _is_ignored = False
    _has_passed = False
    _reckoned: Array | None = None

    def is_alarmed(self, frame: Frame) -> bool:
        if frame.orientation is None or self._is_ignored:
            self._reckoned = None
            return False
        if self._reckoned is None:
            self._reckoned = frame.orientation
            return False
        self._reckoned = self._reckoned.dot(frame.rotation_delta)
        # The trace of a rotation is 1 + 2 cos(angle).
        if np.vdot(self._reckoned, frame.orientation) > 3.0 - ALARM_ANGLE**2:
            return False
        self._reckoned = frame.orientation
        return True

    def mend(self, frame: Frame) -> Frame:
        if frame.orientation is None:
            return frame
        # A driver's placeholder is left out even before the robot has turned.
        is_placeholder = not self._has_passed and frame.orientation.trace() > 3.0 - 1e-12
        return dataclasses.replace(frame, orientation=None) if self._is_ignored or is_placeholder else frame

    def review(self, window: Window) -> Verdict | Fault:
        reported = window.orientations
        self._reckoned = reported[-1] if len(reported) else None
        if len(reported) < FEWEST_FRAMES:
            self._is_ignored = self._is_ignored or bool(len(reported) and not self._has_passed)
            return Verdict.PASS
        gyro, accelerations = window.gyro_turns[1 - len(reported) :], window.accelerations[-len(reported) :]
        steady = _steady_frames(reported)
        if steady >= STUCK_FRAMES and lengths(np.cumsum(gyro[-steady:], axis=0)).max() > STUCK_TURN:
            return self._ignore("is stuck while the gyro turns")
        if steady == len(gyro) and (self._is_ignored or reported[-1].trace() > 3.0 - 1e-12):
            return self._fault or Verdict.PASS

        fit = _fit(reported, gyro, accelerations)
        is_moving = rms(spans(gyro)) > TURN_NOISE / TURN_SHARE
        if fit.cost > SUSPECT_COST and not fit.is_only_tilted:
            self._fault = self._other_convention(window, fit.cost, is_moving) or self._fault
        elif self._fault and (is_moving or self._fault.cause == "orientation at rest"):
            self._fault = None
        if self._fault:
            return self._fault
        if _has_jumped(reported, gyro):
            return self._ignore("jumps")
        if not (self._has_passed or fit.is_useless) and _is_off_level(window):
            return self._ignore("is not level") if window.is_full else Verdict.DOUBT
        if not fit.is_useless:
            self._is_ignored = self._is_ignored and not (window.is_full and fit.cost < SUSPECT_COST)
            self._has_passed = self._has_passed or not self._is_ignored
            return Verdict.PASS
        if self._has_passed or window.is_full:
            return self._ignore("contradicts gravity or the gyro")
        return Verdict.DOUBT

    def _ignore(self, why: str) -> Verdict | Fault:
        if not self._parameters.acceleration_includes_gravity:
            text = f"The IMU's orientation {why}, and with acceleration_includes_gravity false it is needed."
            return Fault("orientation needed", text, lasting=False)
        self._is_ignored = True
        self._events.warn_once(
            "orientation",
            f"The IMU's orientation {why}, so the attitude is estimated without it. "
            "Set use_orientation:=false to do so always.",
        )
        return Verdict.PASS

    def _other_convention(self, window: Window, cost: float, is_moving: bool) -> Fault | None:
        parameters, reported = self._parameters, window.orientations
        gyro, accelerations = window.gyro_turns[1 - len(reported) :], window.accelerations[-len(reported) :]
        now = parameters.orientation_order, parameters.orientation_convention
        fields = np.array([to_quaternion(rotation) for rotation in reported]) @ orientation_map(
            *now, parameters.imu_axes
        )
        fitting: list[tuple[dict[str, str], float]] = []
        for order in ORDERS:
            for convention in CONVENTIONS:
                quaternions = fields @ orientation_map(order, convention, parameters.imu_axes).T
                rotations = np.array([from_quaternion(*each) for each in quaternions.tolist()])
                fit = _fit(rotations, gyro, accelerations)
                if fit.cost < cost / DECISIVE_RATIO and not fit.is_useless:
                    settings = {"orientation_order": order, "orientation_convention": convention}
                    fitting.append(({name: new for name, new in settings.items() if new not in now}, fit.cost))
        if not fitting:
            return None
        # Of those that the data cannot tell apart, the fewest changes.
        fitting.sort(key=lambda each: each[1])
        tied = [changes for changes, own in fitting if own <= max(SUSPECT_COST / 2, SUSPECT_COST * fitting[0][1])]
        choices = [changes for changes in tied if len(changes) == min(map(len, tied))]
        if angle_between(window.mean_acceleration, self._robot.upright_axes[:, 2]) > UPSIDE_DOWN:
            choices = [choice | other_axes(parameters.imu_axes) for choice in choices]
        looks = " or ".join(LOOKS.get(next(iter(choice.values())), "ROS's") for choice in choices)
        return Fault.advising(
            "orientation" if is_moving else "orientation at rest",
            f"The IMU's orientation contradicts gravity or the gyro, and looks {looks}:",
            *choices,
            lasting=is_moving and len(choices) == 1,
        )


def _fit(rotations: Array, gyro_turns: Array, accelerations: Array) -> _Fit:
    motion = max(
        rms(accelerations - accelerations.mean(axis=0)) / FULL_SHAKE, rms(gyro_turns) / FRAME_PERIOD / FULL_TURN
    )
    seconds = len(rotations) * FRAME_PERIOD
    allowed_tilt = RESTING_TILT + min(motion, 1.0) * math.atan(SPEED_CHANGE / seconds / GRAVITY)
    tilt = angle_between(np.einsum("kij,kj->i", rotations, accelerations), UP)
    tilt_cost = (tilt / allowed_tilt) ** 2
    gyro = spans(gyro_turns)
    mismatch = rms(spans(turns_between(rotations)) - gyro)
    turn_cost = mismatch**2 / (TURN_NOISE**2 + (TURN_SHARE * rms(gyro)) ** 2)
    is_useless = tilt_cost > USELESS_COST / 2 or (turn_cost > USELESS_COST and mismatch > HARMLESS_NOISE)
    return _Fit(tilt_cost + turn_cost, is_useless, tilt < LARGEST_ZEROED_TILT and turn_cost < 1.0)


def _is_off_level(window: Window) -> bool:
    """Whether the report's up is neither the mean acceleration's nor the flatter sole's, as if zeroed while leaning."""
    reported = window.orientations
    forces, normals = window.accelerations[-len(reported) :], window.sole_rotations[-len(reported) :, :, :, 2]
    sole_tilt = np.median(np.arccos(np.einsum("kj,kfj->kf", reported[:, 2], normals).max(axis=1).clip(-1.0, 1.0)))
    return bool(min(angle_between(np.einsum("kij,kj->i", reported, forces), UP), sole_tilt) > OFF_LEVEL)


def _steady_frames(rotations: Array) -> int:
    """For how many frames the last rotation has not changed."""
    changed = np.flatnonzero(np.abs(rotations - rotations[-1]).max(axis=(1, 2)) > 1e-9)
    return int(len(rotations) - 1 - (changed[-1] + 1 if len(changed) else 0))


def _has_jumped(rotations: Array, gyro_turns: Array) -> bool:
    # The distance between two rotation matrices is about root two times their angle.
    steps = np.sqrt(((rotations[1:] - rotations[:-1]) ** 2).sum(axis=(1, 2)) / 2)
    return bool((steps - 2 * lengths(gyro_turns)).max() > JUMP)
