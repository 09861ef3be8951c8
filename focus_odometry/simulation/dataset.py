"""A folder of recordings, made on all cores. Each depends only on its name, so a folder can be added to."""

import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from focus_odometry.parallel import parallel_map
from focus_odometry.recordings.episodes.bag import write_episode_bag
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.episodes.file import save_episode
from focus_odometry.simulation.motions.clips import FLYING_KINDS
from focus_odometry.simulation.scenarios import record
from focus_odometry.simulation.sensors.sensing import TYPICAL, random_profile, sense
from focus_odometry.simulation.sensors.stretch import MAX_FACTOR, stretch
from focus_odometry.simulation.suites import MIXED, kind_of

STRETCHED_SHARE = 0.25


@dataclass(frozen=True)
class Order:
    suite: str
    split: str
    seed: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.suite}-{self.split}-{self.seed:06d}-{self.seconds:g}s"


def simulate_episode(order: Order) -> Episode:
    """`mixed` has sensors of every grade, and some slow motion. The other suites have typical sensors."""
    suite, split, seed = order.suite, order.split, order.seed
    rng = np.random.default_rng([zlib.crc32(f"{suite}/{split}".encode()), seed])
    if suite != MIXED:
        return sense(record(suite, split, seed, order.seconds), TYPICAL, rng)
    # Slowed down, a robot in flight would float.
    if rng.random() < STRETCHED_SHARE and kind_of(suite, split, seed) not in FLYING_KINDS:
        factor = MAX_FACTOR ** rng.random()
        trace = stretch(record(suite, split, seed, order.seconds / factor), factor)
    else:
        trace = record(suite, split, seed, order.seconds)
    return sense(trace, random_profile(rng), rng)


def write_dataset(folder: Path, orders: list[Order], bags: bool, jobs: int) -> None:
    """Write those that `folder` lacks, as ROS 2 bags or as episode files."""
    missing = [order for order in orders if not _path(folder, bags, order).exists()]
    parallel_map(partial(_write, folder, bags), missing, folder.name, jobs)


def _path(folder: Path, as_bag: bool, order: Order) -> Path:
    return folder / (str(order) if as_bag else f"{order}.npz")


def _write(folder: Path, as_bag: bool, order: Order) -> None:
    write = write_episode_bag if as_bag else save_episode
    write(_path(folder, as_bag, order), simulate_episode(order))
