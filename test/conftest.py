"""Skips what needs an extra that is not installed, as under `colcon test` on a robot."""

import importlib.util
import os

import pytest

EXTRAS = {"gtsam", "mujoco", "onnx", "onnxscript", "torch"}

# The matrices are tiny: a BLAS thread pool only spins.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

if importlib.util.find_spec("rclpy") is None and not os.environ.get("FOCUS_REQUIRE_ROS"):
    collect_ignore = ["ros"]


def missing_extra(error):
    """The extra whose absence caused `error`, if any."""
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and error.name in EXTRAS:
            return error.name
        error = error.__cause__
    return None


def skip_if_an_extra_is_missing(report, call, path):
    extra = missing_extra(call.excinfo.value) if call and call.excinfo else None
    if extra:
        report.outcome = "skipped"
        report.longrepr = (str(path), 0, f"Skipped: needs {extra}")


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    report = (yield).get_result()
    skip_if_an_extra_is_missing(report, getattr(report, "call", None), report.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    skip_if_an_extra_is_missing((yield).get_result(), call, item.nodeid)
