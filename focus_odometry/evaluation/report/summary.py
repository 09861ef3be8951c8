"""The metrics in words, for the terminal and for the report."""

from typing import NamedTuple

from focus_odometry.evaluation.metrics.accuracy import Metrics


class Row(NamedTuple):
    label: str
    value: str
    meaning: str


def metric_rows(metrics: Metrics) -> list[Row]:
    relative_cm = None if metrics.relative_error_per_metre is None else 100 * metrics.relative_error_per_metre
    end_point = f"{_shown(metrics.end_point_error, 4, 'm')} over that path, with only the first poses aligned"
    heading = "at the last pose; positive is to the left"
    if metrics.final_heading_error_degrees is None:
        heading = "needs a reference with orientations"
    return [
        Row("ATE", _shown(metrics.ate, 4, "m"), "horizontal RMS error after aligning yaw and position"),
        Row("Drift", _shown(metrics.drift_percent, 3, "%"), f"ATE over the path of {metrics.path_length:.2f} m"),
        Row("End-point error", _shown(metrics.end_point_error_percent, 3, "%"), end_point),
        Row("Heading error", _shown(metrics.final_heading_error_degrees, 2, "deg"), heading),
        Row("Relative error", _shown(relative_cm, 2, "cm/m"), "RMS error over each metre walked"),
        Row("Height error", _shown(metrics.height_error, 4, "m"), f"RMS; {metrics.final_height_error:+.4f} m at last"),
        Row("Frechet distance", _shown(metrics.frechet, 4, "m"), "how far the paths' shapes differ at worst"),
        Row("Amplitude ratio", _shown(metrics.amplitude_ratio, 3), "size of the motion; 1 is right"),
        Row("Spectral ratio", _shown(metrics.spectral_ratio, 3), "power of the sway; 1 is right"),
    ]


def _shown(value: float | None, decimals: int, unit: str = "") -> str:
    return "n/a" if value is None else f"{value:.{decimals}f} {unit}".rstrip()
