"""Fine-tuning the `focus` network on recordings with a reference trajectory.

A reference is too coarse to say what a foot did in one frame, but it does say how far the robot
went in a second. So only the drift is learnt from it, and the rest is held near the starting network.
"""

import copy
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.focus import features
from focus_odometry.estimation.focus.estimator import FocusEstimator
from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.model_file import PROVENANCE_KEY, metadata, open_model
from focus_odometry.evaluation.metrics.accuracy import evaluate
from focus_odometry.evaluation.metrics.alignment import align
from focus_odometry.evaluation.metrics.association import Pairs, associate, covered, interpolate
from focus_odometry.evaluation.metrics.reference_checks import compare_with_reference
from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets
from focus_odometry.recordings.trajectories.trajectory import Trajectory
from focus_odometry.training.chunks import Chunks
from focus_odometry.training.examples import Example, advanced_poses, focus_example, imu_path
from focus_odometry.training.export import export_focus, import_focus
from focus_odometry.training.focus_loss import CHUNK_FRAMES, drift_loss, pivot_errors
from focus_odometry.training.focus_network import FocusModule
from focus_odometry.training.loop import fit
from focus_odometry.training.recipes import Schedule

# The end of each recording is never trained on.
HELD_BACK_SHARE = 0.25
# The reference is turned onto the estimate anew over about this many frames, so heading drift is not learnt.
PIECE_FRAMES = 4 * CHUNK_FRAMES
# How firmly the outputs are held to the starting network's.
STAY_WEIGHT = 0.3
# Changes of these sizes cost alike, in the order of `Outputs`.
LEEWAYS = (0.01, 0.3, 1.0, 1.0)


@dataclass
class Recording:
    name: str
    robot: Robot
    frames: list[Frame]
    reference: Trajectory
    """Of the base frame. Only its positions are used."""

    @property
    def held_back_from(self) -> int:
        return round(len(self.frames) * (1.0 - HELD_BACK_SHARE))


def remove_reference_offsets(recording: Recording, model: Path, offsets: ReferenceOffsets) -> list[str]:
    """Bring its reference to its clock and its base. Returns warnings of what is still wrong with that."""
    path, _ = _run(recording.robot, recording.frames, model)
    try:
        pairs, warnings = compare_with_reference(path, recording.reference, offsets)
    except FocusError as error:
        raise FocusError(f"In '{recording.name}': {error}") from None
    if offsets != ReferenceOffsets():
        recording.reference = pairs.reference
    return warnings


def held_back_error(recording: Recording, model: Path) -> float:
    """The ATE over the part held back, of a run through the whole recording."""
    path, _ = _run(recording.robot, recording.frames, model)
    try:
        return evaluate(_part(path, slice(recording.held_back_from, None)), recording.reference).ate
    except FocusError as error:
        raise FocusError(f"In the last quarter of '{recording.name}', which is held back: {error}") from None


def fine_tune(recordings: list[Recording], start: Path, output: Path, schedule: Schedule) -> None:
    started_from = json.loads(metadata(open_model(start, features.LAYOUT))[PROVENANCE_KEY])
    chunks = Chunks([piece for each in recordings for piece in _examples(each, start)], CHUNK_FRAMES, "cpu")
    module = import_focus(start)
    original = copy.deepcopy(module).requires_grad_(False)
    fit(module, lambda batch: _loss(module, original, batch), chunks, schedule)
    provenance: dict[str, Any] = {
        "network": "focus",
        "data": [recording.name for recording in recordings],
        "hours": round(chunks.hours, 4),
        "schedule": asdict(schedule),
        "fine_tuned_from": started_from,
    }
    export_focus(module, output, provenance)


def _loss(module: FocusModule, original: FocusModule, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    outputs, before = module(batch["inputs"]), original(batch["inputs"])
    changes = [
        ((new - old) / leeway).square().mean() for new, old, leeway in zip(outputs, before, LEEWAYS, strict=True)
    ]
    return {
        "drift": drift_loss(batch, pivot_errors(batch, outputs.pivots), outputs),
        "stay": STAY_WEIGHT * torch.stack(changes).mean(),
    }


def _run(robot: Robot, frames: list[Frame], model: Path) -> tuple[Trajectory, float]:
    """The estimated path, and the joints' lag."""
    estimator = FocusEstimator(robot, model)
    return Trajectory.from_estimates(map(estimator.step, frames)), estimator.calibration.joint_lag


def _examples(recording: Recording, model: Path) -> Iterator[Example]:
    robot, frames, reference = recording.robot, recording.frames[: recording.held_back_from], recording.reference
    path, lag = _run(robot, frames, model)
    associate(path, reference)  # Says so if they do not overlap.
    usable = covered(reference.stamps_ns, path.stamps_ns) & np.array([not frame.skipped for frame in frames])
    for piece in _pieces(usable):
        ours = _part(path, piece)
        positions = interpolate(reference.stamps_ns, reference.positions, ours.stamps_ns)
        theirs = align(Pairs(Trajectory(ours.stamps_ns, positions, ours.orientations_xyzw), ours)).estimate
        poses = advanced_poses(robot, frames[piece], lag)
        positions, rotations = imu_path(theirs.positions, Rotation.from_quat(ours.orientations_xyzw).as_matrix(), poses)
        yield focus_example(robot, frames[piece], poses, positions, rotations, np.tile(np.eye(3), (len(poses), 1, 1)))


def _pieces(usable: Array) -> Iterator[slice]:
    """Runs of usable frames, long enough to train on and short enough to have one heading."""
    edges = np.flatnonzero(np.diff(usable, prepend=False, append=False))
    for begin, end in edges.reshape(-1, 2):
        if end - begin > CHUNK_FRAMES:
            cuts = np.linspace(begin, end, max(1, (end - begin) // PIECE_FRAMES) + 1).astype(int)
            yield from map(slice, cuts[:-1], cuts[1:])


def _part(path: Trajectory, rows: slice) -> Trajectory:
    return Trajectory(path.stamps_ns[rows], path.positions[rows], path.orientations_xyzw[rows])
