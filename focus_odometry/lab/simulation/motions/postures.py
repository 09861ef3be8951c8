"""How a robot holds itself and how fast it steps, beyond what a clip's own style gives."""

import math
from dataclasses import dataclass

from numpy.random import Generator


@dataclass(frozen=True)
class Posture:
    """Lengths are in metres at the A3's size, and angles in radians. The defaults change nothing."""

    crouch: float = 0.0
    bow: float = 0.0
    roll: float = 0.0
    widening: float = 0.0
    toe_out: float = 0.0
    weight_forward: float = 0.0
    tempo: float = 1.0
    """A factor on the steps a second of a walk."""


def varied_posture(rng: Generator) -> Posture:
    """For training. Each trait is left alone now and then, so that it does not always come with the others."""

    def sometimes(low: float, high: float) -> float:
        return rng.uniform(low, high) if rng.random() < 0.55 else 0.0

    return Posture(
        crouch=sometimes(-0.01, 0.11),
        bow=sometimes(-0.14, 0.25),
        roll=sometimes(-0.04, 0.04),
        widening=sometimes(-0.03, 0.14),
        toe_out=sometimes(-0.12, 0.25),
        weight_forward=sometimes(-0.025, 0.025),
        tempo=math.exp(sometimes(-0.4, 0.3)),
    )


def crouched_posture(rng: Generator) -> Posture:
    """The unrelated controller's: low, wide, leaning forward, with quick steps."""
    return Posture(
        crouch=rng.uniform(0.07, 0.12),
        bow=rng.uniform(0.08, 0.22),
        widening=rng.uniform(0.05, 0.12),
        toe_out=rng.uniform(0.05, 0.2),
        tempo=rng.uniform(1.1, 1.35),
    )
