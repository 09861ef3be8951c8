"""What the IMU's own samples show of the twist's error."""

import math
from dataclasses import dataclass

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, IMU_GAP, Frame


@dataclass(frozen=True)
class TwistSettings:
    """In SI units, and frames."""

    delay: float = 0.004
    """An IMU's own filter makes its twist about this late."""
    scatter_share: float = 0.5
    """Of how far the gyro's reading is from its mean over the frame: what may be vibration, or that delay."""
    memory: float = 10.0
    hold: float = 250.0
    """The turn rate's variance rises with the first memory, and falls only with this one.

    A filter downstream weighs each sample by its variance. If that followed the gait's phase, the weighted mean of a
    swaying robot's turn rates would be biased.
    """
    drift_gain: float = 2.0
    """The velocity's error within a stride, over the drift that outlasts it."""
    unseen_turn_rate: float = 0.5
    """In a gap."""


class TwistNoise:
    def __init__(self, settings: TwistSettings) -> None:
        self._settings = settings
        self._linear = self._angular = self._held = 0.0

    def step(self, frame: Frame, up: Array, drift: float, tilt_variance: float) -> tuple[float, float]:
        """The variances of the linear and of the angular velocity. `up` is in the IMU's axes."""
        settings, (x, y, z), rates = self._settings, up.tolist(), frame.angular_velocity.tolist()
        _, b, c, d, _, f, g, h, _ = frame.rotation_delta.ravel().tolist()
        lift, half = GRAVITY * FRAME_PERIOD, 0.5 / FRAME_PERIOD
        gained = math.dist(frame.velocity_delta.tolist(), (lift * x, lift * y, lift * z))
        scatter = settings.scatter_share * math.dist(rates, (half * (h - f), half * (c - g), half * (d - b)))
        linear = (settings.delay * gained / FRAME_PERIOD) ** 2
        angular = scatter**2 + frame.rotation_roughness**2 + tilt_variance * math.hypot(*rates) ** 2
        self._linear += (linear - self._linear) / settings.memory
        self._angular += (angular - self._angular) / settings.memory
        self._held = max(self._angular, self._held * (1.0 - 1.0 / settings.hold))
        unseen = settings.unseen_turn_rate * (frame.longest_imu_gap > IMU_GAP or frame.clipped[1])
        return 0.5 * (linear + self._linear) + (settings.drift_gain * drift) ** 2, self._held + unseen**2
