"""Training the controllers: one common policy, a branch of it for each style, and one that starts afresh."""

import time
import zlib
from pathlib import Path

import torch
from tqdm import tqdm

from focus_odometry.atomic import atomic_file
from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.motions.choreography import TICK
from focus_odometry.lab.simulation.policies.controller import (
    COMMON_STYLE,
    STYLES,
    UNRELATED_CONTROLLER,
    UNRELATED_STYLE,
    Style,
)
from focus_odometry.lab.simulation.policies.environment_pool import environment_pool
from focus_odometry.lab.simulation.policies.ppo import Learner

CHECKPOINT_VERSION = 1
CHECKPOINT_SECONDS = 15.0


def train_controllers(folder: Path, common_steps: int, style_steps: int, robots: int, workers: int, seed: int) -> None:
    """Write a `.npz` for each style into `folder`, going on from the `.pt` checkpoints that it holds."""
    torch.set_float32_matmul_precision("high")
    common = folder / "common.pt"
    start = int(_train(common, None, COMMON_STYLE, common_steps, 0, robots, workers, seed).steps)
    for name, style in STYLES.items():
        learner = _train(folder / f"{name}.pt", common, style, start + style_steps, style_steps, robots, workers, seed)
        _export(learner, folder / f"{name}.npz")


def train_unrelated_controller(folder: Path, steps: int, robots: int, workers: int, seed: int) -> None:
    """As `train_controllers`, for the one that starts from random weights of its own."""
    checkpoint = folder / f"{UNRELATED_CONTROLLER}.pt"
    learner = _train(checkpoint, None, UNRELATED_STYLE, steps, steps // 5, robots, workers, seed)
    _export(learner, checkpoint.with_suffix(".npz"))


def _export(learner: Learner, path: Path) -> None:
    with atomic_file(path) as draft:
        learner.policy().save(draft, int(learner.steps))


def _train(
    checkpoint: Path, parent: Path | None, style: Style, steps: int, settling: int, robots: int, workers: int, seed: int
) -> Learner:
    """Train up to `steps` in all, ever more gently during the last `settling`."""
    own_seed = zlib.crc32(f"{checkpoint.stem} {seed}".encode())
    torch.manual_seed(own_seed)
    learner = Learner(walks_only=style == UNRELATED_STYLE)
    source = checkpoint if checkpoint.exists() else parent
    if source:
        _load(learner, source)
    done, saved_at = int(learner.steps), time.monotonic()
    if done >= steps:
        return learner
    with (
        environment_pool(style, robots, workers, (own_seed, done)) as collect,
        tqdm(desc=checkpoint.stem, total=steps, initial=done, unit="step", unit_scale=True) as progress,
    ):
        while done < steps:
            experience, falls = collect(learner.policy(), learner.noise())
            learner.improve(experience, pace=min((steps - done) / max(settling, 1), 1))
            done = int(learner.steps)
            progress.set_postfix(
                reward=float(experience["rewards"][:-1].mean()),
                falls_a_minute=float(experience["fell"][:-1].mean()) * 60 / TICK,
                hardest=max(falls, key=falls.__getitem__),
                noise=float(learner.noise().mean()),
                refresh=False,
            )
            progress.update(min(done, steps) - progress.n)
            if done >= steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                _save(learner, checkpoint)
                saved_at = time.monotonic()
    return learner


def _save(learner: Learner, path: Path) -> None:
    state = {"learner": learner.state_dict(), "optimiser": learner.optimiser.state_dict()}
    with atomic_file(path) as draft:
        torch.save({"version": CHECKPOINT_VERSION, **state}, draft)


def _load(learner: Learner, path: Path) -> None:
    try:
        state = torch.load(path, map_location=learner.mean.device, weights_only=True)
        version = state["version"]
    except Exception:  # A damaged file can fail in any of torch's readers.
        version = None
    if version != CHECKPOINT_VERSION:
        raise FocusError(f"{path} is not a controller checkpoint of this release. Remove it or choose another folder.")
    learner.load_state_dict(state["learner"])
    learner.optimiser.load_state_dict(state["optimiser"])
