"""Mirror images, left for right, of the A3 Ultra's joint-space inputs."""

import torch
from torch import Tensor

_VECTOR, _AXIAL, _LEG = [1, -1, 1], [-1, 1, -1], [1, -1, -1, 1, 1, -1]
# Acceleration, angular velocity, each leg's positions and velocities, and for Legolas the vertical.
_SIGNS = _VECTOR + _AXIAL + 4 * _LEG + _VECTOR
_ORDER = [*range(6), *range(12, 18), *range(6, 12), *range(24, 30), *range(18, 24), *range(30, 33)]


def mirror_some(inputs: Tensor, is_training: bool) -> tuple[Tensor, Tensor]:
    """While training, half the chunks are mirrored. Also gives which, as batch x 1 x 1."""
    count = inputs.shape[-1]
    mirrored = torch.rand(len(inputs), 1, 1, device=inputs.device) < 0.5 * is_training
    return torch.where(mirrored, inputs[..., _ORDER[:count]] * inputs.new_tensor(_SIGNS[:count]), inputs), mirrored
