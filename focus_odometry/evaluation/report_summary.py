"""The metrics in words, for the terminal and for the report."""

from typing import NamedTuple

import numpy as np

from focus_odometry.evaluation.association import Pairs
from focus_odometry.evaluation.metrics import Metrics

# No odometry is this wrong about the size of a motion; a reference in centimetres or millimetres is.
WRONG_UNIT_RATIO = 20.0
# In metres: the least motion from which a unit or an axis can be told.
TELLING_MOTION = 0.3
# A reference that covers less of the estimate's time than this says little about the rest.
LEAST_COVERAGE = 0.5


class Row(NamedTuple):
    label: str
    value: str
    meaning: str


def metric_rows(metrics: Metrics) -> list[Row]:
    relative_cm = None if metrics.relative_error_per_metre is None else 100 * metrics.relative_error_per_metre
    return [
        Row("ATE", _shown(metrics.ate, 4, "m"), "horizontal RMS error after aligning yaw and position"),
        Row("Drift", _shown(metrics.drift_percent, 3, "%"), f"ATE over the path of {metrics.path_length:.2f} m"),
        Row("Relative error", _shown(relative_cm, 2, "cm/m"), "RMS error over each metre walked"),
        Row("Height error", _shown(metrics.height_error, 4, "m"), f"RMS; {metrics.final_height_error:+.4f} m at last"),
        Row("Frechet distance", _shown(metrics.frechet, 4, "m"), "how far the paths' shapes differ at worst"),
        Row("Amplitude ratio", _shown(metrics.amplitude_ratio, 3), "size of the motion; 1 is right"),
        Row("Spectral ratio", _shown(metrics.spectral_ratio, 3), "power of the sway; 1 is right"),
    ]


def doubts(pairs: Pairs, estimate_seconds: float) -> list[str]:
    """Signs that the figures describe a fault in the reference rather than the odometry."""
    found = []
    ours, theirs = (np.ptp(side.positions, axis=0) for side in (pairs.estimate, pairs.reference))
    if theirs.max() > WRONG_UNIT_RATIO * ours.max() and theirs.max() > TELLING_MOTION:
        found.append(
            f"The reference spans {theirs.max():.3g} and the estimate {ours.max():.3g} m. Is the reference in metres?"
        )
    elif theirs[2] > TELLING_MOTION + 2 * ours[2] and theirs[2] > 2 * theirs[:2].min():
        found.append(f"The reference climbs {theirs[2]:.2f} m and the estimate {ours[2]:.2f} m. Is its z axis up?")
    if pairs.seconds[-1] < LEAST_COVERAGE * estimate_seconds:
        found.append(f"The reference covers only {pairs.seconds[-1]:.1f} s of the estimate's {estimate_seconds:.1f} s.")
    return found


def _shown(value: float | None, decimals: int, unit: str = "") -> str:
    return "n/a" if value is None else f"{value:.{decimals}f} {unit}".rstrip()
