"""The field test and the verdict, on made-up estimates whose errors are known."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.expected_error import Cause, ExpectedError
from focus_odometry.estimation.status import Lapse, Level, Notice
from focus_odometry.evaluation.field.result import FieldTest
from focus_odometry.evaluation.field.run_summary import RunSummary
from focus_odometry.evaluation.field.tape import Span, tape_checks
from focus_odometry.evaluation.field.verdict import Judge, Trust
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.trajectories.other_odometry import OtherOdometry
from focus_odometry.recordings.trajectories.trajectory import Trajectory

SECONDS = np.arange(0, 24.01, 0.1)
STAMPS_NS = np.round(SECONDS * 1e9).astype(np.int64) + 10**12
# The robot stands for 2 s before and after.
PROGRESS = np.clip((SECONDS - 2) / 20, 0, 1)
LINE = 10 * PROGRESS + 0.5j * np.sin(np.pi * PROGRESS)
LOOP = 2j * (1 - np.exp(2j * np.pi * PROGRESS))
ENDS = np.array((10.0, 0.0))


def trajectory(points, rise=0.0, turn=0.0):
    positions = np.column_stack([points.real, points.imag, 0.9 + rise * PROGRESS + 1e-3 * np.sin(9 * np.pi * PROGRESS)])
    return Trajectory(STAMPS_NS, positions, Rotation.from_euler("z", (0.1 + turn) * PROGRESS[:, None]).as_quat())


def estimates(points, sigma=0.1, expected=0.01, rise=0.0, crouch=0.0, turn=0.0):
    path, zero = trajectory(points, rise - crouch, turn), np.zeros(3)
    for stamp_ns, position, orientation, share in zip(*vars(path).values(), PROGRESS, strict=True):
        covariance = np.diag(1e-6 + share * np.array((sigma, sigma, 0.02, 0, 0, 0.01)) ** 2)
        soles = np.tile((0, 0, rise * share), (2, 1))
        estimate = Estimate(int(stamp_ns), position, orientation, zero, zero, covariance, covariance, ENDS, soles, ENDS)
        estimate.expected_error = ExpectedError(expected, 0.0, Cause.STRIDES)
        yield estimate


def result(poses, distance=None, lapses=(), notices=(), parameters=None, restarts=0, gap=0.01, **test):
    poses, run = list(poses), RunSummary()
    for estimate in poses:
        run.add(estimate)
    stream = SimpleNamespace(longest_gap_s=gap)
    status = SimpleNamespace(lapses=lapses, restarts=restarts, imu=stream, joints=stream)
    judge = Judge(run, parameters or Parameters(), status, notices)
    all_poses = Trajectory.from_estimates(poses) if "reference" in test else None
    return FieldTest(distance, **test).result(run, judge, all_poses)


def cells(found, column=1):
    return {row[0]: row[column] for row in found.table}


def test_a_tape_measures_the_straight_line_of_a_walk_that_bends():
    found = result(estimates(1.01 * LINE, rise=0.03, crouch=0.2), 10.0)
    assert cells(found)["Distance error"] == "+0.100 m (1.0 %)"
    assert cells(found)["Distance's 95 % bound"] == f"{1.96 * np.hypot(0.1, 0.02):.3f} m: covered"
    assert cells(found)["Height error"] == "+0.030 m (0.3 %)"
    assert found.verdict.headline.startswith("You can trust this run's distance")
    assert "--closed-loop" in found.verdict.next_step


def test_a_short_walk_has_its_true_percentage_and_standing_has_none():
    assert cells(result(estimates(0.094 * LINE), 1.0))["Distance error"] == "-0.060 m (6.0 %)"
    assert cells(result(estimates(0.001 * LINE), 0.0))["Position error"] == "0.010 m"


def test_the_bound_of_a_loop_is_the_ellipse_in_the_errors_direction():
    covariance = np.diag((1.0, 0.01, 1.0)) - 0.02**2 * np.eye(3)
    for end, is_covered in (((2.4, 0, 0), True), ((2.5, 0, 0), False), ((0, 0.24, 0), True), ((0, 0.25, 0), False)):
        (check,) = tape_checks(Span(np.array(end), 20.0, 5.0), covariance, 0.0, None)
        assert check.exceeds_bound != is_covered


JUMP_HOME = np.where(SECONDS < 20, LINE, 0)
UNTRUSTED = {
    "nothing was measured": (estimates(1.05 * LINE), {}, Trust.UNCHECKED, "--distance"),
    "a loop of the wrong size": (estimates(1.05 * LOOP), {"distance": 0.0}, Trust.UNCHECKED, "--distance"),
    "a taped loop": (estimates(LOOP + 0.3 * PROGRESS), {"distance": 0.3}, Trust.UNCHECKED, "--distance"),
    "standing still": (estimates(0 * LOOP, 0.01), {"distance": 0.0}, Trust.UNCHECKED, "--distance"),
    "short legs": (estimates(0.96 * LINE), {"distance": 10.0}, Trust.NONE, "calibrate"),
    "a small error beyond the bound": (estimates(0.975 * LINE), {"distance": 10.0}, Trust.LIMITED, "calibrate"),
    "a large error inside the bound": (estimates(0.965 * LINE, 0.2), {"distance": 10.0}, Trust.LIMITED, "calibrate"),
    "a tape in feet": (estimates(LINE), {"distance": 32.8}, Trust.NONE, "in metres"),
    "an open loop": (estimates(LOOP + 0.8 * PROGRESS), {"distance": 0.0}, Trust.NONE, "drift"),
    "a loop that climbs": (estimates(LOOP, rise=0.5), {"distance": 0.0}, Trust.NONE, "level"),
    "a floor that may slope": (estimates(LINE, rise=0.5), {"distance": 10.0}, Trust.LIMITED, "level"),
    "a bag that ends early": (list(estimates(LINE))[:210], {"distance": 10.0}, Trust.NONE, "before and after"),
    "right by luck": (estimates(LINE, expected=0.25), {"distance": 10.0}, Trust.NONE, "slippery"),
    "worn legs": (estimates(LINE, expected=0.04), {"distance": 10.0}, Trust.LIMITED, "calibrate"),
    "worn legs, calibrated": (
        estimates(LINE, expected=0.04),
        {"distance": 10.0, "parameters": Parameters(stride_errors=(0.01,) * 5, stride_sigmas=(0.01,) * 5)},
        Trust.LIMITED,
        "efforts",
    ),
    "a silenced warning": (
        estimates(0.95 * LINE, 0.4),
        {"distance": 10.0, "parameters": Parameters(max_expected_error=1.0)},
        Trust.LIMITED,
        "calibrate",
    ),
    "a restart at the origin": (estimates(JUMP_HOME), {"distance": 0.0, "restarts": 1}, Trust.NONE, "Split"),
    "a bag that loops": ([*estimates(LINE), *estimates(LINE)], {"distance": 10.0}, Trust.NONE, "Split"),
    "a gap": (np.delete([*estimates(LINE)], np.s_[50:60]), {"distance": 10.0, "gap": 1.1}, Trust.LIMITED, "cable"),
    "a refusal": (estimates(LINE), {"distance": 10.0, "notices": [Notice(Level.ERROR, "Cure")]}, Trust.LIMITED, "Cure"),
    "being carried": (
        estimates(LINE, 2.0),
        {"distance": 10.0, "lapses": [Lapse(0, 5 * 10**9, "carried", "")]},
        Trust.NONE,
        "own feet",
    ),
    "scale by a reference": (estimates(1.05 * LOOP), {"reference": trajectory(LOOP)}, Trust.LIMITED, "--reference"),
    "heading by a reference": (estimates(LINE, turn=0.4), {"reference": trajectory(LINE)}, Trust.NONE, "drift"),
    "height by a reference": (estimates(LINE, rise=1.0), {"reference": trajectory(LINE)}, Trust.NONE, "level"),
    "doubts that a reference may have missed": (
        estimates(LINE, 2.0),
        {"reference": Trajectory(*(each[:225] for each in vars(trajectory(LINE)).values()))},
        Trust.NONE,
        "calibrate",
    ),
    "a reference of a part": (
        estimates(LINE),
        {"reference": Trajectory(*(each[:150] for each in vars(trajectory(LINE)).values()))},
        Trust.UNCHECKED,
        "whole walk",
    ),
}


@pytest.mark.parametrize(("poses", "given", "trust", "advice"), UNTRUSTED.values(), ids=UNTRUSTED)
def test_no_trust_is_given_for(poses, given, trust, advice):
    verdict = result(poses, **given).verdict
    assert (verdict.trust, advice in verdict.next_step) == (trust, True), verdict
    assert "can trust" not in verdict.headline


def test_a_reference_of_the_whole_run_outweighs_the_odometrys_own_doubt():
    verdict = result(estimates(1.005 * LOOP, 0.5, 0.05), 0.0, reference=trajectory(LOOP)).verdict
    assert verdict.headline == "You can trust this run."


def other(points, rows=slice(None), clock_ns=0, covariance=None):
    path = trajectory(points * np.exp(2j) + 30 - 40j)
    stamps_ns = STAMPS_NS + clock_ns
    path = Trajectory(stamps_ns[rows], path.positions[rows], path.orientations_xyzw[rows])
    return OtherOdometry("/theirs", path, covariance, (stamps_ns[0], stamps_ns[-1]))


@pytest.mark.parametrize("clock_ns", [0, 10**18, -(10**11)])
def test_another_odometry_is_laid_over_ours_whatever_its_origin_heading_and_clock(clock_ns):
    found = result(estimates(LINE), 10.0, other=other(0.9 * LINE, np.s_[::5], clock_ns), reference=trajectory(LINE))
    assert found.compared.path.positions[-1, :2] == pytest.approx(0.9 * ENDS, abs=0.01)
    assert found.compared.warnings == []
    theirs = cells(found, 2)
    assert (theirs["Distance error"], theirs["Distance's 95 % bound"]) == ("-1.000 m (10.0 %)", "no covariance")
    assert float(theirs["Relative error, by the reference"][:-1]) == pytest.approx(10.0, abs=0.2)


def test_the_sway_does_not_turn_it():
    swaying = LINE + 0.04j * np.sin(2 * np.pi * (SECONDS + 0.25)) * (PROGRESS > 0)
    found = result(estimates(swaying), other=other(swaying))
    assert found.compared.path.positions[-1, :2] == pytest.approx((10.0, swaying[-1].imag), abs=1e-3)


def test_its_covariance_is_turned_with_it():
    along = np.array((np.cos(2), np.sin(2), 0))
    found = result(estimates(LINE), 10.0, other=other(0.9 * LINE, covariance=np.outer(along, along) + 1e-9 * np.eye(3)))
    assert cells(found, 2)["Distance's 95 % bound"] == "1.960 m: covered"


@pytest.mark.parametrize(
    ("theirs", "words"),
    [
        (other(LINE, np.s_[61:]), "misses 2.0 m of the walk before"),
        (other(LINE, np.s_[:180]), "misses 2.0 m of the walk after"),
        (other(JUMP_HOME), "jumps by 9.0 m at 20.0 s"),
        (other(LINE, np.s_[:15]), "never changes"),
        (other(LINE, np.s_[:1]), "never changes"),
    ],
)
def test_what_makes_the_comparison_unfair_is_named(theirs, words):
    (warning,) = result(estimates(LINE), 10.0, other=theirs).warnings
    assert words in warning
