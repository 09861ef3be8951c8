"""A robust, recursive least-squares fit of the legs' errors to what planted soles seem to do.

Noise in the efforts would make the joints seem stiffer than they are, by up to half. So the efforts just before and
after, whose noise is their own, serve as instruments (two-stage least squares).
"""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.calibration.joints.residuals import OTHERS, Residuals
from focus_odometry.estimation.kinematics.joint_give import TERMS

# The priors, in radians under the peak effort. A gearbox stiffens by about this share of its compliance.
GIVE, STIFFENING_SHARE, PLAY = 0.05, 0.3, 1e-3
# For each term, the shares of its variance that are common to all joints, to a joint and its twin, and its own.
VARIANCE_SHARES = ((0.6, 0.25, 0.15), (0.8, 0.1, 0.1), (0.8, 0.1, 0.1))
ZERO = 0.01
# Of the mount, of the lag that the filter leaves (s), and of the sinking (m).
OTHER_DEVIATIONS = np.array((0.02, 0.02, 0.02, 0.015, 0.003))
# Spans overlap and errors repeat with every step, so this many count as one.
CORRELATED_SPANS = 10.0
# A span whose squared residuals sum to this, in units of their scatter, has half the weight: the sole rolls or slips.
HALF_WEIGHT = 8.0
# Soles really turn a little under load, so their turns count less.
ROW_WEIGHTS = np.array((1.0, 1.0, 1.0, 0.5, 0.5, 0.5))
# In metres and radians: no leg is smoother. Scatter is followed over this many spans.
LEAST_SCATTER, SCATTER_SPANS = 3e-4, 100


class LeastSquares:
    """The unknowns are each term's weight for each joint, the joints' zeros, and `OTHERS`."""

    def __init__(self, leg_joints: Array, peak_effort: float) -> None:
        count = leg_joints.shape[1]
        self.give = slice(0, len(TERMS) * count)
        self.zeros = slice(self.give.stop, self.give.stop + count)
        self.mount = slice(self.zeros.stop, self.zeros.stop + 3)
        size = self.zeros.stop + OTHERS
        self.peak_effort = peak_effort
        self.spans = 0
        self.values, self.sigmas = np.zeros(size), np.zeros(size)
        self.scatter = np.zeros(6)
        """Of the latest residuals, before they were fitted."""
        # The instruments' products with themselves, with the regressors and with the values.
        self._products = np.zeros((size, 2 * size + 1))
        in_leg = (leg_joints.cumsum(axis=1) * leg_joints).sum(axis=0)
        places = np.where(in_leg, in_leg, -np.arange(count))
        self._correlations = [
            np.linalg.inv(common + twin * np.equal.outer(places, places) + own * np.eye(count))
            for common, twin, own in VARIANCE_SHARES
        ]

    def add(self, residuals: Residuals) -> None:
        values, rows, instruments = residuals
        count, left = len(values), values + rows.dot(self.values)
        self.scatter = follow_scatter(self.scatter, left, self.spans)
        self.spans += count
        weights = 1.0 / (1.0 + ((left / self.scatter) ** 2).sum(axis=1) / HALF_WEIGHT)
        columns = np.concatenate((instruments, rows[..., self.give.stop :], rows, values[..., None]), axis=2)
        columns *= (np.sqrt(weights / CORRELATED_SPANS)[:, None] * (ROW_WEIGHTS / self.scatter))[..., None]
        columns = columns.reshape(6 * count, -1)
        self._products += columns[:, : len(self.values)].T.dot(columns)
        self._solve()

    def _solve(self) -> None:
        size = len(self.values)
        own, others = self._products[:, :size], self._products[:, size:]
        normal = others[:, :size].T.dot(np.linalg.solve(own + np.diag(1e-9 * own.diagonal() + 1e-12), others))
        information, pull = self._prior()
        covariance = np.linalg.inv(normal[:, :size] + information)
        self.values, self.sigmas = covariance.dot(pull - normal[:, size]), np.sqrt(covariance.diagonal())

    def _prior(self) -> tuple[Array, Array]:
        """Its information matrix, and that times its mean."""
        count = len(self._correlations[0])
        compliance = max(float(np.median(self.values[:count])), 0.05 * GIVE / self.peak_effort)
        stiffening = STIFFENING_SHARE * compliance
        means = np.zeros(len(self.values))
        means[count : 2 * count], means[2 * count : 3 * count] = stiffening, PLAY
        deviations = np.hstack((np.ones(self.give.stop), np.full(count, ZERO), OTHER_DEVIATIONS))
        information = np.diag(deviations**-2.0)
        for term, deviation in enumerate((GIVE / self.peak_effort, stiffening, PLAY)):
            own = slice(term * count, (term + 1) * count)
            information[own, own] = self._correlations[term] / deviation**2
        return information, information.dot(means)


def follow_scatter(scatter: Array, residuals: Array, spans_before: int) -> Array:
    """The mean size of each row's residuals, which is near their deviation for tails as heavy as these."""
    sizes = np.minimum(np.abs(residuals), 3.0 * scatter) if spans_before else np.abs(residuals)
    share = min(len(sizes) / min(spans_before + len(sizes), SCATTER_SPANS), 1.0)
    return np.asarray(np.maximum(scatter + share * (sizes.mean(axis=0) - scatter), LEAST_SCATTER))
