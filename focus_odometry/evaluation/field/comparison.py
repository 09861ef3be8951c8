"""Another odometry laid beside ours: on our clock, and from our origin and first heading."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.evaluation.field.tape import LEAST_TRAVEL
from focus_odometry.evaluation.metrics.alignment import best_yaw, horizontal
from focus_odometry.recordings.trajectories.other_odometry import OtherOdometry
from focus_odometry.recordings.trajectories.trajectory import Trajectory, usual_period_ns

# In metres and m/s. An odometry never jumps, so a larger step between two poses means that it was restarted.
LARGEST_STEP, FASTEST_RUN = 0.2, 5.0


class Compared(NamedTuple):
    topic: str
    path: Trajectory
    covariance: Array | None
    warnings: list[str]
    """Why its figures may not be comparable with ours."""


def lay_beside(other: OtherOdometry, ours: Trajectory) -> Compared:
    # Our poses lie between the IMU's first and last messages. The least shift that makes them do so is the clocks'.
    (first_ns, last_ns), path = other.imu_span_ns, other.path
    limits_ns = sorted((int(ours.stamps_ns[0]) - first_ns, int(ours.stamps_ns[-1]) - last_ns))
    stamps_ns = path.stamps_ns + min(max(0, limits_ns[0]), limits_ns[1])

    # The direction of the first metres is matched, not the first orientation: the two bodies' axes may differ.
    # Both are taken at our stamps, which are too sparse to interpolate the sway between.
    shifted = Trajectory(stamps_ns, path.positions, path.orientations_xyzw)
    common_ns = ours.stamps_ns[min(np.searchsorted(ours.stamps_ns, stamps_ns[0]), len(ours.stamps_ns) - 1) :]
    our_points, points = _at(ours, common_ns), _at(shifted, common_ns)
    our_ways, ways = our_points - our_points[0], points - points[0]
    early = np.maximum.accumulate(np.abs(our_ways)) <= LEAST_TRAVEL
    turn = Rotation.from_rotvec((0.0, 0.0, best_yaw(ways[early], our_ways[early])))
    positions = turn.apply(path.positions - (points[0].real, points[0].imag, path.positions[0, 2]))
    positions += (our_points[0].real, our_points[0].imag, ours.positions[0, 2])
    moved = Trajectory(stamps_ns, positions, (turn * Rotation.from_quat(path.orientations_xyzw)).as_quat())
    matrix = turn.as_matrix()
    covariance = None if other.covariance is None else matrix @ other.covariance @ matrix.T
    return Compared(other.topic, moved, covariance, _warnings(other.topic, moved, ours))


def _warnings(topic: str, path: Trajectory, ours: Trajectory) -> list[str]:
    stamps_ns, warnings = path.stamps_ns, []
    if not np.ptp(path.positions, axis=0).any():
        return [f"The position on '{topic}' never changes. A maker's odometry may run only with its own controller."]
    # A slow topic cannot help missing up to one period at each end.
    period_ns = round(usual_period_ns(stamps_ns))
    before = _at(ours, np.array((ours.stamps_ns[0], stamps_ns[0] - period_ns)))
    after = _at(ours, np.array((ours.stamps_ns[-1], stamps_ns[-1] + period_ns)))
    for (ours_at, theirs_at), where in ((before, "before its first"), (after, "after its last")):
        if (missed := abs(ours_at - theirs_at)) > LARGEST_STEP:
            warnings.append(f"'{topic}' misses {missed:.1f} m of the walk {where} message, which its figures lack.")
    steps = np.abs(np.diff(horizontal(path)))
    jumps = np.flatnonzero(steps > LARGEST_STEP + FASTEST_RUN * np.diff(stamps_ns) * 1e-9)
    if len(jumps):
        seconds = (stamps_ns[jumps[0] + 1] - ours.stamps_ns[0]) * 1e-9
        warnings.append(f"'{topic}' jumps by {steps[jumps[0]]:.1f} m at {seconds:.1f} s, which its figures include.")
    return warnings


def _at(path: Trajectory, stamps_ns: Array) -> Array:
    """Positions as x + iy. Before the path's start or after its end, they are its first or its last."""
    first_ns = path.stamps_ns[0]
    return np.asarray(np.interp(stamps_ns - first_ns, path.stamps_ns - first_ns, horizontal(path)))
