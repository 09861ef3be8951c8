"""The library of motions. A clip's kind and number are its identity: they fix its style and its course."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from focus_odometry.lab.simulation.motions import gaits, moves
from focus_odometry.lab.simulation.motions.choreography import Choreography
from focus_odometry.lab.simulation.motions.postures import Posture
from focus_odometry.lab.simulation.motions.routes import ROUTES

KINDS = {
    "walk": gaits.walk,
    "shuffle": gaits.shuffle,
    "march": gaits.march,
    "stamp": gaits.stamp,
    "skim": gaits.skim,
    "heel_toe": gaits.heel_toe,
    "toe_drag": gaits.toe_drag,
    "run": gaits.run,
    "ramp": gaits.ramp,
    "stairs": gaits.stairs,
    "stand": moves.stand,
    "sway": moves.sway,
    "jump": moves.jump,
    "hop": moves.hop,
    "one_leg": moves.one_leg,
    "kick": moves.kick,
    "pivot": moves.pivot,
    "dance": moves.dance_on_the_spot,
    "travelling_dance": moves.travelling_dance,
}
# These are also done on a slippery floor. The others need grip to take off, to turn or to climb.
SLIPPING_KINDS = ("walk", "shuffle", "march", "stamp", "skim", "heel_toe", "dance", "travelling_dance")
FLYING_KINDS = ("run", "jump", "hop", "dance", "travelling_dance")
# The last digit of a clip's number says which split it is in.
LAST_DIGITS = {"train": (0, 1, 2, 3, 4, 5, 6, 7), "validation": (8,), "test": (9,)}
CLIPS_OF_A_KIND = 10_000


@dataclass(frozen=True)
class Clip:
    kind: str
    number: int
    posture: Posture = field(default_factory=Posture)

    def __str__(self) -> str:
        return f"{self.kind}-{self.number:04d}"

    def choreography(self, seconds: float) -> Choreography:
        rng = np.random.default_rng([zlib.crc32(self.kind.encode()), self.number])
        posture = self.posture
        dance = Choreography(seconds, rng.uniform(0.19, 0.28) + posture.widening, posture.tempo)
        dance.hold("yaw", (posture.toe_out, -posture.toe_out))
        for channel in ("crouch", "bow", "roll", "weight_forward"):
            dance.hold(channel, getattr(posture, channel))
        dance.hold("crouch", 0.012 + 0.07 * rng.random() ** 2)
        dance.hold("bow", rng.uniform(-0.03, 0.1))
        dance.wait(rng.uniform(1.8, 2.3))
        if self.kind in ROUTES:
            gaits.follow(dance, rng, ROUTES[self.kind])
        else:
            KINDS[self.kind](dance, rng)
        return dance


def random_clip(kind: str, split: str, rng: np.random.Generator) -> Clip:
    return Clip(kind, 10 * int(rng.integers(CLIPS_OF_A_KIND // 10)) + int(rng.choice(LAST_DIGITS[split])))
