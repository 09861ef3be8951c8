"""The third filter: how far the legs' strides are off, by the accelerometer in starts, stops and turns.

Within a stride the legs' errors follow the gait's phase, so it looks only at what outlasts one. It sums the IMU by
itself, a little behind the present. See docs/derivations.md.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.stretches import PERIOD, Stretch
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.estimation.kalman import Bank, merged, under_priors
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.rotations import skew

GAP, VELOCITY, GROUND, TILT = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 11)
ACCELEROMETER_BIAS, ALIASING, GYRO_BIAS, GYRO_COUPLING = slice(11, 14), slice(14, 17), slice(17, 19), slice(19, 21)
ERRORS, RIDE, SIZE = slice(21, 26), slice(26, 29), 29
OVER_A_STRIDE = np.array((1.0, 2.0, 3.0, 3.0, 3.0, 2.0, 1.0)) / 15.0
"""The weights of consecutive stretches."""
PRESENT = len(OVER_A_STRIDE) // 2
DELAY = len(OVER_A_STRIDE) * PERIOD
"""How late a change of the ground's velocity shows."""
STILL, ACCELERATES, RIDES = range(3)
# The errors: shares of the way forwards and sideways, speeds in those directions while the legs step, and an angle.
FORWARD_SCALE = 0


@dataclass(frozen=True)
class StridesSettings:
    """Standard deviations in SI units. Those of a random walk are after one second."""

    widest_errors: tuple[float, ...] = (0.25, 0.25, 0.04, 0.04, 0.04)
    """The filter runs under this prior, and its result is then taken under the narrower ones below."""
    error_time: float = 3e5
    """Over which the errors change by as much."""
    error_per_give: float = 2.0
    """The share by which the strides may change for each radian by which the joints' give does."""
    halving_give: float = 0.01
    """After a change of the give by so many radians, the drift until then counts half."""
    usual_drift: float = 0.003
    usual_errors: tuple[float, ...] = (0.018, 0.018, 0.001, 0.001, 0.006)
    """Of a robot of which the network expects that drift. They grow with the drift to this power,"""
    drift_power: float = 1.5
    fit_errors: tuple[float, ...] = (0.12, 0.12, 0.01, 0.01, 0.04)
    """What the joints' fit leaves of them unseen by the network, for each radian of give that it takes out."""
    surprises: tuple[tuple[float, float], ...] = ((0.92, 1.0), (0.07, 2.5), (0.01, 6.0))
    """and the chance that they are so many times larger."""
    wrong_urdf: float = 0.035
    """The rarest of those also allows for legs of another length, of which the network knows nothing."""
    guess_chance: float = 0.1
    """That errors still hold which were learnt with another network, or on other kinematics."""
    kept_chance: float = 0.9
    """That errors which were learnt earlier still hold, as they do unless the robot was repaired,"""
    change_per_drift: float = 0.3
    """but for this share of those that its drift suggests."""
    imu_errors: tuple[float, ...] = (0.007, 0.007, 0.001, 0.001, 0.005)
    """The accelerometer's own scale and cross-axis errors pass for these."""
    useful_sigma: float = 0.05
    """The widest priors are there to cover the worst legs. An estimate that is vaguer than this is applied in part."""
    gap_noise: float = 0.04
    gap_walk: float = 0.004
    """These two are while the legs step. At rest they are `resting_share` of that."""
    resting_share: float = 0.15
    vertical_gain: float = 4.0
    """The gap walks so many times further upwards, as soles sink in."""
    carried_gap: float = 0.3
    """In a stretch in which the legs bear nothing, and so know nothing."""
    first_velocity: float = 0.5
    first_tilt: float = 0.05
    first_accelerometer_bias: float = 0.15
    first_gyro_bias: float = 0.04
    gyro_coupling: float = 0.007
    """The share of a turn about the vertical that the gyro reads as tilt."""
    accelerometer_bias_walk: float = 6e-4
    gyro_bias_walk: float = 2e-5
    aliasing: float = 1.0
    aliasing_walk: float = 0.05
    """Samples that meet each footfall at the same phase err alike. This is the share of their noise that lasts."""
    noise_gain: float = 3.0
    """On the accelerometer's noise, whose tails are heavy."""
    ground_jolt: float = 0.15
    """By how much the ground's velocity changes in a stretch, where it does."""
    switches: tuple[tuple[float, ...], ...] = ((1.0, 3e-4, 0.0), (0.1, 0.7, 0.2), (0.01, 0.01, 1.0))
    """From each regime to the next: the ground is still, it accelerates, or it moves evenly, as a lift does."""


def effects(step: complex, forward: complex, stepping_time: float) -> tuple[complex, ...]:
    """What each error adds to a level step, as x + iy."""
    own, left = step * forward.conjugate(), 1j * forward
    return own.real * forward, own.imag * left, stepping_time * forward, stepping_time * left, 1j * step


class Strides:
    def __init__(self, upright_axes: Array, given: Calibration, give: float, settings: StridesSettings) -> None:
        """`give` is as for `reopen`. Call `start` next."""
        self._settings, self._level_axes = settings, upright_axes[:, :2].copy()
        self._widest = np.square(settings.widest_errors)
        first = np.zeros(SIZE)
        first[ACCELEROMETER_BIAS], first[GYRO_BIAS] = settings.first_accelerometer_bias, settings.first_gyro_bias
        first[GYRO_COUPLING], first[ERRORS] = settings.gyro_coupling, settings.widest_errors
        first[ALIASING] = settings.aliasing
        self._values, self._covariance = np.zeros(SIZE), np.diag(first**2)

        self._transition, self._walks = np.eye(SIZE), np.zeros(SIZE)
        self._transition[GAP, VELOCITY], self._transition[GAP, GROUND] = PERIOD * np.eye(3), -PERIOD * np.eye(3)
        self._transition[RIDE, GROUND] = PERIOD * np.eye(3)
        self._transition[ERRORS, ERRORS] *= 1.0 - PERIOD / settings.error_time
        self._walks[ERRORS] = 2.0 * self._widest * PERIOD / settings.error_time
        self._walks[ACCELEROMETER_BIAS] = PERIOD * settings.accelerometer_bias_walk**2
        self._walks[ALIASING], self._walks[GYRO_BIAS] = (
            PERIOD * settings.aliasing_walk**2,
            PERIOD * settings.gyro_bias_walk**2,
        )
        self._jacobian = np.eye(SIZE)[GAP]
        jolt = settings.ground_jolt * (np.eye(SIZE)[GROUND] - 0.5 * PERIOD * self._jacobian)
        self._kept, self._jolts = np.ones((3, 1, SIZE)), np.zeros((3, SIZE, SIZE))
        self._kept[STILL, :, GROUND], self._jolts[ACCELERATES] = 0.0, jolt.T @ jolt

        self._drift_sum, self._stepping_sum = given.drift_sums
        self._given_errors, self._given_sigmas = given.stride_prior, given.sigmas.get("stride_prior")
        self._recalled, self._recalled_sigmas = given.stride_evidence, given.sigmas.get("stride_evidence")
        self._reopened, self._give = np.zeros(5), give
        self._up = upright_axes[:, 2].copy()
        self.conclude()

    def start(self) -> None:
        """At first, and after a long gap. The errors of the hardware stay."""
        settings, covariance = self._settings, self._covariance
        self._stretches: deque[Stretch] = deque(maxlen=len(OVER_A_STRIDE))
        self._values[: TILT.stop] = covariance[: TILT.stop] = covariance[:, : TILT.stop] = 0.0
        covariance[VELOCITY, VELOCITY], covariance[TILT, TILT] = (
            settings.first_velocity**2 * np.eye(3),
            settings.first_tilt**2 * np.eye(2),
        )
        self._bank = Bank(self._values, covariance, np.eye(3)[[STILL]], np.array(settings.switches))

    @property
    def ground_velocity(self) -> Array:
        """The floor's estimated velocity, in m/s."""
        return self._values[GROUND]

    @property
    def ride(self) -> Array:
        """How far the floor has moved. A ride shows only after some seconds, and then counts from its start."""
        return np.asarray(self._values[RIDE] + DELAY * self._values[GROUND])

    @property
    def drift_sums(self) -> tuple[float, float]:
        """See `Calibration.drift_sums`."""
        return self._drift_sum, self._stepping_sum

    def correction(self, way: complex, forward: complex, stepping_time: float) -> complex:
        """What is to be added to a level step. The angle is left out: it may be that of the IMU on its mount."""
        (along, across, ahead, aside, _), own = self.errors.tolist(), way * forward.conjugate()
        return forward * complex(along * own.real + ahead * stepping_time, across * own.imag + aside * stepping_time)

    def step(self, stretch: Stretch) -> None:
        settings, stretches = self._settings, self._stretches
        self._drift_sum += stretch.stepping * stretch.drift
        self._stepping_sum += stretch.stepping
        stretches.append(stretch)
        if len(stretches) < len(OVER_A_STRIDE):
            return
        rows = [(each.way, each.forward, each.stepping) for each in stretches]
        step, forward, stepping = OVER_A_STRIDE.dot(rows).tolist()
        shown, activity = (
            effects(stepping * step, forward, stepping.real * PERIOD),
            settings.resting_share + stepping.real,
        )
        self._predict(stretches[PRESENT - 1].rotation, stretches[PRESENT], np.array(shown), activity)
        # There is no gap between the IMU's path and the legs'.
        self._bank.observe(self._jacobian, np.zeros(3), np.eye(3) * (activity * settings.gap_noise) ** 2)
        self._values, self._covariance = self._bank.estimate()

    def reopen(self, give_change: float, give: float) -> None:
        """The joints' give has changed by so many radians, to this size, and so have the errors that it leaves."""
        self._give = give
        settings, kept, walks = self._settings, np.ones(SIZE), np.zeros(SIZE)
        share = min((settings.error_per_give * give_change) ** 2 / self._widest[FORWARD_SCALE], 1.0)
        kept[ERRORS], walks[ERRORS] = math.sqrt(1.0 - share), share * self._widest
        self._bank.predict(np.diag(kept), 0.0, np.diag(walks))
        self._reopened += walks[ERRORS]
        # The drift so far was that of the old kinematics.
        remembered = 1.0 / (1.0 + (give_change / settings.halving_give) ** 2)
        self._drift_sum, self._stepping_sum = remembered * self._drift_sum, remembered * self._stepping_sum

    def _predict(self, rotation: Array, stretch: Stretch, shown: Array, activity: float) -> None:
        """The tilt is the error of `rotation`, which the legs' filter had at the stretch's start."""
        settings, transition, walks, shift = self._settings, self._transition, self._walks, np.zeros(SIZE)
        gained, moved = stretch.imu[:3, 3:].T.dot(rotation.T)
        tilt_x, tilt_y, _ = rotation[2].dot(stretch.imu[:3, :3]).dot(stretch.rotation.T).tolist()
        shift[GAP], shift[VELOCITY] = moved - stretch.step + 0.5 * PERIOD * _GRAVITY_STEP, gained + _GRAVITY_STEP
        shift[TILT] = tilt_y, -tilt_x

        tilting, by_tilt = rotation[:2].dot(self._level_axes), -skew(gained)[:, :2]
        transition[GAP, TILT], transition[VELOCITY, TILT] = skew(stretch.step - moved)[:, :2], by_tilt
        transition[GAP, ACCELEROMETER_BIAS] = -0.5 * PERIOD**2 * rotation
        transition[VELOCITY, ACCELEROMETER_BIAS] = -PERIOD * rotation
        transition[VELOCITY, ALIASING] = math.sqrt(stretch.velocity_variance) * rotation
        transition[TILT, GYRO_BIAS], transition[TILT, GYRO_COUPLING] = -PERIOD * tilting, -stretch.turn * tilting
        transition[VELOCITY, GYRO_BIAS] = -0.5 * PERIOD * by_tilt.dot(tilting)
        transition[:2, ERRORS] = -shown.real, -shown.imag

        gap_walk = PERIOD * (activity * settings.gap_walk) ** 2 + (stretch.carried * settings.carried_gap) ** 2
        walks[GAP] = gap_walk, gap_walk, settings.vertical_gain**2 * gap_walk
        walks[VELOCITY], walks[TILT] = settings.noise_gain**2 * stretch.velocity_variance, stretch.angle_variance
        self._bank.switch()
        self._bank.predict(transition * self._kept, shift, self._jolts + np.diag(walks))

    def conclude(self) -> None:
        """From the errors under the widest prior to those under a mixture of likelier ones."""
        information, evidence = self._accelerometers_evidence()
        # It has seen the legs' errors with its own added. If it misreads gravity, its scale may be as far off.
        imu_errors = np.array(self._settings.imu_errors)
        imu_errors[:2] = np.hypot(imu_errors[:2], self._values[ACCELEROMETER_BIAS].dot(self._up) / GRAVITY)
        blur = np.linalg.inv(np.eye(5) + information * imu_errors**2)
        weights, means, covariances = under_priors(blur.dot(information), blur.dot(evidence), *self._priors())
        mean, covariance = merged(weights[None], means, covariances)
        shares = np.minimum(self._settings.useful_sigma**2 / covariance[0].diagonal(), 1.0)
        self.errors: Array = shares * mean[0]
        """What is to be added to the legs' steps: the weights of `effects`."""
        withheld = mean[0] - self.errors
        self.error_covariance: Array = covariance[0] + np.outer(withheld, withheld)

    def _accelerometers_evidence(self) -> tuple[Array, Array]:
        """An information matrix, and that times the estimate. What was recalled counts if this run bears it out."""
        settings, mean, covariance = self._settings, self._values[ERRORS], self._covariance[ERRORS, ERRORS]
        widest, information = np.diag(self._widest), np.linalg.inv(covariance)
        if self._recalled_sigmas is not None:
            recalled = np.diag(np.minimum(self._recalled_sigmas**2 + self._reopened, self._widest))
            priors = np.array((1.0 - settings.kept_chance, settings.kept_chance)), np.outer((0, 1), self._recalled)
            own = information - np.diag(1.0 / self._widest), information.dot(mean)
            weights, means, covariances = under_priors(*own, *priors, np.array((widest, recalled)))
            mean, covariance = means[weights.argmax()], covariances[weights.argmax()]
            information = np.linalg.inv(covariance)
        self.evidence: tuple[Array, Array] = mean, np.maximum(np.sqrt(covariance.diagonal()), settings.imu_errors)
        """For the next launch: the mean, and standard deviations that more launches cannot shrink without end."""
        return information - np.diag(1.0 / self._widest), information.dot(mean)

    def _priors(self) -> tuple[Array, Array, Array]:
        """Their chances, centres and covariances."""
        settings = self._settings
        drift = (self._drift_sum + settings.usual_drift) / (self._stepping_sum + 1.0)
        usual = np.multiply(settings.usual_errors, (drift / settings.usual_drift) ** settings.drift_power)
        usual = np.hypot(usual, np.multiply(settings.fit_errors, self._give))
        chances, factors = np.transpose(settings.surprises)
        variances = np.outer(factors, usual) ** 2
        variances[-1, :2] += settings.wrong_urdf**2
        centres = np.zeros_like(variances)
        if self._given_sigmas is not None or self._given_errors.any():
            if self._given_sigmas is None:
                chance, given = settings.guess_chance, self._given_errors**2 + usual**2
            else:
                chance, given = settings.kept_chance, self._given_sigmas**2 + (settings.change_per_drift * usual) ** 2
            chances = np.append(chances * (1.0 - chance), chance)
            variances, centres = (
                np.vstack((variances, given + self._reopened)),
                np.vstack((centres, self._given_errors)),
            )
        return chances, centres, np.eye(5) * np.minimum(variances, self._widest)[:, None]


_GRAVITY_STEP = np.array((0.0, 0.0, -GRAVITY * PERIOD))
