"""From samples to frames: the two streams, their clocks and the framer."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_RATE, Frame
from focus_odometry.estimation.intake.clean import RIVAL, imu_leap, joint_leap
from focus_odometry.estimation.intake.clock_pair import ClockPair
from focus_odometry.estimation.intake.counter import CounterClock, Stamped
from focus_odometry.estimation.intake.framer import Framer
from focus_odometry.estimation.intake.imu_units import ImuUnits
from focus_odometry.estimation.intake.joint_units import JointUnits
from focus_odometry.estimation.intake.offset import JointShift
from focus_odometry.estimation.intake.readings import SECOND_NS, Restart
from focus_odometry.estimation.intake.stream import Stream
from focus_odometry.estimation.kinematics.joint_history import JointHistory
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import ImuSample, JointSample, PoseSample, ReceivedOrPose, Unstamped
from focus_odometry.parameters import Parameters

# IMU samples that arrive later than this after their stamps are on another clock than the receiver.
LONGEST_TRANSPORT_NS = 300_000_000


class ArrivedPose(NamedTuple):
    sample: PoseSample
    early_ns: float
    """By how much its stamp lies after its own arrival."""


Sample = ImuSample | JointSample | ArrivedPose
Item = Frame | Sample | Restart
"""All stamps are in steady time. A sample follows the frames that it completes."""


class Intake:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        self._events, by_arrival = events, parameters.stamp_source == "receive"
        self.imu = Stream("imu", events, partial(ImuUnits, parameters), imu_leap, by_arrival)
        self.joints = Stream("joints", events, partial(JointUnits, parameters, robot, events), joint_leap, by_arrival)
        self.clocks = ClockPair(self.imu, self.joints, parameters.joint_clock_offset, events)
        self.offset, self.sensor_time = self.clocks.offset, self.clocks.sensor_time
        self.joint_history = JointHistory(parameters.joint_unit)
        self.newest_arrival_ns: int | None = None
        """Of any message, usable or not."""
        self._joint_offset_ns = round(parameters.joint_clock_offset * SECOND_NS)
        # For messages with the IMU, and for those with only the joints.
        self._counters = CounterClock(), CounterClock()
        self._framer = Framer()
        self.on_sample: Callable[[ImuSample | JointSample], None] | None = None
        """Gets the IMU's samples as mended and the joints' as they came, both on the clock of the poses' stamps."""
        # An external pose may be of a link behind joints that the frames do not have.
        self._gives_joints = bool(parameters.pose_topic)
        self._gives_imu = parameters.output_rate > FRAME_RATE

    @property
    def is_timed_by_arrival(self) -> bool:
        """Whether a stream's stamps are of no use, so that its times of arrival must be exact."""
        return self.imu.clock.by_arrival or self.joints.clock.by_arrival

    @property
    def joints_moved_ns(self) -> int:
        """How far the joints' stamps are being moved back."""
        return self.clocks.shift.total_ns

    def follow_lag(self, seconds: float) -> None:
        """Takes the joints' lag, as the estimator has learnt it."""
        self.clocks.shift.lag = seconds

    def reset(self) -> None:
        """Any stamps may follow. The streams' rates and the joints' shift stay."""
        self.imu.reset()
        self.joints.reset()
        self._begin(Restart(False, [], []))

    def add(self, samples: Iterable[ReceivedOrPose]) -> Iterator[Item]:
        for sample, received_ns in samples:
            self.newest_arrival_ns = received_ns
            if isinstance(sample, ImuSample):
                if self.imu.append(sample, int(sample[0]), received_ns) or self._gives_imu:
                    yield from self._advance()
            elif isinstance(sample, JointSample):
                stamp_ns = int(sample[0]) + self._joint_offset_ns if sample[0] else 0
                yield from self._all_joints(sample, stamp_ns, received_ns)
                if self.joints.append(sample, stamp_ns, received_ns):
                    yield from self._advance()
            elif isinstance(sample, Unstamped):
                counter = self._counters[sample.imu is None]
                yield from self._add_stamped(counter.add(sample, received_ns))
                if counter.has_rival:
                    self.joints.refuse(RIVAL, received_ns)
            else:
                yield self._arrived(sample, received_ns)
        # The present estimate is carried to the newest sample.
        self.imu.flush()

    def finish(self) -> Iterator[Item]:
        """What was waiting for later samples."""
        for counter in self._counters:
            yield from self._add_stamped(counter.finish())
        yield from self._advance(is_final=True)
        self.clocks.compare_ends()

    def _add_stamped(self, messages: list[Stamped]) -> Iterator[Item]:
        for (imu, joints, _), stamp_ns, received_ns in messages:
            is_due = False
            if imu:
                self.clocks.follow_receiver(self._counters[0].late_ns)
                is_due = self.imu.append(imu, stamp_ns, received_ns) or self._gives_imu
            if joints:
                yield from self._all_joints(joints, stamp_ns + self._joint_offset_ns, received_ns)
                is_due |= self.joints.append(joints, stamp_ns + self._joint_offset_ns, received_ns)
            if is_due:
                yield from self._advance()

    def _advance(self, is_final: bool = False) -> Iterator[Item]:
        """Runs both blocks through their stages, and gives what they complete."""
        clocks = self.clocks
        self.imu.flush(is_final)
        self.joints.flush(is_final)
        if restart := clocks.review(is_final):
            yield restart
            clocks.shift = JointShift()
            self._begin(restart)
        imu = self.imu.take(is_final)
        frames = self._framer.add(imu, self.joints.take(is_final))
        for frame in frames:
            frame.joints_moved = clocks.shift.for_lag_ns / SECOND_NS
            self._events.now_ns = clocks.sensor_time.stamp(frame.stamp_ns)
        if self._gives_imu:
            items: list[Frame | ImuSample] = [*frames, *imu]
            yield from sorted(items, key=attrgetter("stamp_ns"))
        else:
            yield from frames
        if self.on_sample:
            for sample in imu:
                self.on_sample(ImuSample(clocks.sensor_time.stamp(sample[0]), *sample[1:]))

    def _begin(self, restart: Restart) -> None:
        self._framer = Framer()
        self._counters[0].meet_arrivals()
        self.clocks.begin(restart.imu_rows, restart.joint_rows)

    def _arrived(self, pose: PoseSample, received_ns: int) -> ArrivedPose:
        self._gives_joints, ahead_ns = True, self.clocks.sensor_time.ahead_ns
        delay_ns = self.imu.clock.delay_ns - ahead_ns
        early_ns = pose.stamp_ns - received_ns + (0.0 if 0 <= delay_ns < LONGEST_TRANSPORT_NS else delay_ns)
        # The caller may fill its arrays again.
        own = PoseSample(pose.stamp_ns - ahead_ns, *map(copy.copy, pose[1:]))  # type: ignore[arg-type]
        return ArrivedPose(own, early_ns if math.isfinite(delay_ns) else 0.0)

    def _all_joints(self, sample: JointSample, stamp_ns: int, received_ns: int) -> list[JointSample]:
        """The whole message, with the time at which it was measured."""
        clock = self.joints.clock
        time_ns = (received_ns if clock.by_arrival else stamp_ns) + clock.offset_ns - self.clocks.shift.lag_left_ns
        self.joint_history.add(self.sensor_time.stamp(time_ns), sample)
        if self.on_sample:
            self.on_sample(JointSample(self.sensor_time.stamp(time_ns), *sample[1:]))
        return [JointSample(time_ns, tuple(sample.names), tuple(sample.positions))] if self._gives_joints else []
