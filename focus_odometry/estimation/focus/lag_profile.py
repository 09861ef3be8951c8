"""How still the stiller sole would be under each lag: there, the joints undo the turn that the gyro reads."""

from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.late_joints import LONGEST_LAG
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.rotations import sine_vectors

BATCH = 20
"""The frames that `weigh` takes at a time."""
REACH = 2 * LONGEST_LAG
LAGS = np.linspace(-LONGEST_LAG, LONGEST_LAG, 8 * LONGEST_LAG + 1)
"""In frames, as is `REACH`: the furthest that one of these can be from the lag in use."""
RESOLUTION = 3e-4
"""In radians: a sole that turns less than this in a frame is still."""


class LagProfile:
    def __init__(self, sharpness: float, memory: float) -> None:
        """As in `LagSettings`."""
        self._sharpness, self._kept = sharpness, 1.0 - BATCH * FRAME_PERIOD / memory
        self._rows: deque[tuple[Array, Array, float, float]] = deque(maxlen=BATCH + 2 * REACH)
        self._lags, self._misfits, self._weight = LAGS, np.zeros(len(LAGS)), 0.0
        self.mean, self.information = 0.0, 0.0
        """The likeliest lag in seconds, and the inverse of its variance."""

    def add(self, imu_turn: Array, sole_rotations: Array, lag: float, relevance: float) -> None:
        """`sole_rotations` are in the IMU's axes, from joints that were taken to be `lag` seconds late."""
        self._rows.append((imu_turn, sole_rotations, lag / FRAME_PERIOD, relevance))

    def weigh(self, in_the_clock: float) -> None:
        """The lags that it tries are around that by which the joints' stamps have been moved."""
        if len(self._rows) < BATCH + 2 * REACH:
            return
        imu_turns, soles, lags, relevances = zip(*self._rows, strict=True)
        poses, gyro = np.array(soles[REACH - 1 : -REACH]), sine_vectors(np.array(imu_turns))
        joints, weights = sine_vectors(poses[1:] @ poses[:-1].swapaxes(-1, -2)), np.array(relevances[REACH:-REACH])
        frames, before, self._lags = np.arange(len(gyro)), self._lags, LAGS + in_the_clock / FRAME_PERIOD
        times = (frames + lags)[REACH:-REACH, None] - self._lags
        squares = sum(
            (np.interp(times, frames, gyro[:, axis]) + joints[..., axis].T[..., None]) ** 2 for axis in range(3)
        )
        self._weight = self._kept * self._weight + weights.sum()
        self._misfits = self._kept * np.interp(self._lags, before, self._misfits)
        self._misfits += weights.dot(np.log(np.min(squares, axis=0) + RESOLUTION**2))
        # A gait repeats its errors, so a longer walk does not sharpen the mean misfit. Bending blunts it.
        odds = np.exp(self._sharpness * (self._misfits.min() - self._misfits) / (self._weight + BATCH))
        mean = odds.dot(LAGS) / odds.sum()
        variance = odds.dot((LAGS - mean) ** 2) / odds.sum() + (LAGS[1] - LAGS[0]) ** 2 / 4
        self.mean = in_the_clock + FRAME_PERIOD * float(mean)
        self.information = max(float(1.0 / variance - 1.0 / LAGS.var()), 0.0) / FRAME_PERIOD**2
