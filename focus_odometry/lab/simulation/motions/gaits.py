"""Motions that go somewhere, one foot after the other."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from focus_odometry.lab.simulation.motions.choreography import TICK, Choreography, Foothold, Slab, bump, ticks
from focus_odometry.lab.simulation.motions.routes import Route
from focus_odometry.lab.simulation.world.body import A3

LONGEST_STEP = 0.62
NARROWEST_STANCE = 0.15
ACCELERATION = 1.0
# A swing longer than a step means flight; a runner at rest falls back to this share.
WALKING_SWING_SHARE = 0.8
FULL_FLIGHT_SPEED = 1.0
DRAG_DEPTH = 0.012
# Ground before the first rise and after the last.
APPROACH = 0.7
RUN_OUT = 3.0
# A limp hurries the step that is taken from the sore leg by this share, and draws out the other.
LIMP = 0.18


@dataclass(frozen=True)
class Gait:
    step_time: float
    swing_share: float
    """A swing's duration over a step's."""
    lift: float
    softness: float
    speeds: tuple[float, float]
    toe_off: float = 0.0
    heel_strike: float = 0.0
    forward_share: float = 0.5
    """How often it goes straight ahead, not sideways or backwards."""
    turn_rate: float = 0.8
    dragged_feet: tuple[int, ...] = ()
    toe_out: float = 0.0
    swagger: float = 0.0
    """How far the pelvis twists and rolls with each step, in radians."""
    marking_time: float = 0.0
    """How often it steps or turns on the spot."""


def walk(dance: Choreography, rng: Generator) -> None:
    _roam(dance, rng, _walking_gait(rng))


def shuffle(dance: Choreography, rng: Generator) -> None:
    gait = Gait(rng.uniform(0.5, 1.2), rng.uniform(0.45, 0.75), rng.uniform(0.012, 0.04), 1.5, (0.04, 0.25))
    _roam(dance, rng, replace(gait, forward_share=0.25, turn_rate=0.25))


def march(dance: Choreography, rng: Generator) -> None:
    """Quick, flat steps, mostly on the spot, as small robots idle."""
    gait = Gait(
        rng.uniform(0.28, 0.5), rng.uniform(0.7, 0.95), rng.uniform(0.03, 0.12), rng.uniform(0.85, 1.5), (0, 0.6)
    )
    _roam(dance, rng, replace(gait, marking_time=0.5, turn_rate=0.4))


def stamp(dance: Choreography, rng: Generator) -> None:
    gait = replace(_walking_gait(rng), lift=rng.uniform(0.08, 0.17), softness=0.85, toe_off=0.0, heel_strike=0.0)
    _roam(dance, rng, replace(gait, speeds=(0.1, 0.9)))


def skim(dance: Choreography, rng: Generator) -> None:
    gait = replace(_walking_gait(rng), lift=rng.uniform(0.012, 0.028), softness=0.8, toe_off=0.0, heel_strike=0.0)
    _roam(dance, rng, replace(gait, speeds=(0.1, 0.9)))


def heel_toe(dance: Choreography, rng: Generator) -> None:
    rolling = Gait(
        step_time=rng.uniform(0.5, 0.75),
        swing_share=rng.uniform(0.68, 0.8),
        lift=rng.uniform(0.03, 0.07),
        softness=rng.uniform(1.1, 2),
        speeds=(0.45, 1.3),
        toe_off=rng.uniform(0.45, 0.75),
        heel_strike=rng.uniform(0.22, 0.4),
        forward_share=1.0,
        turn_rate=0.5,
    )
    _roam(dance, rng, rolling)


def toe_drag(dance: Choreography, rng: Generator) -> None:
    feet = [(0,), (1,), (0, 1)][rng.integers(3)]
    gait = replace(_walking_gait(rng), speeds=(0.25, 0.7), forward_share=0.85, turn_rate=0.4, dragged_feet=feet)
    _roam(dance, rng, replace(gait, step_time=rng.uniform(0.5, 0.7)))


def run(dance: Choreography, rng: Generator) -> None:
    dance.hold("crouch", 0.02)
    gait = Gait(rng.uniform(0.32, 0.4), rng.uniform(1.22, 1.38), rng.uniform(0.1, 0.17), 1.1, (1.1, 2.2))
    _roam(dance, rng, replace(gait, forward_share=1.0, turn_rate=0.5))


def ramp(dance: Choreography, rng: Generator) -> None:
    gait = replace(_walking_gait(rng), lift=rng.uniform(0.06, 0.11))
    direction = rng.choice([-1, 1])
    dance.slabs.append(Slab(-RUN_OUT, 0, APPROACH, 0))
    foot = 0
    while dance.unfinished:
        run, landing = rng.uniform(3, 7), rng.uniform(0.8, 2.5)
        _extend(dance, run, direction * run * math.tan(math.radians(rng.uniform(3, 12))))
        _extend(dance, landing, 0)
        corners = np.array([(slab.end_x, slab.end_z) for slab in dance.slabs[-3:]]).T
        speed = rng.uniform(0.4, 0.9)
        while dance.unfinished and dance.centre.real < dance.slabs[-1].end_x - LONGEST_STEP:
            step_time = min(gait.step_time, 0.5 / speed)
            dance.centre += min(speed * step_time, 0.2 + dance.centre.real)
            target = dance.beside_centre(foot)
            heel, ankle, toe = np.interp(target.point.real + np.array([-A3.heel, 0, A3.toe]), *corners)
            slope = math.atan2(heel - toe, A3.heel + A3.toe)
            _stride(dance, foot, gait, step_time, gait.swing_share, replace(target, ground=ankle, slope=slope))
            foot = 1 - foot
    _extend(dance, RUN_OUT, 0)


def stairs(dance: Choreography, rng: Generator) -> None:
    gait = Gait(rng.uniform(0.6, 0.85), rng.uniform(0.72, 0.82), rng.uniform(0.07, 0.1), 1.1, (0, 0))
    gait = replace(gait, toe_off=rng.uniform(0, 0.3))
    rise, tread = rng.choice([-1, 1]) * rng.uniform(0.05, 0.16), rng.uniform(0.32, 0.4)
    feet_on_each_stair = rng.choice([1, 1, 2])
    dance.slabs.append(Slab(-RUN_OUT, 0, (A3.toe - A3.heel + tread) / 2, 0))
    foot, height = 0, 0.0
    while dance.unfinished:
        for change in [0.0] * rng.integers(1, 5) + [rise] * rng.integers(4, 12):
            height += change
            edge = dance.slabs[-1].end_x
            dance.slabs.append(Slab(edge, height, edge + tread, height))
            dance.centre += tread
            for _ in range(feet_on_each_stair if change and dance.unfinished else int(dance.unfinished)):
                target = replace(dance.beside_centre(foot), ground=height)
                _stride(dance, foot, gait, gait.step_time, gait.swing_share, target)
                foot = 1 - foot
    _extend(dance, RUN_OUT, 0)


def follow(dance: Choreography, rng: Generator, route: Route) -> None:
    dance.gradient = route.gradient
    gait = replace(_walking_gait(rng), step_time=rng.uniform(0.42, 0.62), lift=rng.uniform(0.06, 0.12))
    gaits = [gait, gait]
    if route.limps:
        gaits[0] = replace(gait, step_time=gait.step_time * (1 - LIMP))
        gaits[1] = replace(gait, step_time=gait.step_time * (1 + LIMP), lift=0.6 * gait.lift, toe_off=0, heel_strike=0)
    gaits = gaits[:: rng.choice([-1, 1])]
    foot, velocity, commands = int(rng.integers(2)), 0j, route.commands(rng)

    def step(wanted: complex, turn_rate: float) -> None:
        nonlocal foot, velocity
        velocity = _approach(velocity, wanted, gait)
        _advance(dance, foot, gaits[foot], velocity, turn_rate)
        foot = 1 - foot

    while dance.unfinished:
        command = next(commands)
        if command.stands:
            if velocity:
                while velocity:
                    step(0j, 0)
                step(0j, 0)
            dance.wait(command.seconds)
            continue
        end = min(dance.now + ticks(command.seconds), dance.end)
        while dance.now < end:
            step(command.velocity, command.turn_rate * min((end - dance.now) * TICK / gait.step_time, 1))


def _approach(velocity: complex, wanted: complex, gait: Gait) -> complex:
    change, limit = wanted - velocity, ACCELERATION * min(gait.step_time, 0.4)
    return wanted if abs(change) <= limit else velocity + change * limit / abs(change)


def _extend(dance: Choreography, run: float, rise: float) -> None:
    last = dance.slabs[-1]
    dance.slabs.append(Slab(last.end_x, last.end_z, last.end_x + run, last.end_z + rise))


def _walking_gait(rng: Generator) -> Gait:
    rolling = rng.uniform(0.3, 1) if rng.random() < 0.5 else 0.0
    return Gait(
        step_time=rng.uniform(0.34, 0.68),
        swing_share=rng.uniform(0.7, 0.9),
        lift=rng.uniform(0.04, 0.13),
        softness=rng.uniform(1, 2),
        speeds=(0.2, 1.35),
        toe_off=0.45 * rolling,
        heel_strike=0.25 * rolling,
        toe_out=rng.uniform(-0.03, 0.15),
        swagger=rng.uniform(-0.1, 0.1),
        marking_time=0.08,
    )


def _roam(dance: Choreography, rng: Generator, gait: Gait) -> None:
    """Change speed, direction and turn rate every few seconds, and stop now and then."""
    foot, velocity = int(rng.integers(2)), 0j

    def go(wanted: complex, turn_rate: float, until: Callable[[], bool]) -> None:
        nonlocal foot, velocity
        while not until():
            velocity = _approach(velocity, wanted, gait)
            _advance(dance, foot, gait, velocity, turn_rate)
            foot = 1 - foot

    while dance.unfinished:
        wanted = complex(rng.uniform(*gait.speeds))
        if rng.random() > gait.forward_share:
            wanted *= cmath.exp(1j * rng.uniform(-math.pi, math.pi))
            sideways = min(0.4, 0.2 / gait.step_time)
            wanted = complex(max(wanted.real, -0.7), min(max(wanted.imag, -sideways), sideways))
        turn_rate = rng.uniform(-1, 1) * gait.turn_rate * (rng.random() < 0.55)
        if rng.random() < gait.marking_time:
            wanted = 0j
        end = dance.now + ticks(rng.uniform(2.5, 7))
        go(wanted, turn_rate, lambda end=end: dance.now >= end)  # type: ignore[misc]
        if rng.random() < 0.2:
            go(0j, 0, lambda: velocity == 0)
            _advance(dance, foot, gait, 0j, 0)
            dance.wait(rng.uniform(0.8, 2.5))


def _advance(dance: Choreography, foot: int, gait: Gait, velocity: complex, turn_rate: float) -> None:
    running, speed = gait.swing_share > 1, max(abs(velocity), 1e-3)
    step_time = gait.step_time if running else min(gait.step_time / dance.tempo, LONGEST_STEP / speed)
    swing_share = gait.swing_share
    if running:
        swing_share = float(np.interp(abs(velocity), [0.3, FULL_FLIGHT_SPEED], [WALKING_SWING_SHARE, swing_share]))
    dance.heading += turn_rate * step_time
    dance.centre += velocity * step_time * cmath.exp(1j * dance.heading)
    width = max(dance.width * (0.8 if running else 1), NARROWEST_STANCE + abs(velocity.imag) * step_time)
    target = dance.beside_centre(foot, width, gait.toe_out + abs(turn_rate) * step_time / 3)
    for channel, share in (("twist", 1.0), ("roll", 0.4)):
        dance.add(channel, dance.now, ticks(step_time), share * gait.swagger * (1 - 2 * foot), bump)
    _stride(dance, foot, gait, step_time, swing_share, target)


def _stride(dance: Choreography, foot: int, gait: Gait, step_time: float, swing_share: float, target: Foothold) -> None:
    """Land `foot` on `target` after `step_time`, rolling off the toe and onto the heel."""
    dance.wait(step_time)
    swing = ticks(step_time * swing_share)
    start, both_down = dance.now - swing, max(ticks(step_time) - swing, 0)
    length = ((target.point - dance.footholds[foot].point) * cmath.exp(-1j * target.yaw)).real
    if foot in gait.dragged_feet and abs(length) > 0.1:
        dance.step(foot, start, swing, target, -DRAG_DEPTH, softness=0.5)
        dance.add("pitch", start - both_down, both_down + swing // 4, 0.35, foot=foot)
        dance.add("pitch", dance.now - swing // 3, swing // 3 + 2, -0.35, foot=foot)
        return
    dance.step(foot, start, swing, target, gait.lift, gait.softness)
    # Short steps roll less, and backward steps roll the other way.
    rolling = min(max(length / 0.7, -0.4), 1)
    toe_off, heel_strike = rolling * gait.toe_off, rolling * gait.heel_strike
    heel_up = both_down + round(0.15 * step_time / TICK)
    dance.add("pitch", start - heel_up, heel_up + swing // 4, toe_off, foot=foot)
    dance.add("pitch", start + swing // 4, swing - swing // 4, -toe_off - heel_strike, foot=foot)
    dance.add("pitch", dance.now, max(both_down, 4) + 1, heel_strike, foot=foot)
