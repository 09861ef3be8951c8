"""Turning simulated episodes into examples, on all cores."""

import zlib
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from focus_odometry.errors import FocusError
from focus_odometry.estimation.paper.joint_features import leg_joint_names
from focus_odometry.lab.training.baseline_examples import coco_example, legolas_example
from focus_odometry.lab.training.examples import Example, paper_example, sensed_truth
from focus_odometry.lab.training.focus_examples import simulated_example
from focus_odometry.parallel import core_count, worker_pool
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.episodes.file import load_episode
from focus_odometry.recordings.episodes.frames import episode_frames
from focus_odometry.recordings.playback import Refusal

# These networks read one robot's joints, so they see only that robot.
JOINT_SPACE_NETWORKS, PAPER_BODY = ("paper", "contact", "legolas"), "a3"
EXAMPLES = {"paper": paper_example, "contact": paper_example, "legolas": legolas_example, "coco": coco_example}


def episodes_in(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*.npz"))
    if not paths:
        raise FocusError(f"There are no episodes (*.npz) in '{folder}'. Make some with `focus-odometry simulate`.")
    return paths


def load_examples(paths: list[Path], network: str) -> list[Example]:
    with worker_pool(core_count()) as pool:
        examples = pool.map(partial(_example, network=network), paths, chunksize=4)
        return [example for example in tqdm(examples, "examples", len(paths), disable=None) if example]


def paper_joint_names(paths: list[Path]) -> list[str]:
    return leg_joint_names(next(filter(_suits_paper, map(load_episode, paths))).robot.build())


def _suits_paper(episode: Episode) -> bool:
    labels = episode.labels
    return labels.get("body", PAPER_BODY) == PAPER_BODY and "point_feet" not in labels.get("troubles", "")


def _example(path: Path, network: str) -> Example | None:
    episode = load_episode(path)
    if network in JOINT_SPACE_NETWORKS and not _suits_paper(episode):
        return None
    robot, truth = episode.robot.build(), sensed_truth(episode)
    try:
        frames = episode_frames(episode, robot)
    except Refusal:  # In use, no network would be shown it either.
        return None
    if network in EXAMPLES:
        return EXAMPLES[network](robot, frames, truth)
    rng = np.random.default_rng(zlib.crc32(path.name.encode()))
    return simulated_example(episode, robot, frames, rng)
