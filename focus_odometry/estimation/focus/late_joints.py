"""Pairing the IMU's frames with joint readings that are older than their stamps say."""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame

# In frames. Joints are extrapolated by at most the first; for a longer lag, frames wait for their joints.
LONGEST_GUESS, LONGEST_LAG = 0.35, 6
# Efforts are smoothed over the frames on either side, so they are whole only this many frames after the angles.
EFFORT_DELAY = 2
KEPT_FRAMES = LONGEST_LAG + 2 * EFFORT_DELAY + 2


class Paired(NamedTuple):
    frame: Frame
    joint_positions: Array
    """At the time of the frame's IMU samples, as are the efforts."""
    joint_efforts: Array | None
    earlier_efforts: Array | None
    """Those of `EFFORT_DELAY` frames before, which never have to be waited for."""
    longest_joint_gap: float


class LateJoints:
    def __init__(self, first: Frame) -> None:
        self._frames = [first] * KEPT_FRAMES
        self._waiting = 0

    @property
    def waiting(self) -> list[Frame]:
        """Those that have not been given out."""
        return self._frames[-self._waiting :] if self._waiting else []

    def step(self, frame: Frame, lag: float, needs_efforts: bool) -> list[Paired]:
        """The frames that are due for the filter: one, unless the lag has changed."""
        lag = min(max(lag / FRAME_PERIOD, -LONGEST_LAG), LONGEST_LAG)
        self._frames = [*self._frames[1:], frame]
        reach = lag + frame.mean_efforts_age / FRAME_PERIOD + 0.25 if needs_efforts else lag - LONGEST_GUESS
        due = []
        self._waiting += 1
        while self._waiting > max(math.ceil(reach), 0):
            self._waiting -= 1
            due.append(self._paired(KEPT_FRAMES - 1 - self._waiting, lag, needs_efforts))
        return due

    def _paired(self, index: int, lag: float, needs_efforts: bool) -> Paired:
        (before, at, after), share = self._around(index + lag)
        if share > 1.0:
            # Beyond the last reading a parabola would amplify the encoders' noise.
            weights = 0.0, 1.0 - share, share
        else:
            weights = 0.5 * share * (share - 1.0), 1.0 - share * share, 0.5 * share * (share + 1.0)
        positions = np.dot(weights, (before.joint_positions, at.joint_positions, after.joint_positions))
        gap = max(at.longest_joint_gap, (after if share > 0.0 else before).longest_joint_gap)
        efforts_at = index + lag + at.mean_efforts_age / FRAME_PERIOD
        efforts = self._efforts(efforts_at) if needs_efforts else None
        return Paired(self._frames[index], positions, efforts, self._efforts(efforts_at - EFFORT_DELAY), gap)

    def _efforts(self, index: float) -> Array | None:
        (before, at, after), share = self._around(index)
        if before.mean_efforts is None or at.mean_efforts is None or after.mean_efforts is None:
            return None
        # A quadratic B-spline, which smooths without delay.
        weights = (0.5 * (0.5 - share) ** 2, 0.75 - share * share, 0.5 * (0.5 + share) ** 2)
        weights = weights if abs(share) <= 0.5 else (0.0, 1.0 - share, share) if share > 0 else (1.0, 0.0, 0.0)
        return np.asarray(np.dot(weights, (before.mean_efforts, at.mean_efforts, after.mean_efforts)))

    def _around(self, index: float) -> tuple[list[Frame], float]:
        """The three nearest frames, and how far past the middle one that is."""
        middle = max(min(round(index), KEPT_FRAMES - 2), 1)
        return self._frames[middle - 1 : middle + 2], index - middle
