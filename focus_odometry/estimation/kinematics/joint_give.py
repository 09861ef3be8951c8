"""How far a joint's link falls behind its encoder under load."""

import numpy as np

from focus_odometry.arrays import Array

# The fields of `Calibration` that weigh the terms, in their order.
TERMS = ("joint_compliance", "joint_stiffening", "joint_play")
# As shares of the peak effort: a gearbox has stiffened by the first, and has crossed its play by the second.
STIFFENING_LOAD, PLAY_LOAD = 0.5, 0.05


def give_terms(efforts: Array, peak_effort: float) -> Array:
    """... x terms x joints. The give is their sum, each times its field."""
    stiffening = STIFFENING_LOAD * peak_effort
    terms = efforts, stiffening * np.tanh(efforts / stiffening) - efforts, np.tanh(efforts / (PLAY_LOAD * peak_effort))
    return np.array(terms).swapaxes(0, -2)
