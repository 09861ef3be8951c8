"""What the benchmark runs on."""

from dataclasses import dataclass
from typing import Literal

EPISODE_COUNT = 20
SPLITS = ("test", "validation")


@dataclass(frozen=True)
class Suite:
    title: str
    source: Literal["a3", "holosoma", "icub"]
    seconds: float | None = 60.0
    """None for a real recording, of which there is one."""
    ablations: bool = False
    shape: bool = False
    """Whether the amplitude and spectral ratios and the Fréchet distance are measured."""
    travels: bool = True
    """Whether there is a path that drift can be a share of."""


SUITES = {
    "walking": Suite("A3 walking", "a3", ablations=True),
    "slipping": Suite("A3 on friction 0.25", "a3", ablations=True),
    "dynamic": Suite("A3 travelling dynamic motion", "a3", ablations=True, shape=True),
    "dynamic_in_place": Suite("A3 dynamic motion on the spot", "a3", shape=True, travels=False),
    "terrain": Suite("A3 on ramps and stairs", "a3"),
    "standing": Suite("A3 standing", "a3", 300.0, travels=False),
    "g1_walk": Suite("Unitree G1 walking", "holosoma"),
    "g1_dance": Suite("Unitree G1 dancing", "holosoma", 20.0, shape=True, travels=False),
    "t1_walk": Suite("Booster T1 walking", "holosoma"),
    "icub_walk": Suite("iCub walking", "icub", None),
    "icub_sway": Suite("iCub swaying", "icub", None, shape=True, travels=False),
}
A3_SUITES = tuple(name for name, suite in SUITES.items() if suite.source == "a3")

# Each method that the benchmark knows, and its name in the tables.
MAIN_METHODS = {
    "focus": "`focus`",
    "focus_no_orientation": "`focus`, no IMU orientation",
    "paper": "`paper`",
    "torque_threshold": "`torque_threshold`",
    "lowest_foot": "`lowest_foot`",
    "gtsam": "GTSAM invariant EKF",
}
ABLATIONS = {
    "binary_contact": "`paper`, learned binary contact",
    "cut_weights": "`paper`, weights cut at 0.5",
    "covariance_only": "`paper`, covariance only",
    "true_weights": "`paper`, weights from ground truth",
}
METHODS = MAIN_METHODS | ABLATIONS


def applies(method: str, suite: Suite) -> bool:
    """The paper's network knows the A3 Ultra alone, and the iCub reports neither torques nor an orientation."""
    if method in ABLATIONS:
        return suite.ablations
    if method == "paper":
        return suite.source == "a3"
    return suite.source != "icub" or method not in ("torque_threshold", "focus_no_orientation")
