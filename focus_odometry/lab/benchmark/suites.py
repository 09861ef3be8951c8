"""What the benchmark runs, and on what."""

from dataclasses import dataclass
from typing import Literal

SPLITS = ("test", "validation")


@dataclass(frozen=True)
class Suite:
    title: str
    source: Literal["a3", "holosoma", "icub"]
    seconds: float | None = 60.0
    """None for a real recording, of which there is one."""
    episodes: int = 20
    group: Literal["long", "worn", "short"] = "short"
    ablations: bool = False
    shape: bool = False
    """Whether the amplitude and spectral ratios and the Fréchet distance are measured."""
    travels: bool = True
    """Whether there is a path that drift can be a share of."""
    climbs: bool = False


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
    "icub_walk": Suite("iCub walking", "icub", None, 1),
    "icub_sway": Suite("iCub swaying", "icub", None, 1, shape=True, travels=False),
}
TUNING_SUITES = ("walking", "slipping", "dynamic", "dynamic_in_place", "terrain", "standing")

# Each method that the benchmark knows, and its name in the tables.
FOCUS_METHODS = {
    "focus": "`focus`",
    "focus_no_orientation": "`focus`, no IMU orientation",
    "focus_no_efforts": "`focus`, no efforts",
    "focus_no_calibration": "`focus`, legs not calibrated",
    "focus_calibrated": "`focus`, after `calibrate`",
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


def applies(method: str, suite: Suite) -> bool:
    """Two networks know the A3 Ultra's joints alone, and the iCub reports neither torques nor an orientation."""
    if method in ABLATIONS:
        return suite.ablations
    if method in ("paper", "legolas"):
        return suite.source == "a3"
    if method == "focus_no_calibration":
        return suite.group == "short" and (suite.travels or suite.shape)
    if method in ("focus_no_efforts", "focus_calibrated"):
        return suite.group == "worn"
    if method == "focus_no_orientation":
        return suite.source != "icub" and suite.group != "worn"
    return suite.source != "icub" or method not in ("torque_threshold", "pronto")
