"""The estimator and its output, kept going through refusals and divergence."""

import dataclasses
import math

import numpy as np

from focus_odometry.errors import FocusError
from focus_odometry.estimation.checks.gate import Gate
from focus_odometry.estimation.estimate import Doubt, Estimate
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.methods import Estimator, make_estimator
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.output.stage import OutputStage
from focus_odometry.estimation.status import Fault
from focus_odometry.estimation.unseen_motion import Coasting, UncheckedSteps
from focus_odometry.parameters import Parameters

# Only a singular matrix or an overflow is divergence. Any other error is a mistake in the code, and must show.
DIVERGENCE = np.linalg.LinAlgError, OverflowError


class Tracking:
    def __init__(
        self, parameters: Parameters, robot: Robot, events: EventLog, intake: Intake, given: Calibration | None
    ) -> None:
        self._parameters, self._robot, self._events, self._intake = parameters, robot, events, intake
        self._model = parameters.model_path()
        self._given = self.calibration = given
        self.restart(keeps_learning=False, keeps_heading=False)

    def restart(self, keeps_learning: bool, keeps_heading: bool) -> None:
        """A new estimator, at the origin. It may keep the calibration, and the heading's filters."""
        if keeps_heading:
            self.work_ahead()  # The heading must not depend on whether the caller had time for this.
        self.calibration = self.calibration if keeps_learning else self._given
        earlier = self._estimator if keeps_heading else None
        method = self._parameters.method
        self._estimator: Estimator = make_estimator(method, self._robot, self._model, self.calibration, earlier)
        intake = self._intake
        self.output = OutputStage(self._parameters, self._robot, self._events, intake.sensor_time, intake.joint_history)
        self._unchecked = UncheckedSteps()
        self._last: Estimate | None = None
        self._doubt: Doubt | None = None
        self._coasting: Coasting | None = None

    def step(self, frame: Frame) -> Estimate | None:
        """After a refusal, all that was learnt is void but the heading, and the pose goes on from the last one."""
        if coasting := self._coasting:
            coasting.add(frame, imu_is_sound=True)
            set_pose = self._pose_to_set
            self.restart(keeps_learning=False, keeps_heading=coasting.imu_was_sound)
            self.output.anchor = set_pose
            if frame.orientation is None:
                frame = dataclasses.replace(frame, orientation=coasting.attitude)
        try:
            estimate = self._estimator.step(frame)
            _require_finite(estimate)
        except DIVERGENCE:
            self._coasting = coasting
            self._diverge(frame)
            return None
        except FocusError as error:
            self._events.report("estimator", Fault("estimator", str(error), lasting=False))
            self._events.refuse_frames(1, had_passed=True)
            return None
        self._events.report("estimator", None)
        if coasting and not self.output.anchor:
            self.output.anchor = coasting.anchor(estimate)
        self._last, self.calibration = estimate, estimate.calibration
        return estimate

    def publish(self, frame: Frame, estimate: Estimate, gate: Gate) -> list[Estimate]:
        self._doubt = self._unchecked.step(frame, estimate, gate)
        if self._pose_to_set:
            # Its covariance replaces the doubt of the steps so far.
            self._unchecked, self._doubt = UncheckedSteps(), None
        return self.output.add_estimate(estimate, self._doubt)

    def set_pose(self, anchor: Anchor) -> None:
        """An output between two frames may place the anchor, so the steps so far are forgotten here."""
        self._unchecked, self._doubt = UncheckedSteps(), None
        self.output.set_pose(anchor)

    def coast(self, frame: Frame | None, imu_is_sound: bool) -> None:
        """For a frame that the estimator does not get."""
        if self._last and not self._coasting:
            self._coasting = Coasting(self._last, None if self._pose_to_set else self.output.anchor, self._doubt)
        if self._coasting and frame:
            self._coasting.add(frame, imu_is_sound)

    def work_ahead(self) -> bool:
        try:
            return self._estimator.work_ahead()
        except DIVERGENCE:
            self._diverge(None)
            return True

    @property
    def _pose_to_set(self) -> Anchor | None:
        return anchor if (anchor := self.output.anchor) and not anchor.is_placed else None

    def _diverge(self, frame: Frame | None) -> None:
        self._events.dropped["frames: filter diverged"] += 1
        self._events.warn_once("diverged", "The filter diverged, and was restarted at its last pose.")
        self.coast(frame, imu_is_sound=True)
        # The next frame's restart takes the heading's filters from this estimator, and the old ones may be spoilt.
        self._estimator = make_estimator(self._parameters.method, self._robot, self._model, self._given)


def _require_finite(estimate: Estimate) -> None:
    # A covariance that is not finite spoils its filter's next estimate, so it need not be built for this.
    twist = estimate.linear_velocity_base, estimate.angular_velocity_base
    if not math.isfinite(sum(sum(each.tolist()) for each in (estimate.position, estimate.orientation_xyzw, *twist))):
        raise OverflowError
