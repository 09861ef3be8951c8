"""A suite's figures from its episodes', and how each is shown."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from focus_odometry.lab.benchmark.score_files import Results, Scores

MISSING = "-"


class Figure(NamedTuple):
    name: str
    unit: str = ""
    factor: float = 1.0
    """From the unit in the scores to this one."""
    decimals: int = 1

    @property
    def heading(self) -> str:
        return f"{self.name}, {self.unit}" if self.unit else self.name

    def shown(self, value: float | None) -> str:
        return MISSING if value is None else f"{self.factor * value:.{self.decimals}f}"


FIGURES = {
    "relative_error_percent": Figure("relative error", "%", 1, 2),
    "first_relative_error_percent": Figure("relative error over the first 10 m", "%", 1, 2),
    "heading_error_degrees": Figure("heading error", "°", 1, 2),
    "reported_heading_rms_degrees": Figure("the IMU's own heading error", "°", 1, 2),
    "length_error_percent": Figure("error of the path's length", "%"),
    "position_error": Figure("position error", "cm", 100),
    "unsupported_percent": Figure("without support", "% of the time", 1, 0),
    "ate": Figure("ATE", "cm", 100, 2),
    "drift_percent": Figure("drift", "%", 1, 3),
    "end_point_error_percent": Figure("end-point error", "%", 1, 2),
    "final_position_error": Figure("final position error", "cm", 100, 2),
    "final_heading_error_degrees": Figure("final heading error", "°", 1, 2),
    "reported_heading_error_degrees": Figure("the IMU's own report", "°", 1, 2),
    "gyro_heading_error_degrees": Figure("the gyro less its bias at rest", "°", 1, 2),
    "heading_degrees_per_minute": Figure("heading error a minute", "°", 1, 2),
    "final_height_error": Figure("final height error", "cm", 100),
    "largest_height_error": Figure("largest height error", "cm", 100),
    "climb_share": Figure("height error", "% of the climb", 100),
    "largest_climb_share": Figure("largest height error", "% of the climb", 100),
    "amplitude_ratio": Figure("amplitude ratio", decimals=3),
    "spectral_ratio": Figure("spectral ratio", decimals=3),
    "frechet": Figure("Fréchet", "cm", 100, 2),
    "velocity_error": Figure("RMS velocity error", "cm/s", 100, 2),
    "linear_coverage": Figure("linear twist inside its 95 % bound", "%"),
    "angular_coverage": Figure("angular twist inside its 95 % bound", "%"),
    "position_coverage": Figure("position inside its 95 % bound", "%"),
    "height_coverage": Figure("height inside its 95 % bound", "%"),
    "heading_coverage": Figure("heading inside its 95 % bound", "%"),
    "position_sigma_ratio": Figure("position's sigma over its RMS error"),
    "heading_sigma_ratio": Figure("heading's sigma over its RMS error"),
    "warned_percent": Figure("warned", "% of the time"),
    "warned_share": Figure("warned while the relative error is over 5 %", "% of the time", 100, 0),
    "lost_poses": Figure("lost poses", decimals=0),
}
# These are one mean over another.
SHARES = {
    "warned_share": ("warned_poor_poses", "poor_poses"),
    "climb_share": ("climb_error", "climb"),
    "largest_climb_share": ("largest_height_error", "climb"),
}
# These are one RMS over another, each over all episodes: one episode's own error may be near zero by luck.
RMS_RATIOS = {
    "position_sigma_ratio": ("position_sigma", "position_error"),
    "heading_sigma_ratio": ("heading_sigma_degrees", "heading_error_degrees"),
}


def summary(episodes: Sequence[Scores], figure: str) -> float | None:
    """Over the episodes that define the figure: mostly their mean, and for lost poses their sum."""
    if figure in SHARES:
        return ratio(*(summary(episodes, name) for name in SHARES[figure]))
    if figure in RMS_RATIOS:
        return ratio(*(math.hypot(*_values(episodes, name)) for name in RMS_RATIOS[figure]))
    values = _values(episodes, figure)
    return None if not values else sum(values) if figure == "lost_poses" else fmean(values)


def cell(episodes: Sequence[Scores], figure: str) -> str:
    return FIGURES[figure].shown(summary(episodes, figure))


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def worst(episodes: Sequence[Scores], figure: str) -> float | None:
    return max(map(abs, _values(episodes, figure)), default=None)


def pooled(results: Results, suites: Iterable[str]) -> dict[str, list[Scores]]:
    """Each method's episodes of all these suites."""
    methods: dict[str, list[Scores]] = {}
    for suite in suites:
        for method, episodes in results.get(suite, {}).items():
            methods.setdefault(method, []).extend(episodes)
    return methods


def started_at_rest(episodes: Sequence[Scores]) -> list[Scores]:
    return [scores for scores in episodes if "gyro_heading_error_degrees" in scores]


def _values(episodes: Sequence[Scores], figure: str) -> list[float]:
    return [scores[figure] for scores in episodes if figure in scores]
