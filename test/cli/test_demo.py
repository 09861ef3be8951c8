"""The command demo, on the bundled bag."""

import shlex

import pytest
from click.testing import CliRunner

from focus_odometry.cli.main import cli
from focus_odometry.errors import FocusError
from focus_odometry.estimation.methods import METHODS


def test_the_demo_compares_the_methods_and_its_advice_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = CliRunner().invoke(cli, ["demo"], catch_exceptions=False).output.splitlines()
    relative_percent = {words[0]: float(words[1]) for words in map(str.split, lines) if words and words[0] in METHODS}
    assert relative_percent.keys() == set(METHODS)
    assert relative_percent["focus"] == min(relative_percent.values()) < 1.2
    assert (tmp_path / "focus_odometry_demo.png").read_bytes().startswith(b"\x89PNG")

    advice = shlex.split(lines[-1])
    assert "warning" not in CliRunner().invoke(cli, advice[advice.index("replay") :], catch_exceptions=False).output
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(label in page for label in ("ATE", "End-point error", "Heading error"))
    assert 'class="warning"' not in page


def test_an_unknown_plot_format_is_refused_before_the_work():
    with pytest.raises(FocusError, match=r"\.png"):
        CliRunner().invoke(cli, ["demo", "--plot", "plot.tum"], catch_exceptions=False)
