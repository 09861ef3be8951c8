import dataclasses
import io
import shutil
import sys

import numpy as np
import pytest
import yaml
from bipeds import UPPER_LEG, biped, fixed_link, foot, shape, write_foot_mesh
from click.testing import CliRunner
from walker import A3_TORSO_IMU, walk

from focus_odometry.cli import init
from focus_odometry.cli.main import cli
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.parameters import SPECS, Parameters
from focus_odometry.parameters_file import load_parameters, parameter_file_text, shipped_configs
from focus_odometry.recordings.bags.writing import STORE, geometry, header, new_bag
from focus_odometry.recordings.episodes.bag import write_episode_bag


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(urdf, *arguments, name="robot.urdf"):
    with open(name, "w") as file:
        file.write(urdf)
    result = CliRunner().invoke(cli, ["init", name, "--output", "robot.yaml", *arguments], catch_exceptions=False)
    return load_parameters("robot.yaml"), result.output


def test_the_configuration_keeps_the_sole_of_a_mesh(tmp_path):
    write_foot_mesh(tmp_path / "meshes/foot.stl")
    parameters, output = run(biped(*foot(shape('<mesh filename="meshes/foot.stl"/>')), trunk=fixed_link("imu_link")))
    assert (parameters.base_frame, parameters.imu_frame) == ("pelvis", "imu_link")
    assert "Left sole: x 0.040 y 0.000 z -0.050 m in 'left_foot', from its collision mesh" in output
    shutil.rmtree(tmp_path / "meshes")
    robot = Robot.from_parameters(parameters)
    assert (robot.soles[1].origin(), robot.warnings) == ("0.04 0 -0.05 0 0 0", [])


def test_without_an_imu_link_it_says_what_to_do(tmp_path):
    parameters, output = run(biped())
    assert parameters.imu_frame == "pelvis"
    assert "imu_origin to its 'x y z roll pitch yaw'" in output
    assert "# The IMU has no link" in (tmp_path / "robot.yaml").read_text()
    assert "has no link" not in run(biped(), "--force", "-p", "imu_origin:=0 0 0.1")[1]


def test_legs_are_found_without_names_and_under_a_floating_base():
    urdf = biped(trunk='<link name="world"/><joint name="f" type="floating"><parent link="world"/>'
                 '<child link="pelvis"/></joint>')  # fmt: skip
    for number, word in enumerate(("left", "right", "hip", "thigh", "shank", "ankle", "foot")):
        urdf = urdf.replace(word, f"n{number}")
    parameters, _ = run(urdf)
    assert (parameters.base_frame, parameters.left_foot_frame, parameters.right_foot_frame) == (
        "pelvis",
        "n0_n6",
        "n1_n6",
    )


def test_a_quadruped_is_named():
    hind = biped(upper_leg=UPPER_LEG).partition("</link>")[2].replace("left_", "hl_").replace("right_", "hr_")
    with pytest.raises(FocusError, match="only bipeds"):
        run(biped().replace("</robot>", hind))
    feet = ("-p", "left_foot_frame:=left_foot", "-p", "right_foot_frame:=right_foot")
    assert "Only two legs will be used" in run(biped().replace("</robot>", hind), *feet)[1]


def test_it_asks_only_what_is_ambiguous(tmp_path, monkeypatch):
    urdf = biped(trunk=fixed_link("front_imu") + fixed_link("back_imu") + fixed_link("imu_l", "left_foot"))
    with pytest.raises(FocusError, match=r"Add -p imu_frame:=back_imu or -p imu_frame:=front_imu$"):
        run(urdf)
    assert not (tmp_path / "robot.yaml").exists()
    assert run(urdf, "-p", "imu_frame:=front_imu")[0].imu_frame == "front_imu"

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal("3\n2\n"))
    assert init._ask("imu_frame", "Which?", ["back_imu", "front_imu"]) == "front_imu"


def test_no_file_is_overwritten_by_surprise(tmp_path):
    (tmp_path / "robot.yaml").write_text("mine")
    for arguments, words in (((), "add --force"), (("--force", "-o", "robot.urdf"), "would overwrite")):
        with pytest.raises(FocusError, match=words):
            run(biped(), *arguments)
    with pytest.raises(FocusError, match="not valid"):
        run(biped()[:500], "--force")
    assert (tmp_path / "robot.yaml").read_text() == "mine"


def test_a_xacro_file_in_a_package_that_is_not_built(tmp_path):
    pytest.importorskip("xacro")
    (tmp_path / "package.xml").write_text("<package><name>my_description</name></package>")
    start = '<robot name="biped" xmlns:xacro="http://ros.org/wiki/xacro">'
    (tmp_path / "sizes.xacro").write_text(f'{start}<xacro:property name="drop" value="0.07"/></robot>')
    include = '<xacro:include filename="$(find my_description)/sizes.xacro"/>'
    urdf = biped().replace('<robot name="biped">', start + include).replace("-0.035", "${-drop / 2}")
    parameters, _ = run(urdf, name="robot.urdf.xacro")
    assert Robot.from_parameters(parameters).soles[0].origin() == "0.04 0 -0.05 0 0 0"
    with pytest.raises(FocusError, match="'other' is neither around this file nor installed"):
        run(urdf.replace("my_description", "other"), "--force", name="robot.urdf.xacro")


def test_a_xacro_file_without_xacro(monkeypatch):
    monkeypatch.setitem(sys.modules, "xacro", None)
    with pytest.raises(FocusError, match="needs xacro"):
        run(biped(), name="robot.xacro")


def test_the_bag_gives_the_imu_and_the_settings(tmp_path):
    episode = walk(4.0, robot=A3_TORSO_IMU, imu_rate=200)
    write_episode_bag(
        tmp_path / "bag", dataclasses.replace(episode, imu_accelerations=episode.imu_accelerations / 9.81)
    )
    parameters, _ = run(A3_TORSO_IMU.urdf, "bag")
    assert (parameters.imu_frame, parameters.acceleration_unit) == ("imu_in_torso_Link", "g")
    checked = CliRunner().invoke(cli, ["check", "bag", "--config", "robot.yaml"]).output
    assert "left: x 0.000 y 0.000 z 0.000 m in 'left_sole', from that frame" in checked
    assert checked.endswith("Accepted.\n")


@pytest.mark.parametrize("name", shipped_configs())
def test_a_written_configuration_reads_back_whole(tmp_path, name):
    parameters = load_parameters(name).updated({"odom_frame": "no", "joint_clock_offset": 1e-5, "frame_prefix": "ä#/"})
    text = parameter_file_text(parameters, tmp_path, ["A heading\nwith: a break"])
    (tmp_path / "whole.yaml").write_text(text, encoding="utf-8")
    assert load_parameters(tmp_path / "whole.yaml") == parameters
    values = yaml.safe_load(text)["/**"]["ros__parameters"]
    assert (values.keys(), values["odom_frame"]) == (SPECS.keys(), "no")


def test_files_beside_a_configuration_move_with_it(tmp_path):
    text = parameter_file_text(Parameters(urdf=str(tmp_path / "urdf/robot.urdf")), tmp_path)
    assert 'urdf: "urdf/robot.urdf"' in text


def test_among_joint_topics_the_legs_is_taken_and_nameless_joints_are_asked_for(tmp_path):
    def record(name, joint_names):
        with new_bag(tmp_path / name, "test", {}) as (_, write):
            vector, unknown = geometry("Vector3", 0, 0, 9.8), np.zeros(9)
            fields = geometry("Quaternion", 0, 0, 0, 1), unknown, vector, unknown, vector, unknown
            write(1, "/imu", STORE.types["sensor_msgs/msg/Imu"](header(1, ""), *fields))
            for topic, names in (("/arms", ["elbow"]), ("/legs", joint_names)):
                write(1, topic, STORE.types["sensor_msgs/msg/JointState"](header(1, ""), names, *np.zeros((3, 1))))
        return name

    with pytest.raises(FocusError, match=r"'/legs' has no joint names.*-p joint_names:="):
        run(biped(), record("nameless", []))
    with pytest.raises(FocusError, match="The bag is refused with these parameters"):
        run(biped(), record("named", ["left_hip_joint"]))
    assert not (tmp_path / "robot.yaml").exists()
