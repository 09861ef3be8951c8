"""Links and the centre of mass, against MuJoCo's kinematics."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from bipeds import X, biped, foot, inertial, part
from scipy.spatial.transform import Rotation
from walker import A3, A3_ODD_FRAMES

from focus_odometry import FocusError, JointSample, Parameters
from focus_odometry.estimation.kinematics.joint_history import KEPT_MESSAGES, JointHistory
from focus_odometry.estimation.kinematics.urdf import Urdf
from focus_odometry.estimation.kinematics.whole_body import WholeBody

MS = 1_000_000
AT_REST = SimpleNamespace(
    stamp_ns=0,
    position=np.zeros(3),
    orientation_xyzw=np.array((0.0, 0.0, 0.0, 1.0)),
    linear_velocity_base=np.zeros(3),
    angular_velocity_base=np.zeros(3),
)


def whole_body(urdf, *samples, **settings):
    history = JointHistory("rad")
    for sample in samples:
        history.add(sample.stamp_ns, sample)
    return WholeBody(Urdf(urdf), Parameters(**settings), history)


@pytest.mark.parametrize("base", ["pelvis_link", "odd_base", "torso_Link"])
def test_every_link_and_the_centre_of_mass_are_as_in_mujoco(base):
    mujoco = pytest.importorskip("mujoco")
    spec = mujoco.MjSpec.from_string(A3_ODD_FRAMES.urdf)
    spec.compiler.fusestatic = False
    spec.body("pelvis_link").add_freejoint()
    model, rng = spec.compile(), np.random.default_rng(0)
    data = mujoco.MjData(model)
    data.qpos, data.qvel = rng.normal(0.0, 0.5, model.nq), rng.normal(size=model.nv)
    mujoco.mj_forward(model, data)
    mujoco.mj_subtreeVel(model, data)

    def true_state(name):
        own, world, body = np.empty(6), np.empty(6), data.body(name)
        for is_local, twist in enumerate((world, own)):
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body.id, twist, is_local)
        return body.xpos, np.roll(body.xquat, -1) * np.sign(body.xquat[0]), own[3:], own[:3], world[3:], world[:3]

    names = [model.joint(joint).name for joint in range(1, model.njnt)]
    body = whole_body(A3_ODD_FRAMES.urdf, JointSample(0, names, data.qpos[7:], data.qvel[6:]), base_frame=base)
    estimate = SimpleNamespace(**dict(zip(vars(AT_REST), (0, *true_state(base)), strict=False)))
    for name in Urdf(A3_ODD_FRAMES.urdf).links:
        assert np.hstack(body.link(name, estimate)[1:]) == pytest.approx(np.hstack(true_state(name)), abs=1e-9)
    centre = body.centre_of_mass(estimate)
    assert centre.position == pytest.approx(data.body("pelvis_link").subtree_com, abs=1e-9)
    assert centre.velocity_world == pytest.approx(data.body("pelvis_link").subtree_linvel, abs=1e-9)


def test_a_lacking_joint_is_named_unless_it_is_said_to_be_at_zero():
    legs = A3.build().joint_names
    sample = JointSample(0, legs, [0.0] * len(legs))
    body = whole_body(A3.urdf, sample)
    assert body.link("left_sole", AT_REST).position[2] < -1.0
    with pytest.raises(FocusError, match=r"'torso_Link' needs the joint\(s\) waist_yaw_joint, waist_roll_joint, wai"):
        body.link("torso_Link", AT_REST)
    with pytest.raises(FocusError, match=r"centre of mass needs the joint.*waist_yaw_joint.* and \d+ more"):
        body.centre_of_mass(AT_REST)
    with pytest.raises(FocusError, match="Did you mean 'torso_Link'"):
        body.link("torso_link", AT_REST)
    with pytest.raises(FocusError, match="left_knee_joint"):
        body.link("left_sole", SimpleNamespace(**vars(AT_REST) | {"stamp_ns": 300 * MS}))

    turned = JointSample(0, ["waist_yaw_joint"], [0.5])
    torso = whole_body(A3.urdf, sample, turned, joints_at_zero="waist_*").link("torso_Link", AT_REST)
    assert Rotation.from_quat(torso.orientation_xyzw).as_rotvec() == pytest.approx((0.0, 0.0, 0.5))


def test_a_mimic_joint_follows_its_leader():
    toe = part("toe", "0 0 0", X, inertial(0.1), extra='<mimic joint="SIDE_foot_joint" multiplier="2" offset="0.1"/>')
    sample = JointSample(0, ["left_foot_joint"], [0.2], [1.0])
    toe = whole_body(biped(*foot(), toe), sample, base_frame="pelvis", joints_at_zero="*").link("left_toe", AT_REST)
    assert Rotation.from_quat(toe.orientation_xyzw).as_rotvec() == pytest.approx((0.7, 0.0, 0.0))
    assert toe.angular_velocity_link == pytest.approx((3.0, 0.0, 0.0))


def test_a_mimic_joint_is_right_with_angles_from_zero_to_a_turn():
    toe = part("toe", "0 0 0", X, inertial(0.1), extra='<mimic joint="SIDE_foot_joint" multiplier="0.5"/>')
    sample = JointSample(0, ["left_foot_joint"], [math.tau - 0.2], [1.0])
    toe = whole_body(biped(*foot(), toe), sample, base_frame="pelvis", joints_at_zero="*").link("left_toe", AT_REST)
    assert Rotation.from_quat(toe.orientation_xyzw).as_rotvec() == pytest.approx((-0.3, 0.0, 0.0))


@pytest.mark.parametrize("velocities", [[2.0], [], [0.0], [math.nan]])
@pytest.mark.parametrize(("unit", "turn"), [("rad", math.tau), ("deg", 360.0)])
def test_the_history_gives_a_joint_between_and_after_its_messages(velocities, unit, turn):
    history, positions, scale = JointHistory(unit), np.empty(1), turn / math.tau
    for step in range(10):
        positions[0] = (-0.17 + 0.02 * step) * scale % turn
        history.add(10 * MS * step, JointSample(0, ["a"], positions, np.multiply(velocities, scale)))
    for milliseconds in (12, 38, 88, 110):
        position, velocity = history.at(["a", "b"], milliseconds * MS).pop("a")
        assert (math.remainder(position, math.tau), velocity) == pytest.approx((-0.17 + 0.002 * milliseconds, 2.0))


def test_the_history_outlasts_bad_messages_and_stays_short():
    history = JointHistory("rad")
    for step in range(3 * KEPT_MESSAGES):
        history.add(step * MS, JointSample(0, ["a", "b"], [0.1, math.nan], [1e-9, 1e-9]))
    assert not history.at(["a"], 0)
    history.add(10**18, JointSample(0, ["a", "b"], [9.0, 9.0]))
    history.add(step * MS + 1, JointSample(0, ["a", "b"], [9.0]))
    history.add(step * MS + 2, JointSample(0, ["a", "b"], [math.inf, math.nan]))
    assert history.at(["a", "b"], (step + 1) * MS) == {"a": pytest.approx((0.1, 0.0), abs=1e-6)}


def test_one_wild_stamp_does_not_cost_the_joints_history():
    history = JointHistory("rad")
    for stamp_ns, angle in ((10**10, 0.1), (0, 0.2), (10**10 + 10**7, 0.3)):
        history.add(stamp_ns, JointSample(stamp_ns, ["knee"], [angle], [1.0]))
    assert history.at(["knee"], 10**10) == {"knee": (0.1, 1.0)}
