"""What the world does to a robot during a recording: shoves, slippery patches, and a crane."""

import math

import mujoco
import numpy as np
from scipy import ndimage

from focus_odometry.arrays import Array
from focus_odometry.simulation.motions.choreography import TICK, ease, ticks
from focus_odometry.simulation.motions.moves import GRAVITY
from focus_odometry.simulation.world.body import SIDES, Body

SHOVE_INTERVAL = 6.0
# In rad/s: how stiffly the harness holds the pelvis.
HARNESS_RATE = 6.0
HARNESS_INERTIA = 0.1
"""The robot's moment of inertia over its mass, roughly, in square metres at the A3's size."""


def shoves(count: int, strength: float, rng: np.random.Generator) -> Array:
    """A level acceleration for each of `count` ticks. A shove changes the speed by about `strength` on each axis."""
    accelerations = np.zeros((count, 2))
    for start in np.flatnonzero(rng.random(count) < TICK / SHOVE_INTERVAL):
        duration = int(rng.integers(3, 15))
        accelerations[start : start + duration] += rng.normal(0, strength, 2) / (duration * TICK)
    return accelerations


def wander(shape: tuple[int, ...], seconds: float, rng: np.random.Generator) -> Array:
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


class Crane:
    """Lifts a standing robot by the pelvis, carries it about while its legs dangle or move, and sets it down."""

    def __init__(self, model: mujoco.MjModel, body: Body, count: int, rng: np.random.Generator) -> None:
        self.grip = np.zeros(count)
        """From 0, standing alone, to 1, hanging."""
        self._mass, self._body = float(model.body_mass.sum()), body
        self._lift, self._travel = np.zeros(count), np.zeros((count, 2))
        start = ticks(rng.uniform(2, 4))
        while start < count:
            hanging, rising = ticks(rng.uniform(4, 10)), ticks(rng.uniform(0.8, 2))
            self.grip += _held(count, start, start + hanging + ticks(2), ticks(0.8))
            self._lift += rng.uniform(0.06, 0.4) * _held(count, start + ticks(1), start + hanging + ticks(1), rising)
            start += hanging + ticks(rng.uniform(4, 8))
        aloft = ease(self._lift / 0.1 - 0.4)[:, None]
        speeds = aloft * rng.uniform(0, 0.25) * wander((count, 2), rng.uniform(0.3, 1), rng)
        self._travel = np.cumsum(speeds, axis=0) * TICK
        self._turn = aloft * rng.uniform(0, 0.08) * wander((count, 3), 0.5, rng)
        self.leg_motion = aloft * rng.choice([0, 0.03, 0.1]) * wander((count, 12), rng.uniform(0.1, 0.5), rng)
        self._origin, self._upright = np.zeros(3), np.zeros(4)

    def apply(self, data: mujoco.MjData, tick: int) -> None:
        scale, grip, rate = self._body.scale, self.grip[tick], HARNESS_RATE / self._body.time_scale
        hook = scale * np.array([*self._travel[tick], self._lift[tick]])
        if grip == 0:
            self._origin, self._upright = data.qpos[:3] - hook, data.qpos[3:7].copy()
            return
        tilt = np.empty(3)
        mujoco.mju_subQuat(tilt, self._upright, data.qpos[3:7])
        pull = rate**2 * (self._origin + hook - data.qpos[:3]) - rate * data.qvel[:3] + [0, 0, GRAVITY]
        twist = rate**2 * (tilt + self._turn[tick]) - rate * data.qvel[3:6]
        # A body turns more easily about its long axis.
        inertia = HARNESS_INERTIA * scale**2 * np.array([1, 1, 0.15])
        data.qfrc_applied[:6] += grip * self._mass * np.concatenate([pull, inertia * twist])


def _held(count: int, start: int, end: int, ramp: int) -> Array:
    tick = np.arange(count)
    return np.asarray(ease((tick - start) / ramp) * ease((end - tick) / ramp))
