"""The causal convolutional network that the learned baselines are built from."""

import torch
from torch import Tensor, nn

from focus_odometry.lab.training.transformer import Normalisation

WIDTH = 96


def residual_block() -> nn.Module:
    """From a frame's activations and an earlier frame's to what is added to the former."""
    return nn.Sequential(nn.LayerNorm(2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH))


class CausalConvolution(nn.Module):
    """Residual blocks that each join a frame with the one `dilation` earlier. Nothing is padded."""

    def __init__(self, inputs: int, outputs: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.dilations = dilations
        self.past = sum(dilations)
        """How many frames come before the first that has an output."""
        self.normalisation = Normalisation(inputs)
        self.embedding = nn.Linear(inputs, WIDTH)
        self.blocks = nn.ModuleList(residual_block() for _ in dilations)
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, outputs))

    def forward(self, frames: Tensor) -> Tensor:
        """From batch x time x inputs to batch x (time - `past`) x outputs."""
        tokens = self.embedding(self.normalisation(frames))
        for dilation, block in zip(self.dilations, self.blocks, strict=True):
            tokens = tokens[:, dilation:] + block(torch.cat((tokens[:, dilation:], tokens[:, :-dilation]), dim=-1))
        return torch.as_tensor(self.head(tokens))
