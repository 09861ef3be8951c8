"""The self-calibration's fit of the legs, over whole recordings: it forgets nothing, and decides only at the end."""

import numpy as np

from focus_odometry.estimation.focus.estimator import Update
from focus_odometry.estimation.focus.self_calibration.leg_fit import LegFit
from focus_odometry.estimation.focus.self_calibration.residuals import Residuals
from focus_odometry.estimation.focus.self_calibration.self_calibration import Findings, SelfCalibration
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot


class _LastingFit(LegFit):
    def add(self, residuals: Residuals) -> None:
        earlier, self._products = self._products, np.zeros_like(self._products)
        super().add(residuals)
        self._products += earlier


class WholeLegFit(SelfCalibration):
    """It listens to an estimator whose legs are fixed, and starts from its priors, so that no step counts twice."""

    def __init__(self, robot: Robot, peak_effort: float) -> None:
        super().__init__(robot, Calibration(peak_effort=peak_effort))

    def listen(self, update: Update) -> None:
        if update.leg_sample is None:
            self.interrupt()
            return
        spans = self._fit.spans
        if self.add(update.leg_sample, update.due.earlier_efforts, update.legs) and self._uses_give:
            self._proven_spans += self._fit.spans - spans

    def result(self) -> Findings | None:
        """None if no planted sole has been seen under a moving leg."""
        if not self._fit.spans:
            return None
        self._uses_give = 2 * self._proven_spans > self._fit.spans
        self._uses_zeros = self._uses_yaw = self._uses_give
        return self._findings()

    def _begin(self, peak_effort: float, calibration: Calibration) -> None:
        super()._begin(peak_effort, calibration)
        self._fit = _LastingFit(self._robot.leg_joints, peak_effort)
        self._proven_spans = 0
