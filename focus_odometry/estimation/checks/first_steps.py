"""How wrong the estimates may be until the first steps have been checked: the joints or the IMU may be miswired."""

import math

import numpy as np

from focus_odometry.estimation.estimate import Doubt, Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD

# The body's speed that a leg's joints may stand for, in m/s for each rad/s. The 95 % bound then holds a reversed walk.
SPEED_PER_JOINT_SPEED = 0.15
# The height may be off by this share of the way.
CLIMB = 0.3
# The speeds are means over about a stride.
MEAN_FRAMES = 25


class FirstSteps:
    def __init__(self) -> None:
        self.frames = 0
        """Those in which the legs moved."""
        self._way = self._turn = self._speed = self._turn_rate = 0.0

    def step(self, estimate: Estimate) -> Doubt | None:
        """None until the legs have moved."""
        speed = turn_rate = 0.0
        if estimate.legs_move:
            self.frames += 1
            speed = SPEED_PER_JOINT_SPEED * max(estimate.leg_joint_speeds.tolist())
            turn_rate = math.hypot(*estimate.angular_velocity_base.tolist())
        if not self.frames:
            return None
        self._way, self._turn = self._way + speed * FRAME_PERIOD, self._turn + turn_rate * FRAME_PERIOD
        self._speed = max(speed, self._speed * (1.0 - 1.0 / MEAN_FRAMES))
        self._turn_rate = max(turn_rate, self._turn_rate * (1.0 - 1.0 / MEAN_FRAMES))
        pose = self._way, self._way, CLIMB * self._way, 0.0, 0.0, min(self._turn, math.pi)
        return Doubt(np.array(pose), np.repeat((self._speed, self._turn_rate), 3))
