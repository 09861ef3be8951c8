"""Trying hypotheses on a stretch of frames.

The functions here are generators that pause after each fit, so that the node can spread a search over many frames.
`completed` runs one to its end.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.hypotheses import TOLERATED_LAG, Candidate, Family, Wiring
from focus_odometry.estimation.checks.stance_fit import StanceFit
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.status import Fault

# What sound hardware may have: a lag in seconds, and a compliance in rad/m.
SOUND_LAGS = np.linspace(-TOLERATED_LAG, TOLERATED_LAG, 7)
SOUND_COMPLIANCES = np.array((0.0, 0.15, 0.3, 0.6))
BISECTIONS = 4
# All of these are differences of `StanceFit.cost`. Legs that carry the body beat rigid ones by 3 to 9, and by
# less than 2 in the air.
EXPLAINED = 2.5
# A hypothesis that fits worse than the settings by this is refuted.
REFUTED = 0.2
# To count, one must fit better by the first, and by the second times the square of what it leaves unexplained:
# wear and slip let a wrong hypothesis win by up to 0.1 at a cost of 4, and 0.9 at 11.
LEAST_GAIN, GAIN_PER_COST_SQUARED = 0.3, 0.01
# No gait leaves more unexplained than this, once the right hypothesis has been found.
WORST_FIT = 12.0
SHORTLIST = 3
MOST_SLIPS = 4
# The cost of the three linear axes at which a sole plainly slides.
SLIDING = 2.0
# In radians. A joint whose twin in the other leg moves this far in a step does not stand exactly still.
TWIN_RANGE = 0.15
# In m/s^2. Every step varies the size of the acceleration by more; noise does not, over a frame.
GRAVITY_ALONE = 0.06

Result = TypeVar("Result")
Steps = Generator[float | None, None, Result]


@dataclass(frozen=True)
class Verdict:
    lag: float | None
    """If the legs explain the body's motion as set: by how many seconds the joints' stamps are then ahead."""
    unrefuted: list[Candidate]
    as_set: StanceFit
    """With the lag and the compliance that fit best."""
    fault: Fault | None = None
    certainty: float = 0.0
    """The fault's gain, over what is needed to count."""
    culprit: Candidate | None = None
    cost: float = 0.0
    """What the culprit still leaves unexplained."""


class _Trial(NamedTuple):
    candidate: Candidate
    fit: StanceFit
    value: float = 0.0
    """A family's number."""


def completed(steps: Steps[Result]) -> Result:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]


def search(given: StanceFit, candidates: Sequence[Candidate]) -> Steps[Verdict]:
    """Which of the candidates, if any, lets the legs explain the body's motion plainly better than the settings do."""
    robot, rigid = given.legs.robot, given.rigid()
    yield rigid.cost
    as_set = yield from settled(given)
    is_explained = rigid.cost - as_set.cost > EXPLAINED
    lag = as_set.legs.lag if is_explained else None
    if is_explained and as_set.cost < LEAST_GAIN:
        return Verdict(lag, [], as_set)
    if fault := _dead_sensor(as_set, rigid):
        return Verdict(None, list(candidates), as_set, fault, 1.0)
    if rigid.cost < EXPLAINED:
        return Verdict(None, list(candidates), as_set)
    # A lag and a compliance that were fitted to nonsense would only handicap the right hypothesis.
    start = as_set if is_explained else given
    trials = yield from _ranked(start, candidates)
    unrefuted = [trial.candidate for trial in trials if trial.fit.cost < start.cost + REFUTED]
    if not unrefuted:
        return Verdict(lag, [], as_set)

    best, slips = (yield from _best_settled(trials)), 1
    while isinstance(best.candidate, Wiring) and slips < MOST_SLIPS and best.fit.cost < as_set.cost - LEAST_GAIN:
        start = given.with_legs(lag=best.fit.legs.lag, compliance=best.fit.legs.compliance)
        further = yield from _ranked(
            start if rigid.cost - best.fit.cost > EXPLAINED else given, list(best.candidate.neighbours(robot))
        )
        better = yield from _best_settled(further)
        if better.fit.cost > best.fit.cost - LEAST_GAIN:
            break
        best, slips = better, slips + 1

    # The settings get the same second chance.
    if abs(best.fit.legs.lag) <= TOLERATED_LAG:
        again = yield from settled(given.with_legs(lag=best.fit.legs.lag, compliance=best.fit.legs.compliance))
        as_set = min(as_set, again, key=lambda fit: fit.cost)
    # A number that was fitted too is one more freedom.
    freedoms = slips + 0.5 * isinstance(best.candidate, Family)
    certainty = (as_set.cost - best.fit.cost) / (freedoms * (LEAST_GAIN + GAIN_PER_COST_SQUARED * best.fit.cost**2))
    if certainty < 1.0 or best.fit.cost > WORST_FIT or best.fit.rigid().cost - best.fit.cost < EXPLAINED:
        return Verdict(lag, unrefuted, as_set)
    if isinstance(best.candidate, Family):
        fault = best.candidate.fault(best.value)
    else:
        fault = best.candidate.fault(robot) if isinstance(best.candidate, Wiring) else best.candidate.fault
    return Verdict(lag, unrefuted, as_set, fault, certainty, best.candidate, best.fit.cost)


def fits_better_than_with_lag(given: StanceFit, lag: float) -> bool:
    """Whether the motion shows the stamps to be right, and not `lag` seconds apart."""
    as_set = completed(settled(given))
    return as_set.cost < min(given.rigid().cost - EXPLAINED, as_set.with_legs(lag=lag).cost - LEAST_GAIN)


def settled(fit: StanceFit) -> Steps[StanceFit]:
    """With the lag and the compliance that fit best, of those that sound hardware may have."""
    fits_lag, fits_compliance = abs(fit.legs.lag) <= TOLERATED_LAG, fit.legs.joint_loads.any()
    # Each can stand in for the other in part, so they take turns.
    for _ in range(2 if fits_lag and fits_compliance else 1):
        if fits_compliance:
            fit, _ = yield from _minimised(partial(_with_compliance, fit), SOUND_COMPLIANCES)
        if fits_lag:
            fit, _ = yield from _minimised(partial(_with_lag, fit), SOUND_LAGS)
    return fit


def _with_lag(fit: StanceFit, lag: float) -> StanceFit:
    return fit.with_legs(lag=lag)


def _with_compliance(fit: StanceFit, compliance: float) -> StanceFit:
    return fit.with_legs(compliance=compliance)


def _ranked(start: StanceFit, candidates: Sequence[Candidate]) -> Steps[list[_Trial]]:
    costs, trials = [], []
    for candidate in candidates:
        if isinstance(candidate, Family):
            fit, value = yield from _minimised(partial(candidate.undo, start), candidate.grid, candidate.tolerated)
            if candidate.tolerated[0] <= value <= candidate.tolerated[1]:
                continue
        else:
            fit, value = candidate.undo(start), 0.0
        costs.append(fit.cost)
        trials.append(_Trial(candidate, fit, value))
        yield None
    return [trials[index] for index in np.argsort(costs, kind="stable")]


def _best_settled(trials: list[_Trial]) -> Steps[_Trial]:
    shortlist = []
    for trial in trials[:SHORTLIST]:
        shortlist.append(trial._replace(fit=(yield from settled(trial.fit))))
    return min(shortlist, key=lambda trial: trial.fit.cost)


def _minimised(
    fit_at: Callable[[float], StanceFit], grid: Array, idle: tuple[float, float] = (0.0, 0.0)
) -> Steps[tuple[StanceFit, float]]:
    """The best on the grid, then of the points halfway to its neighbours, again and again unless they are `idle`."""
    fits: dict[float, StanceFit] = {}
    values = grid.tolist()
    for _ in range(BISECTIONS + 1):
        for value in values:
            fits[value] = fit_at(value)
            best = min(fits, key=lambda each: fits[each].cost)
            yield None
        known = sorted(fits)
        index = known.index(best)
        values = [(best + other) / 2 for other in known[max(index - 1, 0) : index + 2] if other != best]
        if all(idle[0] <= value <= idle[1] for value in values):
            break
    return fits[best], best


def _dead_sensor(as_set: StanceFit, rigid: StanceFit) -> Fault | None:
    """Readings that lack the motion, which no change to them brings back."""
    legs, gains = as_set.legs, rigid.axis_costs - as_set.axis_costs
    slide_cost = as_set.axis_costs[:3].sum()
    forces = np.linalg.norm(as_set.imu.velocity_deltas, axis=1) / FRAME_PERIOD
    if forces.std() < GRAVITY_ALONE and gains[3:].sum() > EXPLAINED / 2 and slide_cost > SLIDING:
        text = "The accelerometer carries gravity alone, and none of the motion that the legs show."
        return Fault("gravity alone", f"{text} Publish the raw acceleration, not the IMU's estimate of gravity.")
    ranges = np.ptp(legs.joint_positions, axis=0)
    left, right = (np.flatnonzero(leg).tolist() for leg in legs.robot.leg_joints)
    twins = sorted(zip(left + right, right + left, strict=True)) if len(left) == len(right) else []
    stuck = [
        legs.robot.joint_names[joint] for joint, twin in twins if ranges[joint] < 1e-9 and ranges[twin] > TWIN_RANGE
    ]
    if stuck and slide_cost > SLIDING and rigid.cost > 2 * SLIDING:
        text = f"The joint(s) {', '.join(stuck)} repeat one reading while the robot walks. Check their driver."
        return Fault("stuck joints", text)
    return None
