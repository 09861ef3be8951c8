"""The library's face: samples in, estimates out."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.objects import ObjectReader
from focus_odometry.estimation.blas import OneThreadLock
from focus_odometry.estimation.checks.gate import Gate
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.event_log import EventLog, log_notice
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.health import Health
from focus_odometry.estimation.intake.intake import Intake, Item
from focus_odometry.estimation.intake.readings import SECOND_NS, Restart
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.kinematics.whole_body import WholeBody
from focus_odometry.estimation.memory import starting_calibration
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.samples import ImuSample, JointSample, PoseSample, ReceivedOrPose
from focus_odometry.estimation.status import Fault, Notice, Status
from focus_odometry.estimation.tracking import Tracking
from focus_odometry.parameters import Parameters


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
        self.parameters, self.events = parameters, EventLog(on_notice)
        self.robot = robot = Robot.from_parameters(parameters, urdf)
        calibration, self.memory = starting_calibration(parameters, robot, self.events, calibration)
        self._objects = ObjectReader(parameters, self.events)
        self._intake = Intake(parameters, robot, self.events)
        self.body = WholeBody(robot.description, parameters, self._intake.joint_history)
        self._gate = Gate(parameters, robot, self.events)
        self._tracking = Tracking(parameters, robot, self.events, self._intake, calibration)
        self._health = Health(parameters, robot, self.events, self._intake, self._gate)
        self._present: Callable[[], Estimate | None] = lambda: None
        self._lock, self._is_read = OneThreadLock(), False
        self._fed_at = self._imu_fed_at = time.monotonic()

    def add(self, samples: Iterable[ReceivedOrPose], work_ahead: bool = True) -> list[Estimate]:
        """The whole way from samples, each with its time of arrival, to the estimates that they complete.

        An IMU sample that completes no frame does one piece of slow work, unless the caller will `work_ahead` itself.
        """
        with self._lock:
            imu_count, frame_count = self._intake.imu.received, self.events.passed_frames
            estimates = self._estimate(self._gate.admit(self._intake.add(samples)))
            has_imu, has_frame = self._intake.imu.received > imu_count, self.events.passed_frames > frame_count
            if work_ahead and has_imu and not has_frame:
                self.work_ahead()
            if has_imu or has_frame or self.events.fault:
                self._show_present()
            self._fed_at = time.monotonic()
            self._imu_fed_at = self._fed_at if has_imu else self._imu_fed_at
            return estimates

    def _estimate(self, items: Iterable[Item]) -> list[Estimate]:
        estimates: list[Estimate] = []
        for item in items:
            if isinstance(item, Restart):
                self._tracking.restart(keeps_learning=False, keeps_heading=False)
            elif not isinstance(item, Frame):
                estimates += self._tracking.output.add_sample(item)
            elif self._gate.refuses:
                self._tracking.coast(item, imu_is_sound=self._gate.imu_is_sound)
            else:
                estimates += self._step(item)
            if self.memory and (self._gate.refuses or self._gate.disagrees):
                self.memory.doubt()
        if self.memory and self.fault:
            self.memory.doubt()
        return estimates

    def _step(self, frame: Frame) -> list[Estimate]:
        self.events.now_ns, started = self._intake.sensor_time.stamp(frame.stamp_ns), time.perf_counter()
        if not (estimate := self._tracking.step(frame)):
            return []
        self._gate.judge(frame, estimate)
        if learnt := estimate.calibration:
            # The first steps are checked on the stamps as they come.
            if self._gate.steps_are_checked and frame.stamp_ns % SECOND_NS == 0:
                self._intake.follow_lag(learnt.joint_lag)
            if self.memory and estimate.legs_move:
                self.memory.note(learnt)
        self._health.record(frame, estimate, time.perf_counter() - started)
        return self._tracking.publish(frame, estimate, self._gate)

    def _show_present(self) -> None:
        """Until `latest` has been called, its estimate is worked out only if it is."""
        imu, is_current = self._intake.imu, self._gate.is_open and not (self.fault or self._intake.imu.clock.is_behind)
        self._present = self._tracking.output.present(imu.recent, self._is_read) if is_current else lambda: None

    def add_imu(self, sample: ImuSample, received_ns: int | None = None) -> list[Estimate]:
        """The estimates that this sample completes: mostly none or one. `received_ns` is its arrival, or else now."""
        return self.add(((sample, _or_now(received_ns)),))

    def add_joints(self, sample: JointSample, received_ns: int | None = None) -> list[Estimate]:
        return self.add(((sample, _or_now(received_ns)),))

    def add_message(self, message: Any, received_ns: int | None = None) -> list[Estimate]:
        """Takes a message's object from ROS or a maker's SDK. One of an unknown type raises FocusError."""
        with self._lock:
            count = self._intake.imu.received + self._intake.joints.received
            estimates = self.add(self._objects.read(message, _or_now(received_ns)))
            if self._intake.imu.received + self._intake.joints.received == count:
                self._present = lambda: None  # The message is held or dropped, so the last estimate is stale.
            return estimates

    def add_pose(self, sample: PoseSample, received_ns: int | None = None) -> None:
        """An external pose, when it arrives. The estimates that follow have `map_from_odom`."""
        self.add(((sample, self._intake.imu.received_ns if received_ns is None else received_ns),))

    def latest(self, max_age_s: float = 0.25) -> Estimate | None:
        """The estimate at the newest IMU sample, unless that was fed too long ago or the input is held or refused."""
        self._is_read = True
        return self._present() if time.monotonic() - self._imu_fed_at <= max_age_s else None

    def work_ahead(self) -> bool:
        """Does one piece of the next frame's slow work, and says whether there was any. The estimates stay the same."""
        with self._lock:
            return self._tracking.work_ahead() or self._gate.work_ahead()

    def finish(self) -> list[Estimate]:
        """The last estimates of a recording."""
        with self._lock:
            estimates = self._estimate(self._gate.admit(self._intake.finish())) + self._estimate(self._gate.finish())
            self._tracking.output.finish()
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
            is_sound = not self.fault
            self._tracking.restart(keeps_learning=is_sound, keeps_heading=is_sound or self._gate.imu_is_sound)
            self.events.clear()
            self._intake.reset()
            self._gate.reset()
            self._health = Health(self.parameters, self.robot, self.events, self._intake, self._gate)
            self._show_present()

    def set_pose(self, position: ArrayLike, orientation_xyzw: ArrayLike, covariance: ArrayLike | None = None) -> None:
        """The next estimate has this position and yaw, and their 6 x 6 covariance grows from the one given."""
        with self._lock:
            self._tracking.set_pose(Anchor(position, orientation_xyzw, covariance))

    def watch_samples(self, on_sample: Callable[[ImuSample | JointSample], None] | None) -> None:
        self._intake.on_sample = on_sample

    def status(self, now_ns: int | None = None) -> Status:
        """`now_ns` is on the clock of the arrivals. By default it is the newest of them, plus the real time since."""
        with self._lock:
            if now_ns is None and (newest_ns := self._intake.newest_arrival_ns) is not None:
                now_ns = newest_ns + round((time.monotonic() - self._fed_at) * SECOND_NS)
            lacks_latest = self._is_read and self._present() is None
            return self._health.status(_or_now(now_ns), self.calibration, self.memory, lacks_latest)

    @property
    def calibration(self) -> Calibration | None:
        """What has been learnt of the hardware so far. A reset or a gap keeps it."""
        return self._tracking.calibration

    @property
    def fault(self) -> Fault | None:
        """Why the input is refused now, if it is. `refusal` is its message."""
        return self.events.fault

    @property
    def refusal(self) -> str | None:
        return fault.text if (fault := self.fault) else None

    @property
    def is_timed_by_arrival(self) -> bool:
        return self._intake.is_timed_by_arrival


def _or_now(stamp_ns: int | None) -> int:
    return time.time_ns() if stamp_ns is None else stamp_ns
