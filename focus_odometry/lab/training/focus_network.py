"""The `focus` network: causal convolutions, which stream at the cost of one frame."""

import itertools
import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from focus_odometry.estimation.focus.network import SUPPORTS
from focus_odometry.estimation.focus.network_inputs import INPUT_COUNT, LOAD_VECTORS, LOADS, STEP_SCALE
from focus_odometry.lab.training.convolution import WIDTH, residual_block
from focus_odometry.lab.training.transformer import Normalisation

# With the 23 earlier frames that the inputs hold, they make a window of 50.
DILATIONS = (1, 2, 4, 8, 11)
# What an output of 1 means, in metres or seconds. The mean error and the lag grow exponentially beyond that.
PIVOT_UNIT = 0.1
MEAN_UNIT = 3e-4
LAG_UNIT = 5e-3
LARGEST_EXPONENT = 4.0
LARGEST_BEND_STEP = 0.01
# Each standard deviation at an output of 0, and the most that its logarithm can differ from that.
ERROR_RANGE = (5e-4, 5.0)
GAIN_RANGE = (1.0, 4.0)
DRIFT_RANGE = (5e-3, 5.0)
LASTING_ERROR = 3e-4
"""A larger error is a slide or a swing, which does not average out. Its noise grows with its square."""
LARGEST_NOISE = 0.2

_RANGES = [ERROR_RANGE] * 4 + [GAIN_RANGE] * 5 + [DRIFT_RANGE] * 2
# The head's outputs: the pivots, the shares of the bend, the mean errors and the lag, the ranges, and the supports.
_PIVOTS, _SHARES, _SIGNED, _SIZES, _SUPPORTS = itertools.starmap(
    slice, itertools.pairwise(itertools.accumulate((0, 6, 6, 7, len(_RANGES), len(SUPPORTS))))
)
_BEND_STEPS = [
    LOADS.start + 3 * row + axis
    for row, each in enumerate(LOAD_VECTORS)
    if each.name == "bend_step"
    for axis in range(3)
]


class Outputs(NamedTuple):
    """The fields of `Judgement`, flat, for each frame of a batch."""

    pivots: Tensor
    mean_errors: Tensor
    log_errors: Tensor
    log_noises: Tensor
    log_imu_gain: Tensor
    log_drifts: Tensor
    lag: Tensor
    support_logits: Tensor


class FocusModule(nn.Module):
    middles: Tensor
    reaches: Tensor
    units: Tensor
    bend_steps: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.normalisation = Normalisation(INPUT_COUNT)
        self.embedding = nn.Linear(INPUT_COUNT, WIDTH)
        self.blocks = nn.ModuleList(residual_block() for _ in DILATIONS)
        self.head = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, _SUPPORTS.stop)
        )
        self.head.get_parameter("3.weight").data *= 0.1
        middles, reaches = torch.tensor(_RANGES).T
        self.register_buffer("middles", middles.log())
        self.register_buffer("reaches", reaches.clone())
        self.register_buffer("units", torch.tensor([MEAN_UNIT] * 6 + [LAG_UNIT]))
        self.register_buffer("bend_steps", torch.tensor(_BEND_STEPS))

    def forward(self, inputs: Tensor) -> Outputs:
        """Batch x time x inputs. Before the first frame, the activations are zero."""
        tokens = self.embedding(self.normalisation(inputs))
        for dilation, block in zip(DILATIONS, self.blocks, strict=True):
            earlier = nn.functional.pad(tokens, (0, 0, dilation, -dilation))
            tokens = tokens + block(torch.cat((tokens, earlier), dim=-1))
        return self.read_out(tokens, inputs)

    def read_out(self, tokens: Tensor, inputs: Tensor) -> Outputs:
        raw = self.head(tokens)
        signed = self.units * (LARGEST_EXPONENT * (raw[..., _SIGNED] / LARGEST_EXPONENT).tanh()).sinh()
        logs = self.middles + self.reaches * (raw[..., _SIZES] / self.reaches).tanh()
        # A leg that bends errs by a share of the nominal bend, which the network need not rebuild from its asinh.
        bends = STEP_SCALE * inputs.index_select(-1, self.bend_steps).sinh()
        means = signed[..., :6] + raw[..., _SHARES] * bends.clamp(-LARGEST_BEND_STEP, LARGEST_BEND_STEP)
        # The gains alone answer to the filter, so that the errors stay calibrated.
        log_errors = logs[..., :4]
        log_noises = lasting(log_errors.detach()) + logs[..., 4:8]
        sizes = log_noises.clamp(max=math.log(LARGEST_NOISE)), logs[..., 8:9], logs[..., 9:]
        return Outputs(PIVOT_UNIT * raw[..., _PIVOTS], means, log_errors, *sizes, signed[..., 6:], raw[..., _SUPPORTS])


def lasting(log_errors: Tensor) -> Tensor:
    return log_errors + (log_errors - math.log(LASTING_ERROR)).relu()


class StreamingModule(nn.Module):
    """The same network, one frame a call: what is exported. The cache has each block's inputs, oldest first."""

    def __init__(self, network: FocusModule) -> None:
        super().__init__()
        self.network = network

    @staticmethod
    def empty_cache() -> Tensor:
        return torch.zeros(sum(DILATIONS), WIDTH)

    def forward(self, features: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        token, kept = self.network.embedding(self.network.normalisation(features)), []
        tokens: list[Tensor] = []
        rows = itertools.pairwise(itertools.accumulate((0, *DILATIONS)))
        for (first, end), block in zip(rows, self.network.blocks, strict=True):
            kept += [*range(first + 1, end), len(cache) + len(tokens)]
            tokens.append(token)
            token = token + block(torch.cat((token, cache[first : first + 1]), dim=-1))
        pivots, means, *logs, lag, supports = self.network.read_out(token, features)
        footing = torch.cat((pivots, means, torch.cat(logs, dim=-1).exp(), lag, supports), dim=-1)
        return footing[0], torch.cat((cache, *tokens)).index_select(0, torch.tensor(kept))
