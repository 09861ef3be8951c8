"""Mirror images of the `focus` network's inputs and outputs."""

import torch
from torch import Tensor

from focus_odometry.estimation.focus.features import VECTORS, Vector
from focus_odometry.estimation.focus.network_inputs import LOAD_VECTORS, LOADS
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
    outputs = module.forward(reflect(inputs, signs))

    def swapped(of_feet: Tensor) -> Tensor:
        return torch.where(sideways[:, None, None], of_feet.roll(of_feet.shape[-1] // 2, -1), of_feet)

    pivots, means, log_errors, log_noises = map(swapped, outputs[:4])
    both = signs.repeat(1, 2)[:, None]
    return Outputs(pivots * both, means * both, log_errors, log_noises, *outputs[4:])


def reflect(inputs: Tensor, signs: Tensor) -> Tensor:
    """The inputs of the same motion with each axis multiplied by its sign. A turned y swaps the feet."""
    reflected = _reflected(inputs, signs, VECTORS)
    if inputs.shape[-1] > LOADS.start:
        reflected[..., LOADS] = _reflected(inputs[..., LOADS], signs, LOAD_VECTORS)
    return reflected


def _reflected(inputs: Tensor, signs: Tensor, layout: tuple[Vector, ...]) -> Tensor:
    """Inputs that begin with these vectors."""
    other = {"left": "right", "right": "left"}
    twins = [layout.index(vector._replace(owner=other.get(vector.owner, vector.owner))) for vector in layout]
    is_rotation = inputs.new_tensor([vector.is_rotation for vector in layout]) > 0
    is_between = inputs.new_tensor([vector.owner == "between" for vector in layout]) > 0
    factors = torch.where(is_rotation, signs.prod(-1, keepdim=True), 1.0) * torch.where(is_between, signs[:, 1:2], 1.0)
    vectors = torch.unflatten(inputs[..., : 3 * len(layout)], -1, (-1, 3))
    vectors = torch.where(signs[:, 1, None, None, None] < 0, vectors[:, :, inputs.new_tensor(twins).long()], vectors)
    vectors = vectors * factors[:, None, :, None] * signs[:, None, None]
    return torch.cat((vectors.flatten(-2), inputs[..., 3 * len(layout) :]), dim=-1)
