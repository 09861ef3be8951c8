"""Pairing the IMU's frames with joint readings that are older than their stamps say."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.joint_give import Load

LONGEST_GUESS = 0.35
"""In frames, as is the next. Joints are extrapolated this far; for a longer lag, frames wait for their joints."""
LONGEST_LAG = 6
KEPT_FRAMES = 2 * LONGEST_LAG + 2


class Paired(NamedTuple):
    frame: Frame
    joint_positions: Array
    """At the frame's end, by the IMU's clock."""
    mean_efforts: Array | None
    """Over the frame."""
    load: Load | None
    """At the frame's end, if it was asked for."""
    longest_joint_gap: float


class LateJoints:
    def __init__(self, first: Frame) -> None:
        self._frames = [first] * KEPT_FRAMES
        self._waiting = 0

    @property
    def waiting(self) -> list[Frame]:
        """Those that have not been given out."""
        return self._frames[-self._waiting :] if self._waiting else []

    def step(self, frame: Frame, lag: float, with_load: bool = False) -> list[Paired]:
        """The frames that are due: one, unless the lag has changed.

        Efforts at a frame's end are smoothed over the frames on either side, so the load costs one frame's wait.
        """
        lag = min(max(lag / FRAME_PERIOD, -LONGEST_LAG), LONGEST_LAG)
        self._frames = [*self._frames[1:], frame]
        reach = lag + frame.mean_efforts_age / FRAME_PERIOD + 0.25 if with_load else lag - LONGEST_GUESS
        due = []
        self._waiting += 1
        while self._waiting > max(math.ceil(reach), 0):
            self._waiting -= 1
            due.append(self._paired(KEPT_FRAMES - 1 - self._waiting, lag, with_load))
        return due

    def _paired(self, index: int, lag: float, with_load: bool) -> Paired:
        (before, at, after), share = self._around(index + lag)
        # Beyond the last reading a parabola would amplify the encoders' noise.
        parabola = 0.5 * share * (share - 1.0), 1.0 - share * share, 0.5 * share * (share + 1.0)
        readings = np.array((before.joint_positions, at.joint_positions, after.joint_positions))
        positions = np.dot(_line(share) if share > 1.0 else parabola, readings)
        gap = max(at.longest_joint_gap, (after if share > 0.0 else before).longest_joint_gap)
        mean_efforts, load = _efforts([before, at, after], _line(share)), None
        if with_load:
            frames, past = self._around(index + lag + at.mean_efforts_age / FRAME_PERIOD)
            if (efforts := _efforts(frames, effort_spline(past))) is not None:
                load = Load(efforts, np.dot((share - 0.5, -2.0 * share, share + 0.5), readings) / FRAME_PERIOD)
        return Paired(self._frames[index], positions, mean_efforts, load, gap)

    def _around(self, index: float) -> tuple[list[Frame], float]:
        """The three nearest frames, and how far past the middle one that is."""
        middle = max(min(round(index), KEPT_FRAMES - 2), 1)
        return self._frames[middle - 1 : middle + 2], index - middle


def effort_spline(share: float) -> tuple[float, float, float]:
    """The weights of three frames, `share` of a frame past the middle one: a B-spline, which smooths without delay."""
    if abs(share) > 0.5:
        return _line(share)
    return 0.5 * (0.5 - share) ** 2, 0.75 - share * share, 0.5 * (0.5 + share) ** 2


def _line(share: float) -> tuple[float, float, float]:
    return (0.0, 1.0 - share, share) if share > 0.0 else (-share, 1.0 + share, 0.0)


def _efforts(frames: list[Frame], weights: tuple[float, float, float]) -> Array | None:
    before, at, after = frames
    if before.mean_efforts is None or at.mean_efforts is None or after.mean_efforts is None:
        return None
    return np.asarray(np.dot(weights, (before.mean_efforts, at.mean_efforts, after.mean_efforts)))
