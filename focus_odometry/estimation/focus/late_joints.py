"""Pairing the IMU's frames with joint readings that are older than their stamps say."""

import dataclasses
import math

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.motion import advance_joints
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame

# Joints are extrapolated by at most this, in seconds. For a longer lag, frames wait for their joints.
LONGEST_GUESS = 0.007


class LateJoints:
    def __init__(self, first: Frame) -> None:
        self._frames = [first]
        """The last one given out, then those that wait."""
        self._delay = 0

    @property
    def waiting(self) -> list[Frame]:
        return self._frames[1:]

    def step(self, frame: Frame, lag: float) -> tuple[Frame, Array] | None:
        """The next frame for the filter and the joint positions at its time, unless it must wait."""
        frames = self._frames
        frames.append(frame)
        self._delay = max(self._delay, math.ceil((lag - LONGEST_GUESS) / FRAME_PERIOD))
        if len(frames) < self._delay + 2:
            return None
        ahead = min(max(math.ceil(lag / FRAME_PERIOD), 0), self._delay)
        before, after = frames[ahead : ahead + 2]
        positions = advance_joints(after.joint_positions, before.joint_positions, lag - ahead * FRAME_PERIOD)
        del frames[0]
        if ahead:
            return dataclasses.replace(
                frames[0], longest_joint_gap=max(before.longest_joint_gap, after.longest_joint_gap)
            ), positions
        return frames[0], positions
