"""The package built with colcon, and a DDS domain on loopback in which to run it."""

import os

import pytest
import rclpy
from bench import Bench, build_workspace

from focus_odometry.ros.isolation import isolated_environment

# launch_ros has no wheel, so only a real ROS installation can run this file.
MAY_SKIP = "test_launch.py"


def fail_if_skipped(report):
    if report.skipped and os.environ.get("FOCUS_REQUIRE_ROS") and os.path.basename(report.fspath) != MAY_SKIP:
        report.outcome, report.longrepr = "failed", f"A ROS test may not be skipped here: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    fail_if_skipped((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_if_skipped((yield).get_result())


@pytest.fixture(scope="session")
def isolation():
    environment = isolated_environment()
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - environment.keys():
            patch.delenv(name)
        # Without the check, rclpy sends a number of the wrong type as garbage.
        for name, value in {**environment, "ROS_PYTHON_CHECK_FIELDS": "1"}.items():
            patch.setenv(name, value)
        rclpy.init()
        yield
        rclpy.shutdown()


@pytest.fixture(scope="session")
def workspace(isolation, tmp_path_factory):
    return build_workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def bench(workspace, tmp_path):
    """It ends with Ctrl-C to each process, which must exit cleanly."""
    bench = Bench(workspace, tmp_path)
    yield bench
    bench.close()
