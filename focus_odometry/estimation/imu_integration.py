"""Summing IMU samples over one frame."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_PERIOD_NS, IMU_GAP
from focus_odometry.estimation.rotations import from_quaternion, from_rotation_vector
from focus_odometry.estimation.samples import ImuSample, Vector3


class ImuSum(NamedTuple):
    """See `Frame` for the fields."""

    rotation_delta: Array
    velocity_delta: Array
    position_delta: Array
    angular_velocity: Array
    orientation: Array | None
    period: float
    acceleration_roughness: float
    rotation_roughness: float


def integrate_frame(samples: deque[ImuSample], end_ns: int, usual_acceleration: Vector3) -> ImuSum:
    """Integrate the line through `samples` over the frame, and drop those that no later frame needs.

    The samples must span the frame. Across a gap, `usual_acceleration` stands in for the
    accelerometer, whose last reading may have been an impact. The coning and sculling terms are
    those of Savage, "Strapdown Inertial Navigation Integration Algorithm Design" (1998).
    """
    now_ns = end_ns - FRAME_PERIOD_NS
    rx = ry = rz = vx = vy = vz = px = py = pz = 0.0
    longest_ns, count, acceleration_steps, rotation_steps = 0, 0, 0.0, 0.0
    while True:
        before_ns, (ax, ay, az), (wx, wy, wz), orientation_before = samples[0]
        after_ns, (dax, day, daz), (dwx, dwy, dwz), orientation_after = samples[1]
        span_ns = after_ns - before_ns
        if span_ns > longest_ns:
            longest_ns = span_ns
        if span_ns > IMU_GAP * 1e9:
            ax, ay, az = dax, day, daz = usual_acceleration
        dax, day, daz, dwx, dwy, dwz = dax - ax, day - ay, daz - az, dwx - wx, dwy - wy, dwz - wz
        count += 1
        acceleration_steps += dax * dax + day * day + daz * daz
        rotation_steps += dwx * dwx + dwy * dwy + dwz * dwz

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
        math.sqrt(acceleration_steps / count),
        math.sqrt(rotation_steps / count),
    )


def follow_acceleration(usual: Vector3, velocity_delta: Array, share: float) -> Vector3:
    """Move a running mean of the accelerometer `share` of the way to one frame's mean."""
    x, y, z = velocity_delta.tolist()
    keep, take = 1.0 - share, share / FRAME_PERIOD
    return keep * usual[0] + take * x, keep * usual[1] + take * y, keep * usual[2] + take * z
