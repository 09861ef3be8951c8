"""Summing IMU samples, for the frames and for the prediction between them.

It works on plain floats, since it runs for every sample.
"""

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
