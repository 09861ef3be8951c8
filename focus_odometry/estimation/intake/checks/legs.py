"""Do the legs and the gyro tell of the same turns, at the same time and about the same axes?"""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.intake.checks.check import Check, Verdict
from focus_odometry.estimation.intake.checks.leg_fit import GOOD_FIT, leg_misfit, telling
from focus_odometry.estimation.intake.checks.window import Window, lengths, spans, turns_between
from focus_odometry.estimation.intake.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.intake.journal import Fault
from focus_odometry.estimation.intake.offset import offset_fault

# Telling spans: enough to doubt, and enough to refuse.
FEWEST_TO_DOUBT = 15
FEWEST_TO_REFUSE = 55
# Another explanation must leave this much less unexplained than the settings do, as a ratio and outright.
DECISIVE_RATIO = 3.0
DECISIVE_MARGIN = 0.25
# Drivers and filters lag by up to two frames. Longer than these lags, the next step looks the same.
SHORTEST_LAG_FRAMES = 4
LONGEST_LAG_FRAMES = 25
SMALLEST_MISALIGNMENT = math.radians(25)
# The turns must have a second direction, at least this strong beside the first, to show a rotation.
SECOND_DIRECTION = 0.1


class LegCheck(Check):
    """Feet that slip, roll or hang explain nothing, so a fault needs another explanation that fits well."""

    agrees = False
    """Whether the legs have ever plainly matched the gyro."""
    _fault: Fault | None = None

    def review(self, window: Window) -> Verdict | Fault:
        gyro = spans(window.gyro_turns)
        count = int(telling(gyro).sum())
        if count < FEWEST_TO_DOUBT:
            return self._fault or Verdict.PASS
        legs = spans(window.leg_turns)
        misfit = leg_misfit(gyro, legs, FEWEST_TO_DOUBT)
        if misfit < GOOD_FIT:
            self._fault = None
            self.agrees = self.agrees or count >= FEWEST_TO_REFUSE
            return Verdict.PASS
        explanations = [self._lag(gyro, legs)]
        if not self.agrees:
            explanations += [self._mounting(gyro, legs), self._joint_unit(window, gyro)]
        best, fault = min(explanations, key=lambda each: each[0])
        if fault and best < min(GOOD_FIT, misfit / DECISIVE_RATIO, misfit - DECISIVE_MARGIN):
            if count >= FEWEST_TO_REFUSE and window.is_full:
                self._fault = fault
            elif not self.agrees:
                return self._fault or Verdict.DOUBT
        return self._fault or Verdict.PASS

    def _lag(self, gyro: Array, legs: Array) -> tuple[float, Fault | None]:
        reach = min(LONGEST_LAG_FRAMES, len(gyro) // 3)
        lags = range(-reach, reach + 1)
        misfits = [
            leg_misfit(
                gyro[max(0, -lag) : len(gyro) - max(0, lag)],
                legs[max(0, lag) : len(legs) + min(0, lag)],
                FEWEST_TO_DOUBT,
            )
            for lag in lags
        ]
        best = int(np.argmin(misfits))
        if abs(lags[best]) < SHORTEST_LAG_FRAMES or best in (0, len(lags) - 1):
            return misfits[best], None
        # The lowest point of the parabola through the best three.
        before, lowest, after = misfits[best - 1 : best + 2]
        lag = lags[best] + (before - after) / (2 * (before - 2 * lowest + after) + 1e-12)
        return lowest, offset_fault(lag * FRAME_PERIOD, self._parameters.joint_clock_offset, lasting=True)

    def _mounting(self, gyro: Array, legs: Array) -> tuple[float, Fault | None]:
        """The orthogonal Procrustes fit, to the foot that turns as far as the gyro, and then to the one that fits."""
        chosen = telling(gyro)
        turns, feet, rows = gyro[chosen], legs[chosen], np.arange(chosen.sum())
        errors = np.abs(lengths(feet) - lengths(turns)[:, None])
        for _ in range(3):
            weights = 1.0 / (lengths(turns) ** 2 + 10 * errors.min(axis=1) ** 2)
            left, strengths, right = np.linalg.svd((feet[rows, errors.argmin(axis=1)] * weights[:, None]).T @ turns)
            if strengths[2] < SECOND_DIRECTION**2 * strengths[0]:
                left[:, 2] *= np.linalg.det(left @ right)
            rotation = left @ right
            errors = lengths(feet - (turns @ rotation.T)[:, None])
        angle = math.acos(np.clip((rotation.trace() - 1) / 2, -1.0, 1.0))
        if angle < SMALLEST_MISALIGNMENT or strengths[1] < SECOND_DIRECTION * strengths[0]:
            return 1.0, None
        how = "mirrored" if np.linalg.det(rotation) < 0 else f"turned by about {math.degrees(angle):.0f} degrees"
        text = (
            f"By the legs' motion, the gyro's axes are {how} from those of '{self._parameters.imu_frame}'. "
            "Set imu_frame to a link with the sensor's axes, or correct the URDF."
        )
        return leg_misfit(gyro @ rotation.T, legs, FEWEST_TO_DOUBT), Fault("mounting", text)

    def _joint_unit(self, window: Window, gyro: Array) -> tuple[float, Fault | None]:
        """Radians taken for degrees leave the legs straight and still while the body turns."""
        positions = window.joint_positions * DEGREES_PER_RADIAN
        if self._parameters.joint_unit == "rad" or np.abs(positions).max() > math.pi:
            return 1.0, None
        soles = np.array([self._robot.poses(each).foot_rotations for each in positions])
        legs = spans(turns_between(soles.swapaxes(-1, -2)))
        fault = Fault("joint unit", "The joints move 57 times too little: set joint_unit:=rad")
        return leg_misfit(gyro, legs, FEWEST_TO_DOUBT), fault
