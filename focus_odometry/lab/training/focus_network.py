"""The `focus` network: a causal Transformer whose window can be streamed exactly."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from focus_odometry.estimation.focus.features import FEATURE_COUNT
from focus_odometry.lab.training.transformer import Layer, Normalisation

WIDTH, LAYERS, HEADS, FEED_FORWARD = 80, 3, 4, 160
# Each layer looks this many frames back: 27 in all, and with the features' own 23, a window of 50.
REACH = 9
# An output of 0 means this much: metres for the pivot; metres or radians a frame for the errors.
PIVOT_UNIT = 0.05
ERROR_UNIT = 5e-4
LASTING_ERROR = 1e-3
# From a robot at rest to a foot that says nothing.
LOG_ERROR_RANGE = (math.log(5e-6), math.log(1.0))
LOG_IMU_GAIN_RANGE = (math.log(0.03), math.log(30.0))


class Outputs(NamedTuple):
    """The fields of `ContactPrediction`, for each frame of a batch."""

    pivots: Tensor
    log_errors: Tensor
    log_noises: Tensor
    log_imu_gain: Tensor


class BandedLayer(Layer):
    """A frame sees itself and `REACH` earlier ones, with a learned bias for each distance.

    Nothing depends on a frame's place in the window, so keys and values can be kept. Before the
    first frame they are zero.
    """

    def __init__(self) -> None:
        super().__init__(WIDTH, HEADS, FEED_FORWARD)
        slopes = 2.0 ** -torch.arange(0.0, 1.5 * HEADS, 1.5)
        self.distance_bias = nn.Parameter(slopes[:, None, None] * torch.arange(-REACH, 1))

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """In blocks of `REACH` frames, each against itself and the block before, so cost is linear in time."""
        key, value = (_blocks(nn.functional.pad(part, (0, 0, REACH, 0))) for part in (key, value))
        key, value = (torch.cat((part[:, :, :-1], part[:, :, 1:]), dim=3) for part in (key, value))
        # Rows one longer than they are read shift by one each: the band, with -inf around it.
        padded = nn.functional.pad(self.distance_bias, (0, REACH), value=-math.inf).expand(-1, REACH, -1)
        band = padded.flatten(1)[:, : 2 * REACH * REACH].view(HEADS, 1, REACH, 2 * REACH)
        scores = _blocks(query) @ key.transpose(-1, -2) / math.sqrt(WIDTH // HEADS) + band
        return (scores.softmax(dim=-1) @ value).flatten(2, 3)

    def stream(self, token: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        """One frame, 1 x width. The cache is 2 * heads x `REACH` x depth, keys before values."""
        normed = self.attention_norm(token)
        seen = torch.cat((cache, self.key_value(normed).view(2 * HEADS, 1, -1)), dim=1)
        key, value = seen[:HEADS], seen[HEADS:]
        scores = self.query(normed).view(HEADS, 1, -1) @ key.transpose(1, 2) / math.sqrt(WIDTH // HEADS)
        attended = (scores + self.distance_bias).softmax(dim=-1) @ value
        return self.finish(token, attended.view(1, -1)), seen


def steepened(log_errors: Tensor) -> Tensor:
    """A large error is a slide or a swing, which lasts and does not average out. Its noise grows with its cube."""
    return log_errors + 2.0 * (log_errors - math.log(LASTING_ERROR)).relu()


def _blocks(rows: Tensor) -> Tensor:
    return torch.unflatten(rows, 2, (-1, REACH))


class FocusModule(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.normalisation = Normalisation(FEATURE_COUNT)
        self.embedding = nn.Sequential(
            nn.Linear(FEATURE_COUNT, FEED_FORWARD), nn.ReLU(), nn.Linear(FEED_FORWARD, WIDTH)
        )
        self.layers = nn.ModuleList(BandedLayer() for _ in range(LAYERS))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 19))

    def forward(self, inputs: Tensor) -> Outputs:
        """Batch x time x features, time a multiple of `REACH`."""
        tokens = self.embedding(self.normalisation(inputs))
        for layer in self.layers:
            tokens = layer(tokens)
        outputs = self.head(tokens)
        pivots, errors, gains = outputs[..., :-1].unflatten(-1, (3, 2, 3)).unbind(-3)
        log_errors = errors + math.log(ERROR_UNIT)
        # The gain alone answers to the filter, so that the errors stay calibrated.
        log_noises = steepened(log_errors.detach()) + gains
        return Outputs(
            PIVOT_UNIT * pivots,
            log_errors.clamp(*LOG_ERROR_RANGE),
            log_noises.clamp(*LOG_ERROR_RANGE),
            outputs[..., -1].clamp(*LOG_IMU_GAIN_RANGE),
        )


class StreamingModule(nn.Module):
    """The same network, one frame a call: what is exported."""

    def __init__(self, network: FocusModule) -> None:
        super().__init__()
        self.network = network

    @staticmethod
    def empty_cache() -> Tensor:
        return torch.zeros(LAYERS * 2 * HEADS, REACH, WIDTH // HEADS)

    def forward(self, features: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        token, seen = self.network.embedding(self.network.normalisation(features)), []
        for index, layer in enumerate(self.network.layers):
            assert isinstance(layer, BandedLayer)
            token, layer_seen = layer.stream(token, cache[2 * HEADS * index : 2 * HEADS * (index + 1)])
            seen.append(layer_seen)
        # Slices, since `split` exports as a sequence, which ONNX Runtime is slow at.
        outputs = self.network.head(token)[0]
        pivots, errors, gains, imu_gain = outputs[:6], outputs[6:12], outputs[12:18], outputs[18:]
        log_errors = errors + math.log(ERROR_UNIT)
        logs = torch.cat((log_errors, steepened(log_errors) + gains))
        sizes = torch.cat((logs.clamp(*LOG_ERROR_RANGE), imu_gain.clamp(*LOG_IMU_GAIN_RANGE))).exp()
        return torch.cat((PIVOT_UNIT * pivots, sizes)), torch.cat(seen)[:, 1:]
