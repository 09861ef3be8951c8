"""The first filter: the IMU's velocity and tilt, from the soles as the network weighs them.

Its world has the heading that the gyro sums. See docs/derivations.md.
"""

import math
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.motion import GRAVITY_POSITION_STEP, GRAVITY_VELOCITY_STEP, ImuStep
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kalman import symmetric, update
from focus_odometry.estimation.rotations import from_rotation_vector, skew

POSITION, VELOCITY, SOLES, TILT = slice(0, 3), slice(3, 6), slice(6, 12), slice(12, 14)
GYRO_BIAS, ACCELEROMETER_BIAS = slice(14, 16), slice(16, 19)
SIZE = 19
BIASES = slice(GYRO_BIAS.start, SIZE)
HEIGHT = POSITION.start + 2
MOTION = slice(POSITION.start, VELOCITY.stop)


@dataclass(frozen=True)
class LegsSettings:
    """Standard deviations in SI units. Those of a random walk are after one second."""

    kinematics: float = 3e-4
    """Of a sole's position, by the encoders."""
    first_velocity: float = 1.0
    first_gyro_bias: float = 0.03
    """About the robot's forward and left axes. The bias about its up axis is the heading filter's."""
    first_accelerometer_bias: float = 0.07
    gyro_bias_walk: float = 3e-5
    accelerometer_bias_walk: float = 6e-4
    misled_velocity: float = 0.3
    misled_tilt: float = 0.03
    misled_gyro_bias: float = 0.003
    misled_accelerometer_bias: float = 0.2
    """The network needs half a second to see that the feet bear nothing. Swinging feet teach these errors meanwhile."""
    correction_time: float = 1.0
    """How far back a correction still moves the position: to a flight's start, but not over a turn's tilt."""


class Legs:
    def __init__(
        self, upright_axes: Array, gyro_bias: Array, accelerometer_bias: Array, settings: LegsSettings
    ) -> None:
        """Call `start` next."""
        self._settings, self._upright_axes = settings, upright_axes
        self._level_axes = upright_axes[:, :2] * -FRAME_PERIOD
        self._values, self._covariance = np.zeros(SIZE), np.zeros((SIZE, SIZE))
        self._values[GYRO_BIAS], self._values[ACCELEROMETER_BIAS] = gyro_bias.dot(upright_axes)[:2], accelerometer_bias
        self._reset(GYRO_BIAS, settings.first_gyro_bias)
        self._reset(ACCELEROMETER_BIAS, settings.first_accelerometer_bias)
        self.rotation = np.eye(3)
        """From the IMU's axes to the world's."""
        self.position, self.velocity = self._values[POSITION], self._values[VELOCITY]
        self.accelerometer_bias = self._values[ACCELEROMETER_BIAS]
        self._soles = self._values[SOLES].reshape(2, 3)
        self.take_gyro_bias(gyro_bias.dot(upright_axes[:, 2]))
        self.misfits = 0.0, 0.0
        """How far each sole's kinematics were from what was expected, in m/s."""
        self.surprise = 0.0
        """The squared Mahalanobis distance of the same residuals."""

        self._transition = np.eye(SIZE)
        self._transition[POSITION, VELOCITY] = FRAME_PERIOD * np.eye(3)
        # The position's error fades into that of the origin, from which the soles count too.
        self._fading, self._faded = FRAME_PERIOD / settings.correction_time, [0.0] * 3
        self._transition[POSITION, POSITION] -= self._fading * np.eye(3)
        self._transition[SOLES, POSITION] -= self._fading * np.tile(np.eye(3), (2, 1))
        self._walks = np.zeros(SIZE)
        self._walks[GYRO_BIAS] = settings.gyro_bias_walk**2 * FRAME_PERIOD
        self._walks[ACCELEROMETER_BIAS] = settings.accelerometer_bias_walk**2 * FRAME_PERIOD
        # It observes each sole from the IMU, and then the velocity.
        self._jacobian, self._residual = np.zeros((9, SIZE)), np.zeros(9)
        self._jacobian[:6, SOLES], self._jacobian[:6, POSITION] = np.eye(6), -np.tile(np.eye(3), (2, 1))
        self._jacobian[6:, VELOCITY] = np.eye(3)
        self._noise = np.eye(9) * settings.kinematics**2

    def start(self, position: Array, rotation: Array, tilt_deviation: float, foot_positions: Array) -> None:
        """At first, and after a long gap. The biases stay."""
        self.rotation, self.position[:], self.velocity[:] = rotation, position, 0.0
        self._soles[:] = position + foot_positions.dot(rotation.T)
        self._reset(VELOCITY, self._settings.first_velocity)
        self._reset(SOLES, 1.0)
        self._reset(TILT, tilt_deviation)
        self._read_variances()

    def take_gyro_bias(self, up_bias: float) -> None:
        """Call it before each frame, with the bias about the robot's up axis."""
        self.up_gyro_bias = up_bias
        self.gyro_bias: Array = self._upright_axes.dot((*self._values[GYRO_BIAS].tolist(), up_bias))
        """In the IMU's axes."""
        x, y, z = self.gyro_bias.tolist()
        self._less_bias = from_rotation_vector(-FRAME_PERIOD * x, -FRAME_PERIOD * y, -FRAME_PERIOD * z)

    def imu_step(self, frame: Frame, rotation: Array) -> ImuStep:
        """`rotation` is the IMU's at the frame's start."""
        sums = _LESS_BIAS.dot((frame.velocity_delta, frame.position_delta, self.accelerometer_bias))
        velocity_step, position_step = sums.dot(rotation.T) + _GRAVITY_STEPS
        return ImuStep(rotation.dot(frame.rotation_delta).dot(self._less_bias), velocity_step, position_step)

    def predict(
        self, imu: ImuStep, imu_noises: tuple[float, float], sole_steps: Array, sole_noises: list[float]
    ) -> None:
        """The noises are over this frame: of the velocity and the tilt, and of each sole, level and vertical."""
        self.rotation = imu.rotation
        self.position += self.velocity * FRAME_PERIOD + imu.position_step
        self.velocity += imu.velocity_step
        self._soles += sole_steps

        transition, walks = self._transition, self._walks
        transition[MOTION, TILT] = _BY_TILT.dot(imu.velocity_step - GRAVITY_VELOCITY_STEP).reshape(6, 2)
        transition[MOTION, ACCELEROMETER_BIAS] = _BY_BIAS.dot(imu.rotation)
        transition[TILT, GYRO_BIAS] = imu.rotation[:2].dot(self._level_axes)
        (speed, turn), (a, b, c, d) = imu_noises, sole_noises
        deviations = speed, speed, speed, a, a, b, c, c, d, turn, turn
        walks[VELOCITY.start : TILT.stop] = [deviation * deviation for deviation in deviations]
        self._covariance = transition.dot(self._covariance).dot(transition.T)
        self._covariance.ravel()[:: SIZE + 1] += walks

    def distrust(self, chance: float) -> None:
        """With this chance, the soles that have lately corrected the filter bore nothing."""
        diagonal, settings = self._covariance.ravel()[:: SIZE + 1], self._settings
        diagonal[VELOCITY] += chance * settings.misled_velocity**2
        diagonal[TILT] += chance * settings.misled_tilt**2
        diagonal[GYRO_BIAS] += chance * settings.misled_gyro_bias**2
        diagonal[ACCELEROMETER_BIAS] += chance * settings.misled_accelerometer_bias**2

    def observe(self, foot_offsets: Array, speed_bound: float, fallen: float = 0.0) -> None:
        """The kinematics, and that the velocity is zero to within a bound, which holds it where no sole can."""
        self._jacobian[:6, TILT] = foot_offsets.dot(_AGAINST_TILT).reshape(6, 2)
        self._noise[6, 6] = self._noise[7, 7] = self._noise[8, 8] = speed_bound * speed_bound
        self._residual[:6], self._residual[6:] = (foot_offsets + self.position - self._soles).ravel(), -self.velocity
        residuals = self._residual.tolist()
        self.misfits = math.hypot(*residuals[:3]) / FRAME_PERIOD, math.hypot(*residuals[3:6]) / FRAME_PERIOD
        projected = self._jacobian.dot(self._covariance)
        inverse = np.linalg.inv(projected.dot(self._jacobian.T) + self._noise)
        correction, reduction = update(projected, inverse, self._residual)
        # Lying, the biases about and along the vertical cannot be observed, and an EKF would still chase them.
        # So they get only part of their update, as in a Schmidt filter.
        if fallen > 0.01:
            correction[BIASES] *= 1.0 - fallen
            reduction[BIASES, BIASES] *= 1.0 - fallen**2
        self._covariance = symmetric(self._covariance - reduction)
        self._values += correction
        self.surprise = float(self._residual.dot(inverse).dot(self._residual))
        roll, pitch = correction[TILT].tolist()
        self.rotation = from_rotation_vector(roll, pitch, 0.0).dot(self.rotation)
        self._read_variances()

    def _read_variances(self) -> None:
        self.variances: list[float] = self._covariance.diagonal().tolist()
        """Those of the position are since the start."""
        for axis, variance in enumerate(self.variances[POSITION]):
            self._faded[axis] += 2.0 * self._fading * variance
            self.variances[axis] += self._faded[axis]

    def _reset(self, block: slice, deviation: float) -> None:
        self._covariance[block] = self._covariance[:, block] = 0.0
        self._covariance[block, block] = deviation**2 * np.eye(block.stop - block.start)


_LESS_BIAS = np.array([[1.0, 0.0, -FRAME_PERIOD], [0.0, 1.0, -0.5 * FRAME_PERIOD**2]])
_GRAVITY_STEPS = np.array((GRAVITY_VELOCITY_STEP, GRAVITY_POSITION_STEP))
# How an error of the velocity gained in a frame reaches the position and the velocity.
_REACH = np.kron([[0.5 * FRAME_PERIOD], [1.0]], np.eye(3))
_BY_BIAS = -FRAME_PERIOD * _REACH
# From a vector to the first two columns of its cross-product matrix.
_AGAINST_TILT = np.array([skew(axis)[:, :2].ravel() for axis in np.eye(3)])
# From the velocity gained to how a tilt changes the position and the velocity.
_BY_TILT = -np.kron([[0.5 * FRAME_PERIOD], [1.0]], _AGAINST_TILT.T)
