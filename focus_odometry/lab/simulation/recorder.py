"""One robot performs one clip under a trained controller, and every physics step is logged."""

import math
from dataclasses import dataclass, field, replace

import mujoco
import numpy as np
from numpy.random import Generator

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.choreography import TICK, ticks
from focus_odometry.lab.simulation.motions.clips import Clip
from focus_odometry.lab.simulation.motions.reference import plan
from focus_odometry.lab.simulation.policies.controller import Policy
from focus_odometry.lab.simulation.policies.tracker import (
    MEASUREMENT,
    MEASUREMENT_SIZE,
    POSITION,
    SPIN,
    VELOCITY,
    Tracker,
    cue_sheet,
    has_fallen,
)
from focus_odometry.lab.simulation.surroundings import Surroundings
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.lab.simulation.world.body import Body
from focus_odometry.lab.simulation.world.disturbances import Patches, fits, shoves, smooth_noise
from focus_odometry.lab.simulation.world.influences import Influences
from focus_odometry.lab.simulation.world.model import Gains, Physics, build_spec, place
from focus_odometry.lab.simulation.world.readings import Log
from focus_odometry.lab.simulation.world.rigs import Rig

# A plan comes to rest at its end, whatever the feet do, so that part is never performed.
UNUSED_ENDING = 2.0
# Feet that twist turn the robot off its plan. An operator steers back by this share of the error each tick.
STEERING_RATE = 0.005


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
    calm: float = 0.0
    """Seconds before the first shove may come."""
    steered: bool = False
    """Whether the robot is kept to the plan's heading."""
    patch_friction: float | None = None
    rig: type[Rig] = Rig
    surroundings: Surroundings = field(default_factory=Surroundings)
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
    cues = cue_sheet(reference, body, take.gains, bool(dance.slabs or dance.gradient))
    physics = replace(take.physics, floor_tilt=tuple(dance.floor_tilt()))
    spec, rig = build_spec(body, take.gains, physics, dance.slabs, instrumented=True), take.rig(body, reference, rng)
    rig.build(spec)
    if take.surroundings.handling:
        rig.add_body_shapes(spec)
    model = spec.compile()
    data, tracker = mujoco.MjData(model), Tracker(1)
    place(model, data, reference, 0, body.scale)
    influences = Influences(model, data, take.surroundings, model.body("left_ankle_roll_Link").id, rng)
    rig.start(data)
    tracker.start(0, reference, 0)
    servo_gains, servo_biases = model.actuator_gainprm.copy(), model.actuator_biasprm.copy()

    pushes = model.body_mass.sum() * shoves(count, take.shove, rng)
    pushes[: ticks(take.calm)] = 0
    noise = take.action_noise * smooth_noise((count, 2, 6), rng.uniform(0.005, 0.06), rng)
    if take.fit_noise:
        bursts = take.fit_noise * fits(count, rng)[:, None, None]
        noise += bursts * smooth_noise(noise.shape, rng.uniform(0.005, 0.05), rng)
    patches = Patches(model, body, take.patch_friction, rng) if take.patch_friction else None

    motor_angles, motor_rates = data.qpos[7 :: physics.motor_stride], data.qvel[6 :: physics.motor_stride]
    log, sensors, to_a3 = Log(model, data, physics, count * substeps), data.sensordata, _to_a3_size(body)
    delay = min(round(take.latency * substeps), substeps - 1)
    for tick in range(count):
        cue, grip = cues[tick : tick + 1], rig.grip[tick]
        angles, rates = motor_angles.reshape(1, 2, 6), motor_rates.reshape(1, 2, 6) * body.time_scale
        if influences.is_handled:
            # The plan goes on from wherever the robot is put.
            tracker.home[0, :2] = data.qpos[:2] / body.scale
            tracker.heading[0] = 2 * math.atan2(data.qpos[6], data.qpos[3])
        observations = tracker.observe(cue, sensors[None, :MEASUREMENT_SIZE] * to_a3, angles, rates)
        if grip < 1 and not influences.is_handled and has_fallen(tracker.errors)[0]:
            if (tick * substeps - first) * timestep < take.shortest:
                return None
            kept = slice(first, None)
            break
        targets = tracker.act(cue, policy(observations) + noise[tick])[0]
        if take.steered:
            tracker.heading += STEERING_RATE * (reference.heading[tick] - tracker.heading)
        data.qfrc_applied[:6] = [*pushes[tick], 0, 0, 0, 0]
        if patches:
            patches.apply(data)
        rig.apply(data, tick)
        influences.apply()
        if grip:
            targets += grip * (rig.targets[tick].ravel() - targets)
            model.actuator_gainprm = rig.power[tick] * servo_gains
            model.actuator_biasprm = rig.power[tick] * servo_biases
        for substep in range(substeps):
            if substep == delay:
                data.ctrl = targets
            rig.move(data)
            log.step()
    trace = log.trace(body, labels, kept)
    return trace and influences.seen_from_outside(trace, first, substeps)


def _to_a3_size(body: Body) -> Array:
    """The factors that make a body's measurements those of a like body of the A3's size."""
    factors = np.ones(1, MEASUREMENT)
    factors["parts"][:, :, POSITION] = 1 / body.scale
    factors["parts"][:, :, VELOCITY] = 1 / body.time_scale
    factors["parts"][:, :, SPIN] = body.time_scale
    factors["forces"] = 1 / body.mass_scale
    return factors.view(float)
