"""GTSAM's contact-aided invariant EKF, fed the same frames and kinematics as the other methods."""

import gtsam
import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.base_motion import starting_pose
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY
from focus_odometry.estimation.paper.inputs import PaperInputs
from focus_odometry.lab.benchmark.settings import GtsamNoise

# GTSAM forgets a new foothold's tie to the body, so a tight prior would pull the body back. In metres.
NEW_FOOTHOLD_DEVIATION = 30.0
# Attitude, position, velocity and both footholds, in radians, metres and m/s.
STARTING_DEVIATIONS = np.repeat((0.02, 1e-3, 1.0, NEW_FOOTHOLD_DEVIATION, NEW_FOOTHOLD_DEVIATION), 3)


class GtsamPeer:
    """It estimates no biases and observes no orientation. So that a gyro's bias costs it no more than it costs
    the other baselines, its turn over each frame comes from the IMU's reported orientation, where there is one.
    """

    def __init__(self, first: PaperInputs, noise: GtsamNoise) -> None:
        imu = gtsam.PreintegrationParams.MakeSharedU(GRAVITY)
        imu.setGyroscopeCovariance(np.eye(3) * noise.gyro**2)
        imu.setAccelerometerCovariance(np.eye(3) * noise.accelerometer**2)
        imu.setIntegrationCovariance(np.eye(3) * 1e-8)
        parameters = gtsam.LeggedEstimatorParams()
        parameters.preintegrationParams = imu
        parameters.body_P_imu = gtsam.Pose3()
        parameters.useFullContactInitialization = False
        parameters.footholdInitSigma = NEW_FOOTHOLD_DEVIATION
        parameters.footholdProcessSigma = noise.foot_drift
        parameters.contactCovariance = np.eye(3) * noise.foot_position**2
        position, rotation = starting_pose(first.rotation, first.poses)
        start = gtsam.NavState(gtsam.Rot3(rotation), position, np.zeros(3))
        covariance = np.diag(STARTING_DEVIATIONS**2)
        self._filter = gtsam.LeggedInvariantEKF(start, np.zeros((3, 2)), covariance, parameters, ["left", "right"])
        self._feet = [gtsam.ContactMeasurement(), gtsam.ContactMeasurement()]
        self._feet[0].foot, self._feet[1].foot = 0, 1
        self._before: PaperInputs | None = None

    def step(self, inputs: PaperInputs, contacts: Array) -> tuple[Array, Array]:
        """The IMU's position and rotation."""
        frame, before = inputs.frame, self._before
        if before is not None:
            reported = frame.orientation is not None and before.frame.orientation is not None
            turn = gtsam.Rot3.Logmap(
                gtsam.Rot3(before.rotation.T.dot(inputs.rotation) if reported else frame.rotation_delta)
            )
            # The constant reading that GTSAM integrates to the same velocity as all of the frame's samples.
            force = gtsam.Rot3.LogmapDerivative(-turn).dot(frame.velocity_delta)
            self._filter.predict(turn / FRAME_PERIOD, force / FRAME_PERIOD, FRAME_PERIOD)
        self._before = inputs
        planted = []
        for foot, position, contact in zip(self._feet, inputs.poses.foot_positions, contacts, strict=True):
            if contact:
                foot.bodyPoint = position
                planted.append(foot)
        self._filter.processContacts(planted)
        state = self._filter.estimate()
        return state.x(0), state.rotation().matrix()
