"""A robust, recursive least-squares fit of the legs' errors to what planted soles seem to do.

Noise in the efforts would make the joints seem stiffer than they are, by up to half. So the efforts just before and
after, whose noise is their own, serve as instruments (two-stage least squares).
"""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.self_calibration.residuals import OTHERS, Residuals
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
# For the same reason, and since hardware changes, no more than so many spans are remembered: about three minutes.
REMEMBERED_SPANS = 4000
# A lag that drifts is followed over this many.
LAG_SPANS = 500
# A span whose squared residuals sum to this, in units of their scatter, has half the weight: the sole rolls or slips.
HALF_WEIGHT = 8.0
# Soles really turn a little under load, so their turns count less.
ROW_WEIGHTS = np.array((1.0, 1.0, 1.0, 0.5, 0.5, 0.5))
# In metres and radians: no leg is smoother. Scatter is followed over this many spans.
LEAST_SCATTER, SCATTER_SPANS = 3e-4, 100


class LegFit:
    """The unknowns are each term's weight for each joint, the joints' zeros, and `OTHERS`."""

    def __init__(self, leg_joints: Array, peak_effort: float, remembered_spans: float = REMEMBERED_SPANS) -> None:
        self._remembered_spans = remembered_spans
        count = leg_joints.shape[1]
        self.give = slice(0, len(TERMS) * count)
        self.zeros = slice(self.give.stop, self.give.stop + count)
        self.mount = slice(self.zeros.stop, self.zeros.stop + 3)
        self.lag = self.mount.stop
        size = self.zeros.stop + OTHERS
        self.peak_effort = peak_effort
        self.spans, self._lag_drift = 0, 0.0
        self.values, self.sigmas = np.zeros(size), np.zeros(size)
        self.scatter = np.zeros(6)
        """Of the latest residuals, before they were fitted."""
        self._given, self._given_information = np.zeros(size), np.zeros(size)
        # The instruments' products with themselves, with the regressors and with the values.
        self._products = np.zeros((size, 2 * size + 1))
        in_leg = (leg_joints.cumsum(axis=1) * leg_joints).sum(axis=0)
        places = np.where(in_leg, in_leg, -np.arange(count))
        self._correlations = [
            np.linalg.inv(common + twin * np.equal.outer(places, places) + own * np.eye(count))
            for common, twin, own in VARIANCE_SHARES
        ]

    def start_from(self, where: slice, values: Array, sigmas: Array) -> None:
        """What an earlier run has found. It fades as the spans do."""
        self.values[where] = self._given[where] = values
        self._given_information[where] = sigmas**-2.0

    def add(self, residuals: Residuals) -> None:
        values, rows, instruments = residuals
        count, left = len(values), values + rows.dot(self.values)
        self.scatter = follow_scatter(self.scatter, left, self.spans)
        self.spans += count
        weights = 1.0 / (1.0 + ((left / self.scatter) ** 2).sum(axis=1) / HALF_WEIGHT)
        columns = np.concatenate((instruments, rows[..., self.give.stop :], rows, values[..., None]), axis=2)
        columns *= (np.sqrt(weights / CORRELATED_SPANS)[:, None] * (ROW_WEIGHTS / self.scatter))[..., None]
        columns, kept = columns.reshape(6 * count, -1), max(1.0 - count / self._remembered_spans, 0.0)
        self._products = kept * self._products + columns[:, : len(self.values)].T.dot(columns)
        self._given_information *= kept
        # Clocks drift faster than spans are forgotten, so the latest ones have a say of their own in the lag.
        by_lag, unexplained = columns[:, self.lag], columns[:, len(self.values) :].dot(np.append(self.values, 1.0))
        lag = -by_lag.dot(unexplained) / (by_lag.dot(by_lag) + OTHER_DEVIATIONS[3] ** -2)
        self._lag_drift = float(lag) * min(count / LAG_SPANS, 1.0)

    def take_lag(self) -> float:
        """By how many seconds to read the joints later from now on. The spans so far are moved alike."""
        found, drifted, self._lag_drift = float(self.values[self.lag]), self._lag_drift, 0.0
        self._products[:, -1] += self._products[:, len(self.values) + self.lag] * found
        self.values[self.lag] = 0.0
        return found + drifted

    def solve(self) -> None:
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
        given = self._given_information
        return information + np.diag(given), information.dot(means) + given * self._given


def follow_scatter(scatter: Array, residuals: Array, spans_before: int) -> Array:
    """The mean size of each row's residuals, which is near their deviation for tails as heavy as these."""
    sizes = np.minimum(np.abs(residuals), 3.0 * scatter) if spans_before else np.abs(residuals)
    share = min(len(sizes) / min(spans_before + len(sizes), SCATTER_SPANS), 1.0)
    return np.asarray(np.maximum(scatter + share * (sizes.mean(axis=0) - scatter), LEAST_SCATTER))
