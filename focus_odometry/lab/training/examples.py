"""From recordings to arrays with one row a frame: what the networks see, and what they are judged on."""

import json
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, RotationSpline

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.paper.inputs import PaperInputMaker
from focus_odometry.estimation.paper.joint_features import JointFeatures
from focus_odometry.recordings.episodes.episode import Episode, Truth

Example = dict[str, Array]

# A foot is in contact when it bears this share of the robot's weight.
CONTACT_SHARE = 0.03


class TruePath:
    """The base frame's true motion at the frames' stamps."""

    def __init__(self, truth: Truth, frames: list[Frame]) -> None:
        self._truth_times = (truth.stamps_ns - truth.stamps_ns[0]) * 1e-9
        self._times = (np.array([frame.stamp_ns for frame in frames]) - truth.stamps_ns[0]) * 1e-9
        path = CubicHermiteSpline(self._truth_times, truth.positions, truth.linear_velocities_world)
        self._positions = path(self._times)
        self._rotations = RotationSpline(self._truth_times, Rotation.from_quat(truth.orientations_xyzw))(
            self._times
        ).as_matrix()

    def of_imu(self, poses: list[Poses]) -> tuple[Array, Array]:
        return imu_path(self._positions, self._rotations, poses)

    def sample(self, values: Array) -> Array:
        return np.column_stack([np.interp(self._times, self._truth_times, column) for column in values.T])

    def turned(self, vectors_base: Array) -> Array:
        return np.asarray(np.einsum("nij,nj->ni", self._rotations, vectors_base))


def sensed_truth(episode: Episode) -> Truth:
    """The truth as late as the IMU tells of it: no network can know that delay."""
    delay_ns = round(1e9 * json.loads(episode.labels.get("imu_delay", "0")))
    return replace(episode.truth, stamps_ns=episode.truth.stamps_ns + delay_ns)


def imu_path(base_positions: Array, base_rotations: Array, poses: list[Poses]) -> tuple[Array, Array]:
    """The IMU's positions and rotations, from the base's."""
    rotations = base_rotations @ np.array([pose.base_rotation.T for pose in poses])
    levers = np.einsum("nij,nj->ni", rotations, np.array([pose.base_position for pose in poses]))
    return base_positions - levers, rotations


def paper_example(robot: Robot, frames: list[Frame], truth: Truth) -> Example:
    """For a robot whose IMU is fixed to its base."""
    path, features, maker = TruePath(truth, frames), JointFeatures(robot), PaperInputMaker(robot)
    seen = [maker.step(frame) for frame in frames]
    _, rotations = path.of_imu([inputs.poses for inputs in seen])
    base_to_imu = -seen[0].poses.base_position @ seen[0].poses.base_rotation
    from_turning = path.turned(np.cross(path.sample(truth.angular_velocities_base), base_to_imu))
    # Both in the IMU's axes, so that the error of the estimated attitude is not blamed on a foot.
    example = {
        "inputs": np.array([features.step(frame) for frame in frames]),
        "fk_velocities": np.array([inputs.kinematic_velocities @ inputs.rotation for inputs in seen]),
        "velocity": np.einsum("ni,nij->nj", path.sample(truth.linear_velocities_world) + from_turning, rotations),
        "contacts": path.sample(truth.contact_forces) > CONTACT_SHARE * robot.mass * GRAVITY,
    }
    return {name: rows.astype(np.float32) for name, rows in example.items()}
