"""One estimate, carried forward by the IMU's samples."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, IMU_GAP
from focus_odometry.estimation.preintegration import NOTHING, extended
from focus_odometry.estimation.quaternions import inverse, multiply, normalized, rotate
from focus_odometry.estimation.rotations import to_quaternion
from focus_odometry.estimation.samples import ImuSample, Vector3

# How far the IMU alone may carry an estimate: a frame, and joints that arrive 0.1 s late.
HORIZON_NS = 150_000_000
# What the accelerometer's sum gets wrong over a few frames, in m/s^2: noise, vibration, impacts between samples.
ACCELERATION_ERROR = 0.15
# The layout of `Strapdown.motion`.
POSITION, ORIENTATION, LINEAR, ANGULAR, FEET = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13), slice(13, 19)
IDENTITY = np.eye(6)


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
        self._sums, self._biases = NOTHING, _biases(estimate)

        # The base as the IMU sees it, and how the joints between them move it, in the IMU's axes.
        to_imu = inverse(self._attitude)
        self._lever = rotate(to_imu, (estimate.position - imu.position).tolist())
        self._mount = multiply(to_imu, estimate.orientation_xyzw.tolist())
        twist = (*estimate.linear_velocity_base.tolist(), *estimate.angular_velocity_base.tolist())
        whole = (*rotate(self._mount, twist[:3]), *rotate(self._mount, twist[3:]))
        rigid = (*self._rigid_velocity(rotate(to_imu, self._velocity), self._lever), *self._rate)
        self._joint_twist: list[float] = [a - b for a, b in zip(whole, rigid, strict=True)]

        self._feet: list[float] = estimate.foot_positions.ravel().tolist()
        self._feet_before = (previous or self)._feet
        self._joint_twist_before = (previous or self)._joint_twist
        self.covariances = np.array((estimate.pose_covariance, estimate.twist_covariance))
        """Of the pose and of the twist, at the estimate's stamp."""

    def advance(self, before: ImuSample, sample: ImuSample) -> None:
        """To the stamp of `sample`, along the line from `before`, which is the sample that came before it."""
        gyro_x, gyro_y, gyro_z, bias_x, bias_y, bias_z = self._biases
        stamp_ns, (ax, ay, az), (wx, wy, wz), _ = sample
        before_ns, (bx, by, bz), _, _ = before
        dt, span = (stamp_ns - self.stamp_ns) * 1e-9, (stamp_ns - before_ns) * 1e-9
        back = 0.5 * dt / span if dt <= span <= IMU_GAP else 0.0
        force = ax + back * (bx - ax) - bias_x, ay + back * (by - ay) - bias_y, az + back * (bz - az) - bias_z
        last_x, last_y, last_z = self._rate
        self._rate = wx, wy, wz = wx - gyro_x, wy - gyro_y, wz - gyro_z
        self._sums = extended(self._sums, dt, *force, 0.5 * (last_x + wx), 0.5 * (last_y + wy), 0.5 * (last_z + wz))
        self.stamp_ns = stamp_ns

    def advance_through(self, samples: Sequence[ImuSample]) -> None:
        """Those that it has passed already are left out."""
        first = len(samples)
        while first and samples[first - 1][0] > self.stamp_ns:
            first -= 1
        for index in range(first, len(samples)):
            self.advance(samples[max(index - 1, 0)], samples[index])

    def motion(self) -> list[float]:
        """The base's pose and twist and the soles' positions, as in `Estimate`, one after the other."""
        ahead, sums = (self.stamp_ns - self.estimate.stamp_ns) * 1e-9, self._sums
        half, frames = 0.5 * ahead, ahead / FRAME_PERIOD
        angle = math.hypot(*sums[:3]) + 1e-12
        scale = math.sin(0.5 * angle) / angle
        attitude = multiply(self._attitude, (sums[0] * scale, sums[1] * scale, sums[2] * scale, math.cos(0.5 * angle)))
        (px, py, pz), (vx, vy, vz) = self._position, self._velocity
        (gx, gy, gz), (mx, my, mz) = rotate(self._attitude, sums[3:6]), rotate(self._attitude, sums[6:])
        own_velocity = rotate(inverse(attitude), (vx + gx, vy + gy, vz + gz - GRAVITY * ahead))

        (jx, jy, jz, kx, ky, kz), (lx, ly, lz), (wx, wy, wz) = self._joint_twist, self._lever, self._rate
        lever = lx + jx * ahead, ly + jy * ahead, lz + jz * ahead
        mount = normalized(multiply((kx * half, ky * half, kz * half, 1.0), self._mount))
        to_base, (ox, oy, oz) = inverse(mount), rotate(attitude, lever)
        ux, uy, uz = self._rigid_velocity(own_velocity, lever)
        return [
            px + vx * ahead + mx + ox,
            py + vy * ahead + my + oy,
            pz + (vz - GRAVITY * half) * ahead + mz + oz,
            *normalized(multiply(attitude, mount)),
            *rotate(to_base, (ux + jx, uy + jy, uz + jz)),
            *rotate(to_base, (wx + kx, wy + ky, wz + kz)),
            *[now + (now - before) * frames for now, before in zip(self._feet, self._feet_before, strict=True)],
        ]

    def as_estimate(self, motion: list[float]) -> Estimate:
        values, output = np.array(motion), self.estimate.copy()
        covariances = self.covariances + self._growth * ((self.stamp_ns - output.stamp_ns) * 1e-9) ** 2
        output.stamp_ns = self.stamp_ns
        output.position, output.orientation_xyzw = values[POSITION], values[ORIENTATION]
        output.linear_velocity_base, output.angular_velocity_base = values[LINEAR], values[ANGULAR]
        output.foot_positions = values[FEET].reshape(2, 3)
        output.pose_covariance, output.twist_covariance = covariances[0], covariances[1]
        return output

    @cached_property
    def _growth(self) -> Array:
        """What `covariances` gain for each square second ahead."""
        pose, twist = self.estimate.pose_covariance, self.estimate.twist_covariance.diagonal().tolist()
        # A tilted estimate mistakes part of gravity for acceleration.
        acceleration = ACCELERATION_ERROR**2 + GRAVITY**2 * 0.5 * float(pose[3, 3] + pose[4, 4])
        changes = [(a - b) / FRAME_PERIOD for a, b in zip(self._joint_twist, self._joint_twist_before, strict=True)]
        linear, angular = (sum(change * change for change in part) for part in (changes[:3], changes[3:]))
        variances = [max(twist[:3])] * 3 + [max(twist[3:])] * 3, [acceleration + linear] * 3 + [angular] * 3
        return np.asarray(IDENTITY * np.array(variances)[:, None])

    def _rigid_velocity(self, velocity: Vector3, lever: Vector3) -> Vector3:
        """Of a point that is fixed to the IMU, from the IMU's own. All are in the IMU's axes."""
        (vx, vy, vz), (wx, wy, wz), (lx, ly, lz) = velocity, self._rate, lever
        return vx + wy * lz - wz * ly, vy + wz * lx - wx * lz, vz + wx * ly - wy * lx


def _biases(estimate: Estimate) -> tuple[float, ...]:
    """The gyro's bias and the accelerometer's. The gyro's scale error turns the pose by too little to matter here."""
    calibration = estimate.calibration
    if calibration is None:
        return (0.0,) * 6
    return *calibration.gyro_bias.tolist(), *calibration.accelerometer_bias.tolist()
