"""The paper's filter as an estimator, with any source of foot weights."""

from typing import Protocol

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.base_motion import BaseMotion
from focus_odometry.estimation.estimate import LONGEST_FLIGHT_FRAMES, USELESS_WEIGHT, Estimate, ImuState, Support
from focus_odometry.estimation.frame import JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.paper.covariance import UnmodelledErrors
from focus_odometry.estimation.paper.filter import NominalNoise, PaperFilter
from focus_odometry.estimation.paper.inputs import PaperInputMaker


class Reliability(Protocol):
    def weights(self, frame: Frame, rotation: Array) -> Array:
        """How far to trust the left and the right foot, from 0 to 1. `rotation` is the IMU's, to a z-up world."""


class PaperEstimator:
    def __init__(self, robot: Robot, reliability: Reliability, noise: NominalNoise) -> None:
        self._reliability = reliability
        self._inputs = PaperInputMaker(robot)
        self._filter = PaperFilter(noise)
        self._unmodelled = UnmodelledErrors()
        self._base = BaseMotion(robot)
        self._unsupported_frames = 0

    def work_ahead(self) -> bool:
        return False

    def step(self, frame: Frame) -> Estimate:
        inputs = self._inputs.step(frame)
        rotation = inputs.rotation
        weights = self._reliability.weights(frame, rotation)
        if frame.longest_joint_gap > JOINT_GAP:
            weights = np.zeros(2)
        self._filter.step(inputs, weights[:, None])

        velocity = self._filter.velocity[:, 0]
        pose_covariance, twist_covariance = self._unmodelled.step(frame, velocity, weights)
        pose_covariance = pose_covariance + np.diag((*self._filter.position_variance[:, 0], 0.0, 0.0, 0.0))
        twist_covariance[:3, :3] += rotation.T.dot(self._filter.velocity_variance * rotation)
        state = ImuState(self._filter.position[:, 0], rotation, velocity, frame.angular_velocity)
        soles = inputs.poses.foot_positions.dot(rotation.T) + state.position
        estimate = self._base.estimate(
            frame, inputs.poses, state, lambda: (pose_covariance, twist_covariance), weights, soles
        )
        estimate.foot_contacts = weights.tolist()
        self._unsupported_frames = self._unsupported_frames + 1 if weights.max() < USELESS_WEIGHT else 0
        if self._unsupported_frames:
            estimate.support = Support.CARRIED if self._unsupported_frames > LONGEST_FLIGHT_FRAMES else Support.FLIGHT
        return estimate
