"""A folder of recordings, made on all cores. Each depends only on its name, so a folder can be added to."""

import zlib
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.mixed_published import mixed_published
from focus_odometry.lab.simulation.motions.clips import FLYING_KINDS, SLIPPING_KINDS
from focus_odometry.lab.simulation.published import record_published
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.sensors.leg_length import understate_legs
from focus_odometry.lab.simulation.sensors.profiles import NOISE_ONLY, TYPICAL, WARMING, random_profile
from focus_odometry.lab.simulation.sensors.sensing import sense, sense_at_random
from focus_odometry.lab.simulation.sensors.stretch import MAX_FACTOR, stretch
from focus_odometry.lab.simulation.sensors.troubles import troubled
from focus_odometry.lab.simulation.sensors.wear import (
    JOINT_COUNTS,
    PEAK_LOADS,
    Wear,
    left_over,
    random_wear,
    varied,
    with_real_springs,
)
from focus_odometry.lab.simulation.suites import MIXED_A3, MIXED_PUBLISHED, SUITES, UNSUPPORTED, kind_of
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.parallel import parallel_map
from focus_odometry.recordings.episodes.bag import write_episode_bag
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.episodes.file import save_episode

STRETCHED_SHARE = 0.25
WORN_SHARE = 0.5
SPRING_SHARE = 0.25
"""Of the worn robots that walk."""
SOFT_SOLE_SHARE = 0.6
PROFILES = {"typical": TYPICAL, "warming": WARMING, "worn": NOISE_ONLY, "springs": NOISE_ONLY}
# A published policy has no splits of its own, so each split takes seeds that no other reaches.
PUBLISHED_FIRST_SEEDS = {"test": 0, "validation": 1_000_000}


@dataclass(frozen=True)
class Order:
    suite: str
    split: str
    seed: int
    seconds: float
    walk: int = 0
    """Another number gives another walk of the same robot, with the same wear."""
    leg_scale: float = 1.0
    """The legs' real length over the URDF's."""

    def __str__(self) -> str:
        name = f"{self.suite}-{self.split}-{self.seed:06d}-{self.seconds:g}s"
        return name + f"-walk{self.walk}" * bool(self.walk) + f"-legs{self.leg_scale:g}" * (self.leg_scale != 1)


def simulate_episode(order: Order, holosoma: Path | None = None) -> Episode:
    """`holosoma` is as for `PublishedFiles`."""
    entropy = _entropy(order)
    rng = np.random.default_rng([*entropy, order.walk] if order.walk else entropy)
    if order.suite == MIXED_PUBLISHED:
        episode = mixed_published(order.split, order.seed, order.seconds, holosoma, rng)
    else:
        episode = _of_suite(order, holosoma, rng) if order.suite in SUITES else _mixed(order, rng)
    if order.leg_scale == 1:
        return episode
    labels = episode.labels | {"leg_scale": str(order.leg_scale)}
    return replace(episode, robot=understate_legs(episode.robot, order.leg_scale), labels=labels)


def _entropy(order: Order) -> list[int]:
    return [zlib.crc32(f"{order.suite}/{order.split}".encode()), order.seed]


def _wear_rng(order: Order) -> Generator:
    return np.random.default_rng(_entropy(order)).spawn(1)[0]


def _of_suite(order: Order, holosoma: Path | None, rng: Generator) -> Episode:
    suite = SUITES[order.suite]
    trace, wear = _walk(replace(order, suite=suite.walks_of or order.suite, leg_scale=1.0), holosoma)
    profile = random_profile(rng, poor=True) if suite.hardware == "poor" else PROFILES[suite.hardware]
    return sense(trace, troubled(profile, suite.troubles, rng), rng, wear)


# Suites that sense the same walk follow each other.
@lru_cache(maxsize=1)
def _walk(order: Order, holosoma: Path | None) -> tuple[Trace, Wear | None]:
    suite, wear = SUITES[order.suite], None
    springs = suite.hardware == "springs"
    if suite.hardware in ("worn", "springs"):
        wear = random_wear(PEAK_LOADS[suite.robot], JOINT_COUNTS[suite.robot], _wear_rng(order))
        wear = with_real_springs(wear) if springs else replace(wear, model="ageing") if order.split == "test" else wear
    if suite.robot == "a3":
        return record(order.suite, order.split, order.seed, order.seconds, wear, order.walk, springs), wear
    if order.split not in PUBLISHED_FIRST_SEEDS:
        raise FocusError(f"The suite {order.suite} is never trained on. Choose --split validation or --split test.")
    kind, seed = kind_of(order.suite, order.split, order.seed), PUBLISHED_FIRST_SEEDS[order.split] + order.seed
    around = replace(suite.surroundings, sole_contact_time=wear.sole_contact_time) if wear else suite.surroundings
    return record_published(suite.robot, kind, seed, order.seconds, holosoma, around, order.walk, suite.shove), wear


def _mixed(order: Order, rng: Generator) -> Episode:
    """Sensors of every grade with any of their troubles, some slow motion, and worn robots."""
    suite, split, seed, wear_rng = order.suite, order.split, order.seed, _wear_rng(order)
    kind, worn, wear_seed = kind_of(suite, split, seed), wear_rng.random() < WORN_SHARE, wear_rng.integers(2**63)
    springs = worn and kind in SLIPPING_KINDS and wear_rng.random() < SPRING_SHARE

    def wear_at(torque_scale: float) -> Wear:
        own_rng = np.random.default_rng(wear_seed)
        wear = varied(random_wear(PEAK_LOADS["a3"] * torque_scale, JOINT_COUNTS["a3"], own_rng), own_rng)
        return with_real_springs(left_over(wear, own_rng)) if springs else left_over(wear, own_rng)

    soles = wear_at(1) if springs or (worn and wear_rng.random() < SOFT_SOLE_SHARE) else None
    # Slowed down, a robot in flight or on a rope would float.
    if rng.random() < STRETCHED_SHARE and kind not in (*FLYING_KINDS, *UNSUPPORTED):
        factor = MAX_FACTOR ** rng.random()
        trace = stretch(record(suite, split, seed, order.seconds / factor, soles, springs=springs), factor)
    else:
        trace = record(suite, split, seed, order.seconds, soles, springs=springs)
    wear = wear_at(float(trace.labels.get("torque_scale", 1))) if worn else None
    return sense_at_random(trace, rng, wear, may_have_point_feet=suite != MIXED_A3)


def write_dataset(folder: Path, orders: list[Order], bags: bool, jobs: int, holosoma: Path | None = None) -> list[Path]:
    """Write those that `folder` lacks, as ROS 2 bags or as episode files. Returns the paths of all."""
    missing = [order for order in orders if not _path(folder, bags, order).exists()]
    parallel_map(partial(_write, folder, bags, holosoma), missing, folder.name, jobs)
    return [_path(folder, bags, order) for order in orders]


def _path(folder: Path, as_bag: bool, order: Order) -> Path:
    return folder / (str(order) if as_bag else f"{order}.npz")


def _write(folder: Path, as_bag: bool, holosoma: Path | None, order: Order) -> None:
    write = write_episode_bag if as_bag else save_episode
    write(_path(folder, as_bag, order), simulate_episode(order, holosoma))
