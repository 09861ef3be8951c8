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

FRAME_PARAMETERS = ("base_frame", "imu_frame", "left_foot_frame", "right_foot_frame")
ICUB = "icub.urdf", ("root_link", "root_link_imu_frame", "l_sole", "r_sole")
TROTS = ("trot_7", "trot_15", "trot_21")
# Each real suite's URDF, frames and bags. A bag and its reference, NAME.tum, lie beside the URDF.
REAL = {
    "icub_walk": (*ICUB, ("icub_walk",)),
    "icub_sway": (*ICUB, ("icub_sway",)),
    "go1_trot": ("go1/go1.urdf", ("base", "imu_link", "FL_foot", "FR_foot"), ("go1_trot",)),
    "scaler_front": ("scaler/scaler.urdf", ("body", "body", "fl_foot", "fr_foot"), TROTS),
    "scaler_rear": ("scaler/scaler.urdf", ("body", "body", "rl_foot", "rr_foot"), TROTS),
}
REAL_TOPICS = {"imu_topic": "/imu/data", "joint_states_topic": "/joint_states"}


@dataclass(frozen=True)
class Sources:
    cache: Path | None = None
    holosoma: Path | None = None
    recordings: Path | None = None

    def has(self, suite: str) -> bool:
        if suite in REAL:
            return self.recordings is not None and all((self.recordings / name).exists() for name in _files(suite))
        return SUITES[suite].source != "holosoma" or self.holosoma is not None


def _files(suite: str, seed: int | None = None) -> list[Path]:
    """The URDF, then the bag and the reference of one episode, or of each."""
    urdf, bags = Path(REAL[suite][0]), REAL[suite][2]
    chosen = bags if seed is None else [bags[seed]]
    return [urdf, *(urdf.with_name(bag + suffix) for bag in chosen for suffix in ("", ".tum"))]


def require_sources(suites: Iterable[str], sources: Sources) -> None:
    """Refuse at the start what would fail minutes later."""
    for suite in suites:
        if SUITES[suite].source == "holosoma":
            PublishedFiles(sources.holosoma)
        elif not sources.has(suite):
            names = ", ".join(map(str, _files(suite)))
            raise FocusError(f"The suite {suite} needs --recordings to name a folder with {names}.")


def load_case(suite: str, split: str, seed: int, sources: Sources, seconds: float | None = None) -> Case:
    """`seconds` replaces the suite's own length."""
    own_seconds = SUITES[suite].seconds
    if own_seconds is not None:
        return Case.from_episode(simulated_episode(suite, split, seed, seconds or own_seconds, sources))
    # Slow to import, in every worker.
    from focus_odometry.recordings.bags.bag import Bag
    from focus_odometry.recordings.bags.sensor_topics import BagInput

    assert sources.recordings is not None
    urdf, recording, reference = (sources.recordings / name for name in _files(suite, seed))
    frames = dict(zip(FRAME_PARAMETERS, REAL[suite][1], strict=True))
    parameters = Parameters().updated({"urdf": str(urdf), **frames, **REAL_TOPICS})
    with Bag(recording) as bag:
        samples = list(BagInput(bag, parameters).samples())
    return Case(parameters, parameters.read_urdf(), lambda: samples, read_text_trajectory(reference))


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
