"""Which motions each suite records. Free of MuJoCo, so that the command line can list them."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from focus_odometry.lab.simulation.motions.clips import KINDS
from focus_odometry.lab.simulation.surroundings import Surroundings


@dataclass(frozen=True)
class Suite:
    kinds: tuple[str, ...]
    """Taken in turn, by seed."""
    frictions: tuple[float, float] = (0.6, 1.2)
    shove: float = 0.06
    """In m/s on each axis, about every six seconds."""
    robot: Literal["a3", "g1", "t1"] = "a3"
    """The G1 and the T1 come with their own controllers and floors."""
    hardware: Literal["typical", "poor", "warming", "worn", "springs"] = "typical"
    unrelated: bool = False
    """Its test split has the unrelated controller. The others stand in for it, with theirs in varied postures."""
    test_controllers: bool = False
    """Every split has the two controllers that make no training data, in turn."""
    surroundings: Surroundings = field(default_factory=Surroundings)
    troubles: tuple[str, ...] = ()
    """Of the sensors, by their names in `TROUBLES`."""
    walks_of: str | None = None
    """The suite whose walks it senses anew, so that a trouble's effect can be read off beside that suite."""


WALKS = ("walk", "walk", "walk", "heel_toe")
LONG_WALKS = ("travel", "travel_limping", "circle", "roam_pausing", "circle_limping", "travel_pausing")
SUITES = {
    "walking": Suite(WALKS),
    "unrelated": Suite(("walk",), unrelated=True),
    "other_controllers": Suite(("walk",), test_controllers=True),
    "poor_sensors": Suite(WALKS, hardware="poor"),
    "slipping": Suite(WALKS, frictions=(0.25, 0.25)),
    "dynamic": Suite(("run", "hop", "travelling_dance", "toe_drag")),
    "dynamic_in_place": Suite(("dance", "jump", "kick", "pivot", "one_leg", "sway"), shove=0.0),
    "terrain": Suite(("ramp", "stairs")),
    "standing": Suite(("stand",), shove=0.0),
    "g1_walk": Suite(("walk",), shove=0.0, robot="g1"),
    "g1_dance": Suite(("dance",), shove=0.0, robot="g1"),
    "t1_walk": Suite(("walk",), shove=0.0, robot="t1"),
    "long_a3": Suite(LONG_WALKS),
    "long_g1": Suite(LONG_WALKS, shove=0.0, robot="g1"),
    "long_t1": Suite(LONG_WALKS, shove=0.0, robot="t1"),
    "hour": Suite(("travel_pausing",), hardware="warming"),
    "ramp": Suite(("ramp_up", "ramp_across", "ramp_down")),
    "worn_a3": Suite(LONG_WALKS, hardware="worn"),
    "worn_g1": Suite(LONG_WALKS, shove=0.0, robot="g1", hardware="worn"),
    "worn_t1": Suite(LONG_WALKS, shove=0.0, robot="t1", hardware="worn"),
    "worn_springs": Suite(LONG_WALKS, hardware="springs"),
}

ROBOTS = ("a3", "g1", "t1")
_CORRIDORS = Suite(("corridors_rested", "corridors_mid_walk"), shove=0.0)
_WORN = Suite(("corridors",), shove=0.0, hardware="worn")
_MARCH = Suite(("marking_time",), shove=0.0)


def _sound(*troubles: str) -> Suite:
    return replace(_CORRIDORS, troubles=troubles, walks_of="corridors")


def _worn(*troubles: str) -> Suite:
    return replace(_WORN, troubles=troubles, walks_of="worn_corridors")


# Each is a suite on each of the `ROBOTS`, such as `tether_g1`.
SITUATIONS = {
    "tether": replace(_WORN, surroundings=Surroundings(tether=0.45)),
    "foam": replace(_WORN, surroundings=Surroundings(foam=0.02), troubles=("no_efforts",)),
    "soft_soles": replace(_WORN, hardware="typical", surroundings=Surroundings(sole_contact_time=0.05)),
    "payload": replace(_WORN, hardware="typical", surroundings=Surroundings(payload=0.2)),
    "marching": _MARCH,
    "shoved": replace(_MARCH, shove=0.25),
    "turning": Suite(("turning_on_the_spot",), shove=0.0),
    "lift": replace(_MARCH, surroundings=Surroundings(ride="lift")),
    "moving_floor": replace(_MARCH, surroundings=Surroundings(ride="walkway")),
    "worn_corridors": _WORN,
    "no_efforts": _worn("no_efforts"),
    "commanded_efforts": _worn("commanded_efforts"),
    "amperes": _worn("amperes", "friction"),
    "rattling": _worn("amperes", "friction", "backlash", "vibration", "short_losses"),
    "corridors": _CORRIDORS,
    "backlash": _sound("backlash"),
    "vibration": _sound("vibration", "aliasing"),
    "losses": _sound("losses"),
    "slow_samples": _sound("slow_samples"),
    "point_feet": _sound("point_feet"),
    "heading_drifts": _sound("heading_drifts"),
    "heading_wanders": _sound("heading_wanders"),
    "heading_swells": _sound("heading_swells"),
    "heading_settles": _sound("heading_settles"),
    "heading_sums_bias": _sound("heading_sums_gyro", "gyro_bias"),
    "heading_shares_scale": _sound("heading_shares_scale", "gyro_scale"),
    "no_heading": _sound("no_heading"),
    "large_gyro_bias": _sound("large_gyro_bias"),
}
# So are these, in which an operator takes the robot off its feet while its policy runs.
_STANDS_OR_WALKS = Suite(("corridors_rested", "corridors"), shove=0.0)
HANDLED = {
    "knocked_over": replace(_STANDS_OR_WALKS, surroundings=Surroundings(handling="fall")),
    "gantry_start": replace(_STANDS_OR_WALKS, surroundings=Surroundings(handling="gantry")),
    "lifted_in_mid_walk": Suite(("corridors",), shove=0.0, surroundings=Surroundings(handling="hoist")),
}
SUITES |= {
    f"{name}_{robot}": replace(suite, robot=robot, walks_of=suite.walks_of and f"{suite.walks_of}_{robot}")  # type: ignore[arg-type]
    for robot in ROBOTS
    for name, suite in (SITUATIONS | HANDLED).items()
}
# The situations in which a robot is off its feet, each with the motions that its legs are sent through meanwhile.
UNSUPPORTED = {
    "crane": ("stand",),
    "hanging": ("walk", "stamp"),
    "hanging_toes_down": ("walk", "stamp"),
    "swinging": ("stand",),
    "hoisted": ("stand",),
    "seated": ("stand",),
    "fallen": ("stand", "walk"),
    "lying": ("stand",),
}
SUITES |= {kind: Suite((kind,), shove=0.0) for kind in UNSUPPORTED}
# Each motion is a suite too. `ramp` is the benchmark's one plane, so the motion over ramps of many slopes is `ramps`.
MOTION_SUITES = {"ramps" if kind == "ramp" else kind: Suite((kind,), shove=0.0) for kind in KINDS}
SUITES |= MOTION_SUITES
A3_SUITES = tuple(name for name, suite in SUITES.items() if suite.robot == "a3")

# The suites for training: bodies of every size, the A3 Ultra alone, and Holosoma's G1 and T1.
MIXED, MIXED_A3, MIXED_PUBLISHED = "mixed", "mixed_a3", "mixed_holosoma"
MIXED_SHARES = {
    "walk": 26, "shuffle": 10, "march": 9, "stamp": 4, "skim": 5, "heel_toe": 7, "toe_drag": 4, "run": 6, "ramp": 4,
    "stairs": 5, "stand": 3, "sway": 4, "jump": 2.5, "hop": 3, "one_leg": 2, "kick": 2, "pivot": 3, "dance": 4.5,
    "travelling_dance": 4.5, "crane": 2, "hanging": 2.5, "hanging_toes_down": 1, "swinging": 1.5, "hoisted": 1.5,
    "seated": 2, "fallen": 2,
}  # fmt: skip
SUITE_NAMES = (MIXED, MIXED_A3, MIXED_PUBLISHED, *SUITES)


def kind_of(suite: str, split: str, seed: int) -> str:
    if suite in SUITES:
        kinds = SUITES[suite].kinds
        return kinds[seed % len(kinds)]
    rng, shares = np.random.default_rng([zlib.crc32(split.encode()), seed]), np.array(list(MIXED_SHARES.values()))
    return str(rng.choice(list(MIXED_SHARES), p=shares / shares.sum()))
