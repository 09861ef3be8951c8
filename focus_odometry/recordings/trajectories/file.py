"""Reading a trajectory from whatever holds it."""

from pathlib import Path

from focus_odometry.errors import FocusError
from focus_odometry.recordings.bags.bag import is_bag
from focus_odometry.recordings.trajectories.bag import read_bag_trajectory
from focus_odometry.recordings.trajectories.text import read_text_trajectory
from focus_odometry.recordings.trajectories.trajectory import Trajectory


def read_trajectory(path: Path | str, topic: str | None = None, option: str = "--reference-topic") -> Trajectory:
    """From a TUM or CSV file, or a bag. `option` is what messages call the way to choose the topic."""
    path = Path(path)
    if is_bag(path):
        return read_bag_trajectory(path, topic, option)
    if topic and path.exists():
        raise FocusError(f"{path} is not a bag, so it has no topic '{topic}'. Leave out {option}.")
    return read_text_trajectory(path)
