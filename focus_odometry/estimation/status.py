"""What the odometry says about itself."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    """The values are those of `diagnostic_msgs/DiagnosticStatus`."""

    OK = 0
    WARN = 1
    ERROR = 2


class Notice(NamedTuple):
    """One line for the log."""

    level: Level
    text: str


@dataclass(frozen=True)
class StreamStatus:
    received: int
    rate_hz: float
    """Of the usable samples, by their stamps. Zero until it is known."""
    age_s: float | None
    """Since the last message was received; None before the first."""
    silent: bool
    longest_gap_s: float


@dataclass(frozen=True)
class Status:
    level: Level
    reason: str
    imu: StreamStatus
    joints: StreamStatus
    dropped: dict[str, int]
    """Samples by stream and cause, such as `imu: not finite`."""
    estimates: int
    support: str
    """The feet that are trusted: both, left, right, none, or unknown before the first estimate."""
    step_time_s: float
    """The estimator's recent mean time for one frame."""

    def describe_dropped(self) -> str:
        return ", ".join(f"{count} ({cause})" for cause, count in self.dropped.items())
