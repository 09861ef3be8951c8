"""The benchmark's results as Markdown."""

from collections.abc import Sequence
from statistics import fmean

from scipy.stats import wilcoxon

from focus_odometry.evaluation.benchmark.scores import Scores
from focus_odometry.evaluation.benchmark.suites import MAIN_METHODS, METHODS, SUITES
from focus_odometry.markdown import markdown_table

# Suite, then method, then one entry for each episode.
Results = dict[str, dict[str, list[Scores]]]

MISSING = "-"
# Each figure's heading, and the factor and format that show it in the heading's unit.
FIGURES = {
    "ate": ("ATE, cm", 100.0, ".2f"),
    "drift_percent": ("drift, %", 1.0, ".3f"),
    "final_position_error": ("final position error, cm", 100.0, ".2f"),
    "final_heading_error_degrees": ("final heading error, °", 1.0, ".2f"),
    "final_height_error": ("final height error, cm", 100.0, ".1f"),
    "climb_share": ("height error, % of the climb", 100.0, ".1f"),
    "amplitude_ratio": ("amplitude ratio", 1.0, ".3f"),
    "spectral_ratio": ("spectral ratio", 1.0, ".3f"),
    "frechet": ("Fréchet, cm", 100.0, ".2f"),
    "velocity_error": ("RMS velocity error, cm/s", 100.0, ".2f"),
    "linear_coverage": ("linear twist", 1.0, ".1f"),
    "angular_coverage": ("angular twist", 1.0, ".1f"),
    "position_coverage": ("position", 1.0, ".1f"),
    "height_coverage": ("height", 1.0, ".1f"),
    "heading_coverage": ("heading", 1.0, ".1f"),
}
SHAPE_FIGURES = ("amplitude_ratio", "spectral_ratio", "frechet")
COVERAGE_FIGURES = ("linear_coverage", "angular_coverage", "position_coverage", "height_coverage", "heading_coverage")
FURTHER_HEADLINES = (
    ("walking", "final_height_error"),
    ("terrain", "climb_share"),
    ("standing", "final_position_error"),
    ("standing", "final_heading_error_degrees"),
)
# The headline's last rows, which give a range over the suites: each one's heading and format.
SPANS = {
    "orientation_ratio": ("ATE over that with an orientation", ".2f"),
    "linear_coverage": ("linear twist inside its 95 % bound, %", ".1f"),
    "angular_coverage": ("angular twist inside its 95 % bound, %", ".1f"),
}


def render(results: Results) -> str:
    sections = [_headline(results), _orientation(results), _coverage(results), _paper_cut(results)]
    sections += [_suite(name, methods) for name, methods in results.items()]
    return "\n\n".join(filter(None, sections))


def mean(episodes: Sequence[Scores], figure: str) -> float | None:
    """Over the episodes that define the figure."""
    if figure == "climb_share":
        return _ratio(mean(episodes, "climb_error"), mean(episodes, "climb"))
    values = [scores[figure] for scores in episodes if figure in scores]
    return fmean(values) if values else None


def p_value(first: Sequence[Scores], second: Sequence[Scores]) -> float | None:
    """Wilcoxon's two-sided signed-rank test on the paired ATEs."""
    differences = [one["ate"] - other["ate"] for one, other in zip(first, second, strict=False)]
    return float(wilcoxon(differences).pvalue) if len(differences) > 1 and any(differences) else None


def _headline(results: Results) -> str:
    methods = [method for method in MAIN_METHODS if any(method in ran for ran in results.values())]
    lines = [(name, "drift_percent" if _headline_is_drift(name) else "ate") for name in results]
    lines += [line for line in FURTHER_HEADLINES if line[0] in results]
    rows = [
        [SUITES[name].title, _data_kind(name), FIGURES[figure][0]]
        + [_cell(results[name].get(method, []), figure) for method in methods]
        for name, figure in lines
    ]
    simulated = [ran for name, ran in results.items() if _data_kind(name) == "simulated"]
    for figure, (heading, layout) in SPANS.items():
        cells = [_span([_spanned(ran, method, figure) for ran in simulated], layout) for method in methods]
        if any(cell != MISSING for cell in cells):
            rows.append(["Least to most over the suites", "simulated", heading, *cells])
    return markdown_table("Means over episodes", ["suite", "data", "figure", *map(METHODS.__getitem__, methods)], rows)


def _spanned(methods: dict[str, list[Scores]], method: str, figure: str) -> float | None:
    if figure != "orientation_ratio":
        return mean(methods.get(method, []), figure)
    without = methods.get(method, []) if method == "focus_no_orientation" else []
    return _ratio(mean(without, "ate"), mean(methods.get("focus", []), "ate"))


def _span(values: Sequence[float | None], layout: str) -> str:
    known = [value for value in values if value is not None]
    return f"{min(known):{layout}} to {max(known):{layout}}" if known else MISSING


def _orientation(results: Results) -> str:
    rows = [
        [name, *_against(methods, "focus", "focus_no_orientation", as_cut=False)]
        for name, methods in results.items()
        if {"focus", "focus_no_orientation"} <= methods.keys()
    ]
    header = ["suite", "ATE with, cm", "ATE without, cm", "ratio", "p"]
    return markdown_table("`focus` with and without the IMU's orientation", header, rows)


def _paper_cut(results: Results) -> str:
    rows = [
        [name, *_against(methods, "torque_threshold", "paper", as_cut=True)]
        for name, methods in results.items()
        if {"paper", "torque_threshold"} <= methods.keys()
    ]
    header = ["suite", "`torque_threshold` ATE, cm", "`paper` ATE, cm", "cut, %", "p"]
    return markdown_table("`paper` against `torque_threshold`", header, rows)


def _against(methods: dict[str, list[Scores]], base: str, other: str, as_cut: bool) -> list[str]:
    ratio = _ratio(mean(methods[other], "ate"), mean(methods[base], "ate"))
    change = MISSING if ratio is None else f"{100.0 * (1.0 - ratio):.1f}" if as_cut else f"{ratio:.2f}"
    return [_cell(methods[base], "ate"), _cell(methods[other], "ate"), change, _p_cell(methods[base], methods[other])]


def _coverage(results: Results) -> str:
    figures = (*COVERAGE_FIGURES, "velocity_error")
    rows = [
        [name, METHODS[method], *(_cell(episodes, figure) for figure in figures)]
        for name, methods in results.items()
        for method, episodes in methods.items()
        if "position_coverage" in episodes[0]
    ]
    header = ["suite", "method", *(FIGURES[figure][0] for figure in figures)]
    return markdown_table("Errors inside the covariance's 95 % bound, in %", header, rows)


def _suite(name: str, methods: dict[str, list[Scores]]) -> str:
    suite, episodes = SUITES[name], next(iter(methods.values()))
    figures = ["ate", *["drift_percent"] * suite.travels, "final_heading_error_degrees", "final_height_error"]
    figures += SHAPE_FIGURES * suite.shape
    rivals = [method for method in ("focus", "paper") if method in methods and len(episodes) > 1]
    rows = [
        [
            METHODS[method],
            *(_cell(scores, figure) for figure in figures),
            _cell([max(scores, key=lambda each: each["ate"])], "ate"),
            *(_p_cell(scores, methods[rival]) for rival in rivals),
        ]
        for method, scores in methods.items()
    ]
    header = ["method", *(FIGURES[figure][0] for figure in figures), "worst ATE, cm"]
    header += [f"p against {METHODS[rival]}" for rival in rivals]
    title = f"{name}: {len(episodes)} {_data_kind(name)}, mean path {mean(episodes, 'path_length'):.1f} m"
    return markdown_table(
        title + (f", mean climb {mean(episodes, 'climb'):.2f} m" if name == "terrain" else ""), header, rows
    )


def _headline_is_drift(name: str) -> bool:
    """A real recording is too short a walk for a share of its length to mean much."""
    return SUITES[name].travels and SUITES[name].seconds is not None


def _data_kind(name: str) -> str:
    return "real" if SUITES[name].seconds is None else "simulated"


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _cell(episodes: Sequence[Scores], figure: str) -> str:
    value = mean(episodes, figure)
    _, factor, layout = FIGURES[figure]
    return MISSING if value is None else format(factor * value, layout)


def _p_cell(first: Sequence[Scores], second: Sequence[Scores]) -> str:
    p = p_value(first, second)
    return MISSING if p is None else f"{p:.2g}"
