"""What the `focus` network is trained on: each foot's error, the drift that results, the support and the lag."""

import torch
from torch import Tensor

from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.lab.training.displacement import displaced
from focus_odometry.lab.training.focus_network import FocusModule, Outputs, lasting
from focus_odometry.lab.training.reflection import reflected_outputs
from focus_odometry.lab.training.smoother import fused_errors

# Six seconds. A chunk starts with an empty cache, as a run does.
CHUNK_FRAMES = 300
# Student's t with few degrees of freedom: a rare slip should not widen every planted foot's error.
DEGREES_OF_FREEDOM = 4.0
# No encoder resolves less than this in a frame, in metres.
RESOLUTION = 1e-5
# Displacement is judged over this many frames: a step, a stride or two, and most of a chunk.
DRIFT_SPANS = (10, 50, 200)
# Errors count in full up to about this (m, over one second), and ever less beyond.
DRIFT_KNEE = 1.5e-3
VERTICAL_SHARE = 0.3
# The network foretells the mean error of the velocity over this many frames, to a resolution in m/s.
FORETOLD_FRAMES = 150
DRIFT_RESOLUTION = 1e-4
# Beyond a foot's size, a pivot only explains away a swinging leg. But it may lie as high as the
# knee: a joint with play makes the sole seem to turn about that joint.
LARGEST_PIVOT = (0.2, 0.08, 0.5)
# The drift's gradient is far noisier than the others. `gain` keeps the noises near the errors where it does not care.
WEIGHTS = {"likelihood": 1.0, "drift": 0.25, "foretold": 0.1, "support": 0.5, "lag": 400.0, "gain": 5e-4, "pivot": 50.0}


def focus_loss(module: FocusModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    outputs = reflected_outputs(module, displaced(batch["inputs"]))
    errors = pivot_errors(batch, outputs)
    path = path_errors(batch, errors, outputs)
    drifts = (path[:, FORETOLD_FRAMES:] - path[:, :-FORETOLD_FRAMES]).detach() / (FORETOLD_FRAMES * FRAME_PERIOD)
    foretold = outputs.log_drifts[:, FORETOLD_FRAMES // 2 : -FORETOLD_FRAMES // 2]
    gains = torch.cat((outputs.log_noises - lasting(outputs.log_errors.detach()), outputs.log_imu_gain), dim=-1)
    losses = {
        "likelihood": _surprise(_level_and_vertical(errors).flatten(-2), outputs.log_errors, RESOLUTION),
        "drift": drift_loss(path),
        "foretold": _surprise(_level_and_vertical(drifts), foretold, DRIFT_RESOLUTION),
        "support": torch.nn.functional.cross_entropy(outputs.support_logits.transpose(1, 2), batch["support"].long()),
        "lag": (outputs.lag[..., 0] - batch["lag"]).abs().mean(),
        "gain": gains.square().mean(),
        "pivot": (outputs.pivots.abs() - path.new_tensor(2 * LARGEST_PIVOT)).relu().mean(),
    }
    return {name: WEIGHTS[name] * loss for name, loss in losses.items()}


def pivot_errors(batch: dict[str, Tensor], outputs: Outputs) -> Tensor:
    """How far the kinematics, carried by the true motion of the body, make each pivot move beyond the mean foretold."""
    x, y, z = torch.unflatten(outputs.mean_errors, -1, (2, 3)).unbind(-1)
    cos, sin = batch["level"][..., None, :].unbind(-1)
    rolled = (batch["foot_rotation_steps"] * torch.unflatten(outputs.pivots, -1, (2, 1, 3))).sum(-1)
    return batch["foot_errors"] + rolled - torch.stack((cos * x - sin * y, sin * x + cos * y, z), dim=-1)


def path_errors(batch: dict[str, Tensor], errors: Tensor, outputs: Outputs) -> Tensor:
    """Of a filter that weighs the feet as the network says."""
    log_noises = torch.unflatten(outputs.log_noises, -1, (2, 2))
    return fused_errors(batch, errors, log_noises, outputs.log_imu_gain[..., 0]).cumsum(dim=1)


def drift_loss(path: Tensor) -> Tensor:
    losses = []
    for span in DRIFT_SPANS:
        squares = (path[:, span:] - path[:, :-span]).square() / (DRIFT_KNEE**2 * span * FRAME_PERIOD)
        losses.append(squares[..., :2].sum(-1).log1p().mean() + VERTICAL_SHARE * squares[..., 2].log1p().mean())
    return torch.stack(losses).mean()


def _level_and_vertical(errors: Tensor) -> Tensor:
    """The mean squares."""
    return torch.stack((errors[..., :2].square().mean(-1), errors[..., 2].square()), dim=-1)


def _surprise(squares: Tensor, log_sigmas: Tensor, resolution: float) -> Tensor:
    """The negative log-likelihood of Student's t, from that of an error of the resolution."""
    ratios = (squares + resolution**2) * (-2.0 * log_sigmas).exp()
    surprises = log_sigmas + 0.5 * (DEGREES_OF_FREEDOM + 1.0) * (ratios / DEGREES_OF_FREEDOM).log1p()
    return surprises.mean() - squares.new_tensor(resolution).log()
