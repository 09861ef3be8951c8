"""Which motions each suite records. Free of MuJoCo, so that the command line can list them."""

import zlib
from dataclasses import dataclass

import numpy as np

from focus_odometry.simulation.motions.clips import KINDS


@dataclass(frozen=True)
class Suite:
    kinds: tuple[str, ...]
    """Taken in turn, by seed."""
    frictions: tuple[float, float] = (0.6, 1.2)
    shove: float = 0.06
    """In m/s on each axis, about every six seconds."""


WALKS = ("walk", "walk", "walk", "heel_toe")
A3_SUITES = {
    "walking": Suite(WALKS),
    "slipping": Suite(WALKS, frictions=(0.25, 0.25)),
    "dynamic": Suite(("run", "hop", "travelling_dance", "toe_drag")),
    "dynamic_in_place": Suite(("dance", "jump", "kick", "pivot", "one_leg", "sway"), shove=0.0),
    "terrain": Suite(("ramp", "stairs")),
    "standing": Suite(("stand",), shove=0.0),
} | {kind: Suite((kind,), shove=0.0) for kind in KINDS}

MIXED = "mixed"
CRANE = "crane"
MIXED_SHARES = {
    "walk": 26, "shuffle": 9, "stamp": 4, "skim": 5, "heel_toe": 7, "toe_drag": 4, "run": 6, "ramp": 4, "stairs": 5,
    "stand": 3, "sway": 4, "jump": 2.5, "hop": 3, "one_leg": 2, "kick": 2, "pivot": 3, "dance": 4.5,
    "travelling_dance": 4.5, CRANE: 3,
}  # fmt: skip
SUITE_NAMES = (MIXED, *A3_SUITES)


def kind_of(suite: str, split: str, seed: int) -> str:
    if suite != MIXED:
        kinds = A3_SUITES[suite].kinds
        return kinds[seed % len(kinds)]
    rng, shares = np.random.default_rng([zlib.crc32(split.encode()), seed]), np.array(list(MIXED_SHARES.values()))
    return str(rng.choice(list(MIXED_SHARES), p=shares / shares.sum()))
