"""Joint samples matched by name, and made finite, SI and whole."""

import difflib
import math
from collections.abc import Callable, Sequence
from operator import itemgetter

from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.joint_parts import JointParts
from focus_odometry.estimation.intake.readings import LAPSES, LARGEST_VALUE, Drop, Row
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import JointReading, JointSample
from focus_odometry.parameters import Parameters

MOST_LAYOUTS = 64
UNEQUAL = "arrays of unequal length"
IDLE = "all zero, from a second publisher"
# A simulated robot can really stand at zero. Then nothing else comes for this long, or it came from this near, in rad.
IDLE_ALONE_NS = 300_000_000
NEAR_IDLE = 0.02

Keep = Callable[[JointSample, int], None]
"""Takes each whole message, unless it is a second publisher's, with its x."""


class _Layout:
    """Where one list of names has the robot's joints."""

    def __init__(self, names: tuple[str, ...], robot: Robot) -> None:
        self.joints = [joint for joint, name in enumerate(robot.joint_names) if name in names]
        self._count = len(names)
        # With a spare column, it gives a tuple for a single joint too.
        self._pick = itemgetter(*(names.index(robot.joint_names[joint]) for joint in self.joints), 0)
        # Where the limits exclude zero, joint_state_publisher sends their middle.
        limits = [(float(robot.lower_limits[joint]), float(robot.upper_limits[joint])) for joint in self.joints]
        self._middles = [(lower + upper) / 2 for lower, upper in limits]
        self.idle = tuple(0.0 if lower <= 0.0 <= upper else (lower + upper) / 2 for lower, upper in limits)
        self.lapses = LAPSES

    def picked(self, values: Sequence[float]) -> tuple[float, ...] | None:
        """A copy of the robot's values, if all of them are there and finite."""
        if len(values) != self._count:
            return None
        picked = self._pick(values)[:-1]
        if type(picked[0]) is not float:
            picked = tuple(map(float, picked))
        return picked if math.hypot(*picked) < LARGEST_VALUE else None

    def wrapped(self, angles: tuple[float, ...]) -> tuple[float, ...]:
        """Angles from 0 to 2 pi are moved into the joints' ranges. Larger ones stay, since they may be degrees."""
        if math.hypot(*angles) <= math.pi or not math.pi < max(map(abs, angles)) <= math.tau:
            return angles
        pairs = zip(angles, self._middles, strict=True)
        return tuple(middle + math.remainder(angle - middle, math.tau) for angle, middle in pairs)


class JointUnits:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog, keep: Keep, drop: Drop) -> None:
        self.topic, self._robot, self._events, self._drop = parameters.joint_states_topic, robot, events, drop
        self._keep, self._in_degrees = keep, parameters.joint_unit == "deg"
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._parts = JointParts(len(robot.joint_names), int(robot.leg_joints[0].argmax()))
        self._real: dict[_Layout, tuple[float, ...]] = {}
        self._idle_since_ns: int | None = None

    def rows(self, sample: JointSample, stamp_ns: int, received_ns: int) -> list[Row]:
        names = tuple(sample.names)
        layout = self._layouts.get(names) or self._new_layout(names)
        if not layout.joints:
            self._keep(sample, stamp_ns)
            return []
        positions, velocities, efforts = map(layout.picked, sample[2:])
        # A few messages with spoilt velocities or efforts are faults. After that the driver has stopped giving them.
        is_spoilt = (not velocities and len(sample.velocities)) or (not efforts and len(sample.efforts))
        layout.lapses = layout.lapses + 1 if is_spoilt else 0
        if not positions or 0 < layout.lapses <= LAPSES:
            self._drop("not finite" if {len(values) for values in sample[2:]} <= {0, len(names)} else UNEQUAL, 1)
            return []
        if self._in_degrees:
            positions = tuple(value / DEGREES_PER_RADIAN for value in positions)
            velocities = velocities and tuple(value / DEGREES_PER_RADIAN for value in velocities)
        positions = layout.wrapped(positions)
        if any(positions) and positions != layout.idle:
            self._real[layout] = positions
        elif not any(efforts or ()) and self._is_intruder(stamp_ns):
            return []
        self._keep(sample, stamp_ns)
        # A driver that has no velocities often sends zeros. If they are true, differences give zeros too.
        reading = JointReading(stamp_ns, positions, velocities if velocities and any(velocities) else None, efforts)
        if len(positions) == len(self._robot.joint_names):
            return [(stamp_ns, received_ns, reading)]
        return [(state.stamp_ns, received_ns, state) for state in self._parts.add(layout.joints, reading)]

    def why_unusable(self, cause: str) -> tuple[str, dict[str, str]] | None:
        ours, seen = self._robot.joint_names, {name for names in self._layouts for name in names}
        if missing := [name for name in ours if name not in seen]:
            nearest = difflib.get_close_matches(missing[0], seen.difference(ours), n=1, cutoff=0.0)
            hint = f"Its nearest name is '{nearest[0]}'. " if nearest else ""
            cure = "Set joint_states_topic to a topic that has them, or urdf to a file with the topic's names."
            return f"'{self.topic}' lacks the joint(s) {', '.join(missing)}. {hint}{cure}", {}
        if overdue := [ours[joint] for joint in self._parts.overdue()]:
            return f"'{self.topic}' has stopped giving the joint(s) {', '.join(overdue)}. Check their driver.", {}
        return None

    def _new_layout(self, names: tuple[str, ...]) -> _Layout:
        if len(self._layouts) >= MOST_LAYOUTS:
            self._layouts.clear()
            self._real.clear()
        return self._layouts.setdefault(names, _Layout(names, self._robot))

    def _is_intruder(self, stamp_ns: int) -> bool:
        """Whether an idle state is joint_state_publisher's, or that of a driver that is starting up."""
        if self._real:
            angles = (pair for layout, real in self._real.items() for pair in zip(real, layout.idle, strict=True))
            if all(abs(angle - idle) <= NEAR_IDLE for angle, idle in angles):
                return False
            text = f"All-zero joint states are mixed into '{self.topic}' and are dropped."
            self._events.warn_once(IDLE, f"{text} Stop the second publisher, which is often joint_state_publisher.")
        else:
            self._idle_since_ns = stamp_ns if self._idle_since_ns is None else self._idle_since_ns
            if not stamp_ns or abs(stamp_ns - self._idle_since_ns) >= IDLE_ALONE_NS:
                return False
        self._drop(IDLE, 1)
        return True
