"""An operator handles a robot whose policy stays on: it is knocked over, hoisted, or started on a gantry.

Only forces on the floating base are used, so this serves every robot.
"""

import math

import mujoco
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.motions.choreography import ease
from focus_odometry.lab.simulation.surroundings import Handling

# In rad/s: how stiffly the harness holds the base.
HARNESS_RATE = 6.0
# Per unit of inertia, in 1/s^2 and 1/s.
TURN_STIFFNESS, TURN_DAMPING = 80.0, 3.5
# The moments of inertia over the mass and the square of the base's height.
INERTIAS = np.array([0.1, 0.1, 0.015])
# Times are in seconds.
PUSH_TIME, LIFT_TIME, LOWERING_TIME, RELEASE_TIME = 0.5, 2.0, 2.0, 2.0


class Harness:
    """It lifts the robot upright, holds it in the air, lowers it onto its feet and lets go."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, handling: Handling, rng: Generator) -> None:
        """`data` holds the standing robot."""
        self._data, self._mass, self._height = data, model.body_mass.sum(), float(data.qpos[2])
        self._damping = model.dof_damping[3:6]
        self._begin = 0.0 if handling == "gantry" else rng.uniform(10.0, 12.0)
        direction, strength = rng.uniform(0, math.tau), rng.uniform(7, 10) * (handling == "fall")
        self._push = strength * np.array([math.cos(direction), math.sin(direction), 0.0])
        self._lifted = self._begin + rng.uniform(4, 7) * (handling == "fall")
        self._lowered = self._lifted + (6.0 if handling == "hoist" else rng.uniform(3, 9))
        self._clearance = rng.uniform(0.2, 0.3) * self._height
        self._first_position = data.qpos[:3].copy()
        self._first_attitude = self._attitude()
        if handling == "gantry":
            self._lifted -= LIFT_TIME
            data.qpos[2] += self._clearance

    @property
    def is_busy(self) -> bool:
        """Whether the robot may be anywhere without having fallen by its own fault."""
        return bool(self._begin <= self._data.time < self._lowered + LOWERING_TIME)

    def wrench(self) -> Array:
        """On the base's six degrees of freedom, for the next tick."""
        data, now = self._data, self._data.time
        if now < self._lifted:
            self._first_position, self._first_attitude = data.qpos[:3].copy(), self._attitude()
            return np.array([*(self._mass * self._push * (0 <= now - self._begin < PUSH_TIME)), 0, 0, 0])
        lifted, lowered = self._after(self._lifted, LIFT_TIME), self._after(self._lowered, LOWERING_TIME)
        grip = self._after(self._lifted, 0.3) - self._after(self._lowered + LOWERING_TIME, RELEASE_TIME)
        height = self._first_position[2] + lifted * (self._height + self._clearance - self._first_position[2])
        hook = np.array([*self._first_position[:2], height - lowered * self._clearance])
        pull = HARNESS_RATE**2 * (hook - data.qpos[:3])
        # Once the feet are down, the robot may walk off.
        force = (pull - HARNESS_RATE * data.qvel[:3]) * [1 - lowered, 1 - lowered, 1] + [0, 0, GRAVITY]
        first = self._first_attitude
        righting, _ = Rotation.align_vectors([[0, 0, 1]], [first.apply([0, 0, 1])])
        error = (self._attitude().inv() * Rotation.from_rotvec(lifted * righting.as_rotvec()) * first).as_rotvec()
        inertias = grip * self._mass * INERTIAS * self._height**2 * [1, 1, 1 - lowered]
        # A damping torque that is held for a whole tick would make a light pelvis oscillate.
        self._damping[:] = TURN_DAMPING * inertias
        return np.concatenate([grip * self._mass * force, TURN_STIFFNESS * inertias * error])

    def _attitude(self) -> Rotation:
        return Rotation.from_quat(np.roll(self._data.qpos[3:7], -1))

    def _after(self, start: float, seconds: float) -> float:
        return float(ease(np.array((self._data.time - start) / seconds)))
