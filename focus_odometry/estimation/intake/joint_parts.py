"""Whole joint states from messages that each carry some of the joints."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from focus_odometry.estimation.intake.framing.framer import LONGEST_BRIDGED_GAP_NS
from focus_odometry.estimation.samples import JointReading

# Parts stamped closer than this belong to one state.
SAME_STATE_NS = 500_000
LONGEST_DISORDER_NS = 50_000_000
# Three seconds at 1 kHz, for a part that waits for the others.
MOST_WAITING = 3000


class _Value(NamedTuple):
    stamp_ns: int
    position: float
    velocity: float | None
    effort: float | None


class JointParts:
    """Gives a state at each stamp of the leading joint, with the other joints interpolated to it."""

    def __init__(self, joint_count: int, leader: int) -> None:
        self._leader = leader
        self._waiting: list[deque[_Value]] = [deque(maxlen=MOST_WAITING) for _ in range(joint_count)]
        self._used: list[_Value | None] = [None] * joint_count

    def add(self, joints: Sequence[int], part: JointReading) -> list[JointReading]:
        """`joints` says which joint each of the part's values belongs to."""
        nothing = [None] * len(joints)
        for joint, *values in zip(
            joints, part.positions, part.velocities or nothing, part.efforts or nothing, strict=True
        ):
            waiting = self._waiting[joint]
            # What waits has a wild stamp, or time has jumped back.
            while waiting and waiting[-1].stamp_ns > part.stamp_ns + LONGEST_DISORDER_NS:
                waiting.pop()
            waiting.append(_Value(part.stamp_ns, *values))  # type: ignore[arg-type]
        states = []
        while self._waiting[self._leader] and self._all_reach(stamp_ns := self._waiting[self._leader][0].stamp_ns):
            state = [self._value_at(joint, stamp_ns) for joint in range(len(self._waiting))]
            known = [value for value in state if value is not None]
            if len(known) == len(state):
                _, positions, velocities, efforts = zip(*known, strict=True)
                states.append(JointReading(stamp_ns, positions, _whole(velocities), _whole(efforts)))
        return states

    def overdue(self) -> list[int]:
        """The joints that the others are waiting for."""
        return [joint for joint, waiting in enumerate(self._waiting) if not waiting] if any(self._waiting) else []

    def _all_reach(self, stamp_ns: int) -> bool:
        if not all(waiting and waiting[-1].stamp_ns >= stamp_ns - SAME_STATE_NS for waiting in self._waiting):
            return False
        for joint, waiting in enumerate(self._waiting):
            while waiting[0].stamp_ns < stamp_ns - SAME_STATE_NS:
                self._used[joint] = waiting.popleft()
        return True

    def _value_at(self, joint: int, stamp_ns: int) -> _Value | None:
        before, after = self._used[joint], self._waiting[joint][0]
        if after.stamp_ns <= stamp_ns + SAME_STATE_NS:
            self._used[joint] = self._waiting[joint].popleft()
            return after
        if before is None or not 0 < after.stamp_ns - before.stamp_ns <= LONGEST_BRIDGED_GAP_NS:
            return None
        share = max(0.0, (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns))

        def between(first: float | None, second: float | None) -> float | None:
            return None if first is None or second is None else first + share * (second - first)

        position = before.position + share * (after.position - before.position)
        return _Value(
            stamp_ns, position, between(before.velocity, after.velocity), between(before.effort, after.effort)
        )


def _whole(values: tuple[float, ...]) -> tuple[float, ...] | None:
    return None if None in values else values
