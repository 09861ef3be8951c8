"""Noticing that a sensor runs into the end of its range."""

from collections.abc import Sequence

# No IMU's range ends below 1.5 g or 2 rad/s.
SMALLEST_RANGES = (15.0, 2.0)
# A signal meets the end of the range with a corner: by at least this share of it in one sample.
CORNER = 0.01
# So many samples must repeat the largest value after a corner, and ten times as many after a smooth peak.
FLAT_SAMPLES, SMOOTH_SHARE = 2.0, 0.1


class Clipping:
    """For one sensor. An axis clips if it stays at its largest value so far while another axis goes on."""

    def __init__(self, smallest_range: float) -> None:
        self._largest = [smallest_range] * 6
        """For each axis, forwards and backwards, as are the next two."""
        self._flat = [0.0] * 6
        self._worth = [0.0] * 6

    def clips(self, before: Sequence[float], now: Sequence[float]) -> bool:
        for axis, (earlier, value) in enumerate(zip(before, now, strict=True)):
            side, size = 2 * axis + (value < 0), abs(value)
            if size < self._largest[side]:
                continue
            if size > self._largest[side]:
                self._largest[side], self._flat[side] = size, 0.0
            if value != earlier:
                self._worth[side] = 1.0 if abs(value - earlier) > CORNER * size else SMOOTH_SHARE
            elif before != now:
                self._flat[side] += self._worth[side]
            if self._flat[side] >= FLAT_SAMPLES:
                return True
        return False
