"""Joint samples matched by name, and made finite and SI."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from focus_odometry.estimation.intake.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.intake.joint_parts import JointParts
from focus_odometry.estimation.intake.readings import LARGEST_VALUE, SECOND_NS, Jump
from focus_odometry.estimation.intake.spikes import joint_leap
from focus_odometry.estimation.intake.stream import Stream
from focus_odometry.estimation.intake.zero_joints import ZeroJoints
from focus_odometry.estimation.intake.zero_stamps import ZeroStamps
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


class JointStream(Stream[JointReading]):
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        super().__init__("joints", parameters.joint_states_topic, events, joint_leap)
        self._joint_names = robot.joint_names
        self._index = {name: index for index, name in enumerate(robot.joint_names)}
        self._in_degrees = parameters.joint_unit == "deg"
        offset_ns = round(parameters.joint_clock_offset * SECOND_NS)
        self._stamps = ZeroStamps(self._stamped, events, offset_ns, parameters.stamp_source == "receive")
        self._parts = JointParts(self._timeline.add, len(robot.joint_names), int(robot.leg_joints[0].argmax()))
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._zeros = ZeroJoints(self._stamps.add, self._drop, events, self.topic, robot)
        self._unseen = set(robot.joint_names)
        self._other_names: set[str] = set()

    def add(self, sample: JointSample, received_ns: int) -> list[JointReading | Jump]:
        self._arrived(received_ns)
        self._mend(sample, received_ns)
        return self._take()

    def _mend(self, sample: JointSample, received_ns: int) -> None:
        names = tuple(sample.names)
        layout = self._layouts.get(names) or self._new_layout(names)
        if not layout.names:
            return
        if len(sample.positions) != len(names):
            self._drop(UNEQUAL)
            return
        positions = _picked(sample.positions, layout, len(names))
        if not positions:
            self._drop("not finite")
            return
        extras = _picked(sample.velocities, layout, len(names)), _picked(sample.efforts, layout, len(names))
        for kind, given in enumerate((sample.velocities, sample.efforts)):
            if extras[kind]:
                layout.lapses[kind] = 0
            elif layout.lapses[kind] < LAPSES and len(given):
                layout.lapses[kind] += 1
                self._drop("not finite" if len(given) == len(names) else UNEQUAL)
                return
        velocities, efforts = extras
        if self._in_degrees:
            positions = [value / DEGREES_PER_RADIAN for value in positions]
            velocities = [value / DEGREES_PER_RADIAN for value in velocities]
        self._zeros.add(JointSample(sample.stamp_ns, layout.names, positions, velocities, efforts), received_ns)

    def _stamped(self, sample: JointSample, received_ns: int) -> None:
        self.delay_ns = received_ns - sample.stamp_ns
        # A driver that has no velocities often sends zeros. If they are true, differences give zeros too.
        velocities = sample.velocities if any(sample.velocities) else None
        reading = JointReading(sample.stamp_ns, sample.positions, velocities, sample.efforts or None)
        if len(sample.names) == len(self._joint_names):
            self._timeline.add(reading)
        else:
            self._parts.add([self._index[name] for name in sample.names], reading)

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
    return picked if math.hypot(*picked) < LARGEST_VALUE else []
