"""Trying the hypotheses on a stretch of frames.

The functions are generators that pause after each fit, so that the node can spread a search over many frames.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.hypotheses import JOINT_WIRING, TOLERATED_LAG, Candidate, Family
from focus_odometry.estimation.checks.stance_fit import StanceFit
from focus_odometry.estimation.frame import SLOW_IMU, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault

# What sound hardware may have: a lag in seconds, and a compliance in rad/m.
SOUND_LAGS = np.linspace(-TOLERATED_LAG, TOLERATED_LAG, 7)
SOUND_COMPLIANCES = np.array((0.0, 0.15, 0.3, 0.6))
BISECTIONS, SHORTLIST = 4, 3
# All of these are differences of `StanceFit.cost`. Legs that carry the body beat rigid ones by 3 to 9, and by
# less than 2 in the air.
EXPLAINED = 2.5
# No gait leaves more unexplained than the first. Legs that bend unseen leave more than the second.
WORST_FIT, BENDING_COST = 12.0, 4.5
# A hypothesis that fits worse than the settings by this is refuted.
REFUTED = 0.2
# To count, one must fit better by the first, and by the second times the square of what it leaves unexplained:
# wear and slip let a wrong hypothesis win by up to 0.1 at a cost of 4, and 0.9 at 11.
LEAST_GAIN, GAIN_PER_COST_SQUARED = 0.3, 0.01
# Of `Finding.certainty`. No sound robot has reached it.
BEYOND_DOUBT = 3.0
# The cost of the three linear axes at which a sole plainly slides.
SLIDING = 2.0
# In radians. A joint whose twin in the other leg moves this far in a step does not stand exactly still.
TWIN_RANGE = 0.15
# In m/s^2. Every step varies the size of the acceleration by more; noise does not, over a frame.
GRAVITY_ALONE = 0.06

Result = TypeVar("Result")
Steps = Generator[None, None, Result]


@dataclass(frozen=True)
class Finding:
    lag: float | None
    """If the legs as set explain the body's motion: by how many seconds the joints' stamps are then ahead."""
    unrefuted: list[Candidate]
    fault: Fault | None = None
    certainty: float = 0.0
    """The best hypothesis's gain, over what is needed to count."""
    culprit: Candidate | None = None


class _Trial(NamedTuple):
    candidate: Candidate
    fit: StanceFit
    value: float = 0.0
    """A family's number."""


def search(frames: list[Frame], robot: Robot, candidates: list[Candidate]) -> Steps[Finding]:
    """Which of the candidates, if any, lets the legs explain the body's motion plainly better than the settings do."""
    given = StanceFit.of(frames, robot)
    yield
    rigid, as_set = given.rigid(), (yield from _settled(given))
    lag = as_set.legs.lag if _explains(as_set, rigid) else None
    if fault := _dead_sensor(as_set, rigid):
        return Finding(None, candidates, fault, 1.5)
    if rigid.cost < EXPLAINED:
        return Finding(None, candidates)
    # A lag and a compliance that were fitted to nonsense would only handicap the right hypothesis.
    start = given if lag is None else as_set
    trials = yield from _ranked(start, candidates)
    unrefuted = [trial.candidate for trial in trials if trial.fit.cost < start.cost + REFUTED]
    if not unrefuted:
        return Finding(lag, [])
    shortlist = []
    for trial in trials[:SHORTLIST]:
        shortlist.append(trial._replace(fit=(yield from _settled(trial.fit))))
    candidate, best, value = min(shortlist, key=lambda trial: trial.fit.cost)
    # The settings get the same second chance.
    if abs(best.legs.lag) <= TOLERATED_LAG:
        again = yield from _settled(given.with_legs(lag=best.legs.lag, compliance=best.legs.compliance))
        as_set = min(as_set, again, key=lambda fit: fit.cost)
    # A number that was fitted too is one more freedom.
    fault, freedoms = (candidate.fault(value), 1.5) if isinstance(candidate, Family) else (candidate.fault, 1.0)
    certainty = (as_set.cost - best.cost) / (freedoms * (LEAST_GAIN + GAIN_PER_COST_SQUARED * best.cost**2))
    # A slow IMU misses the footfalls, and legs without efforts their deflection. A false cause can make up for that.
    is_slow = isinstance(candidate, Family) and min(frame.longest_imu_gap for frame in frames) > SLOW_IMU
    is_coarse = is_slow or (best.cost > BENDING_COST and not given.legs.joint_loads.any())
    counts = certainty > (BEYOND_DOUBT if is_coarse else 1.0) and _explains(best, best.rigid())
    return Finding(lag, unrefuted, fault if counts else None, certainty, candidate)


def _explains(fit: StanceFit, rigid: StanceFit) -> bool:
    return fit.cost < min(rigid.cost - EXPLAINED, WORST_FIT)


def _settled(fit: StanceFit) -> Steps[StanceFit]:
    """With the lag and the compliance that fit best, of those that sound hardware may have."""
    grids = {"compliance": SOUND_COMPLIANCES} if fit.legs.joint_loads.any() else {}
    grids |= {"lag": SOUND_LAGS} if abs(fit.legs.lag) <= TOLERATED_LAG else {}
    # Each can stand in for the other in part, so they take turns.
    for name in [*grids] * len(grids):
        fit, _ = yield from _minimised(partial(_with, fit, name), grids[name])
    return fit


def _with(fit: StanceFit, name: str, value: float) -> StanceFit:
    return fit.with_legs(**{name: value})


def _ranked(start: StanceFit, candidates: list[Candidate]) -> Steps[list[_Trial]]:
    costed = []
    for candidate in candidates:
        if isinstance(candidate, Family):
            fit, value = yield from _minimised(partial(candidate.undo, start), candidate.grid, candidate.tolerated)
            if candidate.tolerated[0] <= value <= candidate.tolerated[1]:
                continue
        else:
            fit, value = candidate.undo(start), 0.0
        costed.append((fit.cost, _Trial(candidate, fit, value)))
        yield
    return [trial for _, trial in sorted(costed, key=lambda each: each[0])]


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
            yield
        known = sorted(fits)
        index = known.index(best)
        values = [(best + other) / 2 for other in known[max(index - 1, 0) : index + 2] if other != best]
        if all(idle[0] <= value <= idle[1] for value in values):
            break
    return fits[best], best


def _dead_sensor(as_set: StanceFit, rigid: StanceFit) -> Fault | None:
    """Readings that lack the motion, which no change to them brings back."""
    legs, gains = as_set.legs, rigid.axis_costs - as_set.axis_costs
    if as_set.axis_costs[:3].sum() < SLIDING:
        return None
    if np.linalg.norm(as_set.imu.forces[:, 0], axis=1).std() < GRAVITY_ALONE and gains[3:].sum() > EXPLAINED / 2:
        text = "The accelerometer carries gravity alone, and none of the motion that the legs show."
        return Fault("gravity alone", f"{text} Publish the raw acceleration, not the IMU's estimate of gravity.")
    ranges, names = np.ptp(legs.joint_positions, axis=0), legs.robot.joint_names
    left, right = (np.flatnonzero(leg).tolist() for leg in legs.robot.leg_joints)
    twins = sorted(zip(left + right, right + left, strict=True)) if len(left) == len(right) else []
    stuck = [names[joint] for joint, twin in twins if ranges[joint] < 1e-9 and ranges[twin] > TWIN_RANGE]
    if stuck and rigid.cost > 2 * SLIDING:
        text = f"The joint(s) {', '.join(stuck)} repeat one reading while the robot walks. Check their driver."
        return Fault(JOINT_WIRING, text)
    return None
