"""Motions other than gaits: standing, jumping, balancing, kicking, pivoting and dancing."""

import cmath
import math
from dataclasses import replace

from numpy.random import Generator

from focus_odometry.lab.simulation.motions.choreography import TICK, Choreography, bump, plateau, ticks

GRAVITY = 9.81
NARROWEST_DANCE = 0.17


def stand(dance: Choreography, rng: Generator) -> None:
    dance.now = dance.end


def sway(dance: Choreography, rng: Generator) -> None:
    while dance.unfinished:
        duration, period = ticks(rng.uniform(5, 12)), rng.uniform(1.4, 5)
        dance.wave("weight_left", duration, rng.uniform(0.8, 2.5), period)
        for channel, largest in (("weight_forward", 0.04), ("roll", 0.12), ("bow", 0.15), ("twist", 0.35)):
            dance.wave(channel, duration, rng.uniform(-largest, largest), period * rng.uniform(0.7, 1.5))
        dance.add("crouch", dance.now, duration // 2, rng.uniform(0, 0.2) * (rng.random() < 0.5), bump)
        dance.now += duration


def jump(dance: Choreography, rng: Generator) -> None:
    dance.hold("crouch", 0.025)
    while dance.unfinished:
        flight = rng.uniform(0.2, 0.36)
        for _ in range(rng.integers(1, 5)):
            dance.heading += rng.uniform(-0.4, 0.4) * (rng.random() < 0.3)
            _leap(dance, flight, rng.uniform(0.01, 0.06))
            dance.wait(rng.uniform(0.36, 0.5))
        dance.wait(rng.uniform(0.3, 1.5))


def hop(dance: Choreography, rng: Generator) -> None:
    dance.hold("crouch", 0.025)
    while dance.unfinished:
        flight, on_ground = rng.uniform(0.2, 0.3), rng.uniform(0.32, 0.5)
        length, turn = rng.uniform(0.2, 0.42), rng.uniform(-0.15, 0.15)
        for count in range(rng.integers(4, 14)):
            dance.heading += turn
            dance.centre += length * min(0.6 + 0.2 * count, 1) * cmath.exp(1j * dance.heading)
            _leap(dance, flight, 0.04)
            dance.wait(on_ground)
        dance.wait(rng.uniform(0.5, 1.5))


def one_leg(dance: Choreography, rng: Generator) -> None:
    while dance.unfinished:
        foot, seconds = int(rng.integers(2)), rng.uniform(2, 6)
        duration, shape = ticks(seconds), plateau(0.6 / seconds)
        dance.step(foot, dance.now, duration, dance.footholds[foot], lift=0.02, softness=0.3)
        dance.add("lift", dance.now, duration, rng.uniform(0.05, 0.3), shape, foot)
        dance.reach(foot, dance.now, duration, complex(rng.uniform(-0.2, 0.25), rng.uniform(0, 0.12)), shape)
        dance.wait(seconds + rng.uniform(0.9, 2))


def kick(dance: Choreography, rng: Generator) -> None:
    while dance.unfinished:
        foot, duration = int(rng.integers(2)), ticks(rng.uniform(0.75, 1.1))
        direction = cmath.exp(1j * rng.choice([0, 0, 0.6, 1.3, math.pi]))
        size = rng.uniform(0.7, 1)
        dance.step(foot, dance.now, duration, dance.footholds[foot], lift=0.42 * size, softness=1.6)
        dance.reach(foot, dance.now, duration, 0.6 * size * direction, lambda phase: bump(phase) ** 1.5)
        dance.add("pitch", dance.now, duration, -0.7 * size * direction.real, bump, foot)
        dance.add("bow", dance.now, duration, -0.12 * direction.real, bump)
        dance.now += duration
        dance.wait(rng.uniform(0.7, 1.8))


def pivot(dance: Choreography, rng: Generator) -> None:
    """Turn on one heel and the other toe, or swivel one foot after the other; then square the feet."""
    while dance.unfinished:
        angle, duration = rng.choice([-1, 1]) * rng.uniform(0.4, 0.8), ticks(rng.uniform(0.6, 1))
        inner, together = int(angle < 0), rng.random() < 0.5
        for foot, pitch in ((inner, -0.2), (1 - inner, 0.25)):
            dance.swivel(foot, duration, angle, pitch)
            if not together:
                dance.add("weight_left", dance.now - 10, duration + 20, 1.2 * (2 * foot - 1), plateau(0.3))
                dance.now += duration
        dance.now += duration * together + ticks(rng.uniform(0.4, 0.8))
        dance.heading += angle
        for foot in (inner, 1 - inner):
            dance.step(foot, dance.now, ticks(0.42), dance.beside_centre(foot), lift=0.05)
            dance.wait(0.56)
        dance.wait(rng.uniform(0.2, 0.8))


def dance_on_the_spot(dance: Choreography, rng: Generator) -> None:
    _dance(dance, rng, speed=0.0)


def travelling_dance(dance: Choreography, rng: Generator) -> None:
    _dance(dance, rng, speed=rng.uniform(0.3, 0.55))


def _dance(dance: Choreography, rng: Generator, speed: float) -> None:
    """Bars of steps, flicks and taps on a beat, under a trunk that bounces and twists."""
    dance.hold("crouch", 0.025)
    beat, foot, course = ticks(rng.uniform(0.42, 0.62)), 0, 0.0
    while dance.unfinished:
        beats, period = int(rng.integers(4, 9)), beat * TICK
        dance.wave("crouch", beats * beat, rng.uniform(0, 0.02), period)
        for channel, largest in (("roll", 0.1), ("bow", 0.1), ("twist", 0.3)):
            dance.wave(channel, beats * beat, rng.uniform(-largest, largest), period * rng.choice([2, 4]))
        turn = rng.uniform(-0.3, 0.3) * (rng.random() < 0.5)
        course = 0.5 * course + rng.uniform(-0.6, 0.6)
        for _ in range(beats):
            dance.heading += turn
            dance.centre += speed * period * cmath.exp(1j * (dance.heading + course))
            _dance_step(dance, rng, foot, beat, NARROWEST_DANCE + speed * period * abs(math.sin(course)))
            foot = 1 - foot
        if rng.random() < 0.3:
            dance.step(foot, dance.now + 4, beat - 4, dance.beside_centre(foot), lift=0.06)
            dance.now += 2 * beat
            _leap(dance, rng.uniform(0.16, 0.24), 0.03)
            dance.now += beat


def _dance_step(dance: Choreography, rng: Generator, foot: int, beat: int, narrowest: float) -> None:
    swing = round(0.8 * beat)
    start = dance.now + beat - swing
    place = dance.beside_centre(foot, narrowest + rng.uniform(0, 0.22), rng.uniform(-0.1, 0.35))
    place = replace(place, point=place.point + rng.uniform(-0.14, 0.14) * cmath.exp(1j * dance.heading))
    dance.step(foot, start, swing, place, rng.uniform(0.04, 0.2), rng.uniform(1, 2))
    flourish = rng.random()
    if flourish < 0.25:
        dance.reach(foot, start, swing, complex(rng.uniform(-0.15, 0.2), rng.uniform(0, 0.08)), bump)
    elif flourish < 0.6:  # Land on the toe or on the heel.
        dance.add("pitch", start + swing // 2, swing, rng.uniform(-0.3, 0.35), bump, foot)
    dance.now += beat


def _leap(dance: Choreography, flight: float, tuck: float) -> None:
    apex = GRAVITY * flight**2 / 8
    for foot in (0, 1):
        dance.step(foot, dance.now, ticks(flight), dance.beside_centre(foot), apex + tuck, softness=1.2)
    dance.wait(flight)
