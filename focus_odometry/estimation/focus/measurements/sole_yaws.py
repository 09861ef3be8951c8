"""Forward kinematics: which way each sole points. At rest, this holds the heading and shows the gyro's bias."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import Observation, selecting
from focus_odometry.estimation.rotations import wrap_angle

NOISE = 2e-4
# Soles that seem to stand still creep, at about this share of the rate at which the legs twist over them.
CREEP_SHARE = 0.35
# In rad/s: what the encoders' noise hides, what a standing start is taken to have, and what a gait gives.
# The rate is taken between means of so many yaws.
LEAST_SLIP, FIRST_SLIP, WALKING_SLIP, MEAN_OF = 2e-5, 7e-4, 3e-3, 8
# Those are up to this many apart, so that a sway to and fro does not count.
LONGEST_SPAN = 100
# A worn robot's gait gives this many rad/s more, for its wear.
SLIP_PER_WEAR = 1.5


class SoleYaws:
    def __init__(self, upright_axes: Array) -> None:
        self.slip = FIRST_SLIP
        """The standard deviation of `YAW_SLIP`."""
        self._level_axes = upright_axes[:, :2].copy()
        self._twists: list[Array] = []
        self._count = 0
        self._jacobian = selecting(block.SOLE_YAWS)
        self._noise = np.full(2, NOISE**2)

    def judge_slip(self, state: State, sole_rotations: Array, is_stationary: bool, wear: float, period: float) -> None:
        """Call it before each observation, every `period` seconds. `wear` is as `ProcessModel.wear`."""
        twists, slip = self._twists, WALKING_SLIP + SLIP_PER_WEAR * wear
        if is_stationary:
            twists.append(sole_rotations[:, :, 1].dot(self._level_axes[:, 0]))
            self._count += 1
            if self._count % MEAN_OF or self._count == MEAN_OF:
                return
            del twists[:-LONGEST_SPAN]
            change = np.mean(twists[-MEAN_OF:], axis=0) - np.mean(twists[:MEAN_OF], axis=0)
            rates = change / ((len(twists) - MEAN_OF) * period)
            slip = min(math.hypot(LEAST_SLIP, *(CREEP_SHARE * math.sqrt(0.5) * rates)), WALKING_SLIP)
        else:
            self._twists, self._count = [], 0
        if slip < 0.3 * self.slip:
            state.values[block.YAW_SLIP] = 0.0
            state.reinitialise(block.YAW_SLIP, slip)
        elif slip > self.slip:
            state.variances[block.YAW_SLIP] += slip**2 - self.slip**2
        else:
            slip = 0.5 * (slip + self.slip)
        self.slip = slip

    def observe(self, state: State, sole_rotations: Array) -> Observation:
        """`sole_rotations` are in the IMU's axes."""
        # A sole's left axis keeps its heading as the foot rolls from heel to toe.
        lefts = sole_rotations[:, :, 1].dot(state.rotation.T).tolist()
        yaws = state.values[block.SOLE_YAWS].tolist()
        residual = [wrap_angle(math.atan2(-x, y) - yaw) for (x, y, _), yaw in zip(lefts, yaws, strict=True)]
        landmarks = block.SOLE_YAWS.start, block.SOLE_YAWS.start + 1
        return Observation(np.array(residual), self._jacobian, self._noise, landmarks)
