"""The paper's causal Transformer and its loss."""

import torch
from torch import Tensor, nn

from focus_odometry.estimation.paper.joint_features import FEATURE_COUNT, WINDOW
from focus_odometry.lab.training.joint_mirror import mirror_some
from focus_odometry.lab.training.transformer import Layer, Normalisation

WIDTH, LAYERS, HEADS = 128, 4, 4
# Not published; this comes within 1 % of the paper's parameter count.
FEED_FORWARD = 384
CONTACT_LOSS_SHARE = 0.3
# Ours: the FK error counts double at this speed, in m/s.
DOUBLING_SPEED = 1.0
# Ours: the weighted mean sets only the ratio of the weights, and leaves a lone foot that rolls or slips fully
# trusted. So each foot's own weighted error counts too, times this.
FOOT_GAIN = 2.5
# Only the last frame's output is used, but every frame with some past can teach.
SHORTEST_PAST = 10


class PaperModule(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.normalisation = Normalisation(FEATURE_COUNT)
        self.embedding = nn.Linear(FEATURE_COUNT, WIDTH)
        self.positions = nn.Parameter(0.2 * torch.randn(WINDOW, WIDTH))
        self.layers = nn.Sequential(*(Layer(WIDTH, HEADS, FEED_FORWARD) for _ in range(LAYERS)))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2))

    def encode(self, window: Tensor) -> Tensor:
        return torch.as_tensor(self.layers(self.embedding(self.normalisation(window)) + self.positions))

    def forward(self, window: Tensor) -> Tensor:
        """The weights of the left and right foot at the window's last frame."""
        return torch.sigmoid(self.head(self.encode(window)[:, -1]))


def paper_loss(module: PaperModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """L_FK + 0.3 L_BCE."""
    logits = _logits(module, batch)
    weights = torch.sigmoid(logits)[..., None]
    true_velocity = batch["velocity"][:, SHORTEST_PAST:]
    fused = (weights * batch["fk_velocities"][:, SHORTEST_PAST:]).sum(dim=2) / (weights.sum(dim=2) + 1e-3)
    speed_factor = 1.0 + true_velocity.norm(dim=-1) / DOUBLING_SPEED
    of_each_foot = (weights * (batch["fk_velocities"][:, SHORTEST_PAST:] - true_velocity[:, :, None])).norm(dim=-1)
    fk = (speed_factor * ((fused - true_velocity).norm(dim=-1) + FOOT_GAIN * of_each_foot.mean(dim=-1))).mean()
    return {"fk": fk, "contact": CONTACT_LOSS_SHARE * _contact_error(logits, batch)}


def contact_loss(module: PaperModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """The paper's ablation: learn contact alone."""
    return {"contact": _contact_error(_logits(module, batch), batch)}


def _logits(module: PaperModule, batch: dict[str, Tensor]) -> Tensor:
    inputs, mirrored = mirror_some(batch["inputs"], module.training)
    logits = module.head(module.encode(inputs)[:, SHORTEST_PAST:])
    return torch.where(mirrored, logits.flip(-1), logits)


def _contact_error(logits: Tensor, batch: dict[str, Tensor]) -> Tensor:
    return nn.functional.binary_cross_entropy_with_logits(logits, batch["contacts"][:, SHORTEST_PAST:])
