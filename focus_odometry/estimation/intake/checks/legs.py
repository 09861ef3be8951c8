"""Do the legs and the gyro tell of the same turns, at the same time and about the same axes?"""

import math
from functools import cached_property

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, FRAME_PERIOD_NS
from focus_odometry.estimation.intake.checks.check import Check, Verdict
from focus_odometry.estimation.intake.checks.leg_fit import GOOD_FIT, excited, leg_misfit, unexplained
from focus_odometry.estimation.intake.checks.window import Window, spans, turns_between
from focus_odometry.estimation.intake.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.intake.offset import offset_fault
from focus_odometry.estimation.rotations import about_z
from focus_odometry.estimation.status import Fault

# The hypotheses beside the settings. First, lags of the joints in frames: past these, the next step looks the same.
LAGS = np.arange(-25, 26)
AS_SET = len(LAGS) // 2
# Drivers and filters lag by less than this, and the estimator allows for it.
SHORTEST_WRONG_LAG = 4
# Then other axes for the gyro, as forward, left and up. A tilted mount is told by gravity instead.
TURNS = (-135, -90, -45, 45, 90, 135, 180)
MOUNTS = [
    *((f"turned by about {abs(angle)} degrees", about_z(math.radians(angle))) for angle in TURNS),
    *(("mirrored", np.diag(signs)) for signs in ((-1, 1, 1), (1, -1, 1), (1, 1, -1), (-1, -1, -1))),
]
IS_ALTERNATIVE = np.append(np.abs(LAGS) >= SHORTEST_WRONG_LAG, [True] * len(MOUNTS))

# Excited spans: enough to doubt, enough to decide, and as many as are remembered.
FEWEST_TO_DOUBT = 15
FEWEST_TO_DECIDE = 55
REMEMBERED = 300
# Rolling and wobbling feet leave up to this share unexplained, on sound data.
WORST_SOUND_MISFIT = 0.65
# By how much another hypothesis must beat the settings: at least the first, and the second over the root of the spans.
# Play in the gears lets another hypothesis win by up to 0.17 on sound data, however long.
SMALLEST_MARGIN = 0.24
CHANCE_MARGIN = 2.8
# By how much the settings must beat every other hypothesis to agree.
PLAIN_MARGIN = 0.075


class LegCheck(Check):
    """Feet that slip, roll or hang explain nothing, so a fault needs another hypothesis that fits plainly better."""

    agrees = False
    """Whether the settings have ever plainly beaten every other hypothesis."""
    _fault: Fault | None = None
    _reviewed_ns = 0
    _tally = np.zeros((2, len(IS_ALTERNATIVE)))
    """For each of `LAGS` and `MOUNTS`: the sum of the misfits, and the count of excited spans."""

    def review(self, window: Window) -> Verdict | Fault:
        gyro = spans(window.gyro_turns)
        new = min(len(gyro), (window.frames[-1].stamp_ns - self._reviewed_ns) // FRAME_PERIOD_NS)
        self._reviewed_ns = window.frames[-1].stamp_ns
        if new and excited(gyro[-new:]).any():
            self._tally = self._tally + self._count(gyro, spans(window.leg_turns), new)
            self._tally *= REMEMBERED / max(REMEMBERED, self._tally[1, AS_SET])
        sums, counts = self._tally
        if counts[AS_SET] < FEWEST_TO_DOUBT:
            return Verdict.PASS
        misfits = np.where(counts >= FEWEST_TO_DOUBT, sums / np.maximum(counts, 1.0), 1.0)
        if self.agrees:
            # Clocks drift, but an IMU stays on its mount.
            misfits[len(LAGS) :] = 1.0
        best, own = int(misfits.argmin()), misfits[~IS_ALTERNATIVE].min()
        count = min(counts[best], counts[AS_SET])
        needed = max(SMALLEST_MARGIN, CHANCE_MARGIN / math.sqrt(max(count, FEWEST_TO_DECIDE)))
        # A few wobbles within the gears' play can favour any other hypothesis, though not by a good fit.
        is_enough = count >= FEWEST_TO_DECIDE * (1 if misfits[best] < GOOD_FIT else 2)
        if misfits[best] > WORST_SOUND_MISFIT:
            self._fault = self._fault or self._joint_unit(window, gyro)
        elif not IS_ALTERNATIVE[best]:
            self._fault = None
            is_plain = misfits[IS_ALTERNATIVE].min() - own > PLAIN_MARGIN
            self.agrees = self.agrees or bool(is_plain and counts.min() >= FEWEST_TO_DECIDE)
        elif misfits[AS_SET] - misfits[best] > needed and is_enough:
            self._fault = self._lag_fault(misfits, best) if best < len(LAGS) else self._mount_fault(best - len(LAGS))
        elif misfits[AS_SET] - misfits[best] > SMALLEST_MARGIN and not self.agrees:
            # Waiting settles nothing once the robot has come to rest.
            return self._fault or (Verdict.DOUBT if excited(gyro[-FEWEST_TO_DOUBT:]).any() else Verdict.PASS)
        return self._fault or Verdict.PASS

    @cached_property
    def _mounts(self) -> Array:
        upright = self._robot.upright_axes
        return np.asarray(upright @ np.array([axes for _, axes in MOUNTS]) @ upright.T)

    def _count(self, gyro: Array, legs: Array, new: int) -> Array:
        """Each pair of spans counts once, when the later of the two is new."""
        now = np.arange(len(gyro) - new, len(gyro))
        gyro_rows, leg_rows = now - np.maximum(LAGS, 0)[:, None], now + np.minimum(LAGS, 0)[:, None]
        turns = np.concatenate([gyro[gyro_rows.clip(0)], gyro[now] @ self._mounts])
        leg_rows = np.concatenate([leg_rows, np.tile(now, (len(MOUNTS), 1))])
        counted = excited(turns) & (leg_rows >= 0)
        counted[: len(LAGS)] &= gyro_rows >= 0
        return np.asarray(np.sum([unexplained(turns, legs[leg_rows.clip(0)]) * counted, counted], axis=2))

    def _lag_fault(self, misfits: Array, best: int) -> Fault:
        lag = float(LAGS[best])
        if 0 < best < len(LAGS) - 1:
            # The lowest point of the parabola through the best three.
            before, lowest, after = misfits[best - 1 : best + 2]
            lag += (before - after) / (2 * (before - 2 * lowest + after) + 1e-12)
        return offset_fault(lag * FRAME_PERIOD, self._parameters.joint_clock_offset, lasting=True)

    def _mount_fault(self, mount: int) -> Fault:
        how, _ = MOUNTS[mount]
        return Fault(
            "mounting",
            f"By the legs' motion, the gyro's axes are {how} from those of '{self._parameters.imu_frame}'. "
            "Set imu_frame to a link with the sensor's axes, or correct the URDF.",
        )

    def _joint_unit(self, window: Window, gyro: Array) -> Fault | None:
        """Radians taken for degrees leave the legs straight and still while the body turns."""
        positions = window.joint_positions * DEGREES_PER_RADIAN
        if self._parameters.joint_unit == "rad" or np.abs(positions).max() > math.pi:
            return None
        soles = np.array([self._robot.poses(each).foot_rotations for each in positions])
        if leg_misfit(gyro, spans(turns_between(soles.swapaxes(-1, -2))), FEWEST_TO_DECIDE) > 2 * GOOD_FIT:
            return None
        return Fault.advising("joint unit", "The joints move 57 times too little:", {"joint_unit": "rad"})
