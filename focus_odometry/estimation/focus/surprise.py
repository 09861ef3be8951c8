"""What the filter does when an observation is far from what it expected.

The network can be wrong about a foot, and the filter about its own velocity. One surprise is laid at
the foot's door. If no trusted sole has agreed with the filter for a while, the fault is the filter's.
"""

import math

from focus_odometry.estimation.samples import Vector3

# Past this many deviations, a landmark is taken to have moved.
SURPRISE = 4.0
# A sole that surprises on one axis may be sliding or turning on all, and may go on doing so.
# For each deviation past the first few it may have moved by this share of the surprise, which fades by the frame.
USUAL_DEVIATIONS, SLIDE_SHARE, SLIDE_MEMORY = 1.5, 0.15, 0.5
SOLE_RADIUS = 0.2
# The filter doubts itself when the surer sole has been off by this many deviations, on average over these frames.
LOST_DEVIATIONS, LOST_FRAMES = 2.2, 25
# A sole that may move further than this in a frame, in metres, is no witness.
WITNESS_WANDER = 2e-3


class Surprise:
    def __init__(self) -> None:
        self._slides = [0.0, 0.0]
        self._disagreement = (0.0, 0.0, 0.0)
        self.filter_error = 0.0
        """How far, in metres, the filter's own step is now thought to be off."""

    def landmark_variances(self, wander: list[float], innovations: list[float], known: list[float]) -> list[float]:
        """How far each landmark may have moved. All three lists follow the filter's observations."""
        moved = [each * each for each in wander]
        witness = int(wander[3] < wander[0])
        self.filter_error = 0.0
        for foot in (0, 1):
            x, y, z = 3 * foot, 3 * foot + 1, 3 * foot + 2
            offset = math.hypot(innovations[x], innovations[y], innovations[z])
            scaled = (
                innovations[x] / math.sqrt(moved[x] + known[x]),
                innovations[y] / math.sqrt(moved[y] + known[y]),
                innovations[z] / math.sqrt(moved[z] + known[z]),
            )
            deviations = math.hypot(*scaled)
            slide = SLIDE_MEMORY * self._slides[foot]
            if foot == witness and wander[x] < WITNESS_WANDER and self._is_lost(scaled, deviations):
                self.filter_error, slide = offset, 0.0
            elif deviations > USUAL_DEVIATIONS:
                slide = max(slide, min(SLIDE_SHARE * (deviations - USUAL_DEVIATIONS) * offset, 1.0) ** 2)
            self._slides[foot] = slide
            moved[x] += slide
            moved[y] += slide
            moved[z] += slide
            moved[6 + foot] += slide / SOLE_RADIUS**2
        for index, innovation in enumerate(innovations):
            unexplained = innovation * innovation / SURPRISE**2 - known[index]
            if unexplained > moved[index]:
                moved[index] = unexplained
        return moved

    def _is_lost(self, scaled: Vector3, deviations: float) -> bool:
        (x, y, z), (mean_x, mean_y, mean_z) = scaled, self._disagreement
        kept, share = 1.0 - 1.0 / LOST_FRAMES, SURPRISE / max(deviations, SURPRISE) / LOST_FRAMES
        self._disagreement = (kept * mean_x + share * x, kept * mean_y + share * y, kept * mean_z + share * z)
        return math.hypot(*self._disagreement) > LOST_DEVIATIONS
