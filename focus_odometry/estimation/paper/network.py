"""The paper's network, in ONNX Runtime."""

import json
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.model_file import JOINTS_KEY, metadata, open_model
from focus_odometry.estimation.paper import joint_features
from focus_odometry.resources import resource_path

SHIPPED_PAPER = resource_path("models/paper.onnx")


class PaperNetwork:
    """The paper's weights, from the whole window at every frame."""

    def __init__(self, robot: Robot, model: Path | None = None) -> None:
        self._session = open_model(model or SHIPPED_PAPER, joint_features.LAYOUT)
        trained_on = json.loads(metadata(self._session)[JOINTS_KEY])
        if joint_features.leg_joint_names(robot) != trained_on:
            raise FocusError(
                f"The network of method paper knows only legs with the joints {', '.join(trained_on[:6])} "
                "and their twins. Set method to focus, which works on any biped."
            )
        self._features = joint_features.JointFeatures(robot)
        self._window: Array | None = None

    def weights(self, frame: Frame, rotation: Array) -> Array:
        inputs = self._features.step(frame)
        if self._window is None or frame.skipped:
            self._window = np.tile(inputs, (1, joint_features.WINDOW, 1))
        self._window[0, :-1] = self._window[0, 1:]
        self._window[0, -1] = inputs
        return np.asarray(self._session.run(None, {"window": self._window})[0][0], dtype=float)
