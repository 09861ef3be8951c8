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
    drift_gain: float = 2.0
    """The velocity's error within a stride, over the drift that outlasts it."""
    unseen_turn_rate: float = 0.5
    """In a gap."""


class TwistNoise:
    def __init__(self, settings: TwistSettings) -> None:
        self._settings = settings
        self._linear = self._angular = 0.0

    def step(self, frame: Frame, up: Array, drift: float) -> tuple[float, float]:
        """The variances of the linear and of the angular velocity. `up` is in the IMU's axes."""
        settings, (x, y, z), (_, b, c, d, _, f, g, h, _) = (
            self._settings,
            up.tolist(),
            frame.rotation_delta.ravel().tolist(),
        )
        lift, half = GRAVITY * FRAME_PERIOD, 0.5 / FRAME_PERIOD
        gained = math.dist(frame.velocity_delta.tolist(), (lift * x, lift * y, lift * z))
        scatter = math.dist(frame.angular_velocity.tolist(), (half * (h - f), half * (c - g), half * (d - b)))
        linear, angular = (settings.delay * gained / FRAME_PERIOD) ** 2, (settings.scatter_share * scatter) ** 2
        self._linear += (linear - self._linear) / settings.memory
        self._angular += (angular - self._angular) / settings.memory
        unseen = settings.unseen_turn_rate * (frame.longest_imu_gap > IMU_GAP or frame.clipped[1])
        return (
            0.5 * (linear + self._linear) + (settings.drift_gain * drift) ** 2,
            0.5 * (angular + self._angular) + frame.rotation_roughness**2 + unseen**2,
        )
