from walker import walk

from focus_odometry.lab.benchmark import calibrated, runner
from focus_odometry.lab.benchmark.case import Case


def test_the_robot_is_calibrated_on_another_walk_and_its_long_legs_are_found(monkeypatch):
    orders, used, run_focus = [], [], calibrated.run_focus
    monkeypatch.setattr(runner, "load_case", lambda *_: Case.from_episode(walk(2.0)))
    monkeypatch.setattr(
        runner, "simulated_episode", lambda *_, **order: orders.append(order) or walk(9.0, 0.6, imu_rate=100)
    )
    monkeypatch.setattr(calibrated, "run_focus", lambda case, *rest: used.append(case) or run_focus(case, *rest))
    results = runner.run_benchmark(runner.Plan(["worn_a3"], ["focus_calibrated"], episodes=1), jobs=1)
    (scores,) = results["worn_a3"]["focus_calibrated"]
    assert orders == [{"walk": 1}]
    assert used[0].parameters.imu_mount
    assert used[0].parameters.leg_scale == 1.0
    assert scores["ate"] < 0.01
    assert scores["leg_scale_error_percent"] < 0.3
