"""What a bag's topics carry, as they are and before anything is mended."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from focus_odometry.estimation.samples import ImuSample, JointSample, PoseSample, ReceivedOrPose, Unstamped


@dataclass
class Extent:
    """Of the finite values that it is given."""

    count: int = 0
    total: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else math.nan

    def add(self, value: float) -> None:
        if math.isfinite(value):
            self.count += 1
            self.total += value
            self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)


@dataclass
class Survey:
    joint_names: tuple[str, ...]
    """Those whose positions are followed."""
    imu_delay: Extent = field(default_factory=Extent)
    """From a message's stamp to its recording, in seconds."""
    joint_delay: Extent = field(default_factory=Extent)
    pose_delay: Extent = field(default_factory=Extent)
    acceleration: Extent = field(default_factory=Extent)
    angular_velocity: Extent = field(default_factory=Extent)
    positions: dict[str, Extent] = field(default_factory=dict)
    optional_fields: set[str] = field(default_factory=set)
    """Which of orientation, velocities and efforts have ever been finite and not zero."""

    def watch(self, samples: Iterable[ReceivedOrPose]) -> Iterator[ReceivedOrPose]:
        for sample, received_ns in samples:
            for part in (sample.imu, sample.joints) if isinstance(sample, Unstamped) else (sample,):
                if part:
                    self._add(part, received_ns)
            yield sample, received_ns

    def _add(self, sample: ImuSample | JointSample | PoseSample, received_ns: int) -> None:
        delays = {ImuSample: self.imu_delay, JointSample: self.joint_delay, PoseSample: self.pose_delay}
        if sample.stamp_ns:
            delays[type(sample)].add((received_ns - sample.stamp_ns) * 1e-9)
        if isinstance(sample, ImuSample):
            self.acceleration.add(math.hypot(*sample.acceleration))
            self.angular_velocity.add(math.hypot(*sample.angular_velocity))
            self._note("orientation", sample.orientation_xyzw or ())
        elif isinstance(sample, JointSample):
            self._add_joints(sample)

    def _add_joints(self, sample: JointSample) -> None:
        self._note("velocities", sample.velocities)
        self._note("efforts", sample.efforts)
        for name, position in zip(sample.names, sample.positions, strict=False):
            if name in self.joint_names:
                self.positions.setdefault(name, Extent()).add(position)

    def _note(self, name: str, values: Iterable[float]) -> None:
        if name not in self.optional_fields and any(0.0 < abs(value) < math.inf for value in values):
            self.optional_fields.add(name)
