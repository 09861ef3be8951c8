"""What the methods are meant to reach, and whether the figures say that they do."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from focus_odometry.lab.benchmark.figures import FIGURES, ratio, started_at_rest, summary
from focus_odometry.lab.benchmark.score_files import Results, Scores
from focus_odometry.lab.benchmark.suites import BASELINES, SUITES, applies
from focus_odometry.lab.benchmark.tables import best_baseline, headline_figure
from focus_odometry.markdown import markdown_table

# The headline figure of `focus` in release 0.1.0, on the same test episodes: drift in %, or ATE in metres.
RELEASE_0_1_0 = {
    "walking": 0.03621,
    "slipping": 0.06517,
    "dynamic": 0.07138,
    "dynamic_in_place": 0.004872,
    "terrain": 0.07345,
    "standing": 0.000442,
    "g1_walk": 0.0631,
    "g1_dance": 0.0134,
    "t1_walk": 0.04857,
    "icub_walk": 0.005838,
    "icub_sway": 0.002005,
}
ALL = tuple(SUITES)
GOOD = tuple(
    name for name, suite in SUITES.items() if applies("focus_no_calibration", suite) and name != "poor_sensors"
)
TEN_MINUTES = ("long_a3", "long_g1", "long_t1")
LONG = tuple(name for name, suite in SUITES.items() if suite.group == "long")
WORN = tuple(name for name, suite in SUITES.items() if suite.group == "worn")
SIMULATED = tuple(name for name, suite in SUITES.items() if suite.seconds is not None)
MOVING = tuple(name for name in RELEASE_0_1_0 if name != "standing")
# Listed in full, a target's figures would not fit into a cell.
MOST_LISTED = 4

Methods = dict[str, list[Scores]]
Measure = Callable[[str, Methods], float | None]
"""From a suite's name and scores to a number in the target's unit, or None if something that it needs was not run."""


@dataclass(frozen=True)
class Target:
    text: str
    suites: Sequence[str]
    measure: Measure
    most: float = math.inf
    least: float = -math.inf
    decimals: int = 2

    def row(self, results: Results) -> list[str]:
        measured = {name: self.measure(name, results[name]) for name in self.suites if name in results}
        values = {name: value for name, value in measured.items() if value is not None}
        missed = {name: value for name, value in values.items() if not self.least <= value <= self.most}
        absent = [name for name in self.suites if name not in values]
        if not values:
            return [self.text, "-", "not measured"]
        verdict = "met"
        # A mean that leaves out a refused episode would flatter.
        if refused := [name for name in values if _has_refusal(results[name])]:
            verdict = f"**not met**: input was refused in {', '.join(refused)}"
            verdict += f"; missed by {self._listed(missed)}" if missed else ""
        elif missed:
            verdict = "**not met**" + f": {self._listed(missed)}" * (len(values) > 1)
        elif absent:
            verdict = f"not measured on {', '.join(absent)}"
        if len(values) > MOST_LISTED:
            low, high = (f"{pick(values.values()):.{self.decimals}f}" for pick in (min, max))
            return [self.text, f"{low} to {high} in {len(values)} suites", verdict]
        return [self.text, self._listed(values), verdict]

    def _listed(self, values: dict[str, float]) -> str:
        return ", ".join(f"{name} {value:.{self.decimals}f}" for name, value in values.items())


def _has_refusal(methods: Methods) -> bool:
    return any("ate" not in scores for episodes in methods.values() for scores in episodes)


def _figure(figure: str, method: str = "focus") -> Measure:
    def measure(_: str, methods: Methods) -> float | None:
        value = summary(methods.get(method, []), figure)
        return None if value is None else FIGURES[figure].factor * value

    return measure


def _over_best_baseline(figure: str, method: str = "focus") -> Measure:
    def measure(name: str, methods: Methods) -> float | None:
        best = best_baseline(methods, figure)
        if best is None or any(applies(other, SUITES[name]) and other not in methods for other in BASELINES):
            return None
        return ratio(_figure(figure, method)(name, methods), _figure(figure, best)(name, methods))

    return measure


def _over_release(name: str, methods: Methods) -> float | None:
    figure = headline_figure(name)
    return ratio(_figure(figure)(name, methods), FIGURES[figure].factor * RELEASE_0_1_0[name])


def _ate_ratio(method: str, other: str) -> Measure:
    return lambda name, methods: ratio(*(_figure("ate", each)(name, methods) for each in (method, other)))


def _beyond_report(_: str, methods: Methods) -> float | None:
    return summary(_heading_excesses(methods.get("focus", []), "reported_heading_error_degrees"), "excess")


def _beyond_gyro(_: str, methods: Methods) -> float | None:
    excesses = _heading_excesses(methods.get("focus_no_orientation", []), "gyro_heading_error_degrees")
    return max((scores["excess"] for scores in excesses), default=None)


def _heading_excesses(episodes: Iterable[Scores], other: str) -> list[Scores]:
    return [{"excess": scores["final_heading_error_degrees"] - scores[other]} for scores in episodes if other in scores]


def _unaided_heading_rate(_: str, methods: Methods) -> float | None:
    return summary(started_at_rest(methods.get("focus_no_orientation", [])), "heading_degrees_per_minute")


DRIFT, END_POINT = _figure("drift_percent"), _figure("end_point_error_percent")
CALIBRATED_DRIFT = _figure("drift_percent", "focus_calibrated")
LEG_SCALE_ERROR = _figure("leg_scale_error_percent", "focus_calibrated")
TARGETS = {
    "Long walks": [
        Target("Ten minutes on the A3: drift at most 0.06 %", ["long_a3"], DRIFT, 0.06, decimals=3),
        Target("Ten minutes on the G1 and the T1: drift at most 0.10 %", TEN_MINUTES[1:], DRIFT, 0.1, decimals=3),
        Target("Ten minutes: end-point error at most 0.3 % of the distance", TEN_MINUTES, END_POINT, 0.3),
        Target(
            "Ten minutes: drift over the best baseline's below 1", TEN_MINUTES, _over_best_baseline("drift_percent"), 1
        ),
        Target(
            "Ten minutes: end-point error over the best baseline's below 1",
            TEN_MINUTES,
            _over_best_baseline("end_point_error_percent"),
            1,
        ),
        Target("Heading error at most 0.5° more than that of the IMU's own report", LONG, _beyond_report, 0.5),
        Target("No orientation, from rest: heading error at most 1° a minute", LONG, _unaided_heading_rate, 1),
        Target(
            "No orientation, from rest: heading error beyond that of the gyro less its bias, at most 0° in any episode",
            LONG,
            _beyond_gyro,
            0,
        ),
        Target("A 5° ramp: largest height error at most 5 % of the climb", ["ramp"], _figure("largest_climb_share"), 5),
    ],
    "Worn robots, from a cold start": [
        Target("Drift at most 0.20 %", WORN, DRIFT, 0.2, decimals=3),
        Target("Drift over the best baseline's at most 1/3", WORN, _over_best_baseline("drift_percent"), 1 / 3),
        Target("Largest height error at most 10 cm", WORN, _figure("largest_height_error"), 10, decimals=1),
        Target("No efforts: drift at most 0.40 %", WORN, _figure("drift_percent", "focus_no_efforts"), 0.4, decimals=3),
        Target(
            "No efforts: drift over the best baseline's below 1",
            WORN,
            _over_best_baseline("drift_percent", "focus_no_efforts"),
            1,
        ),
    ],
    "Calibration": [
        Target("After `calibrate` on another walk: drift at most 0.12 %", WORN, CALIBRATED_DRIFT, 0.12, decimals=3),
        Target("Legs 2 % too long, after `calibrate` with a reference: scale within 0.2 %", WORN, LEG_SCALE_ERROR, 0.2),
        Target(
            "Good robots and the iCub: ATE over that without calibration at most 1.1",
            GOOD,
            _ate_ratio("focus", "focus_no_calibration"),
            1.1,
        ),
    ],
    "Every suite": [
        Target(
            "Position inside its 95 % bound at least 90 % of the time", ALL, _figure("position_coverage"), 100, 90, 1
        ),
        Target("Heading inside its 95 % bound at least 90 % of the time", ALL, _figure("heading_coverage"), 100, 90, 1),
        Target("The position's sigma at most 5 times its RMS error", ALL, _figure("position_sigma_ratio"), 5),
        Target("The heading's sigma at most 5 times its RMS error", ALL, _figure("heading_sigma_ratio"), 5),
        Target(
            "Linear twist inside its 95 % bound 90 to 99 % of the time",
            SIMULATED,
            _figure("linear_coverage"),
            99,
            90,
            1,
        ),
        Target(
            "Angular twist inside its 95 % bound 90 to 99 % of the time",
            SIMULATED,
            _figure("angular_coverage"),
            99,
            90,
            1,
        ),
        Target("No pose lost", ALL, _figure("lost_poses"), 0, decimals=0),
    ],
    "The short suites and the iCub": [
        Target(
            "Drift, or ATE on the spot, over that of release 0.1.0 at most 1.1", [*RELEASE_0_1_0], _over_release, 1.1
        ),
        Target("A3 walking: drift at most 0.10 %", ["walking"], DRIFT, 0.1, decimals=3),
        Target("A3 on friction 0.25: drift at most 0.20 %", ["slipping"], DRIFT, 0.2, decimals=3),
        Target("A3 dynamic motion: drift at most 0.15 %", ["dynamic"], DRIFT, 0.15, decimals=3),
        Target("G1 walking: drift at most 0.15 %", ["g1_walk"], DRIFT, 0.15, decimals=3),
        Target("G1 dancing and iCub walking: ATE at most 2 cm", ["g1_dance", "icub_walk"], _figure("ate"), 2),
        Target("In motion: ATE over the best baseline's below 1", MOVING, _over_best_baseline("ate"), 1),
        Target("A minute on the flat: final height error at most 5 cm", ["walking"], _figure("final_height_error"), 5),
        Target("Ramps and stairs: height error at most 5 % of the climb", ["terrain"], _figure("climb_share"), 5),
        Target("Five minutes of standing: at most 1 cm", ["standing"], _figure("final_position_error"), 1),
        Target("Five minutes of standing: at most 0.5°", ["standing"], _figure("final_heading_error_degrees"), 0.5),
        Target(
            "No orientation: ATE over that with one at most 1.5",
            [name for name in RELEASE_0_1_0 if name in SIMULATED],
            _ate_ratio("focus_no_orientation", "focus"),
            1.5,
        ),
    ],
    "`paper`, and the baselines": [
        Target(
            "Unrelated controller: ATE of `paper` over `torque_threshold`'s at most 0.6",
            ["unrelated"],
            _ate_ratio("paper", "torque_threshold"),
            0.6,
        ),
        Target(
            "Five minutes of standing: `paper` moves at most 2 cm",
            ["standing"],
            _figure("final_position_error", "paper"),
            2,
        ),
        *(
            Target(
                f"Long, worn and dynamic: ATE of `focus` over that {BASELINES[method]} below 1",
                [name for name in (*LONG, *WORN, "dynamic") if applies(method, SUITES[name])],
                _ate_ratio("focus", method),
                1,
            )
            for method in ("pronto", "coco", "legolas")
        ),
        Target(
            "Long, worn and dynamic: ATE of `focus` over the best baseline's below 1",
            [*LONG, *WORN, "dynamic"],
            _over_best_baseline("ate"),
            1,
        ),
    ],
}


def target_tables(results: Results) -> list[str]:
    return [
        markdown_table(title, ["target", "measured", "result"], [target.row(results) for target in targets])
        for title, targets in TARGETS.items()
    ]
