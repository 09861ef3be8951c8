import json
import math
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.transform import Rotation
from walker import A3_ODD_FRAMES, A3_TORSO_IMU, walk

from focus_odometry.cli.benchmark import command
from focus_odometry.errors import FocusError
from focus_odometry.estimation.methods import make_estimator
from focus_odometry.lab.benchmark import episodes, methods, quick
from focus_odometry.lab.benchmark import scores as scoring
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.headings import imu_heading_errors
from focus_odometry.lab.benchmark.learned import Models
from focus_odometry.lab.benchmark.methods import Run, run_estimator, run_focus, run_methods
from focus_odometry.lab.benchmark.page import page
from focus_odometry.lab.benchmark.score_files import ScoreFile
from focus_odometry.lab.benchmark.scores import coverage_percent, lost_poses
from focus_odometry.lab.benchmark.suites import SUITES
from focus_odometry.lab.benchmark.tables import p_value
from focus_odometry.parallel import parallel_map
from focus_odometry.recordings.trajectories.trajectory import Trajectory

QUICK = ["--episodes", "2", "--seconds", "3", "--jobs", "1"]


@pytest.fixture
def simulated(monkeypatch):
    """Kinematic walks stand in for the simulator. Gives the calls that it got."""
    calls = []

    def simulate(suite, split, seed, seconds, sources):
        calls.append((suite, split, seed))
        return walk(seconds, speed=0.4 + 0.1 * seed)

    monkeypatch.setattr(episodes, "_simulate", simulate)
    return calls


def score(case, run, suite="walking"):
    return scoring.score(case, run, SUITES[suite])


def benchmark(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False, env={"FOCUS_HOLOSOMA": None})


def test_the_benchmark_runs_the_same_estimators_as_users_do():
    episode = walk(4.0, robot=A3_TORSO_IMU)
    case = Case.from_episode(episode)
    case.frames[50:60] = [replace(frame, longest_joint_gap=0.2) for frame in case.frames[50:60]]
    for method, run in run_methods(case, ["torque_threshold", "lowest_foot"], Models()).items():
        alone = run_estimator(make_estimator(method, case.robot), case.frames).trajectory
        np.testing.assert_allclose(run.trajectory.positions, alone.positions, atol=1e-9)


@pytest.mark.parametrize(
    ("method", "orientations", "efforts"),
    [("focus", True, True), ("focus_no_orientation", False, True), ("focus_no_efforts", True, False)],
)
def test_a_method_withholds_what_its_name_says(monkeypatch, method, orientations, efforts):
    given, play = [], methods.play
    monkeypatch.setattr(methods, "play", lambda samples, odometry: play(given.extend(samples) or given, odometry))
    run_focus(Case.from_episode(walk(1.5)), method)
    assert any(getattr(sample, "orientation_xyzw", None) for sample, _ in given) == orientations
    assert any(getattr(sample, "efforts", None) for sample, _ in given) == efforts


def test_samples_go_through_the_intake_and_a_gap_costs_poses():
    episode = walk(5.0)
    assert score(case := Case.from_episode(episode), run_focus(case, "focus"))["lost_poses"] == 0
    seconds = (episode.imu_stamps_ns - episode.imu_stamps_ns[0]) * 1e-9
    episode.imu_accelerations[(seconds > 2) & (seconds < 3.5)] = np.nan
    assert 65 <= score(case := Case.from_episode(episode), run_focus(case, "focus"))["lost_poses"] <= 110


def test_poses_missing_at_either_end_are_lost_too():
    stamps_ns = np.arange(501) * 20_000_000
    spans = (stamps_ns[2:-3], stamps_ns[55:], stamps_ns[:-55], [])
    assert [lost_poses((0, 10**10), stamps) for stamps in spans] == [0, 49, 49, 489]


def test_a_refused_episode_loses_every_pose_and_the_run_goes_on(monkeypatch, tmp_path):
    def in_degrees(*_):
        episode = walk(3.0)
        return replace(episode, joint_positions=np.degrees(episode.joint_positions))

    monkeypatch.setattr(episodes, "_simulate", in_degrees)
    benchmark(*QUICK, "--suite", "walking", "--method", "focus", "--method", "gtsam", "--json", tmp_path / "s.json")
    for scores in json.loads((tmp_path / "s.json").read_text())["suites"]["walking"].values():
        assert scores == [{"lost_poses": pytest.approx(140, abs=2)}] * 2


@pytest.mark.parametrize(("walks_from", "tolerance"), [(3.0, 0.06), (1.0, 0.4)], ids=["at rest", "turning meanwhile"])
def test_the_imus_own_heading_errors(walks_from, tolerance):
    episode = walk(10.0, robot=A3_ODD_FRAMES, start_at=walks_from)
    seconds = (episode.imu_stamps_ns - episode.imu_stamps_ns[0]) * 1e-9
    true = Rotation.from_quat(episode.imu_orientations_xyzw)
    episode.imu_orientations_xyzw = (Rotation.from_rotvec(np.outer(1 + 0.002 * seconds, [0, 0, 1])) * true).as_quat()
    episode.imu_angular_velocities += true.inv().apply(np.outer(seconds > 5, [0, 0, 0.01]))
    episode.imu_angular_velocities += 0.01, 0.02, -0.03
    reported = {"reported_heading_error_degrees": 1.146, "reported_heading_rms_degrees": 1.146 / math.sqrt(3)}
    assert imu_heading_errors(episode) == pytest.approx(reported, abs=0.02)
    episode.labels["rest_seconds"] = "2"
    assert imu_heading_errors(episode)["gyro_heading_error_degrees"] == pytest.approx(2.865, abs=tolerance)


@pytest.mark.parametrize("efforts", [True, False])
def test_gtsam_follows_an_exact_walk(efforts):
    case = Case.from_episode(walk(robot=A3_ODD_FRAMES, start_at=1.0))
    if not efforts:
        case.frames = [replace(frame, joint_efforts=None, orientation=None) for frame in case.frames]
    assert score(case, run_methods(case, ["gtsam"], Models())["gtsam"])["ate"] < 0.005


def test_the_true_kinematic_error_is_zero_just_for_planted_feet():
    case = Case.from_episode(walk(robot=A3_ODD_FRAMES, yaw=1.0))
    lifted = case.foot_heights > case.foot_heights.min(axis=1, keepdims=True) + 1e-6
    assert case.kinematic_errors[~lifted].max() < 1e-3 < case.kinematic_errors[lifted].min()


def test_scores_of_a_known_error():
    case = Case.from_episode(walk(curvature=0.0, yaw=1.0))
    reference = case.reference
    ramp = np.linspace(0.0, 1.0, len(reference.stamps_ns))[:, None]
    case.reference = replace(reference, positions=reference.positions * (1, 1, 0) + ramp * (0, 0, 2.0))
    estimate = replace(reference, positions=case.reference.positions + ramp * (0.03, 0.04, -0.1))
    scores = score(case, Run(estimate))
    expected = {"final_position_error": 0.05, "final_heading_error_degrees": 0, "climb": 2.0, "climb_error": 0.1}
    expected |= {"end_point_error_percent": 5 / scores["path_length"], "largest_height_error": 0.1}
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_errors_since_the_start_do_not_depend_on_the_references_axes():
    case = Case.from_episode(walk(yaw=2.0))
    straight = walk().truth
    run = Run(Trajectory(straight.stamps_ns, straight.positions, straight.orientations_xyzw))
    assert score(case, run)["final_position_error"] < 1e-6


@pytest.mark.parametrize(("claimed", "low", "high"), [(1.0, 94, 96), (0.5, 40, 45), (2.0, 99.9, 100)])
def test_coverage_tells_a_true_covariance_from_a_false_one(claimed, low, high):
    factor = np.array([[1.0, 0, 0], [2, 0.1, 0], [0, 1, 3]])
    errors = np.random.default_rng(0).normal(size=(5000, 3)) @ factor.T
    assert low <= coverage_percent(errors, np.tile(claimed**2 * factor @ factor.T, (5000, 1, 1))) <= high


def test_wilcoxon_is_paired_and_two_sided():
    first = [{"ate": 10.0 * i} for i in range(8)]
    second = [{"ate": 10.0 * i + 0.01 * (i + 1)} for i in range(8)]
    assert p_value(first, second) == p_value(second, first) == pytest.approx(2 / 2**8)
    assert p_value(first, first) is None


def test_tables_give_means_cuts_and_ratios():
    def scored(*ates):
        return [{"ate": ate, "path_length": 10.0, "climb": 2.0, "climb_error": ate} for ate in ates]

    ran = {
        "focus": scored(0.01, 0.03),
        "focus_no_orientation": scored(0.02, 0.05),
        "paper": scored(0.1, 0.3),
        "torque_threshold": scored(0.6, 1.0),
    }
    text = page(ScoreFile("test", None, {"terrain": ran}))
    assert "| terrain | 2.00 | 3.50 | 1.75 | 0.5 |" in text
    assert "| terrain | 80.00 | 20.00 | 75.0 | 0.5 |" in text
    assert "| A3 on ramps and stairs | simulated | height error, % of the climb | 1.0 | 1.8 | 10.0 | 40.0 |" in text


def test_the_command_prints_tables_writes_json_and_keeps_episodes(simulated, tmp_path):
    arguments = [*QUICK, "--suite", "dynamic", "--method", "lowest_foot", "--method", "true_weights"]
    first = benchmark(*arguments, "--cache", tmp_path, "--json", tmp_path / "scores.json")
    assert "weights from ground truth" in first.output
    scores = json.loads((tmp_path / "scores.json").read_text())["suites"]["dynamic"]["lowest_foot"]
    assert [episode["amplitude_ratio"] for episode in scores] == pytest.approx([1.0, 1.0], abs=0.02)
    assert benchmark(*arguments, "--cache", tmp_path).output == first.output
    assert simulated == [("dynamic", "test", 0), ("dynamic", "test", 1)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--suite", "icub_walk"], "--recordings"),
        (["--suite", "g1_walk"], "not installed"),
        (["--suite", "standing", "--method", "cut_weights"], "None of these methods"),
    ],
)
def test_what_cannot_run_is_refused_before_any_work(simulated, tmp_path, arguments, cause):
    earlier = tmp_path / "scores.json"
    earlier.write_text("earlier")
    with pytest.raises(FocusError, match=cause):
        benchmark(*QUICK, *arguments, "--json", earlier)
    assert (simulated, earlier.read_text()) == ([], "earlier")


def test_workers_keep_the_order_and_pass_on_faults():
    assert parallel_map(math.sqrt, [9, 1, 4], "roots", jobs=2) == [3, 1, 2]
    with pytest.raises(ValueError, match=r"domain|nonnegative"):
        parallel_map(math.sqrt, [9, -1, 4], "roots", jobs=2)


def test_a_reference_without_a_clock_judges_only_the_paths_length():
    case = Case.from_episode(walk(curvature=0.0))
    reference = case.reference
    late = replace(
        reference, stamps_ns=reference.stamps_ns + 500_000_000, positions=reference.positions * (0.9, 0.9, 1)
    )
    found = score(case, Run(late), "go1_trot")
    assert found["length_error_percent"] == pytest.approx(-10, abs=1e-6)
    assert not {"ate", "relative_error_percent"} & found.keys()


def test_the_quick_table_shows_both_methods_and_keeps_its_episodes(simulated, tmp_path):
    arguments = ["--quick", "--suite", "walking", "--suite", "tether_a3", "--seconds", "3", "--jobs", "1"]
    table = benchmark(*arguments, "--cache", tmp_path).output
    kind, episode, relative, *_, coverage, _, _ = table.splitlines()[5].strip("| ").split(" | ")
    assert (kind, episode, len(coverage.split())) == ("Situations", "tether_a3 0", 11)
    assert all(float(each) < 5 for each in relative.split(" / "))
    assert benchmark(*arguments, "--cache", tmp_path).output == table
    assert simulated == [("tether_a3", "validation", 0), ("walking", "validation", 0)]


def test_the_quick_table_has_every_situation():
    tasks = quick.quick_tasks(episodes.Sources(), list(SUITES))
    shown = {suite.rsplit("_", 1)[0] for each in tasks.values() for suite, _ in each}
    assert shown >= {name.rsplit("_", 1)[0] for name, suite in SUITES.items() if suite.group == "situation"}
