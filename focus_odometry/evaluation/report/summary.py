"""The metrics in words, for the terminal and for the report."""

from typing import NamedTuple

from focus_odometry.evaluation.metrics.accuracy import Metrics


class Row(NamedTuple):
    label: str
    value: str
    meaning: str


def metric_rows(metrics: Metrics) -> list[Row]:
    end_point = f"{_shown(metrics.end_point_error, 4, 'm')} over that path, with only the first poses aligned"
    relative = "RMS over every 5 m walked, without the heading's error; due to the legs"
    heading = f"RMS, due to the IMU; {metrics.final_heading_error_degrees or 0:+.2f} deg at the end (+ is left)"
    height = f"RMS; {metrics.final_height_error:+.4f} m at the end"
    if metrics.heading_error_degrees is None:
        relative = "RMS over every 5 m walked, with the heading's error left in"
        heading = "needs a reference with orientations"
    return [
        Row("Relative error", _shown(metrics.relative_error_percent, 2, "%"), relative),
        Row("Heading error", _shown(metrics.heading_error_degrees, 2, "deg"), heading),
        Row("ATE", _shown(metrics.ate, 4, "m"), "horizontal RMS error after aligning yaw and position"),
        Row("Drift", _shown(metrics.drift_percent, 3, "%"), f"ATE over the path of {metrics.path_length:.2f} m"),
        Row("End-point error", _shown(metrics.end_point_error_percent, 3, "%"), end_point),
        Row("Height error", _shown(metrics.height_error, 4, "m"), height),
        Row("Frechet distance", _shown(metrics.frechet, 4, "m"), "the largest difference of the paths' shapes"),
        Row("Amplitude ratio", _shown(metrics.amplitude_ratio, 3), "size of the motion; 1 is right"),
        Row("Spectral ratio", _shown(metrics.spectral_ratio, 3), "power of the sway; 1 is right"),
    ]


def _shown(value: float | None, decimals: int, unit: str = "") -> str:
    return "n/a" if value is None else f"{value:.{decimals}f} {unit}".rstrip()
