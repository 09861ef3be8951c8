"""The Kalman filter of FOCUS (Feng et al., arXiv:2609.02222): 12 states and 14 observations.

The state is the IMU's position and velocity and both feet's positions. Each foot is observed three
ways: its position relative to the IMU (3), the IMU's velocity if it stands still (3), and its height (1).

Attitude is an input and every noise is diagonal, so the three axes never mix. Each axis keeps its
own 4 x 4 block of the covariance, and the observations are applied one by one, which is exact.
Arrays end in an axis of variants, so that tuning runs many settings at the price of one.
"""

from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, IMU_GAP, JOINT_GAP
from focus_odometry.estimation.paper.inputs import PaperInputs

POSITION, VELOCITY, FEET = 0, 1, (2, 3)
ALL_AXES, Z_AXIS = slice(0, 3), slice(2, 3)

# The paper's S in R = R0 (1 + (1 - w) S).
VELOCITY_SCALE = 100.0
POSITION_SCALE = 1000.0
HEIGHT_SCALE = 100.0
FOOT_DRIFT_SCALE = 100.0
# The paper's ramp: tau = min(1, 2.5 w).
BLEND_SLOPE = 2.5

# Only the ratios of the noises move the estimate, so this one is not tuned: 0.5 m/s^2 over a frame.
VELOCITY_DRIFT_VARIANCE = (0.5 * FRAME_PERIOD) ** 2
# Nor is this, which cannot change the horizontal estimate: a floor that is flat to a centimetre.
FOOT_HEIGHT_VARIANCE = 0.01**2
# The paper's S is too small to free a swinging foot, so a walk needs a large `foot_drift`. Then the position is only
# the sum of the velocities, and creeps with their bias. A foot trusted more than this for longer than a step, in
# seconds, is at rest, and drifts by this many metres a frame instead.
RESTING_WEIGHT, RESTING_TIME, RESTING_FOOT_DRIFT = 0.5, 1.5, 1e-5
# What a walking robot does unseen while the IMU is silent, in m/s^2.
UNSEEN_ACCELERATION = 3.0
# In m^2 or (m/s)^2: far more than a leg's length or a walker's speed leave open.
UNKNOWN_VARIANCE = 4.0


@dataclass(frozen=True)
class NominalNoise:
    """The standard deviations behind the paper's Q0 and R0: one value, or one for each variant."""

    position_drift: float | Array
    """In metres, each frame."""
    foot_drift: float | Array
    """In metres, each frame."""
    foot_position: float | Array
    foot_velocity: float | Array


class PaperFilter:
    def __init__(self, noise: NominalNoise, variants: int = 1, blend: bool | Array = True) -> None:
        """Without `blend` the weights only scale the covariances, as in the paper's ablation."""
        self._noise = noise
        self._least_trust = np.where(blend, 0.0, 1.0)
        self._state = np.zeros((4, 3, variants))
        self._covariance = np.zeros((4, 4, 3, variants))
        self._trusted_time = np.zeros((2, variants))
        self._started = False

    @property
    def position(self) -> Array:
        """The IMU's, 3 x variants, as are the next three."""
        return np.array(self._state[POSITION])

    @property
    def velocity(self) -> Array:
        return np.array(self._state[VELOCITY])

    @property
    def position_variance(self) -> Array:
        return np.array(self._covariance[POSITION, POSITION])

    @property
    def velocity_variance(self) -> Array:
        return np.array(self._covariance[VELOCITY, VELOCITY])

    def step(self, inputs: PaperInputs, weights: Array) -> None:
        """`weights` is 2 x variants."""
        doubt = 1.0 - weights
        # Joint angles drawn across a gap say nothing, and the feet may have gone anywhere.
        unknown = UNKNOWN_VARIANCE if inputs.frame.longest_joint_gap > JOINT_GAP else 0.0
        noise = self._noise
        self._trusted_time = (self._trusted_time + FRAME_PERIOD) * (weights > RESTING_WEIGHT)
        if self._started and not inputs.frame.skipped:
            foot_drift = np.where(self._trusted_time > RESTING_TIME, RESTING_FOOT_DRIFT, noise.foot_drift)
            self._predict(inputs, foot_drift**2 * (1.0 + doubt * FOOT_DRIFT_SCALE) + unknown)
        else:
            self._start(inputs)

        trust = np.maximum(np.minimum(1.0, BLEND_SLOPE * weights), self._least_trust)[:, None]
        imu_velocity = self._state[VELOCITY]
        velocities = imu_velocity + trust * (inputs.kinematic_velocities[..., None] - imu_velocity)
        position_variances = noise.foot_position**2 * (1.0 + doubt * POSITION_SCALE) + unknown
        velocity_variances = noise.foot_velocity**2 * (1.0 + doubt * VELOCITY_SCALE) + unknown
        height_variances = FOOT_HEIGHT_VARIANCE * (1.0 + doubt * HEIGHT_SCALE) + unknown
        for side, foot in enumerate(FEET):
            self._observe_offset(foot, inputs.foot_offsets[side, :, None], position_variances[side])
            self._observe(VELOCITY, ALL_AXES, velocities[side], velocity_variances[side])
            self._observe(foot, Z_AXIS, 0.0, height_variances[side])

    def _start(self, inputs: PaperInputs) -> None:
        """Stand on the floor at an unknown speed. After a long gap, do so where the robot was last seen."""
        state, covariance = self._state, self._covariance
        if not self._started:
            state[POSITION] = inputs.starting_position()[:, None]
        state[POSITION, 2] = -inputs.foot_offsets[:, 2].min()
        state[VELOCITY] = 0.0
        state[FEET, :] = state[POSITION] + inputs.foot_offsets[..., None]
        # The feet are placed from the body, so they share its error.
        shared = np.array((1.0, 0.0, 1.0, 1.0))
        covariance[:] = np.multiply.outer(np.outer(shared, shared), self.position_variance)
        for row in (VELOCITY, *FEET):
            covariance[row, row] += UNKNOWN_VARIANCE
        self._started = True

    def _predict(self, inputs: PaperInputs, foot_variances: Array) -> None:
        state, covariance = self._state, self._covariance
        state[POSITION] += FRAME_PERIOD * state[VELOCITY] + inputs.position_change[:, None]
        state[VELOCITY] += inputs.velocity_change[:, None]
        velocity_variance = VELOCITY_DRIFT_VARIANCE
        if inputs.frame.longest_imu_gap > IMU_GAP:
            velocity_variance += UNSEEN_ACCELERATION**2 * inputs.frame.longest_imu_gap * FRAME_PERIOD
        covariance[POSITION] += FRAME_PERIOD * covariance[VELOCITY]
        covariance[:, POSITION] += FRAME_PERIOD * covariance[:, VELOCITY]
        covariance[POSITION, POSITION] += self._noise.position_drift**2
        covariance[VELOCITY, VELOCITY] += velocity_variance
        for foot, variance in zip(FEET, foot_variances, strict=True):
            covariance[foot, foot] += variance

    def _observe(self, row: int, axes: slice, value: float | Array, variance: Array) -> None:
        cross = self._covariance[row, :, axes]
        self._correct(axes, cross, cross[row] + variance, value - self._state[row, axes])

    def _observe_offset(self, foot: int, offset: Array, variance: Array) -> None:
        cross = self._covariance[foot] - self._covariance[POSITION]
        innovation = offset - self._state[foot] + self._state[POSITION]
        self._correct(ALL_AXES, cross, cross[foot] - cross[POSITION] + variance, innovation)

    def _correct(self, axes: slice, cross: Array, innovation_variance: Array, innovation: Array) -> None:
        """Kalman's update for one scalar on each axis. `cross` is H P."""
        self._state[:, axes] += cross * (innovation / innovation_variance)
        self._covariance[:, :, axes] -= cross[:, None] * cross / innovation_variance
