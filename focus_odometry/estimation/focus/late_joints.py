"""Pairing the IMU's frames with joint readings that are older than their stamps say."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame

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
    joint_efforts: Array | None
    """At the frame's end, if they were asked for."""
    longest_joint_gap: float


class LateJoints:
    def __init__(self, first: Frame, needs_efforts: bool) -> None:
        """Efforts at a frame's end are smoothed over the frames on either side, so they cost one frame's wait."""
        self._frames = [first] * KEPT_FRAMES
        self._needs_efforts = needs_efforts
        self._waiting = 0

    @property
    def waiting(self) -> list[Frame]:
        """Those that have not been given out."""
        return self._frames[-self._waiting :] if self._waiting else []

    def step(self, frame: Frame, lag: float) -> list[Paired]:
        """The frames that are due: one, unless the lag has changed."""
        lag = min(max(lag / FRAME_PERIOD, -LONGEST_LAG), LONGEST_LAG)
        self._frames = [*self._frames[1:], frame]
        reach = lag + frame.mean_efforts_age / FRAME_PERIOD + 0.25 if self._needs_efforts else lag - LONGEST_GUESS
        due = []
        self._waiting += 1
        while self._waiting > max(math.ceil(reach), 0):
            self._waiting -= 1
            due.append(self._paired(KEPT_FRAMES - 1 - self._waiting, lag))
        return due

    def _paired(self, index: int, lag: float) -> Paired:
        (before, at, after), share = self._around(index + lag)
        # Beyond the last reading a parabola would amplify the encoders' noise.
        parabola = 0.5 * share * (share - 1.0), 1.0 - share * share, 0.5 * share * (share + 1.0)
        readings = before.joint_positions, at.joint_positions, after.joint_positions
        positions = np.dot(_line(share) if share > 1.0 else parabola, readings)
        gap = max(at.longest_joint_gap, (after if share > 0.0 else before).longest_joint_gap)
        mean_efforts, efforts = _efforts([before, at, after], _line(share)), None
        if self._needs_efforts:
            frames, share = self._around(index + lag + at.mean_efforts_age / FRAME_PERIOD)
            # A quadratic B-spline, which smooths without delay.
            spline = 0.5 * (0.5 - share) ** 2, 0.75 - share * share, 0.5 * (0.5 + share) ** 2
            efforts = _efforts(frames, spline if abs(share) <= 0.5 else _line(share))
        return Paired(self._frames[index], positions, mean_efforts, efforts, gap)

    def _around(self, index: float) -> tuple[list[Frame], float]:
        """The three nearest frames, and how far past the middle one that is."""
        middle = max(min(round(index), KEPT_FRAMES - 2), 1)
        return self._frames[middle - 1 : middle + 2], index - middle


def _line(share: float) -> tuple[float, float, float]:
    return (0.0, 1.0 - share, share) if share > 0.0 else (-share, 1.0 + share, 0.0)


def _efforts(frames: list[Frame], weights: tuple[float, float, float]) -> Array | None:
    before, at, after = frames
    if before.mean_efforts is None or at.mean_efforts is None or after.mean_efforts is None:
        return None
    return np.asarray(np.dot(weights, (before.mean_efforts, at.mean_efforts, after.mean_efforts)))
