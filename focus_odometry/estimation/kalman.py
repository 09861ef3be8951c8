"""The Kalman update, and a bank of linear filters that are weighed by their likelihoods."""

import numpy as np

from focus_odometry.arrays import Array


def update(projected: Array, inverse: Array, residual: Array) -> tuple[Array, Array]:
    """The correction, and what the covariance P loses, from H P and the inverse of H P H' + R.

    Leading axes hold further filters.
    """
    gain_transposed = inverse @ projected
    return (residual[..., None, :] @ gain_transposed)[..., 0, :], projected.swapaxes(-1, -2) @ gain_transposed


def symmetric(covariance: Array) -> Array:
    return np.asarray(0.5 * (covariance + covariance.swapaxes(-1, -2)))


def normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(weights / weights.sum())


def merged(weights: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """The mean and the covariance of each mixture: a row of `weights` over the rows of `means`."""
    mean = weights @ means
    spread = means[..., None, :, :] - mean[..., None, :]
    within = weights @ covariances.reshape(*means.shape[:-1], -1)
    between = (spread * weights[..., None]).swapaxes(-1, -2) @ spread
    return mean, within.reshape(between.shape) + between


class Bank:
    """One filter for each kind and regime. A kind lasts, and regimes follow each other as a Markov chain.

    Within a kind, this is the interacting multiple model filter of Blom and Bar-Shalom (1988).
    """

    def __init__(self, mean: Array, covariances: Array, weights: Array, switches: Array) -> None:
        """`covariances` and `weights` are kinds x regimes. A row of `switches` has the chances of each next regime."""
        self._means = np.zeros((*weights.shape, 1)) + mean
        self._covariances = np.broadcast_to(covariances, (*self._means.shape, mean.shape[-1]))
        self._log_weights = np.log(weights + 1e-30)
        self._switches = (switches / switches.sum(axis=1, keepdims=True)).T + 1e-30

    def predict(self, transition: Array, shift: Array, noise: Array) -> None:
        likeliest = self._log_weights.max(axis=1, keepdims=True)
        arrivals = self._switches * np.exp(self._log_weights - likeliest)[:, None]
        totals = arrivals.sum(axis=2)
        means, covariances = merged(arrivals / totals[..., None], self._means, self._covariances)
        self._log_weights = np.log(totals) + (likeliest - likeliest.max())
        self._means = (transition @ means[..., None])[..., 0] + shift
        self._covariances = transition @ covariances @ transition.swapaxes(-1, -2) + noise

    def observe(self, jacobian: Array, values: Array, noise: Array) -> None:
        residuals = values - self._means @ jacobian.T
        projected = jacobian @ self._covariances
        inverses = np.linalg.inv(projected @ jacobian.T + noise)
        distances = np.einsum("...i,...ij,...j", residuals, inverses, residuals)
        self._log_weights += 0.5 * (np.log(np.linalg.det(inverses)) - distances)
        corrections, reductions = update(projected, inverses, residuals)
        self._means += corrections
        self._covariances = symmetric(self._covariances - reductions)

    def estimate(self) -> tuple[Array, Array, Array]:
        """The mean and the covariance over all filters, and each regime's probability."""
        weights, size = normalised(self._log_weights), self._means.shape[-1]
        mean, covariance = merged(weights.reshape(1, -1), self._means.reshape(-1, size), self._covariances)
        return mean[0], covariance[0], weights.sum(axis=0)

    def likeliest(self) -> tuple[Array, Array]:
        """The mean under the likeliest kind, and the RMS errors of that.

        In those, a kind counts by the root of its probability: the kinds' own priors are not known well.
        """
        weights = normalised(self._log_weights)
        kinds = weights.sum(axis=1)
        mean = weights[best := kinds.argmax()].dot(self._means[best]) / kinds[best]
        doubts = (weights / np.sqrt(kinds + 1e-300)[:, None]).ravel()
        squares = self._covariances.diagonal(axis1=-2, axis2=-1) + (self._means - mean) ** 2
        return mean, np.sqrt(doubts.dot(squares.reshape(len(doubts), -1)) / doubts.sum())
