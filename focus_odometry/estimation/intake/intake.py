"""The two streams, the Framer and the gate, put together."""

import functools
from collections.abc import Callable
from typing import Any

from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.framing.framer import Framer
from focus_odometry.estimation.intake.clocks import Clocks
from focus_odometry.estimation.intake.event_log import EventLog, Fault
from focus_odometry.estimation.intake.gate import Gate
from focus_odometry.estimation.intake.imu_stream import ImuStream
from focus_odometry.estimation.intake.joint_stream import JointStream
from focus_odometry.estimation.intake.readings import SECOND_NS
from focus_odometry.estimation.intake.stream import SILENCE_NS
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import ImuSample, JointReading, JointSample
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters

# After one stream has jumped back, the other has this long to deliver its old samples and jump too.
JUMP_WAIT_NS = 3 * SECOND_NS
MOST_WAITING = 10_000


class Intake:
    """Calls `on_frame` with each frame that is fit to use, and `on_restart` when time has jumped back."""

    def __init__(
        self,
        parameters: Parameters,
        robot: Robot,
        on_frame: Callable[[Frame], None],
        on_restart: Callable[[], None],
        on_notice: Callable[[Notice], None],
    ) -> None:
        self.events = EventLog(on_notice)
        self.imu = ImuStream(parameters, self.events, self._take_imu, functools.partial(self._on_break, ImuSample))
        self.joints = JointStream(
            parameters, robot, self.events, self._take_joints, functools.partial(self._on_break, JointReading)
        )
        self.add_imu = self.imu.add
        self._clocks = Clocks(self.imu, self.joints, parameters.joint_clock_offset)
        self._new_gate = functools.partial(Gate, parameters, robot, self.events, self._clocks, self._pass_on)
        self._on_frame = on_frame
        self.frame_count = 0
        self._on_restart = on_restart
        self._framer, self._gate = Framer(), self._new_gate()
        self._has_frames = False
        self._jumped: type | None = None
        self._jump_ns = 0
        self._waiting: list[Any] = []
        self._is_finished = False
        self._final_fault: Fault | None = None

    def add_joints(self, sample: JointSample, received_ns: int) -> None:
        self.joints.add(sample, received_ns)
        if not self._clocks.agree:
            self._clocks.compare()

    def finish(self) -> None:
        """Give out what was waiting for later samples."""
        self.imu.finish()
        self.joints.finish()
        self._gate.finish()
        self._is_finished = True
        self._warn_of_uncovered_time()
        self._final_fault = self._clocks.fault_of_whole_recording(self._gate.legs_agree)

    @property
    def fault(self) -> Fault | None:
        """Why no frames come out, if that is known."""
        return (
            self._clocks.fault
            or self._final_fault
            or self._gate.fault
            or self.imu.fault(self._is_finished)
            or self.joints.fault(self._is_finished)
        )

    def _warn_of_uncovered_time(self) -> None:
        for stream, other in ((self.imu, self.joints), (self.joints, self.imu)):
            if stream.first_stamp_ns is not None and other.first_stamp_ns is not None:
                for missing_ns, how in (
                    (stream.first_stamp_ns - other.first_stamp_ns, "begins {:.1f} s after"),
                    (other.last_stamp_ns - stream.last_stamp_ns, "ends {:.1f} s before"),
                ):
                    if missing_ns > SILENCE_NS:
                        when = how.format(missing_ns / SECOND_NS)
                        text = f"The usable input on '{stream.topic}' {when} that on '{other.topic}'."
                        self.events.notify(Notice(Level.WARN, f"{text} There are no poses for that time."))

    def _take_imu(self, sample: ImuSample) -> None:
        if self._jumped is ImuSample:
            self._wait(sample)
        elif frames := self._framer.add_imu(sample):
            self._inspect(frames)

    def _take_joints(self, reading: JointReading) -> None:
        if self._jumped is JointReading:
            self._wait(reading)
        elif frames := self._framer.add_joints(*reading):
            self._inspect(frames)

    def _inspect(self, frames: list[Frame]) -> None:
        self._has_frames = True
        for frame in frames:
            self._gate.add(frame)

    def _pass_on(self, frame: Frame) -> None:
        self.frame_count += 1
        self._on_frame(frame)

    def _on_break(self, stream: type, step_ns: int) -> None:
        if step_ns > 0:
            self._clocks.compare_anew()
        elif self._jumped is None:
            self._jumped, self._jump_ns = stream, -step_ns
        else:
            if self._jumped is stream:
                self._waiting.clear()
            self._restart()

    def _wait(self, reading: ImuSample | JointReading) -> None:
        self._waiting.append(reading)
        is_overdue = reading[0] - self._waiting[0][0] > JUMP_WAIT_NS or len(self._waiting) > MOST_WAITING
        if is_overdue or not self._has_frames:
            self._restart()

    def _restart(self) -> None:
        self._gate.finish()
        if self._has_frames:
            text = f"Time jumped back by {self._jump_ns / SECOND_NS:.3f} s, so the odometry starts afresh."
            self.events.notify(Notice(Level.WARN, text))
            self._on_restart()
        self._framer, self._gate, self._has_frames = Framer(), self._new_gate(), False
        self._clocks.compare_anew()
        waiting, self._waiting, self._jumped = self._waiting, [], None
        for reading in waiting:
            if isinstance(reading, ImuSample):
                self._take_imu(reading)
            else:
                self._take_joints(reading)
