"""OptiTrack Motive's CSV export, whose header is a line of settings and a row for each part of a column's name."""

import dataclasses
import itertools

import numpy as np

from focus_odometry.errors import FocusError
from focus_odometry.recordings.trajectories.columns import METRES_PER, Columns
from focus_odometry.recordings.trajectories.selection import Selection
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# In metres. A robot's base does not rise and fall by more than this in front of the cameras.
MOST_HEIGHT_CHANGE = 1.0


def is_motive(header: list[list[str]]) -> bool:
    return len(header) > 3 and header[-1][:1] == ["Frame"] and "Position" in header[-2]


def motive_columns(header: list[list[str]], selection: Selection) -> Columns:
    """Those of one rigid body. Its markers' columns are passed over."""
    kinds, names = (next((row for row in header[:-2] if label in row[:2]), []) for label in ("Type", "Name"))
    kinds = kinds or next((row for row in header if "Rigid Body" in row), [])
    names = names or (header[header.index(kinds) + 1] if kinds else [])
    bodies: dict[str, dict[str, int]] = {}
    for column, (kind, name, quantity, axis) in enumerate(zip(kinds, names, header[-2], header[-1], strict=False)):
        if kind == "Rigid Body":
            bodies.setdefault(name, {})[f"{quantity} {axis}"] = column
    if not bodies:
        raise FocusError("this Motive export has no rigid body. Export it again with rigid bodies.")
    if selection.frame not in bodies and (selection.frame or len(bodies) > 1):
        raise FocusError(f"choose a rigid body with {selection.option('frame')}: {', '.join(bodies)}")
    body = bodies[selection.frame or next(iter(bodies))]
    # Without a W, the rotation is Euler angles.
    wanted = [f"Position {axis}" for axis in "XYZ"] + [f"Rotation {axis}" for axis in "XYZW" if "Rotation W" in body]
    if not body.keys() >= set(wanted):
        raise FocusError("this Motive export lacks a coordinate of its rigid body. Export it again.")
    settings = dict(pair for row in header for pair in itertools.pairwise(row))
    unit = METRES_PER.get(settings.get("Length Units", "").lower())
    if unit is None:
        raise FocusError("this Motive export does not give its 'Length Units'. Export it again with its header.")
    columns = Columns(1, tuple(body[name] for name in wanted), nanoseconds_per_unit=10**9)
    return dataclasses.replace(columns, metres_per_unit=(unit, unit, unit))


def motive_up(trajectory: Trajectory) -> str:
    """Motive has y up. An export with z up does not say so, but its y is then no height above the floor."""
    _, y, z = trajectory.positions.T
    y_is_height, z_is_height = (each.min() > 0.0 and np.ptp(each) < MOST_HEIGHT_CHANGE for each in (y, z))
    return "z" if z_is_height and not y_is_height else "y"
