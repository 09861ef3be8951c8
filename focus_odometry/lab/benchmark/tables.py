"""The benchmark's results as Markdown tables."""

from collections.abc import Iterable, Sequence

from scipy.stats import wilcoxon

from focus_odometry.lab.benchmark.figures import FIGURES, MISSING, cell, pooled, ratio, started_at_rest, summary, worst
from focus_odometry.lab.benchmark.score_files import Results, Scores
from focus_odometry.lab.benchmark.suites import BASELINES, FOCUS_METHODS, SUITES, TITLES
from focus_odometry.lab.simulation.suites import HANDLED, ROBOTS, SITUATIONS, UNSUPPORTED
from focus_odometry.markdown import markdown_table

SHAPE_FIGURES = ("amplitude_ratio", "spectral_ratio", "frechet")
RELATIVE = "relative_error_percent"
TRAVEL_FIGURES = (RELATIVE, "drift_percent", "end_point_error_percent", "heading_error_degrees")
SIDE_BY_SIDE = (RELATIVE, "position_error", "heading_error_degrees", "largest_height_error")
COVERAGES = ("position_coverage", "height_coverage", "heading_coverage", "linear_coverage", "angular_coverage")
COVARIANCE_COLUMNS = {
    "linear_coverage": "linear twist, %",
    "angular_coverage": "angular twist, %",
    "position_coverage": "position, %",
    "height_coverage": "height, %",
    "heading_coverage": "heading, %",
    "position_sigma_ratio": "position: sigma over RMS error",
    "heading_sigma_ratio": "heading: sigma over RMS error",
    "velocity_error": FIGURES["velocity_error"].heading,
}
FURTHER_FIGURES = (
    ("walking", "drift_percent"),
    ("icub_walk", "ate"),
    ("walking", "final_height_error"),
    ("worn_a3", "largest_height_error"),
    ("ramp", "largest_climb_share"),
    ("terrain", "climb_share"),
    ("standing", "final_position_error"),
    ("standing", "final_heading_error_degrees"),
)


def joined(sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, sections))


def p_value(first: Sequence[Scores], second: Sequence[Scores]) -> float | None:
    """Wilcoxon's two-sided signed-rank test on the paired ATEs."""
    pairs = (pair for pair in zip(first, second, strict=False) if all("ate" in scores for scores in pair))
    differences = [one["ate"] - other["ate"] for one, other in pairs]
    return float(wilcoxon(differences).pvalue) if len(differences) > 1 and any(differences) else None


def headline_figure(name: str) -> str:
    return "length_error_percent" if SUITES[name].stamps_are_nominal else RELATIVE if SUITES[name].travels else "ate"


def best_baseline(methods: dict[str, list[Scores]], figure: str) -> str | None:
    values = {method: value for method in BASELINES if (value := summary(methods.get(method, []), figure)) is not None}
    return min(values, key=lambda method: abs(values[method]), default=None)


def headline(results: Results, with_baseline: bool = True) -> str:
    """`focus`, one row for each suite that travels. The best of the baselines may stand beside it."""
    rows = []
    for name, methods in walks_of(results).items():
        if SUITES[name].travels and "focus" in methods:
            focus, figure = methods["focus"], headline_figure(name)
            best = best_baseline(methods, figure)
            baseline = f"{cell(methods[best], figure)} ({TITLES[best]})" if best else MISSING
            title = SUITES[name].title + " (**real**)" * (_data_kind(name) == "real")
            figures = (cell(focus, each) for each in (figure, *TRAVEL_FIGURES[1:]))
            rows.append([title, f"{summary(focus, 'path_length') or 0:.1f}", *figures, *[baseline] * with_baseline])
    header = ["suite", "distance, m", *(FIGURES[each].heading for each in TRAVEL_FIGURES)]
    header += ["best baseline's relative error, %"] * with_baseline
    return markdown_table("`focus` with default settings", header, rows)


def comparisons(results: Results) -> list[str]:
    return [
        _situations(results),
        _means(walks_of(results)),
        _headings(results),
        _without(results, "focus_no_orientation", "the IMU's orientation"),
        _without(results, "focus_no_efforts", "efforts"),
        _covariance(walks_of(results)),
        _paper_cut(results),
    ]


def suite_tables(results: Results) -> list[str]:
    return [_suite(name, methods) for name, methods in walks_of(results).items()]


def walks_of(results: Results) -> Results:
    """The suites that every method runs on."""
    return {name: ran for name, ran in results.items() if SUITES[name].group not in ("situation", "unsupported")}


def coverages(episodes: Sequence[Scores]) -> str:
    shares = (summary(episodes, figure) for figure in COVERAGES)
    return " ".join(MISSING if share is None else f"{share:.0f}" for share in shares)


def _situations(results: Results) -> str:
    groups = {name: [f"{name}_{robot}" for robot in ROBOTS] for name in SITUATIONS | HANDLED}
    groups |= {name: [name] for name in UNSUPPORTED}
    rows = []
    for name, suites in groups.items():
        if focus := (methods := pooled(results, suites)).get("focus"):
            both = (
                " / ".join(cell(each, figure) for each in (focus, methods.get("lowest_foot", [])))
                for figure in SIDE_BY_SIDE
            )
            rows.append([name, *both, FIGURES[RELATIVE].shown(worst(focus, RELATIVE)), coverages(focus)])
    header = ["situation", *(FIGURES[figure].heading for figure in SIDE_BY_SIDE), "worst relative error, %"]
    header.append("coverage of position, height, heading, linear and angular twist, %")
    return markdown_table("Situations, over all robots: `focus` / `lowest_foot`", header, rows)


def _means(results: Results) -> str:
    methods = [method for method in FOCUS_METHODS | BASELINES if any(method in ran for ran in results.values())]
    lines = [(name, headline_figure(name)) for name in results]
    lines += [line for line in FURTHER_FIGURES if line[0] in results]
    rows = [
        [SUITES[name].title, _data_kind(name), FIGURES[figure].heading]
        + [cell(results[name].get(method, []), figure) for method in methods]
        for name, figure in lines
    ]
    return markdown_table("Means over episodes", ["suite", "data", "figure", *map(TITLES.__getitem__, methods)], rows)


def _headings(results: Results) -> str:
    rows, final = [], "final_heading_error_degrees"
    for name, methods in results.items():
        focus, unaided = methods.get("focus", []), started_at_rest(methods.get("focus_no_orientation", []))
        if SUITES[name].group in ("long", "worn") and focus:
            with_report = [cell(focus, figure) for figure in (final, "reported_heading_error_degrees")]
            rows.append([name, *with_report, cell(unaided, final), cell(unaided, "gyro_heading_error_degrees")])
    header = ["suite", "`focus`", "the IMU's own report", "from rest: `focus`, no IMU orientation"]
    return markdown_table("Final heading error, °", [*header, "from rest: the gyro less its bias at rest"], rows)


def _without(results: Results, method: str, withheld: str) -> str:
    rows = [
        [name, *_against(methods, "focus", method, as_cut=False)]
        for name, methods in results.items()
        if {"focus", method} <= methods.keys()
    ]
    header = ["suite", "ATE with, cm", "ATE without, cm", "ratio", "p"]
    return markdown_table(f"`focus` with and without {withheld}", header, rows)


def _paper_cut(results: Results) -> str:
    rows = [
        [name, *_against(methods, "torque_threshold", "paper", as_cut=True)]
        for name, methods in results.items()
        if {"paper", "torque_threshold"} <= methods.keys()
    ]
    header = ["suite", "`torque_threshold` ATE, cm", "`paper` ATE, cm", "cut, %", "p"]
    return markdown_table("`paper` against `torque_threshold`", header, rows)


def _against(methods: dict[str, list[Scores]], base: str, other: str, as_cut: bool) -> list[str]:
    share = ratio(summary(methods[other], "ate"), summary(methods[base], "ate"))
    change = MISSING if share is None else f"{100.0 * (1.0 - share):.1f}" if as_cut else f"{share:.2f}"
    return [cell(methods[base], "ate"), cell(methods[other], "ate"), change, _p_cell(methods[base], methods[other])]


def _covariance(results: Results) -> str:
    rows = [
        [name, TITLES[method], *(cell(episodes, figure) for figure in COVARIANCE_COLUMNS)]
        for name, methods in results.items()
        for method, episodes in methods.items()
        if summary(episodes, "position_coverage") is not None
    ]
    header = ["suite", "method", *COVARIANCE_COLUMNS.values()]
    return markdown_table("Errors inside the covariance's 95 % bound, and its size", header, rows)


def _suite(name: str, methods: dict[str, list[Scores]]) -> str:
    suite, episodes = SUITES[name], next(iter(methods.values()))
    figures = ["ate", *(TRAVEL_FIGURES if suite.travels else TRAVEL_FIGURES[-1:]), "final_height_error"]
    figures += [*SHAPE_FIGURES * suite.shape, "lost_poses"]
    tested = [method for method in ("focus", "paper") if method in methods and len(episodes) > 1]
    rows = [
        [
            TITLES[method],
            *(cell(scores, figure) for figure in figures),
            FIGURES["ate"].shown(worst(scores, "ate")),
            *(_p_cell(scores, methods[other]) for other in tested),
        ]
        for method, scores in methods.items()
    ]
    header = ["method", *(FIGURES[figure].heading for figure in figures), "worst ATE, cm"]
    header += [f"p against {TITLES[other]}" for other in tested]
    title = f"{name}: {len(episodes)} {_data_kind(name)}, mean path {summary(episodes, 'path_length') or 0:.1f} m"
    return markdown_table(title + f", mean climb {summary(episodes, 'climb') or 0:.2f} m" * suite.climbs, header, rows)


def _data_kind(name: str) -> str:
    return "real" if SUITES[name].seconds is None else "simulated"


def _p_cell(first: Sequence[Scores], second: Sequence[Scores]) -> str:
    p = p_value(first, second)
    return MISSING if p is None else f"{p:.2g}"
