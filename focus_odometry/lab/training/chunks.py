"""Drawing runs of consecutive frames from many examples."""

import numpy as np
import torch
from torch import Tensor

from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.lab.training.examples import Example


class Chunks:
    def __init__(self, examples: list[Example], length: int, device: str) -> None:
        examples = [example for example in examples if len(example["inputs"]) >= length]
        if not examples:
            raise FocusError(f"Training needs recordings with at least {length * FRAME_PERIOD:.1f} s in one piece.")
        self.rows = {
            name: torch.from_numpy(np.concatenate([example[name] for example in examples])).to(device)
            for name in examples[0]
        }
        ends = np.cumsum([len(example["inputs"]) for example in examples])
        starts = [np.arange(begin, end - length + 1) for begin, end in zip([0, *ends], ends, strict=False)]
        self._starts = torch.from_numpy(np.concatenate(starts)).to(device)
        self._within = torch.arange(length, device=device)
        self.hours = float(ends[-1]) * FRAME_PERIOD / 3600.0

    def draw(self, count: int) -> dict[str, Tensor]:
        """Count x length x ..., by PyTorch's random generator."""
        starts = self._starts[torch.randint(len(self._starts), (count,), device=self._starts.device)]
        indices = starts[:, None] + self._within
        return {name: rows[indices].float() for name, rows in self.rows.items()}
