"""The CoCo-style network, and its loss: the error of the fused velocity, with no contact labels."""

import math

import torch
from torch import Tensor

from focus_odometry.estimation.focus.features import FEATURE_COUNT
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.lab.baselines.coco import POINT_COUNT
from focus_odometry.lab.baselines.invariant_filter import STARTING_BIAS
from focus_odometry.lab.training.convolution import CausalConvolution
from focus_odometry.lab.training.reflection import BACKWARDS_SHARE, reflect

# With the 23 frames that the features look back, a window of 50, as for `focus`.
DILATIONS = (1, 2, 4, 8, 11)
JUDGED_FRAMES = 60
CHUNK_FRAMES = sum(DILATIONS) + JUDGED_FRAMES
# A point's standard deviation in m/s: at an output of 0, and at the extremes, which are this many e-folds away.
USUAL_DEVIATION, LOG_RANGE = 0.3, 6.5
# For a mean over so many frames, the error in m/s up to which it counts in full. Errors that last are what drifts.
KNEES = {1: 0.01, JUDGED_FRAMES: 0.002}


class CocoModule(CausalConvolution):
    def __init__(self) -> None:
        super().__init__(FEATURE_COUNT, 6 * POINT_COUNT, DILATIONS)

    def forward(self, frames: Tensor) -> Tensor:
        """For each point, a lower triangular W: the covariance of its velocity, in level axes, is (W^T W)^-1."""
        outputs = torch.unflatten(super().forward(frames), -1, (POINT_COUNT, 6))
        scales = (-math.log(USUAL_DEVIATION) - LOG_RANGE * (0.5 * outputs[..., :3]).tanh()).exp()
        yx, zx, zy = outputs[..., 3], outputs[..., 4], outputs[..., 5]
        one, zero = torch.ones_like(yx), torch.zeros_like(yx)
        shear = torch.stack((one, zero, zero, yx, one, zero, zx, zy, one), dim=-1)
        return scales[..., None] * torch.unflatten(shear, -1, (3, 3))


def coco_loss(module: CocoModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    judged = {name: rows[:, module.past :].double() for name, rows in batch.items() if name != "inputs"}
    whitening = _reflected(module, batch["inputs"]).double() @ judged["level_axes"].transpose(-1, -2)[:, :, None]
    errors = fused_velocity_errors(whitening, judged["point_velocities"], judged["imu_errors"], judged["imu_noise"])
    means = {span: torch.unflatten(errors.float(), 1, (-1, span)).mean(dim=2) for span in KNEES}
    return {f"over_{span}": (means[span] / knee).square().sum(-1).log1p().mean() for span, knee in KNEES.items()}


def fused_velocity_errors(whitening: Tensor, point_velocities: Tensor, imu_errors: Tensor, imu_noise: Tensor) -> Tensor:
    """Batch x time x 3. As `smoother.fused_errors`, but a point's covariance ties the axes together.

    Each point says that the error is minus its own velocity, and the IMU says how the error changes from frame to
    frame, but for a constant bias.
    """
    count, frames = imu_noise.shape
    information = whitening.transpose(-1, -2) @ whitening
    differences = torch.eye(frames, dtype=imu_noise.dtype, device=imu_noise.device).diff(dim=0)
    # The bias correlates all of the IMU's errors (Sherman and Morrison's formula).
    weights = imu_noise[:, 1:] ** -2
    shared = weights / (weights.sum(dim=1, keepdim=True) + (STARTING_BIAS * FRAME_PERIOD) ** -2)
    from_imu = differences.T @ (weights.diag_embed() - weights[:, :, None] * shared[:, None])

    normal = imu_noise.new_zeros(count, frames, 3, frames, 3)
    normal.diagonal(dim1=2, dim2=4).copy_((from_imu @ differences)[..., None])
    normal.diagonal(dim1=1, dim2=3).add_(information.sum(dim=2).permute(0, 2, 3, 1))
    sides = from_imu @ imu_errors[:, 1:] - (information @ point_velocities[..., None]).sum(dim=2)[..., 0]
    return torch.reshape(torch.linalg.solve(normal.view(count, 3 * frames, -1), sides.flatten(1)), sides.shape)


def _reflected(module: CocoModule, inputs: Tensor) -> Tensor:
    """As `reflection.reflected_outputs`. Left for right swaps the feet, and front for back the heel and the toe."""
    shares = inputs.new_tensor((BACKWARDS_SHARE, 0.5, 0.0)) * module.training
    flips = torch.rand(len(inputs), 3, device=inputs.device) < shares
    signs = 1.0 - 2.0 * flips.float()
    whitening = torch.unflatten(module(reflect(inputs, signs)), 2, (2, -1))
    for axis, dim in ((1, 2), (0, 3)):
        whitening = torch.where(flips[:, axis].view(-1, 1, 1, 1, 1, 1), whitening.flip(dim), whitening)
    return whitening.flatten(2, 3) * signs[:, None, None, None]
