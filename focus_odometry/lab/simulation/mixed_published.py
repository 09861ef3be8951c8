"""The training suite of Holosoma's G1 and T1, whose gaits none of our controllers has."""

import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.motions.routes import ROUTES
from focus_odometry.lab.simulation.published import RobotFellError, record_published
from focus_odometry.lab.simulation.sensors.sensing import sense_at_random
from focus_odometry.lab.simulation.sensors.stretch import stretch
from focus_odometry.lab.simulation.sensors.wear import JOINT_COUNTS, PEAK_LOADS, Wear, left_over, random_wear, varied
from focus_odometry.lab.simulation.surroundings import random_surroundings
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.recordings.episodes.episode import Episode

FIRST_SEED = 2_000_000
"""The benchmark's splits stay below this."""
EPISODES_PER_RUN = 3
"""Physics costs far more than sensing, so consecutive seeds sense one run."""
WALK_WEIGHTS = {"walk": 6} | {name: 1 for name, route in ROUTES.items() if not route.gradient}
del WALK_WEIGHTS["corridors_rested"]
MOTION_WEIGHTS = {"g1": WALK_WEIGHTS | {"dance": 2}, "t1": WALK_WEIGHTS}
DANCE_SECONDS = 12.0
SOFT_SOLE_SHARE, SOLE_CONTACT_TIMES = 0.35, (0.02, 0.04)
SHOVED_SHARE, SHOVES = 0.4, (0.02, 0.15)
STRETCHED_SHARE, LARGEST_STRETCH = 0.25, 1.6
WORN_SHARE = 0.55
AGEING_SHARE, AGEING_COMPLIANCE = 0.3, 0.7


def mixed_published(split: str, seed: int, seconds: float, holosoma: Path | None, rng: Generator) -> Episode:
    if split != "train":
        raise FocusError("The suite mixed_holosoma is for training only. Choose --split train.")
    robot, trace = _run(FIRST_SEED + seed // EPISODES_PER_RUN, seconds, holosoma)
    if rng.random() < STRETCHED_SHARE and trace.labels["motion"] != "dance":
        trace = stretch(trace, LARGEST_STRETCH ** rng.random())
    return sense_at_random(trace, rng, _wear(robot, rng) if rng.random() < WORN_SHARE else None)


@lru_cache(maxsize=1)
def _run(seed: int, seconds: float, holosoma: Path | None) -> tuple[str, Trace]:
    rng = np.random.default_rng([zlib.crc32(b"mixed_holosoma"), seed])
    while True:
        robot = str(rng.choice(list(MOTION_WEIGHTS)))
        weights = np.array(list(MOTION_WEIGHTS[robot].values()))
        motion, around = (
            str(rng.choice(list(MOTION_WEIGHTS[robot]), p=weights / weights.sum())),
            random_surroundings(rng),
        )
        if rng.random() < SOFT_SOLE_SHARE:
            around = replace(around, sole_contact_time=rng.uniform(*SOLE_CONTACT_TIMES))
        shove = rng.uniform(*SHOVES) if rng.random() < SHOVED_SHARE and motion != "dance" else 0.0
        length = min(seconds, DANCE_SECONDS) if motion == "dance" else seconds
        try:
            return robot, record_published(robot, motion, seed, length, holosoma, around, shove=shove)
        except RobotFellError:  # Some surroundings are too much for a policy.
            continue


def _wear(robot: str, rng: Generator) -> Wear:
    wear = varied(random_wear(PEAK_LOADS[robot], JOINT_COUNTS[robot], rng), rng)
    if rng.random() < AGEING_SHARE:
        return replace(wear, model="ageing", compliance=AGEING_COMPLIANCE * wear.compliance)
    return left_over(wear, rng)
