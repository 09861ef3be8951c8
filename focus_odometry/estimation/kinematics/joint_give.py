"""A joint's deflection, or give: how far its link falls behind its encoder, under load and in motion."""

from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array

TERMS = ("joint_compliance", "joint_stiffening", "joint_play", "joint_drag")
"""The fields of `Calibration` that weigh the terms, in their order."""
# As shares of the peak effort: a gearbox has stiffened by the first, and has crossed its play by the second.
STIFFENING_LOAD, PLAY_LOAD = 0.5, 0.05
DRAG_SPEED = 0.1
"""In rad/s. A joint that moves faster meets all of its friction."""
WILD_EFFORT = 6.0
"""An effort this many times the peak is a fault of its driver."""


def give_terms(efforts: Array, speeds: Array, peak_effort: float) -> Array:
    """... x terms x joints. The give is their sum, each times its weight."""
    knee = STIFFENING_LOAD * peak_effort
    terms = np.array((efforts, efforts / knee, efforts / (PLAY_LOAD * peak_effort), speeds / DRAG_SPEED))
    np.tanh(terms[1:], out=terms[1:])
    terms[1] = knee * terms[1] - efforts
    return terms.swapaxes(0, -2)


class Load(NamedTuple):
    efforts: Array
    speeds: Array


class Give(NamedTuple):
    weights: Array
    """`TERMS` x joints."""
    peak_effort: float

    def angles(self, efforts: Array, speeds: Array) -> Array:
        return np.asarray(np.add.reduce(self.weights * give_terms(efforts, speeds, self.peak_effort)))

    def at_rest(self, effort: float) -> Array:
        """Each joint's give under the same effort."""
        still = np.zeros(self.weights.shape[1])
        return self.angles(still + effort, still)


def give_change(old: Give | None, new: Give | None) -> float:
    """The RMS over the joints, in radians under the peak effort."""
    load = max(give.peak_effort if give else 0.0 for give in (old, new))
    before, after = (give.at_rest(load) if give else 0.0 for give in (old, new))
    return float(np.sqrt(np.mean(np.square(after - before))))
