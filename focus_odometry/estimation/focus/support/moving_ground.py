"""The speed that the IMU has felt and quiet legs have denied, as in a lift or on a gantry."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.support.detector import SupportDetector
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY

# In seconds: how long the filter takes to settle, how long it may be denied, and how long a ride may go on unfelt.
SETTLING, MEMORY, RIDE = 2.0, 5.0, 20.0
# Less, in m/s, may be the accelerometer's own error, and this many times the soles' mean speed that of the legs.
LEAST_SPEED, LEG_SHARE = 0.13, 4.0


class MovingGround:
    def __init__(self) -> None:
        self._frames, self._leg_allowance = 0, 0.0
        self._acceleration, self._velocity = np.zeros(3), np.zeros(3)
        self.speeds = (0.0, 0.0)
        """Level and vertical."""

    def step(self, correction: Array, rotation: Array, support: SupportDetector) -> None:
        """The filter explains a felt acceleration away through its velocity, its tilt and the accelerometer's bias."""
        self._frames = 0 if support.support.is_lacking else self._frames + 1
        if not support.legs_are_quiet or self._frames * FRAME_PERIOD < SETTLING:
            if any(self.speeds) or self._velocity.item(0):
                self._acceleration[:] = self._velocity[:] = 0.0
                self.speeds = (0.0, 0.0)
            return
        kept, (roll, pitch) = 1.0 - FRAME_PERIOD / MEMORY, correction[block.TILT].tolist()
        explained = rotation.dot(correction[block.ACCELEROMETER_BIAS]) + (-GRAVITY * pitch, GRAVITY * roll, 0.0)  # noqa: RUF005
        self._acceleration = kept * self._acceleration + explained
        self._velocity = kept * self._velocity + self._acceleration * FRAME_PERIOD - correction[block.VELOCITY]
        self._leg_allowance += (LEG_SHARE * support.sole_speed - self._leg_allowance) * (1.0 - kept)
        x, y, z = self._velocity.tolist()
        level, vertical = (
            max(before * (1.0 - FRAME_PERIOD / RIDE), now * (now > LEAST_SPEED + self._leg_allowance))
            for before, now in zip(self.speeds, (abs(complex(x, y)), abs(z)), strict=True)
        )
        self.speeds = (level, vertical) if level + vertical > 0.1 * LEAST_SPEED else (0.0, 0.0)
