"""How far off the odometry expects to be from here on, and why."""

from enum import Enum
from typing import NamedTuple


class Cause(Enum):
    STRIDES = (
        "the legs bend or slip, and their error has not been learnt yet",
        "Starts, stops and turns teach it. Keep it with memory_file, or run `focus-odometry calibrate`.",
    )
    FOOTING = (
        "the feet do not stay where the joints put them",
        "Look for a soft or slippery floor and for play in the legs, and publish the joints' efforts.",
    )
    GROUND = ("the floor moves, as in a lift", "Relocalise after the ride.")
    SUPPORT = ("the feet do not bear the robot", "Relocalise once it stands.")
    SAMPLES = (
        "the sensors miss some of the motion",
        "Give the IMU at 200 Hz or more, and look for lost messages, vibration and clipping.",
    )

    def __init__(self, reason: str, cure: str) -> None:
        self.reason, self.cure = reason, cure


class ExpectedError(NamedTuple):
    """The horizontal error that will be added, RMS and in metres, if the robot goes on as it has lately."""

    next_metre: float
    """Without the heading's part, as the relative error is."""
    next_minute: float
    cause: Cause
    """The largest part of `next_metre`."""
    turn_rate: float = 0.0
    """The standard deviation of the heading's drift in rad/s, times the share of the time spent stepping."""
