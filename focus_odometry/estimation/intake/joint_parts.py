"""Whole joint states from messages that each carry some of the joints."""

import math
from collections import deque

from focus_odometry.estimation.intake.readings import LONGEST_GAP_NS, MOST_WAITING
from focus_odometry.estimation.samples import JointReading

# Parts stamped closer than this belong to one state.
SAME_STATE_NS = 500_000


class JointParts:
    """Gives a state at each stamp of the leading joint, with the other joints interpolated to it."""

    def __init__(self, joint_count: int, leader: int) -> None:
        self._leader = leader
        self._stamps_ns: deque[int] = deque(maxlen=MOST_WAITING)
        self._tracks = [deque[tuple[int, list[float]]](maxlen=MOST_WAITING // 4) for _ in range(joint_count)]

    def add(self, joints: list[int], part: JointReading) -> list[JointReading]:
        """`joints` says which joint each of the part's values belongs to."""
        absent, stamps_ns = [math.nan] * len(joints), self._stamps_ns
        columns = part.positions, part.velocities or absent, part.efforts or absent
        for joint, *values in zip(joints, *columns, strict=True):
            track = self._tracks[joint]
            # What waits has a wild stamp, or time has jumped back.
            while track and track[-1][0] >= part.stamp_ns:
                track.pop()
            track.append((part.stamp_ns, values))
        if self._leader in joints:
            while stamps_ns and stamps_ns[-1] >= part.stamp_ns:
                stamps_ns.pop()
            stamps_ns.append(part.stamp_ns)
        states = []
        while stamps_ns and all(_reaches(track, stamps_ns[0]) for track in self._tracks):
            # After a step back of the clock, the other parts are still on their way.
            if len(stamps_ns) == 1 and any(track[0][0] > stamps_ns[0] + SAME_STATE_NS for track in self._tracks):
                break
            stamp_ns = stamps_ns.popleft()
            positions, *extras = zip(*(_values_at(track, stamp_ns) for track in self._tracks), strict=True)
            if not math.isnan(sum(positions)):
                velocities, efforts = (None if math.isnan(sum(values)) else values for values in extras)
                states.append(JointReading(stamp_ns, positions, velocities, efforts))
        return states

    def overdue(self) -> list[int]:
        """The joints that the others are waiting for."""
        newest_ns = max((track[-1][0] for track in self._tracks if track), default=None)
        if newest_ns is None:
            return []
        return [joint for joint, track in enumerate(self._tracks) if not _reaches(track, newest_ns - LONGEST_GAP_NS)]


def _reaches(track: deque[tuple[int, list[float]]], stamp_ns: int) -> bool:
    return bool(track) and track[-1][0] - stamp_ns >= -SAME_STATE_NS


def _values_at(track: deque[tuple[int, list[float]]], stamp_ns: int) -> list[float]:
    """NaN in a gap. What no later state needs is dropped."""
    while len(track) > 1 and track[1][0] <= stamp_ns + SAME_STATE_NS:
        track.popleft()
    before_ns, before = track[0]
    if abs(stamp_ns - before_ns) <= SAME_STATE_NS:
        return before
    if before_ns > stamp_ns or track[1][0] - before_ns > LONGEST_GAP_NS:
        return [math.nan] * 3
    share = (stamp_ns - before_ns) / (track[1][0] - before_ns)
    return [first + share * (second - first) for first, second in zip(before, track[1][1], strict=True)]
