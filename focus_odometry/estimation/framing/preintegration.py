"""Summing IMU samples over one frame."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.framing.clipping import SMALLEST_RANGES, Clipping
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, FRAME_PERIOD_NS, IMU_GAP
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
        it, since its last reading may have been an impact. The coning and sculling terms are the
        usual ones of strapdown navigation.
        """
        if not self._frame_count:
            self._usual_acceleration = samples[0].acceleration
        now_ns = end_ns - FRAME_PERIOD_NS
        rx = ry = rz = vx = vy = vz = px = py = pz = 0.0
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
            tx, ty, tz = (wx + middle * dwx) * dt, (wy + middle * dwy) * dt, (wz + middle * dwz) * dt
            ux, uy, uz = (ax + middle * dax) * dt, (ay + middle * day) * dt, (az + middle * daz) * dt
            mx, my, mz = rx + 0.5 * tx, ry + 0.5 * ty, rz + 0.5 * tz
            cx, cy, cz = my * uz - mz * uy, mz * ux - mx * uz, mx * uy - my * ux
            ux += cx + 0.5 * (my * cz - mz * cy)
            uy += cy + 0.5 * (mz * cx - mx * cz)
            uz += cz + 0.5 * (mx * cy - my * cx)
            px, py, pz = px + (vx + 0.5 * ux) * dt, py + (vy + 0.5 * uy) * dt, pz + (vz + 0.5 * uz) * dt
            vx, vy, vz = vx + ux, vy + uy, vz + uz
            rx, ry, rz = (
                rx + tx + 0.5 * (ry * tz - rz * ty),
                ry + ty + 0.5 * (rz * tx - rx * tz),
                rz + tz + 0.5 * (rx * ty - ry * tx),
            )
            if after_ns <= end_ns:
                samples.popleft()
            if after_ns >= end_ns:
                break
            now_ns = after_ns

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
