"""Fitting the joints' give while the robot walks, and weighing stiff legs against soft ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.joints.least_squares import REMEMBERED_SPANS, LeastSquares
from focus_odometry.estimation.focus.joints.residuals import OVERLAP, LegSample, is_excited, planted_residuals, soles_of
from focus_odometry.estimation.focus.late_joints import effort_spline
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY
from focus_odometry.estimation.kalman import under_priors
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.foot_forces import upward_forces
from focus_odometry.estimation.kinematics.joint_give import TERMS, Give
from focus_odometry.estimation.kinematics.robot import Robot

DEGREE = math.radians(1.0)
STIFF, SOFT = range(2)
"""The first two priors. A given calibration is the third."""
LEAST_EFFORT = 1e-9
"""In any unit, smaller efforts are those of a driver that has none."""
PIECES = 5
"""`JointFit.weigh` works in at most so many pieces, each for another frame."""


@dataclass(frozen=True)
class JointFitSettings:
    """A give is in radians under the peak effort. Sizes are standard deviations."""

    stiff_spread: float = 0.35 * DEGREE
    """What a soft floor or a rolling foot makes all the joints of a stiff leg seem to give."""
    soft_chance: float = 0.3
    soft_give: float = 2.5 * DEGREE
    soft_spread: float = 1.0 * DEGREE
    """The mean give of legs that bend, and how far all the joints of one robot are from that."""
    twin_spread: float = 0.7 * DEGREE
    own_spread: float = 0.6 * DEGREE
    """Of a joint together with its twin on the other leg, and of each joint by itself."""
    stiffening: float = 0.3
    """A gearbox loses about this share of its compliance under a heavy load."""
    play: float = 1e-3
    drag: float = 0.2 * DEGREE
    twin_drag: float = 0.04 * DEGREE
    """What all joints share, and what a pair adds. Left free, a knee's drag would take up the foot's roll."""
    kept_chance: float = 0.9
    least_change: float = 0.05 * DEGREE
    """The chance that a given calibration still holds, and to within how much at best."""
    peak_over_rms: float = 2.2
    """A walk's peak effort, over the RMS effort of its most loaded joint."""
    given_peak_batches: int = 10
    """A given peak effort counts as much as that of so many batches."""
    sign_spans: int = 30
    """It takes so many spans under the whole weight to reverse the efforts' sign.

    Hanging legs pull downwards too, but only with their own weight, and they are soon seen to hang.
    """
    least_vote: float = 0.2
    """Of the whole weight's. Efforts in a large unit seem to bear next to nothing."""
    batch_frames: int = 30
    spans_per_skipped_frame: int = 10
    longest_pause: int = 120
    """The more spans have been seen, the more frames are skipped between two batches, up to this many."""
    news_share: float = 0.15
    """The fit is solved whenever this share of its spans is new."""


class JointFit:
    """It sets the give of `legs`, which is None while stiff legs are the likeliest."""

    def __init__(self, robot: Robot, legs: CalibratedLegs, given: Calibration, settings: JointFitSettings) -> None:
        self._robot, self._legs, self._settings = robot, legs, settings
        self._fit = LeastSquares(len(robot.joint_names))
        self._centres, self._covariances = _cold_priors(robot.leg_joints, settings)
        unknown = np.zeros(len(robot.joint_names))
        self.sigmas = np.array([given.sigmas.get(term, unknown) for term in TERMS])
        """Of the give's weights."""
        self._samples: list[LegSample] = []
        self._pause = self._solved_spans = self._batches = 0
        self._log_peak = 0.0
        self.effort_sign = 1.0
        """It is -1 where the efforts are reported with the opposite sign: they would then pull the robot down."""
        if legs.give:
            self._batches, self._log_peak = settings.given_peak_batches, math.log(legs.give.peak_effort)
            self.effort_sign = math.copysign(1.0, legs.give.weights[0].sum())
        self._given = self._given_prior(legs.give) if legs.give else None
        self._sign_votes = self.effort_sign * settings.sign_spans

    def interrupt(self) -> None:
        """The next frame does not follow the last, or the last was of no use."""
        self._samples.clear()

    def add(self, sample: LegSample) -> list[LegSample] | None:
        """Takes a frame with the mean of its efforts. Returns a batch for `weigh` when one is full."""
        samples, settings = self._samples, self._settings
        if self._pause:
            self._pause -= 1
            return None
        samples.append(sample)
        if len(samples) < settings.batch_frames + OVERLAP:
            return None
        pause = min(self._fit.spans // settings.spans_per_skipped_frame, settings.longest_pause)
        self._samples, self._pause = samples[settings.batch_frames + pause :], max(pause - OVERLAP, 0)
        return samples

    def weigh(self, samples: list[LegSample], efforts_age: float) -> Iterator[None]:
        """It yields between its pieces. The efforts' means are centred `efforts_age` before the frames' ends."""
        robot, settings, fit = self._robot, self._settings, self._fit
        batch = LegSample(*map(np.array, zip(*samples, strict=True)))
        efforts = batch.efforts
        if not (is_excited(batch) and np.abs(efforts).max() > LEAST_EFFORT):
            return
        before, at, after = effort_spline(efforts_age / FRAME_PERIOD)
        efforts[1:-1] = before * efforts[:-2] + at * efforts[1:-1] + after * efforts[2:]
        peak = self._follow_peak(batch)
        yield
        soles = soles_of(robot, self._legs, batch)
        yield
        residuals = planted_residuals(robot, self._legs, batch, soles, peak)
        yield
        if residuals:
            self._follow_sign(batch, len(residuals.values))
            fit.add(residuals)
        if fit.spans - self._solved_spans > settings.news_share * min(fit.spans, REMEMBERED_SPANS):
            evidence, self._solved_spans = fit.evidence_of_give(), fit.spans
            yield
            self._conclude(*evidence, peak)

    def zeros_and_mount(self) -> tuple[Array, Array]:
        """Each joint's zero and then the IMU's rotation on its mount, with their standard deviations."""
        count = len(self._robot.joint_names) + 3
        return self._fit.rest[:count], self._fit.rest_sigmas[:count]

    def _follow_sign(self, batch: LegSample, spans: int) -> None:
        middle = len(batch.efforts) // 2
        forces = upward_forces(self._robot, batch.link_angles[middle], batch.efforts[middle], batch.rotation[middle])
        share = forces.sum() / (GRAVITY * self._robot.mass + LEAST_EFFORT)
        self._sign_votes += spans * math.copysign(min(max(abs(share), self._settings.least_vote), 1.0), share)
        self.effort_sign = math.copysign(1.0, self._sign_votes)

    def _follow_peak(self, batch: LegSample) -> float:
        """Returns the peak effort, in the efforts' own unit."""
        peak = self._settings.peak_over_rms * math.sqrt(np.square(batch.efforts).mean(axis=0).max())
        self._batches += 1
        self._log_peak += (math.log(peak) - self._log_peak) / self._batches
        return math.exp(self._log_peak)

    def _units(self, peak: float) -> Array:
        """From the priors' radians to the units of `TERMS`."""
        sign = self.effort_sign
        return np.repeat((sign / peak, sign / peak, sign, 1.0), len(self._robot.joint_names))

    def _given_prior(self, give: Give) -> tuple[Array, Array]:
        """Its mean and covariance: half of what was given, and half of the prior of soft legs.

        A gait repeats its errors in each launch. Summed without end, they would wear that prior away.
        """
        units = self._units(give.peak_effort)
        information = 0.5 / np.maximum(self.sigmas.ravel() ** 2, (self._settings.least_change * units) ** 2)
        soft = self._centres[SOFT:] * units, 2.0 * self._covariances[SOFT:] * np.outer(units, units)
        return under_priors(np.diag(information), information * give.weights.ravel(), np.ones(1), *soft)[1:]

    def _conclude(self, information: Array, evidence: Array, peak: float) -> None:
        settings, units = self._settings, self._units(peak)
        chances = np.array((1.0 - settings.soft_chance, settings.soft_chance))
        centres, covariances = self._centres * units, self._covariances * np.outer(units, units)
        if self._given:
            chances = np.append(chances * (1.0 - settings.kept_chance), settings.kept_chance)
            centres, covariances = np.vstack((centres, self._given[0])), np.vstack((covariances, self._given[1]))
        weights, means, covariances = under_priors(information, evidence, chances, centres, covariances)
        # A blend would bend stiff legs a little, by all the noise of their efforts.
        likeliest = weights.argmax()
        self._fit.take_give(means[likeliest], covariances[likeliest])
        self._legs.give = None if likeliest == STIFF else Give(means[likeliest].reshape(len(TERMS), -1), peak)
        self.sigmas = np.sqrt(covariances[likeliest].diagonal()).reshape(len(TERMS), -1)


def _cold_priors(leg_joints: Array, settings: JointFitSettings) -> tuple[Array, Array]:
    """The means and the covariances of stiff and of soft legs. They differ only in what all the joints share."""
    count = leg_joints.shape[1]
    place_in_leg = (leg_joints.cumsum(axis=1) * leg_joints).sum(axis=0)
    places = np.where(place_in_leg, place_in_leg, -np.arange(count))
    twins, own = np.equal.outer(places, places), np.eye(count)
    uneven = settings.twin_spread**2 * twins + settings.own_spread**2 * own
    # The stiffening follows the compliance. Beyond that, it and the play are much alike in all joints.
    by_term = np.array((1.0, settings.stiffening, 0.0, 0.0))
    sizes = np.array((0.0, settings.stiffening * settings.soft_give, settings.play, 0.0))
    shapes = np.kron(np.diag(sizes**2), 0.8 + 0.1 * twins + 0.1 * own)
    shapes[-count:, -count:] = settings.drag**2 + settings.twin_drag**2 * twins
    covariances = [
        np.kron(np.outer(by_term, by_term), spread**2 + uneven) + shapes
        for spread in (settings.stiff_spread, settings.soft_spread)
    ]
    centres = np.outer((0.0, settings.soft_give), by_term) + np.array((0.0, 0.0, settings.play, 0.0))
    return np.repeat(centres, count, axis=1), np.array(covariances)
