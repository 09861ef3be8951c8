"""The methods that start from another walk of the same robot: through `calibrate`, or through its memory."""

import tempfile
from dataclasses import replace
from pathlib import Path

from focus_odometry.calibration.fit import fit_calibration
from focus_odometry.calibration.walks import Runner, Walk
from focus_odometry.estimation.kinematics.configured_calibration import with_calibration
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.methods import Run, run_focus
from focus_odometry.recordings.episodes.episode import Episode

CALIBRATED = "focus_calibrated"
AFTER_ANOTHER_WALK = (CALIBRATED, "focus_remembered", "focus_remembered_no_efforts")
WALK_SECONDS = 120.0


def run_after(case: Case, other_walk: Episode, method: str, model: Path | None) -> Run:
    """That walk has no reference."""
    other = Case.from_episode(other_walk)
    if method == CALIBRATED:
        fit = fit_calibration(Runner(other.robot, model), [Walk("other", other.frames)])
        return run_focus(replace(case, parameters=with_calibration(case.parameters, fit.calibration)), method, model)
    with tempfile.TemporaryDirectory() as folder:
        parameters = case.parameters.updated({"memory_file": Path(folder, "memory.json")})
        run_focus(replace(other, parameters=parameters), method, model)
        return run_focus(replace(case, parameters=parameters), method, model)
