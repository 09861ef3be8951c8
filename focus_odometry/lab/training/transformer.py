"""The Transformer layer that both networks are built from."""

import math

import torch
from torch import Tensor, nn


class Layer(nn.Module):
    """Pre-norm attention and feed-forward. Subclasses say what a frame may attend to."""

    def __init__(self, width: int, heads: int, feed_forward: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, feed_forward), nn.ReLU(), nn.Linear(feed_forward, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """Batch x time x width."""
        normed = self.attention_norm(tokens)
        query = self.query(normed).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        key, value = self.key_value(normed).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return self.finish(tokens, self.attend(query, key, value).transpose(1, 2).flatten(2))

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Batch x heads x time x depth. Here, a frame sees all earlier ones."""
        # Written out: PyTorch's fused attention is several times slower at the precision that training uses.
        future = torch.full((key.shape[2],) * 2, -math.inf, device=key.device).triu(1)
        return (query @ key.transpose(-1, -2) / math.sqrt(key.shape[3]) + future).softmax(dim=-1) @ value

    def finish(self, tokens: Tensor, attended: Tensor) -> Tensor:
        tokens = tokens + self.merge(attended)
        return torch.add(tokens, self.feed_forward(tokens))


class Normalisation(nn.Module):
    """The training set's mean and deviation, kept with the weights."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(count))
        self.register_buffer("deviation", torch.ones(count))

    def fit(self, inputs: Tensor) -> None:
        deviation, mean = torch.std_mean(inputs.float(), dim=0)
        self.mean.copy_(mean)
        self.deviation.copy_(torch.where(deviation > 1e-6, deviation, 1.0))

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs - self.mean) / self.deviation
