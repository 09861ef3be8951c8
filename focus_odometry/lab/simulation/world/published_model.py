"""A published robot's MuJoCo model, on a floor and with the sensors that a trace needs."""

from dataclasses import dataclass

import mujoco
import numpy as np

from focus_odometry.lab.simulation.policies.published_files import PublishedFiles
from focus_odometry.lab.simulation.policies.published_policies import Policy
from focus_odometry.lab.simulation.world.influences import NO_SLIP_ITERATIONS
from focus_odometry.recordings.episodes.episode import RobotDescription

PHYSICS_STEP = 0.002
SIDES = ("left", "right")
FRICTION_RANGE = (0.6, 1.2)
LINK_MASS_RANGE = (0.92, 1.08)
CONTACT_TIME_RANGE = (0.008, 0.02)
FRICTION_IMPEDANCE_RATIO = 10.0
# The contact sensor's settings: report force and position, summed over all contacts.
FORCE_AND_POSITION = 1 << int(mujoco.mjtConDataField.mjCONDATA_FORCE) | 1 << int(mujoco.mjtConDataField.mjCONDATA_POS)
NET_FORCE = 3


@dataclass(frozen=True)
class Body:
    base_link: str
    imu_link: str
    imu_site: str
    foot_links: tuple[str, str]


BODIES = {
    "g1": Body("pelvis", "imu_in_pelvis", "imu_in_pelvis", ("left_ankle_roll_link", "right_ankle_roll_link")),
    "t1": Body("Trunk", "Trunk", "imu", ("left_foot_link", "right_foot_link")),
}
# The URDFs' soles in the foot links, to the last digit: a walk is chaotic, and any rounding would change its course.
SOLES = {"g1": (0.03900001836602551, 0.0, -0.035000341607939675), "t1": (0.009999999999999995, 0.0, -0.03)}


def describe(files: PublishedFiles, robot: str) -> RobotDescription:
    body = BODIES[robot]
    urdf = files.model(robot, ".urdf").read_text(encoding="utf-8")
    return RobotDescription(urdf, body.base_link, body.imu_link, *body.foot_links)


def build_model(files: PublishedFiles, robot: str, policy: Policy, rng: np.random.Generator) -> mujoco.MjModel:
    """The controls are joint targets. Friction, link masses and the floor's softness are drawn."""
    spec = mujoco.MjSpec.from_file(str(files.model(robot, ".xml")))
    # Meshes are only drawn, and take seconds to load. The contact pairs would fix the friction.
    drawn = [geom for geom in spec.geoms if geom.type == mujoco.mjtGeom.mjGEOM_MESH]
    for element in (*drawn, *spec.meshes, *spec.pairs, *spec.sensors):
        spec.delete(element)
    spec.option.timestep = PHYSICS_STEP
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = FRICTION_IMPEDANCE_RATIO
    spec.option.noslip_iterations = NO_SLIP_ITERATIONS
    # Implicit damping would change the velocities by other than what the accelerometer reads.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)

    floor = spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], priority=2)
    floor.friction[0] = rng.uniform(*FRICTION_RANGE)
    floor.solref[0] = rng.uniform(*CONTACT_TIME_RANGE)
    for link in spec.bodies:
        factor = rng.uniform(*LINK_MASS_RANGE)
        link.mass *= factor
        link.inertia *= factor
    _make_servos(spec, policy)
    _add_soles(spec, BODIES[robot], SOLES[robot])
    _add_sensors(spec, BODIES[robot])
    return spec.compile()


def _make_servos(spec: mujoco.MjSpec, policy: Policy) -> None:
    for motor in spec.actuators:
        joint = policy.joint_names.index(motor.target)
        motor.forcerange, motor.forcelimited = motor.ctrlrange, mujoco.mjtLimited.mjLIMITED_TRUE
        motor.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE
        motor.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        motor.gainprm[0] = policy.stiffness[joint]
        motor.biasprm[1:3] = -policy.stiffness[joint], -policy.damping[joint]


def _add_soles(spec: mujoco.MjSpec, body: Body, position: tuple[float, float, float]) -> None:
    """Mark the URDF's soles, and bring the feet's capsules level with them: the T1's are 1 cm lower."""
    for side, link in zip(SIDES, body.foot_links, strict=True):
        foot = spec.body(link)
        sole = foot.add_site(name=side, pos=position)
        for capsule in foot.geoms:
            capsule.fromto[[2, 5]] = sole.pos[2] + capsule.size[0]


def _add_sensors(spec: mujoco.MjSpec, body: Body) -> None:
    kinds, objects = mujoco.mjtSensor, mujoco.mjtObj

    def on_site(site: str, **sensors: mujoco.mjtSensor) -> None:
        for name, kind in sensors.items():
            spec.add_sensor(name=f"{site}/{name}", type=kind, objtype=objects.mjOBJ_SITE, objname=site)

    spec.site(body.imu_site).name = "imu"
    on_site("imu", force=kinds.mjSENS_ACCELEROMETER, rate=kinds.mjSENS_GYRO, orientation=kinds.mjSENS_FRAMEQUAT)
    for side, link in zip(SIDES, body.foot_links, strict=True):
        on_site(
            side,
            position=kinds.mjSENS_FRAMEPOS,
            orientation=kinds.mjSENS_FRAMEQUAT,
            velocity=kinds.mjSENS_FRAMELINVEL,
            rate=kinds.mjSENS_FRAMEANGVEL,
        )
        spec.add_sensor(
            name=f"{side}/contact",
            type=kinds.mjSENS_CONTACT,
            objtype=objects.mjOBJ_GEOM,
            objname="floor",
            reftype=objects.mjOBJ_BODY,
            refname=link,
            intprm=[FORCE_AND_POSITION, NET_FORCE, 1],
        )
