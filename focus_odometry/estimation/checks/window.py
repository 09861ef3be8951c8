"""The most recent frames as arrays, each computed only when a check asks for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from focus_odometry.arrays import Array, lengths
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import sine_vectors
from focus_odometry.parameters import Parameters

WINDOW_FRAMES = 100
# Turns are compared over a tenth of a second: long beside encoder noise and lag, short beside a step.
SPAN_FRAMES = 5
# In radians a frame. Beyond it a rotation matrix no longer tells how far the gyro turned.
LARGEST_PLAIN_TURN = 0.5


@dataclass
class Window:
    """Vectors are in the IMU's axes. A turn is a rotation vector over one frame, in radians."""

    frames: list[Frame]
    parameters: Parameters
    robot: Robot
    is_conclusive: bool
    """If so, a fault refuses the input. Otherwise it only holds frames back, and a check may be stricter."""

    @cached_property
    def accelerations(self) -> Array:
        return np.asarray(np.array([frame.velocity_delta for frame in self.frames]) / FRAME_PERIOD)

    @cached_property
    def mean_acceleration(self) -> Array:
        return np.asarray(self.accelerations.mean(axis=0))

    @cached_property
    def joint_positions(self) -> Array:
        return np.array([frame.joint_positions for frame in self.frames])

    @cached_property
    def joint_velocities(self) -> Array:
        return np.array([frame.joint_velocities for frame in self.frames])

    @cached_property
    def angular_velocities(self) -> Array:
        return np.array([frame.angular_velocity for frame in self.frames])

    @cached_property
    def gyro_turns(self) -> Array:
        """One for each frame but the first."""
        summed = sine_vectors(np.array([frame.rotation_delta for frame in self.frames]))
        sampled = self.angular_velocities * FRAME_PERIOD
        return np.where(lengths(sampled)[:, None] < LARGEST_PLAIN_TURN, summed, sampled)[1:]

    @cached_property
    def orientations(self) -> Array:
        """Empty unless every frame has one."""
        reported = [frame.orientation for frame in self.frames if frame.orientation is not None]
        return np.array(reported if len(reported) == len(self.frames) else []).reshape(-1, 3, 3)

    def sole_normals(self, rows: slice) -> Array:
        """Frames x feet x 3."""
        return np.array([self.robot.poses(angles).foot_rotations[:, :, 2] for angles in self.joint_positions[rows]])


def spans(turns: Array) -> Array:
    """The sums of every `SPAN_FRAMES` turns in a row."""
    total = np.cumsum(turns, axis=0)
    return np.asarray(total[SPAN_FRAMES:] - total[:-SPAN_FRAMES])


def repeats(rows: Array) -> int:
    """How many rows at the end repeat the one before them, but for rounding."""
    changed = np.flatnonzero(np.abs(rows - rows[-1]).reshape(len(rows), -1).max(axis=1) > 1e-9)
    return int(len(rows) - 2 - (changed[-1] if len(changed) else -1))
