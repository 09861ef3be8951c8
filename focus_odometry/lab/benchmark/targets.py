"""What the methods are meant to reach, and whether the figures say that they do."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from focus_odometry.lab.benchmark.figures import FIGURES, pooled, ratio, summary, worst
from focus_odometry.lab.benchmark.score_files import Results, Scores
from focus_odometry.lab.benchmark.suites import SUITES, applies
from focus_odometry.lab.benchmark.tables import RELATIVE
from focus_odometry.lab.simulation.motions.routes import LONG_REST
from focus_odometry.markdown import markdown_table

# The ATE of `focus` in release 0.1.0, in metres.
RELEASE_0_1_0 = {"icub_walk": 0.005838, "icub_sway": 0.002005}
ALL = tuple(SUITES)
LONG, WORN, SITUATIONS = (
    tuple(name for name, suite in SUITES.items() if suite.group == group) for group in ("long", "worn", "situation")
)
OFF_ITS_FEET = tuple(name for name, suite in SUITES.items() if suite.group == "unsupported")
ALL_SITUATIONS = "all situations"
ALL_SOUND = "all sound suites"
SOUND = (*LONG, "ramp", "walking", "unrelated", "slipping", "dynamic", "terrain", "g1_walk", "t1_walk")
SIMULATED = tuple(name for name, suite in SUITES.items() if suite.seconds is not None)
TRAVELLING = tuple(name for name, suite in SUITES.items() if suite.travels and not suite.stamps_are_nominal)
TIMED = tuple(name for name, suite in SUITES.items() if not suite.stamps_are_nominal)
REPORTING = tuple(name for name in SIMULATED if not name.startswith("no_heading"))
HEADINGS = tuple(name for name in SITUATIONS if "heading" in name or name.startswith("corridors"))
FIRST = "first_relative_error_percent"
LEARNED = ("paper", "coco", "legolas")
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

    def row(self, results: Results, met: str = "met") -> list[str]:
        measured = {name: self.measure(name, results[name]) for name in self.suites if name in results}
        values = {name: value for name, value in measured.items() if value is not None}
        missed = {name: value for name, value in values.items() if not self.least <= value <= self.most}
        absent = [name for name in self.suites if name not in values]
        if not values:
            return [self.text, "-", "not measured"]
        verdict = met
        # A mean that leaves out a refused episode would flatter.
        if refused := [name for name in values if _has_refusal(results[name])]:
            verdict = f"**not met**: input was refused in {', '.join(refused)}"
            verdict += f"; missed by {self._listed(missed)}" if missed else ""
        elif missed:
            verdict = "**not met**" + f": {self._listed(missed)}" * (len(values) > 1)
        elif absent:
            verdict = f"not measured on {', '.join(absent) if len(absent) <= MOST_LISTED else f'{len(absent)} suites'}"
        if len(values) > MOST_LISTED:
            low, high = (f"{pick(values.values()):.{self.decimals}f}" for pick in (min, max))
            return [self.text, f"{low} to {high} in {len(values)} suites", verdict]
        return [self.text, self._listed(values), verdict]

    def _listed(self, values: dict[str, float]) -> str:
        return ", ".join(f"{name} {value:.{self.decimals}f}" for name, value in values.items())


def _has_refusal(methods: Methods) -> bool:
    return any("path_length" not in scores for episodes in methods.values() for scores in episodes)


def _figure(figure: str, method: str = "focus") -> Measure:
    def measure(_: str, methods: Methods) -> float | None:
        value = summary(methods.get(method, []), figure)
        return None if value is None else FIGURES[figure].factor * value

    return measure


def _worst(figure: str) -> Measure:
    return lambda _, methods: worst(methods.get("focus", []), figure)


def _ratio(figure: str, method: str, other: str) -> Measure:
    return lambda name, methods: ratio(*(_figure(figure, each)(name, methods) for each in (method, other)))


def _over_learned(name: str, methods: Methods) -> float | None:
    ratios = [_ratio(RELATIVE, "focus", other)(name, methods) for other in LEARNED if applies(other, SUITES[name])]
    return None if None in ratios else max(filter(None, ratios))


def _over_release(name: str, methods: Methods) -> float | None:
    return ratio(summary(methods.get("focus", []), "ate"), RELEASE_0_1_0[name])


def _beyond_report(_: str, methods: Methods) -> float | None:
    reporting = (scores for scores in methods.get("focus", []) if "reported_heading_rms_degrees" in scores)
    return max(
        (each["heading_error_degrees"] - each["reported_heading_rms_degrees"] for each in reporting), default=None
    )


def _after_a_rest(_: str, methods: Methods) -> float | None:
    rested = [scores for scores in methods.get("focus", []) if scores.get("rest_seconds", 0) >= LONG_REST]
    return worst(rested, "largest_heading_error_degrees")


def _covered(part: str, suites: Sequence[str]) -> Target:
    figure = f"{part.split()[0].lower()}_coverage"
    return Target(f"{part} inside its 95 % bound at least 85 % of the time", suites, _figure(figure), 100, 85, 0)


def _heading_beyond_the_imus(_: str, methods: Methods) -> float | None:
    """In the worst episode, by how many degrees the last heading is further off than the reported one."""
    ours, reported = "final_heading_error_degrees", "reported_heading_error_degrees"
    return max((each[ours] - each[reported] for each in methods.get("focus", []) if reported in each), default=None)


TARGETS = {
    "Never lost": [
        Target("No episode that travels has a relative error over 15 %", TRAVELLING, _worst(RELATIVE), 15),
        Target(
            "Relative error over `lowest_foot`'s at most 1/3",
            [ALL_SITUATIONS],
            _ratio(RELATIVE, "focus", "lowest_foot"),
            1 / 3,
        ),
        Target("No pose lost", ALL, _figure("lost_poses"), 0, decimals=0),
        Target("Off its feet, the heading ends within 3° of the IMU's", OFF_ITS_FEET, _heading_beyond_the_imus, 3),
    ],
    "Honest": [
        *(_covered(part, TIMED) for part in ("Position", "Height", "Heading")),
        *(_covered(part, SIMULATED) for part in ("Linear twist", "Angular twist")),
        Target(
            "On sound robots, the position's sigma at most 4 times its RMS error",
            SOUND,
            _figure("position_sigma_ratio"),
            4,
        ),
        Target("On worn robots, at most 5 times", WORN, _figure("position_sigma_ratio"), 5),
        Target("The heading's sigma at most 5 times its RMS error", (*SOUND, *WORN), _figure("heading_sigma_ratio"), 5),
    ],
    "Trust": [
        Target(
            "WARN for at least 80 % of the time in which the relative error is over 5 %",
            [ALL_SITUATIONS],
            _figure("warned_share"),
            100,
            80,
            0,
        ),
        Target(
            "WARN for at most 5 % of the time on sound robots", [ALL_SOUND], _figure("warned_percent"), 5, decimals=1
        ),
    ],
    "Heading": [
        Target("RMS error in any episode at most 1° more than that of the IMU's report", REPORTING, _beyond_report, 1),
        Target("After 20 s of rest: within 3° for two minutes of corridors", HEADINGS, _after_a_rest, 3),
    ],
    "Real recordings": [
        Target("The Go1's path within 8 % of its length", ["go1_trot"], _worst("length_error_percent"), 8, decimals=1),
        Target("The iCub's ATE over that of release 0.1.0 at most 1", [*RELEASE_0_1_0], _over_release, 1),
    ],
    "Worn robots, from a cold start": [
        Target("With efforts: relative error at most 1.2 %", WORN, _figure(RELATIVE), 1.2),
        Target("Without efforts: relative error at most 2 %", WORN, _figure(RELATIVE, "focus_no_efforts"), 2),
        Target("Largest height error at most 10 cm", WORN, _figure("largest_height_error"), 10, decimals=1),
    ],
    "Worn robots, after another walk": [
        Target(
            "A second launch: relative error over the first 10 m at most half of a cold start's",
            WORN,
            _ratio(FIRST, "focus_remembered", "focus"),
            0.5,
        ),
        Target("The same without efforts", WORN, _ratio(FIRST, "focus_remembered_no_efforts", "focus_no_efforts"), 0.5),
        Target(
            "After `calibrate`: relative error below a cold start's",
            WORN,
            _ratio(RELATIVE, "focus_calibrated", "focus"),
            1,
        ),
    ],
    "Sound robots": [
        Target("Relative error at most 0.6 %", SOUND, _figure(RELATIVE), 0.6),
        Target("Relative error over the best learned baseline's at most 1", SOUND, _over_learned, 1),
        Target("A minute on the flat: final height error at most 5 cm", ["walking"], _figure("final_height_error"), 5),
        Target("A 5° ramp: largest height error at most 5 % of the climb", ["ramp"], _figure("largest_climb_share"), 5),
        Target("Ramps and stairs: height error at most 5 % of the climb", ["terrain"], _figure("climb_share"), 5),
        Target("Five minutes of standing: at most 1 cm", ["standing"], _figure("final_position_error"), 1),
        Target("Five minutes of standing: at most 0.5°", ["standing"], _figure("final_heading_error_degrees"), 0.5),
    ],
    "`paper`": [
        Target(
            "Unrelated controller: ATE of `paper` over `torque_threshold`'s at most 0.6",
            ["unrelated"],
            _ratio("ate", "paper", "torque_threshold"),
            0.6,
        ),
        Target(
            "Five minutes of standing: `paper` moves at most 2 cm",
            ["standing"],
            _figure("final_position_error", "paper"),
            2,
        ),
    ],
}


def target_tables(results: Results, met: str = "met") -> list[str]:
    for title, names in ((ALL_SITUATIONS, SITUATIONS), (ALL_SOUND, SOUND)):
        if all(name in results for name in names):
            results = results | {title: pooled(results, names)}
    return [
        markdown_table(title, ["target", "measured", "result"], [target.row(results, met) for target in targets])
        for title, targets in TARGETS.items()
    ]
