"""What the odometry says about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from focus_odometry.estimation.estimate import Support
from focus_odometry.estimation.expected_error import ExpectedError

# The causes of a `Fault` that leave the IMU sound.
JOINT_CAUSES = "joint rate", "joint range", "joint wiring", "frozen joints", "clock offset"
JOINT_RATE, JOINT_RANGE, JOINT_WIRING, FROZEN_JOINTS, CLOCK_OFFSET = JOINT_CAUSES


class Level(IntEnum):
    """The values are those of `diagnostic_msgs/DiagnosticStatus`."""

    OK = 0
    WARN = 1
    ERROR = 2


class Notice(NamedTuple):
    """One line for the log."""

    level: Level
    text: str
    stamp_ns: int | None = None
    """When it arose, on the clock of the poses. None before the first frame."""


class Lapse(NamedTuple):
    """A time in which the robot lacked support, or was not to be trusted. The stamps are on the clock of the poses."""

    begin_ns: int
    end_ns: int
    what: str
    cure: str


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

    @property
    def is_of_the_joints(self) -> bool:
        """Whether the IMU is sound all the same, so that the attitude can run on."""
        return self.cause in JOINT_CAUSES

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

    def values(self, name: str) -> dict[str, str]:
        return {
            f"{name} messages": str(self.received),
            f"{name} rate (Hz)": f"{self.rate_hz:.1f}",
            f"{name} age (s)": "never received" if self.age_s is None else f"{self.age_s:.3f}",
            f"{name} longest gap (s)": f"{self.longest_gap_s:.3f}",
        }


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
    calibration_has_settled: bool = False
    memory: str = ""
    """What was loaded from `memory_file`, and when that was last saved. Empty without one."""
    steps_are_checked: bool = False
    """Whether the legs' first steps have been seen to agree with the IMU."""
    support_state: Support | None = None
    expected_error: ExpectedError | None = None
    lapses: tuple[Lapse, ...] = ()
    """The last ones, oldest first."""
    restarts: int = 0
    """How often time has jumped back, so that the odometry started afresh at the origin."""

    def describe_dropped(self) -> str:
        return ", ".join(f"{count} ({cause})" for cause, count in self.dropped.items())

    def values(self) -> dict[str, str]:
        """As /diagnostics gives them."""
        expected = self.expected_error
        return {
            "expected error, next metre (m)": f"{expected.next_metre:.3f}" if expected else "unknown",
            "expected error, next minute (m)": f"{expected.next_minute:.3f}" if expected else "unknown",
            "first steps checked": str(self.steps_are_checked).lower(),
            "calibration settled": str(self.calibration_has_settled).lower(),
            "memory": self.memory or "none",
            "support": self.support,
            "support state": self.support_state.value if self.support_state else "unknown",
            **self.imu.values("imu"),
            **self.joints.values("joints"),
            "dropped samples": str(sum(self.dropped.values())),
            **{f"dropped, {cause}": str(count) for cause, count in self.dropped.items()},
            "estimates": str(self.estimates),
            "step time (ms)": f"{self.step_time_s * 1e3:.3f}",
            **{f"calibration, {part}": text for part, text in self.calibration.items()},
        }
