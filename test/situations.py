"""Simulated episodes through the odometry, with the errors that the tests bound."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
from faults import stream_of
from odometry_runs import run
from scipy.spatial.transform import Rotation

from focus_odometry.evaluation.metrics.accuracy import compare, relative_error_percent
from focus_odometry.evaluation.metrics.alignment import horizontal
from focus_odometry.evaluation.metrics.association import interpolate
from focus_odometry.evaluation.metrics.path_shape import distances_along
from focus_odometry.lab.benchmark.scores import coverage_percent
from focus_odometry.lab.simulation.dataset import Order, simulate_episode
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# The requirements that the tests' bounds come from: relative errors in %, and the share of errors inside 95 % bounds.
SOUND, WORN, WITHOUT_EFFORTS, NEVER_LOST, COVERED = 0.6, 1.2, 2.0, 15.0, 0.85


@functools.cache
def simulated(suite, seconds, seed=0):
    return simulate_episode(Order(suite, "validation", seed, seconds))


class Outcome(NamedTuple):
    """Errors have a row for each estimate, with only the first poses laid on each other."""

    estimates: list
    warnings: list[str]
    status: object
    position_errors: np.ndarray
    heading_degrees: np.ndarray
    tilt_degrees: np.ndarray
    twist_errors: np.ndarray
    relative_error: float | None

    @property
    def worst(self):
        return np.hypot(*self.position_errors[:, :2].T).max()

    @property
    def calibration(self):
        return self.estimates[-1].calibration

    def deviations(self, axis):
        """The errors of x, y, z or (5) the heading, in published sigmas."""
        errors = np.radians(self.heading_degrees) if axis == 5 else self.position_errors[:, axis]
        return np.abs(errors) / np.sqrt([each.pose_covariance[axis, axis] for each in self.estimates])

    def is_covered(self):
        """The position, the height and the heading."""
        level, bounds = self.position_errors[:, :2], np.array([each.pose_covariance[:2, :2] for each in self.estimates])
        inside = coverage_percent(level, bounds) / 100, *(np.mean(self.deviations(axis) < 1.96) for axis in (2, 5))
        return min(inside) >= COVERED

    def twist_coverage(self, part):
        errors, bounds = self.twist_errors[:, part], np.array([e.twist_covariance[part, part] for e in self.estimates])
        return np.mean((errors * np.linalg.solve(bounds, errors[..., None])[..., 0]).sum(axis=1) < 7.81)


def outcome(episode, fault=lambda stream: stream, **settings):
    estimates, warnings, status = run(fault(stream_of(episode)), episode.robot, **settings)
    truth, stamps_ns = episode.truth, np.array([each.stamp_ns for each in estimates])
    nearest = np.abs(np.searchsorted(truth.stamps_ns, stamps_ns)).clip(0, len(truth.stamps_ns) - 1)
    ours = Rotation.from_quat([each.orientation_xyzw for each in estimates])
    theirs = Rotation.from_quat(truth.orientations_xyzw[nearest])
    *_, z, w = (ours * theirs.inv()).as_quat().T
    yaws = np.unwrap(2 * np.arctan2(z, w))
    path = np.array([each.position for each in estimates])
    true_path = Rotation.from_rotvec((0, 0, yaws[0])).apply(interpolate(truth.stamps_ns, truth.positions, stamps_ns))
    twists = np.array([(*each.linear_velocity_base, *each.angular_velocity_base) for each in estimates])
    true_twists = theirs.inv().apply(truth.linear_velocities_world[nearest]), truth.angular_velocities_base[nearest]
    pairs = compare(
        Trajectory.from_estimates(estimates), Trajectory(truth.stamps_ns, truth.positions, truth.orientations_xyzw)
    )
    return Outcome(
        estimates,
        warnings,
        status,
        path - path[0] - (true_path - true_path[0]),
        np.degrees(yaws - yaws[0]),
        np.degrees(np.linalg.norm(ours.inv().apply((0, 0, 1)) - theirs.inv().apply((0, 0, 1)), axis=1)),
        twists - np.hstack(true_twists),
        relative_error_percent(pairs, distances_along(horizontal(pairs.reference))),
    )


def seconds_of(stamps_ns):
    return (stamps_ns - stamps_ns[0]) * 1e-9


def with_reported_yaw(episode, error):
    """`error` gives the radians to add at each of the seconds."""
    turns = Rotation.from_rotvec(np.outer(error(seconds_of(episode.imu_stamps_ns)), (0, 0, 1)))
    reported = turns * Rotation.from_quat(episode.imu_orientations_xyzw)
    return dataclasses.replace(episode, imu_orientations_xyzw=reported.as_quat())


def tilted(episode, degrees):
    """The whole world is turned about its y axis, but for gravity: the floor rises along x."""
    turn, truth, gravity = Rotation.from_euler("y", -degrees, degrees=True), episode.truth, np.array((0, 0, 9.81))
    before = Rotation.from_quat(episode.imu_orientations_xyzw)
    after = turn * before
    truth = dataclasses.replace(
        truth,
        positions=turn.apply(truth.positions),
        orientations_xyzw=(turn * Rotation.from_quat(truth.orientations_xyzw)).as_quat(),
        linear_velocities_world=turn.apply(truth.linear_velocities_world),
    )
    forces = episode.imu_accelerations - before.inv().apply(gravity) + after.inv().apply(gravity)
    return dataclasses.replace(episode, truth=truth, imu_accelerations=forces, imu_orientations_xyzw=after.as_quat())
