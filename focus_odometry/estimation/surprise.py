"""What the filter does when an observation is far from what it expected.

The network can be wrong about a foot, and the filter about its own velocity. One surprise is laid at
the foot's door. If no trusted sole has agreed with the filter for a while, the fault is the filter's.
"""

import math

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
        self._disagreement = [0.0, 0.0, 0.0]
        self.filter_error = 0.0
        """How far, in metres, the filter's own step is now thought to be off."""

    def landmark_variances(self, wander: list[float], innovations: list[float], known: list[float]) -> list[float]:
        """How far each landmark may have moved. All three lists follow the filter's observations."""
        moved = [each * each for each in wander]
        scaled = [innovation / math.sqrt(a + b) for innovation, a, b in zip(innovations, moved, known, strict=True)]
        witness = int(wander[3] < wander[0])
        own = slice(3 * witness, 3 * witness + 3)
        self.filter_error = 0.0
        if wander[own.start] < WITNESS_WANDER:
            clip = SURPRISE / max(math.hypot(*scaled[own]), SURPRISE)
            self._disagreement = [
                mean + (clip * now - mean) / LOST_FRAMES
                for mean, now in zip(self._disagreement, scaled[own], strict=True)
            ]
            if math.hypot(*self._disagreement) > LOST_DEVIATIONS:
                self.filter_error = math.hypot(*innovations[own])
        for foot in (0, 1):
            axes = slice(3 * foot, 3 * foot + 3)
            excess = max(math.hypot(*scaled[axes]) - USUAL_DEVIATIONS, 0.0)
            slide = min(SLIDE_SHARE * excess * math.hypot(*innovations[axes]), 1.0) ** 2
            slide = max(slide, SLIDE_MEMORY * self._slides[foot])
            self._slides[foot] = slide = 0.0 if self.filter_error and foot == witness else slide
            for axis in range(axes.start, axes.stop):
                moved[axis] += slide
            moved[6 + foot] += slide / SOLE_RADIUS**2
        return [
            max(least, (innovation / SURPRISE) ** 2 - variance)
            for least, innovation, variance in zip(moved, innovations, known, strict=True)
        ]
