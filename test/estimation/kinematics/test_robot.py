from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from walker import A3, A3_ODD_FRAMES, A3_TORSO_IMU

from focus_odometry.errors import FocusError
from focus_odometry.estimation.rotations import to_rotation_vector


def random_joints(robot, seed=0):
    return np.random.default_rng(seed).uniform(-0.3, 0.3, len(robot.joint_names))


def with_link(parent, origin="", kind="fixed"):
    joint = f'<joint name="j" type="{kind}"><parent link="{parent}"/><child link="new"/><origin {origin}/></joint>'
    return A3.urdf.replace("</robot>", f'<link name="new"/>{joint}</robot>')


def test_only_the_joints_between_the_frames_count():
    assert len(A3.build().joint_names) == 12
    with_waist = A3_TORSO_IMU.build()
    assert len(with_waist.joint_names) == 15
    assert with_waist.leg_joints.sum(axis=1).tolist() == [6, 6]


@pytest.mark.parametrize("description", [A3, A3_ODD_FRAMES, A3_TORSO_IMU])
def test_jacobians_are_the_derivatives_of_the_poses(description):
    robot = description.build()
    joints, speeds, step = random_joints(robot), random_joints(robot, 1), 1e-6
    before, after = robot.poses(joints), robot.poses(joints + step * speeds)
    moves = [*(after.foot_positions - before.foot_positions), after.base_position - before.base_position]
    turns = [
        *(after.foot_rotations @ before.foot_rotations.transpose(0, 2, 1)),
        after.base_rotation @ before.base_rotation.T,
    ]
    for jacobian, move, turn in zip(
        [*robot.foot_jacobians(joints), robot.base_jacobian(joints)], moves, turns, strict=True
    ):
        assert jacobian @ speeds == pytest.approx(np.r_[move, to_rotation_vector(turn)] / step, abs=1e-5)


@pytest.mark.parametrize("description", [A3, A3_ODD_FRAMES, A3_TORSO_IMU])
def test_poses_are_those_of_pinocchios_whole_robot(description):
    robot, model = description.build(), pin.buildModelFromXML(description.urdf)
    joints, data, whole = random_joints(robot), model.createData(), np.zeros(model.nq)
    columns = [model.getJointId(name) - 1 for name in robot.joint_names]
    whole[columns] = joints
    pin.framesForwardKinematics(model, data, whole)
    imu, sole = (data.oMf[model.getFrameId(name)].copy() for name in (description.imu_frame, "right_sole"))

    poses, jacobians = robot.poses_and_jacobians(joints)
    robot.poses_and_jacobians(-joints)
    assert poses.foot_positions[1] == pytest.approx(imu.actInv(sole).translation)
    assert poses.foot_rotations[1] == pytest.approx(imu.actInv(sole).rotation, abs=1e-6)
    assert jacobians == pytest.approx(robot.foot_jacobians(joints))


def test_forward_comes_from_the_feet_not_from_the_base():
    robot = A3_ODD_FRAMES.build()
    poses = robot.poses(np.zeros(12))
    assert poses.base_rotation.T @ robot.upright_axes == pytest.approx(np.diag([-1, -1, 1]), abs=1e-6)


@pytest.mark.parametrize("rpy", ["0 0.5 0", "0 0.9 0", "0 0 0.7", "2.5 -0.7 1.1", "1.570796327 0 0"])
def test_a_base_that_is_askew_does_not_tilt_the_robot(rpy):
    robot = replace(A3, urdf=with_link("pelvis_link", f'rpy="{rpy}"'), base_frame="new").build()
    assert robot.upright_axes == pytest.approx(A3.build().upright_axes, abs=1e-6)


def test_a_foot_may_have_a_toe():
    with_toe = with_link("left_ankle_roll_Link", 'xyz="0.15 0 -0.06"', "continuous")
    assert len(replace(A3, urdf=with_toe, left_foot_frame="left_ankle_roll_Link").build().joint_names) == 12


def test_sole_axes_do_not_depend_on_the_frame_that_names_the_sole():
    turned = """<link name="turned"/><joint name="t" type="fixed"><parent link="left_sole"/><child link="turned"/>
        <origin rpy="1.5707963267949 0 3.14159265359"/></joint></robot>"""
    plain, odd = A3.build(), replace(A3, urdf=A3.urdf.replace("</robot>", turned), left_foot_frame="turned").build()
    joints = random_joints(plain)
    assert odd.poses(joints).foot_rotations == pytest.approx(plain.poses(joints).foot_rotations, abs=1e-9)


def test_an_ankle_link_finds_its_sole_from_the_collision_shapes():
    spheres = "".join(
        f'<collision><origin xyz="{x} {y} -0.03"/><geometry><sphere radius="0.005"/></geometry></collision>'
        for x in (-0.05, 0.13)
        for y in (-0.03, 0.03)
    )
    ankle = f"""<link name="ankle">{spheres}</link><joint name="a" type="continuous"><parent link="left_sole"/>
        <child link="ankle"/></joint></robot>"""
    robot = replace(A3, urdf=A3.urdf.replace("</robot>", ankle), left_foot_frame="ankle").build()
    offset = robot.poses(np.zeros(13)).foot_positions - A3.build().poses(np.zeros(12)).foot_positions
    assert offset[0] == pytest.approx((0.04, 0, -0.035), abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"left_foot_frame": "left_soul"}, "left_foot_frame 'left_soul'.*Did you mean 'left_sole'"),
        ({"left_foot_frame": "right_sole"}, "not on two legs"),
        ({"urdf": A3.urdf[:2000]}, "not valid XML"),
        ({"urdf": "<robot/>"}, "no links"),
        ({"urdf": "<mujoco/>"}, "<mujoco>, not <robot>"),
        ({"left_foot_frame": "left_knee_Link"}, "'left_knee_Link' is not a foot.*'left_ankle_roll_Link'"),
        ({"right_foot_frame": "right_hip_yaw_Link"}, "right_foot_frame 'right_hip_yaw_Link' is not a foot"),
        ({"urdf": with_link("left_sole", 'xyz="0 0 -0.07"'), "left_foot_frame": "new"}, "same place on each foot"),
        ({"urdf": with_link("left_sole", 'xyz="0 0 -800"'), "left_foot_frame": "new"}, "in metres"),
        ({"urdf": with_link("left_sole").replace('child link="new"', 'child link="right_sole"')}, "second parent"),
        ({"urdf": A3.urdf.replace('<axis xyz="0 1 0"', '<axis xyz="0 0 0"')}, "axis of zero length"),
        ({"urdf": A3.urdf.replace("</robot>", '<link name="loose"/></robot>')}, "Two root links.*loose"),
        ({"urdf": A3.urdf.replace('type="revolute"', 'type="floating"', 1)}, "floating"),
        ({"urdf": A3.urdf.replace('<axis xyz="0 1 0"', '<axis xyz="0,1,0"', 1)}, "left_hip_pitch_joint.*0,1,0"),
        ({"urdf": A3.urdf.replace("<limit", "<limits", 1)}, "left_hip_pitch_joint.*does not specify limits"),
        ({"urdf": '<robot name="r"><xacro:include filename="legs.xacro"/></robot>'}, "is a xacro file"),
        ({"urdf": "solid foot"}, "has no <robot>"),
    ],
)
def test_a_bad_description_is_named(change, message, capfd):
    with pytest.raises(FocusError, match=message):
        replace(A3, **change).build()
    assert capfd.readouterr().err == ""
