"""Whole episodes through the baselines' filters, for the benchmark and for tuning alike."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import JOINT_GAP
from focus_odometry.estimation.paper.baselines import HeightGate, LoadGate
from focus_odometry.estimation.paper.filter import NominalNoise, PaperFilter
from focus_odometry.lab.baselines.coco import CocoNoise, coco_poses
from focus_odometry.lab.baselines.pronto import ProntoNoise, pronto_poses
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.settings import ErrorGate, GtsamNoise
from focus_odometry.recordings.trajectories.trajectory import Trajectory

Gate = HeightGate | LoadGate | ErrorGate


def gate_weights(case: Case, gate: Gate) -> Array:
    """Frames x 2 x variants, as are all weights here."""
    if isinstance(gate, ErrorGate):
        return gate.weights(case.kinematic_errors[..., None])
    if isinstance(gate, HeightGate):
        return gate.contacts(case.foot_heights.T[..., None]).swapaxes(0, 1).astype(float)
    assert case.foot_loads is not None
    contacts = [np.ones((2, 1), dtype=bool)]
    for loads in case.foot_loads:
        contacts.append(gate.contacts(loads[:, None], contacts[-1]))
    return np.array(contacts[1:], dtype=float)


def run_paper_filter(case: Case, weights: Array, noise: NominalNoise, blend: bool | Array = True) -> list[Trajectory]:
    """One trajectory for each variant."""
    paper_filter, positions = PaperFilter(noise, weights.shape[2], blend), []
    for inputs, now in zip(case.inputs, weights, strict=True):
        paper_filter.step(inputs, now * (inputs.frame.longest_joint_gap <= JOINT_GAP))
        positions.append(paper_filter.position)
    return [case.base_trajectory(variant) for variant in np.transpose(positions, (2, 0, 1))]


def run_pronto(case: Case, gate: LoadGate, noise: ProntoNoise) -> list[Trajectory]:
    assert case.foot_loads is not None
    return list(map(case.base_trajectory, *pronto_poses(case.inputs, case.foot_loads, noise, gate)))


def run_coco(case: Case, covariances: Array, noise: CocoNoise) -> list[Trajectory]:
    return list(map(case.base_trajectory, *coco_poses(case.inputs, covariances, noise)))


def run_gtsam(case: Case, gate: Gate, noise: GtsamNoise) -> Trajectory:
    from focus_odometry.lab.benchmark.gtsam_peer import GtsamPeer  # GTSAM is an extra.

    peer = GtsamPeer(case.inputs[0], noise)
    poses = map(peer.step, case.inputs, gate_weights(case, gate)[..., 0].tolist())
    return case.base_trajectory(*map(np.array, zip(*poses, strict=True)))
