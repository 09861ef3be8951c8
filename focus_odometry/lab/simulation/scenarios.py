"""A seed becomes a recording: which clip, on which body, under which controller, on what ground."""

import zlib
from dataclasses import asdict, replace

import numpy as np
from numpy.random import Generator

from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.motions.choreography import TICK
from focus_odometry.lab.simulation.motions.clips import LAST_DIGITS, SLIPPING_KINDS, Clip, random_clip
from focus_odometry.lab.simulation.motions.postures import crouched_posture, varied_posture
from focus_odometry.lab.simulation.motions.routes import ROUTES
from focus_odometry.lab.simulation.policies.controller import (
    STYLES,
    TEST_CONTROLLER,
    TRAINING_CONTROLLERS,
    UNRELATED_CONTROLLER,
    UNRELATED_STYLE,
    shipped_policy,
)
from focus_odometry.lab.simulation.recorder import Take, perform
from focus_odometry.lab.simulation.sensors.wear import Wear
from focus_odometry.lab.simulation.suites import A3_SUITES, MIXED, MIXED_A3, SUITES, UNSUPPORTED, Suite, kind_of
from focus_odometry.lab.simulation.surroundings import Surroundings, random_surroundings
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.lab.simulation.world.body import A3, random_body
from focus_odometry.lab.simulation.world.model import Gains, Physics, random_physics
from focus_odometry.lab.simulation.world.rigs import RIGS, Rig

A3_TIMESTEP = 0.002
SPRING_TIMESTEP = 0.001
MAX_ATTEMPTS = 40
A3_SHARE = 0.55
STUMBLING_SHARE = 0.3
# These gaits are mostly those of small robots.
SMALL_STEPS = ("shuffle", "march")
SMALL_SHARE = 0.6
SMALL_SCALES = (0.4, 0.7)
# Longer than a chunk of training, in seconds.
SHORTEST_MIXED = 7.0
FALLING_TIME = 4.0


def record(
    suite: str, split: str, seed: int, seconds: float, wear: Wear | None = None, walk: int = 0, springs: bool = False
) -> Trace:
    """The same arguments give the same trace. Only one for training may end early, in a fall.

    After a fall, another clip of the same kind is drawn. The label `falls` counts those.
    `wear` gives the robot soft soles and, with `springs`, joints that really bend.
    Each `walk` is another clip under the same controller.
    """
    if suite not in (MIXED, MIXED_A3, *A3_SUITES) or split not in LAST_DIGITS:
        raise FocusError(f"There is no suite '{suite}' with a split '{split}'. Suites: {', '.join(A3_SUITES)}.")
    rng = np.random.default_rng([zlib.crc32(f"record {suite} {split}".encode()), seed])
    kind = kind_of(suite, split, seed)
    controller = TEST_CONTROLLER if split == "test" else str(rng.choice(TRAINING_CONTROLLERS))
    if suite in SUITES and SUITES[suite].test_controllers:
        controller = (TEST_CONTROLLER, UNRELATED_CONTROLLER)[seed % 2]
    elif suite in SUITES and SUITES[suite].unrelated and split == "test":
        controller = UNRELATED_CONTROLLER
    is_unrelated = controller == UNRELATED_CONTROLLER
    gains = (UNRELATED_STYLE if is_unrelated else STYLES[controller]).gains
    policy = shipped_policy(controller)
    rng.spawn(walk * MAX_ATTEMPTS)
    for falls in range(MAX_ATTEMPTS):
        own_rng = rng.spawn(1)[0]
        if suite in SUITES:
            take = _a3_take(SUITES[suite], kind, split, gains, is_unrelated, own_rng)
        else:
            take = _mixed_take(kind, split, gains, suite == MIXED, own_rng)
        if kind == "lying":
            take = replace(take, lead_in=FALLING_TIME)
        if wear:
            take = replace(take, physics=_worn(take, wear, springs))
        labels = {
            "motion": kind,
            "clip": str(take.clip),
            "controller": controller,
            "body": "a3" if take.body == A3 else "varied",
            "terrain": kind if kind in ("ramp", "stairs") else "patches" if take.patch_friction else "flat",
            "friction": f"{take.physics.friction:.2f}",
            "falls": str(falls),
        }
        labels |= {name: str(value) for name, value in asdict(take.surroundings).items() if value}
        if take.body != A3:
            labels["torque_scale"] = f"{take.body.torque_scale:.4f}"
        if kind in ROUTES:
            labels |= ROUTES[kind].labels() | ({"terrain": "ramp"} if ROUTES[kind].gradient else {})
        trace = perform(take, policy, seconds, labels, own_rng)
        if trace:
            return trace
    if suite not in SUITES and wear:  # Some draws of wear are too much for any controller.
        return record(suite, split, seed, seconds)
    raise FocusError(f"The robot fell in each of {MAX_ATTEMPTS} tries at '{kind}'. Ask for less than {seconds:g} s.")


def _clip(kind: str, split: str, rng: Generator) -> Clip:
    return random_clip(str(rng.choice(UNSUPPORTED[kind])) if kind in UNSUPPORTED else kind, split, rng)


def _a3_take(suite: Suite, kind: str, split: str, gains: Gains, crouches: bool, rng: Generator) -> Take:
    physics = random_physics(rng, A3_TIMESTEP, rng.uniform(*suite.frictions))
    take = Take(_clip(kind, split, rng), A3, gains, physics, shove=suite.shove, rig=RIGS.get(kind, Rig))
    take = replace(take, surroundings=suite.surroundings)
    if crouches or suite.unrelated:
        posture = crouched_posture(rng) if crouches else varied_posture(rng)
        take = replace(take, clip=replace(take.clip, posture=posture))
    if kind in ROUTES:
        lead_in = take.lead_in + ROUTES[kind].skipped_seconds(rng)
        return replace(take, lead_in=lead_in, calm=lead_in + ROUTES[kind].rest + 1, steered=True)
    return take


def _worn(take: Take, wear: Wear, springs: bool) -> Physics:
    physics = replace(take.physics, contact_time=wear.sole_contact_time * take.body.time_scale)
    if not springs:
        return physics
    stiffness = take.body.torque_scale / wear.compliance
    return replace(physics, timestep=round(SPRING_TIMESTEP * take.body.time_scale, 7), springs=tuple(stiffness))


def _mixed_take(kind: str, split: str, gains: Gains, any_body: bool, rng: Generator) -> Take:
    def sometimes(share: float, low: float, high: float) -> float:
        return rng.uniform(low, high) if rng.random() < share else 0.0

    body = random_body(rng) if any_body and rng.random() >= A3_SHARE else A3
    if any_body and kind in SMALL_STEPS and rng.random() < SMALL_SHARE:
        body = replace(random_body(rng), scale=rng.uniform(*SMALL_SCALES))
    substeps = rng.choice([10, 10, 10, 8, 5, 4])
    may_slip = kind in SLIPPING_KINDS
    friction = sometimes(0.22 * may_slip, 0.12, 0.35) or rng.uniform(0.45, 1.2)
    physics = random_physics(rng, TICK / substeps, friction)
    physics = replace(
        physics,
        timestep=round(physics.timestep * body.time_scale, 7),
        contact_time=physics.contact_time * body.time_scale,
        elliptic=rng.random() < 0.65,
        implicit=rng.random() < 0.25,
    )
    return Take(
        clip=replace(_clip(kind, split, rng), posture=varied_posture(rng)),
        body=body,
        gains=gains,
        physics=physics,
        lead_in=rng.uniform(0.5, 3),
        shove=sometimes(0.55, 0.02, 0.2),
        patch_friction=sometimes(0.15 * may_slip, 0.08, 0.25) or None,
        rig=RIGS.get(kind, Rig),
        surroundings=Surroundings() if kind in UNSUPPORTED else random_surroundings(rng),
        action_noise=sometimes(0.5, 0.01, 0.15),
        fit_noise=sometimes(STUMBLING_SHARE * (kind not in (*UNSUPPORTED, "stand")), 0.3, 1.1),
        shortest=SHORTEST_MIXED,
        latency=sometimes(0.4, 0, 0.6),
    )
