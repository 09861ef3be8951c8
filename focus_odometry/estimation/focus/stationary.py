"""The stationary detector: which soles lie still, and what that says beyond the network's word.

The network's outputs flicker with the encoders' noise. Multiplied by that same noise, the flicker does not
average out, and a robot that stands for minutes would creep by centimetres.
"""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.network import ContactPrediction

# A sole lies still once it has been trusted, and has turned by less than this (rad), for this many frames.
STILL_TURN, STILL_FRAMES = 4e-3, 50
TRUSTED_NOISE = 5e-4
# The longer it lies, the less likely it is to move, down to this share of what the network says.
LEAST_SHARE = 0.15


class StationaryDetector:
    def __init__(self) -> None:
        self._turns = np.zeros((2, 3, 3))
        self._frames = [0, 0]
        self._pivots, self._noises = np.zeros((2, 3)), np.zeros((2, 3))

    @property
    def still_sole(self) -> int | None:
        """The one that has lain still for longer, if either does."""
        left, right = self._frames
        return int(right > left) if max(left, right) >= STILL_FRAMES else None

    def steady(self, contact: ContactPrediction, foot_rotation_steps: Array) -> None:
        """Changes `contact` in place."""
        self._turns += foot_rotation_steps
        for foot, (noise, _, _) in enumerate(contact.noises.tolist()):
            turn = self._turns[foot].ravel()
            if noise > TRUSTED_NOISE or turn.dot(turn) > 2.0 * STILL_TURN**2:
                self._frames[foot], turn[:] = 0, 0.0
            self._frames[foot] += 1
            if self._frames[foot] >= STILL_FRAMES:
                self._average(foot, contact.pivots[foot], contact.noises[foot])

    def _average(self, foot: int, pivot: Array, noises: Array) -> None:
        share = 1.0 / min(self._frames[foot] - STILL_FRAMES + 1, STILL_FRAMES)
        for mean, now in ((self._pivots[foot], pivot), (self._noises[foot], noises)):
            mean += share * (now - mean)
            now[:] = mean
        fading = STILL_FRAMES / self._frames[foot]
        noises[:2] *= max(fading, LEAST_SHARE)
        # All of a still sole is at rest, and a pivot would only turn the gyro's drift into creep.
        pivot *= fading
