"""One estimate, carried forward by the IMU's samples."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY, IMU_GAP
from focus_odometry.estimation.output.quaternions import inverse, multiply, normalized, rotate
from focus_odometry.estimation.rotations import to_quaternion
from focus_odometry.estimation.samples import ImuSample, Vector3

# What the accelerometer's sum gets wrong over a few frames, in m/s^2: noise, vibration, impacts between samples.
ACCELERATION_ERROR = 0.15
# The layout of `Strapdown.motion`.
POSITION, ORIENTATION, LINEAR, ANGULAR, FEET = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13), slice(13, 19)


class Strapdown:
    """Integrates the IMU's own state. The joints between the IMU and the base, and the soles, keep their speeds."""

    def __init__(self, estimate: Estimate, previous: "Strapdown | None") -> None:
        """`previous` began one frame earlier."""
        imu = estimate.imu
        assert imu is not None
        self.estimate = estimate
        self.stamp_ns = estimate.stamp_ns
        self._position, self._velocity = imu.position.tolist(), imu.velocity_world.tolist()
        self._attitude = to_quaternion(imu.rotation)
        self._rate: Vector3 = tuple(imu.angular_velocity_imu.tolist())
        self._force_world: Vector3 | None = None
        self._biases = _biases(estimate)

        # The base as the IMU sees it, and how the joints between them move it, in the IMU's axes.
        to_imu = inverse(self._attitude)
        self._lever = rotate(to_imu, (estimate.position - imu.position).tolist())
        self._mount = multiply(to_imu, estimate.orientation_xyzw.tolist())
        twist = (*estimate.linear_velocity_base.tolist(), *estimate.angular_velocity_base.tolist())
        whole = (*rotate(self._mount, twist[:3]), *rotate(self._mount, twist[3:]))
        rigid = (*self._rigid_velocity(self._lever), *self._rate)
        self._joint_twist: list[float] = [a - b for a, b in zip(whole, rigid, strict=True)]

        self._feet: list[float] = estimate.foot_positions.ravel().tolist()
        self._feet_before = (previous or self)._feet
        self._joint_twist_before = (previous or self)._joint_twist

    def advance(self, before: ImuSample, sample: ImuSample) -> None:
        """To the stamp of `sample`, by the trapezoidal rule. `before` is the sample that came before it."""
        gyro_x, gyro_y, gyro_z, bias_x, bias_y, bias_z = self._biases
        stamp_ns, (ax, ay, az), (wx, wy, wz), _ = sample
        dt = (stamp_ns - self.stamp_ns) * 1e-9
        attitude = self._attitude
        if self._force_world is None:
            span = (stamp_ns - before.stamp_ns) * 1e-9
            share = dt / span if dt <= span <= IMU_GAP else 0.0
            bx, by, bz = before.acceleration
            first = ax + share * (bx - ax), ay + share * (by - ay), az + share * (bz - az)
            self._force_world = rotate(attitude, (first[0] - bias_x, first[1] - bias_y, first[2] - bias_z))

        last_x, last_y, last_z = self._rate
        self._rate = wx, wy, wz = wx - gyro_x, wy - gyro_y, wz - gyro_z
        quarter = 0.25 * dt
        turn = (last_x + wx) * quarter, (last_y + wy) * quarter, (last_z + wz) * quarter, 1.0
        self._attitude = attitude = normalized(multiply(attitude, turn))

        last_x, last_y, last_z = self._force_world
        self._force_world = fx, fy, fz = rotate(attitude, (ax - bias_x, ay - bias_y, az - bias_z))
        half = 0.5 * dt
        (px, py, pz), (vx, vy, vz) = self._position, self._velocity
        ux, uy, uz = vx + (last_x + fx) * half, vy + (last_y + fy) * half, vz + (last_z + fz) * half - GRAVITY * dt
        self._position = px + (vx + ux) * half, py + (vy + uy) * half, pz + (vz + uz) * half
        self._velocity = ux, uy, uz
        self.stamp_ns = stamp_ns

    def motion(self) -> list[float]:
        """The base's pose and twist and the soles' positions, as in `Estimate`, one after the other."""
        ahead = (self.stamp_ns - self.estimate.stamp_ns) * 1e-9
        jx, jy, jz, kx, ky, kz = self._joint_twist
        (lx, ly, lz), (px, py, pz), (wx, wy, wz) = self._lever, self._position, self._rate
        lever = lx + jx * ahead, ly + jy * ahead, lz + jz * ahead
        half = 0.5 * ahead
        mount = normalized(multiply((kx * half, ky * half, kz * half, 1.0), self._mount))
        to_base = inverse(mount)
        ox, oy, oz = rotate(self._attitude, lever)
        vx, vy, vz = self._rigid_velocity(lever)
        frames = ahead / FRAME_PERIOD
        return [
            *(px + ox, py + oy, pz + oz),
            *normalized(multiply(self._attitude, mount)),
            *rotate(to_base, (vx + jx, vy + jy, vz + jz)),
            *rotate(to_base, (wx + kx, wy + ky, wz + kz)),
            *[now + (now - before) * frames for now, before in zip(self._feet, self._feet_before, strict=True)],
        ]

    def variance_growth(self) -> Array:
        """2 x 6: what the variances of the pose and of the twist gain, for each square second ahead."""
        pose, twist = self.estimate.pose_covariance, self.estimate.twist_covariance.diagonal().tolist()
        # A tilted estimate mistakes part of gravity for acceleration.
        acceleration = ACCELERATION_ERROR**2 + GRAVITY**2 * 0.5 * float(pose[3, 3] + pose[4, 4])
        changes = [(a - b) / FRAME_PERIOD for a, b in zip(self._joint_twist, self._joint_twist_before, strict=True)]
        linear, angular = (sum(change * change for change in part) for part in (changes[:3], changes[3:]))
        return np.array(
            ([max(twist[:3])] * 3 + [max(twist[3:])] * 3, [acceleration + linear] * 3 + [angular] * 3), dtype=float
        )

    def _rigid_velocity(self, lever: Vector3) -> Vector3:
        """Of a point that is fixed to the IMU, in the IMU's axes."""
        vx, vy, vz = rotate(inverse(self._attitude), self._velocity)
        (wx, wy, wz), (lx, ly, lz) = self._rate, lever
        return vx + wy * lz - wz * ly, vy + wz * lx - wx * lz, vz + wx * ly - wy * lx


def _biases(estimate: Estimate) -> tuple[float, ...]:
    """The gyro's bias and the accelerometer's. The gyro's scale error turns the pose by too little to matter here."""
    calibration = estimate.calibration
    if calibration is None:
        return (0.0,) * 6
    return *calibration.gyro_bias.tolist(), *calibration.accelerometer_bias.tolist()
