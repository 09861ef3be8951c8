"""Noticing two robots, or a robot and a simulator, on one topic."""

import math
from collections.abc import Sequence

from focus_odometry.estimation.adapters.adapter import Unusable
from focus_odometry.estimation.adapters.clock_unit import counts_between
from focus_odometry.estimation.samples import JointSample

# A leap moves so many joints, and this share of all, by more radians than this. Less may be vibration or a flicker.
FEWEST_JOINTS = 3
LEAST_SHARE = 0.2
SHORTEST_LEAP = 0.015
# It takes so many leaps back, in about so many messages. A wild value gives one.
MOST_RETURNS = 8.0
REMEMBERED_MESSAGES = 200


class SecondPublisher:
    """Their messages take turns, so the counter keeps falling back, or the joints keep leaping to and fro."""

    def __init__(self, in_degrees: bool) -> None:
        self._shortest = math.degrees(SHORTEST_LEAP) if in_degrees else SHORTEST_LEAP
        self._last = JointSample(0, (), ())
        self._before_leap: Sequence[float] = ()
        self._counter: int | None = None
        self._returns = 0.0

    def watch(self, joints: JointSample, counter: int | None) -> None:
        """Raises `Unusable` for as long as there are two."""
        has_fallen = counter is not None and self._counter is not None and counts_between(self._counter, counter) < 0
        self._counter = counter
        self._returns += (self._has_returned(joints) or has_fallen) - self._returns / REMEMBERED_MESSAGES
        if self._returns > MOST_RETURNS:
            raise Unusable(
                "has a second publisher, such as another robot or a simulator: its messages take turns between two "
                "states. Stop one of them, or give each its own ROS_DOMAIN_ID."
            )

    def _has_returned(self, joints: JointSample) -> bool:
        last, now = self._last, joints.positions
        # The intake drops the idle states of joint_state_publisher, which have no velocities.
        if not (any(joints.velocities) or any(joints.efforts)):
            return False
        self._last = joints
        if len(now) != len(last.positions) or joints.names != last.names:
            return False
        if not (leap := math.dist(now, last.positions)) > 2.0 * self._shortest:
            return False
        before, self._before_leap = self._before_leap, last.positions
        if not (len(before) == len(now) and math.dist(now, before) < 0.25 * leap):
            return False
        returning = sum(
            abs(new - old) > max(self._shortest, 4.0 * abs(new - older))
            for new, old, older in zip(now, last.positions, before, strict=True)
        )
        return returning >= max(FEWEST_JOINTS, LEAST_SHARE * len(now))
