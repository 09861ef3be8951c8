"""The one Kalman update that every measurement goes through."""

from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter.state import SIZE, State

# The innovation gate, in standard deviations.
GATE = 4.0


class Observation(NamedTuple):
    residual: Array
    """What was measured, less what the state predicts."""
    jacobian: Array
    """H, with a row for each residual."""
    noise: Array
    """The diagonal of R."""
    landmarks: tuple[int | None, ...] = ()
    """For each row, the state that is taken to have moved if that row is an outlier. Without one, R grows."""


def innovation_covariance(state: State, observation: Observation) -> Array:
    jacobian = observation.jacobian
    return np.asarray(jacobian.dot(state.covariance).dot(jacobian.T) + np.diag(observation.noise))


def squared_distance(residual: Array, covariance: Array) -> float:
    """Mahalanobis's."""
    return float(residual.dot(np.linalg.solve(covariance, residual)))


def update(state: State, observation: Observation, considered: slice | None = None) -> Array:
    """Correct the state, and return the correction. The `considered` block is left as it is (Schmidt, 1966).

    An outlier's variance is inflated until it lies on the gate, so its pull falls as its size grows.
    """
    residual, jacobian, noise, landmarks = observation
    projected = jacobian.dot(state.covariance)
    covariance = projected.dot(jacobian.T)
    variances = covariance.ravel()[:: len(residual) + 1]
    variances += noise
    for row, (value, variance) in enumerate(zip(residual.tolist(), variances.tolist(), strict=True)):
        excess = (value / GATE) ** 2 - variance
        if excess > 0.0:
            variances[row] += excess
            if landmarks and (landmark := landmarks[row]) is not None:
                state.variances[landmark] += excess
                projected[row, landmark] += excess * jacobian[row, landmark]
    gain_transposed = np.linalg.inv(covariance).dot(projected)
    correction, reduction = residual.dot(gain_transposed), projected.T.dot(gain_transposed)
    if considered:
        correction[considered] = reduction[considered, considered] = 0.0
    state.covariance -= reduction
    state.inject(correction)
    return np.asarray(correction)


def selecting(*blocks: slice | int) -> Array:
    """The Jacobian of a measurement of these blocks themselves."""
    return np.vstack([np.eye(SIZE)[block] for block in blocks])
