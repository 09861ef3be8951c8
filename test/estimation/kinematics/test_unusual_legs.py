"""Whole walks on point feet, and on soles that are tilted at the zero pose."""

import dataclasses

import numpy as np
import pytest
import walker
from bipeds import biped, build, part, shape
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.paper.baselines import foot_loads
from focus_odometry.evaluation.metrics.accuracy import evaluate
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.playback import play
from focus_odometry.recordings.trajectories.trajectory import Trajectory

RADIUS = 0.032
SECONDS = 6.0


def run(episode, urdf, **parameters):
    odometry = Odometry(Parameters(**parameters), urdf)
    estimates = list(play(((sample, sample.stamp_ns) for sample in episode.samples()), odometry))
    truth = episode.truth
    path, reference = Trajectory.from_estimates(estimates), Trajectory(*list(vars(truth).values())[:3])
    first_up = Rotation.from_quat([path.orientations_xyzw[0], truth.orientations_xyzw[0]]).as_matrix()[:, 2]
    return evaluate(path, reference), np.arccos(min(1.0, first_up[0] @ first_up[1])), len(estimates)


def point_foot_walk(urdf):
    """The walker's gait on legs of three joints, whose balls roll as the shanks turn."""
    centres = build(urdf, sole_origins=("0 0 0",) * 2)
    gait = walker._Gait(centres, 0.5, 0.2, None, 0.0)
    times = np.arange(round(SECONDS * 200) + 1) / 200
    origin, rotation, _, rates, accelerations = walker._motion(gait.imu, times)
    soles = np.stack([gait.sole(side, times)[0] for side in (0, 1)], axis=1)
    joints, rows = np.tile((0.0, -0.4, 0.8), 2), []
    for index, axes in enumerate(rotation.as_matrix()):
        for _ in range(3 if index else 20):
            poses, jacobians = centres.poses_and_jacobians(joints)
            rolled = RADIUS * (axes @ poses.foot_rotations)[:, :, 2] * (1, 1, 0)
            error = (soles[index] + rolled - origin[index]) @ axes - poses.foot_positions
            joints = joints + np.linalg.solve(jacobians[:, :3].reshape(6, 6), error.ravel())
        rows.append(joints)
    stamps_ns, episode = walker._stamps_ns(times), walker.walk(0.1)
    return dataclasses.replace(
        episode,
        truth=dataclasses.replace(
            episode.truth, stamps_ns=stamps_ns, positions=origin, orientations_xyzw=rotation.as_quat()
        ),
        imu_stamps_ns=stamps_ns,
        imu_accelerations=rotation.inv().apply(accelerations + np.array((0.0, 0.0, walker.GRAVITY))),
        imu_angular_velocities=rotation.inv().apply(rates),
        imu_orientations_xyzw=rotation.as_quat(),
        joint_names=centres.joint_names,
        joint_stamps_ns=stamps_ns,
        joint_positions=np.array(rows),
        joint_velocities=np.gradient(rows, times, axis=0),
        joint_efforts=np.zeros_like(rows),
    )


@pytest.mark.parametrize("use_orientation", [True, False])
def test_a_walk_on_point_feet(use_orientation):
    urdf = biped(part("foot", "0 0 -0.4", inside=shape(f'<sphere radius="{RADIUS}"/>')))
    frames = {
        "base_frame": "pelvis",
        "imu_frame": "pelvis",
        "left_foot_frame": "left_foot",
        "right_foot_frame": "right_foot",
    }
    metrics, _, count = run(point_foot_walk(urdf), urdf, **frames, use_orientation=use_orientation)
    assert count > 0.9 * 50 * SECONDS
    assert metrics.ate < 0.01 * metrics.path_length
    assert metrics.height_error < 0.03


def test_the_load_on_a_point_foot():
    robot = build(biped(part("foot", "0 0 -0.4", inside=shape(f'<sphere radius="{RADIUS}"/>'))))
    joints = np.tile((0.1, -0.4, 0.8), 2)
    efforts = -robot.foot_jacobians(joints)[0, 2] * robot.mass * walker.GRAVITY
    assert foot_loads(robot, joints, efforts, np.eye(3)) == pytest.approx((1, 0), abs=0.05)


def test_a_walk_with_soles_that_are_pitched_at_the_zero_pose():
    """The ankles' zeros are moved by 50 degrees, as Cassie's are. The soles are found from the feet's boxes."""
    episode, urdf, pitch = walker.walk(SECONDS), walker.A3.urdf, 0.87
    for side in ("left", "right"):
        start = urdf.index(f'<joint name="{side}_ankle_pitch_joint"')
        joint = urdf[start:].replace('rpy="0 0 0"', f'rpy="0 {-pitch} 0"', 1).replace("revolute", "continuous", 1)
        urdf = urdf[:start] + joint
    moved = episode.joint_positions + pitch * np.array(["ankle_pitch" in name for name in episode.joint_names])
    feet = {f"{side}_foot_frame": f"{side}_ankle_roll_Link" for side in ("left", "right")}
    metrics, first_tilt, _ = run(
        dataclasses.replace(episode, joint_positions=moved), urdf, **feet, use_orientation=False
    )
    assert metrics.ate < 0.02
    assert first_tilt < 0.2
