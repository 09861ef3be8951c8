"""The library's face: samples in, estimates out."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from focus_odometry.errors import FocusError, printable
from focus_odometry.estimation.adapters.objects import ObjectReader
from focus_odometry.estimation.checks.gate import Gate
from focus_odometry.estimation.checks.monitor import AgreementMonitor
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.health import Health
from focus_odometry.estimation.intake.intake import Intake, Item
from focus_odometry.estimation.intake.readings import SECOND_NS, Restart
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.configured_calibration import configured_calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.memory import Memory
from focus_odometry.estimation.methods import Estimator, make_estimator
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.output.stage import OutputStage
from focus_odometry.estimation.samples import ImuSample, JointSample, PoseSample, ReceivedOrPose
from focus_odometry.estimation.status import Fault, Level, Notice, Status
from focus_odometry.parameters import Method, Parameters

Result = TypeVar("Result")
LOG_LEVELS = {Level.OK: logging.INFO, Level.WARN: logging.WARNING, Level.ERROR: logging.ERROR}


def log_notice(notice: Notice) -> None:
    logging.getLogger("focus_odometry").log(LOG_LEVELS[notice.level], printable(notice.text))


class Odometry:
    """Feed it both sensors' samples as they come. Bad settings raise FocusError here; bad samples never raise.

    Any thread may call any method. `latest` never waits for another.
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
        self.events = EventLog(on_notice)
        self._model, self._lock, self._is_read = parameters.model_path(), threading.RLock(), False
        calibration = calibration or configured_calibration(parameters, self.robot)
        self.memory = None
        if parameters.memory_file and parameters.method == Method.FOCUS.value:
            self.memory = Memory(parameters, self.robot, calibration)
        self._given_calibration = self.calibration = self.memory.calibration if self.memory else calibration
        """What has been learnt of the hardware so far. A reset or a gap keeps it."""
        self._present: Callable[[], Estimate | None] = lambda: None
        self._frame_count = 0
        self._objects = ObjectReader(parameters, self.events)
        self._intake = Intake(parameters, self.robot, self.events)
        self._gate = Gate(parameters, self.robot, self.events, self._intake)
        self._agreement = AgreementMonitor(parameters, self.robot)
        self._begin()
        if self.memory:
            self.events.notify(self.memory.loaded.level, self.memory.loaded.text)
        if calibration and parameters.stride_errors and "stride_prior" not in calibration.sigmas:
            text = "stride_errors belong to another network or to other kinematics, so they are only a first guess."
            self.events.notify(Level.OK, f"{text} Run `focus-odometry calibrate` again.")

    def add(self, samples: Iterable[ReceivedOrPose], work_ahead: bool = True) -> list[Estimate]:
        """The whole way from samples, each with its time of arrival, to the estimates that they complete.

        An IMU sample that completes no frame does one piece of slow work, unless the caller will `work_ahead` itself.
        """
        with self._lock:
            imu_count, frame_count = self._intake.imu.received, self._frame_count
            estimates = self._estimate(self._gate.admit(self._intake.add(samples)))
            has_imu, has_frame = self._intake.imu.received > imu_count, self._frame_count > frame_count
            if work_ahead and has_imu and not has_frame:
                self.work_ahead()
            if has_imu or has_frame or self.fault:
                self._show_present()
            return estimates

    def _estimate(self, items: Iterable[Item]) -> list[Estimate]:
        estimates: list[Estimate] = []
        for item in _in_runs(items):
            if isinstance(item, Frame):
                self._frame_count += 1
                started = time.perf_counter()
                if (estimate := self._step(item)) and self._agrees(item, estimate):
                    self._learn(estimate)
                    self._health.record(item, estimate, time.perf_counter() - started)
                    estimates += self._output.add_estimate(estimate, self._agreement.doubt)
            elif isinstance(item, Restart):
                self._begin_another_run()
            else:
                estimates += self._output.add_sample(item)
        if self.memory and self.fault:
            self.memory.doubt()
        return estimates

    def add_imu(self, sample: ImuSample, received_ns: int | None = None) -> list[Estimate]:
        """The estimates that this sample completes: mostly none or one.

        `received_ns` is when it arrived, by default now. It stands in for zero stamps, and shows a clock offset.
        """
        return self.add(((sample, _or_now(received_ns)),))

    def add_joints(self, sample: JointSample, received_ns: int | None = None) -> list[Estimate]:
        """As `add_imu`."""
        return self.add(((sample, _or_now(received_ns)),))

    def add_message(self, message: Any, received_ns: int | None = None) -> list[Estimate]:
        """As `add_imu`, for a message's object from ROS or a maker's SDK. One of an unknown type raises FocusError."""
        with self._lock:
            samples, count = self._objects.read(message, _or_now(received_ns)), self._received
            estimates = self.add(samples)
            if self._received == count:
                # The message is held or dropped, so the last estimate is not the present one.
                self._present = lambda: None
            return estimates

    def add_pose(self, sample: PoseSample, received_ns: int | None = None) -> None:
        """An external pose, when it arrives. The estimates that follow have `map_from_odom`."""
        self.add(((sample, self._intake.imu.received_ns if received_ns is None else received_ns),))

    def latest(self) -> Estimate | None:
        """The estimate at the newest IMU sample. None while the input is held for the checks, refused or incomplete."""
        self._is_read = True
        return self._present()

    def work_ahead(self) -> bool:
        """Does one piece of the slow work that the next frame would do, and says whether there was any.

        The estimates are the same whenever that work is done.
        """
        with self._lock:
            return self._gate.work_ahead() or self._guarded(self._estimator.work_ahead) or self._agreement.work_ahead()

    def finish(self) -> list[Estimate]:
        """The last estimates of a recording."""
        with self._lock:
            estimates = self._estimate(self._gate.admit(self._intake.finish()))
            estimates += self._estimate(self._gate.finish())
            self.events.report("agreement", self._agreement.finish())
            self._output.finish()
            self._show_present()
            return estimates

    def save_memory(self) -> None:
        """Write what has been learnt to `memory_file`. Raises FocusError, and then the file is as it was."""
        if self.memory is None:
            raise FocusError("There is no memory to save. Set memory_file, with the method focus.")
        self.memory.save()

    def reset(self) -> None:
        """Start afresh at the origin. Input that was accepted is not held again, and input that was not is."""
        with self._lock:
            earlier = None if self.fault else self._estimator
            if self.fault:
                self._agreement = AgreementMonitor(self.parameters, self.robot)
            self._gate.reset(was_sound=self.fault is None)
            self._agreement.interrupt()
            self.events.clear()
            self._intake.reset()
            self._begin(earlier)

    def set_pose(self, position: ArrayLike, orientation_xyzw: ArrayLike, covariance: ArrayLike | None = None) -> None:
        """The next estimate has this position and yaw, and their 6 x 6 covariance grows from the one given."""
        with self._lock:
            self._output.anchor = Anchor(
                np.array(position, dtype=float).reshape(3),
                np.array(orientation_xyzw, dtype=float).reshape(4),
                np.zeros((6, 6)) if covariance is None else np.array(covariance, dtype=float).reshape(6, 6),
            )

    def watch_samples(self, on_sample: Callable[[ImuSample | JointSample], None] | None) -> None:
        """See `Intake.on_sample`."""
        self._intake.on_sample = on_sample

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
        with self._lock:
            learnt = self.calibration if self.parameters.method == Method.FOCUS.value else None
            return self._health.status(_or_now(now_ns), self._agreement, learnt, self.memory)

    @property
    def is_timed_by_arrival(self) -> bool:
        """Whether a stream's stamps are of no use, so that its times of arrival must be exact."""
        return self._intake.imu.clock.by_arrival or self._intake.joints.clock.by_arrival

    @property
    def _received(self) -> int:
        return self._intake.imu.received + self._intake.joints.received

    def _begin(self, earlier: Estimator | None = None) -> None:
        self._health = Health(self.parameters, self.robot, self.events, self._intake)
        self._start_estimator(earlier=earlier)
        self._show_present()
        for warning in self.robot.warnings:
            self.events.warn_once(warning, warning)
        if (self._given_calibration or self.parameters.memory_file) and self.parameters.method != Method.FOCUS.value:
            self.events.warn_once("calibration", f"The method {self.parameters.method} ignores the calibration.")

    def _begin_another_run(self) -> None:
        """A bag that loops gives the same poses each time."""
        self.calibration = self._given_calibration
        self._agreement = AgreementMonitor(self.parameters, self.robot)
        self._start_estimator()

    def _start_estimator(self, anchor: Anchor | None = None, earlier: Estimator | None = None) -> None:
        self._withheld_frames = 0
        self._estimator = make_estimator(self.parameters.method, self.robot, self._model, self.calibration, earlier)
        intake = self._intake
        self._output = OutputStage(self.parameters, self.robot, self.events, intake.sensor_time, intake.joint_history)
        self._output.anchor = anchor

    def _show_present(self) -> None:
        """Until `latest` has been called, its estimate is worked out only if it is."""
        is_current = self._gate.is_clear and not self.fault
        self._present = self._output.present(self._intake.imu.recent, self._is_read) if is_current else lambda: None

    def _step(self, frame: Frame) -> Estimate | None:
        self.events.now_ns = self._intake.sensor_time.stamp(frame.stamp_ns)
        try:
            estimate = self._guarded(lambda: self._estimator.step(frame))
        except FocusError as error:
            self.events.report("estimator", Fault("estimator", str(error), lasting=False))
            self.events.refuse_frames(1, had_passed=True)
            return None
        self.events.report("estimator", None)
        if estimate and not _is_finite(estimate):
            self._recover()
            return None
        return estimate

    def _guarded(self, work: Callable[[], Result]) -> Result | None:
        """Only a singular matrix or an overflow is divergence. Any other error is a mistake in the code, and shows."""
        try:
            return work()
        except (np.linalg.LinAlgError, OverflowError):
            self._recover()
            return None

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
            self._start_estimator(self._output.continuation(self._withheld_frames * FRAME_PERIOD + frame.skipped))
            return False
        return True

    def _learn(self, estimate: Estimate) -> None:
        learnt = estimate.calibration
        # The first steps are checked on the stamps as they come.
        if learnt and self._agreement.is_checked and _ends_a_run(estimate.stamp_ns):
            self._intake.follow_lag(learnt.joint_lag)
        if learnt and self.memory and estimate.legs_move:
            self.memory.note(learnt)
        self.calibration = learnt

    def _forget(self) -> None:
        self.calibration = self._given_calibration
        if self.memory:
            self.memory.doubt()

    def _recover(self) -> None:
        self._forget()
        self._start_estimator(self._output.continuation())
        self.events.dropped["frames: filter diverged"] += 1
        self.events.warn_once("diverged", "The filter diverged, and was restarted at its last pose.")


def _in_runs(items: Iterable[Item]) -> Iterator[Item]:
    """Draws frames ahead, since each stage is quicker when it runs on its own for a while.

    The lag goes back to the intake only at the end of a run, so nothing depends on how samples are batched.
    """
    run: list[Item] = []
    for item in items:
        run.append(item)
        if not isinstance(item, Frame) or _ends_a_run(item.stamp_ns):
            yield from run
            run.clear()
    yield from run


def _ends_a_run(stamp_ns: int) -> bool:
    return stamp_ns % SECOND_NS == 0


def _or_now(stamp_ns: int | None) -> int:
    return time.time_ns() if stamp_ns is None else stamp_ns


def _is_finite(estimate: Estimate) -> bool:
    vectors = (
        estimate.position,
        estimate.orientation_xyzw,
        estimate.linear_velocity_base,
        estimate.angular_velocity_base,
    )
    # A covariance that is not finite spoils its filter's next estimate, so it need not be built for this.
    return math.isfinite(sum(sum(vector.tolist()) for vector in vectors))
