"""The timed suites run to their end, at their shortest. Their figures are not judged here."""

import re
import subprocess

import pytest


@pytest.mark.parametrize(
    ("suite", "ratios", "text"),
    [("speed", 7, "a node that only echoes"), ("scaling", 3, "long bag"), ("soak", 1, "did not rise: 0.")],
)
def test_a_suite_prints_its_ratios(workspace, tmp_path, suite, ratios, text):
    command = [workspace.programs / "focus-odometry", "benchmark", "--suite", suite, "--seconds", "2"]
    output = subprocess.check_output(command, cwd=tmp_path, env=workspace.environment, text=True)
    figures = [float(figure) for figure in re.findall(r"\*\*([\d.]+)", output)]
    assert len(figures) >= ratios and min(figures) > 0.0
    assert text in output
