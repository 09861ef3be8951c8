"""Method `focus`: one frame through kinematics, features, the network and the filter."""

import math
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import LONGEST_FLIGHT_FRAMES, USELESS_WEIGHT, Estimate, ImuState
from focus_odometry.estimation.focus.ekf import FocusFilter
from focus_odometry.estimation.focus.features import Features
from focus_odometry.estimation.focus.floor import FloorAnchor
from focus_odometry.estimation.focus.late_joints import LateJoints
from focus_odometry.estimation.focus.network import FocusNetwork
from focus_odometry.estimation.focus.stillness import Stillness
from focus_odometry.estimation.focus.uncertainty import Uncertainty
from focus_odometry.estimation.framing.frame import JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.robot import Poses, Robot
from focus_odometry.estimation.output.base_motion import BaseMotion, starting_pose
from focus_odometry.estimation.rotations import levelling

# A foot whose kinematics err by this much in a frame (5 cm/s) has the weight 0.5.
HALF_TRUST_ERROR = 1e-3
UNSEEN_ERRORS = [math.inf, math.inf]
# On the IMU alone, a robot on a crane would soon seem to race away. So its soles count as nearly still, to this.
CARRIED_NOISE = 0.02
# The most that corrections may move the pose in one frame, in metres: `odom` never jumps (REP-105).
LARGEST_CORRECTION = 0.01
# The accelerometer shows gravity at the start if it is this near the lower sole's normal.
STEEPEST_START = math.radians(12.0)


class FocusEstimator:
    def __init__(self, robot: Robot, model: Path | None = None) -> None:
        self._robot = robot
        self._network = FocusNetwork(model)
        self._features = Features(robot)
        self._base = BaseMotion(robot)
        self._floor = FloorAnchor()
        self._stillness = Stillness()
        self._uncertainty = Uncertainty()
        self._filter: FocusFilter | None = None
        self._withheld = np.zeros(3)
        self._unsupported_frames = 0

    @property
    def joint_lag(self) -> float:
        """How much older than the IMU's the joint readings have been found to be, in seconds."""
        return self._filter.joint_lag if self._filter else 0.0

    def step(self, frame: Frame) -> Estimate:
        if self._filter is None or frame.skipped:
            ekf = self._start(frame)
        else:
            ekf = self._filter
            if due := self._late_joints.step(frame, ekf.joint_lag):
                self._update(ekf, *due)

        # The filter may be a frame or two behind. The IMU bridges that, so the estimate is not.
        waiting = self._late_joints.waiting
        position, rotation, velocity = ekf.coast(waiting)
        poses = self._robot.poses(frame.joint_positions) if waiting else ekf.poses
        position = position - self._withheld
        position[2] += self._floor.height_correction
        covariances = (
            self._uncertainty.pose(ekf, self._weights, self._withheld),
            self._uncertainty.twist(frame, ekf, self._least_error),
        )
        state = ImuState(position, rotation, velocity, frame.angular_velocity - ekf.gyro_bias, *covariances)
        return self._base.estimate(frame, poses, state, np.array(self._weights))

    def _update(self, ekf: FocusFilter, frame: Frame, joint_positions: Array) -> None:
        motion = ekf.predict(frame, self._robot.poses(joint_positions))
        footing = self._network.step(self._features.step(frame, motion))
        self._weigh(footing.errors[:, 0].tolist() if frame.longest_joint_gap <= JOINT_GAP else UNSEEN_ERRORS)
        if self._unsupported_frames > LONGEST_FLIGHT_FRAMES:
            np.minimum(footing.noises[:, :2], CARRIED_NOISE, out=footing.noises[:, :2])
        self._stillness.steady(footing, motion.foot_rotation_steps)
        self._withhold(ekf.correct(frame, motion, footing))
        if (foot := self._stillness.just_settled) is not None:
            ekf.pin(foot)
        self._floor.step(ekf.position.tolist(), motion, self._weights)

    def _weigh(self, errors: list[float]) -> None:
        self._least_error = min(errors)
        self._weights = [1.0 / (1.0 + (error / HALF_TRUST_ERROR) ** 2) for error in errors]
        self._unsupported_frames = self._unsupported_frames + 1 if max(self._weights) < USELESS_WEIGHT else 0

    def _start(self, frame: Frame) -> FocusFilter:
        poses = self._robot.poses(frame.joint_positions)
        up_imu, tilt_is_reported = self._guess_up(frame, poses), frame.orientation is not None
        if self._filter is None:
            self._filter = FocusFilter(*starting_pose(levelling(up_imu), poses), poses, tilt_is_reported)
        else:
            self._filter.position[:], self._filter.rotation, _ = self._filter.coast(self._late_joints.waiting)
            self._filter.resume(up_imu, poses, tilt_is_reported, frame.skipped)
            self._features = Features(self._robot)
            self._network.forget()
        self._late_joints: LateJoints = LateJoints(frame)
        self._weigh(UNSEEN_ERRORS)
        return self._filter

    def _guess_up(self, frame: Frame, poses: Poses) -> Array:
        """In mid-stride one frame of the accelerometer can point anywhere; the lower sole is nearer the truth."""
        if frame.orientation is not None:
            return np.asarray(frame.orientation[2])
        lower_foot = int(np.argmin(poses.foot_positions @ self._robot.upright_axes[:, 2]))
        normal, force = poses.foot_rotations[lower_foot, :, 2], frame.velocity_delta
        return np.asarray(force if force @ normal > math.cos(STEEPEST_START) * np.linalg.norm(force) else normal)

    def _withhold(self, correction: Array) -> None:
        """Let a large correction, as on landing after a long flight, out bit by bit."""
        owed = self._withheld + correction
        size = math.hypot(*owed.tolist())
        self._withheld = owed * (1.0 - LARGEST_CORRECTION / size if size > LARGEST_CORRECTION else 0.0)
