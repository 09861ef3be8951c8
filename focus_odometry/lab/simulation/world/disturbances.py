"""What the world does to a robot during a recording: shoves, noise and slippery patches."""

import math

import mujoco
import numpy as np
from scipy import ndimage

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.choreography import TICK, ticks
from focus_odometry.lab.simulation.world.body import SIDES, Body

SHOVE_INTERVAL = 6.0


def shoves(count: int, strength: float, rng: np.random.Generator) -> Array:
    """A level acceleration for each of `count` ticks. A shove changes the speed by about `strength` on each axis."""
    accelerations = np.zeros((count, 2))
    for start in np.flatnonzero(rng.random(count) < TICK / SHOVE_INTERVAL):
        duration = int(rng.integers(3, 15))
        accelerations[start : start + duration] += rng.normal(0, strength, 2) / (duration * TICK)
    return accelerations


def smooth_noise(shape: tuple[int, ...], seconds: float, rng: np.random.Generator) -> Array:
    """Noise of deviation 1 with a row for each tick, which changes over about `seconds`."""
    noise = ndimage.gaussian_filter1d(rng.normal(size=shape), seconds / TICK, axis=0)
    return np.asarray(noise / noise.std())


def fits(count: int, rng: np.random.Generator) -> Array:
    """From 0 to 1 for each tick: fits of up to a second, every few seconds."""
    strength, start = np.zeros(count), ticks(rng.uniform(1, 4))
    while start < count:
        end = start + ticks(rng.uniform(0.3, 1.0))
        strength[start:end] = rng.uniform(0.4, 1.0)
        start = end + ticks(rng.uniform(1, 3))
    return strength


class Patches:
    """Slippery patches, a stride or two across, over about a third of the ground."""

    def __init__(self, model: mujoco.MjModel, body: Body, friction: float, rng: np.random.Generator) -> None:
        self._model = model
        self._links = [model.body(f"{side}_ankle_roll_Link").id for side in SIDES]
        self._shapes = [np.flatnonzero(model.geom_bodyid == link) for link in self._links]
        self._dry, self._slippery = model.geom_friction[self._shapes[0], 0].copy(), friction
        self._wave_numbers, self._phases = rng.uniform(1.5, 4, 2) / body.scale, rng.uniform(0, math.tau, 2)

    def apply(self, data: mujoco.MjData) -> None:
        for link, shapes in zip(self._links, self._shapes, strict=True):
            on_patch = np.sin(data.xpos[link, :2] * self._wave_numbers + self._phases).sum() > 0.4
            self._model.geom_friction[shapes, 0] = self._slippery if on_patch else self._dry
