"""The physics of `Surroundings`, for any robot whose first body is its floating base."""

import math
from dataclasses import replace

import mujoco
import numpy as np
from numpy.random import Generator

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.motions.choreography import ease
from focus_odometry.lab.simulation.surroundings import Surroundings
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.lab.simulation.world.handling import Harness

BASE = 1
# MuJoCo's friction is soft, so a planted sole creeps unless its no-slip solver runs too.
NO_SLIP_ITERATIONS = 10
SHOULDER_HEIGHT = 0.3
"""Above the base, over the base's own height."""
TETHER_LENGTH = 1.5
TROLLEY_TIME = 0.15
"""The seconds by which the tether's trolley trails the robot."""
TAKE_UP_TIME = 1.0
FOAM_IMPEDANCE = 0.9
RIDES = {"lift": (1.0, 1.5, 12.0), "walkway": (0.5, 1.0, 20.0)}
"""The speed in m/s, the seconds that it takes to reach, and the seconds from the start to the braking."""
RIDE_STARTS = (12.0, 18.0)
CONTACT_POINTS = {mujoco.mjtGeom.mjGEOM_BOX: 4, mujoco.mjtGeom.mjGEOM_CAPSULE: 2}


class Influences:
    """A floor that accelerates is simulated in its own frame, where that only changes gravity."""

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, surroundings: Surroundings, foot: int, rng: Generator
    ) -> None:
        """`data` holds the standing robot, and `foot` is the number of either foot's body."""
        self._model, self._data, self._surroundings = model, data, surroundings
        self._shoulder = np.array([0.0, 0.0, SHOULDER_HEIGHT * data.qpos[2]])
        self._floor_accelerations: list[Array] = []
        self._mass = model.body_mass.sum()
        if surroundings.payload:
            self._load(surroundings.payload * self._mass)
        if surroundings.sole_contact_time:
            model.geom_solref[:, 0] = surroundings.sole_contact_time
        if surroundings.foam:
            self._soften(surroundings.foam, foot)
        if surroundings.ride:
            angle = rng.uniform(0, math.tau)
            lift, walkway = (0, 0, rng.choice([-1, 1])), (math.cos(angle), math.sin(angle), 0)
            self._direction = np.array(lift if surroundings.ride == "lift" else walkway)
            self._start = rng.uniform(*RIDE_STARTS)
        self._harness = Harness(model, data, surroundings.handling, rng) if surroundings.handling else None

    @property
    def is_handled(self) -> bool:
        """Whether an operator has the robot off its feet, so that this counts as no fall."""
        return self._harness is not None and self._harness.is_busy

    def apply(self) -> None:
        """Once for each tick of the controller, after the other forces on the base have been set."""
        data, surroundings = self._data, self._surroundings
        if self._harness:
            data.qfrc_applied[:6] += self._harness.wrench()
        if surroundings.tether:
            tension = surroundings.tether * self._mass * GRAVITY * min(data.time / TAKE_UP_TIME, 1.0)
            force = tension * np.array([*(-TROLLEY_TIME / TETHER_LENGTH * data.qvel[:2]), 1.0])
            arm = data.xpos[BASE] + data.xmat[BASE].reshape(3, 3) @ self._shoulder - data.xipos[BASE]
            data.xfrc_applied[BASE, :3] = force
            mujoco.mju_cross(data.xfrc_applied[BASE, 3:], arm, force)
        if surroundings.ride:
            speed, ramp, cruise = RIDES[surroundings.ride]
            since = data.time - self._start + np.array([[0.0, 1e-3], [-cruise, 1e-3 - cruise]])
            speeding, braking = np.diff(ease(since / ramp))[:, 0] / 1e-3
            self._floor_accelerations.append(speed * (speeding - braking) * self._direction)
            self._model.opt.gravity = (0.0, 0.0, -GRAVITY) - self._floor_accelerations[-1]

    def seen_from_outside(self, trace: Trace, first_step: int, steps_a_tick: int) -> Trace:
        """With the floor's motion added to the truth."""
        if not self._floor_accelerations:
            return trace
        truth, step = trace.truth, self._model.opt.timestep
        gains = np.repeat(self._floor_accelerations, steps_a_tick, axis=0) * step
        velocities, kept = gains.cumsum(axis=0), slice(first_step, first_step + len(truth.positions))
        truth = replace(
            truth,
            positions=truth.positions + step * (velocities.cumsum(axis=0) - velocities)[kept],
            linear_velocities_world=truth.linear_velocities_world + (velocities - gains / 2)[kept],
        )
        return replace(trace, truth=truth)

    def _load(self, mass: float) -> None:
        model = self._model
        model.body_ipos[BASE] += (self._shoulder - model.body_ipos[BASE]) * mass / (model.body_mass[BASE] + mass)
        model.body_mass[BASE] += mass
        # An inertial frame that lay on the body's own is otherwise taken to be still there.
        model.body_sameframe[BASE] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE
        mujoco.mj_setConst(model, mujoco.MjData(model))

    def _soften(self, depth: float, foot: int) -> None:
        """At rest, a contact's stiffness is 1 / ((1 - impedance) * time constant^2 * inverse weight)."""
        model = self._model
        shapes = np.flatnonzero((model.geom_bodyid == foot) & (model.geom_contype > 0))
        points = sum(CONTACT_POINTS.get(mujoco.mjtGeom(model.geom_type[shape]), 1) for shape in shapes)
        stiffness = self._mass * GRAVITY / (depth * points)
        model.geom_solimp[:, :2] = FOAM_IMPEDANCE
        model.geom_solref[:, 0] = ((1 - FOAM_IMPEDANCE) * stiffness * model.body_invweight0[foot, 0]) ** -0.5
