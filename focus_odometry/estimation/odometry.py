"""The library's face: samples in, estimates out."""

import logging
import math
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.health import Health
from focus_odometry.estimation.intake.event_log import Fault
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.methods import make_estimator
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.estimation.status import Level, Notice, Status
from focus_odometry.parameters import Parameters

# While no estimates come, looking for the reason costs too much to do for every message.
MESSAGES_BETWEEN_VERDICTS = 25
LOG_LEVELS = {Level.OK: logging.INFO, Level.WARN: logging.WARNING, Level.ERROR: logging.ERROR}


def log_notice(notice: Notice) -> None:
    logging.getLogger("focus_odometry").log(LOG_LEVELS[notice.level], notice.text)


def make_robot(parameters: Parameters, urdf: str | None = None) -> Robot:
    """`urdf` is XML text to use in place of the file that the parameters name."""
    frames = parameters.base_frame, parameters.imu_frame, parameters.left_foot_frame, parameters.right_foot_frame
    return Robot(parameters.read_urdf() if urdf is None else urdf, *frames)


class Odometry:
    """Feed it both sensors' samples as they come. Bad settings raise FocusError here; bad samples never raise.

    It is not thread-safe.
    """

    def __init__(
        self, parameters: Parameters, urdf: str | None = None, on_notice: Callable[[Notice], None] = log_notice
    ) -> None:
        self.parameters = parameters
        self.robot = make_robot(parameters, urdf)
        self._model = parameters.model_path()
        self._frames: list[Frame] = []
        self.intake = Intake(parameters, self.robot, self._frames.append, self._restart, on_notice)
        self._health = Health(self.intake)
        self._estimates: list[Estimate] = []
        self.estimator_fault: Fault | None = None
        self.reset()

    def add_imu(self, sample: ImuSample, received_ns: int | None = None) -> list[Estimate]:
        """The estimates that this sample completes: mostly none or one, and many when held frames are let go.

        `received_ns` is when it arrived, by default now. It stands in for zero stamps, and shows a clock offset.
        """
        self.intake.add_imu(sample, time.time_ns() if received_ns is None else received_ns)
        return self.take_estimates() if self._frames else []

    def add_joints(self, sample: JointSample, received_ns: int | None = None) -> list[Estimate]:
        """As `add_imu`."""
        self.intake.add_joints(sample, time.time_ns() if received_ns is None else received_ns)
        is_due = self._frames or self.intake.joints.received % MESSAGES_BETWEEN_VERDICTS == 0
        return self.take_estimates() if is_due else []

    def finish(self) -> list[Estimate]:
        """The last estimates of a recording."""
        self.intake.finish()
        return self.take_estimates()

    def reset(self) -> None:
        """The next estimate is at the origin, as the first one was."""
        self._estimator = make_estimator(self.parameters.method, self.robot, self._model)
        self._anchor: Anchor | None = None
        self._last: Estimate | None = None

    def set_pose(self, position: ArrayLike, orientation_xyzw: ArrayLike, covariance: ArrayLike | None = None) -> None:
        """The next estimate has this position and yaw, and their 6 x 6 covariance grows from the one given."""
        self._anchor = Anchor(
            np.array(position, dtype=float).reshape(3),
            np.array(orientation_xyzw, dtype=float).reshape(4),
            np.zeros((6, 6)) if covariance is None else np.array(covariance, dtype=float).reshape(6, 6),
        )

    @property
    def fault(self) -> Fault | None:
        """Why the input is refused now, if it is."""
        return self.intake.fault or self.estimator_fault

    @property
    def refusal(self) -> str | None:
        """The fault's message: the cause and what mends it."""
        fault = self.fault
        return fault.text if fault else None

    def status(self, now_ns: int | None = None) -> Status:
        """`now_ns` is on the clock of the receive times. A topic's silence counts from the first call."""
        self._health.announce(self.fault)
        return self._health.status(self.fault, time.time_ns() if now_ns is None else now_ns)

    def take_estimates(self) -> list[Estimate]:
        """Those that have not been returned yet, for a caller that feeds `intake` itself."""
        self._step_frames()
        self._health.announce(self.fault)
        estimates, self._estimates = self._estimates, []
        return estimates

    def _restart(self) -> None:
        self._step_frames()
        self.reset()

    def _step_frames(self) -> None:
        for frame in self._frames:
            self._step(frame)
        self._frames.clear()

    def _step(self, frame: Frame) -> None:
        started = time.perf_counter()
        try:
            estimate = self._estimator.step(frame)
        except FocusError as error:
            self.estimator_fault = Fault("estimator", str(error), lasting=False)
            self._health.announce(self.fault)  # It may be over before the estimates are taken.
            return
        except (np.linalg.LinAlgError, ArithmeticError):
            estimate = None
        self.estimator_fault = None
        if estimate is None or not _is_finite(estimate):
            self._recover()
            return
        if self._anchor:
            estimate = self._anchor.moved(estimate)
        self._last = estimate
        self._health.record(frame, estimate, time.perf_counter() - started)
        self._estimates.append(estimate)

    def _recover(self) -> None:
        last, anchor = self._last, self._anchor
        self.reset()
        self._anchor = Anchor(last.position, last.orientation_xyzw, last.pose_covariance) if last else anchor
        self.intake.events.dropped["frames: filter diverged"] += 1
        self.intake.events.warn_once("diverged", "The filter diverged, and was restarted at its last pose.")


def _is_finite(estimate: Estimate) -> bool:
    vectors = (
        estimate.position,
        estimate.orientation_xyzw,
        estimate.linear_velocity_base,
        estimate.angular_velocity_base,
    )
    total = np.vdot(estimate.pose_covariance, estimate.twist_covariance)
    return math.isfinite(total + sum(sum(vector.tolist()) for vector in vectors))
