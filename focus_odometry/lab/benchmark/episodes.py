"""Getting a suite's episodes: simulated from a seed, kept in a cache, or read from a real recording."""

import functools
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from focus_odometry.errors import FocusError
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.suites import SUITES
from focus_odometry.lab.simulation.policies.published_files import PublishedFiles
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.episodes.file import load_episode, save_episode
from focus_odometry.recordings.trajectories.text import read_text_trajectory
from focus_odometry.resources import PACKAGE_FOLDER, resource_path

ICUB_FRAMES = {
    "base_frame": "root_link",
    "imu_frame": "root_link_imu_frame",
    "left_foot_frame": "l_sole",
    "right_foot_frame": "r_sole",
}
ICUB_TOPICS = {"imu_topic": "/imu/data", "joint_states_topic": "/joint_states"}


@dataclass(frozen=True)
class Sources:
    cache: Path | None = None
    holosoma: Path | None = None
    icub: Path | None = None


def require_sources(suites: Iterable[str], sources: Sources) -> None:
    """Refuse at the start what would fail minutes later."""
    for suite in suites:
        if SUITES[suite].source == "holosoma":
            PublishedFiles(sources.holosoma)
        elif SUITES[suite].source == "icub":
            names = ("icub.urdf", suite, f"{suite}.tum")
            if sources.icub is None or not all((sources.icub / name).exists() for name in names):
                raise FocusError(f"The suite {suite} needs --icub to name a folder with {', '.join(names)}.")


def load_case(suite: str, split: str, seed: int, sources: Sources, seconds: float | None = None) -> Case:
    """`seconds` replaces the suite's own length."""
    own_seconds = SUITES[suite].seconds
    if own_seconds is not None:
        return Case.from_episode(simulated_episode(suite, split, seed, seconds or own_seconds, sources))
    # Slow to import, in every worker.
    from focus_odometry.recordings.bags.bag import Bag
    from focus_odometry.recordings.bags.sensor_topics import BagInput

    folder = sources.icub
    assert folder is not None
    parameters = Parameters().updated({"urdf": str(folder / "icub.urdf"), **ICUB_FRAMES, **ICUB_TOPICS})
    reference = read_text_trajectory(folder / f"{suite}.tum")
    with Bag(folder / suite) as bag:
        samples = list(BagInput(bag, parameters).samples())
    return Case(parameters, parameters.read_urdf(), lambda: samples, reference)


def simulated_episode(suite: str, split: str, seed: int, seconds: float, sources: Sources, **variant: Any) -> Episode:
    """`variant` holds further fields of an `Order`."""
    if sources.cache is None:
        return _simulate(suite, split, seed, seconds, sources, **variant)
    suffix = "".join(f"-{name}{value:g}" for name, value in sorted(variant.items()))
    path = sources.cache / _simulator_digest() / f"{suite}-{split}-{seed}-{seconds:g}s{suffix}.npz"
    if not path.exists():
        save_episode(path, _simulate(suite, split, seed, seconds, sources, **variant))
    return load_episode(path)


def _simulate(suite: str, split: str, seed: int, seconds: float, sources: Sources, **variant: Any) -> Episode:
    # MuJoCo is needed only for episodes that are not in the cache.
    from focus_odometry.lab.simulation.dataset import Order, simulate_episode

    return simulate_episode(Order(suite, split, seed, seconds, **variant), sources.holosoma)


@functools.cache
def _simulator_digest() -> str:
    """Changes with the simulator's code, controllers or robot, so that a cache never serves stale episodes."""
    files = [
        path for path in (PACKAGE_FOLDER / "lab/simulation").rglob("*") if path.is_file() and path.suffix != ".pyc"
    ]
    contents = (path.read_bytes() for path in [*sorted(files), resource_path("urdf/a3_ultra.urdf")])
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]
