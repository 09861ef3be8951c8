"""The heading that the IMU gives by itself: what an estimator's heading has to match or beat."""

import math

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from focus_odometry.arrays import Array
from focus_odometry.evaluation.metrics.alignment import heading_changes
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# IMU samples between two comparisons with the truth: too few for a gyro's error to tilt the axes.
BLOCK = 50


def imu_heading_errors(episode: Episode) -> dict[str, float]:
    """In degrees: of the IMU's own report, and at the end of the gyro less its bias during a rest at the start.

    The gyro is granted the true vertical. Both hold for an IMU that is fixed to the base.
    """
    truth, stamps_ns = episode.truth, episode.imu_stamps_ns
    times, true_times = ((stamps - truth.stamps_ns[0]) * 1e-9 for stamps in (stamps_ns, truth.stamps_ns))
    rows = np.flatnonzero((times >= 0) & (times <= true_times[-1]))[::BLOCK]
    true = Slerp(true_times, Rotation.from_quat(truth.orientations_xyzw))(times[rows])
    errors = {}
    if episode.imu_orientations_xyzw is not None:
        reported, real = (
            heading_changes(Trajectory(stamps_ns[rows], np.zeros((len(rows), 3)), orientations))
            for orientations in (episode.imu_orientations_xyzw[rows], true.as_quat())
        )
        errors["reported_heading_error_degrees"] = float(reported[-1] - real[-1])
        errors["reported_heading_rms_degrees"] = math.sqrt(np.mean((reported - real) ** 2))
    if rest := float(episode.labels.get("rest_seconds", 0)):
        robot, rates = episode.robot.build(), episode.imu_angular_velocities
        imu = true * Rotation.from_matrix(robot.poses(np.zeros(len(robot.joint_names))).base_rotation).inv()
        # A standing robot still twists a little. Taken for bias, that would make this an easy mark to beat.
        end = np.count_nonzero(times[rows] <= rest) - 1
        twisting = (imu[0].inv() * imu[int(end)]).as_rotvec() / (times[rows[end]] - times[rows[0]])
        turns = _block_turns(rates - rates[rows[0] : rows[end]].mean(axis=0) + twisting, times, rows)
        errors["gyro_heading_error_degrees"] = float((imu[:-1] * turns * imu[1:].inv()).as_rotvec()[:, 2].sum())
    return {name: abs(math.degrees(error)) for name, error in errors.items()}


def _block_turns(rates: Array, times: Array, rows: Array) -> Rotation:
    """The gyro's turn from each of `rows` to the next."""
    steps = (rates[:-1] + rates[1:]) / 2 * np.diff(times)[:, None]
    turns = Rotation.identity(len(rows) - 1)
    for offset in range(BLOCK):
        turns = turns * Rotation.from_rotvec(steps[rows[:-1] + offset])
    return turns
