import pytest
from walker import walk

from focus_odometry.lab.benchmark import methods, runner
from focus_odometry.lab.benchmark.calibrated import AFTER_ANOTHER_WALK, CALIBRATED
from focus_odometry.lab.benchmark.case import Case


@pytest.mark.parametrize("method", AFTER_ANOTHER_WALK)
def test_the_robot_starts_from_what_another_walk_has_taught(monkeypatch, method):
    orders, starts, play = [], [], methods.play
    monkeypatch.setattr(runner, "load_case", lambda *_: Case.from_episode(walk(2.0)))
    monkeypatch.setattr(
        runner, "simulated_episode", lambda *_, **order: orders.append(order) or walk(9.0, 0.6, imu_rate=100)
    )
    monkeypatch.setattr(
        methods, "play", lambda samples, odometry: starts.append(odometry.calibration) or play(samples, odometry)
    )
    (scores,) = runner.run_benchmark(runner.Plan(["worn_a3"], [method], episodes=1), jobs=1)["worn_a3"][method]
    assert orders == [{"walk": 1}]
    assert {"imu_tilt", "stride_prior" if method == CALIBRATED else "stride_evidence"} <= starts[-1].sigmas.keys()
    assert scores["ate"] < 0.01
