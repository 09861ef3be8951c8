"""The method `focus_calibrated`: `focus`, from what `calibrate` makes of another walk of the same robot."""

from dataclasses import replace
from pathlib import Path

from focus_odometry.calibration.fit import fit_calibration
from focus_odometry.calibration.walks import Runner, Walk
from focus_odometry.estimation.kinematics.configured_calibration import with_calibration
from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.methods import run_focus
from focus_odometry.lab.benchmark.score_files import Scores
from focus_odometry.lab.benchmark.scores import score
from focus_odometry.lab.benchmark.suites import Suite
from focus_odometry.lab.simulation.sensors.leg_length import understate_legs
from focus_odometry.recordings.episodes.episode import Episode

CALIBRATED = "focus_calibrated"
WALK_SECONDS = 120.0
LEG_SCALE = 1.02


def score_calibrated(case: Case, suite: Suite, other_walk: Episode, model: Path | None) -> Scores:
    """That walk is fitted twice: with no reference, and with one under a URDF whose legs are too short."""
    other = Case.from_episode(other_walk)
    fit = fit_calibration(Runner(other.robot, model), [Walk("other", other.frames)])
    calibrated = replace(case, parameters=with_calibration(case.parameters, fit.calibration))
    scores = score(case, run_focus(calibrated, CALIBRATED, model), suite)

    short_legs = understate_legs(other_walk.robot, LEG_SCALE).build()
    walk = Walk("other", other.frames, other.reference, ReferenceOffsets("auto", "auto"))
    found = 1.0 + fit_calibration(Runner(short_legs, model), [walk]).calibration.leg_scale_error
    return scores | {"leg_scale_error_percent": 100.0 * abs(found / LEG_SCALE - 1.0)}
