"""Inputs as they would be with the IMU far from the hips, or on a slope. Neither says that a robot lacks support."""

import torch
from torch import Tensor

from focus_odometry.estimation.focus.features import VECTORS

SHARE = 0.2
SIZES = {"offset": (0.15, 0.02, 0.0), "attitude": (0.05, 0.08, 0.0)}
"""The standard deviations of what is added to both feet alike, in metres and radians."""


def displaced(inputs: Tensor) -> Tensor:
    """Batch x time x inputs. Each vector is changed in `SHARE` of the chunks."""
    inputs = inputs.clone()
    for name, sizes in SIZES.items():
        rows = [row for row, vector in enumerate(VECTORS) if vector.name == name and vector.owner != "between"]
        chosen = torch.rand(len(inputs), 1, 1, device=inputs.device) < SHARE
        shifts = torch.randn(len(inputs), 1, 3, device=inputs.device) * inputs.new_tensor(sizes) * chosen
        for row in rows:
            part = inputs[..., 3 * row : 3 * row + 3]
            part.copy_((part.sinh() + shifts / inputs.new_tensor(VECTORS[row].scale)).asinh())
    return inputs
