"""From samples to frames: the two streams, what only both their clocks can tell, and the framer."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_RATE, Frame
from focus_odometry.estimation.intake.clean import imu_leap, joint_leap
from focus_odometry.estimation.intake.clock import TOLERANCE_NS, WRAPPING, ZERO, Clock
from focus_odometry.estimation.intake.counter import Counter
from focus_odometry.estimation.intake.framer import Framer
from focus_odometry.estimation.intake.imu_units import ImuUnits
from focus_odometry.estimation.intake.joint_units import JointUnits
from focus_odometry.estimation.intake.offset import LARGEST_DELAY_NS, JointShift, OffsetCheck
from focus_odometry.estimation.intake.readings import LONGEST_GAP_NS, MOST_WAITING, SECOND_NS, Restart, Row
from focus_odometry.estimation.intake.sensor_time import SensorTime
from focus_odometry.estimation.intake.stream import SILENCE_NS, Stream
from focus_odometry.estimation.kinematics.joint_history import JointHistory
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import (
    ImuSample,
    JointReading,
    JointSample,
    PoseSample,
    ReceivedOrPose,
    Unstamped,
)
from focus_odometry.estimation.status import Level
from focus_odometry.parameters import Parameters

# IMU samples that arrive later than this after their stamps are on another clock than the receiver.
LONGEST_TRANSPORT_NS = 300_000_000
# A step shows in a stream if it is longer than so many of its periods.
VISIBLE_PERIODS = 2.5
# Joints go on smoothly if they move by no more than a few of their last steps, and this many radians.
SMOOTH_STEPS = 2.5
SMOOTH_ANGLE = 0.01


class ArrivedPose(NamedTuple):
    sample: PoseSample
    early_ns: float
    """By how much its stamp lies after its own arrival."""


Sample = ImuSample | ArrivedPose
Item = Frame | Sample | Restart
"""All stamps are in steady time. A sample follows the frames that it completes."""


class Intake:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        self._events, self._by_arrival = events, parameters.stamp_source == "receive"
        self.imu = Stream[ImuSample]("imu", events, partial(ImuUnits, parameters), imu_leap)
        joint_units = partial(JointUnits, parameters, robot, events, self._keep)
        self.joints = Stream[JointReading]("joints", events, joint_units, joint_leap)
        self.offset, self.sensor_time = OffsetCheck(parameters.joint_clock_offset, events), SensorTime()
        self.joint_history, self._shift = JointHistory(parameters.joint_unit), JointShift()
        self.newest_arrival_ns: int | None = None
        """Of any message, usable or not."""
        self._joint_offset_ns = 0 if self._by_arrival else round(parameters.joint_clock_offset * SECOND_NS)
        # For messages with the IMU, and for those with only the joints.
        self._counters = Counter(), Counter()
        self.on_sample: Callable[[ImuSample | JointSample], None] | None = None
        """Gets the IMU's samples as mended and the joints' as they came, both on the clock of the poses' stamps."""
        self._gives_imu = parameters.output_rate > FRAME_RATE
        self.reset()

    @property
    def is_timed_by_arrival(self) -> bool:
        """Whether a stream's stamps are of no use, so that its times of arrival must be exact."""
        return self.imu.clock.by_arrival or self.joints.clock.by_arrival

    @property
    def joints_moved_ns(self) -> int:
        """How far the joints' stamps are being moved back."""
        return self._shift.for_lag_ns + self._shift.for_drift_ns

    @property
    def joint_drift_ns(self) -> int:
        """The part of `joints_moved_ns` that is not in the estimator's lag."""
        return self._shift.for_drift_ns

    def follow_lag(self, seconds: float) -> None:
        """Takes the joints' lag, as the estimator has learnt it. Call this after the frame of a whole second."""
        self._shift.lag_ns = round(seconds * SECOND_NS)

    def reset(self) -> None:
        """Any stamps may follow. The streams' rates and the joints' shift stay."""
        self.imu.reset(self._by_arrival)
        self.joints.reset(self._by_arrival)
        self._begin([], [])

    def add(self, samples: Iterable[ReceivedOrPose]) -> Iterator[Item]:
        """Cuts frames ahead to the whole second, when the lag comes back. Each stage is quicker on its own a while."""
        run: list[Item] = []
        for item in self._items(samples):
            run.append(item)
            if not isinstance(item, Frame) or item.stamp_ns % SECOND_NS == 0:
                yield from run
                run.clear()
        yield from run

    def _items(self, samples: Iterable[ReceivedOrPose]) -> Iterator[Item]:
        imu, joints = self.imu, self.joints
        for sample, received_ns in samples:
            self.newest_arrival_ns = received_ns
            if isinstance(sample, ImuSample):
                is_due = imu.append(sample, int(sample[0]), received_ns) or self._gives_imu
            elif isinstance(sample, JointSample):
                is_due = joints.append(sample, int(sample[0]), received_ns)
            elif isinstance(sample, Unstamped):
                is_due = self._count(sample, received_ns)
            else:
                yield self._arrived(sample, received_ns)
                continue
            if is_due or (imu.time_ns >= self._due_ns and joints.time_ns >= self._due_ns + self._ahead_ns):
                yield from self._advance()
        # The present estimate is carried to the newest sample.
        imu.flush()

    def finish(self) -> Iterator[Item]:
        """What was waiting for later samples."""
        yield from self._advance(is_final=True)
        imu, joints = self.imu.clock, self.joints.clock
        start_ns, end_ns = (
            joints.first_ns - imu.first_ns - self._ahead_ns,
            joints.last_ns - imu.last_ns - self._ahead_ns,
        )
        # A converted bag has its stamps for times of arrival, so a second clock shows only at its two ends.
        if abs(start_ns) > LARGEST_DELAY_NS and abs(end_ns - start_ns) < 2 * TOLERANCE_NS:
            self.offset.refuse(start_ns)
        elif self.offset.agree and abs(end_ns) > SILENCE_NS:
            early, late = (self.joints, self.imu) if end_ns < 0 else (self.imu, self.joints)
            text = f"The usable input on '{early.topic}' ends {abs(end_ns) / 1e9:.1f} s before that on '{late.topic}'."
            self._events.notify(Level.WARN, f"{text} There are no poses for that time.")

    def _begin(self, imu_rows: list[Row], joint_rows: list[Row]) -> None:
        self._framer, self._due_ns = Framer(), -math.inf
        self._ahead_ns = self.joints_moved_ns - self._joint_offset_ns
        """How far the joints' steady time is taken to be ahead of the IMU's."""
        self.offset.conclude(agree=False)
        self.sensor_time.steps, self.sensor_time.ahead_ns = (), 0
        for stream, rows in ((self.imu, imu_rows), (self.joints, joint_rows)):
            old = stream.clock
            stream.begin(Clock(stream.drop, old.by_arrival, old.period_ns, old.offset_ns * old.by_arrival), rows)

    def _count(self, message: Unstamped, received_ns: int) -> bool:
        counter, is_due = self._counters[message.imu is None], self._gives_imu
        for (imu, joints, _), x, at_ns in counter.add(message, received_ns):
            if imu:
                is_due |= self.imu.append(imu, x, at_ns, counter.fit)
            if joints:
                is_due |= self.joints.append(joints, x, at_ns, counter.fit)
        return is_due

    def _advance(self, is_final: bool = False) -> Iterator[Item]:
        """Runs both blocks through their stages, and gives what they complete."""
        self.imu.flush(is_final)
        self.joints.flush(is_final)
        imu, joints = self.imu.clock, self.joints.clock
        if imu.back_ns and joints.back_ns and self._is_another_run():
            text = f"Time jumped back by {imu.back_ns / SECOND_NS:.3f} s, so the odometry starts afresh."
            self._events.notify(Level.WARN, text)
            self._events.restarts += 1
            yield Restart()
            self._shift = JointShift()
            self._begin(imu.strays, joints.strays)
        elif imu.back_ns or joints.back_ns or imu.problem or joints.problem:
            is_known = is_final or bool(imu.back_ns and joints.back_ns) or not self.offset.agree
            self._mend(self.imu, joints, self._ahead_ns, is_known)
            self._mend(self.joints, self.imu.clock, -self._ahead_ns, is_known)
        self.imu.report(is_final)
        self.joints.report(is_final)
        if not self.offset.agree:
            self._compare(is_final)
        if self.offset.agree:
            yield from self._cut()

    def _cut(self) -> list[Any]:
        self._follow_steps()
        imu, moved_s = self.imu.take(), self._shift.for_lag_ns / SECOND_NS
        frames = self._framer.add(imu, self.joints.take(), self._ahead_ns)
        for frame in frames:
            frame.joints_moved, self._events.now_ns = moved_s, self.sensor_time.stamp(frame.stamp_ns)
            self._shift.step(self.imu.clock, self.joints.clock)
        self._due_ns, self._ahead_ns = self._framer.due_ns, self.joints_moved_ns - self._joint_offset_ns
        if self.on_sample:
            for sample in imu:
                self.on_sample(ImuSample(self.sensor_time.stamp(sample[0]), *sample[1:]))
        return sorted([*frames, *imu], key=attrgetter("stamp_ns")) if self._gives_imu else frames

    def _is_another_run(self) -> bool:
        """A looped bag or a simulation's reset: the robot is in another pose, or time is back at its start."""
        imu, now = self.imu.clock, next((row[2][1] for row in self.joints.clock.strays if row[2]), ())
        before, last = ([now, now] + [reading.positions for reading in self.joints.recent])[-2:]
        has_leapt = bool(now) and math.dist(last, now) > SMOOTH_STEPS * math.dist(before, last) + SMOOTH_ANGLE
        return has_leapt or imu.time_of(imu.strays[0][0]) < imu.first_ns + LONGEST_GAP_NS

    def _mend(self, stream: Stream[Any], other: Clock, other_ahead_ns: int, is_known: bool) -> None:
        """`is_known` says that a jump back need not wait to see whether the other stream jumps too."""
        clock = stream.clock
        is_alone = other.last_ns - other_ahead_ns > clock.last_ns + LONGEST_GAP_NS / 2
        if clock.back_ns and (is_known or is_alone or len(clock.strays) > MOST_WAITING / 2):
            clock.resume()
        # Arrivals are taken to be as late as the other stream's, once that has begun.
        delay_ns = other.delay_ns + other_ahead_ns
        if clock.problem and (math.isfinite(delay_ns) or other.problem or other.by_arrival):
            whose = "Header stamps" if clock.problem == ZERO else f"The stamps on '{stream.topic}'"
            text = f"{whose} {clock.problem}, so receive times are used. Correct them in the driver."
            self._events.warn_once(whose, text)
            stream.use_arrivals(-round(delay_ns) if math.isfinite(delay_ns) else other.offset_ns - other_ahead_ns)
        stream.flush()

    def _compare(self, is_final: bool) -> None:
        imu, joints = self.imu.clock, self.joints.clock
        has_stepped = imu.offset_ns != joints.offset_ns and not (imu.fit or joints.fit or self.is_timed_by_arrival)
        if self.offset.fault and has_stepped:
            stamps_apart_ns = (joints.last_ns - joints.offset_ns) - (imu.last_ns - imu.offset_ns)
            if abs(stamps_apart_ns - self._ahead_ns) < LARGEST_DELAY_NS:
                # One clock was wrong, and has now been set by the other.
                return self._begin([], [])
            # No setting mends a clock of its own that wraps.
            for clock in (imu, joints):
                clock.give_up(WRAPPING if clock.stepped_back_ns > -math.inf else "")
        self.offset.compare(imu, joints, self._ahead_ns, is_final)

    def _follow_steps(self) -> None:
        """The poses' stamps keep to the receiver's clock if the IMU has a counter, or follow a step of both clocks."""
        imu, joints = self.imu.clock, self.joints.clock
        visible_ns = VISIBLE_PERIODS * max(imu.period_ns, joints.period_ns)
        imu.shortest_step_ns = joints.shortest_step_ns = max(TOLERANCE_NS, visible_ns)
        step_ns = -imu.offset_ns - self.sensor_time.ahead_ns
        if imu.fit:
            self.sensor_time.step(imu.last_ns, imu.late_ns)
        elif step_ns and abs(imu.offset_ns - joints.offset_ns) < TOLERANCE_NS and imu.by_arrival == joints.by_arrival:
            joints.offset_ns = imu.offset_ns
            self.sensor_time.step(imu.last_ns, -imu.offset_ns)
            text = f"The sensors' clock stepped by {step_ns / SECOND_NS:+.3f} s. The odometry goes on."
            self._events.notify(Level.OK, text)

    def _arrived(self, pose: PoseSample, received_ns: int) -> ArrivedPose:
        ahead_ns = self.sensor_time.ahead_ns
        delay_ns = self.imu.clock.delay_ns - ahead_ns
        early_ns = pose.stamp_ns - received_ns + (0.0 if 0 <= delay_ns < LONGEST_TRANSPORT_NS else delay_ns)
        # The caller may fill its arrays again.
        own = PoseSample(pose.stamp_ns - ahead_ns, *map(copy.copy, pose[1:]))  # type: ignore[arg-type]
        return ArrivedPose(own, early_ns if math.isfinite(delay_ns) else 0.0)

    def _keep(self, sample: JointSample, x: int) -> None:
        """Passes on the whole message, with the time at which it was measured."""
        time_ns = self.joints.clock.time_of(x) + self._joint_offset_ns - self._shift.lag_ns - self._shift.for_drift_ns
        self.joint_history.add(stamp_ns := self.sensor_time.stamp(time_ns), sample)
        if self.on_sample:
            self.on_sample(JointSample(stamp_ns, *sample[1:]))
