"""The cross-entropy method (Rubinstein, 1999) on a logarithmic scale."""

from collections.abc import Callable

import numpy as np
from scipy.stats import qmc

from focus_odometry.arrays import Array

# The best this many so far say where the next round looks.
ELITE_COUNT = 6
# As a share of each range: a few elites must not narrow the search to a point.
LEAST_SPREAD = 0.04


def minimise(cost: Callable[[Array], Array], ranges: Array, rounds: int, population: int) -> tuple[Array, float]:
    """The best setting and its cost. `ranges` has a row (low, high) for each value; `cost` takes a setting a row."""
    rng = np.random.default_rng(0)
    low, high = np.transpose(ranges)
    shares = qmc.LatinHypercube(len(ranges), seed=rng).random(population)
    tried, costs = np.empty((0, len(ranges))), np.empty(0)
    for _ in range(rounds):
        tried, costs = np.vstack([tried, shares]), np.append(costs, cost(low * (high / low) ** shares))
        order = np.argsort(costs)
        elites = tried[order[:ELITE_COUNT]]
        centre = np.average(elites, axis=0, weights=np.arange(len(elites), 0, -1))
        spread = np.maximum(elites.std(axis=0), LEAST_SPREAD)
        shares = np.clip(rng.normal(centre, spread, shares.shape), 0.0, 1.0)
    return low * (high / low) ** tried[order[0]], float(costs[order[0]])
