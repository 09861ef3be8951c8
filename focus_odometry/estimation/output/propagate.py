"""The one way from the filter's last frame to a later IMU sample, for `latest()` and for `output_rate`."""

import math
from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import ANGULAR, FEET, LINEAR, ORIENTATION, POSITION, Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_PERIOD_NS, GRAVITY, IMU_GAP
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.preintegration import Sums, extended
from focus_odometry.estimation.quaternions import inverse, multiply, normalized, rotate
from focus_odometry.estimation.rotations import to_quaternion
from focus_odometry.estimation.samples import ImuSample

# How far the IMU alone may carry an estimate: a frame, and joints that arrive 0.1 s late.
HORIZON_NS = 150_000_000
# What the accelerometer's sum gets wrong over a few frames, in m/s^2: noise, vibration, impacts between samples.
ACCELERATION_ERROR = 0.15
# IMU samples that are kept: for the horizon at 2 kHz, and while the joints are missing.
MOST_USED, MOST_WAITING = 300, 10_000


class Propagator:
    """Integrates the point of the base at which the IMU is, in the axes that the base had at the frame.

    The joints between the IMU and the base keep their speeds, and so do the soles. It runs for every sample, so it
    works on plain floats. The gyro's scale error is too small to matter within the horizon.
    """

    def __init__(self, frame: Estimate, earlier: Estimate | None) -> None:
        """`earlier` is the estimate of one frame before, if there is one."""
        imu, learnt = frame.imu, frame.calibration
        assert imu is not None
        self.frame, self._earlier, self.stamp_ns = frame, earlier, frame.stamp_ns
        self._biases = learnt.accelerometer_bias.tolist() + learnt.gyro_bias.tolist() if learnt else [0.0] * 6
        self._orientation, self._origin = frame.orientation_xyzw.tolist(), imu.position.tolist()
        to_base = inverse(self._orientation)
        self._imu_to_base = multiply(to_base, to_quaternion(imu.rotation))
        self._gravity = rotate(to_base, (0.0, 0.0, -GRAVITY))
        self._lever = lx, ly, lz = rotate(to_base, (frame.position - imu.position).tolist())
        self._rate = gx, gy, gz = rotate(self._imu_to_base, imu.angular_velocity_imu.tolist())
        (vx, vy, vz), (wx, wy, wz) = frame.linear_velocity_base.tolist(), frame.angular_velocity_base.tolist()
        self._joint_rate = wx - gx, wy - gy, wz - gz
        self._velocity = vx - wy * lz + wz * ly, vy - wz * lx + wx * lz, vz - wx * ly + wy * lx
        self._sums: Sums = (0.0, 0.0, 0.0, *self._velocity, 0.0, 0.0, 0.0)
        feet, earlier_feet = frame.foot_positions.ravel().tolist(), (earlier or frame).foot_positions.ravel().tolist()
        self._feet = [(now, (now - before) / FRAME_PERIOD) for now, before in zip(feet, earlier_feet, strict=True)]
        self._growth: Array | None = None

    def advance(self, samples: Sequence[ImuSample]) -> None:
        """Integrates the recent `samples`, interpolated linearly. Those that were integrated before are skipped."""
        first = count = len(samples)
        while first and samples[first - 1][0] > self.stamp_ns:
            first -= 1
        fx, fy, fz, gx, gy, gz = self._biases
        for index in range(first, count):
            stamp_ns, (ax, ay, az), (wx, wy, wz), _ = samples[index]
            before_ns, (bx, by, bz), _, _ = samples[index - 1 if index else 0]
            dt, span = (stamp_ns - self.stamp_ns) * 1e-9, (stamp_ns - before_ns) * 1e-9
            back = 0.5 * dt / span if dt <= span <= IMU_GAP else 0.0
            force = ax + back * (bx - ax) - fx, ay + back * (by - ay) - fy, az + back * (bz - az) - fz
            (ax, ay, az), (ux, uy, uz) = rotate(self._imu_to_base, force), self._rate
            self._rate = wx, wy, wz = rotate(self._imu_to_base, (wx - gx, wy - gy, wz - gz))
            self._sums = extended(self._sums, dt, ax, ay, az, 0.5 * (ux + wx), 0.5 * (uy + wy), 0.5 * (uz + wz))
            self.stamp_ns = stamp_ns

    def motion(self) -> Array:
        """The motion at the last sample, laid out for `Estimate.with_motion`."""
        ahead = (self.stamp_ns - self.frame.stamp_ns) * 1e-9
        (rx, ry, rz, vx, vy, vz, px, py, pz), (kx, ky, kz) = self._sums, self._joint_rate
        rx, ry, rz = rx + kx * ahead, ry + ky * ahead, rz + kz * ahead
        angle = math.hypot(rx, ry, rz) + 1e-12
        scale, cosine = math.sin(0.5 * angle) / angle, math.cos(0.5 * angle)
        rx, ry, rz = rx * scale, ry * scale, rz * scale
        orientation = normalized(multiply(self._orientation, (rx, ry, rz, cosine)))

        (ox, oy, oz), (px, py, pz) = self._origin, rotate(self._orientation, (px, py, pz))
        bx, by, bz = rotate(orientation, self._lever)
        x, y, z = ox + px + bx, oy + py + by, oz + pz + bz - 0.5 * GRAVITY * ahead * ahead

        (gx, gy, gz), (lx, ly, lz), (wx, wy, wz) = self._gravity, self._lever, self._rate
        wx, wy, wz = wx + kx, wy + ky, wz + kz
        vx, vy, vz = rotate((-rx, -ry, -rz, cosine), (vx + gx * ahead, vy + gy * ahead, vz + gz * ahead))
        vx, vy, vz = vx + wy * lz - wz * ly, vy + wz * lx - wx * lz, vz + wx * ly - wy * lx

        feet = [place + speed * ahead for place, speed in self._feet]
        return np.array((x, y, z, *orientation, vx, vy, vz, wx, wy, wz, *feet))

    def estimate(self, stamp_ns: int, motion: Array, blended: Array | None = None) -> Estimate:
        """Any thread may call it. `blended` is the correction that enters the pose gradually, if there is one."""
        return self.frame.with_motion(stamp_ns, motion, partial(self._covariances, stamp_ns, blended))

    def _covariances(self, stamp_ns: int, blended: Array | None) -> tuple[Array, Array]:
        pose, twist = self.frame.pose_covariance, self.frame.twist_covariance
        if self._growth is None:
            # The joints' speeds may change as much as they did in the last frame.
            change = (self._joint_twist() - Propagator(self._earlier or self.frame, None)._joint_twist()) / FRAME_PERIOD
            linear, angular = np.square(change).sum(axis=1).tolist()
            # A tilted estimate mistakes part of gravity for acceleration.
            linear += ACCELERATION_ERROR**2 + GRAVITY**2 * 0.5 * (pose[3, 3] + pose[4, 4])
            variances = twist.diagonal().tolist()
            rates = np.array(((max(variances[:3]), max(variances[3:])), (linear, angular)))
            self._growth = np.eye(6) * rates.repeat(3, axis=1)[:, None]
        gained = self._growth * ((stamp_ns - self.frame.stamp_ns) * 1e-9) ** 2
        if blended is not None:
            # A difference of quaternions is half of the angle.
            sizes = math.hypot(*blended[POSITION].tolist()), 2.0 * math.hypot(*blended[ORIENTATION].tolist())
            gained[0].flat[::7] += np.square(sizes).repeat(3)
        return pose + gained[0], twist + gained[1]

    def _joint_twist(self) -> Array:
        assert self.frame.imu is not None
        imu_velocity = rotate(inverse(self._orientation), self.frame.imu.velocity_world.tolist())
        return np.array((np.subtract(self._velocity, imu_velocity), self._joint_rate))


class FastOutput:
    """Outputs at more than the frames' rate. A correction enters their pose evenly, over one frame.

    A sample that no frame reaches yet waits, so late frames cost no outputs. One in a gap or a refusal gets none.
    """

    def __init__(self, rate_hz: float) -> None:
        self._schedule = Schedule(rate_hz)
        self._waiting: deque[ImuSample] = deque(maxlen=MOST_WAITING)
        self._used: deque[ImuSample] = deque(maxlen=MOST_USED)
        self._newest: Propagator | None = None
        self._shown: Propagator | None = None
        """The propagator of the last output."""
        self._offset, self._blend_end_ns = np.zeros(FEET.stop), 0

    def add_frame(self, frame: Estimate, earlier: Estimate | None) -> list[Estimate]:
        if earlier is None:
            self._newest = self._shown = None
        outputs = []
        while self._waiting and self._waiting[0].stamp_ns < frame.stamp_ns:
            outputs += self._take()
        self._newest = Propagator(frame, earlier)
        return outputs

    def add_imu(self, sample: ImuSample, may_run_ahead: bool) -> list[Estimate]:
        """`may_run_ahead` is False while frames are refused: the sample may be what is wrong."""
        waiting, outputs = self._waiting, []
        waiting.append(sample)
        while may_run_ahead and self._newest and waiting:
            frame_ns, stamp_ns = self._newest.frame.stamp_ns, waiting[0].stamp_ns
            before_ns = max(frame_ns, self._used[-1].stamp_ns) if self._used else frame_ns
            if stamp_ns - frame_ns > HORIZON_NS or stamp_ns - before_ns > IMU_GAP * 1e9:
                break
            outputs += self._take()
        return outputs

    def _take(self) -> list[Estimate]:
        self._used.append(sample := self._waiting.popleft())
        newest, shown = self._newest, self._shown
        if newest is None or sample.stamp_ns < newest.stamp_ns or not self._schedule.is_due(sample.stamp_ns):
            return []
        newest.advance(self._used)
        motion = newest.motion()
        if shown is not newest:
            self._shown = newest
            self._begin_blend(shown if shown and sample.stamp_ns - shown.stamp_ns <= IMU_GAP * 1e9 else None, motion)
        motion += self._withheld(sample.stamp_ns)
        motion[ORIENTATION] = normalized(motion[ORIENTATION].tolist())
        return [newest.estimate(newest.stamp_ns, motion, self._offset)]

    def _begin_blend(self, shown: Propagator | None, motion: Array) -> None:
        """The pose goes on from where the last propagator would have had it. The twist is corrected at once."""
        if shown is None:
            self._offset = np.zeros(FEET.stop)
            return
        withheld, self._blend_end_ns = self._withheld(shown.stamp_ns), shown.stamp_ns + FRAME_PERIOD_NS
        shown.advance(self._used)
        old = shown.motion() + withheld
        old[ORIENTATION] *= math.copysign(1.0, old[ORIENTATION].dot(motion[ORIENTATION]))
        self._offset = old - motion
        self._offset[LINEAR.start : ANGULAR.stop] = 0.0

    def _withheld(self, stamp_ns: int) -> Array:
        return self._offset * max((self._blend_end_ns - stamp_ns) / FRAME_PERIOD_NS, 0.0)
