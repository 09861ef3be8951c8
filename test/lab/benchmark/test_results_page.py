"""The command results: saved scores are merged, and each verdict follows from the figures."""

import json

import pytest
from click.testing import CliRunner

from focus_odometry.cli.results import command
from focus_odometry.errors import FocusError
from focus_odometry.lab.benchmark.figures import summary
from focus_odometry.lab.benchmark.suites import SUITES


def scored(error, count=6, **more):
    return [{"ate": 3 * error, "relative_error_percent": error, "path_length": 300.0, "lost_poses": 0, **more}] * count


WORN = {name: scored(0.5) for name, suite in SUITES.items() if suite.group == "worn"}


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
    assert row(page, "A3, ten minutes") == ["300.0", "0.05", "-", "0.25", "-", "0.20 (GTSAM invariant EKF)"]
    assert page.index("A3, ten minutes") < page.index("| A3 walking")


@pytest.mark.parametrize(
    ("suites", "verdict"),
    [
        (WORN | {"worn_g1": scored(1.19)}, "met"),
        (WORN | {"worn_g1": scored(1.21)}, "**not met**: worn_g1 1.21"),
        ({name: WORN[name] for name in list(WORN)[:3]}, "not measured on worn_t1"),
        ({"long_a3": scored(0.1)}, "not measured"),
        ({"worn_g1": [*scored(0.01, 5), {"lost_poses": 30000}]}, "**not met**: input was refused in worn_g1"),
    ],
)
def test_a_verdict_follows_from_the_figures(saved, suites, verdict):
    page = results(saved({name: {"focus": scores} for name, scores in suites.items()}))
    assert row(page, "With efforts: relative error")[-1] == verdict


def test_beating_the_learned_baselines_takes_all_of_them(saved):
    baselines = {"paper": scored(0.9), "coco": scored(0.4), "legolas": scored(0.8)}
    focus, target = saved({"long_a3": {"focus": scored(0.5)}}), "Relative error over the best learned"
    assert row(results(focus, saved({"long_a3": baselines})), target) == ["long_a3 1.25", "**not met**"]
    del baselines["coco"]
    assert row(results(focus, saved({"long_a3": baselines})), target) == ["-", "not measured"]


def test_one_lost_episode_misses_the_target_whatever_the_mean(saved):
    page = results(saved({"long_a3": {"focus": [*scored(0.1, 5), *scored(16.0, 1)]}}))
    assert row(page, "No episode that travels") == ["long_a3 16.00", "**not met**"]


def test_the_situations_are_pooled_against_the_lowest_foot(saved):
    names = [name for name, suite in SUITES.items() if suite.group == "situation"]
    page = results(saved({name: {"focus": scored(1.0, 2), "lowest_foot": scored(4.0, 2)} for name in names}))
    assert row(page, "Relative error over `lowest_foot`") == ["all situations 0.25", "met"]
    assert row(page, "tether")[0] == "1.00 / 4.00"


def test_the_heading_is_held_against_the_imus_own(saved):
    page = results(
        saved({"hour": {"focus": scored(0.1, 1, heading_error_degrees=8.1, reported_heading_rms_degrees=7)}})
    )
    assert row(page, "RMS error in any episode") == ["hour 1.10", "**not met**"]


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
    assert row(results(saved({"walking": {"focus": [first] * 20}})), "A3 walking")[:3] == ["35.3", "-", "0.036"]


def test_the_brief_page_states_each_loss_to_a_baseline(saved):
    suites = {
        "long_a3": {"focus": scored(0.5, position_coverage=80.0), "gtsam": scored(0.2), "coco": scored(0.9)},
        "long_g1": {"focus": scored(0.1, position_coverage=99.0), "gtsam": scored(0.2)},
    }
    page = results(saved(suites), "--brief")
    assert "A3, ten minutes: 0.50 against 0.20 (GTSAM invariant EKF)" in page and "G1, ten minutes:" not in page
    assert row(page, "position")[-1] == "long_a3 (80)" and "| target |" not in page


def test_and_where_the_papers_method_loses(saved):
    suites = {
        "long_a3": {"focus": scored(0.2), "paper": scored(0.7), "gtsam": scored(0.6), "pronto": scored(4.0)},
        "walking": {"focus": scored(0.2), "paper": scored(0.7), "gtsam": scored(1.0), "pronto": scored(4.0)},
    }
    page = results(saved(suites), "--brief")
    assert "- `focus`: all.\n- GTSAM invariant EKF: `long_a3`.\n\n" in page
