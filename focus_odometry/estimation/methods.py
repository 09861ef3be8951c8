"""The estimators that the parameter `method` chooses from."""

from pathlib import Path
from typing import Protocol

from focus_odometry.errors import FocusError, suggest
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.focus.estimator import FocusEstimator
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.paper import settings as paper_settings
from focus_odometry.estimation.paper.baselines import LowestFoot, TorqueThreshold
from focus_odometry.estimation.paper.estimator import PaperEstimator
from focus_odometry.estimation.paper.network import PaperNetwork
from focus_odometry.parameters import Method

METHODS = tuple(method.value for method in Method)


class Estimator(Protocol):
    def step(self, frame: Frame) -> Estimate: ...

    def work_ahead(self) -> bool:
        """Does the slow work that the next step would begin with, and says whether there was any."""


def make_estimator(
    method: str,
    robot: Robot,
    model: Path | None = None,
    calibration: Calibration | None = None,
    earlier: Estimator | None = None,
) -> Estimator:
    """`model` replaces the shipped network of `focus` or `paper`.

    Only `focus` takes a calibration, and goes on with the heading's filters of an `earlier` estimator.
    """
    if method not in METHODS:
        raise FocusError(f"There is no method '{method}'. {suggest(method, METHODS)}")
    match Method(method):
        case Method.FOCUS:
            heading = earlier.heading if isinstance(earlier, FocusEstimator) else None
            return FocusEstimator(robot, model, calibration, heading=heading)
        case Method.PAPER:
            return PaperEstimator(robot, PaperNetwork(robot, model), paper_settings.PAPER_NOISE)
        case Method.TORQUE_THRESHOLD:
            reliability = TorqueThreshold(robot, paper_settings.TORQUE_THRESHOLD_GATE)
            return PaperEstimator(robot, reliability, paper_settings.TORQUE_THRESHOLD_NOISE)
        case Method.LOWEST_FOOT:
            lowest = LowestFoot(robot, paper_settings.LOWEST_FOOT_GATE)
            return PaperEstimator(robot, lowest, paper_settings.LOWEST_FOOT_NOISE)
