"""Forward kinematics: where each sole is, seen from the IMU."""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import GATE, Observation, selecting
from focus_odometry.estimation.framing.frame import FRAME_PERIOD

NOISE = 3e-4
# A slower leg shows no lag, only its encoders' noise, which would pass for lag. In m/s.
LAG_SPEED = 0.1
# A sole that is off on one axis may be sliding or turning on all, and may go on doing so. For each deviation
# past the first few it may have moved by this share of the innovation, in a variance that fades by the frame.
USUAL_DEVIATIONS, SLIDE_SHARE, SLIDE_MEMORY = 2.5, 0.09, 0.5
SOLE_RADIUS = 0.2
# The filter itself is astray when the surer sole has been off by this many deviations, on average over these frames.
ASTRAY_DEVIATIONS, ASTRAY_FRAMES = 3.2, 10
# A sole that may move further than this in a frame, in metres, cannot show that.
LARGEST_WITNESS_NOISE = 2e-3
# The variances that are then added in a frame, for each (m/s)^2 by which the filter is off.
INFLATION = np.zeros(block.SIZE)
INFLATION[block.VELOCITY], INFLATION[block.TILT] = 0.1, 1e-3
# The same for the accelerometer's bias along the vertical. A level one would stay behind as a false tilt.
BIAS_INFLATION = 1e-2

_LANDMARKS = tuple(range(block.SOLES.start, block.SOLES.stop))


class SolePositions:
    def __init__(self) -> None:
        self._jacobian = selecting(block.SOLES)
        self._noise = np.full(6, NOISE**2)
        self._slides = [0.0, 0.0]
        self._mean_deviations = (0.0, 0.0, 0.0)
        self.shows_lag = False
        self.misfit = 0.0
        """The surer sole's innovation, in m/s."""
        self.surprise = (0.0, 0.0)
        """Its recent mean, level and vertical, counting only what the covariance did not allow for."""

    def observe(self, state: State, offsets: Array, leg_steps: Array) -> Observation:
        """`leg_steps` is how far the joints moved each sole over the frame. Both are in the world's axes."""
        shown = [
            -value / FRAME_PERIOD if math.hypot(*leg) > LAG_SPEED * FRAME_PERIOD else 0.0
            for leg in leg_steps.tolist()
            for value in leg
        ]
        self._jacobian[:, block.JOINT_LAG], self.shows_lag = shown, any(shown)
        return Observation((offsets - state.soles).ravel(), self._jacobian, self._noise, _LANDMARKS)

    def inflate(self, state: State, residual: Array, step_noises: tuple[float, float]) -> None:
        """Lay a large innovation at the foot's door or, if no trusted sole has agreed for a while, at the filter's."""
        values, variances = residual.tolist(), state.variances[block.SOLES].tolist()
        surer = int(step_noises[1] < step_noises[0])
        for foot in (0, 1):
            (x, y, z), (xx, yy, zz) = values[3 * foot : 3 * foot + 3], variances[3 * foot : 3 * foot + 3]
            scaled = x / math.sqrt(xx + NOISE**2), y / math.sqrt(yy + NOISE**2), z / math.sqrt(zz + NOISE**2)
            offset, deviations, slide = math.hypot(x, y, z), math.hypot(*scaled), SLIDE_MEMORY * self._slides[foot]
            if foot == surer:
                self.misfit = offset / FRAME_PERIOD
                self._follow_surprise((math.hypot(x, y), abs(z)) if deviations > USUAL_DEVIATIONS else (0.0, 0.0))
            if foot == surer and step_noises[foot] < LARGEST_WITNESS_NOISE and self._is_astray(scaled, deviations):
                state.variances += INFLATION * self.misfit**2
                up = state.rotation[2] * self.misfit
                state.covariance[block.ACCELEROMETER_BIAS, block.ACCELEROMETER_BIAS] += BIAS_INFLATION * np.outer(
                    up, up
                )
                slide = 0.0
            elif deviations > USUAL_DEVIATIONS:
                slide = max(slide, min(SLIDE_SHARE * (deviations - USUAL_DEVIATIONS) * offset, 1.0) ** 2)
            self._slides[foot] = slide
        left, right = self._slides
        if left + right > 0.01 * NOISE**2:
            turns = left / SOLE_RADIUS**2, right / SOLE_RADIUS**2
            state.variances[block.SOLES.start : block.SOLE_YAWS.stop] += (left, left, left, right, right, right, *turns)

    def _follow_surprise(self, offsets: tuple[float, float]) -> None:
        level, vertical = (
            mean + (offset / FRAME_PERIOD - mean) / ASTRAY_FRAMES
            for mean, offset in zip(self.surprise, offsets, strict=True)
        )
        self.surprise = level, vertical

    def _is_astray(self, scaled: tuple[float, float, float], deviations: float) -> bool:
        (x, y, z), (mean_x, mean_y, mean_z) = scaled, self._mean_deviations
        kept, share = 1.0 - 1.0 / ASTRAY_FRAMES, GATE / max(deviations, GATE) / ASTRAY_FRAMES
        self._mean_deviations = (kept * mean_x + share * x, kept * mean_y + share * y, kept * mean_z + share * z)
        return math.hypot(*self._mean_deviations) > ASTRAY_DEVIATIONS
