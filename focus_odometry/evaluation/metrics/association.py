"""Pairing an estimate with a reference of any rate, which may have drop-outs."""

from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.recordings.trajectories.trajectory import Trajectory, drop_outs, usual_period_ns

# Fewer poses fit any other path too well to tell anything.
FEWEST_PAIRS = 3


class NoOverlap(FocusError):
    pass


@dataclass(frozen=True)
class Pairs:
    """Two trajectories at the same stamps."""

    estimate: Trajectory
    reference: Trajectory

    @property
    def seconds(self) -> Array:
        return np.asarray((self.estimate.stamps_ns - self.estimate.stamps_ns[0]) * 1e-9)


def associate(estimate: Trajectory, reference: Trajectory) -> Pairs:
    """Interpolate the denser trajectory at the stamps of the sparser one, but never across a drop-out."""
    if min(len(estimate.stamps_ns), len(reference.stamps_ns)) >= FEWEST_PAIRS:
        sparser = max(estimate.stamps_ns, reference.stamps_ns, key=usual_period_ns)
        stamps_ns = sparser[covered(estimate.stamps_ns, sparser) & covered(reference.stamps_ns, sparser)]
        if len(stamps_ns) >= FEWEST_PAIRS:
            return Pairs(resample(estimate, stamps_ns), resample(reference, stamps_ns))
    raise NoOverlap(
        f"The estimate ({_time_range(estimate)}) and the reference ({_time_range(reference)}) do not overlap in time "
        f"for even {FEWEST_PAIRS} poses. Check that they are of one run, or give --reference-clock-offset."
    )


def covered(stamps_ns: Array, wanted_ns: Array) -> Array:
    """Which of `wanted_ns` lie on one of `stamps_ns`, or between two with no drop-out."""
    before, share = _bracket(stamps_ns, wanted_ns)
    between = (share > 0.0) & (share < 1.0) & ~drop_outs(stamps_ns)[before]
    return np.asarray(between | (share == 0.0) | (share == 1.0))


def interpolate(stamps_ns: Array, values: Array, wanted_ns: Array) -> Array:
    """The rows of `values` at `wanted_ns`, linearly."""
    before, share = _bracket(stamps_ns, wanted_ns)
    return np.asarray(values[before] + share[:, None] * (values[before + 1] - values[before]))


def _bracket(stamps_ns: Array, wanted_ns: Array) -> tuple[Array, Array]:
    """The interval that each wanted stamp is in or nearest to, and how far along it."""
    before = np.clip(np.searchsorted(stamps_ns, wanted_ns) - 1, 0, len(stamps_ns) - 2)
    return before, (wanted_ns - stamps_ns[before]) / (stamps_ns[before + 1] - stamps_ns[before])


def resample(trajectory: Trajectory, stamps_ns: Array) -> Trajectory:
    before, share = _bracket(trajectory.stamps_ns, stamps_ns)
    first, second = trajectory.orientations_xyzw[before], trajectory.orientations_xyzw[before + 1]
    # q and -q are the same rotation.
    blend = first * (1.0 - share)[:, None] + second * np.copysign(share, (first * second).sum(axis=1))[:, None]
    positions = interpolate(trajectory.stamps_ns, trajectory.positions, stamps_ns)
    return Trajectory(stamps_ns, positions, blend / np.linalg.norm(blend, axis=1, keepdims=True))


def _time_range(trajectory: Trajectory) -> str:
    stamps_ns = trajectory.stamps_ns
    return f"{stamps_ns[0] * 1e-9:.3f} to {stamps_ns[-1] * 1e-9:.3f} s" if len(stamps_ns) else "no poses"
