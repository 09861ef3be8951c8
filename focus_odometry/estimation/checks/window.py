"""The most recent frames as arrays."""

import numpy as np

from focus_odometry.arrays import Array, lengths
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import sine_vectors
from focus_odometry.parameters import Parameters

# Turns are compared over a tenth of a second: long beside encoder noise and lag, short beside a step.
SPAN_FRAMES = 5
# In rad/s. Steps move some joint and turn the body faster than these.
MOVING_JOINT, MOVING_BODY = 0.3, 0.1


class Window:
    """Each array has a row for each frame. Vectors are in the IMU's axes, and a turn is a rotation vector in rad."""

    def __init__(self, frames: list[Frame], parameters: Parameters, robot: Robot) -> None:
        self.frames, self.parameters, self.robot = frames, parameters, robot
        self.accelerations = np.array([frame.velocity_delta for frame in frames]) / FRAME_PERIOD
        self.mean_acceleration = self.accelerations.mean(axis=0)
        self.angular_velocities = np.array([frame.angular_velocity for frame in frames])
        # Beyond half a radian, the sine no longer tells how far the gyro turned.
        summed = sine_vectors(np.array([frame.rotation_delta for frame in frames]))
        sampled = self.angular_velocities * FRAME_PERIOD
        self.gyro_turns = np.where(lengths(sampled)[:, None] < 0.5, summed, sampled)
        self.joint_positions = np.array([frame.joint_positions for frame in frames])
        self.joint_velocities = np.array([frame.joint_velocities for frame in frames])
        # The optional fields are empty unless every frame has them.
        self.orientations = _if_complete([frame.orientation for frame in frames])
        self.joint_efforts = _if_complete([frame.joint_efforts for frame in frames])

    def sole_normals(self, rows: slice) -> Array:
        """Frames x feet x 3."""
        return self.robot.sole_poses(self.joint_positions[rows])[1][..., 2]


def _if_complete(rows: list[Array | None]) -> Array:
    return np.array([] if any(row is None for row in rows) else rows)


def spans(turns: Array) -> Array:
    """The sums of every `SPAN_FRAMES` turns in a row."""
    total = np.cumsum(turns, axis=0)
    return np.asarray(total[SPAN_FRAMES:] - total[:-SPAN_FRAMES])


def repeats(rows: Array) -> int:
    """How many rows at the end repeat the one before them, but for rounding."""
    changed = np.flatnonzero(np.abs(rows - rows[-1]).reshape(len(rows), -1).max(axis=1) > 1e-9)
    return int(len(rows) - 2 - (changed[-1] if len(changed) else -1))
