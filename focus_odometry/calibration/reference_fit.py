"""A reference's own errors, as `calibrate` finds them: the offsets of its clock and of its markers."""

import contextlib
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.evaluation.metrics.alignment import horizontal
from focus_odometry.evaluation.metrics.association import NoOverlap, associate
from focus_odometry.evaluation.metrics.reference_checks import compare_with_reference
from focus_odometry.evaluation.metrics.reference_offsets import (
    ReferenceOffsets,
    find_clock_offset,
    find_marker_offset,
    strides,
)
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# In seconds: what the search's grid and the IMU's own filter leave of a clock's offset.
CLOCK_SIGMA = 0.005
# In metres: a stride's error that keeps time with the body's turning, and so passes for an offset of the markers.
STRIDE_SIGMA = 0.002
# In sigmas.
SHOWN = 1.5


class FittedReference(NamedTuple):
    name: str
    at_base: Trajectory
    """On the sensors' clock."""
    clock: float
    clock_sigma: float | None
    """None if the offset was not found from the motion, as for the markers."""
    markers: Array
    marker_sigmas: Array | None
    scale_sigma: float
    """The share of the path's length that the markers' offset leaves in doubt."""
    warnings: list[str]


def fit_reference(name: str, path: Trajectory, reference: Trajectory, offsets: ReferenceOffsets) -> FittedReference:
    found = find_clock_offset(path, reference) if offsets.clock == "auto" else None
    clock = (found or 0.0) if offsets.clock == "auto" else offsets.clock
    warnings = []
    if offsets.clock == "auto" and found is None:
        warnings.append(
            "The motion is too short or too even to show the offset of the reference's clock, so it is taken for "
            "zero. Record stops and turns, or give --reference-clock-offset."
        )
    try:
        on_time, sigmas, scale_sigma = ReferenceOffsets(clock).remove(path, reference), None, 0.0
        markers = np.zeros(3) if offsets.markers == "auto" else np.array(offsets.markers)
        if offsets.markers == "auto":
            with contextlib.suppress(NoOverlap):
                markers, sigmas, scale_sigma = _markers(path, on_time)
        fixed = ReferenceOffsets(clock, tuple(markers))
        warnings += compare_with_reference(path, reference, fixed)[1]
        at_base = fixed.remove(path, reference)
    except FocusError as error:
        raise FocusError(f"In '{name}': {error}") from None
    clock_sigma = None if found is None else CLOCK_SIGMA
    return FittedReference(name, at_base, clock, clock_sigma, markers, sigmas, scale_sigma, warnings)


def _markers(path: Trajectory, reference: Trajectory) -> tuple[Array, Array | None, float]:
    """The offset, its sigmas, and the share by which those leave the path's length in doubt.

    It shows only as far as the body's turning swings it, beyond what an error of scale or heading would do: markers
    to one side of a robot that walks a circle only make the circle larger. What does not show is taken for zero.
    """
    pairs = associate(path, reference)
    starts, ends = strides(pairs)
    if not len(starts):
        return np.zeros(3), None, 0.0
    rotations, track = Rotation.from_quat(pairs.estimate.orientations_xyzw).as_matrix(), horizontal(pairs.estimate)
    turns, steps = rotations[ends] - rotations[starts], track[ends] - track[starts]
    swings = turns[:, 0] + 1j * turns[:, 1]
    like_steps = steps.conj().dot(swings) / (np.vdot(steps, steps).real + 1e-12)
    own = np.sqrt((np.abs(swings - np.outer(steps, like_steps)) ** 2).mean(axis=0))
    found, sigmas = find_marker_offset(path, reference), STRIDE_SIGMA / np.maximum(own, STRIDE_SIGMA)
    return np.where(np.abs(found) > SHOWN * sigmas, found, 0.0), sigmas, float(np.linalg.norm(like_steps.real * sigmas))
