"""The command results: saved scores are merged, and each verdict follows from the figures."""

import json

import pytest
from click.testing import CliRunner

from focus_odometry.cli.results import command
from focus_odometry.errors import FocusError
from focus_odometry.lab.benchmark.figures import summary
from focus_odometry.lab.benchmark.suites import BASELINES


def scored(drift, count=6, **more):
    return [{"ate": 3 * drift, "drift_percent": drift, "path_length": 300.0, "lost_poses": 0, **more}] * count


@pytest.fixture
def saved(tmp_path):
    def save(suites, **header):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        path.write_text(json.dumps({"version": 1, "split": "test", "seconds": None, "suites": suites} | header))
        return path

    return save


def results(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


def row(page, start):
    return next(line for line in page.splitlines() if line.startswith(f"| {start}")).strip("| ").split(" | ")[1:]


def test_files_are_merged_and_the_last_counts(saved, tmp_path):
    old = saved({"long_a3": {"focus": scored(0.5), "lowest_foot": scored(0.3), "gtsam": scored(0.2)}})
    new = saved(
        {"walking": {"focus": scored(0.1, 20)}, "long_a3": {"focus": scored(0.05, end_point_error_percent=0.25)}}
    )
    results(old, new, "--output", tmp_path / "results.md")
    page = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert row(page, "A3, ten minutes") == ["300.0", "0.050", "0.25", "-", "0.200 (GTSAM invariant EKF)"]
    assert page.index("A3, ten minutes") < page.index("| A3 walking")


@pytest.mark.parametrize(
    ("suites", "verdict"),
    [
        ({"long_g1": scored(0.099), "long_t1": scored(0.02)}, "met"),
        ({"long_g1": scored(0.101), "long_t1": scored(0.02)}, "**not met**: long_g1 0.101"),
        ({"long_g1": scored(0.099)}, "not measured on long_t1"),
        ({"long_a3": scored(0.1)}, "not measured"),
        ({"long_g1": [*scored(0.01, 5), {"lost_poses": 30000}]}, "**not met**: input was refused in long_g1"),
    ],
)
def test_a_verdict_follows_from_the_figures(saved, suites, verdict):
    page = results(saved({name: {"focus": scores} for name, scores in suites.items()}))
    assert row(page, "Ten minutes on the G1 and the T1")[-1] == verdict


def test_beating_the_baselines_takes_all_of_them(saved):
    baselines = dict.fromkeys(BASELINES, scored(0.9)) | {"lowest_foot": scored(0.4)}
    focus, target = saved({"worn_a3": {"focus": scored(0.14)}}), "Drift over the best baseline's"
    assert row(results(focus, saved({"worn_a3": baselines})), target) == ["worn_a3 0.35", "**not met**"]
    del baselines["lowest_foot"]
    assert row(results(focus, saved({"worn_a3": baselines})), target) == ["-", "not measured"]


def test_the_heading_is_held_against_the_imus_own(saved):
    def headed(ours, **theirs):
        return scored(0.1, 1, final_heading_error_degrees=ours, heading_degrees_per_minute=ours / 60, **theirs)

    hour = {
        "focus": headed(7.6, reported_heading_error_degrees=7.0),
        "focus_no_orientation": headed(30.0, gyro_heading_error_degrees=90.0),
    }
    page = results(saved({"hour": hour}))
    assert row(page, "Heading error at most 0.5°") == ["hour 0.60", "**not met**"]
    assert row(page, "No orientation, from rest: heading error at most")[0] == "hour 0.50"
    assert row(page, "No orientation, from rest: heading error beyond")[0] == "hour -60.00"


def test_a_sigma_is_held_against_the_error_of_all_episodes():
    episodes = [{"position_sigma": 1.0, "position_error": error} for error in (1e-6, 0.5**0.5)]
    assert summary(episodes, "position_sigma_ratio") == pytest.approx(2)


@pytest.mark.parametrize(("count", "header"), [(2, {}), (6, {"split": "validation"}), (6, {"seconds": 5})])
def test_a_smaller_run_meets_no_target(saved, count, header):
    page = results(saved({"long_a3": {"focus": scored(0.01, count)}}, **header))
    assert "| met |" not in page
    assert "The targets are set for" in page


@pytest.mark.parametrize(
    ("suites", "header", "cause"),
    [
        ({}, {"split": "validation"}, "different episodes"),
        ({"hour": {"gtsam": scored(0.1, 2)}}, {}, "different --episodes"),
        ({}, {"version": 2}, "later release"),
        ({"hour": {"focus": [{"ate": "small"}]}}, {}, "is not a file that"),
        ([], {}, "is not a file that"),
        ({"marathon": {}}, {}, "does not know: 'marathon'"),
    ],
)
def test_files_that_do_not_fit_are_refused_and_the_page_is_kept(saved, tmp_path, suites, header, cause):
    files, page = [saved({"hour": {"focus": scored(0.1, 1)}}), saved(suites, **header)], tmp_path / "results.md"
    page.write_text("earlier")
    with pytest.raises(FocusError, match=cause):
        results(*files, "--output", page)
    assert page.read_text() == "earlier"


def test_the_scores_of_the_first_release_open(saved):
    first = {"ate": 0.0128, "drift_percent": 0.036, "path_length": 35.3, "position_coverage": 98.7}
    assert row(results(saved({"walking": {"focus": [first] * 20}})), "A3 walking: drift") == ["walking 0.036", "met"]
