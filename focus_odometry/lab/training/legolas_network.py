"""The Legolas-style regressor and its loss."""

import torch
from torch import Tensor

from focus_odometry.lab.baselines.legolas import FEATURE_COUNT
from focus_odometry.lab.training.convolution import CausalConvolution
from focus_odometry.lab.training.joint_mirror import mirror_some

# With the present frame, they span one second.
DILATIONS = (1, 2, 4, 8, 16, 18)
JUDGED_FRAMES = 150
CHUNK_FRAMES = sum(DILATIONS) + JUDGED_FRAMES
# Errors that last are what drifts, so the mean velocity over these many frames counts as well as each frame's.
SPANS = (1, 25, JUDGED_FRAMES)


class LegolasModule(CausalConvolution):
    """Gives the IMU's mean velocity over each frame, in m/s and in the body's axes."""

    def __init__(self) -> None:
        super().__init__(FEATURE_COUNT, 3, DILATIONS)


def legolas_loss(module: LegolasModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    inputs, mirrored = mirror_some(batch["inputs"], module.training)
    velocities = module(inputs)
    velocities = torch.where(mirrored, velocities * velocities.new_tensor((1.0, -1.0, 1.0)), velocities)
    errors = velocities - batch["velocity"][:, module.past :]
    return {f"over_{span}": torch.unflatten(errors, 1, (-1, span)).mean(dim=2).norm(dim=-1).mean() for span in SPANS}
