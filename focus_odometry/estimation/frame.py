"""Both sensor streams, cut to one tick of the estimator."""

from dataclasses import dataclass

from focus_odometry.arrays import Array

FRAME_PERIOD_NS = 20_000_000
FRAME_PERIOD = FRAME_PERIOD_NS * 1e-9
FRAME_RATE = round(1.0 / FRAME_PERIOD)
# Of a sensor: the frames' own rate, less room for jitter and lost messages.
MINIMUM_RATE_HZ = 40
GRAVITY = 9.81
# Samples further apart than this, in seconds, say little about the time between them.
IMU_GAP = 0.055
JOINT_GAP = 0.055
# An IMU whose samples are always further apart than this misses the footfalls.
SLOW_IMU = 0.015
# In rad/s: how fast the robot may turn while there is no sound IMU.
UNSEEN_TURN_RATE = 0.5


@dataclass(slots=True)
class Frame:
    """The `FRAME_PERIOD` that ends at `stamp_ns`.

    The deltas sum every IMU sample of that time. They are in the axes that the IMU had at the
    frame's start, and still hold gravity and the biases. Joint arrays follow `Robot.joint_names`.
    """

    stamp_ns: int
    rotation_delta: Array
    """The IMU's axes at the end, 3 x 3."""
    velocity_delta: Array
    position_delta: Array
    angular_velocity: Array
    """The gyro at `stamp_ns`."""
    orientation: Array | None
    """The IMU's own report at `stamp_ns`, as a rotation from its axes to a z-up world."""
    joint_positions: Array
    joint_velocities: Array
    """As reported, or else differenced from the positions."""
    joint_efforts: Array | None
    longest_imu_gap: float
    """The longest time between two IMU samples in or around this frame, in seconds."""
    longest_joint_gap: float
    """The time between the joint samples on either side of `stamp_ns`."""
    acceleration_roughness: float
    """How far the accelerometer scatters about a smooth curve, on each axis: noise, vibration and impacts."""
    rotation_roughness: float
    """The same for the gyro."""
    skipped: float = 0.0
    """Seconds before this frame for which there are no frames, after a long gap in the input."""
    clipped: tuple[bool, bool] = (False, False)
    """Whether the accelerometer and the gyro were at the end of their range, so that the deltas fall short."""
    mean_efforts: Array | None = None
    """Of the joint samples in the frame. One instant would alias a controller that steps at the frames' rate."""
    mean_efforts_age: float = 0.0
    """How long before `stamp_ns` those samples were taken, on average."""
    joints_moved: float = 0.0
    """The part of `Calibration.joint_lag` by which the joints' stamps have been moved back already."""
    skipped_rotation: Array | None = None
    """The gyro's sum over the `skipped` seconds, 3 x 3. It is None unless only the joints were missing."""

    @property
    def imu_is_whole(self) -> bool:
        return self.longest_imu_gap <= IMU_GAP and not any(self.clipped)
