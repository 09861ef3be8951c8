"""What the `focus` network is trained on: the size of each foot's error, and the drift that results."""

import torch
from torch import Tensor

from focus_odometry.estimation.features import VECTORS
from focus_odometry.estimation.focus_filter import START_ACCELEROMETER_BIAS
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.training.focus_network import REACH, FocusModule

# About five seconds. A chunk starts with an empty cache, as a run does.
CHUNK_FRAMES = 18 * REACH
# Student's t with few degrees of freedom: a rare slip should not widen every planted foot's error.
DEGREES_OF_FREEDOM = 4.0
# No encoder resolves less than this in a frame, in metres or radians.
RESOLUTION = 1e-5
# Displacement is judged over this many frames: a step, a stride or two, and most of a chunk.
DRIFT_SPANS = (10, 50, 200)
# Errors count in full up to about this (m, over one second), and ever less beyond.
DRIFT_KNEE = 1.5e-3
DRIFT_WEIGHT = 2.0
# The same for the turn rate that the feet imply over a chunk, in rad/s.
TURN_KNEE = 3e-4
TURN_WEIGHT = 0.3
# Keeps the filter's noises near the calibrated errors where the drift does not care.
GAIN_WEIGHT = 2e-3
# Beyond a foot's size, a pivot only explains away a swinging leg.
LARGEST_PIVOT = (0.2, 0.08, 0.02)
BACKWARDS_SHARE = 0.25


def focus_loss(module: FocusModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    pivots, log_errors, log_noises = reflected_outputs(module, batch["inputs"])
    errors = pivot_errors(batch, pivots)
    turns = batch["foot_turns"]
    squares = torch.stack((errors[..., :2].square().mean(-1), errors[..., 2].square(), turns.square()), dim=-1)
    ratios = (squares + RESOLUTION**2) * (-2.0 * log_errors).exp()
    likelihood = log_errors + 0.5 * (DEGREES_OF_FREEDOM + 1.0) * (ratios / DEGREES_OF_FREEDOM).log1p()

    turn_weights = (-2.0 * log_noises[..., 2]).exp() * batch["joints_seen"][..., None]
    turn_rate = (turn_weights * turns).sum((1, 2)) / (turn_weights.sum((1, 2)) + 1.0) / FRAME_PERIOD
    return {
        "likelihood": likelihood.mean() - log_errors.new_tensor(RESOLUTION).log(),
        "drift": DRIFT_WEIGHT * drift_loss(batch, errors, log_noises),
        "turn": TURN_WEIGHT * (turn_rate / TURN_KNEE).square().log1p().mean(),
        "gain": GAIN_WEIGHT * (log_noises - log_errors.detach()).square().mean(),
        "pivot": (pivots.abs() - pivots.new_tensor(LARGEST_PIVOT)).relu().mean() / LARGEST_PIVOT[2],
    }


def pivot_errors(batch: dict[str, Tensor], pivots: Tensor) -> Tensor:
    """How far the kinematics, carried by the true motion of the body, make each pivot move."""
    return batch["foot_errors"] + (batch["foot_rotation_steps"] * pivots[..., None, :]).sum(-1)


def drift_loss(batch: dict[str, Tensor], errors: Tensor, log_noises: Tensor) -> Tensor:
    """The error in displacement of a filter that weighs the feet as the network says."""
    path = fused_errors(batch, errors, log_noises).cumsum(dim=1)
    losses = []
    for span in DRIFT_SPANS:
        squares = (path[:, span:] - path[:, :-span]).square() / (DRIFT_KNEE**2 * span * FRAME_PERIOD)
        losses.append(squares[..., :2].sum(-1).log1p().mean() + 0.3 * squares[..., 2].log1p().mean())
    return torch.stack(losses).mean()


def fused_errors(batch: dict[str, Tensor], errors: Tensor, log_noises: Tensor) -> Tensor:
    """Batch x time x 3: the error of each frame's displacement, after the feet and the IMU are fused.

    With the attitude given, a Kalman filter ends where least squares over the same frames does.
    So one linear solve for each axis stands in for it, and gradients pass through. The unknowns are
    the displacements' errors and an accelerometer bias. Lengths are in millimetres, for conditioning.
    """
    foot_weights = (-2.0 * log_noises[..., (0, 0, 1)].double()).exp() * 1e-6 * batch["joints_seen"][..., None, None]
    foot_sums = (foot_weights * errors * -1e3).sum(dim=2).transpose(1, 2)
    foot_totals = foot_weights.sum(dim=2).transpose(1, 2) + 1e-6
    imu_weights = (batch["imu_noise"][:, None, 1:].double() * (FRAME_PERIOD * 1e3)) ** -2
    imu_errors = batch["imu_errors"][:, 1:].transpose(1, 2) * 1e3

    def spread(values: Tensor) -> Tensor:
        """The transpose of taking differences along time."""
        return torch.nn.functional.pad(values, (1, 0)) - torch.nn.functional.pad(values, (0, 1))

    diagonal = foot_totals + torch.nn.functional.pad(imu_weights, (1, 0)) + torch.nn.functional.pad(imu_weights, (0, 1))
    bias_column = spread(imu_weights).expand_as(diagonal)
    sides = torch.stack((foot_sums + spread(imu_weights * imu_errors), bias_column))
    unbiased, response = solve_tridiagonal(diagonal, -imu_weights, sides)
    bias_weight = imu_weights.sum(-1) + (START_ACCELEROMETER_BIAS * FRAME_PERIOD**2 * 1e3) ** -2
    bias = ((imu_weights * imu_errors).sum(-1) - (bias_column * unbiased).sum(-1)) / (
        bias_weight - (bias_column * response).sum(-1)
    )
    return (1e-3 * (unbiased - response * bias[..., None])).transpose(1, 2).float()


def solve_tridiagonal(diagonal: Tensor, beside: Tensor, sides: Tensor) -> Tensor:
    """Symmetric systems along the last axis, by parallel cyclic reduction: log2(n) passes."""

    def shifted(values: Tensor, by: int, fill: float = 0.0) -> Tensor:
        return torch.nn.functional.pad(values, (by, -by), value=fill)

    upper, reach = torch.nn.functional.pad(beside, (0, 1)), 1
    while reach < diagonal.shape[-1]:
        lower = shifted(upper, reach)
        from_below, from_above = lower / shifted(diagonal, reach, 1.0), upper / shifted(diagonal, -reach, 1.0)
        diagonal = diagonal - from_below * lower - from_above * upper
        sides = sides - from_below * shifted(sides, reach) - from_above * shifted(sides, -reach)
        upper, reach = -from_above * shifted(upper, -reach), 2 * reach
    return sides / diagonal


def reflected_outputs(module: FocusModule, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """While training, show each chunk in a mirror at random, and mirror the answers back.

    Left for right makes the feet alike. Front for back makes gaits that no controller has.
    """
    if not module.training:
        return tuple(module(inputs))  # type: ignore[return-value]
    backwards = torch.rand(len(inputs), device=inputs.device) < BACKWARDS_SHARE
    sideways = torch.rand(len(inputs), device=inputs.device) < 0.5
    signs = 1.0 - 2.0 * torch.stack((backwards, sideways, torch.zeros_like(sideways)), dim=-1).float()
    outputs = module(reflect(inputs, signs))
    pivots, log_errors, log_noises = (
        torch.where(sideways[:, None, None, None], output.flip(2), output) for output in outputs
    )
    return pivots * signs[:, None, None], log_errors, log_noises


def reflect(inputs: Tensor, signs: Tensor) -> Tensor:
    """The features of the same motion with each axis multiplied by its sign. A turned y swaps the feet."""
    other = {"left": "right", "right": "left"}
    twins = [VECTORS.index(vector._replace(owner=other.get(vector.owner, vector.owner))) for vector in VECTORS]
    is_rotation = inputs.new_tensor([vector.is_rotation for vector in VECTORS]) > 0
    is_between = inputs.new_tensor([vector.owner == "between" for vector in VECTORS]) > 0
    factors = torch.where(is_rotation, signs.prod(-1, keepdim=True), 1.0) * torch.where(is_between, signs[:, 1:2], 1.0)
    vectors = inputs[..., : 3 * len(VECTORS)].unflatten(-1, (-1, 3))
    vectors = torch.where(signs[:, 1, None, None, None] < 0, vectors[:, :, twins], vectors)
    vectors = vectors * factors[:, None, :, None] * signs[:, None, None]
    return torch.cat((vectors.flatten(-2), inputs[..., 3 * len(VECTORS) :]), dim=-1)
