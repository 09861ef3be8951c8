"""Cutting a walk into footfalls: each stance at its stillest moment."""

import math
from typing import NamedTuple

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import USELESS_WEIGHT
from focus_odometry.estimation.focus.network_inputs import Seen

SHORTEST_STANCE = 3
LONGEST_STANCE = 25
"""In frames. A longer one is told of without waiting for its end."""
FIRST_FRAMES = 25
"""In these the network has seen too little to tell a floor from a rope."""
SHORTEST_STEP = 0.03
"""In metres. A sole that has not swung this far from its last foothold has shown nothing new."""


class Footfall(NamedTuple):
    """In the world of the legs' filter."""

    foot: int
    position: list[float]
    axes: Array
    """The sole's forward, left and up, as columns."""
    forward: complex
    """The robot's direction."""
    unrest: float
    """How far the sole turned and may have moved in that frame, in radians and metres."""


class Footfalls:
    def __init__(self) -> None:
        self._footholds: list[list[float] | None] = [None, None]
        self._foot = self._frames = self._age = 0
        self._stillest: Footfall | None = None

    def step(self, soles: list[list[float]], seen: Seen, errors: list[float], weights: list[float]) -> Footfall | None:
        """`errors` are the network's. It follows the lower sole: at the top of a slow step, the other is still too."""
        foot, ended = int(soles[1][2] < soles[0][2]), None
        if (foothold := self._footholds[1 - foot]) and math.dist(foothold, soles[1 - foot]) > SHORTEST_STEP:
            self._footholds[1 - foot] = None
        if foot != self._foot or self._frames == LONGEST_STANCE:
            if self._stillest and self._frames >= SHORTEST_STANCE:
                ended, self._footholds[self._foot] = self._stillest, self._stillest.position
            self._foot, self._frames, self._stillest = foot, 0, None
        self._age += 1
        if self._age > FIRST_FRAMES and self._footholds[foot] is None and weights[foot] > USELESS_WEIGHT:
            self._frames += 1
            motion = seen.motion
            unrest = math.hypot(*motion.foot_rotation_steps[foot, 2].tolist(), *errors[2 * foot : 2 * foot + 2])
            if self._stillest is None or unrest < self._stillest.unrest:
                self._stillest = Footfall(foot, soles[foot], motion.foot_rotations[foot], seen.forward, unrest)
        return ended
