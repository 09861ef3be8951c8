"""What urdfdom loads, loads and means the same; what is too large is refused."""

import numpy as np
import pytest
from bipeds import UPPER_LEG, X, Y, biped, build, fixed_link, foot, inertial, part

from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.parameters import Parameters
from focus_odometry.parameters_file import load_parameters

CLEAN = biped()
JOINTS = np.linspace(-0.5, 0.6, 10)


def with_end(text):
    return CLEAN.replace("</robot>", f"{text}</robot>")


SAME = {
    "a default namespace": CLEAN.replace("<robot ", '<robot xmlns="http://www.ros.org" '),
    "an unused xacro namespace": CLEAN.replace("<robot ", '<robot xmlns:xacro="http://ros.org/wiki/xacro" '),
    "an undeclared prefix": with_end("<gazebo><sensor:camera/></gazebo><xacro:left_over/>"),
    "two hyphens in a comment": with_end('<!-- a -- b --><!---- <link name="left_foot"/> ---->'),
    "a bare ampersand": with_end('<gazebo note="a & b > c">&nbsp;</gazebo>'),
    "character data": with_end('<gazebo><![CDATA[<link name="x">]]></gazebo>'),
    "a comment before the declaration": f'\ufeff\r\n<!-- licence -->\r\n<?xml version="1.0" encoding="GBK"?>{CLEAN}',
    "single quotes and spaces": CLEAN.replace('="', ' = "').replace('"', "'"),
    "no space between attributes": CLEAN.replace('" ', '"'),
    "joints in a transmission": with_end('<transmission name="t"><joint name="left_hip_joint"/></transmission>'),
    "an axis that is not of unit length": CLEAN.replace('axis xyz="0 1 0"', 'axis xyz="0 2.5 0"'),
    "the default axis": CLEAN.replace('<axis xyz="1 0 0"/>', ""),
    "continuous joints": CLEAN.replace("revolute", "continuous"),
    "a material without a name": with_end(fixed_link("logo").replace("/>", "><visual><material/></visual></link>", 1)),
    "a floating base": with_end(
        '<link name="world"/><joint name="f" type="floating"><parent link="world"/><child link="pelvis"/></joint>'
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_what_urdfdom_loads_means_the_same(name, capfd):
    robot, clean = build(SAME[name]), build(CLEAN)
    assert (robot.joint_names, robot.mass, robot.warnings) == (clean.joint_names, clean.mass, [])
    assert robot.poses(JOINTS).foot_positions == pytest.approx(clean.poses(JOINTS).foot_positions)
    assert capfd.readouterr() == ("", "")


def test_a_mass_that_urdfdom_leaves_out_is_named(capfd):
    (warning,) = build(CLEAN.replace('value="20"', 'value="20,5"')).warnings
    assert "pelvis" in warning
    assert capfd.readouterr() == ("", "")


def test_limits_that_the_urdf_lacks_do_not_limit():
    robot = build(CLEAN.replace('lower="-2" upper="2" effort="50"', 'effort="0"'))
    assert robot.upper_limits.min() == 2 * np.pi


def test_a_mimic_joint_follows_its_leader():
    """The right hip follows the left, as on the NAO, and each ankle its knee, through a joint outside the leg."""
    rod = '<link name="SIDE_rod"/><joint name="SIDE_rod_joint" type="continuous"><parent link="pelvis"/>'
    rod += '<child link="SIDE_rod"/><mimic joint="SIDE_shank_joint" multiplier="2" offset="0.2"/></joint>'
    name, cross = part("ankle", "0 0 -0.4", Y, extra='<mimic joint="SIDE_rod_joint" multiplier="-0.25"/>')
    hip = '<child link="right_hip"/>'
    urdf = biped((name, cross + rod), foot()[1]).replace(hip, hip + '<mimic joint="left_hip_joint" multiplier="-1"/>')
    robot, plain = build(urdf), build(CLEAN)
    joints = JOINTS[:7]

    def all_joints(given):
        values = dict(zip(robot.joint_names, given, strict=True))
        values["right_hip_joint"] = -values["left_hip_joint"]
        values |= {f"{side}_ankle_joint": -0.5 * values[f"{side}_shank_joint"] - 0.05 for side in ("left", "right")}
        return np.array([values[name] for name in plain.joint_names])

    poses, jacobians = robot.poses_and_jacobians(joints)
    assert poses.foot_positions == pytest.approx(plain.poses(all_joints(joints)).foot_positions)
    speeds = all_joints(joints) - all_joints(np.zeros(7))
    assert jacobians @ joints == pytest.approx(plain.foot_jacobians(all_joints(joints)) @ speeds)
    assert robot.leg_joints.sum(axis=1).tolist() == [3, 3]


def test_a_joint_that_mimics_itself_is_named():
    with pytest.raises(FocusError, match="'left_foot_joint' mimics itself"):
        build(biped(*foot(extra='<mimic joint="SIDE_foot_joint"/>')))


def test_the_imu_may_be_placed_without_a_link():
    linked = with_end(fixed_link("imu").replace('xyz="0 0 0.1"', 'xyz="0.02 0 -0.1" rpy="0.3 0.2 1"'))
    frames = {"base_frame": "pelvis", "left_foot_frame": "left_foot", "right_foot_frame": "right_foot"}
    placed, named = (
        Robot.from_parameters(Parameters(**frames, **imu), linked)
        for imu in ({"imu_frame": "pelvis", "imu_origin": [0.02, 0, -0.1, 0.3, 0.2, 1]}, {"imu_frame": "imu"})
    )
    assert placed.foot_jacobians(JOINTS) == pytest.approx(named.foot_jacobians(JOINTS))
    assert placed.poses(JOINTS).base_position == pytest.approx(named.poses(JOINTS).base_position)


@pytest.mark.parametrize("text", ["0,1 0,2 0,3", "1 2", "23 0 -96", "0 0 0 0 0 90", "0 0 nan"])
def test_an_origin_that_is_not_in_metres_and_radians_is_named(text):
    with pytest.raises(FocusError, match="imu_origin must be 'x y z'"):
        Parameters(imu_origin=text)


def chain(length):
    return "".join(fixed_link(f"n{index}", f"n{index - 1}" if index else "pelvis") for index in range(length))


TOO_LARGE = {
    "100,000 tags": lambda: with_end(chain(20_000)),
    "1,000 links": lambda: with_end(chain(1000)),
    "50 levels": lambda: with_end("<a>" * 20_000),
    "4,000,000 characters": lambda: with_end(" " * 4_000_000),
    "100 attributes in one tag": lambda: with_end("<a " + 'b="" ' * 50_000 + "/>"),
    "20 joints": lambda: biped(upper_leg=(*UPPER_LEG, *(part(f"s{n}", "0 0 0", X, inertial(1)) for n in range(20)))),
}


@pytest.mark.parametrize("limit", TOO_LARGE)
def test_a_urdf_past_a_limit_is_refused(limit):
    with pytest.raises(FocusError, match=f"ore than {limit}"):
        build(TOO_LARGE[limit]())


def test_the_longest_chain_within_the_limit_loads():
    assert len(build(with_end(chain(989))).joint_names) == 10


def test_entities_are_not_expanded():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    assert build(f'<!DOCTYPE robot [<!ENTITY e0 "x">{entities}]>' + with_end("<a>&e12;</a>")).mass == build(CLEAN).mass


def aliases(entry):
    return "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {entry.replace('@', f'*a{n}')}\n" for n in range(15))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (aliases("{a: @, b: @, c: @, d: @, e: @}"), "10,000 keys and values"),
        (aliases("[@, @, @, @, @]"), "10,000 keys and values"),
        (aliases("[[[@]]]"), "20 deep"),
        ("a: " + "[" * 5000, "20 deep"),
        ("a: &a {b: *a}", "inside its own anchor"),
        ("a: [" + "1," * 11_000 + "]", "10,000 keys and values"),
        ("#" * 200_001, "200,000 characters"),
        (f"a: &a {'x' * 1000}\nurdf: [{'*a,' * 1000}]", "200,000 characters"),
    ],
    ids=range(8),
)
def test_a_configuration_past_a_limit_is_refused(tmp_path, text, limit):
    (tmp_path / "large.yaml").write_text(text)
    with pytest.raises(FocusError, match=limit):
        load_parameters(tmp_path / "large.yaml")


def test_an_ordinary_alias_is_read(tmp_path):
    (tmp_path / "a.yaml").write_text("/**:\n  ros__parameters:\n    base_frame: &base trunk\n    imu_frame: *base\n")
    assert load_parameters(tmp_path / "a.yaml").imu_frame == "trunk"
