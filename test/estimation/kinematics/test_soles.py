"""Where the sole is, for the kinds of feet that makers build, and what is no foot."""

import numpy as np
import pytest
from bipeds import BOX, CROSS, FOOT_MASS, SOLE, X, Y, biped, build, foot, inertial, part, shape, write_foot_mesh
from scipy.spatial.transform import Rotation

from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.discovery import find_feet
from focus_odometry.estimation.kinematics.urdf import Urdf
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.parameters import Parameters

MISSING_MESH = shape('<mesh filename="package://gone/foot.stl"/>')


def assert_is_the_sole(robot, rotation=None):
    rotation = rotation or Rotation.identity()
    assert robot.soles[0].placement.translation == pytest.approx(rotation.apply(SOLE), abs=1e-3)
    assert robot.soles[0].placement.rotation == pytest.approx(rotation.as_matrix(), abs=2e-3)
    assert robot.warnings == []


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("meshes/foot.STL", "repo/urdf/meshes/foot.STL"),
        ("../meshes/foot.stl", "repo/meshes/foot.stl"),
        ("meshes\\foot.stl", "repo/meshes/foot.stl"),
        ("package://renamed/meshes/foot.stl", "repo/meshes/foot.stl"),
        ("package://sibling/fuß & zeh.stl", "sibling/fuß & zeh.stl"),
        ("package://installed/foot.stl", "install/share/installed/foot.stl"),
        ("file://ROOT/foot.stl", "foot.stl"),
    ],
)
def test_a_mesh_is_found_where_makers_put_it(tmp_path, monkeypatch, name, file):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    (tmp_path / "repo/urdf").mkdir(parents=True)
    write_foot_mesh(tmp_path / file)
    mesh = f'<mesh filename="{name.replace("ROOT", str(tmp_path)).replace("&", "&amp;")}"/>'
    assert_is_the_sole(build(biped(*foot(shape(mesh))), folder=tmp_path / "repo/urdf"))


@pytest.mark.parametrize(("name", "scale"), [("foot.stl", "0.001 -0.001 0.001"), ("foot.dae", "1 1 1")])
def test_a_visual_mesh_in_millimetres(tmp_path, name, scale):
    write_foot_mesh(tmp_path / name, 1000)
    mesh = shape(f'<mesh filename="{name}" scale="{scale}"/>', kind="visual")
    assert_is_the_sole(build(biped(*foot(mesh)), folder=tmp_path))


@pytest.mark.parametrize("content", [None, "version 1 of a large-file pointer", "millimetres"])
def test_without_a_usable_mesh_the_sole_is_estimated_and_that_is_said(tmp_path, content, capfd):
    if content == "millimetres":
        write_foot_mesh(tmp_path / "foot.stl", 1000)
    elif content:
        (tmp_path / "foot.stl").write_text(content)
    (tmp_path / "robot.urdf").write_text(biped(*foot(shape('<mesh filename="foot.stl"/>'))))
    frames = {"base_frame": "pelvis", "imu_frame": "pelvis", "left_foot_frame": "left_foot"}
    notices = []
    parameters = Parameters(urdf=str(tmp_path / "robot.urdf"), **frames, right_foot_frame="right_foot")
    odometry = Odometry(parameters, on_notice=notices.append)
    assert odometry.robot.soles[0].placement.translation == pytest.approx(SOLE, abs=0.003)
    assert ["only estimated" in notice.text for notice in notices] == [True, True]
    assert "left_sole_origin" in notices[0].text
    assert capfd.readouterr() == ("", "")


def test_a_given_origin_or_the_makers_frame_needs_no_mesh():
    assert_is_the_sole(build(biped(*foot(MISSING_MESH)), sole_origins=("0.04 0 -0.05",) * 2))
    assert_is_the_sole(build(biped(*foot(MISSING_MESH), part("sole", "0.04 0 -0.05"))))


def test_a_frame_above_the_sole_is_not_taken_for_it():
    robot = build(biped(*foot(), part("marker", "0.02 0 0")), "marker")
    assert robot.poses(np.zeros(10)).foot_positions[0] == pytest.approx((0.04, 0.1, -0.9))


ROLL_FIRST = part("ankle", "-0.06 0 -0.4", X, inertial(0.3)), part("foot", "0.06 0.03 0", Y, FOOT_MASS + BOX)
HEAVY_CROSS = part("ankle", "0 0 -0.4", Y, inertial(3)), part("foot", "-0.06 0.02 0", X, FOOT_MASS + BOX)
BARE = part("ankle", "0 0 -0.4", Y), part("foot", "0 0 0", X)


@pytest.mark.parametrize("lower_leg", [foot(), foot(MISSING_MESH), ROLL_FIRST, HEAVY_CROSS, BARE])
@pytest.mark.parametrize("end", ["ankle", "shank"])
def test_a_frame_short_of_the_foot_is_named_with_the_right_one(lower_leg, end):
    with pytest.raises(FocusError, match=f"'left_{end}' is not a foot: the leg goes on to 'left_foot'"):
        build(biped(*lower_leg), end)
    assert find_feet(Urdf(biped(*lower_leg))) == ("left_foot", "right_foot")


@pytest.mark.parametrize(
    "appendage", [part("toe", "0.14 0 -0.04", Y, inertial(0.3)), part("rod", "-0.03 0 -0.01", Y, inertial(0.05))]
)
def test_toes_and_rods_do_not_continue_the_leg(appendage):
    assert_is_the_sole(build(biped(*foot(), appendage)))
    assert find_feet(Urdf(biped(*foot(), appendage))) == ("left_foot", "right_foot")


TYRE = shape('<cylinder radius="0.12" length="0.05"/>', rpy="1.5708 0 0")


@pytest.mark.parametrize(
    ("wheel", "end"),
    [
        (part("foot", "0 0 -0.4", Y, inertial(1) + TYRE, "continuous"), "foot"),
        (part("foot", "0 0 -0.4", Y, inertial(1) + TYRE, limits=(-1e6, 1e6)), "shank"),
        (part("wheel", "0 0 -0.4", Y, inertial(1) + MISSING_MESH, "continuous"), "wheel"),
    ],
)
def test_a_wheel_is_named(wheel, end):
    with pytest.raises(FocusError, match="left leg ends in a wheel"):
        build(biped(wheel), end)


@pytest.mark.parametrize("pitch", [0.1, 0.5, -0.87])
def test_a_sole_that_is_not_flat_at_zero_is_found(pitch):
    tilt = Rotation.from_rotvec((0, pitch, 0))
    box = shape('<box size="0.2 0.08 0.03"/>', " ".join(map(str, tilt.apply((0.04, 0, -0.035)))), f"0 {pitch} 0")
    in_its_link = build(biped(*foot(box)))
    assert_is_the_sole(in_its_link, tilt)
    assert_is_the_sole(build(biped(*foot(MISSING_MESH)), sole_origins=(in_its_link.soles[0].origin(),) * 2), tilt)
    assert_is_the_sole(build(biped(*foot(rpy=f"0 {pitch} 0"))))
    framed = biped(*foot(MISSING_MESH, rpy=f"0 {pitch} 0"), part("sole", "0.04 0 -0.05"))
    assert build(framed, "sole").soles[0].placement.rotation == pytest.approx(np.eye(3))


def test_without_shapes_a_leg_that_cannot_stand_at_zero_is_named():
    cassie = biped(part("foot", "0 0 -0.4", Y, FOOT_MASS + MISSING_MESH, "continuous", limits=(-2.4, -0.5)))
    with pytest.raises(FocusError, match=r"not level at the URDF's zero pose.*left_sole_origin"):
        build(cassie)


def test_a_point_foot_is_the_bottom_of_its_ball():
    urdf = biped(part("foot", "0.1 0 -0.4", inside=shape('<sphere radius="0.03"/>'), rpy="0 0.5 0"))
    robot = build(urdf)
    poses = robot.poses(np.zeros(6))
    assert poses.foot_positions[0] == pytest.approx((0.1, 0.1, -0.88))
    assert poses.foot_rotations[0] == pytest.approx(np.eye(3))
    assert (robot.has_point_feet, build(biped(CROSS, foot()[1])).has_point_feet) == (True, False)
    assert find_feet(Urdf(urdf)) == ("left_foot", "right_foot")
