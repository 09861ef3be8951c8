"""The training loop: seeded, and resumed from its checkpoint when run again."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from focus_odometry.atomic import atomic_file
from focus_odometry.errors import FocusError
from focus_odometry.lab.training.chunks import Chunks
from focus_odometry.lab.training.recipes import Schedule

Loss = Callable[[dict[str, Tensor]], dict[str, Tensor]]

CHECKPOINT_STEPS = 500
WARM_UP_SHARE = 0.03
WEIGHT_DECAY = 0.02
VALIDATION_BATCHES = 20


def _learning_rate(schedule: Schedule, step: int) -> float:
    done = (step + 0.5) / schedule.steps
    return schedule.learning_rate * min(done / WARM_UP_SHARE, 0.5 + 0.5 * math.cos(math.pi * done))


@contextmanager
def _coarse_products() -> Iterator[None]:
    """Matrix products in bfloat16 where the hardware has it, which about halves the time."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def _optimisers(module: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon (Jordan et al., 2024) for the matrices but the output's, and Adam for the rest."""
    *hidden, _ = (part.weight for part in module.modules() if isinstance(part, nn.Linear))
    rest = [parameter for parameter in module.parameters() if all(parameter is not matrix for matrix in hidden)]
    return [
        torch.optim.Muon(hidden, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(rest, betas=(0.9, 0.98), fused=True),
    ]


@_coarse_products()
def fit(module: nn.Module, loss: Loss, chunks: Chunks, schedule: Schedule, checkpoint: Path | None = None) -> None:
    optimisers = _optimisers(module)
    run, first_step = asdict(schedule) | {"hours": chunks.hours}, 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        if saved["run"] != run:
            raise FocusError(f"{checkpoint} is of a run with other data or settings. Remove it to start afresh.")
        module.load_state_dict(saved["module"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        first_step = saved["step"]

    module.train()
    progress = tqdm(range(first_step, schedule.steps), "training", schedule.steps, initial=first_step, disable=None)
    for step in progress:
        # Seeded by the step, a resumed run goes on as an unbroken one would.
        torch.manual_seed(schedule.seed * schedule.steps + step)
        total = torch.stack(list(loss(chunks.draw(schedule.batch)).values())).sum()
        module.zero_grad()
        torch.autograd.backward(total)
        nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _learning_rate(schedule, step)
            optimiser.step()
        if checkpoint and ((step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == schedule.steps):
            progress.set_postfix(loss=total.item())
            states = [optimiser.state_dict() for optimiser in optimisers]
            with atomic_file(checkpoint) as temporary:
                torch.save(
                    {"run": run, "step": step + 1, "module": module.state_dict(), "optimisers": states}, temporary
                )
    module.eval()


@torch.no_grad()
def validate(loss: Loss, chunks: Chunks, batch: int) -> dict[str, float]:
    torch.manual_seed(0)
    parts = [loss(chunks.draw(batch)) for _ in range(VALIDATION_BATCHES)]
    return {name: round(sum(part[name].item() for part in parts) / len(parts), 4) for name in parts[0]}
