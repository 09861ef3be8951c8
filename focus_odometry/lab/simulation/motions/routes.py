"""Where an operator sends a robot on a long walk, as velocity commands that any controller can follow."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from numpy.random import Generator

SPEEDS = (0.45, 0.95)
"""Straight ahead, in m/s."""
TURN_RATES = (0.25, 0.55)
"""In rad/s."""
# In seconds: a recording that starts at rest stands at least this long; one that starts in mid-walk skips this much.
REST_AT_START = 5.0
SKIPPED_IN_MID_WALK = (6.0, 9.0)
PAUSE_SECONDS = (5.0, 20.0)
SECONDS_BETWEEN_PAUSES = (40.0, 120.0)
LONG_REST = 20.0
MARKING_TIME = 1e-3
"""In m/s: a command that makes a controller step, and takes it nowhere."""
RAMP_GRADE = math.tan(math.radians(5))


@dataclass(frozen=True)
class Command:
    seconds: float
    velocity: complex = 0j
    """Forward and to the left, in m/s."""
    turn_rate: float = 0.0

    @property
    def stands(self) -> bool:
        return not (self.velocity or self.turn_rate)


def travel(rng: Generator) -> Iterator[Command]:
    """Long straight stretches, each within a right angle of the first."""
    heading = 0.0
    while True:
        speed = rng.uniform(*SPEEDS)
        yield Command(rng.uniform(15, 50), speed)
        turn = rng.uniform(-math.pi / 2, math.pi / 2) - heading
        heading += turn
        yield _turn(turn, 0.6 * speed, rng)


def circle(rng: Generator) -> Iterator[Command]:
    """Four turns in five go the same way."""
    side = rng.choice([-1, 1])
    while True:
        speed = rng.uniform(*SPEEDS)
        yield Command(rng.uniform(3, 12), speed)
        turn = rng.uniform(1, 3) if rng.random() < 0.8 else -rng.uniform(0.3, 1)
        yield _turn(side * turn, 0.6 * speed, rng)


def roam(rng: Generator) -> Iterator[Command]:
    """A new speed and turn rate every few seconds, now and then sideways or backwards."""
    while True:
        velocity = complex(rng.uniform(*SPEEDS))
        if rng.random() < 0.3:
            velocity = cmath.rect(rng.uniform(0.15, 0.3), rng.uniform(-math.pi, math.pi))
        yield Command(rng.uniform(3, 8), velocity, rng.uniform(-1, 1) * TURN_RATES[1] * (rng.random() < 0.6))


def square(rng: Generator) -> Iterator[Command]:
    """Laps of a square of about 15 m: on a ramp, that is up, across, down and across."""
    side = rng.choice([-1, 1])
    while True:
        speed = rng.uniform(0.55, 0.75)
        yield Command(rng.uniform(13, 17) / speed, speed)
        yield _turn(side * math.pi / 2, 0.5 * speed, rng)


def corridors(rng: Generator) -> Iterator[Command]:
    """Straight stretches of a few metres, right angles, and a brief stop now and then."""
    while True:
        speed = rng.uniform(0.5, 0.75)
        yield Command(rng.uniform(5, 12), speed)
        if rng.random() < 0.35:
            yield Command(rng.uniform(1.5, 3))
        else:
            yield _turn(rng.choice([-1, 1]) * math.pi / 2, 0.6 * speed, rng)


def march(rng: Generator) -> Iterator[Command]:
    while True:
        yield Command(60, MARKING_TIME)


def spin(rng: Generator) -> Iterator[Command]:
    """Slowly, on the spot."""
    while True:
        yield Command(rng.uniform(20, 40), 0j, rng.choice([-1, 1]) * rng.uniform(0.1, 0.25))


def _turn(angle: float, speed: float, rng: Generator) -> Command:
    rate = rng.uniform(*TURN_RATES)
    return Command(abs(angle) / rate, speed, math.copysign(rate, angle))


@dataclass(frozen=True)
class Route:
    course: Callable[[Generator], Iterator[Command]]
    mid_walk: bool = False
    """Whether the recording starts with the robot already walking."""
    rest: float = REST_AT_START
    pauses: bool = False
    limps: bool = False
    gradient: complex = 0j
    """The floor's rise for each metre forward and to the left, as the robot stands at first."""

    def commands(self, rng: Generator) -> Iterator[Command]:
        """Without end."""
        if not self.mid_walk:
            yield Command(self.rest)
        until_pause = rng.uniform(*SECONDS_BETWEEN_PAUSES)
        for command in self.course(rng):
            yield command
            until_pause -= command.seconds
            if self.pauses and until_pause < 0:
                yield Command(rng.uniform(*PAUSE_SECONDS))
                until_pause = rng.uniform(*SECONDS_BETWEEN_PAUSES)

    def skipped_seconds(self, rng: Generator) -> float:
        return rng.uniform(*SKIPPED_IN_MID_WALK) if self.mid_walk else 0.0

    def labels(self) -> dict[str, str]:
        return {
            "course": self.course.__name__,
            "start": "mid_walk" if self.mid_walk else "rest",
            "rest_seconds": f"{0 if self.mid_walk else self.rest:g}",
        }


ROUTES = {
    "travel": Route(travel),
    "travel_limping": Route(travel, mid_walk=True, limps=True),
    "circle": Route(circle),
    "roam_pausing": Route(roam, pauses=True),
    "circle_limping": Route(circle, mid_walk=True, limps=True),
    "travel_pausing": Route(travel, pauses=True),
    "corridors": Route(corridors),
    "corridors_rested": Route(corridors, rest=LONG_REST),
    "corridors_mid_walk": Route(corridors, mid_walk=True),
    "marking_time": Route(march),
    "turning_on_the_spot": Route(spin),
    "ramp_up": Route(square, gradient=RAMP_GRADE),
    "ramp_across": Route(square, gradient=RAMP_GRADE * 1j),
    "ramp_down": Route(square, gradient=-RAMP_GRADE),
}
