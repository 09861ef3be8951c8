"""The estimators that the parameter `method` chooses from."""

from pathlib import Path
from typing import Protocol

from focus_odometry.errors import FocusError, suggest
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.focus.estimator import FocusEstimator
from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.paper import settings as paper_settings
from focus_odometry.estimation.paper.baselines import LowestFoot, TorqueThreshold
from focus_odometry.estimation.paper.estimator import PaperEstimator
from focus_odometry.estimation.paper.network import PaperNetwork

METHODS = ("focus", "paper", "torque_threshold", "lowest_foot")


class Estimator(Protocol):
    def step(self, frame: Frame) -> Estimate: ...


def make_estimator(method: str, robot: Robot, model: Path | None = None) -> Estimator:
    """`model` replaces the shipped network of `focus` or `paper`."""
    if method == "focus":
        return FocusEstimator(robot, model)
    if method == "paper":
        return PaperEstimator(robot, PaperNetwork(robot, model), paper_settings.PAPER_NOISE)
    if method == "torque_threshold":
        reliability = TorqueThreshold(robot, paper_settings.TORQUE_THRESHOLD_GATE)
        return PaperEstimator(robot, reliability, paper_settings.TORQUE_THRESHOLD_NOISE)
    if method == "lowest_foot":
        return PaperEstimator(
            robot, LowestFoot(robot, paper_settings.LOWEST_FOOT_GATE), paper_settings.LOWEST_FOOT_NOISE
        )
    raise FocusError(f"There is no method '{method}'. {suggest(method, METHODS)}")
