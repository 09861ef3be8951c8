"""Proximal policy optimisation (Schulman et al., arXiv:1707.06347) of a mirror-symmetric controller."""

import itertools
import math

import torch
from torch import Tensor, nn

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.policies.controller import OBSERVATION_LIMIT, Policy
from focus_odometry.lab.simulation.policies.environment import PRIVILEGED_COUNT
from focus_odometry.lab.simulation.policies.tracker import ACTION_SIGNS, OBSERVATION_SIZE, VIEW_ORDER, VIEW_SIGNS

# Of the actor's hidden layers and the critic's. Walking alone needs less.
WIDTHS, WALKING_WIDTHS = ((256, 192), (384, 256)), ((128, 96), (160, 128))
DISCOUNT, TRACE_DECAY = 0.98, 0.92
CLIP_RATIO = 0.2
LARGEST_WEIGHT = 2.0
EPOCHS, MINIBATCHES = 3, 6
# The learning rate follows the policy's change in a round, in nats.
TARGET_DIVERGENCE = 0.02
LEARNING_RATES = (2e-5, 1e-3)
ENTROPY_WEIGHT = 0.002
FIRST_NOISE, LEAST_NOISE = 0.3, 0.08
# An input that never changes must not be divided by zero.
LEAST_DEVIATION = 0.02
# The inputs' statistics are frozen after this many steps.
NORMALISING_STEPS = 10_000_000
# Where the processor has it, half precision more than doubles the speed; elsewhere it is far slower.
CPU_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def _layers(*widths: int) -> nn.Sequential:
    linear = [nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    nn.init.normal_(linear[-1].weight, std=1e-3)
    nn.init.zeros_(linear[-1].bias)
    return nn.Sequential(*(layer for hidden in linear[:-1] for layer in (hidden, nn.ELU())), linear[-1])


def _forward(layers: nn.Sequential, inputs: Tensor) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16, enabled=CPU_HAS_BFLOAT16):
        hidden = layers[:-1](inputs)
    outputs: Tensor = layers[-1](hidden.float())
    return outputs


class Learner(nn.Module):
    mean: Tensor
    variance: Tensor
    steps: Tensor

    def __init__(self, walks_only: bool = False) -> None:
        super().__init__()
        actor_widths, critic_widths = WALKING_WIDTHS if walks_only else WIDTHS
        self.actor = _layers(OBSERVATION_SIZE, *actor_widths, 6)
        self.critic = _layers(OBSERVATION_SIZE + PRIVILEGED_COUNT, *critic_widths, 1)
        self.log_noise = nn.Parameter(torch.full((6,), math.log(FIRST_NOISE)))
        self.register_buffer("mean", torch.zeros(OBSERVATION_SIZE))
        self.register_buffer("variance", torch.ones(OBSERVATION_SIZE))
        self.register_buffer("steps", torch.tensor(0))
        self.to("cuda" if torch.cuda.is_available() else "cpu")
        self.optimiser = torch.optim.Adam(self.parameters(), 3e-4, fused=True)

    def policy(self) -> Policy:
        layers = [layer for layer in self.actor if isinstance(layer, nn.Linear)]
        weights, biases = [_array(layer.weight.T) for layer in layers], [_array(layer.bias) for layer in layers]
        return Policy(_array(self.mean), _array(self._deviation()), weights, biases)

    def noise(self) -> Array:
        return _array(self.log_noise.exp())

    def improve(self, experience: dict[str, Array], pace: float) -> None:
        """Learn from one round, laid out as ticks x robots. `pace` falls from 1 to 0 to let the policy settle."""
        data = {name: self._tensor(values) for name, values in experience.items()}
        views = data["observations"][..., self._tensor(VIEW_ORDER)] * self._tensor(VIEW_SIGNS)
        inputs = ((views - self.mean) / self._deviation()).clamp(-OBSERVATION_LIMIT, OBSERVATION_LIMIT)
        critic_inputs = torch.cat([inputs, data["privileged"][:, :, None].expand(-1, -1, 2, -1)], dim=-1)
        actions = data["actions"][:-1] * self._tensor(ACTION_SIGNS)
        with torch.no_grad():
            values = self._value(critic_inputs)
            advantages = _advantages(values, data["rewards"], data["fell"], data["ended"])
            returns = advantages + values[:-1]
            advantages = (advantages - advantages.mean()) / advantages.std()
            log_densities = self._log_density(inputs[:-1], actions)
            # The experience is of the policy a round ago (decoupled PPO, arXiv:2110.00641).
            advantages *= (log_densities - data["log_densities"][:-1]).exp().clamp(max=LARGEST_WEIGHT)
        batch = [x.flatten(0, 1) for x in (critic_inputs[:-1], actions, log_densities, advantages, returns)]
        for _ in range(EPOCHS):
            chunks = torch.randperm(returns.numel(), device=returns.device).chunk(MINIBATCHES)
            divergence = torch.stack([self._descend(*(x[rows] for x in batch)) for rows in chunks]).mean()
        self._adapt_learning_rate(float(divergence), pace)
        self.steps += returns.numel()
        if self.steps < NORMALISING_STEPS:
            share = returns.numel() / self.steps
            self.mean.lerp_(views.mean(dim=(0, 1, 2)), share)
            self.variance.lerp_((views - self.mean).square().mean(dim=(0, 1, 2)), share)

    def _descend(self, inputs: Tensor, actions: Tensor, before: Tensor, advantages: Tensor, returns: Tensor) -> Tensor:
        log_ratio = self._log_density(inputs[..., :OBSERVATION_SIZE], actions) - before
        ratio = log_ratio.exp()
        gain = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP_RATIO, 1 + CLIP_RATIO) * advantages).mean()
        loss = (self._value(inputs) - returns).square().mean() - gain - 2 * ENTROPY_WEIGHT * self.log_noise.sum()
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        self.optimiser.step()
        self.log_noise.data.clamp_(min=math.log(LEAST_NOISE))
        return (ratio - 1 - log_ratio).mean().detach()

    def _adapt_learning_rate(self, divergence: float, pace: float) -> None:
        (group,) = self.optimiser.param_groups
        wanted = TARGET_DIVERGENCE * max(pace, 0.05)
        rate = group["lr"] * (1.15 if divergence < wanted else 1 / 1.15)
        group["lr"] = min(max(rate, LEARNING_RATES[0]), LEARNING_RATES[1])

    def _log_density(self, inputs: Tensor, actions: Tensor) -> Tensor:
        scores = (actions - _forward(self.actor, inputs)) / self.log_noise.exp()
        density: Tensor = -(scores.square() / 2 + self.log_noise).sum(dim=(-1, -2))
        return density

    def _value(self, inputs: Tensor) -> Tensor:
        return _forward(self.critic, inputs).sum(dim=(-1, -2))

    def _deviation(self) -> Tensor:
        return self.variance.sqrt().clamp(min=LEAST_DEVIATION)

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values, device=self.mean.device)


def _advantages(values: Tensor, rewards: Tensor, fell: Tensor, ended: Tensor) -> Tensor:
    """Generalised advantage estimation (arXiv:1506.02438). A clip that merely ran out keeps its last value."""
    following = torch.lerp(values[1:], values[:-1] * (1 - fell[:-1]), ended[:-1])
    advantages = rewards[:-1] + DISCOUNT * following - values[:-1]
    carried = DISCOUNT * TRACE_DECAY * (1 - ended)
    for tick in reversed(range(len(advantages) - 1)):
        advantages[tick] += carried[tick] * advantages[tick + 1]
    return advantages


def _array(values: Tensor) -> Array:
    return values.detach().cpu().numpy().copy()
