"""What the benchmark runs, and on what."""

from dataclasses import dataclass, replace
from typing import Literal

from focus_odometry.lab.simulation import suites as simulated

SPLITS = ("test", "validation")


@dataclass(frozen=True)
class Suite:
    title: str
    source: Literal["a3", "holosoma", "real"]
    seconds: float | None = 60.0
    """None for real recordings."""
    episodes: int = 20
    group: Literal["long", "worn", "short", "situation", "unsupported"] = "short"
    ablations: bool = False
    shape: bool = False
    """Whether the amplitude and spectral ratios and the Fréchet distance are measured."""
    travels: bool = True
    """Whether there is a path that drift can be a share of."""
    climbs: bool = False
    stamps_are_nominal: bool = False
    """Of the reference. Then only the path's length and its height can be compared."""


# In the order of the tables: the long walks lead, each with its worn twin.
SUITES = {
    "long_a3": Suite("A3, ten minutes", "a3", 600.0, 6, "long"),
    "worn_a3": Suite("Worn A3, three minutes", "a3", 180.0, 6, "worn"),
    "worn_springs": Suite("Worn A3 with real springs, three minutes", "a3", 180.0, 6, "worn"),
    "long_g1": Suite("Unitree G1, ten minutes", "holosoma", 600.0, 6, "long"),
    "worn_g1": Suite("Worn G1, three minutes", "holosoma", 180.0, 6, "worn"),
    "long_t1": Suite("Booster T1, ten minutes", "holosoma", 600.0, 6, "long"),
    "worn_t1": Suite("Worn T1, three minutes", "holosoma", 180.0, 6, "worn"),
    "hour": Suite("A3, one hour, gyro warming up", "a3", 3600.0, 1, "long"),
    "ramp": Suite("A3 on a 5° ramp", "a3", 120.0, 6, climbs=True),
    "walking": Suite("A3 walking", "a3", ablations=True),
    "poor_sensors": Suite("A3 walking, poor sensors", "a3"),
    "unrelated": Suite("A3 under an unrelated controller", "a3"),
    "slipping": Suite("A3 on friction 0.25", "a3", ablations=True),
    "dynamic": Suite("A3 travelling dynamic motion", "a3", ablations=True, shape=True),
    "dynamic_in_place": Suite("A3 dynamic motion on the spot", "a3", shape=True, travels=False),
    "terrain": Suite("A3 on ramps and stairs", "a3", climbs=True),
    "standing": Suite("A3 standing", "a3", 300.0, travels=False),
    "g1_walk": Suite("Unitree G1 walking", "holosoma"),
    "g1_dance": Suite("Unitree G1 dancing", "holosoma", 20.0, shape=True, travels=False),
    "t1_walk": Suite("Booster T1 walking", "holosoma"),
    "icub_walk": Suite("iCub walking", "real", None, 1),
    "icub_sway": Suite("iCub swaying", "real", None, 1, shape=True, travels=False),
    "go1_trot": Suite("Unitree Go1 trotting, front legs", "real", None, 1, stamps_are_nominal=True),
    "scaler_front": Suite("SCALER trotting and slipping, front legs", "real", None, 3),
    "scaler_rear": Suite("SCALER trotting and slipping, rear legs", "real", None, 3),
}
ON_THE_SPOT = ("marching", "shoved", "turning", "lift", "moving_floor")


def _situation(name: str, robot: str) -> Suite:
    # A walk with a long rest has two minutes of corridors after it. The A3's controllers soon fall on foam.
    walk = (simulated.SITUATIONS | simulated.HANDLED)[name].walks_of or name
    seconds = {"corridors": 140.0, "worn_corridors": 120.0, "marching": 120.0, "foam": 40.0}.get(walk, 60.0)
    title, travels = f"{robot.upper()}, {name.replace('_', ' ')}", name not in ON_THE_SPOT
    return Suite(title, "a3" if robot == "a3" else "holosoma", seconds, 2, "situation", travels=travels)


SUITES |= {f"{name}_{robot}": _situation(name, robot) for name in simulated.SITUATIONS for robot in simulated.ROBOTS}
SUITES |= {
    name: Suite(f"A3, {name.replace('_', ' ')}", "a3", 25.0, 6, "unsupported", travels=False)
    for name in simulated.UNSUPPORTED
}
SUITES |= {
    f"{name}_{robot}": replace(_situation(name, robot), seconds=40.0, episodes=4, group="unsupported", travels=False)
    for name in simulated.HANDLED
    for robot in simulated.ROBOTS
}
TUNING_SUITES = ("walking", "slipping", "dynamic", "dynamic_in_place", "terrain", "standing")

# Each method that the benchmark knows, and its name in the tables.
FOCUS_METHODS = {
    "focus": "`focus`",
    "focus_no_orientation": "`focus`, no IMU orientation",
    "focus_no_efforts": "`focus`, no efforts",
    "focus_calibrated": "`focus`, after `calibrate`",
    "focus_remembered": "`focus`, second launch",
    "focus_remembered_no_efforts": "`focus`, second launch, no efforts",
}
BASELINES = {
    "paper": "`paper`",
    "torque_threshold": "`torque_threshold`",
    "lowest_foot": "`lowest_foot`",
    "gtsam": "GTSAM invariant EKF",
    "pronto": "after Pronto",
    "coco": "after CoCo-InEKF",
    "legolas": "after Legolas",
}
ABLATIONS = {
    "binary_contact": "`paper`, learned binary contact",
    "cut_weights": "`paper`, weights cut at 0.5",
    "covariance_only": "`paper`, covariance only",
    "true_weights": "`paper`, weights from ground truth",
}
METHODS = FOCUS_METHODS | BASELINES | ABLATIONS
# The scores that earlier releases saved may also hold this.
TITLES = METHODS | {"focus_no_calibration": "`focus`, legs not calibrated"}


def applies(method: str, suite: Suite) -> bool:
    """Two networks know the A3 Ultra's joints alone, and the real robots report no torques and no orientation."""
    if suite.group in ("situation", "unsupported"):
        return method in ("focus", "lowest_foot")
    if method in ABLATIONS:
        return suite.ablations
    if method in ("paper", "legolas"):
        return suite.source == "a3"
    if method in ("focus_no_efforts", "focus_calibrated", "focus_remembered", "focus_remembered_no_efforts"):
        return suite.group == "worn"
    if method == "focus_no_orientation":
        return suite.group == "long"
    return suite.source != "real" or method not in ("torque_threshold", "pronto")
