"""The suite `outputs`, at its shortest."""

import re

import mujoco  # noqa: F401 - without it, this file is skipped.
from click.testing import CliRunner

from focus_odometry.cli.main import cli


def test_it_prints_both_tables_and_the_fast_velocity_meets_its_target():
    arguments = "benchmark --suite outputs --episodes 1 --seconds 6 --split validation --jobs 1"
    output = CliRunner().invoke(cli, arguments.split(), catch_exceptions=False, env={"FOCUS_HOLOSOMA": None}).output
    *ratios, map_error_cm = map(float, re.findall(r"\*\*([\d.]+)", output))
    assert len(ratios) == 6 and 0.5 < ratios[0] < 1.2
    assert 0.0 < map_error_cm < 2.0
