"""The last two seconds of frames as arrays, computed only when a check asks for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot

WINDOW_FRAMES = 100
# Turns are compared over a tenth of a second: long beside encoder noise and lag, short beside a step.
SPAN_FRAMES = 5
SPAN_SECONDS = SPAN_FRAMES * FRAME_PERIOD
# In radians a frame. Beyond it a rotation matrix no longer tells how far the gyro turned.
LARGEST_PLAIN_TURN = 0.5


@dataclass(slots=True)
class Seen:
    frame: Frame
    sole_rotations: Array | None = None


class Window:
    """Vectors are in the IMU's axes. A turn is a rotation vector over one frame, in radians."""

    def __init__(self, seen: Sequence[Seen], robot: Robot, is_last: bool) -> None:
        """`is_last` says that a short recording must be judged on these frames."""
        self._seen = seen
        self._robot = robot
        self.frames = [each.frame for each in seen]
        self.is_full = len(seen) >= (WINDOW_FRAMES // 2 if is_last else WINDOW_FRAMES)

    def __len__(self) -> int:
        return len(self.frames)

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
    def gyro_turns(self) -> Array:
        """One for each frame but the first, as are the other turns."""
        plain = _sine_vectors(np.array([frame.rotation_delta for frame in self.frames[1:]]))
        sampled = np.array([frame.angular_velocity for frame in self.frames[1:]]) * FRAME_PERIOD
        return np.where(lengths(sampled)[:, None] < LARGEST_PLAIN_TURN, plain, sampled)

    @cached_property
    def orientations(self) -> Array:
        """Those of the last frames, back to the first one that has none."""
        reported = []
        for frame in reversed(self.frames):
            if frame.orientation is None:
                break
            reported.append(frame.orientation)
        return np.array(reported[::-1]).reshape(-1, 3, 3)

    @cached_property
    def orientation_turns(self) -> Array:
        return turns_between(self.orientations)

    @cached_property
    def sole_rotations(self) -> Array:
        for each in self._seen:
            if each.sole_rotations is None:
                each.sole_rotations = self._robot.poses(each.frame.joint_positions).foot_rotations
        return np.array([each.sole_rotations for each in self._seen])

    @cached_property
    def leg_turns(self) -> Array:
        """Frames x feet x 3: how the IMU turned if that foot stood still."""
        return turns_between(self.sole_rotations.swapaxes(-1, -2))


def turns_between(rotations: Array) -> Array:
    return _sine_vectors(rotations[:-1].swapaxes(-1, -2) @ rotations[1:])


def spans(turns: Array) -> Array:
    """The sums of every `SPAN_FRAMES` turns in a row."""
    total = np.cumsum(turns, axis=0)
    return np.asarray(total[SPAN_FRAMES:] - total[:-SPAN_FRAMES])


def lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=-1)))


def rms(vectors: Array) -> float:
    return float(np.sqrt((vectors * vectors).sum() / max(len(vectors), 1)))


def angle_between(first: Array, second: Array) -> float:
    cosine = first @ second / (lengths(first) * lengths(second) + 1e-12)
    return float(np.arccos(np.clip(cosine, -1.0, 1.0)))


def _sine_vectors(rotations: Array) -> Array:
    """The axis times the sine of the angle."""
    return np.asarray((rotations[..., (2, 0, 1), (1, 2, 0)] - rotations[..., (1, 2, 0), (2, 0, 1)]) / 2)
