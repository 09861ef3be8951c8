"""How much older a joint reading is than an IMU reading of the same stamp.

Two measurements are fused. The soles' stillness is exact on stiff legs, and vague on legs that bend. The network has
learnt to tell a lag from bending and friction, but only a small one, and in gaits like those that it saw.
"""

from dataclasses import dataclass

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.lag_profile import LagProfile
from focus_odometry.estimation.focus.late_joints import LONGEST_LAG
from focus_odometry.estimation.frame import FRAME_PERIOD


@dataclass(frozen=True)
class LagSettings:
    """In seconds."""

    first_sigma: float = 0.03
    change: float = 0.005
    """From one launch to the next."""
    walk: float = 8e-4
    """After one second. It follows clocks that drift apart."""
    noise: float = 0.006
    noise_share: float = 0.4
    """Of the network's judgement, and what is added for each second that it says."""
    window: int = 25
    """The frames that share one judgement of the network, which is also as long as that takes to see a change."""
    sharpness: float = 8.0
    memory: float = 10.0
    """The soles' mean misfit over this long counts as `sharpness` independent frames."""


class Lag:
    def __init__(self, seconds: float, sigma: Array | None, settings: LagSettings) -> None:
        self._settings = settings
        self.seconds = seconds
        self.variance = settings.first_sigma**2 if sigma is None else float(sigma) ** 2 + settings.change**2
        self.in_the_clock = 0.0
        """The part of `seconds` by which the joints' stamps have been moved already."""
        self.profile = LagProfile(settings.sharpness, settings.memory)

    def step(self, still_late: float, relevance: float) -> None:
        """`still_late` is the network's. `relevance` is the probability that the legs both move and bear the robot."""
        settings, profile, longest = self._settings, self.profile, LONGEST_LAG * FRAME_PERIOD
        networks = 1.0 / (settings.noise**2 + (settings.noise_share * still_late) ** 2)
        information = networks + profile.information
        error = (still_late * networks + (profile.mean - self.seconds) * profile.information) / information
        gain = relevance * self.variance / (self.variance + 1.0 / information) / settings.window
        self.seconds = min(max(self.seconds + gain * error, self.in_the_clock - longest), self.in_the_clock + longest)
        self.variance += settings.walk**2 * FRAME_PERIOD - gain * self.variance
