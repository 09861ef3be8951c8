"""Does a driver keep sending its last reading?"""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.check import Check, Verdict
from focus_odometry.estimation.checks.window import Window
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.status import Fault

# Some drivers repeat a reading for a few frames, and a short freeze is no worse than a gap.
DOUBTFUL_FRAMES = 5
FROZEN_FRAMES = 15
# In rad/s, for the fastest joint.
MOVING_JOINT = 0.3
# Steps turn the body, in rad/s, and jolt it, in m/s^2 from frame to frame. A rope or a lift does not do both.
MOVING_BODY, JOLT = 0.1, 0.15
FORGETTING = 0.25
# Below this a difference is rounding, and a reading is an ideal simulation's zero.
ROUNDING = 1e-9


class FrozenCheck(Check):
    """An ideal robot at rest repeats itself too, so a repeat counts only against signs of motion."""

    _previous: Frame | None = None
    _imu_frames = 0
    _joint_frames = 0.0

    def is_alarmed(self, frame: Frame) -> bool:
        previous, self._previous = self._previous, frame
        if previous is None:
            return False
        same_imu = abs(frame.angular_velocity[0] - previous.angular_velocity[0]) < ROUNDING and (
            _same(frame.angular_velocity, previous.angular_velocity)
            and _same(frame.velocity_delta, previous.velocity_delta)
            and np.count_nonzero(np.abs(frame.angular_velocity) > ROUNDING) > 1
        )
        same_joints = abs(frame.joint_positions[0] - previous.joint_positions[0]) < ROUNDING and _same(
            frame.joint_positions, previous.joint_positions
        )
        if not (same_imu or same_joints):
            self._imu_frames = self._joint_frames = 0
            return False
        is_moving = bool(np.abs(frame.joint_velocities).max() > MOVING_JOINT)
        self._imu_frames = self._imu_frames + is_moving if same_imu else 0
        jolt = math.dist(frame.velocity_delta.tolist(), previous.velocity_delta.tolist()) / FRAME_PERIOD
        is_shaken = jolt > JOLT and math.hypot(*frame.angular_velocity.tolist()) > MOVING_BODY
        same_joints = same_joints and _same(frame.joint_velocities, previous.joint_velocities)
        # One knock is soon forgotten, unless it has begun a refusal.
        signs = 1.0 if is_moving or is_shaken else -FORGETTING * (0 < self._joint_frames < FROZEN_FRAMES)
        self._joint_frames = self._joint_frames + signs if same_joints else 0
        return DOUBTFUL_FRAMES <= max(self._imu_frames, self._joint_frames) < DOUBTFUL_FRAMES + 1

    def review(self, window: Window) -> Verdict | Fault:
        frames, topic = max(
            (self._imu_frames, self._parameters.imu_topic), (self._joint_frames, self._parameters.joint_states_topic)
        )
        if frames >= FROZEN_FRAMES:
            text = f"'{topic}' repeats one reading while the robot moves. Restart its driver."
            return Fault("frozen", text, lasting=False)
        return Verdict.DOUBT if frames >= DOUBTFUL_FRAMES else Verdict.PASS


def _same(first: Array, second: Array) -> bool:
    return bool(np.abs(first - second).max() < ROUNDING)
