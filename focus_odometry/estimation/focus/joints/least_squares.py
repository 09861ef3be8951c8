"""The normal equations of the legs' errors: a robust, recursive least-squares fit to what planted soles seem to do.

Noise in the efforts would make the joints seem stiffer than they are, by up to half. So the efforts just before and
after, whose noise is their own, serve as instruments (two-stage least squares).
"""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.joints.residuals import OTHERS, Residuals
from focus_odometry.estimation.kinematics.joint_give import TERMS

# The priors of the zeros, and of `OTHERS`: the mount, the lag that its filter leaves (s), and the sinking (m).
ZERO_SIGMA = 0.01
OTHER_SIGMAS = (0.02, 0.02, 0.02, 0.015, 0.003)
CORRELATED_SPANS = 3.0
"""Spans overlap and errors repeat with every step, so this many count as one."""
REMEMBERED_SPANS = 3000
"""For the same reason, and since gearboxes warm up, older spans fade."""
HALF_WEIGHT = 8.0
"""A span whose squared residuals sum to this, in units of their scatter, has half the weight: its sole may slip."""
ROW_WEIGHTS = np.array((1.0, 1.0, 1.0, 0.7, 0.7, 0.7))
"""Soles really turn a little under load, so their turns count less."""
LEAST_SCATTER = 3e-4
"""In metres and radians: no leg is smoother."""
SCATTER_SPANS = 100


class LeastSquares:
    """The unknowns are the give, which is each of `TERMS` for each joint, then the joints' zeros and `OTHERS`."""

    def __init__(self, joint_count: int) -> None:
        self._give = slice(0, len(TERMS) * joint_count)
        self._rest = slice(self._give.stop, self._give.stop + joint_count + OTHERS)
        self._rest_information = np.diag(np.append(np.full(joint_count, ZERO_SIGMA), OTHER_SIGMAS) ** -2.0)
        self.spans = 0
        self._values, self._scatter = np.zeros(self._rest.stop), np.zeros(6)
        # The instruments' products with themselves, with the regressors and with the values.
        self._products = np.zeros((self._rest.stop, 2 * self._rest.stop + 1))
        self._rest_covariance = np.linalg.inv(self._rest_information)
        self.rest, self.rest_sigmas = self._values[self._rest], np.sqrt(self._rest_covariance.diagonal())
        """The zeros and `OTHERS`."""
        self._rest_by_give = np.zeros((joint_count + OTHERS, self._give.stop + 1))

    def add(self, residuals: Residuals) -> None:
        values, rows, instruments = residuals
        count, left = len(values), values + rows.dot(self._values)
        self._follow_scatter(left)
        self.spans += count
        weights = 1.0 / (1.0 + ((left / self._scatter) ** 2).sum(axis=1) / HALF_WEIGHT)
        columns = np.concatenate((instruments, rows[..., self._rest], rows, -values[..., None]), axis=2)
        columns *= (np.sqrt(weights / CORRELATED_SPANS)[:, None] * (ROW_WEIGHTS / self._scatter))[..., None]
        columns = columns.reshape(6 * count, -1)
        self._products *= 1.0 - count / REMEMBERED_SPANS
        self._products += columns[:, : len(self._values)].T.dot(columns)

    def evidence_of_give(self) -> tuple[Array, Array]:
        """The information matrix of the give with the other unknowns eliminated, and that times its estimate."""
        give, rest, size = self._give, self._rest, len(self._values)
        own, others = self._products[:, :size], self._products[:, size:]
        normal = others[:, :size].T.dot(np.linalg.solve(own + np.diag(1e-9 * own.diagonal() + 1e-12), others))
        self._rest_covariance = np.linalg.inv(normal[rest, rest] + self._rest_information)
        kept = np.r_[give, size]
        self._rest_by_give = self._rest_covariance.dot(normal[rest, kept])
        reduced = normal[give, kept] - normal[give, rest].dot(self._rest_by_give)
        return reduced[:, :-1], reduced[:, -1]

    def take_give(self, give: Array, covariance: Array) -> None:
        """Finds the `rest` that goes with it. The next spans are weighed by how well both fit them."""
        by_give = self._rest_by_give[:, :-1]
        self.rest = self._rest_by_give[:, -1] - by_give.dot(give)
        self.rest_sigmas = np.sqrt(self._rest_covariance.diagonal() + (by_give.dot(covariance) * by_give).sum(axis=1))
        self._values = np.append(give, self.rest)

    def _follow_scatter(self, residuals: Array) -> None:
        """The mean size of each row's residuals is near their deviation, for tails as heavy as these."""
        sizes = np.minimum(np.abs(residuals), 3.0 * self._scatter) if self.spans else np.abs(residuals)
        share = min(len(sizes) / min(self.spans + len(sizes), SCATTER_SPANS), 1.0)
        self._scatter = np.maximum(self._scatter + share * (sizes.mean(axis=0) - self._scatter), LEAST_SCATTER)
