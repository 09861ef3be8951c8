"""Mirror images of the `focus` network's inputs and outputs."""

import torch
from torch import Tensor

from focus_odometry.estimation.focus.features import VECTORS
from focus_odometry.lab.training.focus_network import FocusModule, Outputs

BACKWARDS_SHARE = 0.25


def reflected_outputs(module: FocusModule, inputs: Tensor) -> Outputs:
    """While training, show each chunk in a mirror at random, and mirror the answers back.

    Left for right makes the feet alike. Front for back makes gaits that no controller has.
    """
    if not module.training:
        return module.forward(inputs)
    backwards = torch.rand(len(inputs), device=inputs.device) < BACKWARDS_SHARE
    sideways = torch.rand(len(inputs), device=inputs.device) < 0.5
    signs = 1.0 - 2.0 * torch.stack((backwards, sideways, torch.zeros_like(sideways)), dim=-1).float()
    *of_feet, log_imu_gain = module(reflect(inputs, signs))
    pivots, log_errors, log_noises = (
        torch.where(sideways[:, None, None, None], output.flip(2), output) for output in of_feet
    )
    return Outputs(pivots * signs[:, None, None], log_errors, log_noises, log_imu_gain)


def reflect(inputs: Tensor, signs: Tensor) -> Tensor:
    """The features of the same motion with each axis multiplied by its sign. A turned y swaps the feet."""
    other = {"left": "right", "right": "left"}
    twins = [VECTORS.index(vector._replace(owner=other.get(vector.owner, vector.owner))) for vector in VECTORS]
    is_rotation = inputs.new_tensor([vector.is_rotation for vector in VECTORS]) > 0
    is_between = inputs.new_tensor([vector.owner == "between" for vector in VECTORS]) > 0
    factors = torch.where(is_rotation, signs.prod(-1, keepdim=True), 1.0) * torch.where(is_between, signs[:, 1:2], 1.0)
    vectors = torch.unflatten(inputs[..., : 3 * len(VECTORS)], -1, (-1, 3))
    vectors = torch.where(signs[:, 1, None, None, None] < 0, vectors[:, :, inputs.new_tensor(twins).long()], vectors)
    vectors = vectors * factors[:, None, :, None] * signs[:, None, None]
    return torch.cat((vectors.flatten(-2), inputs[..., 3 * len(VECTORS) :]), dim=-1)
