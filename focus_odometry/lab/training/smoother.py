"""A differentiable stand-in for the filter."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from focus_odometry.estimation.frame import FRAME_PERIOD

ACCELEROMETER_BIAS = 0.07
"""Its standard deviation, in m/s^2."""


def fused_errors(batch: dict[str, Tensor], errors: Tensor, log_noises: Tensor, log_imu_gain: Tensor) -> Tensor:
    """Batch x time x 3: the error of each frame's displacement, after the feet and the IMU are fused.

    With the attitude given, a Kalman filter ends where least squares over the same frames does.
    So one linear solve for each axis stands in for it, and gradients pass through. The unknowns are
    the displacements' errors and an accelerometer bias. Lengths are in millimetres, for conditioning.
    """
    per_axis = torch.cat((log_noises[..., :1], log_noises[..., :2]), dim=-1)
    foot_weights = (-2.0 * per_axis.double()).exp() * 1e-6 * batch["joints_seen"][..., None, None]
    foot_sums = (foot_weights * errors * -1e3).sum(dim=2).transpose(1, 2)
    foot_totals = foot_weights.sum(dim=2).transpose(1, 2) + 1e-6
    imu_weights = ((batch["imu_noise"] * log_imu_gain.exp())[:, None, 1:].double() * (FRAME_PERIOD * 1e3)).pow(-2)
    imu_errors = batch["imu_errors"][:, 1:].transpose(1, 2) * 1e3

    def spread(values: Tensor) -> Tensor:
        """The transpose of taking differences along time."""
        return pad(values, (1, 0)) - pad(values, (0, 1))

    diagonal = foot_totals + pad(imu_weights, (1, 0)) + pad(imu_weights, (0, 1))
    bias_column = spread(imu_weights).expand_as(diagonal)
    sides = torch.stack((foot_sums + spread(imu_weights * imu_errors), bias_column))
    unbiased, response = solve_tridiagonal(diagonal, -imu_weights, sides)
    bias_weight = imu_weights.sum(-1) + (ACCELEROMETER_BIAS * FRAME_PERIOD**2 * 1e3) ** -2
    bias = ((imu_weights * imu_errors).sum(-1) - (bias_column * unbiased).sum(-1)) / (
        bias_weight - (bias_column * response).sum(-1)
    )
    return torch.transpose(1e-3 * (unbiased - response * bias[..., None]), 1, 2).float()


def solve_tridiagonal(diagonal: Tensor, beside: Tensor, sides: Tensor) -> Tensor:
    """Symmetric systems along the last axis, by parallel cyclic reduction: log2(n) passes."""

    def shifted(values: Tensor, by: int, fill: float = 0.0) -> Tensor:
        return pad(values, (by, -by), value=fill)

    upper, reach = pad(beside, (0, 1)), 1
    while reach < diagonal.shape[-1]:
        lower = shifted(upper, reach)
        from_below, from_above = lower / shifted(diagonal, reach, 1.0), upper / shifted(diagonal, -reach, 1.0)
        diagonal = diagonal - from_below * lower - from_above * upper
        sides = sides - from_below * shifted(sides, reach) - from_above * shifted(sides, -reach)
        upper, reach = -from_above * shifted(upper, -reach), 2 * reach
    return sides / diagonal
