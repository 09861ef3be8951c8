"""Joint samples matched by name, and made finite and SI."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.joint_parts import JointParts
from focus_odometry.estimation.intake.readings import LARGEST_VALUE, SECOND_NS
from focus_odometry.estimation.intake.spikes import joint_leap
from focus_odometry.estimation.intake.stamps import Stamps
from focus_odometry.estimation.intake.stream import Stream
from focus_odometry.estimation.intake.zero_joints import ZeroJoints
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import JointReading, JointSample
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

MOST_LAYOUTS = 64
MOST_OTHER_NAMES = 256
# So many messages without their velocities or efforts are faults; after that the driver has stopped giving them.
LAPSES = 3
UNEQUAL = "arrays of unequal length"


@dataclass
class _Layout:
    """What one list of names holds for us."""

    names: tuple[str, ...]
    columns: list[int]
    lapses: list[int] = field(default_factory=lambda: [LAPSES, LAPSES])
    """For velocities and efforts: the messages since they were last whole."""


class JointStream(Stream[JointSample, JointReading]):
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        topic, offset_ns = parameters.joint_states_topic, round(parameters.joint_clock_offset * SECOND_NS)
        stamps = Stamps[JointSample](topic, events, offset_ns, parameters.stamp_source == "receive")
        super().__init__("joints", topic, events, stamps, joint_leap)
        self._joint_names = robot.joint_names
        self._index = {name: index for index, name in enumerate(robot.joint_names)}
        self._in_degrees = parameters.joint_unit == "deg"
        self._parts = JointParts(len(robot.joint_names), int(robot.leg_joints[0].argmax()))
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._zeros = ZeroJoints(self._drop, events, self.topic, robot)
        self._unseen = set(robot.joint_names)
        self._other_names: set[str] = set()

    def _readings(self, sample: JointSample, received_ns: int) -> list[JointReading]:
        ours = self._ours(sample)
        readings = []
        for real, at_ns in self._zeros.add(ours, received_ns) if ours else ():
            readings += self._whole(self.stamps.add(real, at_ns))
        return readings

    def _ours(self, sample: JointSample) -> JointSample | None:
        """A copy with only the robot's joints, in SI units."""
        names = tuple(sample.names)
        layout = self._layouts.get(names) or self._new_layout(names)
        if not layout.names:
            return None
        if len(sample.positions) != len(names):
            self._drop(UNEQUAL)
            return None
        positions = _picked(sample.positions, layout, len(names))
        if not positions:
            self._drop("not finite")
            return None
        extras = _picked(sample.velocities, layout, len(names)), _picked(sample.efforts, layout, len(names))
        for kind, given in enumerate((sample.velocities, sample.efforts)):
            if extras[kind]:
                layout.lapses[kind] = 0
            elif layout.lapses[kind] < LAPSES and len(given):
                layout.lapses[kind] += 1
                self._drop("not finite" if len(given) == len(names) else UNEQUAL)
                return None
        velocities, efforts = extras
        if self._in_degrees:
            positions = [value / DEGREES_PER_RADIAN for value in positions]
            velocities = [value / DEGREES_PER_RADIAN for value in velocities]
        return JointSample(int(sample.stamp_ns), layout.names, positions, velocities, efforts)

    def _whole(self, samples: list[JointSample]) -> list[JointReading]:
        readings = []
        for stamp_ns, names, positions, velocities, efforts in samples:
            # A driver that has no velocities often sends zeros. If they are true, differences give zeros too.
            reading = JointReading(stamp_ns, positions, velocities if any(velocities) else None, efforts or None)
            if len(names) == len(self._joint_names):
                readings.append(reading)
            else:
                readings += self._parts.add([self._index[name] for name in names], reading)
        return readings

    def _new_layout(self, names: tuple[str, ...]) -> _Layout:
        if len(self._layouts) >= MOST_LAYOUTS:
            self._layouts.clear()
            self._zeros.forget()
        if len(self._other_names) < MOST_OTHER_NAMES:
            self._other_names.update(name for name in names if name not in self._index)
        ours = tuple(name for name in self._joint_names if name in names)
        self._unseen.difference_update(ours)
        self._layouts[names] = _Layout(ours, [names.index(name) for name in ours])
        return self._layouts[names]

    def _why_unusable(self) -> Fault:
        missing = [name for name in self._joint_names if name in self._unseen]
        if missing:
            nearest = difflib.get_close_matches(missing[0], self._other_names, n=1, cutoff=0.0)
            hint = f"Its nearest name is '{nearest[0]}'. " if nearest else ""
            return self._unusable(
                f"'{self.topic}' lacks the joint(s) {', '.join(missing)}. {hint}"
                "Set joint_states_topic to a topic that has them, or urdf to a file with the topic's names."
            )
        overdue = [self._joint_names[joint] for joint in self._parts.overdue()]
        if overdue:
            return self._unusable(
                f"'{self.topic}' has stopped giving the joint(s) {', '.join(overdue)}. Check their driver."
            )
        return super()._why_unusable()


def _picked(values: Sequence[float], layout: _Layout, count: int) -> list[float]:
    """Our joints' values; none unless all of them are there and finite."""
    if len(values) != count:
        return []
    picked = [values[column] for column in layout.columns]
    if type(picked[0]) is not float:
        picked = list(map(float, picked))
    return picked if math.hypot(*picked) < LARGEST_VALUE else []
