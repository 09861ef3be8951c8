"""Summing IMU samples over one frame."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_PERIOD_NS, IMU_GAP
from focus_odometry.estimation.intake.framing.clipping import SMALLEST_RANGES, Clipping
from focus_odometry.estimation.preintegration import NOTHING, extended
from focus_odometry.estimation.rotations import from_quaternion, from_rotation_vector
from focus_odometry.estimation.samples import ImuSample, Vector3

# The accelerometer's running mean covers about one step.
USUAL_ACCELERATION_FRAMES = 25
# The variance of white noise's second difference, over that of the noise.
SECOND_DIFFERENCE_GAIN = 6
LARGE_FORCE_SQUARED, LARGE_RATE_SQUARED = (size * size for size in SMALLEST_RANGES)


class ImuSum(NamedTuple):
    """See `Frame` for the fields."""

    rotation_delta: Array
    velocity_delta: Array
    position_delta: Array
    angular_velocity: Array
    orientation: Array | None
    longest_gap: float
    acceleration_roughness: float
    rotation_roughness: float
    clipped: tuple[bool, bool]


class ImuIntegrator:
    def __init__(self) -> None:
        self._frame_count = 0
        self._usual_acceleration: Vector3 = (0.0, 0.0, 0.0)
        self._last_step_ns = 0
        self._last_step = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        self._roughness = (0.0, 0.0)
        self._accelerometer, self._gyro = map(Clipping, SMALLEST_RANGES)

    def integrate(self, samples: deque[ImuSample], end_ns: int) -> ImuSum:
        """Integrate the line through `samples` over the frame, and drop those that no later frame needs.

        The samples must span the frame. Across a gap the accelerometer's running mean stands in for
        it, since its last reading may have been an impact.
        """
        if not self._frame_count:
            self._usual_acceleration = samples[0].acceleration
        now_ns = end_ns - FRAME_PERIOD_NS
        sums = NOTHING
        longest_ns, count, acceleration_bends, rotation_bends = 0, 0, 0.0, 0.0
        force_clips = rate_clips = False
        while True:
            before_ns, (ax, ay, az), (wx, wy, wz), orientation_before = samples[0]
            after_ns, (dax, day, daz), (dwx, dwy, dwz), orientation_after = samples[1]
            span_ns = after_ns - before_ns
            if span_ns > longest_ns:
                longest_ns = span_ns
            if dax * dax + day * day + daz * daz > LARGE_FORCE_SQUARED:
                force_clips |= self._accelerometer.clips(samples[0][1], samples[1][1])
            if dwx * dwx + dwy * dwy + dwz * dwz > LARGE_RATE_SQUARED:
                rate_clips |= self._gyro.clips(samples[0][2], samples[1][2])
            if span_ns > IMU_GAP * 1e9:
                ax, ay, az = dax, day, daz = self._usual_acceleration
            dax, day, daz, dwx, dwy, dwz = dax - ax, day - ay, daz - az, dwx - wx, dwy - wy, dwz - wz
            if after_ns != self._last_step_ns:
                lax, lay, laz, lwx, lwy, lwz = self._last_step
                self._last_step_ns, self._last_step = after_ns, (dax, day, daz, dwx, dwy, dwz)
                acceleration_bends += math.hypot(dax - lax, day - lay, daz - laz) ** 2
                rotation_bends += math.hypot(dwx - lwx, dwy - lwy, dwz - lwz) ** 2
                count += 1

            until_ns = after_ns if after_ns < end_ns else end_ns
            dt = (until_ns - now_ns) * 1e-9
            middle = (now_ns + until_ns - 2 * before_ns) / (2 * span_ns)
            mean_x, mean_y, mean_z = ax + middle * dax, ay + middle * day, az + middle * daz
            sums = extended(sums, dt, mean_x, mean_y, mean_z, wx + middle * dwx, wy + middle * dwy, wz + middle * dwz)
            if after_ns <= end_ns:
                samples.popleft()
            if after_ns >= end_ns:
                break
            now_ns = after_ns

        rx, ry, rz, vx, vy, vz, px, py, pz = sums
        if count:
            scale = 1.0 / (count * 3 * SECOND_DIFFERENCE_GAIN)
            self._roughness = math.sqrt(acceleration_bends * scale), math.sqrt(rotation_bends * scale)
        self._follow_acceleration(vx / FRAME_PERIOD, vy / FRAME_PERIOD, vz / FRAME_PERIOD)
        share = (end_ns - before_ns) / span_ns
        orientation = None
        if orientation_before is not None and orientation_after is not None:
            x0, y0, z0, w0 = orientation_before
            x1, y1, z1, w1 = orientation_after
            a, b = 1.0 - share, math.copysign(share, x0 * x1 + y0 * y1 + z0 * z1 + w0 * w1)
            orientation = from_quaternion(a * x0 + b * x1, a * y0 + b * y1, a * z0 + b * z1, a * w0 + b * w1)
        return ImuSum(
            from_rotation_vector(rx, ry, rz),
            np.array((vx, vy, vz)),
            np.array((px, py, pz)),
            np.array((wx + share * dwx, wy + share * dwy, wz + share * dwz)),
            orientation,
            longest_ns * 1e-9,
            *self._roughness,
            (force_clips, rate_clips),
        )

    def _follow_acceleration(self, x: float, y: float, z: float) -> None:
        self._frame_count += 1
        share = 1.0 / min(self._frame_count, USUAL_ACCELERATION_FRAMES)
        ux, uy, uz = self._usual_acceleration
        self._usual_acceleration = (ux + share * (x - ux), uy + share * (y - uy), uz + share * (z - uz))
