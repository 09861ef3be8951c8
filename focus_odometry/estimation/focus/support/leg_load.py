"""Whether the efforts show legs that bear nothing, as those of a robot that is hoisted."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Robot

# The efforts are looked at once in so many frames, and averaged over so many looks.
LOOK_FRAMES, LOOKS = 5, 3
# Efforts may be in any unit, so they show free legs in only two ways. They are within this share of what holds
# the legs' own links, where that is more than a trifle.
HANGING_MISFIT = 0.4
# Or they have fallen to this share of what the robot stood with, and to a trifle: this share of weight times leg.
LIMP_SHARE, TRIFLE = 0.2, 0.01
STANDING_LOOKS = 50


class LegLoad:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._trifle = TRIFLE * robot.mass * GRAVITY * robot.leg_length
        self._in_a_leg = robot.leg_joints.any(axis=0)
        self._beyond_hanging: Array | None = None
        self._standing, self._frames = 0.0, 0
        self.is_free = False

    def step(self, frame: Frame, legs_are_quiet: bool) -> None:
        """Legs that step are the network's to judge, so that efforts that fail cannot spoil a walk."""
        self._frames += 1
        if not legs_are_quiet or frame.mean_efforts is None:
            self.is_free, self._beyond_hanging = False, None
        elif self._frames % LOOK_FRAMES == 0 and frame.mean_efforts.any():
            hanging = self._robot.hanging_efforts(frame.joint_positions, frame.velocity_delta / FRAME_PERIOD)
            beyond = frame.mean_efforts * self._in_a_leg - hanging
            if self._beyond_hanging is not None:
                beyond = self._beyond_hanging + (beyond - self._beyond_hanging) / LOOKS
            self._beyond_hanging, load, own = beyond, math.hypot(*beyond.tolist()), float(np.linalg.norm(hanging))
            limp = min(LIMP_SHARE * self._standing, self._trifle)
            self.is_free = load < max(HANGING_MISFIT * own * (own > self._trifle), limp)
            if load > self._trifle and not self.is_free:
                self._standing += (load - self._standing) / (STANDING_LOOKS if self._standing else 1)
