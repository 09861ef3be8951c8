"""The second filter: how far the gyro's heading is off, by rests and by the heading that the IMU reports.

Moving legs teach it nothing: a few mm/s between left and right would read as a turn. See docs/derivations.md.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.stretches import PERIOD, Stretch
from focus_odometry.estimation.kalman import Bank
from focus_odometry.estimation.rotations import wrap_angle

CORRECTION, BIAS, SCALE, REPORT_OFFSET, REPORT_DRIFT, REPORT_SCALE, WANDER, WANDER_RATE, STANCE = range(9)
SIZE = 9
STEADY, WANDERS, PULLED, JUMPS, FEET_TURN = range(5)
UNKNOWN = 3.0


class Imu(NamedTuple):
    """A kind of IMU. A report that shares part of the gyro's bias drifts by that part."""

    share: float
    own_bias: float
    own_walk: float
    shared_bias: float
    shared_walk: float


@dataclass(frozen=True)
class HeadingSettings:
    """Standard deviations in SI units. Those of a random walk are after one second."""

    kinds: tuple[Imu, ...] = (
        Imu(0.85, 1.5e-3, 2e-5, 1e-4, 1e-6),
        Imu(0.08, 1.5e-3, 2e-5, 6e-4, 2e-5),
        Imu(0.03, 2e-4, 2e-6, 2e-3, 2e-5),
        Imu(0.03, 6e-3, 5e-5, 1e-4, 1e-6),
        Imu(0.003, 0.04, 1e-4, 1e-4, 1e-6),
        Imu(0.0005, 2e-4, 2e-6, 0.04, 2e-5),
    )
    """Its report is steady, drifts, or sums the gyro; and three whose gyro has a large bias."""
    own_scale: float = 0.006
    shared_scale: float = 0.005
    """Nothing can show an error of scale that the report shares."""
    wanders: tuple[float, float] = (math.radians(1.0), math.radians(6.0))
    """Of a report that wanders, and of one that is pulled, as by steel."""
    wander_period: float = 60.0
    first_regimes: tuple[float, ...] = (0.94, 0.04, 0.02, 0.0, 0.0)
    switch_chance: float = 1e-5
    """From one regime to another, in a step."""
    wander_time: float = 100.0
    turning_time: float = 2.0
    """How long a wander lasts, and feet that turn under a robot at rest."""
    report_noise: float = 2e-3
    report_delay: float = 0.005
    """Times the turn rate, it is a further error."""
    stance_noise: float = 5e-4
    """Of the feet's direction, beyond the legs' own motion."""
    stance_walk: float = 3e-4
    """In a step at rest, as soles and joints settle."""
    twist_share: float = 0.15
    """Of the legs' motion at rest: what may be their bending, which seems to turn that direction."""
    feet_turn: float = 0.05
    """In a step, where they do turn."""


class Heading:
    def __init__(self, bias: float, scale_error: float, settings: HeadingSettings) -> None:
        self._settings = settings
        mean, rate = np.zeros(SIZE), math.tau / settings.wander_period
        mean[BIAS], mean[SCALE] = bias, scale_error
        self._transition = np.eye(SIZE)
        self._transition[CORRECTION, BIAS] = -PERIOD
        self._transition[REPORT_OFFSET, REPORT_DRIFT] = self._transition[WANDER, WANDER_RATE] = PERIOD
        # A critically damped oscillator that noise drives.
        self._transition[WANDER_RATE, WANDER : WANDER_RATE + 1] = -PERIOD * rate**2, 1.0 - 2.0 * PERIOD * rate

        weights = np.outer([kind.share for kind in settings.kinds], settings.first_regimes)
        first, self._noise = np.zeros((2, *weights.shape, SIZE, SIZE))
        for index, kind in enumerate(settings.kinds):
            first[index] += _along(kind.own_bias, BIAS) + _along(kind.shared_bias, BIAS, REPORT_DRIFT)
            self._noise[index] += PERIOD * (_along(kind.own_walk, BIAS) + _along(kind.shared_walk, BIAS, REPORT_DRIFT))
        first += _along(settings.own_scale, SCALE) + _along(settings.shared_scale, SCALE, REPORT_SCALE)
        first += _along(UNKNOWN, REPORT_OFFSET) + _along(UNKNOWN, STANCE)
        for regime, size in zip((WANDERS, PULLED), settings.wanders, strict=True):
            first[:, regime] += _along(size, WANDER) + _along(size * rate, WANDER_RATE)
            self._noise[:, regime] += 4.0 * rate * PERIOD * _along(size * rate, WANDER_RATE)
        self._noise[:, JUMPS] += _along(1.0, REPORT_OFFSET)
        self._noise[:, FEET_TURN] += _along(settings.feet_turn, STANCE)
        switches = np.full((5, 5), settings.switch_chance)
        np.fill_diagonal(switches, (1.0, 1.0, 1.0, 0.2, 1.0))
        switches[1:, STEADY] = *[PERIOD / settings.wander_time] * 2, 0.5, PERIOD / settings.turning_time
        switches[JUMPS, PULLED] = 0.3
        self._bank = Bank(mean, first, weights, switches)

        self._jacobian = np.zeros((2, SIZE))
        self._jacobian[0, [CORRECTION, REPORT_OFFSET, WANDER]], self._jacobian[1, [CORRECTION, STANCE]] = 1.0, (-1, 1)
        self._unwrapped, self._usual_offset, self.report_is_pulled = [0.0, 0.0], math.nan, False
        self._publish()

    def step(self, stretch: Stretch, rests: bool) -> None:
        """The legs' filter has taken `bias` out of the stretch. At rest, the feet do not turn."""
        settings, reported = self._settings, stretch.reported_yaw
        self._transition[CORRECTION, SCALE], self._transition[REPORT_OFFSET, REPORT_SCALE] = stretch.turn, -stretch.turn
        shift, walks = np.zeros(SIZE), np.zeros(SIZE)
        twist = settings.stance_walk + settings.twist_share * stretch.leg_motion if rests else UNKNOWN
        shift[CORRECTION], walks[CORRECTION], walks[STANCE] = self.bias * PERIOD, stretch.angle_variance, twist**2
        self._bank.predict(self._transition, shift, self._noise + np.diag(walks))

        seen = self._unwrapped[0] if reported is None else reported, cmath.phase(stretch.stance)
        self._unwrapped = [last + wrap_angle(now - last) for last, now in zip(self._unwrapped, seen, strict=True)]
        report_noise = math.hypot(settings.report_noise, settings.report_delay * stretch.turn_rate)
        rows, noise = (
            slice(int(reported is None), 2),
            np.diag((report_noise**2, settings.stance_noise**2 + rests * stretch.leg_motion**2)),
        )
        self._bank.observe(self._jacobian[rows], np.array(self._unwrapped[rows]), noise[rows, rows])
        self._publish()
        if reported is not None:
            offset = self._unwrapped[0] - self.correction
            departure = 0.0 if math.isnan(self._usual_offset) else offset - self._usual_offset
            self._usual_offset = offset - departure * (1.0 - PERIOD / settings.wander_period)
            self.report_is_pulled = abs(departure) > settings.wanders[1]

    def observe_rate_error(self, error: float, sigma: float) -> float:
        """An external pose finds that the heading turns too fast by this, in rad/s. Returns what is taken out."""
        before = self.bias
        self._bank.observe(np.eye(SIZE)[[BIAS]], np.array([before + error]), np.array([[sigma**2]]))
        self._publish()
        return float(self.bias - before)

    def _publish(self) -> None:
        mean, covariance, _ = self._bank.estimate()
        self.values: Array = mean
        self.sigmas: Array = np.sqrt(covariance.diagonal())
        self.correction, self.bias = mean.item(CORRECTION), mean.item(BIAS)
        self.sigma, self.bias_sigma = self.sigmas.item(CORRECTION), self.sigmas.item(BIAS)


def _along(deviation: float, *states: int) -> Array:
    """The covariance of one error that all these states have."""
    direction = np.eye(SIZE)[list(states)].sum(axis=0)
    return np.asarray(deviation**2 * np.outer(direction, direction))
