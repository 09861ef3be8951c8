"""From samples to frames: the two streams, their clocks and the framer."""

import copy
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_RATE, Frame
from focus_odometry.estimation.intake.clocks.clocks import Clocks
from focus_odometry.estimation.intake.clocks.stream_clock import AnyReading
from focus_odometry.estimation.intake.framing.framer import Framer
from focus_odometry.estimation.intake.imu_stream import ImuStream
from focus_odometry.estimation.intake.joint_stream import JointStream
from focus_odometry.estimation.intake.readings import SECOND_NS, Restart
from focus_odometry.estimation.intake.stream import SILENCE_NS
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import ImuSample, JointSample, PoseSample, ReceivedOrPose
from focus_odometry.estimation.status import Level
from focus_odometry.parameters import Parameters

# As far as an estimate is ever carried forward, at 2 kHz.
RECENT_SAMPLES = 300


class ArrivedPose(NamedTuple):
    sample: PoseSample
    early_ns: float
    """By how much its stamp lies after its own arrival."""


Sample = ImuSample | JointSample | ArrivedPose
Item = Frame | Sample | Restart
"""All stamps are on the steady clock. A sample follows the frames that it completes."""


class Intake:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        self._parameters, self._robot, self._events = parameters, robot, events
        self.on_sample: Callable[[ImuSample | JointSample], None] | None = None
        """Gets the IMU's samples as mended and the joints' as they came, both on the clock of the poses' stamps."""
        # An external pose may be of a link behind joints that the frames do not have.
        self._gives_joints = bool(parameters.pose_topic)
        self._gives_imu = parameters.output_rate > FRAME_RATE
        self._begin()

    def _begin(self) -> None:
        parameters, events = self._parameters, self._events
        self.imu, self.joints = ImuStream(parameters, events), JointStream(parameters, self._robot, events)
        self.clocks = Clocks(self.imu, self.joints, parameters.joint_clock_offset, events)
        self._framer = Framer()
        self.recent_imu: deque[ImuSample] = deque(maxlen=RECENT_SAMPLES)

    def reset(self) -> None:
        """Any stamps may follow. The streams' rates and the drift between their clocks stay."""
        imu, joints, clocks = self.imu, self.joints, self.clocks
        self._begin()
        self.imu.timeline.continue_from(imu.timeline)
        self.joints.timeline.continue_from(joints.timeline)
        self.clocks.drift.continue_from(clocks.drift)

    def add(self, samples: Iterable[ReceivedOrPose]) -> Iterator[Item]:
        clocks = self.clocks
        for sample, received_ns in samples:
            if isinstance(sample, ImuSample):
                readings = clocks.add(clocks.imu, self.imu.add(sample, received_ns), received_ns)
            elif isinstance(sample, JointSample):
                readings = clocks.add(clocks.joints, self.joints.add(sample, received_ns), received_ns)
                if self._gives_joints or self.on_sample:
                    yield from self._all_joints(sample, received_ns)
            else:
                self._gives_joints = True
                stamp_ns = sample.stamp_ns - clocks.sensor_time.ahead_ns
                # The caller may fill its arrays again.
                own = PoseSample(stamp_ns, *map(copy.copy, sample[1:]))  # type: ignore[arg-type]
                yield ArrivedPose(own, clocks.earliness(sample.stamp_ns, received_ns))
                continue
            if items := self._framed(readings):
                yield from items

    def finish(self) -> Iterator[Item]:
        """What was waiting for later samples."""
        clocks = self.clocks
        yield from self._framed(clocks.add(clocks.imu, self.imu.finish(), self.imu.received_ns))
        yield from self._framed(clocks.add(clocks.joints, self.joints.finish(), self.joints.received_ns))
        yield from self._framed(clocks.resolve(final=True))

    def judge_whole_recording(self) -> None:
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
                        self._events.notify(Level.WARN, f"{text} There are no poses for that time.")
        self.clocks.offset.judge_whole_recording()

    def _framed(self, readings: Sequence[AnyReading | Restart]) -> list[Item]:
        items: list[Item] = []
        for reading in readings:
            if isinstance(reading, Restart):
                self._framer = Framer()
                self.recent_imu.clear()
                items.append(reading)
                continue
            for frame in self._framer.add(reading):
                frame.joints_moved = self.clocks.drift.moved
                self._events.now_ns = self.clocks.sensor_time.stamp(frame.stamp_ns)
                items.append(frame)
            if isinstance(reading, ImuSample):
                self.recent_imu.append(reading)
                if self._gives_imu:
                    items.append(reading)
                if self.on_sample:
                    self.on_sample(ImuSample(self.clocks.sensor_time.stamp(reading[0]), *reading[1:]))
        return items

    def _all_joints(self, sample: JointSample, received_ns: int) -> list[JointSample]:
        """The whole message, with the time at which it was measured."""
        clocks = self.clocks
        stamp_ns = self.joints.stamps.time_of(sample, received_ns) + clocks.joints.steps_ns + clocks.joints.drift_ns
        stamp_ns -= clocks.drift.lag_left_ns
        if self.on_sample:
            self.on_sample(JointSample(clocks.sensor_time.stamp(stamp_ns), *sample[1:]))
        return [JointSample(stamp_ns, tuple(sample.names), tuple(sample.positions))] if self._gives_joints else []
