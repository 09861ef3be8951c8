"""What the `focus` network is trained on: the size of each foot's error, and the drift that results."""

import torch
from torch import Tensor

from focus_odometry.estimation.framing.frame import FRAME_PERIOD
from focus_odometry.lab.training.focus_network import REACH, FocusModule, Outputs, steepened
from focus_odometry.lab.training.reflection import reflected_outputs
from focus_odometry.lab.training.smoother import fused_errors

# About five seconds. A chunk starts with an empty cache, as a run does.
CHUNK_FRAMES = 28 * REACH
# Student's t with few degrees of freedom: a rare slip should not widen every planted foot's error.
DEGREES_OF_FREEDOM = 4.0
# No encoder resolves less than this in a frame, in metres or radians.
RESOLUTION = 1e-5
# Displacement is judged over this many frames: a step, a stride or two, and most of a chunk.
DRIFT_SPANS = (10, 50, 200)
# Errors count in full up to about this (m, over one second), and ever less beyond.
DRIFT_KNEE = 1.5e-3
# Small, since its gradient is far noisier than the likelihood's, which does most of the teaching.
DRIFT_WEIGHT = 0.15
# The same for the turn rate that the feet imply over a chunk, in rad/s.
TURN_KNEE = 3e-4
TURN_WEIGHT = 0.02
# Keeps the filter's noises near the calibrated errors where the drift does not care.
GAIN_WEIGHT = 5e-4
# Beyond a foot's size, a pivot only explains away a swinging leg. But it may lie as high as the
# knee: a joint with play makes the sole seem to turn about that joint.
LARGEST_PIVOT = (0.2, 0.08, 0.5)
PIVOT_WEIGHT = 50.0


def focus_loss(module: FocusModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    pivots, log_errors, log_noises, log_imu_gain = outputs = reflected_outputs(module, batch["inputs"])
    errors = pivot_errors(batch, pivots)
    turns = batch["foot_turns"]
    squares = torch.stack((errors[..., :2].square().mean(-1), errors[..., 2].square(), turns.square()), dim=-1)
    ratios = (squares + RESOLUTION**2) * (-2.0 * log_errors).exp()
    likelihood = log_errors + 0.5 * (DEGREES_OF_FREEDOM + 1.0) * (ratios / DEGREES_OF_FREEDOM).log1p()

    turn_weights = (-2.0 * log_noises[..., 2]).exp() * batch["joints_seen"][..., None]
    turn_rate = (turn_weights * turns).sum((1, 2)) / (turn_weights.sum((1, 2)) + 1.0) / FRAME_PERIOD
    return {
        "likelihood": likelihood.mean() - log_errors.new_tensor(RESOLUTION).log(),
        "drift": DRIFT_WEIGHT * drift_loss(batch, errors, outputs),
        "turn": TURN_WEIGHT * (turn_rate / TURN_KNEE).square().log1p().mean(),
        "gain": GAIN_WEIGHT
        * ((log_noises - steepened(log_errors.detach()).clamp(max=0.0)).square().mean() + log_imu_gain.square().mean()),
        "pivot": PIVOT_WEIGHT * (pivots.abs() - pivots.new_tensor(LARGEST_PIVOT)).relu().mean(),
    }


def pivot_errors(batch: dict[str, Tensor], pivots: Tensor) -> Tensor:
    """How far the kinematics, carried by the true motion of the body, make each pivot move."""
    return batch["foot_errors"] + (batch["foot_rotation_steps"] * pivots[..., None, :]).sum(-1)


def drift_loss(batch: dict[str, Tensor], errors: Tensor, outputs: Outputs) -> Tensor:
    """The error in displacement of a filter that weighs the feet as the network says."""
    path = fused_errors(batch, errors, outputs.log_noises, outputs.log_imu_gain).cumsum(dim=1)
    losses = []
    for span in DRIFT_SPANS:
        squares = (path[:, span:] - path[:, :-span]).square() / (DRIFT_KNEE**2 * span * FRAME_PERIOD)
        losses.append(squares[..., :2].sum(-1).log1p().mean() + 0.3 * squares[..., 2].log1p().mean())
    return torch.stack(losses).mean()
