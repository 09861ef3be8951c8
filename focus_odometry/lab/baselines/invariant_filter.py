"""A contact-aided invariant EKF (Hartley et al., IJRR 2020), for Pronto's leg odometry and CoCo's.

The state is the IMU's position, attitude and velocity, the accelerometer's bias, and the vectors from the IMU to any
number of contact points. The errors of the velocity and the points are taken after undoing the attitude's, as in
`focus`. Arrays start with an axis of variants, so that tuning runs many settings together.
"""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.motion import GRAVITY_POSITION_STEP, GRAVITY_VELOCITY_STEP, imu_noise
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.paper.inputs import PaperInputs
from focus_odometry.estimation.rotations import SKEWS, skew

POSITION, ATTITUDE, VELOCITY, BIAS, POINTS = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12), slice(12, None)
# The accelerometer's bias in m/s^2: at the start, and its random walk after one second.
STARTING_BIAS, BIAS_WALK = 0.1, 1e-3
# In metres, radians, m/s and m/s^2. The first heading is exact by definition.
STARTING_DEVIATIONS = (0.0, 0.0, 0.0, 0.02, 0.02, 0.0, 1.0, 1.0, 1.0, *[STARTING_BIAS] * 3)
STARTING_POINT_DEVIATION = 0.01
_IDENTITY = np.eye(3)


class InvariantFilter:
    """It has no state for the gyro's bias. Where the IMU reports an orientation, each frame's turn is taken from
    that and the heading is left alone, so that the bias costs it no more than it costs the other baselines.
    """

    def __init__(self, first: PaperInputs, points: Array, gyro: Array, imu_gain: Array) -> None:
        """`points` are in the IMU's axes. For each variant, `gyro` is the attitude's random walk after one second, in
        radians, and `imu_gain` is a factor on the accelerometer's measured noise.
        """
        count, size = len(gyro), POINTS.start + points.size
        self.rotation = np.tile(first.rotation, (count, 1, 1))
        self.step = np.zeros((count, 3))
        """The displacement that the last prediction made."""
        self._values = np.zeros((count, size))
        self._values[:, POSITION] = first.starting_position()
        self._values[:, POINTS] = points.dot(first.rotation.T).ravel()
        deviations = [*STARTING_DEVIATIONS, *[STARTING_POINT_DEVIATION] * points.size]
        self._covariance = np.tile(np.diag(np.square(deviations)), (count, 1, 1))
        self._before = first
        self._rotation_noise, self._imu_gain = gyro[:, None, None] * np.sqrt(FRAME_PERIOD), imu_gain[:, None, None]
        # Among the state's 3-vectors, those that turn with the attitude.
        self._turned = np.r_[VELOCITY.start // 3, POINTS.start // 3 : size // 3]

        # How a displacement reaches the state, and how a change of velocity within the frame does.
        moves = np.kron(np.c_[[1.0, 0.0, 0.0, 0.0, *[-1.0] * len(points)]], _IDENTITY)
        self._accelerates = 0.5 * FRAME_PERIOD * moves + np.eye(size)[:, VELOCITY]
        transition = np.eye(size)
        transition[:, VELOCITY] += FRAME_PERIOD * moves
        transition[:, ATTITUDE] += self._accelerates @ skew(GRAVITY_VELOCITY_STEP)
        self._tilt_to_position = transition[POSITION, ATTITUDE].copy()
        self._transition = np.tile(transition, (count, 1, 1))
        self._bias_reach = np.eye(size)[:, BIAS]
        self._noise_reach = np.zeros((count, size, 9))
        self._noise_reach[..., 6:] = BIAS_WALK * np.sqrt(FRAME_PERIOD) * self._bias_reach

    @property
    def position(self) -> Array:
        return self._values[:, POSITION].copy()

    def predict(self, inputs: PaperInputs, point_covariance: Array | float = 0.0) -> None:
        """`point_covariance` is of the points' motion over the ground in this frame."""
        frame, before, self._before = inputs.frame, self._before, inputs
        reported = frame.orientation is not None and before.frame.orientation is not None
        rotation, values, count = self.rotation, self._values, len(self.rotation)
        bias_step = FRAME_PERIOD * (rotation @ values[:, BIAS, None])[..., 0]
        self.step = (
            FRAME_PERIOD * (values[:, VELOCITY] - 0.5 * bias_step)
            + rotation.dot(frame.position_delta)
            + GRAVITY_POSITION_STEP
        )
        values[:, POSITION] += self.step
        values[:, VELOCITY] += rotation.dot(frame.velocity_delta) - bias_step + GRAVITY_VELOCITY_STEP
        vectors = values.reshape(count, -1, 3)
        vectors[:, POINTS.start // 3 :] -= self.step[:, None]
        self.rotation = rotation @ (before.rotation.T.dot(inputs.rotation) if reported else frame.rotation_delta)

        transition, reach = self._transition, self._noise_reach
        transition[..., BIAS] = self._bias_reach - FRAME_PERIOD * (self._accelerates @ rotation)
        transition[:, POSITION, ATTITUDE] = self._tilt_to_position - self.step.dot(SKEWS).reshape(count, 3, 3)
        reach[..., :3] = vectors.dot(SKEWS).reshape(count, -1, 3)
        reach[:, POSITION, :3] = reach[:, BIAS, :3] = 0.0
        reach[:, ATTITUDE, :3] = _IDENTITY
        reach[..., :3] *= self._rotation_noise * (1.0, 1.0, not reported)
        reach[..., 3:6] = self._imu_gain * imu_noise(frame)[0] * self._accelerates
        covariance = transition @ self._covariance @ transition.swapaxes(1, 2) + reach @ reach.swapaxes(1, 2)
        covariance[:, POINTS, POINTS] += point_covariance
        self._covariance = 0.5 * (covariance + covariance.swapaxes(1, 2))

    def observe_points(self, points: Array, variance: Array) -> None:
        """`points` are in the IMU's axes."""
        measured = (points @ self.rotation.swapaxes(1, 2)).reshape(len(variance), -1)
        self._update(POINTS, measured - self._values[:, POINTS], variance)

    def observe_step(self, step: Array, velocity_variance: Array) -> None:
        """The IMU's displacement over the frame, as a measurement of its velocity."""
        self._update(VELOCITY, (step - self.step) / FRAME_PERIOD, velocity_variance)

    def _update(self, block: slice, residual: Array, variance: Array) -> None:
        projected = self._covariance[:, block]
        innovation = projected[..., block] + variance[:, None, None] * np.eye(residual.shape[1])
        gain_transposed = np.linalg.solve(innovation, projected)
        correction = (residual[:, None] @ gain_transposed)[:, 0]
        self._covariance -= projected.swapaxes(1, 2) @ gain_transposed
        # Corrections are so small that two terms of the exponential are exact to rounding.
        cross = correction[:, ATTITUDE].dot(SKEWS).reshape(-1, 3, 3)
        turn = _IDENTITY + cross + 0.5 * cross @ cross
        self.rotation = turn @ self.rotation
        vectors = self._values.reshape(len(turn), -1, 3)
        vectors[:, self._turned] = vectors[:, self._turned] @ turn.swapaxes(1, 2)
        self._values += correction


def as_variants(*settings: float | Array) -> list[Array]:
    """Settings that are each one value, or one for each variant, as arrays of one length."""
    return list(np.broadcast_arrays(*map(np.atleast_1d, settings)))
