"""From a frame and its joints to the soles' motion and the network's inputs, in use and in training alike."""

from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus import features
from focus_odometry.estimation.focus.features import Features, Vector, both_feet, level_axes
from focus_odometry.estimation.focus.late_joints import Paired
from focus_odometry.estimation.focus.motion import ImuStep, Motion, frame_motion
from focus_odometry.estimation.frame import GRAVITY, Frame
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.joint_give import Load
from focus_odometry.estimation.kinematics.robot import Poses, Robot

LAYOUT = "task-space/2"
NOMINAL_COMPLIANCE = 0.2
"""Radians, under a torque of the robot's weight times its leg's length."""
STEP_SCALE = 2e-4
# How far the efforts would bend each sole from where its encoders put it, were every joint of that compliance.
LOAD_VECTORS: tuple[Vector, ...] = tuple(
    vector
    for name, scale in (("bend", 5e-3), ("bend_step", STEP_SCALE), ("bend_step_change", STEP_SCALE))
    for pair in zip(both_feet(name, (scale,) * 3), both_feet(f"{name}_turn", (scale,) * 3, True), strict=True)
    for vector in pair
)
# After the `features`, which are all that a model of their own layout reads. Two flags end the inputs.
LOADS = slice(features.FEATURE_COUNT, features.FEATURE_COUNT + 3 * len(LOAD_VECTORS))
HAS_EFFORTS = LOADS.stop
HAS_POINT_FEET = HAS_EFFORTS + 1
INPUT_COUNT = HAS_POINT_FEET + 1

# From the bends of the last three frames, oldest first, to the scaled rows of `LOAD_VECTORS`.
_DIFFERENCES = np.array([[0, 0, 1], [0, -1, 1], [1, -2, 1]]) / [[vector.scale[0]] for vector in LOAD_VECTORS[::4]]
_DIFFERENCES_BY_SLOT = [np.kron(np.roll(_DIFFERENCES, slot + 1, axis=1), np.eye(4)) for slot in range(3)]


class Seen(NamedTuple):
    link_angles: Array
    poses: Poses
    motion: Motion
    level: Array
    """From the axes of the inputs, which are level and turn with the robot, to the world's."""
    forward: complex
    """The first of those axes, as x + iy."""
    inputs: Array


class NetworkInputs:
    def __init__(self, robot: Robot, legs: CalibratedLegs, first: Frame) -> None:
        self._robot, self._legs, self._features = robot, legs, Features()
        self._left_axis = robot.upright_axes[:, 1].copy()
        self._compliance = NOMINAL_COMPLIANCE / (robot.mass * GRAVITY * robot.leg_length) if robot.mass else 0.0
        load = None if first.mean_efforts is None else Load(first.mean_efforts, first.joint_velocities)
        self.poses = legs.poses(legs.link_angles(first.joint_positions, load))
        self._bends, self._loaded_frames = np.zeros((12, 3)), 0
        self._inputs = np.zeros(INPUT_COUNT, np.float32)
        self._inputs[HAS_POINT_FEET] = robot.has_point_feet
        self._loads = self._inputs[LOADS].reshape(-1, 3)

    def step(self, due: Paired, rotation_before: Array, imu: ImuStep, effort_sign: float = 1.0) -> Seen:
        before, angles = self.poses, self._legs.link_angles(due.joint_positions, due.load)
        level = level_axes(imu.rotation.dot(self._left_axis))
        if due.mean_efforts is None or not self._compliance:
            self.poses, self._loaded_frames = self._legs.poses(angles), 0
            self._loads[:] = self._inputs[HAS_EFFORTS] = 0.0
        else:
            self.poses, bends = self._legs.poses_and_twists(angles, due.mean_efforts * (effort_sign * self._compliance))
            self._load(bends.dot(imu.rotation.T), level)
        motion = frame_motion(rotation_before, *imu, before, self.poses)
        if self._robot.has_point_feet:
            # A shank's attitude says nothing of the ground, and differs from robot to robot.
            motion.foot_rotations[:], motion.foot_rotation_steps[:] = level, 0.0
            motion.foot_turns = [(0.0, 0.0, 0.0)] * 2
        self._inputs[: LOADS.start] = self._features.step(due.frame, motion, due.longest_joint_gap, level)
        return Seen(angles, self.poses, motion, level, complex(level.item(0), level.item(3)), self._inputs.copy())

    def _load(self, bends: Array, level: Array) -> None:
        if not self._loaded_frames:
            self._bends[:], self._inputs[HAS_EFFORTS] = np.tile(bends, (3, 1)), 1.0
        slot = self._loaded_frames % 3
        self._loaded_frames += 1
        self._bends[4 * slot : 4 * slot + 4] = bends
        self._loads[:] = np.arcsinh(_DIFFERENCES_BY_SLOT[slot].dot(self._bends).dot(level))
