"""From recordings to arrays with one row a frame: what the networks see, and what they are judged on."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation, RotationSpline

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.features import Features, foot_turns
from focus_odometry.estimation.focus.motion import Motion, advance_joints, frame_motion, imu_noise, world_steps
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY, JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.paper.inputs import PaperInputMaker
from focus_odometry.estimation.paper.joint_features import JointFeatures
from focus_odometry.recordings.episodes.episode import Truth

Example = dict[str, Array]

# In use, features are levelled by the filter, whose tilt wanders by this much (rad), over this time (s).
TILT_ERROR_RANGE, TILT_ERROR_TIME = (1e-3, 2e-2), 5.0
# The filter finds about this share of the joints' lag.
FOUND_LAG_RANGE = (0.6, 1.2)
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


def imu_path(base_positions: Array, base_rotations: Array, poses: list[Poses]) -> tuple[Array, Array]:
    """The IMU's positions and rotations, from the base's."""
    rotations = base_rotations @ np.array([pose.base_rotation.T for pose in poses])
    levers = np.einsum("nij,nj->ni", rotations, np.array([pose.base_position for pose in poses]))
    return base_positions - levers, rotations


def simulated_focus_example(
    robot: Robot, frames: list[Frame], truth: Truth, lag: float, rng: np.random.Generator
) -> Example:
    poses = advanced_poses(robot, frames, lag * rng.uniform(*FOUND_LAG_RANGE))
    positions, rotations = TruePath(truth, frames).of_imu(poses)
    keep = np.exp(-FRAME_PERIOD / TILT_ERROR_TIME)
    wander = lfilter([np.sqrt(1.0 - keep**2)], [1.0, -keep], rng.normal(size=(len(frames), 3)), axis=0)
    tilts = (wander + rng.normal(size=3)) * np.exp(rng.uniform(*np.log(TILT_ERROR_RANGE))) * (0.7, 0.7, 0.0)
    return focus_example(robot, frames, poses, positions, rotations, Rotation.from_rotvec(tilts).as_matrix())


def advanced_poses(robot: Robot, frames: list[Frame], lag: float) -> list[Poses]:
    return [
        robot.poses(advance_joints(frame.joint_positions, before.joint_positions, lag))
        for before, frame in zip([frames[0], *frames], frames, strict=False)
    ]


def focus_example(
    robot: Robot, frames: list[Frame], poses: list[Poses], positions: Array, rotations: Array, tilts: Array
) -> Example:
    """`positions` and `rotations` are the IMU's reference path. The features see it turned by `tilts`."""
    features, inputs = Features(robot), []
    motions: list[Motion] = []
    for now, frame in enumerate(frames[1:], start=1):
        deltas, both = (frame.velocity_delta, frame.position_delta), (poses[now - 1], poses[now])
        believed = tilts[now].dot(rotations[now - 1])
        seen = frame_motion(believed, believed.dot(frame.rotation_delta), *world_steps(believed, *deltas), *both)
        inputs.append(features.step(frame, seen, frame.longest_joint_gap))
        before = rotations[now - 1]
        motions.append(frame_motion(before, rotations[now], *world_steps(before, *deltas), *both))
    return judged_example(frames[1:], inputs, motions, positions)


def judged_example(frames: list[Frame], inputs: list[Array], motions: list[Motion], positions: Array) -> Example:
    """With the errors of each frame's motion. The IMU's true `positions` begin with that before the first frame."""
    steps = np.diff(positions, axis=0)
    velocity_steps = np.array([motion.velocity_step for motion in motions])
    position_steps = np.array([motion.position_step for motion in motions])
    # By the IMU, a frame's displacement exceeds the last one's by this much.
    imu_changes = FRAME_PERIOD * velocity_steps[:-1] + np.diff(position_steps, axis=0)
    example = {
        "foot_errors": steps[:, None] + np.array([motion.foot_steps for motion in motions]),
        "foot_rotation_steps": np.array([motion.foot_rotation_steps for motion in motions]),
        "foot_turns": np.array([foot_turns(motion) for motion in motions])[..., 2],
        "imu_errors": np.vstack([np.zeros(3), imu_changes - np.diff(steps, axis=0)]),
        "imu_noise": np.array([imu_noise(frame)[0] for frame in frames]),
        "joints_seen": np.array([frame.longest_joint_gap <= JOINT_GAP for frame in frames]),
    }
    return {"inputs": np.array(inputs, np.float16)} | {name: rows.astype(np.float32) for name, rows in example.items()}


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
