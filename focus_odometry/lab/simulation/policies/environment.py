"""A batch of robots that learn random clips, and the reward that they are paid."""

from collections import Counter
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.choreography import TICK, ticks
from focus_odometry.lab.simulation.motions.clips import SLIPPING_KINDS, Clip, random_clip
from focus_odometry.lab.simulation.motions.leg_kinematics import Z
from focus_odometry.lab.simulation.motions.postures import crouched_posture
from focus_odometry.lab.simulation.motions.reference import Reference, plan
from focus_odometry.lab.simulation.policies.controller import COMMON_STYLE, UNRELATED_STYLE, Policy, Style
from focus_odometry.lab.simulation.policies.tracker import (
    CUE,
    OBSERVATION_SIZE,
    POSITION,
    SPIN,
    VELOCITY,
    X_AXIS,
    Y_AXIS,
    Tracker,
    cue_sheet,
    has_fallen,
)
from focus_odometry.lab.simulation.world.body import A3, Body, random_shape
from focus_odometry.lab.simulation.world.model import Gains, build_model, place, random_physics

SUBSTEPS = 4
CLIP_SECONDS = 16.0
# Building a model costs as much as a few hundred ticks, so a robot keeps its clip and body for about this many.
TICKS_WITH_ONE_CLIP = 4000
PUSH_INTERVAL = 4.0
PUSH_SPEED = 0.13
TRAINING_SHARES = {
    "walk": 5, "shuffle": 1.2, "heel_toe": 2.5, "toe_drag": 4, "run": 3, "ramp": 1.5, "stairs": 4, "stand": 0.8,
    "sway": 0.8, "jump": 1.5, "hop": 2, "one_leg": 2, "kick": 1.5, "pivot": 1.5, "dance": 1.2,
    "travelling_dance": 1.5, "stamp": 1, "skim": 1,
}  # fmt: skip
# The critic alone knows these: friction, payload and its offset, contact time and the servos' error.
PRIVILEGED_COUNT = 5


def experience_type(robots: int) -> "np.dtype[np.void]":
    """One tick of a batch. After a robot has `ended`, the next tick is of a fresh start."""
    return np.dtype(
        [
            ("observations", "f4", (robots, OBSERVATION_SIZE)),
            ("privileged", "f4", (robots, PRIVILEGED_COUNT)),
            ("actions", "f4", (robots, 2, 6)),
            ("log_densities", "f4", robots),
            ("rewards", "f4", robots),
            ("fell", "f4", robots),
            ("ended", "f4", robots),
        ]
    )


@dataclass
class _Robot:
    kind: str
    reference: Reference
    model: mujoco.MjModel
    data: mujoco.MjData


class Environment:
    def __init__(self, count: int, style: Style, rng: np.random.Generator) -> None:
        self._style, self._rng = style, rng
        self._tracker = Tracker(count)
        self._sheets = np.zeros((count, ticks(CLIP_SECONDS)), CUE)
        self._privileged = np.zeros((count, PRIVILEGED_COUNT))
        self._ticks = np.zeros(count, dtype=int)
        self._age = rng.integers(TICKS_WITH_ONE_CLIP, size=count)
        self._robots = [self._new_robot(index) for index in range(count)]
        for index in range(count):
            self._restart(index)
        self._observe()

    def collect(self, policy: Policy, noise: Array, experience: Array) -> tuple[Counter[str], Counter[str]]:
        """Fill `experience`, whose last row gets only what is seen. Returns the ticks and the falls of each kind."""
        tick_counts = Counter(robot.kind for robot in self._robots for _ in experience[1:])
        falls: Counter[str] = Counter()
        for row in experience[:-1]:
            row["observations"], row["privileged"] = self._observations, self._privileged
            before = self._tracker.actions
            scores = self._rng.standard_normal(before.shape)
            actions = policy(self._observations) + noise * scores
            row["log_densities"] = -(scores**2 / 2 + np.log(noise)).sum(axis=(1, 2))
            self._simulate(self._tracker.act(self._cues, actions))
            self._observe()
            fell = has_fallen(self._tracker.errors)
            ended = fell | (self._ticks >= ticks(CLIP_SECONDS - 1))
            row["actions"], row["rewards"] = actions, self._rewards(actions, before)
            row["fell"], row["ended"] = fell, ended
            falls.update(self._robots[index].kind for index in np.flatnonzero(fell))
            for index in np.flatnonzero(ended):
                self._restart(int(index))
            if ended.any():
                self._observe()
        experience[-1]["observations"], experience[-1]["privileged"] = self._observations, self._privileged
        return tick_counts, falls

    def _simulate(self, targets: Array) -> None:
        for index in np.flatnonzero(self._rng.random(len(targets)) < TICK / PUSH_INTERVAL):
            self._robots[index].data.qvel[:2] += self._rng.normal(0, PUSH_SPEED, 2)
        for robot, target in zip(self._robots, targets, strict=True):
            robot.data.ctrl = target
            mujoco.mj_step(robot.model, robot.data, SUBSTEPS)
        self._ticks += 1
        self._age += 1

    def _observe(self) -> None:
        self._cues = self._sheets[np.arange(len(self._ticks)), self._ticks]
        sensors, positions, velocities = (
            np.array([getattr(robot.data, field) for robot in self._robots]) for field in ("sensordata", "qpos", "qvel")
        )
        angles, rates = positions[:, 7:].reshape(-1, 2, 6), velocities[:, 6:].reshape(-1, 2, 6)
        self._observations = self._tracker.observe(self._cues, sensors, angles, rates)

    def _rewards(self, actions: Array, before: Array) -> Array:
        style, squares = self._style, self._tracker.errors**2
        sizes = squares.sum(axis=-1)

        def near(square: Array, tolerance: float) -> Array:
            return np.asarray(1 / (1 + square / tolerance**2))

        level, height = sizes[..., POSITION] - squares[..., POSITION, Z], squares[..., POSITION, Z]
        turned = sizes[..., X_AXIS] + sizes[..., Y_AXIS]
        travel = 0.5 * near(level[:, 0], 0.08) + 0.5 * near(height[:, 0], 0.035) + near(sizes[:, 0, VELOCITY], 0.3)
        posture = 0.7 * near(turned[:, 0], 0.14) + 0.3 * near(sizes[:, 0, SPIN], 0.7)
        feet = near(level, 0.05) + 0.8 * near(height, 0.02) + near(turned, 0.13) + 0.4 * near(sizes[..., VELOCITY], 0.3)
        wanted, touching = self._cues["touching"], self._tracker.touching
        # Flight and a dragged toe are risky: unpaid, the policy learns to do without them.
        flight = ~(wanted | touching).any(axis=1)
        drag = (self._cues["dragging"] & touching).any(axis=1)
        contact = (wanted == touching).mean(axis=1) + 1.5 * flight + 3 * drag
        effort = 0.08 * style.smoothness * (actions - before) ** 2 + 0.015 * actions**2
        total = travel + style.posture * posture + style.footwork * feet[:, 1:].mean(axis=1) + contact
        return np.asarray(0.01 * (total - effort.sum(axis=(1, 2))))

    def _new_task(self) -> tuple[Clip, Body]:
        rng, shares = self._rng, np.array(list(TRAINING_SHARES.values()))
        if self._style == UNRELATED_STYLE:
            return replace(random_clip("walk", "train", rng), posture=crouched_posture(rng)), A3
        kind = str(rng.choice(list(TRAINING_SHARES), p=shares / shares.sum()))
        return random_clip(kind, "train", rng), A3 if rng.random() < 0.4 else random_shape(rng)

    def _new_robot(self, index: int) -> _Robot:
        clip, body = self._new_task()
        rng, gains, kind, dance = self._rng, self._style.gains, clip.kind, clip.choreography(CLIP_SECONDS)
        if self._style == COMMON_STYLE:  # It prepares for all the others.
            gains = Gains(*np.exp(rng.uniform(np.log([0.55, 0.7, 0.7]), np.log([1.7, 1.2, 1.8]))))
        slippery = kind in SLIPPING_KINDS and self._style != UNRELATED_STYLE and rng.random() < 0.3
        physics = random_physics(rng, TICK / SUBSTEPS, rng.uniform(0.14, 0.35) if slippery else rng.uniform(0.45, 1.2))
        # Dry friction in the joints would double the solver's work, and changes little.
        physics = replace(physics, joint_friction=0.0, elliptic=rng.random() < 0.5, implicit=True)
        reference = plan(dance, body)
        self._sheets[index] = cue_sheet(reference, body, gains, bool(dance.slabs))
        self._privileged[index] = [
            min(physics.friction, 0.7) * 4 - 2,
            physics.payload / 3,
            physics.payload_offset[0] * 40,
            physics.contact_time * 80 - 1,
            physics.servo_error * 10 - 10,
        ]
        model = build_model(body, gains, physics, dance.slabs, instrumented=False)
        return _Robot(kind, reference, model, mujoco.MjData(model))

    def _restart(self, index: int) -> None:
        """Start anywhere in the clip, so that its hard parts are met from the first."""
        if self._age[index] > TICKS_WITH_ONE_CLIP:
            self._robots[index], self._age[index] = self._new_robot(index), 0
        robot = self._robots[index]
        tick = self._ticks[index] = int(self._rng.integers(ticks(CLIP_SECONDS - 4)))
        place(robot.model, robot.data, robot.reference, tick, scale=1.0)
        self._tracker.start(index, robot.reference, tick)
