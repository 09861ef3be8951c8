"""A motion written down as footsteps and gestures, at the A3's size. Points on the ground are complex numbers."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.world.body import A3

TICK = 0.02
"""Seconds between two decisions of the controller."""
# A move that starts just before the end may run on for this long.
OVERRUN = 20.0

FOOT_CHANNELS = ("x", "y", "ground", "yaw", "slope", "lift", "pitch")
TRUNK_CHANNELS = ("crouch", "roll", "bow", "twist", "weight_left", "weight_forward")

Shape = Callable[[Array], Array]


def ease(phase: Array) -> Array:
    phase = np.minimum(np.maximum(phase, 0), 1)
    return np.asarray(phase * phase * (3 - 2 * phase))


def bump(phase: Array) -> Array:
    return np.asarray(np.sin(np.pi * phase) ** 2)


def plateau(edge: float) -> Shape:
    """Up during the first `edge` of the time, and down during the last."""
    return lambda phase: ease(phase / edge) * ease((1 - phase) / edge)


def ticks(seconds: float) -> int:
    return round(seconds / TICK)


@dataclass(frozen=True)
class Foothold:
    point: complex
    """Below the ankle."""
    yaw: float
    ground: float = 0.0
    slope: float = 0.0


@dataclass(frozen=True)
class Slab:
    """A straight piece of ground, across the x axis."""

    start_x: float
    start_z: float
    end_x: float
    end_z: float


class Choreography:
    """Every channel is a sum of curves. A positive foot pitch stands on the toe, a negative one on the heel."""

    def __init__(self, seconds: float, width: float, tempo: float = 1.0) -> None:
        self.end = ticks(seconds)
        self.now = 0
        self.width, self.tempo = width, tempo
        self.centre = 0j
        self.heading = 0.0
        self.slabs: list[Slab] = []
        """Empty for a floor that is one plane."""
        self.gradient = 0j
        """That plane's rise for each metre along x and y."""
        self.footholds = [self.beside_centre(foot) for foot in (0, 1)]
        length = self.end + ticks(OVERRUN)
        self.planted = np.ones((length, 2), dtype=bool)
        self.touching = np.ones((length, 2), dtype=bool)
        self._changes = {name: np.zeros((length, 2)) for name in FOOT_CHANNELS + TRUNK_CHANNELS}
        self._changes["y"][0] = [foothold.point.imag for foothold in self.footholds]

    @property
    def unfinished(self) -> bool:
        return self.now < self.end

    def foot_channel(self, name: str) -> Array:
        return np.cumsum(self._changes[name][: self.end], axis=0)

    def ground_heights(self) -> Array:
        x, y, ground = map(self.foot_channel, ("x", "y", "ground"))
        return np.asarray(ground + self.gradient.real * x + self.gradient.imag * y)

    def floor_tilt(self) -> Array:
        """The rotation vector from a level floor to this one."""
        tilt = cmath.rect(math.atan(abs(self.gradient)), cmath.phase(self.gradient) - math.pi / 2)
        return np.array([tilt.real, tilt.imag, 0.0])

    def trunk_channel(self, name: str) -> Array:
        return self.foot_channel(name)[:, 0]

    def beside_centre(self, foot: int, width: float | None = None, toe_out: float = 0.0) -> Foothold:
        side = 1 - 2 * foot
        offset = 0.5j * side * (width or self.width) * cmath.exp(1j * self.heading)
        return Foothold(self.centre + offset, self.heading + side * toe_out)

    def wait(self, seconds: float) -> None:
        self.now += ticks(seconds)

    def hold(self, channel: str, value: float | tuple[float, float]) -> None:
        """Offset a channel for the whole motion, or each foot's by its own value."""
        self._changes[channel][0] += value

    def add(self, channel: str, start: int, duration: int, amount: float, shape: Shape = ease, foot: int = 0) -> None:
        self._add_curve(channel, foot, start, amount * shape(np.arange(duration + 1) / duration))

    def wave(self, channel: str, duration: int, amplitude: float, period: float) -> None:
        """Swing a trunk channel to and fro, from now on."""
        cycles = duration * TICK / period
        self.add(channel, self.now, duration, amplitude, lambda s: np.sin(math.tau * cycles * s) * plateau(0.2)(s))

    def step(self, foot: int, start: int, duration: int, target: Foothold, lift: float, softness: float = 1.5) -> None:
        """Swing a foot to `target`. A `lift` below zero drags it. `softness` runs from 1 (stamping) to 2."""
        source, self.footholds[foot] = self.footholds[foot], target
        phase = np.arange(duration + 1) / duration
        rise = target.ground - source.ground
        # To clear a stair's edge, go up before going forward, and forward before going down.
        up, down = min(max(rise / 0.1, 0), 1), min(max(-rise / 0.1, 0), 1)
        forward = ease((phase - 0.18 * up) / (1 - 0.18 * up - 0.15 * down))
        self._add_path(foot, start, forward * (target.point - source.point))
        self._add_curve("yaw", foot, start, forward * (target.yaw - source.yaw))
        self._add_curve("slope", foot, start, forward * (target.slope - source.slope))
        self._add_curve("ground", foot, start, rise * ease((phase - 0.45 * down) / (1 - 0.45 * (up + down))))
        self._add_curve("lift", foot, start, lift * np.abs(np.sin(np.pi * phase)) ** softness)
        self.planted[start + 1 : start + duration, foot] = False
        self.touching[start + 1 : start + duration, foot] = lift < 0

    def reach(self, foot: int, start: int, duration: int, offset: complex, shape: Shape) -> None:
        """Move a foot out and back; `offset` is forward and outward."""
        offset = (offset.conjugate() if foot else offset) * cmath.exp(1j * self.heading)
        self._add_path(foot, start, offset * shape(np.arange(duration + 1) / duration))

    def swivel(self, foot: int, duration: int, angle: float, pitch: float) -> None:
        """Turn a foot on its toe or its heel, from now on."""
        source = self.footholds[foot]
        phase = np.arange(duration + 1) / duration
        turned = angle * ease((phase - 0.15) / 0.7)
        to_edge = (A3.toe if pitch > 0 else -A3.heel) * cmath.exp(1j * source.yaw)
        path = to_edge * (1 - np.exp(1j * turned))
        self._add_path(foot, self.now, path)
        self._add_curve("yaw", foot, self.now, turned)
        self.add("pitch", self.now, duration, pitch, plateau(0.25), foot)
        self.footholds[foot] = Foothold(source.point + path[-1], source.yaw + angle)

    def _add_path(self, foot: int, start: int, path: Array) -> None:
        self._add_curve("x", foot, start, path.real)
        self._add_curve("y", foot, start, path.imag)

    def _add_curve(self, channel: str, foot: int, start: int, curve: Array) -> None:
        self._changes[channel][start + 1 : start + len(curve), foot] += curve[1:] - curve[:-1]
