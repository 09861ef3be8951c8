"""What really happened in a simulation, before any sensor spoils it."""

from dataclasses import dataclass

from focus_odometry.arrays import Array
from focus_odometry.recordings.episodes.episode import RobotDescription, Truth


@dataclass
class Trace:
    """Exact values. Every array, those of `truth` too, has one row for each physics step."""

    robot: RobotDescription
    labels: dict[str, str]
    truth: Truth
    imu_acceleration: Array
    """Specific force at the IMU frame, in its axes."""
    imu_angular_velocity: Array
    imu_orientation_xyzw: Array
    joint_names: tuple[str, ...]
    joint_positions: Array
    joint_velocities: Array
    joint_efforts: Array

    @property
    def step(self) -> float:
        """The physics step, in seconds."""
        stamps_ns = self.truth.stamps_ns
        return float(stamps_ns[-1] - stamps_ns[0]) * 1e-9 / (len(stamps_ns) - 1)
