"""The foot weights of `paper` and of its ablations, over a whole episode."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.paper.network import PaperNetwork
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.resources import resource_path

WEIGHT_CUT = 0.5


@dataclass(frozen=True)
class Models:
    """Files to run in place of the shipped networks."""

    focus: Path | None = None
    paper: Path | None = None
    contact: Path | None = None


class LearnedWeights:
    """Runs each network at most once, since it costs more than all the filters together."""

    def __init__(self, case: Case, models: Models) -> None:
        self._case = case
        self._models = models
        self._outputs: dict[Path | None, Array] = {}

    def of(self, method: str) -> Array:
        """Frames x 2 x 1."""
        if method == "binary_contact":
            return 1.0 * (self._output(self._models.contact or resource_path("models/contact.onnx")) > WEIGHT_CUT)
        weights = self._output(self._models.paper)
        return 1.0 * (weights > WEIGHT_CUT) if method == "cut_weights" else weights

    def _output(self, model: Path | None) -> Array:
        if model not in self._outputs:
            network = PaperNetwork(self._case.robot, model)
            rows = [network.weights(inputs.frame, inputs.rotation) for inputs in self._case.inputs]
            self._outputs[model] = np.array(rows)[..., None]
        return self._outputs[model]


def blends(method: str) -> bool:
    """Whether the weights blend the velocities as well as scale the covariances."""
    return method != "covariance_only"
