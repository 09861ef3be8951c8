"""What the odometry says about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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
class Fault:
    """A reason to give no pose."""

    cause: str
    """Names the kind, while the figures in `text` may change."""
    text: str
    lasting: bool = True
    """False if later input may yet show the settings to be right, as when a lying robot gets up."""
    advice: Mapping[str, str] = field(default_factory=dict)
    """The parameters that `text` proposes first, with their values."""

    @classmethod
    def advising(cls, cause: str, text: str, *choices: Mapping[str, str], lasting: bool = True) -> "Fault":
        """`text` is continued by "set NAME:=VALUE", for each of the choices."""
        settings = (" and ".join(f"{name}:={value}" for name, value in choice.items()) for choice in choices)
        return cls(cause, f"{text} set {', or else '.join(settings)}", lasting, choices[0])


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
    joint_lag_s: float | None = None
    """How much older the first steps showed the joint readings to be than their stamps say; None before that."""
    joint_clock_drift_s: float = 0.0
    """How far the joints' stamps are being moved back, because their clock has run ahead of the IMU's."""
    calibration: Mapping[str, str] = field(default_factory=dict)
    """What has been learnt of the hardware, in words, by the part's name. Empty for a method that learns nothing."""

    def describe_dropped(self) -> str:
        return ", ".join(f"{count} ({cause})" for cause, count in self.dropped.items())
