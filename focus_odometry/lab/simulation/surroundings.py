"""What a robot meets beyond a firm, still floor. `world/influences.py` gives each its physics."""

from dataclasses import dataclass
from typing import Literal

from numpy.random import Generator

Handling = Literal["fall", "gantry", "hoist"]


@dataclass(frozen=True)
class Surroundings:
    tether: float = 0.0
    """The share of the robot's weight that a safety tether bears."""
    foam: float = 0.0
    """How far a sole sinks under the whole weight, in metres."""
    sole_contact_time: float | None = None
    """MuJoCo's time constant for soft soles, in seconds."""
    payload: float = 0.0
    """Carried at the shoulders, as a share of the robot's mass."""
    ride: Literal["lift", "walkway"] | None = None
    handling: Handling | None = None
    """With the policy on: knocked over and set upright, started in the air, or lifted for 6 s."""


def random_surroundings(rng: Generator) -> Surroundings:
    """For training. A ride is left out: while it lasts, no window of frames can tell it from a still floor."""

    def sometimes(share: float, low: float, high: float) -> float:
        return rng.uniform(low, high) if rng.random() < share else 0.0

    return Surroundings(
        tether=sometimes(0.12, 0.1, 0.55), foam=sometimes(0.12, 0.005, 0.025), payload=sometimes(0.1, 0.05, 0.25)
    )
