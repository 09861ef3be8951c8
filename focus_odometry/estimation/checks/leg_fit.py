"""How well a turn of the IMU is explained by the legs: a planted foot turns back by as much."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.window import SPAN_SECONDS, lengths

# In rad/s. A slower turn is lost in the encoders' steps and play.
SLOWEST_EXCITED_TURN = 0.06
UNEXPLAINED = 1.0
# A misfit below this does not come about by chance.
GOOD_FIT = 0.25


def excited(imu_spans: Array) -> Array:
    return np.asarray(lengths(imu_spans) > SLOWEST_EXCITED_TURN * SPAN_SECONDS)


def unexplained(imu_spans: Array, leg_spans: Array) -> Array:
    """For each span, the share of the IMU's turn that neither foot explains.

    It is at most 1, so that flight, slip and a rolling foot do not swamp the rest.
    """
    shares = lengths(leg_spans - imu_spans[..., None, :]).min(axis=-1) / (lengths(imu_spans) + 1e-12)
    return np.asarray(np.minimum(shares * shares, UNEXPLAINED))


def leg_misfit(imu_spans: Array, leg_spans: Array, fewest: int) -> float:
    """The mean of that over the excited spans; 1 with under `fewest` of them."""
    chosen = excited(imu_spans)
    return float(unexplained(imu_spans[chosen], leg_spans[chosen]).mean()) if chosen.sum() >= fewest else UNEXPLAINED
