"""How much older a joint reading is than an IMU reading of the same stamp.

The network says how late the joints still are, and has learnt to tell that from bending and friction. This sums it.
"""

from dataclasses import dataclass

from focus_odometry.estimation.focus.late_joints import LONGEST_LAG
from focus_odometry.estimation.framing.frame import FRAME_PERIOD


@dataclass(frozen=True)
class LagSettings:
    first_sigma: float = 0.03
    """In seconds."""
    walk: float = 4e-4
    """After one second. It follows clocks that drift apart."""
    noise: float = 0.006
    """Of the network's judgement."""
    window: int = 25
    """The frames that share one judgement of the network, which is also as long as that takes to see a change."""


class Lag:
    def __init__(self, seconds: float, settings: LagSettings) -> None:
        self._settings = settings
        self.seconds, self.variance = seconds, settings.first_sigma**2
        self.in_the_clock = 0.0
        """The part of `seconds` by which the joints' stamps have been moved already."""

    def step(self, still_late: float, relevance: float) -> None:
        """`relevance` is the probability that the legs both move and bear the robot."""
        settings, longest = self._settings, LONGEST_LAG * FRAME_PERIOD
        gain = relevance * self.variance / (self.variance + settings.noise**2) / settings.window
        self.seconds = self.in_the_clock + min(
            max(self.seconds - self.in_the_clock + gain * still_late, -longest), longest
        )
        self.variance += settings.walk**2 * FRAME_PERIOD - gain * self.variance
