"""The node's memory: saved on request and at the end, and never at the cost of a pose."""

import json

import pytest
from bench import Driver
from std_srvs.srv import Trigger
from walker import walk

SAVE = "/focus_odometry/save_memory"


def test_the_memory_is_saved_on_request_and_at_the_end_and_a_failure_is_told_once(bench, tmp_path):
    path = tmp_path / "robot.json"
    node = bench.start_node(memory_file=str(path))
    assert bench.call(Trigger, SAVE).success
    assert json.loads(path.read_text())["learnt"] == {}

    path.chmod(0o444)
    assert all("read-only" in bench.call(Trigger, SAVE).message for _ in range(2))
    path.chmod(0o644)
    Driver(bench).walk(list(walk(8.0, imu_rate=100).samples()))
    assert node.interrupt() == 0
    assert node.log.count("was not saved") == 1
    assert "robot.json' is new" in node.log
    assert "stride_evidence" in json.loads(path.read_text())["learnt"]


@pytest.mark.parametrize(
    ("file", "name", "folder"),
    [("own.yaml", "a.json", "files"), ("own.yaml", "~/a.json", "home"), ("launch_params_x1", "a.json", "")],
    ids=["beside the user's file", "at home", "not beside the temporary file of ros2 launch"],
)
def test_the_memory_is_where_its_name_says(bench, monkeypatch, file, name, folder):
    monkeypatch.setitem(bench.workspace.environment, "HOME", str(bench.folder / "home"))
    (bench.folder / "files").mkdir()
    (bench.folder / "files" / file).write_text(f"/**:\n  ros__parameters:\n    memory_file: {name}\n")
    node = bench.start_node("--params-file", bench.folder / "files" / file)
    bench.wait_for(lambda: "a.json' is new" in node.log)
    assert f"'{bench.folder / folder / 'a.json'}'" in node.log
