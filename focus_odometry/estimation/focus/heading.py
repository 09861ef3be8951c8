"""How far the gyro's heading is off, by rests, by the heading that the IMU reports, and weakly by the planted feet.

There is one independent filter for each grade of gyro and each kind of report. See docs/derivations.md.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.stretches import PERIOD, Stretch
from focus_odometry.estimation.kalman import Filters, normalised
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.rotations import wrap_angle

X, Y, CORRECTION, BIAS, SCALE, REPORT_OFFSET, REPORT_DRIFT, REPORT_SCALE, WANDER, WANDER_RATE, STANCE, TWIST = range(12)
SIZE = 12
POSE = slice(X, CORRECTION + 1)
"""X and Y are the error that the heading's error has put into the published position."""
RAW = 1
"""The second of `HeadingSettings.gyros`."""
UNKNOWN = 3.0
"""The standard deviation of an angle of which nothing is known."""
DEGREE = math.radians(1.0)


class Gyro(NamedTuple):
    share: float
    bias: float
    """The part that the reported heading does not follow."""
    bias_beside_sum: float
    """The same part, where that heading is the sum of the gyro."""

    def unfollowed_bias(self, report: "Report") -> float:
        return self.bias_beside_sum if report.sums_gyro else self.bias


class Report(NamedTuple):
    """A kind of reported heading."""

    share: float
    drift: float = 1e-4
    """It sums this part of the gyro's bias."""
    drift_walk: float = 1e-6
    sums_gyro: bool = False
    wander: float = 0.0
    wander_time: float = 15.0
    """The size and the time constant of an error that comes and goes, as near steel."""
    settles: bool = False
    """Whether that error is there only after power-up."""


@dataclass(frozen=True)
class HeadingSettings:
    """Standard deviations in SI units. Those of a random walk are after one second."""

    gyros: tuple[Gyro, ...] = (Gyro(0.5, 1.5e-3, 5e-5), Gyro(0.5, 0.045, 0.045))
    """One whose bias has been taken out, and a raw one."""
    raw_odds_with_report: float = 0.03
    """An IMU that reports its orientation has mostly taken its gyro's bias out too."""
    reports: tuple[Report, ...] = (
        Report(0.55),
        Report(0.33, 7.5e-4, 5e-6),
        Report(0.2, 2e-3, 3e-5, sums_gyro=True),
        Report(1e-4, 0.03, 3e-5, sums_gyro=True),
        Report(0.05, 4e-4, wander=1.0 * DEGREE),
        Report(0.04, 4e-4, wander=5.0 * DEGREE),
        Report(0.02, 4e-4, wander=6.0 * DEGREE, wander_time=6.0, settles=True),
        Report(0.02, 4e-4, wander=6.0 * DEGREE, wander_time=18.0, settles=True),
    )
    steel_chance: float = 1e-4
    """A report may begin to wander at any time, so those kinds never get less likely than this."""
    tempering: float = 0.2
    """The residuals are correlated, so each counts as this much of an independent one in the weights."""
    jump: float = 5.0
    """An angle that is this many standard deviations from what every filter expects has jumped."""
    bias_walk: float = 2e-5
    own_scale: float = 0.006
    shared_scale: float = 0.005
    """The gyro's scale error has a part that the report shows, and one that the report shares."""
    given_scale: float = 0.001
    """What the first of those is good to at best, once it is configured or recalled."""
    report_noise: float = 2e-3
    report_delay: float = 0.005
    """Times the turn rate, it is a further error."""
    stance_noise: float = 5e-4
    """Of the feet's direction, beyond the legs' own motion."""
    stance_walk: float = 3e-4
    """In a step at rest, as soles and joints settle."""
    bending_share: float = 0.15
    """Of the legs' motion at rest: what may be their bending, which seems to turn that direction."""
    twist: float = 0.025
    twist_walk: float = 0.003
    """The mean rate at which a gait twists its planted feet. Moving legs show no bias that is smaller."""
    twist_noise: float = 0.1
    twist_per_turn: float = 2.0
    """Of that rate over one step, and what each rad/s of the robot's turning adds."""
    pulled: float = 6.0 * DEGREE
    pull_time: float = 60.0
    """A report that leaves the heading by that angle within this time is worth a warning."""


class Heading:
    def __init__(self, upright_axes: Array, given: Calibration, settings: HeadingSettings) -> None:
        self._settings = settings
        mean = np.zeros(SIZE)
        mean[BIAS], mean[SCALE] = given.gyro_bias.dot(upright_axes[:, 2]), given.gyro_scale_error
        first, self._transitions, self._noises = map(np.array, zip(*map(_report_model, settings.reports), strict=True))
        first += _scale_prior(given, settings) + _along(settings.twist, TWIST)
        self._noises += PERIOD * (_along(settings.bias_walk, BIAS) + _along(settings.twist_walk, TWIST))
        biases = np.array(
            [[_along(gyro.unfollowed_bias(each), BIAS) for each in settings.reports] for gyro in settings.gyros]
        )
        shares = np.outer([gyro.share for gyro in settings.gyros], [report.share for report in settings.reports])
        self._filters = Filters(mean, first + biases, shares)
        wanders = [report.wander and not report.settles for report in settings.reports]
        self._least_log_weights = np.where(wanders, math.log(settings.steel_chance), -np.inf)

        # The report, the feet's direction and the planted feet's turn rate, all in the world of the legs' filter.
        self._jacobian = np.zeros((3, SIZE))
        self._jacobian[0, [CORRECTION, REPORT_OFFSET, WANDER]] = 1.0
        self._jacobian[1, [CORRECTION, STANCE]] = -1.0, 1.0
        self._jacobian[2, [BIAS, TWIST]] = 1.0
        self._has_report = False
        self.restart()

    def restart(self) -> None:
        """The legs' filter begins a new world, whose heading is right by definition. All that was learnt stays."""
        kept = np.ones(SIZE)
        kept[[X, Y, CORRECTION, REPORT_OFFSET, STANCE]] = 0.0
        self._filters.predict(np.diag(kept), 0.0, _along(UNKNOWN, REPORT_OFFSET) + _along(UNKNOWN, STANCE))
        self._angles, self._usual_offset, self.report_is_pulled = [0.0, 0.0], math.nan, False
        self._publish()

    def step(self, stretch: Stretch) -> None:
        self._predict(stretch)
        self._observe(stretch)
        self._publish()
        if stretch.reported_yaw is not None:
            offset = self._angles[0] - self.correction
            departure = 0.0 if math.isnan(self._usual_offset) else offset - self._usual_offset
            self._usual_offset = offset - departure * (1.0 - PERIOD / self._settings.pull_time)
            self.report_is_pulled = abs(departure) > self._settings.pulled

    def _predict(self, stretch: Stretch) -> None:
        settings, transitions, shift, walks = self._settings, self._transitions, np.zeros(SIZE), np.zeros(SIZE)
        across = 1j * cmath.rect(1.0, self.correction) * stretch.way
        transitions[:, X, CORRECTION], transitions[:, Y, CORRECTION] = across.real, across.imag
        transitions[:, CORRECTION, SCALE], transitions[:, REPORT_OFFSET, REPORT_SCALE] = stretch.turn, -stretch.turn
        seconds = PERIOD * stretch.uprightness
        transitions[:, CORRECTION, BIAS], transitions[:, REPORT_OFFSET, REPORT_DRIFT] = -seconds, seconds
        shift[POSE] = -across.real * self.correction, -across.imag * self.correction, stretch.gyro_bias * seconds
        settling = settings.stance_walk + settings.bending_share * stretch.leg_motion
        walks[CORRECTION], walks[STANCE] = stretch.angle_variance, (settling if stretch.rests else UNKNOWN) ** 2
        self._filters.predict(transitions, shift, self._noises + np.diag(walks))

    def _observe(self, stretch: Stretch) -> None:
        settings, filters, reported = self._settings, self._filters, stretch.reported_yaw
        seen = self._angles[0] if reported is None else reported, cmath.phase(stretch.stance)
        self._angles = [last + wrap_angle(now - last) for last, now in zip(self._angles, seen, strict=True)]
        values = np.array((*self._angles, stretch.sole_turn_rate + stretch.gyro_bias))
        twist_noise = math.hypot(settings.twist_noise, settings.twist_per_turn * stretch.turn / PERIOD)
        noises = np.array(
            (
                settings.report_noise**2 + (settings.report_delay * stretch.turn_rate) ** 2,
                settings.stance_noise**2 + stretch.rests * stretch.leg_motion**2,
                twist_noise**2 / (stretch.planted + 1e-6),
            )
        )
        if reported is not None and not self._has_report:
            self._has_report = True
            filters.log_weights[RAW] += math.log(settings.raw_odds_with_report)
        rows = slice(int(reported is None), 3)
        squares = (values - filters.means @ self._jacobian.T) ** 2
        variances = ((self._jacobian @ filters.covariances) * self._jacobian).sum(axis=-1) + noises
        surprises = (squares / variances).min(axis=(0, 1))
        for row, offset in enumerate((REPORT_OFFSET, STANCE)):
            if surprises[row] > settings.jump**2:
                filters.covariances[..., offset, offset] += UNKNOWN**2
        filters.observe(self._jacobian[rows], values[rows], np.diag(noises[rows]), settings.tempering)
        filters.log_weights -= filters.log_weights.max()
        likelier = filters.log_weights.max(axis=1, keepdims=True)
        filters.log_weights = np.maximum(filters.log_weights, likelier + self._least_log_weights)

    def _publish(self) -> None:
        """A mean, and its mean square errors over all the filters.

        A plain mean would follow the gait's twist, and soles that settle at rest. So it is taken under the likelier
        gyro alone, and with the weights squared.
        """
        filters, weights = self._filters, normalised(self._filters.log_weights)
        likelier = weights.sum(axis=1).argmax()
        self.values: Array = normalised(2.0 * filters.log_weights[likelier]).dot(filters.means[likelier])
        self.values[:CORRECTION] = 0.0
        errors, weights = (filters.means - self.values).reshape(-1, SIZE), weights.ravel()
        squares = (errors.T * weights).dot(errors)
        squares += weights.dot(filters.covariances.reshape(len(weights), -1)).reshape(SIZE, SIZE)
        self.sigmas: Array = np.sqrt(squares.diagonal())
        self.pose_covariance: Array = squares[POSE, POSE]
        """Of x, y and the heading."""
        self.correction, self.bias = self.values.item(CORRECTION), self.values.item(BIAS)
        self.sigma, self.bias_sigma = self.sigmas.item(CORRECTION), self.sigmas.item(BIAS)


def _report_model(report: Report) -> tuple[Array, Array, Array]:
    """The first covariance, and the transition and the noise of a step without motion."""
    first = _along(report.drift, BIAS, REPORT_DRIFT) + _along(report.wander, WANDER)
    transition, noise = np.eye(SIZE), PERIOD * _along(report.drift_walk, BIAS, REPORT_DRIFT)
    # A critically damped oscillator. Noise keeps it going, unless it settles.
    rate = 1.0 / report.wander_time
    first += _along(report.wander * rate, WANDER_RATE)
    noise += (not report.settles) * 4.0 * rate * PERIOD * _along(report.wander * rate, WANDER_RATE)
    transition[WANDER, WANDER_RATE] = PERIOD
    transition[WANDER_RATE, [WANDER, WANDER_RATE]] = -PERIOD * rate**2, 1.0 - 2.0 * PERIOD * rate
    return first, transition, noise


def _scale_prior(given: Calibration, settings: HeadingSettings) -> Array:
    """An error that has a sigma was learnt from the report. A configured one may or may not be the report's too."""
    error, sigma = given.gyro_scale_error, given.sigmas.get("gyro_scale_error")
    if sigma is not None:
        own, of_report = math.sqrt(max(float(sigma) ** 2 - settings.shared_scale**2, settings.given_scale**2)), 0.0
    else:
        own, of_report = settings.given_scale if error else settings.own_scale, 2.0 * error
    shared = _along(settings.shared_scale, SCALE, REPORT_SCALE)
    return np.asarray(_along(own, SCALE) + shared + _along(of_report, REPORT_SCALE))


def _along(deviation: float, *states: int) -> Array:
    """The covariance of one error that all these states have."""
    direction = np.eye(SIZE)[list(states)].sum(axis=0)
    return np.asarray(deviation**2 * np.outer(direction, direction))
