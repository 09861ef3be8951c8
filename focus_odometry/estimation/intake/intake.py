"""From samples to frames: the two streams, the framer and the gate."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.framing.framer import Framer
from focus_odometry.estimation.intake.clocks import Clocks
from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.intake.gate import Gate
from focus_odometry.estimation.intake.imu_stream import ImuStream
from focus_odometry.estimation.intake.joint_stream import JointStream
from focus_odometry.estimation.intake.readings import SECOND_NS, Jump, Restart
from focus_odometry.estimation.intake.stream import SILENCE_NS
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import ImuSample, JointReading, JointSample, PoseSample, ReceivedOrPose
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters

# After one stream has jumped back, the other has this long to deliver its old samples and jump too.
JUMP_WAIT_NS = 3 * SECOND_NS
MOST_WAITING = 10_000


class Held(NamedTuple):
    """An IMU sample from while the gate is closed. Its frame may yet pass."""

    sample: ImuSample


Checked = Frame | ImuSample | Held | JointSample | PoseSample | Restart


class Intake:
    def __init__(self, parameters: Parameters, robot: Robot, on_notice: Callable[[Notice], None]) -> None:
        self.events = EventLog(on_notice)
        self.imu = ImuStream(parameters, self.events)
        self.joints = JointStream(parameters, robot, self.events)
        self.gives_imu = False
        """Whether each IMU sample comes out too, after the frames that it completes."""
        self.gives_joints = False
        """Whether each joint message comes out too, with all its joints, stamped on the frames' clock."""
        self._joint_shift_ns = 0
        self._clocks = Clocks(self.imu, self.joints, parameters.joint_clock_offset, self.events)
        self._setting = parameters, robot, self.events, self._clocks
        self._framer, self._gate = Framer(), Gate(*self._setting)
        self._has_frames = False
        self._jumped: type | None = None
        self._jump_ns = 0
        self._waiting: list[ImuSample | JointReading] = []

    def add(self, samples: Iterable[ReceivedOrPose]) -> list[Checked]:
        """The frames that these samples complete and that are fit to use. External poses keep their place."""
        checked: list[Checked] = []
        for sample, received_ns in samples:
            if isinstance(sample, ImuSample):
                self._frame(ImuSample, self.imu.add(sample, received_ns), checked)
            elif isinstance(sample, PoseSample):
                checked.append(sample)
                self.gives_joints = True
            else:
                readings = self.joints.add(sample, received_ns)
                if self.gives_joints:
                    if readings and isinstance(readings[-1], JointReading):
                        self._joint_shift_ns = readings[-1].stamp_ns - sample.stamp_ns
                    stamp_ns = sample.stamp_ns + self._joint_shift_ns
                    checked.append(JointSample(stamp_ns, tuple(sample.names), tuple(sample.positions)))
                self._frame(JointReading, readings, checked)
                if not self._clocks.agree:
                    self._clocks.compare()
        return checked

    def finish(self) -> list[Checked]:
        """What was waiting for later samples."""
        checked: list[Checked] = []
        self._frame(ImuSample, self.imu.finish(), checked)
        self._frame(JointReading, self.joints.finish(), checked)
        checked += self._gate.finish()
        self._warn_of_uncovered_time()
        self._clocks.judge_whole_recording(self._gate.legs_agree)
        return checked

    def _frame(self, stream: type, readings: Iterable[ImuSample | JointReading | Jump], checked: list[Checked]) -> None:
        for reading in readings:
            if isinstance(reading, Jump):
                self._jump(stream, reading.step_ns, checked)
            elif self._jumped is stream:
                self._wait(reading, checked)
            else:
                for frame in self._framer.add(reading):
                    self._has_frames = True
                    checked += self._gate.add(frame)
                if self.gives_imu and isinstance(reading, ImuSample):
                    checked.append(reading if self._gate.is_open else Held(reading))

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

    def _jump(self, stream: type, step_ns: int, checked: list[Checked]) -> None:
        if step_ns > 0:
            self._clocks.compare_anew()
        elif self._jumped is None:
            self._jumped, self._jump_ns = stream, -step_ns
        else:
            if self._jumped is stream:
                self._waiting.clear()
            self._restart(checked)

    def _wait(self, reading: ImuSample | JointReading, checked: list[Checked]) -> None:
        self._waiting.append(reading)
        is_overdue = reading[0] - self._waiting[0][0] > JUMP_WAIT_NS or len(self._waiting) > MOST_WAITING
        if is_overdue or not self._has_frames:
            self._restart(checked)

    def _restart(self, checked: list[Checked]) -> None:
        checked += self._gate.finish()
        if self._has_frames:
            text = f"Time jumped back by {self._jump_ns / SECOND_NS:.3f} s, so the odometry starts afresh."
            self.events.notify(Notice(Level.WARN, text))
            checked.append(Restart())
        self._framer, self._gate, self._has_frames = Framer(), Gate(*self._setting), False
        self._clocks.compare_anew()
        waiting, self._waiting, self._jumped = self._waiting, [], None
        self._frame(ImuSample, waiting, checked)
