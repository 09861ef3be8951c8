"""Reading a trajectory from whatever holds it."""

from pathlib import Path

from focus_odometry.errors import FocusError
from focus_odometry.recordings.bags.bag import is_bag
from focus_odometry.recordings.trajectories.bag import read_bag_trajectory
from focus_odometry.recordings.trajectories.cleaning import without_held_poses
from focus_odometry.recordings.trajectories.selection import Selection
from focus_odometry.recordings.trajectories.text import read_text_trajectory
from focus_odometry.recordings.trajectories.trajectory import Trajectory


def read_trajectory(path: Path | str, topic: str | None = None) -> Trajectory:
    """From a TUM or CSV file, or a bag."""
    return read_selection(Path(path), Selection(topic))


def read_selection(path: Path, selection: Selection) -> Trajectory:
    from_bag = is_bag(path)
    for field in ("columns",) if from_bag else ("topic", "world"):
        if getattr(selection, field) and path.exists():
            kind = "a bag" if from_bag else "not a bag"
            raise FocusError(
                f"{path} is {kind}, so it has no {field} '{getattr(selection, field)}'. "
                f"Leave out {selection.option(field)}."
            )
    trajectory = read_bag_trajectory(path, selection) if from_bag else read_text_trajectory(path, selection)
    # An estimate that freezes is wrong, and must not be let off.
    return without_held_poses(trajectory) if selection.role == "reference" else trajectory
