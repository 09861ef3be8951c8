"""One robot performs one clip under a trained controller, and every physics step is logged."""

import math
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.random import Generator

from focus_odometry.arrays import Array
from focus_odometry.simulation.motions.choreography import TICK
from focus_odometry.simulation.motions.clips import Clip
from focus_odometry.simulation.motions.reference import plan
from focus_odometry.simulation.policies.controller import Policy
from focus_odometry.simulation.policies.tracker import (
    MEASUREMENT,
    MEASUREMENT_SIZE,
    POSITION,
    SPIN,
    VELOCITY,
    Tracker,
    cue_sheet,
    has_fallen,
)
from focus_odometry.simulation.trace import Trace
from focus_odometry.simulation.world.body import Body
from focus_odometry.simulation.world.disturbances import Crane, Patches, fits, shoves, wander
from focus_odometry.simulation.world.model import Gains, Physics, build_model, place
from focus_odometry.simulation.world.readings import read_trace

# A plan comes to rest at its end, whatever the feet do, so that part is never performed.
UNUSED_ENDING = 2.0


@dataclass(frozen=True)
class Take:
    """Everything that makes one recording. Speeds are at the A3's size."""

    clip: Clip
    body: Body
    gains: Gains
    physics: Physics
    lead_in: float = 0.5
    """Seconds performed before the recording starts."""
    shove: float = 0.0
    patch_friction: float | None = None
    crane: bool = False
    action_noise: float = 0.0
    fit_noise: float = 0.0
    """Further action noise, in fits, to make the robot stumble."""
    shortest: float = math.inf
    """A take that falls after this many seconds is kept, up to the fall."""
    latency: float = 0.0
    """From a measurement to the servos' new targets, as a share of a tick."""


def perform(take: Take, policy: Policy, seconds: float, labels: dict[str, str], rng: Generator) -> Trace | None:
    """None if the robot falls too soon."""
    body, timestep = take.body, take.physics.timestep
    substeps = round(TICK * body.time_scale / timestep)
    first = round(take.lead_in / timestep)
    kept = slice(first, first + math.ceil(seconds / timestep - 1e-6) + 2)
    count = math.ceil(kept.stop / substeps)

    dance = take.clip.choreography(count * TICK + UNUSED_ENDING)
    reference = plan(dance, body)
    cues = cue_sheet(reference, body, take.gains, bool(dance.slabs))
    model = build_model(body, take.gains, take.physics, dance.slabs, instrumented=True)
    data, tracker = mujoco.MjData(model), Tracker(1)
    place(model, data, reference, 0, body.scale)
    tracker.start(0, reference, 0)

    pushes = model.body_mass.sum() * shoves(count, take.shove, rng)
    noise = take.action_noise * wander((count, 2, 6), rng.uniform(0.005, 0.06), rng)
    if take.fit_noise:
        noise += take.fit_noise * fits(count, rng)[:, None, None] * wander(noise.shape, rng.uniform(0.005, 0.05), rng)
    patches = Patches(model, body, take.patch_friction, rng) if take.patch_friction else None
    crane = Crane(model, body, count, rng) if take.crane else None

    qpos, qvel, sensors, to_a3 = data.qpos, data.qvel, data.sensordata, _to_a3_size(body)
    positions, velocities, readings = (np.empty((count * substeps, len(row))) for row in (qpos, qvel, sensors))
    delay = min(round(take.latency * substeps), substeps - 1)
    for tick in range(count):
        cue, grip = cues[tick : tick + 1], crane.grip[tick] if crane else 0.0
        angles, rates = qpos[7:].reshape(1, 2, 6), qvel[6:].reshape(1, 2, 6) * body.time_scale
        observations = tracker.observe(cue, sensors[None, :MEASUREMENT_SIZE] * to_a3, angles, rates)
        if grip < 1 and has_fallen(tracker.errors)[0]:
            if (tick * substeps - first) * timestep < take.shortest:
                return None
            kept, positions = slice(first, tick * substeps), positions[: tick * substeps]
            break
        targets = tracker.act(cue, policy(observations) + noise[tick])[0]
        data.qfrc_applied[:6] = [*pushes[tick], 0, 0, 0, 0]
        if patches:
            patches.apply(data)
        if crane:
            crane.apply(data, tick)
            targets += grip * (reference.joint_angles[tick].ravel() + crane.leg_motion[tick] - targets)
        for substep in range(substeps):
            if substep == delay:
                data.ctrl = targets
            row = tick * substeps + substep
            positions[row], velocities[row] = qpos, qvel
            mujoco.mj_step(model, data)
            readings[row] = sensors
    # MuJoCo answers an unstable step by starting again from time zero.
    if not math.isclose(data.time, len(positions) * timestep, rel_tol=1e-6):
        return None
    return read_trace(body, labels, timestep, positions[kept], velocities[kept], readings[kept])


def _to_a3_size(body: Body) -> Array:
    """The factors that make a body's measurements those of a like body of the A3's size."""
    factors = np.ones(1, MEASUREMENT)
    factors["parts"][:, :, POSITION] = 1 / body.scale
    factors["parts"][:, :, VELOCITY] = 1 / body.time_scale
    factors["parts"][:, :, SPIN] = body.time_scale
    factors["forces"] = 1 / body.mass_scale
    return factors.view(float)
