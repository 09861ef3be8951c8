"""The player behind `demo:=true`."""

import numpy as np
import pytest
from bench import TIMEOUT, poses_of
from nav_msgs.msg import Odometry

from focus_odometry.ros.names import DEMO_TOPICS


def test_the_bundled_walk_moves_odom(bench):
    node = bench.start_node(**DEMO_TOPICS)
    bench.run(bench.workspace.programs / "focus_demo_player")
    odometry = bench.record(Odometry, "/odom")
    bench.wait_for(lambda: odometry and np.linalg.norm(poses_of(odometry[-1:])[0, :2]) > 0.3)
    assert np.isfinite(poses_of(odometry)).all()
    assert "[ERROR]" not in node.log


@pytest.mark.parametrize(("package", "name"), [("sensor_msgs", "Imu"), ("unitree_hg", "LowState")])
def test_it_does_not_play_beside_a_robot(bench, package, name):
    bench.node.create_publisher(getattr(pytest.importorskip(f"{package}.msg"), name), "/robot/imu", 1)
    bench.start_node(**DEMO_TOPICS)
    player = bench.run(bench.workspace.programs / "focus_demo_player")
    assert bench.programs.pop().process.wait(TIMEOUT) == 1
    assert "/robot/imu" in player.log and "namespace:=demo" in player.log
