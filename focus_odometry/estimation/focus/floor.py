"""Keeping the height from creeping on a flat floor, without flattening ramps and stairs."""

import math

from focus_odometry.estimation.focus.motion import Motion

# A planted sole that tilts more than this is on a slope, or rolling, and says nothing of the floor.
LEVEL = math.radians(1.5)
# Encoder offsets make a level sole seem to tilt. So level is learnt, from the mean of up to this many frames,
# and no further than this from the URDF's.
LEVEL_FRAMES, LARGEST_OFFSET = 250, math.radians(2.5)
PLANTED_WEIGHT = 0.5
# A level sole this near its last level foothold is on the same floor; further off, on a new one.
SAME_FLOOR = 0.025
# The height may have crept by this share of the way since then.
CREEP = 0.01
# The share of the difference that is taken out in one frame.
PULL = 0.15


class FloorAnchor:
    """Each foot keeps its own floor, so legs that differ a little in length do no harm."""

    def __init__(self) -> None:
        self.height_correction = 0.0
        self._floors: list[tuple[float, float, float] | None] = [None, None]
        self._levels = [(0.0, 0.0, 0)] * 2

    def step(self, position: list[float], motion: Motion, weights: list[float]) -> None:
        # At the top of a slow step the other sole is still and level too, and is trusted, but is on no floor.
        offsets = motion.foot_offsets.tolist()
        foot = int(offsets[1][2] < offsets[0][2])
        if weights[foot] < PLANTED_WEIGHT or not self._is_level(foot, motion):
            return
        x, y, z = (a + b for a, b in zip(position, offsets[foot], strict=True))
        z += self.height_correction
        floor_x, floor_y, floor = self._floors[foot] or (x, y, z)
        if abs(z - floor) < SAME_FLOOR + CREEP * math.hypot(x - floor_x, y - floor_y):
            self.height_correction -= PULL * (z - floor)
        else:
            floor = z
        self._floors[foot] = (x, y, floor)

    def _is_level(self, foot: int, motion: Motion) -> bool:
        x, y, _ = motion.foot_rotations[foot, 2].tolist()
        level_x, level_y, count = self._levels[foot]
        is_level = math.hypot(x - level_x, y - level_y) < LEVEL
        if (is_level or not count) and math.hypot(x, y) < LARGEST_OFFSET:
            count = min(count + 1, LEVEL_FRAMES)
            self._levels[foot] = (level_x + (x - level_x) / count, level_y + (y - level_y) / count, count)
        return is_level
