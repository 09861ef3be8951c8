"""Turning a folder of simulated episodes into examples, on all cores."""

import json
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from focus_odometry.errors import FocusError
from focus_odometry.estimation.paper.joint_features import leg_joint_names
from focus_odometry.parallel import core_count, worker_pool
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.episodes.file import load_episode
from focus_odometry.recordings.episodes.frames import episode_frames
from focus_odometry.training.examples import Example, paper_example, simulated_focus_example

# The paper's network reads one robot's joints, so it sees only that robot.
PAPER_BODY = "a3"


def load_examples(folder: Path, for_paper: bool) -> list[Example]:
    paths = sorted(folder.glob("*.npz"))
    if not paths:
        raise FocusError(f"There are no episodes (*.npz) in '{folder}'. Make some with `focus-odometry simulate`.")
    with worker_pool(core_count()) as pool:
        examples = pool.map(partial(_example, for_paper=for_paper), paths, chunksize=4)
        return [example for example in tqdm(examples, folder.name, len(paths), disable=None) if example]


def paper_joint_names(folder: Path) -> list[str]:
    episodes = map(load_episode, sorted(folder.glob("*.npz")))
    return leg_joint_names(next(filter(_suits_paper, episodes)).robot.build())


def _suits_paper(episode: Episode) -> bool:
    return episode.labels.get("body", PAPER_BODY) == PAPER_BODY


def _example(path: Path, for_paper: bool) -> Example | None:
    episode = load_episode(path)
    if for_paper and not _suits_paper(episode):
        return None
    robot = episode.robot.build()
    frames = episode_frames(episode, robot)
    if for_paper:
        return paper_example(robot, frames, episode.truth)
    rng = np.random.default_rng(zlib.crc32(path.name.encode()))
    return simulated_focus_example(robot, frames, episode.truth, json.loads(episode.labels["joint_lag"]), rng)
