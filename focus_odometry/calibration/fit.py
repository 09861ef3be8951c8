"""Running the estimator over whole recordings until what it learns has settled. See docs/derivations.md.

Hindsight adds two things: the joints' zeros and, with a reference or a distance, the legs' length.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.calibration.leg_length import Scale, path_scale
from focus_odometry.calibration.reference_fit import FittedReference, fit_reference
from focus_odometry.calibration.walks import Run, Runner, Walk
from focus_odometry.errors import FocusError
from focus_odometry.estimation.calibration_text import is_determined, is_off
from focus_odometry.estimation.focus.joints.least_squares import OTHER_SIGMAS, ZERO_SIGMA
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS

LEAST_WALKING_SECONDS = 5.0
MOST_PASSES = 4
# A pass has settled if it changes no zero by more than the first, and the legs' length by no more than the second.
SETTLED_ZERO, SETTLED_LENGTH = math.radians(0.3), 0.002
WORST_ZERO = math.radians(2.0)
"""The sigma of a zero, or of the mount's yaw, of which a walk shows nothing."""
REPEATED_ERRORS = 2.0
"""A gait repeats its errors with every step, so the joint fit's sigmas of the zeros are this many times too small."""
FORWARDS = np.array((True, False, True, False, False))
"""Those of the strides' errors that a path's length shows."""


@dataclass(frozen=True)
class Fit:
    found: Calibration
    calibration: Calibration
    """What is to be configured: `found`, less what would only add noise."""
    runs: list[Run]
    references: list[FittedReference]
    before: Scale | None
    after: Scale | None
    """The paths against the references and distances, as configured before and in the last pass."""


class TooLittleWalking(FocusError):
    pass


def fit_calibration(runner: Runner, walks: list[Walk], given: Calibration | None = None) -> Fit:
    """What the walks do not show stays as it is `given`."""
    given = given or Calibration()
    has_efforts = any(frame.mean_efforts is not None for walk in walks for frame in walk.frames)
    start = _first_guess(given, {})
    if has_efforts:
        start = replace(start, joint_compliance={}, joint_stiffening={}, joint_play={}, joint_drag={})
    for number in range(MOST_PASSES):
        runs: list[Run] = []
        for walk in walks:
            runs.append(runner.run(walk, runs[-1].calibration if runs else start))
        if sum(run.walking_seconds for run in runs) < LEAST_WALKING_SECONDS:
            raise TooLittleWalking("Not enough motion to calibrate by. Record two minutes of walking.")
        if number == 0:
            first = runs[-1].calibration
        at_base, references = _at_base(walks, runs)
        scale = path_scale(at_base, [run.path for run in runs])
        # A later pass starts from the give that the same steps showed, so its own sigmas of that are too small.
        give_sigmas = {term: first.sigmas[term] for term in TERMS}
        found = _with_zeros(runner, runs, give_sigmas)
        found = _with_length(found, scale, references, first.sigmas["stride_errors"]) if scale else found
        used = _worth_using(found, given, runner.robot.joint_names)
        if (number or not scale) and _has_settled(start, used, runner.robot.joint_names):
            break
        kept = give_sigmas | ({"stride_prior": found.sigmas["stride_errors"]} if scale else {})
        start = _first_guess(replace(used, gyro_scale_error=given.gyro_scale_error), kept)
    before = path_scale(at_base, [runner.run(walk, given).path for walk in walks]) if scale else None
    return Fit(found, used, runs, references, before, scale)


def _first_guess(calibration: Calibration, sigmas: dict[str, Array]) -> Calibration:
    """Its kinematics as they would be configured, with no evidence but these sigmas."""
    return replace(calibration, stride_prior=np.zeros(5), floor_tilt=np.zeros(2), drift_sums=(0.0, 0.0), sigmas=sigmas)


def _at_base(walks: list[Walk], runs: list[Run]) -> tuple[list[Walk], list[FittedReference]]:
    """The walks with their references on the sensors' clock and at the base, and how those were moved."""
    moved, references = [], []
    for walk, run in zip(walks, runs, strict=True):
        if walk.reference is not None:
            references.append(fit_reference(walk.name, run.path, walk.reference, walk.offsets))
        moved.append(walk if walk.reference is None else replace(walk, reference=references[-1].at_base))
    return moved, references


def _with_zeros(runner: Runner, runs: list[Run], give_sigmas: dict[str, Array]) -> Calibration:
    """What the last run has learnt, with the zeros and the mount's yaw that all the runs show."""
    names, learnt = runner.robot.joint_names, runs[-1].calibration
    learnt = replace(learnt, sigmas={**learnt.sigmas, **give_sigmas})
    values, spreads = np.array([run.zeros_and_mount for run in runs]).swapaxes(0, 1)
    if not values.any():
        return learnt
    zeros, spread = np.average(values, axis=0, weights=spreads**-2.0).tolist(), spreads.min(axis=0)
    # The joint fit's prior holds back this share of each true value.
    held_back = (spread / np.append(np.full(len(names), ZERO_SIGMA), OTHER_SIGMAS[:3])) ** 2
    sigmas = np.hypot(REPEATED_ERRORS * spread, held_back * WORST_ZERO)
    return replace(
        learnt,
        joint_zeros=dict(zip(names, zeros, strict=False)),
        imu_yaw=zeros[-1],
        sigmas={**learnt.sigmas, "joint_zeros": sigmas[: len(names)], "imu_yaw": sigmas[-1]},
    )


def _with_length(found: Calibration, scale: Scale, references: list[FittedReference], strides: Array) -> Calibration:
    """The legs' length takes up the forward errors. `strides` are the sigmas of the other errors that do that."""
    sigma = math.hypot(scale.sigma, max((each.scale_sigma for each in references), default=0.0))
    sigmas = {
        "leg_scale_error": np.hypot(sigma, strides[0]),
        "stride_errors": np.where(FORWARDS, strides.clip(max=sigma), strides),
    }
    error = (1.0 + found.leg_scale_error) * scale.factor - 1.0
    errors = np.where(FORWARDS, 0.0, found.stride_errors)
    return replace(found, leg_scale_error=error, stride_errors=errors, sigmas={**found.sigmas, **sigmas})


def _worth_using(found: Calibration, given: Calibration, names: tuple[str, ...]) -> Calibration:
    is_faulty = found.joint_compliance or is_off(found, "joint_zeros").any() or is_off(found, "imu_yaw").any()
    if "joint_zeros" in found.sigmas and not is_faulty:
        # On sound legs, the gait's own errors are most of what these show.
        found = replace(found, joint_zeros={}, imu_yaw=0.0)
    # What the walks do not show stays as it was given. With none given, a vague zero is better than none.
    if given.joint_zeros and "joint_zeros" in found.sigmas:
        pairs = zip(names, is_determined(found, "joint_zeros"), strict=True)
        kept = {name: given.joint_zeros[name] for name, is_shown in pairs if not is_shown and name in given.joint_zeros}
        found = replace(found, joint_zeros={**found.joint_zeros, **kept})
    if given.imu_yaw and not is_determined(found, "imu_yaw").all():
        found = replace(found, imu_yaw=given.imu_yaw)
    if not is_determined(found, "gyro_scale_error").all():
        found = replace(found, gyro_scale_error=given.gyro_scale_error)
    return replace(found, imu_tilt=np.where(is_determined(found, "imu_tilt"), found.imu_tilt, given.imu_tilt))


def _has_settled(start: Calibration, end: Calibration, names: tuple[str, ...]) -> bool:
    zeros = np.abs(end.by_joint("joint_zeros", names) - start.by_joint("joint_zeros", names)).max()
    length = abs(end.leg_scale_error - start.leg_scale_error)
    bends_as_before = bool(start.joint_compliance) == bool(end.joint_compliance)
    return zeros < SETTLED_ZERO and length < SETTLED_LENGTH and bends_as_before
