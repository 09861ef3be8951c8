"""Does the reported orientation agree with gravity and the gyro? If not, would another convention?"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array, angle_between, lengths, rms
from focus_odometry.estimation.checks.window import Window, repeats, spans
from focus_odometry.estimation.conventions import CONVENTIONS, ORDERS, orientation_map
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY
from focus_odometry.estimation.rotations import from_quaternion, to_quaternion, turns_between
from focus_odometry.estimation.status import Fault

UP = np.array((0.0, 0.0, 1.0))
# Angles are in radians. A constant report is stuck once the gyro has turned this far.
STUCK_TURN, STUCK_FRAMES = 0.04, 4
# How far the mean acceleration may be from the report's up: at rest, and further by a change of speed in m/s.
RESTING_TILT, SPEED_CHANGE = 0.06, 2.5
# An IMU that was zeroed while it leant is off by between these.
OFF_LEVEL, LARGEST_ZEROED_TILT = 0.08, 0.6
# The accelerometer's scatter in m/s^2 and the gyro's rate in rad/s at which the robot counts as fully in motion.
FULL_SHAKE, FULL_TURN = 2.0, 0.2
# How far the report's turn over a span may be from the gyro's: from noise, and as a share from lag.
TURN_NOISE, TURN_SHARE = 0.004, 0.35
# Costs are squared errors in units of those allowances.
SUSPECT_COST, USELESS_COST, DECISIVE_RATIO = 2.0, 8.0, 5.0
# An orientation is not given up for less noise than this on a span's turn.
HARMLESS_NOISE = 0.03
# In one frame, beside the gyro: the IMU has reset its filter.
JUMP = 0.15
NOT_LEVEL = "is not level"


class _Fit(NamedTuple):
    cost: float
    is_useless: bool
    is_only_tilted: bool
    """It turns as the gyro does, and is nearer to level than a wrong convention leaves it."""


def convention(window: Window) -> Fault | None:
    """A wrong convention is refused, since a parameter corrects it."""
    reported, parameters = window.orientations, window.parameters
    if not len(reported) or _is_stuck(window) or reported[-1].trace() > 3.0 - 1e-12:
        return None
    as_set = _fit(reported, window)
    if as_set.cost < SUSPECT_COST or as_set.is_only_tilted:
        return None
    now = parameters.orientation_order, parameters.orientation_convention
    fields = np.array([to_quaternion(rotation) for rotation in reported]) @ orientation_map(*now, parameters.imu_axes)
    fitting = []
    for other in itertools.product(ORDERS, CONVENTIONS):
        quaternions = fields @ orientation_map(*other, parameters.imu_axes).T
        fit = _fit(np.array([from_quaternion(*each) for each in quaternions.tolist()]), window)
        if fit.cost < as_set.cost / DECISIVE_RATIO and not fit.is_useless:
            settings = zip(("orientation_order", "orientation_convention"), other, strict=True)
            fitting.append((fit.cost, {name: new for name, new in settings if new not in now}))
    if not fitting:
        return None
    # Of those that the data cannot tell apart, the fewest changes.
    fitting.sort(key=lambda each: each[0])
    tied = [changes for cost, changes in fitting if cost <= SUSPECT_COST * max(0.5, fitting[0][0])]
    choices = [changes for changes in tied if len(changes) == min(map(len, tied))]
    is_certain = len(choices) == 1 and rms(spans(window.gyro_turns)) > TURN_NOISE / TURN_SHARE
    text = "The IMU's orientation contradicts gravity or the gyro, and fits another convention:"
    return Fault.advising("orientation", text, *choices, lasting=is_certain)


def why_useless(window: Window, is_in_use: bool) -> str | None:
    """Any other wrong orientation is left out. One that is not in use yet must be level too."""
    reported = window.orientations
    if _is_stuck(window):
        return "is stuck while the gyro turns"
    # The distance between two rotation matrices is about root two times their angle.
    steps = np.sqrt(((reported[1:] - reported[:-1]) ** 2).sum(axis=(1, 2)) / 2)
    if (steps - 2 * lengths(window.gyro_turns[1:])).max() > JUMP:
        return "jumps"
    if _fit(reported, window).is_useless:
        return "contradicts gravity or the gyro"
    if is_in_use or _tilt(reported, window) < OFF_LEVEL:
        return None
    flatter_sole = np.einsum("kj,kfj->kf", reported[:, 2], window.sole_normals(slice(None))).max(axis=1)
    return NOT_LEVEL if np.median(flatter_sole) < math.cos(OFF_LEVEL) else None


def _is_stuck(window: Window) -> bool:
    count = repeats(window.orientations)
    return count >= STUCK_FRAMES and bool(lengths(window.gyro_turns[-count:].cumsum(axis=0)).max() > STUCK_TURN)


def _tilt(rotations: Array, window: Window) -> float:
    return angle_between(np.einsum("kij,kj->i", rotations, window.accelerations), UP)


def _fit(rotations: Array, window: Window) -> _Fit:
    shake, turn_rate = rms(window.accelerations - window.mean_acceleration), rms(window.gyro_turns) / FRAME_PERIOD
    motion, seconds = min(max(shake / FULL_SHAKE, turn_rate / FULL_TURN), 1.0), len(rotations) * FRAME_PERIOD
    tilt = _tilt(rotations, window)
    tilt_cost = (tilt / (RESTING_TILT + motion * math.atan(SPEED_CHANGE / seconds / GRAVITY))) ** 2
    gyro = spans(window.gyro_turns[1:])
    mismatch = rms(spans(turns_between(rotations)) - gyro)
    turn_cost = mismatch**2 / (TURN_NOISE**2 + (TURN_SHARE * rms(gyro)) ** 2)
    is_useless = tilt_cost > USELESS_COST / 2 or (turn_cost > USELESS_COST and mismatch > HARMLESS_NOISE)
    return _Fit(tilt_cost + turn_cost, is_useless, tilt < LARGEST_ZEROED_TILT and turn_cost < 1.0)
