"""A kinematic biped walk with exact sensors: planted feet stand perfectly still."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.recordings.episodes.episode import Episode, RobotDescription, Truth
from focus_odometry.resources import resource_path

A3 = RobotDescription(
    resource_path("urdf/a3_ultra.urdf").read_text(), "pelvis_link", "imu_in_pelvis_Link", "left_sole", "right_sole"
)
# The IMU behind the three waist joints, which the walk moves.
A3_TORSO_IMU = replace(A3, imu_frame="imu_in_torso_Link")
# An IMU mounted askew and off-centre, and a base whose x axis points backwards.
A3_ODD_FRAMES = replace(
    A3,
    base_frame="odd_base",
    imu_frame="odd_imu",
    urdf=A3.urdf.replace(
        "</robot>",
        """<link name="odd_base"/><link name="odd_imu"/>
        <joint name="odd_base_joint" type="fixed"><parent link="pelvis_link"/><child link="odd_base"/>
          <origin xyz="0.03 0 -0.1" rpy="0 0 3.14159265359"/></joint>
        <joint name="odd_imu_joint" type="fixed"><parent link="pelvis_link"/><child link="odd_imu"/>
          <origin xyz="-0.1 0.06 -0.15" rpy="2.5 -0.7 1.1"/></joint></robot>""",
    ),
)

START_NS = 1_700_000_000_000_000_000
STRIDE_SECONDS = 1.0
SWING_SHARE = 0.4
CROUCH = 0.08
FOOT_LIFT = 0.06
DIFFERENCE_SECONDS = 1e-4


@functools.cache
def walk(seconds=10.0, speed=0.5, curvature=0.2, robot=A3, imu_rate=500, joint_rate=100, start_at=None, yaw=0.0):
    """An `Episode` along a circle of `curvature` (1/m), at up to 0.7 m/s, setting out at `yaw`.

    It begins in mid-walk, or stands still until `start_at` seconds. The truth has the joints' stamps.
    Episodes are cached: change one with `dataclasses.replace`, never in place.
    """
    kinematics = robot.build()
    gait = _Gait(kinematics, speed, curvature, start_at, yaw)
    imu_times, times = (np.arange(round(seconds * rate) + 1) / rate for rate in (imu_rate, joint_rate))
    _, imu_rotations, _, imu_rates, imu_accelerations = _motion(gait.imu, imu_times)
    angles, speeds, efforts, truth = _follow(kinematics, gait, times)
    return Episode(
        robot=robot,
        labels={"motion": "walking", "clip": "kinematic", "controller": "none", "terrain": "flat"},
        truth=truth,
        imu_stamps_ns=_stamps_ns(imu_times),
        imu_accelerations=imu_rotations.inv().apply(imu_accelerations + np.array((0.0, 0.0, GRAVITY))),
        imu_angular_velocities=imu_rotations.inv().apply(imu_rates),
        imu_orientations_xyzw=imu_rotations.as_quat(),
        joint_names=kinematics.joint_names,
        joint_stamps_ns=_stamps_ns(times),
        joint_positions=angles,
        joint_velocities=speeds,
        joint_efforts=efforts,
    )


@dataclass
class _Gait:
    robot: object
    speed: float
    curvature: float
    start_at: float | None
    yaw: float

    def __post_init__(self):
        zero_pose = self.robot.poses(np.zeros(len(self.robot.joint_names)))
        soles = zero_pose.foot_positions @ self.robot.upright_axes
        self.imu_offset = -soles.mean(axis=0) - (0.0, 0.0, CROUCH)
        self.half_width = (soles[0, 1] - soles[1, 1]) / 2

    def strides(self, times):
        """Both feet are down at whole and half strides."""
        if self.start_at is None:
            return times / STRIDE_SECONDS + 0.2
        ramp = np.clip(times - self.start_at, 0.0, 1.0)
        return (ramp**3 - ramp**4 / 2 + np.maximum(times - self.start_at - 1.0, 0.0)) / STRIDE_SECONDS

    def path(self, strides):
        distance = strides * STRIDE_SECONDS * self.speed
        turn = distance * self.curvature
        chord, direction = distance * np.sinc(turn / (2 * np.pi)), self.yaw + turn / 2
        points = np.column_stack([chord * np.cos(direction), chord * np.sin(direction), 0 * chord])
        return points, Rotation.from_rotvec(np.outer(self.yaw + turn, (0, 0, 1)))

    def imu(self, times):
        strides = self.strides(times)
        points, heading = self.path(strides)
        once, twice = np.sin(2 * np.pi * strides), np.sin(4 * np.pi * strides)
        sway = np.column_stack([0.005 * twice, -0.02 * once, 0.008 * twice])
        rocking = Rotation.from_rotvec(np.column_stack([0.03 * once, 0.02 * twice, 0.05 * once]))
        mounting = Rotation.from_matrix(self.robot.upright_axes.T)
        return points + heading.apply(self.imu_offset + sway), heading * rocking * mounting

    def swing(self, side, times):
        """The foot's count of finished steps, and how far it is through the next: 0 or 1 on the floor."""
        count, phase = np.divmod(self.strides(times) - side / 2, 1.0)
        return count, np.clip((phase - 0.25) / SWING_SHARE + 0.5, 0.0, 1.0)

    def sole(self, side, times):
        count, share = self.swing(side, times)
        eased = share - np.sin(2 * np.pi * share) / (2 * np.pi)
        points, heading = self.path(count + eased + side / 2 - 0.25)
        sideways = np.full_like(share, self.half_width * (1 - 2 * side))
        lift = FOOT_LIFT * np.sin(np.pi * share) ** 2
        return points + heading.apply(np.column_stack([0 * share, sideways, lift])), heading

    def sole_from_imu(self, side, times):
        (origin, axes), (position, rotation) = self.imu(times), self.sole(side, times)
        return axes.inv().apply(position - origin), axes.inv() * rotation

    def waist(self, times):
        return 0.04 * np.sin(2 * np.pi * self.strides(times))


def _stamps_ns(times):
    return START_NS + np.round(times * 1e9).astype(np.int64)


def _motion(pose, times):
    """Position, rotation, linear and angular velocity, and acceleration, in the axes that `pose` uses."""
    step = DIFFERENCE_SECONDS
    (before, turned_before), (now, rotation), (after, turned_after) = (pose(times + t) for t in (-step, 0.0, step))
    rates = (turned_after * turned_before.inv()).as_rotvec() / (2 * step)
    return now, rotation, (after - before) / (2 * step), rates, (after - 2 * now + before) / step**2


def _follow(robot, gait, times):
    """Inverse kinematics by Newton's method, statics for the efforts, and the base's true motion."""
    legs = robot.leg_joints.any(axis=0)
    feet = [_motion(functools.partial(gait.sole_from_imu, side), times) for side in (0, 1)]
    targets = np.stack([foot[0] for foot in feet], axis=1)
    target_axes = np.stack([foot[1].as_matrix() for foot in feet], axis=1)
    twists = np.hstack([part for foot in feet for part in foot[2:4]])
    origin, rotation, velocity, rate, _ = _motion(gait.imu, times)
    planted = np.column_stack([gait.swing(side, times)[1] % 1.0 == 0.0 for side in (0, 1)])
    forces = planted / planted.sum(axis=1, keepdims=True) * robot.mass * GRAVITY
    up = rotation.inv().apply((0.0, 0.0, 1.0))

    angles = np.outer(gait.waist(times), ~legs)
    waist_speeds = (gait.waist(times + DIFFERENCE_SECONDS) - gait.waist(times - DIFFERENCE_SECONDS)) / 2
    speeds = np.outer(waist_speeds / DIFFERENCE_SECONDS, ~legs)
    efforts, bases = np.zeros_like(angles), []
    # Halfway to the middle of their range, knees are bent the right way.
    guess = (robot.lower_limits + robot.upper_limits)[legs] / 4
    for i, now in enumerate(angles):
        now[legs] = guess
        for _ in range(2 if i else 30):
            poses, jacobian = robot.poses(now), robot.foot_jacobians(now).reshape(12, -1)
            turn = target_axes[i] @ poses.foot_rotations.transpose(0, 2, 1)
            turn = (turn - turn.transpose(0, 2, 1))[:, (2, 0, 1), (1, 2, 0)] / 2
            error = np.hstack([targets[i] - poses.foot_positions, turn]).ravel()
            now[legs] += np.clip(np.linalg.solve(jacobian[:, legs], error), -0.2, 0.2)
        assert np.abs(error).max() < 1e-3, "the legs cannot reach"
        speeds[i, legs] = np.linalg.solve(jacobian[:, legs], twists[i] - jacobian @ speeds[i])
        efforts[i] = -jacobian.T @ np.outer(forces[i], (*up[i], 0, 0, 0)).ravel()
        bases.append((poses.base_position, poses.base_rotation, robot.base_jacobian(now) @ speeds[i]))
        guess = now[legs] + speeds[i, legs] * (times[1] - times[0])

    base_positions, base_rotations, base_twists = map(np.array, zip(*bases, strict=True))
    lever, base = rotation.apply(base_positions), rotation * Rotation.from_matrix(base_rotations)
    truth = Truth(
        stamps_ns=_stamps_ns(times),
        positions=origin + lever,
        orientations_xyzw=base.as_quat(),
        linear_velocities_world=velocity + np.cross(rate, lever) + rotation.apply(base_twists[:, :3]),
        angular_velocities_base=base.inv().apply(rate + rotation.apply(base_twists[:, 3:])),
        contact_forces=forces,
        contact_points=np.zeros((len(times), 2, 3)),
        slip_speeds=np.zeros((len(times), 2)),
    )
    return angles, speeds, efforts, truth
