"""The Kalman update, and sets of linear filters that are weighed by their likelihoods."""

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


def under_priors(
    information: Array, evidence: Array, chances: Array, centres: Array, covariances: Array
) -> tuple[Array, Array, Array]:
    """Each Gaussian prior's probability, and the mean and the covariance under it.

    The data are given as their information matrix, and that times their estimate. Any matrix may be singular.
    """
    shrinking = np.eye(len(evidence)) + covariances @ information
    posteriors, pulls = np.linalg.solve(shrinking, covariances), evidence - centres @ information
    shifts = (posteriors @ pulls[..., None])[..., 0]
    fits = (centres * (evidence + pulls) + shifts * pulls).sum(axis=1) - np.linalg.slogdet(shrinking)[1]
    return normalised(np.log(chances) + 0.5 * fits), centres + shifts, posteriors


class Filters:
    """Independent linear filters of one shape, and the logarithms of their weights. Leading axes count them."""

    def __init__(self, means: Array, covariances: Array, weights: Array) -> None:
        self.means = np.zeros((*weights.shape, 1)) + means
        self.covariances = np.zeros((*weights.shape, 1, 1)) + covariances
        self.log_weights = np.log(weights + 1e-30)

    def predict(self, transition: Array, shift: Array | float, noise: Array) -> None:
        self.means = (transition @ self.means[..., None])[..., 0] + shift
        self.covariances = transition @ self.covariances @ transition.swapaxes(-1, -2) + noise

    def observe(self, jacobian: Array, values: Array, noise: Array, tempering: float = 1.0) -> None:
        """The weights are multiplied by the likelihoods, raised to the power `tempering`."""
        residuals = values - self.means @ jacobian.T
        projected = jacobian @ self.covariances
        inverses = np.linalg.inv(projected @ jacobian.T + noise)
        distances = np.einsum("...i,...ij,...j", residuals, inverses, residuals)
        self.log_weights += 0.5 * tempering * (np.log(np.linalg.det(inverses)) - distances)
        corrections, reductions = update(projected, inverses, residuals)
        self.means += corrections
        self.covariances = symmetric(self.covariances - reductions)


class Bank(Filters):
    """One filter for each kind and regime. A kind lasts, and regimes follow each other as a Markov chain.

    Within a kind, this is the interacting multiple model filter of Blom and Bar-Shalom (1988).
    """

    def __init__(self, means: Array, covariances: Array, weights: Array, switches: Array) -> None:
        """`covariances` and `weights` are kinds x regimes. A row of `switches` has the chances of each next regime."""
        super().__init__(means, covariances, weights)
        self._switches = (switches / switches.sum(axis=1, keepdims=True)).T + 1e-30

    def switch(self) -> None:
        """Each regime starts from the mixture of those that may lead to it. Call it before each step's `predict`."""
        likeliest = self.log_weights.max(axis=1, keepdims=True)
        arrivals = self._switches * np.exp(self.log_weights - likeliest)[:, None]
        totals = arrivals.sum(axis=2)
        self.means, self.covariances = merged(arrivals / totals[..., None], self.means, self.covariances)
        self.log_weights = np.log(totals) + (likeliest - likeliest.max())

    def estimate(self) -> tuple[Array, Array]:
        """The mean and the covariance over all filters."""
        weights, size = normalised(self.log_weights), self.means.shape[-1]
        mean, covariance = merged(weights.reshape(1, -1), self.means.reshape(-1, size), self.covariances)
        return mean[0], covariance[0]

    def likeliest(self) -> tuple[Array, Array]:
        """The mean under the likeliest kind, and the RMS errors of that.

        In those, a kind counts by the root of its probability: the kinds' own priors are not known well.
        """
        weights = normalised(self.log_weights)
        kinds = weights.sum(axis=1)
        mean = weights[best := kinds.argmax()].dot(self.means[best]) / kinds[best]
        shares = (weights / np.sqrt(kinds + 1e-300)[:, None]).ravel()
        squares = self.covariances.diagonal(axis1=-2, axis2=-1) + (self.means - mean) ** 2
        return mean, np.sqrt(shares.dot(squares.reshape(len(shares), -1)) / shares.sum())
