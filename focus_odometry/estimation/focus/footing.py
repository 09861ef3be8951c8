"""What bears the robot, whether it rests, and so how its soles are to be weighed."""

import math
from dataclasses import dataclass

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import USELESS_WEIGHT, Support
from focus_odometry.estimation.focus.network import SUPPORTS, Judgement
from focus_odometry.estimation.focus.network_inputs import Seen

HALF_TRUST_ERROR = 1e-3
"""A foot whose kinematics err by this much in a frame (5 cm/s) has the weight 0.5."""


@dataclass(frozen=True)
class FootingSettings:
    """In SI units, and frames."""

    support_frames: float = 15.0
    independent_frames: float = 3.0
    """The network's evidence of support is summed over the first, of which this many count."""
    feet_logit: float = 1.5
    """Added to the network's: robots in use stand far more often than those that it was trained on."""
    speed_bounds: tuple[float, ...] = (100.0, 1.0, 0.02, 0.3)
    """How fast the body may go in a frame, for each of `SUPPORTS`."""
    free_noise: float = 0.2
    """How far a sole that bears nothing may move in a frame."""
    rest_tolerance: float = 3e-3
    rest_frames: int = 15
    """The robot rests once its soles have stayed that near one place, as seen from the IMU, for this long."""
    rest_noise: float = 2e-5
    contact_step: float = 3e-3
    """A foot whose stillest point moves this far in a frame is in contact with a chance of one half."""


class Footing:
    def __init__(self, settings: FootingSettings) -> None:
        self._settings = settings
        self._log_bounds = [math.log(bound) for bound in settings.speed_bounds]
        self._evidence = [0.0] * len(SUPPORTS)
        self._resting_place = [math.inf] * 6
        self.chances = [1.0, 0.0, 0.0, 0.0]
        """Of `SUPPORTS`."""
        self.lost_support = 0.0
        """By how much the first of those has fallen in the last frame."""
        self._still_frames = 0
        self.rest = 0.0
        """The probability that it stands still on its feet."""
        self.weights = [0.0, 0.0]
        self.contacts = [0.0, 0.0]
        """A weight is high for a foot that has just left the floor too, as long as its motion can be foreseen."""

    @property
    def support(self) -> Support:
        support = SUPPORTS[self.chances.index(max(self.chances))]
        return Support.FLIGHT if support is Support.FEET and max(self.weights) < USELESS_WEIGHT else support

    @property
    def stepping(self) -> float:
        """The probability that it is on its feet, and not at rest."""
        return self.chances[0] - self.rest

    @property
    def carried(self) -> float:
        """The probability that it can be moved unseen: it hangs, or has fallen."""
        return self.chances[1] + self.fallen

    @property
    def fallen(self) -> float:
        return self.chances[3]

    @property
    def speed_bound(self) -> float:
        return math.exp(sum(chance * bound for chance, bound in zip(self.chances, self._log_bounds, strict=True)))

    def step(self, seen: Seen, judgement: Judgement, joints_are_known: bool) -> tuple[Array, list[float]]:
        """How far each sole has moved, and the noises of that, level and vertical."""
        settings, pairs = self._settings, zip(self._evidence, judgement.support_logits, strict=True)
        self._evidence = [mean + (logit - mean) / settings.support_frames for mean, logit in pairs]
        logits = self._evidence[0] + settings.feet_logit, *self._evidence[1:]
        most = max(logits)
        odds = [math.exp(settings.independent_frames * (each - most)) for each in logits]
        total = sum(odds)
        on_feet, self.chances = self.chances[0], [each / total for each in odds]
        self.lost_support = max(on_feet - self.chances[0], 0.0)
        borne = self.chances[0] * joints_are_known
        self.weights = [borne / (1.0 + (error / HALF_TRUST_ERROR) ** 2) for error in judgement.errors[::2]]
        feet = zip(judgement.mean_errors.tolist(), judgement.errors[::2], strict=True)
        self.contacts = [
            borne / (1.0 + (math.hypot(*mean, error) / settings.contact_step) ** 2) for mean, error in feet
        ]

        place = seen.poses.foot_positions.ravel().tolist()
        self._still_frames += 1
        if math.dist(place, self._resting_place) > settings.rest_tolerance * math.sqrt(2.0):
            self._resting_place, self._still_frames = place, 0
        self.rest = rest = borne * (self._still_frames >= settings.rest_frames)

        # At rest the network's outputs flicker with the encoders' noise, and the product of the two would creep.
        rolls = (seen.motion.foot_rotation_steps @ judgement.pivots[:, :, None])[:, :, 0]
        steps = (judgement.mean_errors.dot(seen.level.T) - rolls) * (borne - rest)
        others = settings.free_noise ** (1.0 - borne) * settings.rest_noise**rest
        return steps, [others * noise ** (borne - rest) for noise in judgement.noises]
