"""The estimators that the parameter `method` chooses from."""

from pathlib import Path
from typing import Protocol

from focus_odometry.errors import FocusError, suggest
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.robot import Robot

METHODS = ("focus", "paper", "torque_threshold", "lowest_foot")


class Estimator(Protocol):
    def step(self, frame: Frame) -> Estimate: ...


def make_estimator(method: str, robot: Robot, model: Path | None = None) -> Estimator:
    """`model` replaces the shipped network of `focus` or `paper`."""
    raise FocusError(f"There is no method '{method}'. {suggest(method, METHODS)}")
