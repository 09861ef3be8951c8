from pathlib import Path

import pytest

from focus_odometry.errors import FocusError
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.parameters import SPECS, Parameters
from focus_odometry.parameters_file import DEFAULT_CONFIG, load_parameters, read_parameter_file
from focus_odometry.resources import resource_path

CLEAN = """/**:
  ros__parameters:
    method: paper
    joint_clock_offset: 50.0
    publish_tf: false
"""
EXPECTED = Parameters(method="paper", joint_clock_offset=50.0, publish_tf=False)


def load(tmp_path, text, *assignments):
    path = tmp_path / "robot.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_parameters(path, assignments)


def test_the_shipped_file_gives_every_parameter_at_its_default():
    assert read_parameter_file(resource_path(DEFAULT_CONFIG)).keys() == SPECS.keys()
    assert load_parameters().changes() == {"urdf": str(resource_path("urdf/a3_ultra.urdf"))}


def test_a_shipped_file_by_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "unitree_g1").mkdir()
    assert load_parameters("unitree_g1").base_frame == "pelvis"
    for name in ("g1", ".", ""):
        with pytest.raises(FocusError, match=r"shipped ones are a3_ultra, .*unitree_g1"):
            load_parameters(name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("50.0", "50"),
        CLEAN.replace("50.0", "5e1"),
        CLEAN.replace("50.0", '"50.0"  # seconds'),
        CLEAN.replace("false", "False"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN + "    model: ~\n    frame_prefix: null\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        ("# Gr\u00fc\u00dfe\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("/**", "focus_odometry"),
        CLEAN.replace("/**", "/robot1/renamed"),
        CLEAN + "ekf_node:\n  ros__parameters:\n    odom_frame: other\n    frequency: 30.0\n",
        "method: paper\njoint_clock_offset: 50\npublish_tf: no\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert load(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("method", "metod"), "Did you mean 'method'"),
        (CLEAN.replace("paper", "papr"), "Did you mean 'paper'"),
        (CLEAN.replace("50.0", "50,0"), "joint_clock_offset must be a number"),
        (CLEAN.replace("50.0", ".nan"), "joint_clock_offset must be a number"),
        (CLEAN.replace("false", "flase"), "publish_tf must be true or false"),
        (CLEAN.replace("ros__", "ros_"), "two underscores"),
        (CLEAN.replace("    method", "\tmethod"), "line 3"),
        (CLEAN + "    method: focus\n", "line 6 sets 'method' a second time"),
        (CLEAN + "    urdf: gone.urdf\n", "gone.urdf' does not exist"),
        (CLEAN + "    imu_topic: imu data\n", "not a valid topic name"),
        (CLEAN + "    base_frame: [a, b]\n", "base_frame must be text"),
        (CLEAN + "    odom_frame: pelvis_link\n", "are both"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "ros__parameters"),
        ("metod: paper\n", "Did you mean 'method'"),
        (CLEAN + "imu_topic: /imu\n", "'imu_topic' must be indented"),
        ("/**:\n  ros__parameters:\n    method:=paper\n", "'name: value' with a space"),
        (CLEAN.replace("paper", "|\n      two\n      lines"), "not 'two lines'"),
        (CLEAN + "    urdf: .\n", "is a folder"),
        (CLEAN + "    urdf: ~nobody_here/a.urdf\n", "does not exist"),
        (CLEAN + "    urdf: package://robot/a.urdf\n", "not looked for in ROS packages"),
        (CLEAN + "    odom_frame: /pelvis_link\n", "are both"),
        (CLEAN + "    odom_frame: \u201codom\u201d\n", "not a frame name"),
        (CLEAN + "    odom_frame: odom\n      base_frame:pelvis\n", "not a frame name"),
        (CLEAN + "    odom_topic: /imu\n    imu_topic: /imu\n", "a topic each"),
    ],
)
def test_mistakes_are_named_in_one_line(tmp_path, text, words):
    with pytest.raises(FocusError) as caught:
        load(tmp_path, text)
    assert words in str(caught.value)
    assert "\n" not in str(caught.value)


def test_assignments_override_the_file(tmp_path):
    loaded = load(tmp_path, CLEAN + "    urdf: gone.urdf\n", "method:=focus", "urdf:=''", "use_sim_time:=true")
    assert (loaded.method, loaded.urdf, loaded.publish_tf) == ("focus", "", False)
    with pytest.raises(FocusError, match="NAME:=VALUE"):
        load_parameters(None, ["method=paper"])
    with pytest.raises(FocusError, match="Did you mean 'imu_topic'"):
        load_parameters(None, ["imu_topik:=/imu"])


def test_a_relative_path_is_beside_the_file(tmp_path):
    (tmp_path / "mine.urdf").write_text("<robot/>")
    assert load(tmp_path, CLEAN + "    urdf: mine.urdf\n").read_urdf() == "<robot/>"
    assert load(tmp_path, CLEAN + f"    urdf: file://{tmp_path}/mine.urdf\n").read_urdf() == "<robot/>"


def test_use_sim_time_is_kept_for_the_node(tmp_path):
    assert load(tmp_path, CLEAN + "    use_sim_time: True\n") == EXPECTED
    assert read_parameter_file(tmp_path / "robot.yaml")["use_sim_time"] is True


def test_each_robot_gets_its_own_section(tmp_path):
    path = tmp_path / "fleet.yaml"
    path.write_text("".join(f"/{name}/focus_odometry:\n  ros__parameters:\n    odom_frame: {name}\n" for name in "ab"))
    assert read_parameter_file(path, "/b/focus_odometry") == {"odom_frame": "b"}
    with pytest.raises(FocusError, match="several robots"):
        load_parameters(path)


def test_a_frame_that_the_urdf_lacks_is_refused_at_the_start():
    with pytest.raises(FocusError, match="Did you mean 'left_sole'"):
        Odometry(Parameters(left_foot_frame="left_sol"))


def test_a_model_for_another_input_layout_is_refused_at_the_start():
    with pytest.raises(FocusError, match="paper"):
        Odometry(Parameters(method="focus", model=str(resource_path("models/paper.onnx"))))


def test_published_frames_are_prefixed_once():
    frames = Parameters(frame_prefix="/a/", odom_frame="a/odom").published_frames()
    assert frames == ("a/odom", "a/pelvis_link", "a/base_footprint")


def test_the_reference_names_every_parameter():
    page = (Path(__file__).parents[1] / "docs/reference.md").read_text()
    assert [name for name in SPECS if f"`{name}`" not in page] == []
