"""Trying the hypotheses on a stretch of frames.

The functions are generators that pause after each fit, so that the node can spread a search over many frames.
"""

from collections.abc import Callable, Generator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from focus_odometry.estimation.checks.hypotheses import TOLERATED_LAG, Hypothesis, twin_joints
from focus_odometry.estimation.checks.stance_fit import StanceFit
from focus_odometry.estimation.checks.window import Window
from focus_odometry.estimation.frame import SLOW_IMU
from focus_odometry.estimation.status import JOINT_WIRING, Fault

# What sound hardware may have: a lag in seconds, and a compliance in rad/m. Drivers give efforts with either sign.
SOUND_LAGS = np.linspace(-TOLERATED_LAG, TOLERATED_LAG, 7).tolist()
SOUND_COMPLIANCES = [0.0, 0.15, -0.15, 0.3, -0.3, 0.6, -0.6]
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
# Certainties: enough in the first steps, enough later on, and what no sound robot has reached.
ENOUGH, PLAIN, BEYOND_DOUBT = 1.0, 2.5, 3.0
# The cost of the three linear axes at which a sole plainly slides.
SLIDING = 2.0
# In radians. A joint whose twin in the other leg moves this far in a step does not stand exactly still.
SWING = 0.15
# In m/s^2. Every step varies the size of the acceleration by more; noise does not, over a frame.
GRAVITY_ALONE = 0.06

Result = TypeVar("Result")
Steps = Generator[None, None, Result]


class Finding(NamedTuple):
    lag: float | None
    """If the legs as set explain the body's motion: by how many seconds the joints' stamps are then ahead."""
    unrefuted: list[Hypothesis]
    fault: Fault | None = None
    certainty: float = 0.0
    """The best hypothesis's gain, over what is needed to count."""
    culprit: Hypothesis | None = None
    misfit: float | None = None
    """The filter's, in m/s. None if the feet did not bear the robot, so that the frames show nothing."""


def search(window: Window, hypotheses: list[Hypothesis]) -> Steps[Finding]:
    """Which hypothesis, if any, lets the legs explain the body's motion plainly better than the settings do."""
    given = StanceFit.of(window)
    yield
    rigid, as_set = given.rigid(), (yield from _settled(given))
    if fault := _dead_sensor(as_set, rigid):
        return Finding(None, hypotheses, fault, (ENOUGH + PLAIN) / 2)
    if rigid.cost < EXPLAINED:
        return Finding(None, hypotheses)
    # A lag and a compliance that were fitted to nonsense would only handicap the right hypothesis.
    lag, start = (as_set.legs.lag, as_set) if _explains(as_set) else (None, given)
    fits, values = {}, {}
    for each in hypotheses:
        fit, values[each] = yield from _minimised(partial(each.undo, start), each.grid, each.tolerates)
        if not each.tolerates(values[each]):
            fits[each] = fit
    ranked = sorted(fits, key=lambda each: fits[each].cost)
    if not (unrefuted := [each for each in ranked if fits[each].cost < start.cost + REFUTED]):
        return Finding(lag, [])
    for each in ranked[:SHORTLIST]:
        fits[each] = yield from _settled(fits[each])
    best = fits[culprit := min(ranked[:SHORTLIST], key=lambda each: fits[each].cost)]
    if abs(best.legs.lag) <= TOLERATED_LAG:  # The settings get the same second chance.
        again = yield from _settled(given.with_legs(lag=best.legs.lag, compliance=best.legs.compliance))
        as_set = min(as_set, again, key=lambda fit: fit.cost)
    # A number that was fitted too is one more freedom.
    needed = (1.5 if culprit.has_number else 1.0) * (LEAST_GAIN + GAIN_PER_COST_SQUARED * best.cost**2)
    certainty = (as_set.cost - best.cost) / needed
    # A slow IMU misses the footfalls, and legs without efforts their deflection. A false cause can make up for that.
    is_slow = culprit.has_number and min(frame.longest_imu_gap for frame in window.frames) > SLOW_IMU
    is_coarse = is_slow or (best.cost > BENDING_COST and not given.legs.joint_loads.any())
    counts = certainty > (BEYOND_DOUBT if is_coarse else ENOUGH) and _explains(best)
    return Finding(lag, unrefuted, culprit.fault(values[culprit]) if counts else None, certainty, culprit)


def _explains(fit: StanceFit) -> bool:
    return fit.cost < min(fit.rigid().cost - EXPLAINED, WORST_FIT)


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


def _minimised(
    fit_at: Callable[[float], StanceFit], values: list[float], is_harmless: Callable[[float], bool] = lambda _: False
) -> Steps[tuple[StanceFit, float]]:
    """The best of the values, then of the points halfway to its neighbours, and so on unless they are harmless."""
    fits: dict[float, StanceFit] = {}
    for _ in range(BISECTIONS + 1):
        for value in values:
            fits[value] = fit_at(value)
            best = min(fits, key=lambda each: fits[each].cost)
            yield
        known = sorted(fits)
        index = known.index(best)
        values = [(best + other) / 2 for other in known[max(index - 1, 0) : index + 2] if other != best]
        if all(map(is_harmless, values)):
            break
    return fits[best], best


def _dead_sensor(as_set: StanceFit, rigid: StanceFit) -> Fault | None:
    """Readings that lack the motion. The soles slide, and yet keep their attitude as they do only on a floor."""
    legs, gains = as_set.legs, rigid.axis_costs - as_set.axis_costs
    if as_set.axis_costs[:3].sum() < SLIDING or gains[3:].sum() < EXPLAINED / 2:
        return None
    if np.linalg.norm(as_set.imu.forces[:, 0], axis=1).std() < GRAVITY_ALONE:
        text = "The accelerometer carries gravity alone, and none of the motion that the legs show."
        return Fault("gravity alone", f"{text} Publish the raw acceleration, not the IMU's estimate of gravity.")
    ranges, twins = np.ptp(legs.joint_positions, axis=0), twin_joints(legs.robot)
    stuck = [min(pair, key=ranges.item) for pair in twins if min(ranges[pair]) < 1e-9 and max(ranges[pair]) > SWING]
    text = f"The joint(s) {', '.join(legs.robot.joint_names[joint] for joint in stuck)} repeat one reading"
    return Fault(JOINT_WIRING, f"{text} while the robot walks. Check their driver.") if stuck else None
