"""Dropping a reading that leaps away from its neighbours and straight back."""

from collections.abc import Callable
from math import dist
from typing import Generic

from focus_odometry.estimation.intake.framing.framer import LONGEST_BRIDGED_GAP_NS
from focus_odometry.estimation.intake.readings import Drop, Reading
from focus_odometry.estimation.samples import ImuSample, JointReading

LONGEST_SPIKE = 3
# After a spike the signal is back to within this share of it.
RETURN_SHARE = 0.25

# An impact is a spike too, and a real one. So an acceleration counts only beyond what any landing gives:
# by its size in m/s^2, or by the speed in m/s that one sample of it would add.
ACCELERATION_LEAP = 500.0
IMPULSE_LEAP = 2.5
ANGULAR_VELOCITY_LEAP = 6.0
# Half of an angle, in radians, as quaternions measure it; and per second.
ORIENTATION_LEAP = 0.04
ORIENTATION_RATE = 4.0
# Over all the joints together, in radians; and per second.
JOINT_LEAP = 0.1
JOINT_RATE = 20.0
JOINT_VELOCITY_LEAP = 50.0
# A gap does not make a leap look smaller.
LONGEST_STEP = 0.02
LONGEST_BRIDGED_GAP = LONGEST_BRIDGED_GAP_NS * 1e-9


def imu_leap(before: ImuSample, after: ImuSample, seconds: float) -> float:
    """Above 1, the change is more than a robot makes in `seconds`."""
    (_, force, rate, first), (_, next_force, next_rate, second) = before, after
    impulse = seconds / IMPULSE_LEAP
    leap = dist(force, next_force) * (impulse if impulse > 1.0 / ACCELERATION_LEAP else 1.0 / ACCELERATION_LEAP)
    if (spin := dist(rate, next_rate) / ANGULAR_VELOCITY_LEAP) > leap:
        leap = spin
    if first is None or second is None:
        return leap
    turn = dist(first, second)
    if turn > 1.0:
        # A quaternion and its negative are the same rotation.
        turn = min(turn, dist(first, [-value for value in second]))
    turn /= ORIENTATION_LEAP + ORIENTATION_RATE * seconds
    return turn if turn > leap else leap


def joint_leap(before: JointReading, after: JointReading, seconds: float) -> float:
    leap = dist(before[1], after[1]) / (JOINT_LEAP + JOINT_RATE * seconds)
    if before[2] is None or after[2] is None:
        return leap
    return max(leap, dist(before[2], after[2]) / JOINT_VELOCITY_LEAP)


class Spikes(Generic[Reading]):
    """Only a leap waits, for at most `LONGEST_SPIKE` samples. One that stays is left to the checks."""

    def __init__(self, drop: Drop, leap: Callable[[Reading, Reading, float], float]) -> None:
        self._drop = drop
        self._leap: Callable[[Reading, Reading, float], float] = leap
        self._last: Reading | None = None
        self._held: list[Reading] = []

    def add(self, samples: list[Reading]) -> list[Reading]:
        good = []
        for sample in samples:
            last = self._last
            if last is not None:
                seconds = (sample[0] - last[0]) * 1e-9
                if not 0.0 < seconds < LONGEST_BRIDGED_GAP:
                    good += self.finish()
                elif (
                    not self._held
                    and self._leap(last, sample, seconds if seconds < LONGEST_STEP else LONGEST_STEP) <= 1.0
                ):
                    self._last = sample
                    good.append(sample)
                    continue
            good += self._hold(sample)
        return good

    def finish(self) -> list[Reading]:
        """What follows has nothing to do with what came before."""
        good = self._settle(spikes=len(self._held) if self._last is not None else 0)
        self._last = None
        return good

    def _hold(self, sample: Reading) -> list[Reading]:
        last, held = self._last, self._held
        held.append(sample)
        if len(held) < 2:
            return []
        seconds = min(abs(held[1][0] - held[0][0]) * 1e-9, LONGEST_STEP)
        if last is None:
            # The first reading has neighbours on one side only.
            if len(held) > 2:
                leap = self._leap(held[0], held[1], seconds)
                return self._settle(spikes=int(leap > max(1.0, self._leap(held[1], held[2], seconds) / RETURN_SHARE)))
        elif self._leap(last, sample, seconds) < RETURN_SHARE * self._leap(last, held[-2], seconds):
            return self._settle(spikes=len(held) - 1)
        elif len(held) > LONGEST_SPIKE:
            return self._settle(spikes=0)
        return []

    def _settle(self, spikes: int) -> list[Reading]:
        if spikes:
            self._drop("spike", spikes)
        good, self._held = self._held[spikes:], []
        if good:
            self._last = good[-1]
        return good
