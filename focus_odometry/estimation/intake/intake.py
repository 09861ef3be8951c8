"""From samples to frames: the two streams, the framer and the gate."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.framing.framer import Framer
from focus_odometry.estimation.intake.clocks.clocks import Clocks
from focus_odometry.estimation.intake.clocks.stream_clock import AnyReading
from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.intake.gate import Gate
from focus_odometry.estimation.intake.imu_stream import ImuStream
from focus_odometry.estimation.intake.joint_stream import JointStream
from focus_odometry.estimation.intake.readings import SECOND_NS, Restart
from focus_odometry.estimation.intake.stream import SILENCE_NS
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import ImuSample, JointReading, JointSample, PoseSample, ReceivedOrPose
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters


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
        self.clocks = Clocks(self.imu, self.joints, parameters.joint_clock_offset, self.events)
        self._setting = parameters, robot, self.events, self.clocks.offset
        self._framer, self._gate = Framer(), Gate(*self._setting)
        self._joint_shift_ns = 0

    def add(self, samples: Iterable[ReceivedOrPose]) -> list[Checked]:
        """The frames that these samples complete and that are fit to use. All stamps are on the steady clock."""
        checked: list[Checked] = []
        clocks = self.clocks
        for sample, received_ns in samples:
            if isinstance(sample, ImuSample):
                readings = clocks.add(clocks.imu, self.imu.add(sample, received_ns), received_ns)
            elif isinstance(sample, JointSample):
                readings = clocks.add(clocks.joints, self.joints.add(sample, received_ns), received_ns)
                if self.gives_joints:
                    checked.append(self._on_steady_clock(sample, readings))
            else:
                checked.append(sample._replace(stamp_ns=sample.stamp_ns - clocks.sensor_time.ahead_ns))
                self.gives_joints = True
                continue
            self._frame(readings, checked)
        return checked

    def finish(self) -> list[Checked]:
        """What was waiting for later samples."""
        checked: list[Checked] = []
        clocks = self.clocks
        self._frame(clocks.add(clocks.imu, self.imu.finish(), self.imu.received_ns), checked)
        self._frame(clocks.add(clocks.joints, self.joints.finish(), self.joints.received_ns), checked)
        self._frame(clocks.resolve(final=True), checked)
        checked += self._gate.finish()
        self._warn_of_uncovered_time()
        clocks.offset.judge_whole_recording()
        return checked

    def _frame(self, readings: Sequence[AnyReading | Restart], checked: list[Checked]) -> None:
        for reading in readings:
            if isinstance(reading, Restart):
                checked += self._gate.finish()
                checked += [reading] * reading.is_another_run
                self._framer, self._gate = Framer(), Gate(*self._setting)
                continue
            for frame in self._framer.add(reading):
                checked += self._gate.add(frame)
            if self.gives_imu and isinstance(reading, ImuSample):
                checked.append(reading if self._gate.is_open else Held(reading))

    def _on_steady_clock(self, sample: JointSample, readings: Sequence[AnyReading | Restart]) -> JointSample:
        if readings and isinstance(readings[-1], JointReading):
            self._joint_shift_ns = readings[-1].stamp_ns - sample.stamp_ns
        return JointSample(sample.stamp_ns + self._joint_shift_ns, tuple(sample.names), tuple(sample.positions))

    def _warn_of_uncovered_time(self) -> None:
        imu, joints = self.clocks.imu, self.clocks.joints
        for clock, other in ((imu, joints), (joints, imu)):
            if clock.first_ns is not None and other.first_ns is not None:
                for missing_ns, how in (
                    (clock.first_ns - other.first_ns, "begins {:.1f} s after"),
                    (other.last_ns - clock.last_ns, "ends {:.1f} s before"),
                ):
                    if missing_ns > SILENCE_NS:
                        when = how.format(missing_ns / SECOND_NS)
                        text = f"The usable input on '{clock.stream.topic}' {when} that on '{other.stream.topic}'."
                        self.events.notify(Notice(Level.WARN, f"{text} There are no poses for that time."))
