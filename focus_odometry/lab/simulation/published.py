"""Other people's robots under other people's controllers."""

import zlib
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.motions.routes import ROUTES
from focus_odometry.lab.simulation.policies.published_files import PublishedFiles
from focus_odometry.lab.simulation.policies.published_policies import POLICY_PERIOD, Dancer, Policy, RouteWalker, Walker
from focus_odometry.lab.simulation.surroundings import Surroundings
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.lab.simulation.world.disturbances import shoves
from focus_odometry.lab.simulation.world.influences import Influences
from focus_odometry.lab.simulation.world.published_model import BODIES, PHYSICS_STEP, SIDES, build_model, describe
from focus_odometry.lab.simulation.world.readings import centred, xyzw
from focus_odometry.recordings.episodes.episode import RobotDescription, Truth

POLICIES = {("g1", "walk"): Walker, ("g1", "dance"): Dancer, ("t1", "walk"): Walker}
ALGORITHMS = ("ppo", "fastsac")
# The robot is put on the floor at rest. It has this long to find its balance before the recording starts.
SETTLING_STEPS = 500
# The base is this much lower than its start only after a fall. The deepest dance move keeps well above it.
FALLEN_HEIGHT_SHARE = 0.45
MAX_ATTEMPTS = 10
STEPS_A_TICK = round(POLICY_PERIOD / PHYSICS_STEP)


class RobotFellError(FocusError):
    """The policy fell in every try."""


def record_published(
    robot: str,
    motion: str,
    seed: int,
    seconds: float,
    folder: Path | None = None,
    surroundings: Surroundings | None = None,
    walk: int = 0,
    shove: float = 0.0,
) -> Trace:
    """A `g1` or `t1` that does a `walk` or follows one of the `ROUTES`, or a `g1` that does a `dance`.

    Even seeds use the PPO policy and odd seeds the FastSAC one. A run that ends in a fall is drawn again,
    and the label `falls` counts those. `folder` is as for `PublishedFiles`.
    Each `walk` is another run under the same policy. `shove` is as in `shoves`.
    """
    route = ROUTES.get(motion)
    if (robot, "walk" if route else motion) not in POLICIES:
        raise FocusError(f"No published policy makes '{robot}' {motion}. There are: {sorted(POLICIES)}.")
    files = PublishedFiles(folder)
    algorithm = ALGORITHMS[seed % len(ALGORITHMS)]
    surroundings = surroundings or Surroundings()
    name = zlib.crc32(f"{robot} {motion} {surroundings != Surroundings()}".encode())
    rng = np.random.default_rng([seed, walk, name] if route or walk else seed)
    make_policy = partial(RouteWalker, route=route) if route else POLICIES[robot, motion]
    skipped_steps = SETTLING_STEPS + (round(route.skipped_seconds(rng) / PHYSICS_STEP) if route else 0)
    step_count = skipped_steps + round(seconds / PHYSICS_STEP) + 2
    for falls in range(MAX_ATTEMPTS):
        policy = make_policy(files, robot, algorithm, rng)
        model = build_model(files, robot, policy, rng)
        data = _stand(model, policy, BODIES[robot].foot_links)
        influences = Influences(model, data, surroundings, model.body(BODIES[robot].foot_links[0]).id, rng)
        pushes = model.body_mass.sum() * shoves(step_count // STEPS_A_TICK + 1, shove, rng)
        log = _run(model, data, policy, influences, pushes, step_count)
        if log is not None:
            labels = {"motion": motion, "clip": f"{robot}-{motion}-{seed}", "terrain": "flat", "falls": str(falls)}
            labels["controller"] = f"holosoma-{robot}-{algorithm}"
            log = {name: rows[skipped_steps:] for name, rows in log.items()}
            trace = _trace(model, log, describe(files, robot), labels | (route.labels() if route else {}))
            return influences.seen_from_outside(trace, skipped_steps, STEPS_A_TICK)
    raise RobotFellError(f"The {robot} fell in each of {MAX_ATTEMPTS} tries to {motion} for {seconds} s.")


def _stand(model: mujoco.MjModel, policy: Policy, foot_links: tuple[str, str]) -> mujoco.MjData:
    data = mujoco.MjData(model)
    policy.starting_pose(data)
    mujoco.mj_kinematics(model, data)
    foot_geoms = np.flatnonzero(np.isin(model.geom_bodyid, [model.body(link).id for link in foot_links]))
    floor = model.geom("floor").id
    data.qpos[2] -= min(mujoco.mj_geomDistance(model, data, floor, geom, 1.0, None) for geom in foot_geoms)
    return data


def _run(
    model: mujoco.MjModel, data: mujoco.MjData, policy: Policy, influences: Influences, pushes: Array, step_count: int
) -> dict[str, Array] | None:
    """One row of each logged `MjData` field for each step; None after a fall."""
    fallen_height = FALLEN_HEIGHT_SHARE * data.qpos[2]
    fields = {name: getattr(data, name) for name in ("qpos", "qvel", "sensordata", "qfrc_actuator")}
    log = {name: np.empty((step_count, len(values))) for name, values in fields.items()}
    for step in range(step_count):
        # Before the step's first half, which already uses gravity.
        if step % STEPS_A_TICK == 0:
            data.qfrc_applied[:6] = [*pushes[step // STEPS_A_TICK], 0, 0, 0, 0]
            influences.apply()
        mujoco.mj_step1(model, data)
        if step % STEPS_A_TICK == 0:
            if data.qpos[2] < fallen_height and not influences.is_handled:
                return None
            data.ctrl[:] = policy.joint_targets(data)[model.actuator_trnid[:, 0] - 1]
        log["qpos"][step], log["qvel"][step] = data.qpos, data.qvel
        mujoco.mj_step2(model, data)
        log["sensordata"][step], log["qfrc_actuator"][step] = data.sensordata, data.qfrc_actuator
    return log


def _trace(model: mujoco.MjModel, log: dict[str, Array], robot: RobotDescription, labels: dict[str, str]) -> Trace:
    def sensor(name: str) -> Array:
        start = model.sensor(name).adr[0]
        return log["sensordata"][:, start : start + model.sensor(name).dim[0]]

    forces, points, slips = [], [], []
    for side in SIDES:
        force, point = np.hsplit(sensor(f"{side}/contact")[:-1], 2)
        touching = force.any(axis=1, keepdims=True)
        arm = (point - sensor(f"{side}/position")[:-1]) * touching
        sliding = centred(sensor(f"{side}/velocity")) + np.cross(centred(sensor(f"{side}/rate")), arm)
        forces.append(np.abs(force[:, 2]))
        points.append(Rotation.from_quat(xyzw(sensor(f"{side}/orientation")[:-1])).apply(arm, inverse=True))
        slips.append(np.linalg.norm(sliding[:, :2] * touching, axis=1))
    positions, velocities = log["qpos"][:-1], centred(log["qvel"])
    return Trace(
        robot=robot,
        labels=labels,
        truth=Truth(
            stamps_ns=np.arange(len(positions)) * round(PHYSICS_STEP * 1e9),
            positions=positions[:, :3],
            orientations_xyzw=xyzw(positions[:, 3:7]),
            linear_velocities_world=velocities[:, :3],
            angular_velocities_base=velocities[:, 3:6],
            contact_forces=np.stack(forces, axis=1),
            contact_points=np.stack(points, axis=1),
            slip_speeds=np.stack(slips, axis=1),
        ),
        imu_acceleration=sensor("imu/force")[:-1],
        imu_angular_velocity=centred(sensor("imu/rate")),
        imu_orientation_xyzw=xyzw(sensor("imu/orientation")[:-1]),
        joint_names=tuple(model.joint(joint).name for joint in range(1, model.njnt)),
        joint_positions=positions[:, 7:],
        joint_velocities=velocities[:, 6:],
        joint_efforts=log["qfrc_actuator"][:-1, 6:],
    )
