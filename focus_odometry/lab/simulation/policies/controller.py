"""A trained controller: its style, its network in NumPy, and its file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.policies.tracker import ACTION_SIGNS, VIEW_ORDER, VIEW_SIGNS
from focus_odometry.lab.simulation.world.model import Gains
from focus_odometry.resources import resource_path

FORMAT_VERSION = 1
OBSERVATION_LIMIT = 8.0


@dataclass(frozen=True)
class Style:
    gains: Gains
    smoothness: float
    """Weights in the reward, as factors: on steady actions, on an upright trunk and on exact footwork."""
    posture: float
    footwork: float


COMMON_STYLE = Style(Gains(1.0, 1.0, 1.0), smoothness=1.0, posture=1.0, footwork=1.0)
STYLES = {
    "supple": Style(Gains(0.6, 0.9, 0.9), smoothness=1.5, posture=0.5, footwork=1.0),
    "lively": Style(Gains(1.0, 0.75, 0.75), smoothness=0.5, posture=1.0, footwork=0.7),
    "stiff": Style(Gains(1.6, 1.15, 1.7), smoothness=1.0, posture=1.6, footwork=1.3),
    "held_out": Style(Gains(0.8, 1.1, 1.3), smoothness=0.8, posture=0.75, footwork=1.15),
}
TEST_CONTROLLER = "held_out"
TRAINING_CONTROLLERS = tuple(name for name in STYLES if name != TEST_CONTROLLER)
# This one owes nothing to the common policy. It only walks, on the A3, in postures of its own.
UNRELATED_CONTROLLER = "unrelated"
UNRELATED_STYLE = Style(Gains(1.25, 1.35, 0.8), smoothness=0.35, posture=2.0, footwork=0.55)


@dataclass
class Policy:
    mean: Array
    deviation: Array
    weights: list[Array]
    biases: list[Array]

    def __call__(self, observations: Array) -> Array:
        """Robots x legs x 6 actions."""
        views = (observations[:, VIEW_ORDER] * VIEW_SIGNS - self.mean) / self.deviation
        values = np.minimum(np.maximum(views, -OBSERVATION_LIMIT), OBSERVATION_LIMIT).reshape(-1, len(self.mean))
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values = values @ weight + bias
            values = np.maximum(values, np.exp(np.minimum(values, 0)) - 1)  # ELU
        return np.asarray((values @ self.weights[-1] + self.biases[-1]).reshape(-1, 2, 6) * ACTION_SIGNS)

    def save(self, path: Path, steps: int) -> None:
        layers = {f"weight_{index}": weight for index, weight in enumerate(self.weights)}
        layers |= {f"bias_{index}": bias for index, bias in enumerate(self.biases)}
        with path.open("wb") as file:
            np.savez(file, version=FORMAT_VERSION, steps=steps, mean=self.mean, deviation=self.deviation, **layers)  # type: ignore[arg-type]

    @classmethod
    def load(cls, path: Path) -> "Policy":
        if not path.is_file():
            raise FocusError(f"There is no controller at {path}. `focus-odometry train-controller` makes them.")
        with np.load(path) as file:
            if file["version"] != FORMAT_VERSION:
                raise FocusError(f"{path} has format version {file['version']}; this release reads {FORMAT_VERSION}.")
            layers = range(sum(name.startswith("weight_") for name in file))
            weights, biases = ([file[f"{kind}_{index}"] for index in layers] for kind in ("weight", "bias"))
            return cls(file["mean"], file["deviation"], weights, biases)


def shipped_policy(name: str) -> Policy:
    return Policy.load(resource_path(f"lab/simulation/controllers/{name}.npz"))
