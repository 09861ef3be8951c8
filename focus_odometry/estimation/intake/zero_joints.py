"""Dropping the all-zero states of a second publisher, usually joint_state_publisher."""

from collections import defaultdict
from collections.abc import Sequence

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.intake.readings import Drop
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import JointSample

# A simulated robot can really stand at exactly zero. Then nothing else comes for this long,
ALONE_NS = 300_000_000
ALONE_SAMPLES = 15
MOST_WAITING = 400
# and it came there smoothly, from within this many radians.
NEAR_ZERO = 0.02
CAUSE = "all zero, from a second publisher"


class ZeroJoints:
    """Each set of joints that comes in a message of its own is followed apart. Its names must be a tuple."""

    def __init__(self, drop: Drop, events: EventLog, topic: str, robot: Robot) -> None:
        self._drop = drop
        self._events = events
        self._topic = topic
        # Where the limits exclude zero, joint_state_publisher sends their middle.
        limits = zip(robot.lower_limits.tolist(), robot.upper_limits.tolist(), strict=True)
        self._idle = [0.0 if lower <= 0.0 <= upper else (lower + upper) / 2 for lower, upper in limits]
        self._last_real: dict[Sequence[str], Sequence[float]] = {}
        self._waiting: dict[Sequence[str], list[tuple[JointSample, int]]] = defaultdict(list)
        self._really_zero: set[Sequence[str]] = set()

    def add(self, sample: JointSample, received_ns: int) -> list[tuple[JointSample, int]]:
        names, positions = sample.names, sample.positions
        if any(positions) and positions != self._idle:
            if self._waiting and names in self._waiting:
                self._reject(len(self._waiting.pop(names)))
            self._really_zero.discard(names)
            self._last_real[names] = positions
            return [(sample, received_ns)]
        if self._contradicts_real_state(sample):
            self._reject(1)
        elif names in self._really_zero:
            return [(sample, received_ns)]
        else:
            waiting = self._waiting[names]
            waiting.append((sample, received_ns))
            span_ns = abs(sample.stamp_ns - waiting[0][0].stamp_ns)
            if len(waiting) >= (ALONE_SAMPLES if span_ns >= ALONE_NS else MOST_WAITING):
                self._really_zero.add(names)
                return self._waiting.pop(names)
        return []

    def forget(self) -> None:
        self._last_real.clear()
        self._waiting.clear()
        self._really_zero.clear()

    def _contradicts_real_state(self, sample: JointSample) -> bool:
        claimed = dict(zip(sample.names, sample.positions, strict=True))
        return any(
            abs(position - claimed.get(name, position)) > NEAR_ZERO
            for names, positions in self._last_real.items()
            for name, position in zip(names, positions, strict=True)
        )

    def _reject(self, count: int) -> None:
        self._drop(CAUSE, count)
        # Zeros once, before the first real state, are only a driver starting up.
        if self._last_real:
            self._events.warn_once(
                CAUSE,
                f"All-zero joint states are mixed into '{self._topic}' and are dropped. "
                "Stop the second publisher, which is often joint_state_publisher.",
            )
