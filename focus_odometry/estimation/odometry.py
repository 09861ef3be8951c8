"""The library's face: samples in, estimates out."""

import dataclasses
import logging
import math
import time
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from focus_odometry.errors import FocusError, printable
from focus_odometry.estimation.agreement.monitor import AgreementMonitor
from focus_odometry.estimation.calibration_text import describe_calibration
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.focus.estimator import FocusEstimator
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.health import Health
from focus_odometry.estimation.intake.intake import Checked, Held, Intake
from focus_odometry.estimation.intake.readings import Restart
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.configured_calibration import configured_calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.lag_trend import MOVING, LagTrend
from focus_odometry.estimation.memory import Memory
from focus_odometry.estimation.methods import make_estimator
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.output.stage import OutputStage
from focus_odometry.estimation.samples import ImuSample, JointSample, PoseSample, ReceivedOrPose
from focus_odometry.estimation.status import Fault, Level, Notice, Status
from focus_odometry.parameters import Method, Parameters

LOG_LEVELS = {Level.OK: logging.INFO, Level.WARN: logging.WARNING, Level.ERROR: logging.ERROR}


def log_notice(notice: Notice) -> None:
    logging.getLogger("focus_odometry").log(LOG_LEVELS[notice.level], printable(notice.text))


class Odometry:
    """Feed it both sensors' samples as they come. Bad settings raise FocusError here; bad samples never raise.

    It is not thread-safe.
    """

    def __init__(
        self,
        parameters: Parameters,
        urdf: str | None = None,
        on_notice: Callable[[Notice], None] = log_notice,
        calibration: Calibration | None = None,
    ) -> None:
        self.parameters = parameters
        self.robot = Robot.from_parameters(parameters, urdf)
        self._model = parameters.model_path()
        self._on_notice = on_notice
        calibration = calibration or configured_calibration(parameters, self.robot)
        self.memory = None
        if parameters.memory_file and parameters.method == Method.FOCUS.value:
            self.memory = Memory(parameters, self.robot, calibration)
        self._given_calibration = self.calibration = self.memory.calibration if self.memory else calibration
        """What has been learnt of the hardware so far. A reset or a gap keeps it."""
        self._moved_lag = 0.0
        self._begin(Intake(parameters, self.robot, on_notice))
        if self.memory and self.memory.is_outdated:
            text = f"The memory '{self.memory.path}' was learnt with another calibration or model. It starts afresh."
            on_notice(Notice(Level.WARN, text))

    def add(self, samples: Iterable[ReceivedOrPose]) -> list[Estimate]:
        """The whole way from samples, each with its time of arrival, to the estimates that they complete."""
        checked = self._intake.add(samples)
        estimates = self._estimate(checked) if checked else []
        if self.memory and self.fault:
            self.memory.doubt()
        return estimates

    def _estimate(self, checked: list[Checked]) -> list[Estimate]:
        earlier: list[Estimate] = []
        estimates: list[Estimate] = []
        for item in checked:
            if isinstance(item, ImuSample):
                estimates += self._output.add_imu(item, may_run_ahead=self.fault is None)
            elif isinstance(item, Frame):
                started = time.perf_counter()
                if (estimate := self._step(item)) and self._agrees(item, estimate):
                    self._keep_calibration(item, estimate)
                    self._health.record(item, estimate, time.perf_counter() - started)
                    estimates += self._output.add_estimate(estimate)
            elif isinstance(item, Held):
                self._output.add_imu(item.sample, may_run_ahead=False)
            elif isinstance(item, JointSample):
                lag = self.calibration.joint_lag - self._moved_lag if self.calibration else 0.0
                self._output.poses.add_joints(item._replace(stamp_ns=item.stamp_ns - round(lag * 1e9)))
            elif isinstance(item, PoseSample):
                self._output.poses.add(item)
            elif isinstance(item, Restart):
                estimates, earlier = [], earlier + self._stamped(estimates)
                # A bag that loops gives the same poses each time.
                self.calibration = self._given_calibration
                self._begin_run()
        return earlier + self._stamped(estimates)

    def add_imu(self, sample: ImuSample, received_ns: int | None = None) -> list[Estimate]:
        """The estimates that this sample completes: mostly none or one, and many when held frames are let go.

        `received_ns` is when it arrived, by default now. It stands in for zero stamps, and shows a clock offset.
        """
        return self.add(((sample, time.time_ns() if received_ns is None else received_ns),))

    def add_joints(self, sample: JointSample, received_ns: int | None = None) -> list[Estimate]:
        """As `add_imu`."""
        return self.add(((sample, time.time_ns() if received_ns is None else received_ns),))

    def add_pose(self, sample: PoseSample) -> None:
        """An external pose, when it arrives. The estimates that follow have `map_from_odom`."""
        self.add(((sample, 0),))

    def finish(self) -> list[Estimate]:
        """The last estimates of a recording."""
        estimates = self._estimate(self._intake.finish())
        self.events.report("agreement", self._agreement.finish())
        self._output.finish()
        return estimates

    def save_memory(self) -> None:
        """Write what has been learnt to `memory_file`. Raises FocusError, and then the file is as it was."""
        if self.memory is None:
            raise FocusError("There is no memory to save. Set memory_file, with the method focus.")
        self.memory.save()

    def reset(self) -> None:
        """Start afresh at the origin. So do the checks: what they made of the input may be the reason for the reset."""
        intake = Intake(self.parameters, self.robot, self._on_notice)
        # The clocks have drifted apart all the same.
        intake.clocks.joints.drift_ns = self._intake.clocks.joints.drift_ns
        self._begin(intake)

    def _begin(self, intake: Intake) -> None:
        self._intake = intake
        self.events = self._intake.events
        self._health = Health(self._intake)
        self._begin_run()
        self._intake.gives_imu = self._output.needs_imu
        for warning in self.robot.warnings:
            self.events.warn_once(warning, warning)
        if (self._given_calibration or self.parameters.memory_file) and not isinstance(self._estimator, FocusEstimator):
            self.events.warn_once("calibration", f"The method {self.parameters.method} ignores the calibration.")

    def set_pose(self, position: ArrayLike, orientation_xyzw: ArrayLike, covariance: ArrayLike | None = None) -> None:
        """The next estimate has this position and yaw, and their 6 x 6 covariance grows from the one given."""
        self._output.anchor = Anchor(
            np.array(position, dtype=float).reshape(3),
            np.array(orientation_xyzw, dtype=float).reshape(4),
            np.zeros((6, 6)) if covariance is None else np.array(covariance, dtype=float).reshape(6, 6),
        )

    @property
    def fault(self) -> Fault | None:
        """Why the input is refused now, if it is."""
        return self.events.fault

    @property
    def refusal(self) -> str | None:
        """The fault's message: the cause and what mends it."""
        fault = self.fault
        return fault.text if fault else None

    def status(self, now_ns: int | None = None) -> Status:
        """`now_ns` is on the clock of the receive times. A topic's silence counts from the first call."""
        status = self._health.status(time.time_ns() if now_ns is None else now_ns)
        learnt = {}
        if self.calibration and isinstance(self._estimator, FocusEstimator):
            whole = dataclasses.replace(self.calibration, joint_lag=self._whole_lag(self.calibration))
            drift = self._lag_trend.drift()
            learnt = describe_calibration(whole, self.robot.joint_names, drift, status.joint_clock_drift_s)
        return dataclasses.replace(status, joint_lag_s=self._agreement.joint_lag, calibration=learnt)

    @property
    def is_timed_by_arrival(self) -> bool:
        """Whether a stream's stamps are of no use, so that its times of arrival must be exact."""
        return self._intake.imu.by_arrival or self._intake.joints.by_arrival

    def _begin_run(self) -> None:
        self._sensor_time = self._intake.clocks.sensor_time
        self._agreement = AgreementMonitor(self.parameters, self.robot)
        self._withheld_frames = 0
        self._lag_trend = LagTrend()
        self._start_estimator()

    def _start_estimator(self) -> None:
        if self.calibration and self.calibration is not self._given_calibration:
            self.calibration = dataclasses.replace(
                self.calibration, joint_lag=self.calibration.joint_lag - self._moved_lag
            )
        self._moved_lag = 0.0
        self._intake.clocks.drift.forget_filter()
        self._estimator = estimator = make_estimator(self.parameters.method, self.robot, self._model, self.calibration)
        self._output = OutputStage(
            self.parameters, self.robot, self.events, lambda error: estimator.observe_travel_error(*error)
        )

    def _step(self, frame: Frame) -> Estimate | None:
        try:
            estimate = self._estimator.step(frame)
        except FocusError as error:
            self.events.report("estimator", Fault("estimator", str(error), lasting=False))
            self.events.refuse_frames(1, had_passed=True)
            return None
        except (ValueError, ArithmeticError):  # A singular matrix, a negative variance or an overflow.
            estimate = None
        self.events.report("estimator", None)
        if estimate is None or not _is_finite(estimate):
            self._recover()
            return None
        return estimate

    def _agrees(self, frame: Frame, estimate: Estimate) -> bool:
        """Whether the estimate may go out. The estimator runs on meanwhile, since it gives the measure."""
        fault = self._agreement.step(frame, estimate)
        self.events.report("agreement", fault)
        if fault:
            self._forget()
            self._withheld_frames += 1
            self.events.refuse_frames(1, had_passed=True)
            return False
        if self._withheld_frames:
            # What it has learnt from wrong input is void, and where the robot went meanwhile is unknown.
            anchor = self._output.continuation(self._withheld_frames * FRAME_PERIOD + frame.skipped)
            self._start_estimator()
            self._output.anchor, self._withheld_frames = anchor, 0
            return False
        return True

    def _forget(self) -> None:
        self.calibration = self._given_calibration
        if self.memory:
            self.memory.doubt()

    def _keep_calibration(self, frame: Frame, estimate: Estimate) -> None:
        """A long lag of the joints goes into their clock, so that the filter can follow a drift for hours."""
        is_new, self.calibration = estimate.calibration is not self.calibration, estimate.calibration
        if self.calibration and isinstance(self._estimator, FocusEstimator):
            if is_new:
                self._lag_trend.add(frame.stamp_ns, self._whole_lag(self.calibration), estimate.leg_joint_speeds.max())
            if self.memory and max(estimate.leg_joint_speeds.tolist()) > MOVING:
                self.memory.note(self.calibration, self._lag_trend)
            moved = self._intake.clocks.drift.follow(self.calibration.joint_lag, frame.stamp_ns)
            self._moved_lag += moved
            self._estimator.joint_clock_moved(moved)

    def _whole_lag(self, calibration: Calibration) -> float:
        """Against the stamps as they come, whoever has taken it out: the filter or the joints' clock."""
        return float(calibration.joint_lag - self._moved_lag - self._intake.clocks.joints.drift_ns * 1e-9)

    def _stamped(self, estimates: list[Estimate]) -> list[Estimate]:
        """From the steady clock to the sensors'."""
        if self._sensor_time.steps:
            estimates = [estimate.copy() for estimate in estimates]
            for estimate in estimates:
                estimate.stamp_ns = self._sensor_time.stamp(estimate.stamp_ns)
        return estimates

    def _recover(self) -> None:
        anchor = self._output.continuation()
        self._forget()
        self._start_estimator()
        self._output.anchor = anchor
        self.events.dropped["frames: filter diverged"] += 1
        self.events.warn_once("diverged", "The filter diverged, and was restarted at its last pose.")


def _is_finite(estimate: Estimate) -> bool:
    vectors = (
        estimate.position,
        estimate.orientation_xyzw,
        estimate.linear_velocity_base,
        estimate.angular_velocity_base,
    )
    total = np.vdot(estimate.pose_covariance, estimate.twist_covariance)
    return math.isfinite(total + sum(sum(vector.tolist()) for vector in vectors))
