"""The field test's figures in words, for the terminal and for the report. Each odometry has one column."""

from collections.abc import Mapping

from focus_odometry.arrays import Array
from focus_odometry.evaluation.field.tape import Check, Span, tape_checks
from focus_odometry.evaluation.metrics.alignment import heading_change_degrees
from focus_odometry.evaluation.metrics.reference_offsets import has_orientations
from focus_odometry.recordings.trajectories.trajectory import Trajectory

Column = dict[str, str]
"""The cells, by their rows' labels."""
OURS = "this odometry"


def field_column(path: Trajectory, covariance: Array | None, distance: float | None, true_rise: float) -> Column:
    """`distance` is by tape: zero for a closed loop, and None if nothing was measured."""
    span, has_height = Span.of(path), path.has_height
    column = {
        "Path, without the sway": f"{span.length:.2f} m",
        "Start to end": f"{span.distance:.3f} m",
        "Height gained": f"{span.start_to_end[2]:+.3f} m" if has_height else "not published",
        "Heading change": f"{heading_change_degrees(path):+.1f} deg" if has_orientations(path) else "not published",
    }
    if distance is None:
        return column
    level, *height = tape_checks(span, covariance, distance, true_rise if has_height else None)
    if distance:
        column |= (
            {"By tape": f"{distance:.3f} m"} | _cells(level) | {"Position error": f"{abs(level.error):.3f} m or more"}
        )
    else:
        column |= {"Distance error": "not shown by a loop"} | _cells(level)
    return column | (_cells(*height) if height else {"Height error": "not published"})


def table_rows(columns: Mapping[str, Column]) -> list[list[str]]:
    """The first row has the columns' names, and each later one begins with its label."""
    labels = next(iter(columns.values()))
    return [["", *columns], *([label, *(each.get(label, "-") for each in columns.values())] for label in labels)]


def _cells(check: Check) -> Column:
    sign, bound = "" if check.name == "position" else "+", "no covariance"
    if check.bound is not None:
        bound = f"{check.bound:.3f} m: {'NOT covered' if check.exceeds_bound else 'covered'}"
    return {
        f"{check.name.capitalize()} error": f"{check.error:{sign}.3f} m{check.percent_text}",
        f"{check.name.capitalize()}'s 95 % bound": bound,
    }
