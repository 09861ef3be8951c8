"""From what MuJoCo logged at each step to a trace."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.leg_kinematics import X
from focus_odometry.lab.simulation.policies.tracker import MEASUREMENT, POSITION, SPIN, VELOCITY, X_AXIS, Y_AXIS
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.lab.simulation.world.body import BASE_FRAME, IMU_FRAME, JOINT_NAMES, SOLE_FRAMES, Body
from focus_odometry.lab.simulation.world.model import Physics
from focus_odometry.recordings.episodes.episode import RobotDescription, Truth

READINGS = np.dtype(
    [
        ("tracked", MEASUREMENT),
        ("acceleration", float, 3),
        ("angular_velocity", float, 3),
        ("orientation_wxyz", float, 4),
        ("efforts", float, len(JOINT_NAMES)),
        ("contact_points", float, (2, 3)),
        ("contact_normals", float, (2, 3)),
    ]
)


class Log:
    """Steps a simulation, and keeps what a trace needs of each step."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, physics: Physics, step_count: int) -> None:
        self._model, self._data, self._stride = model, data, physics.motor_stride
        self._now = data.qpos, data.qvel, data.sensordata
        self._rows = [np.empty((step_count, len(values))) for values in self._now]
        self.count = 0

    def step(self) -> None:
        (qpos, qvel, sensors), (positions, velocities, readings) = self._now, self._rows
        positions[self.count], velocities[self.count] = qpos, qvel
        mujoco.mj_step(self._model, self._data)
        readings[self.count] = sensors
        self.count += 1

    def trace(self, body: Body, labels: dict[str, str], kept: slice) -> Trace | None:
        """None if a step was unstable, which MuJoCo answers by starting again from time zero."""
        timestep = self._model.opt.timestep
        if not math.isclose(self._data.time, self.count * timestep, rel_tol=1e-6):
            return None
        positions, velocities, readings = (rows[: self.count][kept] for rows in self._rows)
        trace = _read_trace(body, labels, timestep, positions, velocities, readings)
        motors = np.s_[:, :: self._stride]
        return replace(
            trace, joint_positions=trace.joint_positions[motors], joint_velocities=trace.joint_velocities[motors]
        )


def _read_trace(
    body: Body, labels: dict[str, str], timestep: float, positions: Array, velocities: Array, sensors: Array
) -> Trace:
    """`positions`, `velocities` and `sensors` are MuJoCo's at the start of each step. The last row is used up."""
    readings = sensors.view(READINGS)[:, 0]
    positions, velocities = positions[:-1], centred(velocities)
    forces, points, slip_speeds = _contacts(body, readings)
    return Trace(
        robot=RobotDescription(body.urdf(), BASE_FRAME, IMU_FRAME, *SOLE_FRAMES),
        labels=labels,
        truth=Truth(
            stamps_ns=np.arange(len(positions)) * round(timestep * 1e9),
            positions=positions[:, :3],
            orientations_xyzw=xyzw(positions[:, 3:7]),
            linear_velocities_world=velocities[:, :3],
            angular_velocities_base=velocities[:, 3:6],
            contact_forces=forces,
            contact_points=points,
            slip_speeds=slip_speeds,
        ),
        imu_acceleration=readings["acceleration"][:-1].copy(),
        imu_angular_velocity=centred(readings["angular_velocity"]),
        imu_orientation_xyzw=xyzw(readings["orientation_wxyz"][:-1]),
        joint_names=JOINT_NAMES,
        joint_positions=positions[:, 7:],
        joint_velocities=velocities[:, 6:],
        joint_efforts=readings["efforts"][:-1].copy(),
    )


def centred(velocities: Array) -> Array:
    """Semi-implicit Euler's velocity is that of the step before a pose, so it is half a step late."""
    return np.asarray((velocities[:-1] + velocities[1:]) / 2)


def xyzw(quaternions_wxyz: Array) -> Array:
    return np.roll(quaternions_wxyz, -1, axis=1)


def _contacts(body: Body, readings: Array) -> tuple[Array, Array, Array]:
    """Each foot's normal force, its centre of pressure in the sole frame, and how fast it slides there."""
    feet, normals = readings["tracked"]["parts"][:, 1:], readings["contact_normals"][:-1]
    forces = np.abs((readings["tracked"]["forces"][:-1] * normals).sum(axis=-1))
    touching = forces[..., None] > 0
    arms = readings["contact_points"][:-1] - feet[:-1, :, POSITION]
    moving = centred(feet[:, :, VELOCITY]) + np.cross(centred(feet[:, :, SPIN]), arms)
    forward, left = feet[:-1, :, X_AXIS], feet[:-1, :, Y_AXIS]
    points = np.stack([(arms * axis).sum(axis=-1) for axis in (forward, left, np.cross(forward, left))], axis=-1)
    points[..., X] -= body.sole_frame_x * body.scale
    return forces, points * touching, np.linalg.norm(np.cross(moving, normals) * touching, axis=-1)
