"""Summing IMU samples, for the frames and for the prediction between them.

It works on plain floats, since it runs for every sample.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_PERIOD_NS, IMU_GAP
from focus_odometry.estimation.rotations import from_quaternion, from_rotation_vector
from focus_odometry.estimation.samples import ImuSample, Quaternion, Vector3

# The accelerometer's running mean covers about one step.
USUAL_ACCELERATION_FRAMES = 25
# The variance of white noise's second difference, over that of the noise.
SECOND_DIFFERENCE_GAIN = 6

Sums = tuple[float, float, float, float, float, float, float, float, float]
"""A rotation vector, a velocity and a position, in the axes that the IMU had at the start. Gravity is left in."""

NOTHING: Sums = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


def extended(sums: Sums, dt: float, ax: float, ay: float, az: float, wx: float, wy: float, wz: float) -> Sums:
    """By `dt` seconds of a mean acceleration and rate, with the coning and sculling terms of strapdown navigation."""
    rx, ry, rz, vx, vy, vz, px, py, pz = sums
    tx, ty, tz, ux, uy, uz = wx * dt, wy * dt, wz * dt, ax * dt, ay * dt, az * dt
    mx, my, mz = rx + 0.5 * tx, ry + 0.5 * ty, rz + 0.5 * tz
    cx, cy, cz = my * uz - mz * uy, mz * ux - mx * uz, mx * uy - my * ux
    ux += cx + 0.5 * (my * cz - mz * cy)
    uy += cy + 0.5 * (mz * cx - mx * cz)
    uz += cz + 0.5 * (mx * cy - my * cx)
    return (
        rx + tx + 0.5 * (ry * tz - rz * ty),
        ry + ty + 0.5 * (rz * tx - rx * tz),
        rz + tz + 0.5 * (rx * ty - ry * tx),
        vx + ux,
        vy + uy,
        vz + uz,
        px + (vx + 0.5 * ux) * dt,
        py + (vy + 0.5 * uy) * dt,
        pz + (vz + 0.5 * uz) * dt,
    )


class FrameSum(NamedTuple):
    """See `Frame` for the fields."""

    stamp_ns: int
    rotation_delta: Array
    velocity_delta: Array
    position_delta: Array
    angular_velocity: Array
    orientation: Array | None
    longest_imu_gap: float
    acceleration_roughness: float
    rotation_roughness: float


class FrameIntegrator:
    """Integrates the line through the samples, one frame after another."""

    def __init__(self) -> None:
        self._frame_count = 0
        self._usual_acceleration: Vector3 = (0.0, 0.0, 0.0)
        self._last_step_ns = 0
        self._force_step: Vector3 = (0.0, 0.0, 0.0)
        self._rate_step: Vector3 = (0.0, 0.0, 0.0)
        self._roughness = (0.0, 0.0)

    def integrate(self, block: Sequence[ImuSample], end_ns: int) -> FrameSum:
        """Only the first sample of `block` is at or before the frame's start, and only the last at or after its end.

        Across a gap the accelerometer's running mean stands in for it, since its last reading may have been an impact.
        """
        if not self._frame_count:
            self._usual_acceleration = block[0].acceleration
        now_ns, sums, force_step, rate_step = end_ns - FRAME_PERIOD_NS, NOTHING, self._force_step, self._rate_step
        longest_ns, force_bends, rate_bends, gap_ns = 0, 0.0, 0.0, IMU_GAP * 1e9
        before_ns, force, (wx, wy, wz), _ = block[0]
        for after_ns, next_force, (next_wx, next_wy, next_wz), _ in block[1:]:
            span_ns = after_ns - before_ns
            if span_ns > longest_ns:
                longest_ns = span_ns
            ax, ay, az = force if span_ns <= gap_ns else self._usual_acceleration
            bx, by, bz = next_force if span_ns <= gap_ns else self._usual_acceleration
            earlier_force_step, earlier_rate_step = force_step, rate_step
            force_step = dax, day, daz = bx - ax, by - ay, bz - az
            rate_step = dwx, dwy, dwz = next_wx - wx, next_wy - wy, next_wz - wz
            if after_ns != self._last_step_ns:
                force_bends += math.dist(force_step, earlier_force_step) ** 2
                rate_bends += math.dist(rate_step, earlier_rate_step) ** 2
            until_ns = after_ns if after_ns < end_ns else end_ns
            dt, middle = (until_ns - now_ns) * 1e-9, ((now_ns - before_ns) + (until_ns - before_ns)) / (2 * span_ns)
            ax, ay, az = ax + middle * dax, ay + middle * day, az + middle * daz
            sums = extended(sums, dt, ax, ay, az, wx + middle * dwx, wy + middle * dwy, wz + middle * dwz)
            now_ns = before_ns = after_ns
            force, wx, wy, wz = next_force, next_wx, next_wy, next_wz

        # The step across the frame's start was the last frame's.
        if count := len(block) - 1 - (block[1][0] == self._last_step_ns):
            scale = 1.0 / (count * 3 * SECOND_DIFFERENCE_GAIN)
            self._roughness = math.sqrt(force_bends * scale), math.sqrt(rate_bends * scale)
            self._last_step_ns, self._force_step, self._rate_step = after_ns, force_step, rate_step
        rx, ry, rz, vx, vy, vz, px, py, pz = sums
        self._follow_acceleration(vx / FRAME_PERIOD, vy / FRAME_PERIOD, vz / FRAME_PERIOD)
        back = (after_ns - end_ns) / span_ns
        return FrameSum(
            end_ns,
            from_rotation_vector(rx, ry, rz),
            np.array((vx, vy, vz)),
            np.array((px, py, pz)),
            np.array((wx - back * dwx, wy - back * dwy, wz - back * dwz)),
            _orientation_between(block[-2].orientation_xyzw, block[-1].orientation_xyzw, 1.0 - back),
            longest_ns * 1e-9,
            *self._roughness,
        )

    def _follow_acceleration(self, x: float, y: float, z: float) -> None:
        self._frame_count += 1
        share = 1.0 / min(self._frame_count, USUAL_ACCELERATION_FRAMES)
        ux, uy, uz = self._usual_acceleration
        self._usual_acceleration = (ux + share * (x - ux), uy + share * (y - uy), uz + share * (z - uz))


def _orientation_between(before: Quaternion | None, after: Quaternion | None, share: float) -> Array | None:
    if before is None or after is None:
        return None
    (x0, y0, z0, w0), (x1, y1, z1, w1) = before, after
    a, b = 1.0 - share, math.copysign(share, x0 * x1 + y0 * y1 + z0 * z1 + w0 * w1)
    return from_quaternion(a * x0 + b * x1, a * y0 + b * y1, a * z0 + b * z1, a * w0 + b * w1)
