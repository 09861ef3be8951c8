"""How well a turn of the IMU is explained by the legs: a planted foot turns back by as much."""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.intake.checks.window import SPAN_SECONDS, lengths

# In rad/s. A slower turn is lost in the encoders' steps and play.
SLOWEST_TELLING_TURN = 0.06
UNEXPLAINED = 1.0
# A misfit below this does not come about by chance.
GOOD_FIT = 0.25


def telling(imu_spans: Array) -> Array:
    return np.asarray(lengths(imu_spans) > SLOWEST_TELLING_TURN * SPAN_SECONDS)


def leg_misfit(imu_spans: Array, leg_spans: Array, fewest: int) -> float:
    """The share of the IMU's turning that neither foot explains, from 0 to 1; 1 with under `fewest` telling spans.

    Each span counts for at most 1, so that flight, slip and a rolling foot do not swamp the rest.
    """
    chosen = telling(imu_spans)
    if chosen.sum() < fewest:
        return UNEXPLAINED
    imu = imu_spans[chosen]
    shares = lengths(leg_spans[chosen] - imu[:, None]).min(axis=1) / lengths(imu)
    return float(np.minimum(shares * shares, UNEXPLAINED).mean())
