"""What a sensor did not measure: repeats, spikes, the states of a second robot, and values beyond its range."""

from collections.abc import Callable
from itertools import pairwise, starmap
from math import dist, hypot
from operator import ne
from typing import Any

from focus_odometry.estimation.intake.readings import LONGEST_GAP_NS, Drop, Reading, Tally
from focus_odometry.estimation.samples import ImuSample, JointReading, Vector3

# A coarse sensor at rest changes a value now and then. One that moves, or shows its noise, changes over this share.
LIVELY_SHARE = 1 / 3
# After a spike, of up to so many samples, the signal is back to within this share of it.
LONGEST_SPIKE = 3
RETURN_SHARE = 0.25
# An impact is a real spike. No landing gives this many m/s^2, or adds this many m/s in one sample.
ACCELERATION_LEAP = 500.0
IMPULSE_LEAP = 2.5
ANGULAR_VELOCITY_LEAP = 6.0
# Half of an angle, in radians, as quaternions measure it; and per second.
ORIENTATION_LEAP = 0.04
ORIENTATION_RATE = 4.0
# Over all the joints together: in radians, per second, and of the velocities.
JOINT_LEAP = 0.1
JOINT_RATE = 20.0
JOINT_VELOCITY_LEAP = 50.0
# A gap does not make a leap look smaller.
LONGEST_STEP_NS = 20_000_000
# Two robots differ in so many joints by more radians than an encoder flickers, and than a joint that chatters at this
# many rad/s^2 goes there and back.
RIVAL_JOINTS = 3
RIVAL_ANGLE = 0.015
CHATTER = 3000.0
RIVAL = "second publisher"
# A signal meets the end of its range with a corner: by at least this share of it in one sample.
CORNER = 0.01
# So many samples must repeat the largest value after a corner, and ten times as many after a smooth peak.
FLAT_SAMPLES = 2.0
SMOOTH_SHARE = 0.1

Leap = Callable[[Any, Any, float], float]
"""Above 1, the change between two readings is more than a robot makes in the seconds given."""


class Repeats:
    """A lively signal does not stand exactly still at once, so a reading that repeats it was only sent again.

    If it stands for longer than a gap is bridged, it may be an ideal simulation at rest. That is left to the checks.
    """

    def __init__(self, drop: Drop) -> None:
        self._drop, self._stands_still = drop, False
        self._last: tuple[float, ...] = ()
        self._earlier: tuple[float, ...] = ()
        self._held: list[Any] = []

    def add(self, readings: list[Reading]) -> list[Reading]:
        fresh, held = [], self._held
        for reading in readings:
            # Joints count by their positions alone: a driver may difference those anew for each message.
            measured = reading[1] + reading[2] if isinstance(reading, ImuSample) else reading[1]
            if measured != self._last:
                if held and _is_lively(measured, self._last):
                    self._drop("repeated", len(held))
                    held.clear()
                self._earlier, self._last, self._stands_still = self._last, measured, False
            elif not self._stands_still:
                has_lasted = bool(held) and reading[0] - held[0][0] > LONGEST_GAP_NS
                self._stands_still = has_lasted or not _is_lively(measured, self._earlier)
                if not self._stands_still:
                    held.append(reading)
                    continue
            if held:
                fresh += held
                held.clear()
            fresh.append(reading)
        return fresh


def _is_lively(now: tuple[float, ...], before: tuple[float, ...]) -> bool:
    return not before or bool(sum(map(ne, now, before)) > LIVELY_SHARE * len(now))


def imu_leap(before: ImuSample, after: ImuSample, seconds: float) -> float:
    (_, force, rate, first), (_, next_force, next_rate, second) = before, after
    jolt = dist(force, next_force)
    turn = dist(first, second) if first and second else 0.0
    if turn > 1.0 and first and second:
        # A quaternion and its negative are the same rotation.
        turn = min(turn, dist(first, [-value for value in second]))
    spin = dist(rate, next_rate) / ANGULAR_VELOCITY_LEAP
    turn /= ORIENTATION_LEAP + ORIENTATION_RATE * seconds
    return max(jolt / ACCELERATION_LEAP, jolt * seconds / IMPULSE_LEAP, spin, turn)


def joint_leap(before: JointReading, after: JointReading, seconds: float) -> float:
    leap = dist(before[1], after[1]) / (JOINT_LEAP + JOINT_RATE * seconds)
    return max(leap, dist(before[2], after[2]) / JOINT_VELOCITY_LEAP) if before[2] and after[2] else leap


class Spikes:
    """Drops readings that leap away from their neighbours and straight back. One that stays is left to the checks."""

    def __init__(self, drop: Drop, leap: Leap) -> None:
        self._drop, self._leap, self.longest_gap_ns = drop, leap, 0
        self._last: Any = None
        self._held: list[Any] = []

    def add(self, readings: list[Reading]) -> list[Reading]:
        good, held, leap, last = [], self._held, self._leap, self._last
        for reading in readings:
            step_ns = reading[0] - (held[-1] if held else last or reading)[0]
            if step_ns > self.longest_gap_ns:
                self.longest_gap_ns = step_ns
            seconds = (step_ns if step_ns < LONGEST_STEP_NS else LONGEST_STEP_NS) * 1e-9
            if last and not held and leap(last, reading, seconds) <= 1.0:
                good.append(last := reading)
                continue
            held.append(reading)
            if last and len(held) > 1 and leap(last, reading, seconds) < RETURN_SHARE * leap(last, held[-2], seconds):
                spikes = len(held) - 1
            elif len(held) > LONGEST_SPIKE:
                # At the start and after a gap, the first reading has neighbours on one side only.
                first, second = leap(held[0], held[1], seconds), leap(held[1], held[2], seconds)
                spikes = int(first > max(1.0, second / RETURN_SHARE))
            else:
                continue
            self._drop("spike", spikes)
            good += held[spikes:]
            last = reading
            held.clear()
        self._last = last
        return good


class Rival:
    """Two robots, or a robot and a simulator, take turns on a topic. So the joints keep leaping to and fro."""

    def __init__(self, drop: Drop) -> None:
        self._drop, self._returns = drop, Tally()
        self._last: Any = None
        self._before_leap: tuple[float, ...] = ()

    def add(self, readings: list[Reading]) -> list[Reading]:
        """Gives none for as long as there are two."""
        alone = [each for each in readings if not self._returns.is_frequent(self._has_returned(each))]
        self._drop(RIVAL, len(readings) - len(alone))
        return alone

    def _has_returned(self, reading: Reading) -> bool:
        (last_ns, last, *_), now, self._last = self._last or reading, reading[1], reading
        if dist(now, last) < (angle := RIVAL_ANGLE + CHATTER / 2 * ((reading[0] - last_ns) * 1e-9) ** 2):
            return False
        before, self._before_leap = self._before_leap or last, last
        moves = ((abs(new - old), abs(new - older)) for new, old, older in zip(now, last, before, strict=True))
        return sum(step > angle and rest < RETURN_SHARE * step for step, rest in moves) >= RIVAL_JOINTS


class Clipping:
    """For one sensor. An axis clips if it stays at its largest value so far while another axis goes on."""

    def __init__(self, smallest_range: float) -> None:
        self._smallest_range = smallest_range
        # For each axis, forwards and backwards.
        self._largest, self._flat, self._worth = [smallest_range] * 6, [0.0] * 6, [0.0] * 6

    def clips(self, block: tuple[Vector3, ...]) -> bool:
        if max(starmap(hypot, block)) < self._smallest_range:
            return False
        return sum(starmap(self._clips, pairwise(block))) > 0

    def _clips(self, before: Vector3, now: Vector3) -> bool:
        for axis, (earlier, value) in enumerate(zip(before, now, strict=True)):
            side, size = 2 * axis + (value < 0), abs(value)
            if size < self._largest[side]:
                continue
            if size > self._largest[side]:
                self._largest[side], self._flat[side] = size, 0.0
            if value != earlier:
                self._worth[side] = 1.0 if abs(value - earlier) > CORNER * size else SMOOTH_SHARE
            elif before != now:
                self._flat[side] += self._worth[side]
            if self._flat[side] >= FLAT_SAMPLES:
                return True
        return False
