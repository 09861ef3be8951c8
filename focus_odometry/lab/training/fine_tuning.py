"""Fine-tuning the `focus` network on a robot's recordings with a reference trajectory.

A reference is too coarse to say what a foot did in one frame, but it does say how far the robot
went in a second. So only the drift is learnt from it, and the rest is held near the starting network.
"""

import copy
import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from focus_odometry.arrays import Array
from focus_odometry.calibration.walks import Runner, Walk
from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import MOVING_LEG
from focus_odometry.estimation.focus import features, network_inputs
from focus_odometry.estimation.focus.estimator import Update
from focus_odometry.estimation.focus.network import SHIPPED_FOCUS
from focus_odometry.estimation.frame import FRAME_PERIOD_NS
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.model_file import LAYOUT_KEY, PROVENANCE_KEY, metadata, open_model
from focus_odometry.estimation.rotations import about_z, yaw_of
from focus_odometry.evaluation.metrics.accuracy import evaluate
from focus_odometry.evaluation.metrics.alignment import align
from focus_odometry.evaluation.metrics.association import Pairs, associate, covered, interpolate, resample
from focus_odometry.evaluation.metrics.reference_checks import compare_with_reference
from focus_odometry.lab.training.chunks import Chunks
from focus_odometry.lab.training.examples import Example, imu_path
from focus_odometry.lab.training.export import export_focus, import_focus
from focus_odometry.lab.training.focus_examples import judged_example
from focus_odometry.lab.training.focus_loss import CHUNK_FRAMES, drift_loss, path_errors, pivot_errors
from focus_odometry.lab.training.focus_network import FocusModule
from focus_odometry.lab.training.loop import fit
from focus_odometry.lab.training.recipes import Schedule
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# The reference is turned onto the estimate anew over about this many frames, so heading drift is not learnt.
PIECE_FRAMES = 4 * CHUNK_FRAMES
# To be judged on, this share at the end of each recording is not trained on.
HELD_BACK_SHARE = 0.25
# How firmly the outputs are held to the starting network's.
STAY_WEIGHT = 0.3
# Changes of these sizes cost alike, in the order of `Outputs`.
LEEWAYS = (0.01, 2e-4, 0.3, 1.0, 1.0, 0.3, 1e-3, 1.0)


def at_base(runner: Runner, walk: Walk, calibration: Calibration | None) -> tuple[Walk, list[str]]:
    """With its reference on its clock and at its base, and warnings of what is still wrong with that."""
    assert walk.reference is not None
    try:
        pairs, warnings = compare_with_reference(runner.run(walk, calibration).path, walk.reference, walk.offsets)
    except FocusError as error:
        raise FocusError(f"In '{walk.name}': {error}") from None
    return Walk(walk.name, walk.frames, pairs.reference), warnings


def held_back_error(runner: Runner, walk: Walk, calibration: Calibration | None) -> float:
    """The ATE over the part held back, of a run through the whole recording."""
    assert walk.reference is not None
    path = runner.run(walk, calibration).path
    try:
        return evaluate(_part(path, slice(_first_held_back(walk), None)), walk.reference).ate
    except FocusError as error:
        raise FocusError(f"In the last quarter of '{walk.name}', which is held back: {error}") from None


def fine_tune(
    runner: Runner, walks: list[Walk], calibration: Calibration | None, output: Path, schedule: Schedule
) -> None:
    """It starts from the runner's model. The references must have no offsets left; only their positions are used."""
    start = runner.model or SHIPPED_FOCUS
    record = metadata(open_model(start, network_inputs.LAYOUT, features.LAYOUT))
    if record[LAYOUT_KEY] != network_inputs.LAYOUT:
        raise FocusError(f"{start} is of an earlier release. Leave out the parameter model, to start from today's.")
    trained_on = [replace(walk, frames=walk.frames[: _first_held_back(walk)]) for walk in walks]
    pieces = [piece for walk in trained_on for piece in examples(runner, walk, calibration)]
    chunks = Chunks(pieces, CHUNK_FRAMES, "cpu")
    module = import_focus(start)
    original = copy.deepcopy(module).requires_grad_(False)
    fit(module, lambda batch: _loss(module, original, batch), chunks, schedule)
    provenance: dict[str, Any] = {
        "network": "focus",
        "data": [walk.name for walk in walks],
        "hours": round(chunks.hours, 4),
        "schedule": asdict(schedule),
        "fine_tuned_from": json.loads(record[PROVENANCE_KEY]),
    }
    export_focus(module, output, provenance)


def _first_held_back(walk: Walk) -> int:
    """A frame's number. The two parts share out the walking, not the time."""
    moving = np.cumsum([np.linalg.norm(frame.joint_velocities) > MOVING_LEG for frame in walk.frames])
    return max(int(np.searchsorted(moving, (1.0 - HELD_BACK_SHARE) * moving[-1])), 1)


def _loss(module: FocusModule, original: FocusModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    outputs, before = module(batch["inputs"]), original(batch["inputs"])
    changes = [
        ((new - old) / leeway).square().mean() for new, old, leeway in zip(outputs, before, LEEWAYS, strict=True)
    ]
    return {
        "drift": drift_loss(path_errors(batch, pivot_errors(batch, outputs), outputs)),
        "stay": STAY_WEIGHT * torch.stack(changes).mean(),
    }


def examples(runner: Runner, walk: Walk, calibration: Calibration | None) -> Iterator[Example]:
    """The inputs are those that the estimator fed the network: from calibrated legs, at the IMU's time."""
    reference = walk.reference
    assert reference is not None
    updates: list[Update] = []
    path = runner.run(walk, calibration, updates.append).path
    associate(path, reference)  # Says so if they do not overlap.
    # The first frame after a gap only restarts the estimator, so a jump in the stamps marks one.
    stamps_ns = np.array([update.due.frame.stamp_ns for update in updates])
    follows = np.diff(stamps_ns, prepend=stamps_ns[0]) <= FRAME_PERIOD_NS
    for piece in _pieces(covered(reference.stamps_ns, stamps_ns) & follows):
        ours, seen = resample(path, stamps_ns[piece]), updates[piece]
        positions = interpolate(reference.stamps_ns, reference.positions, ours.stamps_ns)
        theirs = align(Pairs(Trajectory(ours.stamps_ns, positions, ours.orientations_xyzw), ours)).estimate
        rotations = Rotation.from_quat(ours.orientations_xyzw).as_matrix()
        imu_positions, leg_rotations = imu_path(theirs.positions, rotations, [each.seen.poses for each in seen])
        # The filter's own world differs from `odom` by the heading that has been corrected.
        own = np.array([each.seen.motion.rotation for each in seen])
        to_own = about_z(yaw_of(own[0] @ leg_rotations[0].T))
        paired, sights = [each.due for each in seen], [each.seen for each in seen]
        yield judged_example(runner.robot, paired, sights, imu_positions @ to_own.T, own, own)


def _pieces(usable: Array) -> Iterator[slice]:
    """Runs of usable frames, long enough to train on and short enough to have one heading."""
    edges = np.flatnonzero(np.diff(usable, prepend=False, append=False))
    for begin, end in edges.reshape(-1, 2):
        if end - begin > CHUNK_FRAMES:
            cuts = np.linspace(begin, end, max(1, (end - begin) // PIECE_FRAMES) + 1).astype(int)
            yield from map(slice, cuts[:-1], cuts[1:])


def _part(path: Trajectory, rows: slice) -> Trajectory:
    return Trajectory(path.stamps_ns[rows], path.positions[rows], path.orientations_xyzw[rows])
