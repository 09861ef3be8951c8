from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from walker import walk

from focus_odometry.cli.tune import NAMES, command
from focus_odometry.lab.benchmark import episodes
from focus_odometry.lab.benchmark.learned import Models
from focus_odometry.lab.benchmark.suites import TUNING_SUITES
from focus_odometry.lab.tuning.candidates import CANDIDATES
from focus_odometry.lab.tuning.search import minimise
from focus_odometry.lab.tuning.tuner import Budget, tune_one


def test_the_command_offers_every_candidate():
    assert set(NAMES) == CANDIDATES.keys()


def test_the_search_finds_a_known_minimum_within_its_ranges():
    def cost(settings):
        return (np.log(settings / (0.002, 3.0, 1e3)) ** 2).sum(axis=1)

    best, _ = minimise(cost, np.array([(1e-4, 1.0), (0.1, 10.0), (1.0, 10.0)]), rounds=8, population=20)
    assert best == pytest.approx((0.002, 3.0, 10.0), rel=0.2)


def test_standing_keeps_the_release_load_under_half_the_weight():
    standing = walk(4.0, start_at=10.0)
    standing = replace(standing, imu_accelerations=standing.imu_accelerations + 0.1)
    tuned = tune_one([[walk(4.0)], [standing]], Budget(1, 4.0, 4, 16), Models(), "torque_threshold")
    values = dict(zip(CANDIDATES[tuned.name].value_names, tuned.values, strict=True))
    assert values["touchdown_load"] * values["release_ratio"] < 0.5


@pytest.mark.parametrize("name", ["lowest_foot", "gtsam_load", "pronto", "coco"])
def test_the_command_prints_settings_from_validation_episodes_of_every_suite(monkeypatch, name):
    if name.startswith("gtsam"):
        pytest.importorskip("gtsam")
    calls = set()
    monkeypatch.setattr(episodes, "_simulate", lambda suite, split, *_: calls.add((suite, split)) or walk(2.0))
    arguments = f"--method {name} --episodes 1 --rounds 2 --population 3 --jobs 1"
    output = CliRunner().invoke(command, arguments, catch_exceptions=False).output
    assert calls == {(suite, "validation") for suite in TUNING_SUITES}
    assert f"{name.upper()}_NOISE = " in output
    assert all(f"{value}=" in output for value in CANDIDATES[name].value_names)
