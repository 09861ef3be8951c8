"""The MuJoCo model: a body's URDF with its upper body fused, position servos, the ground and sensors."""

import math
from dataclasses import dataclass
from xml.etree import ElementTree

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.choreography import TICK, Slab
from focus_odometry.lab.simulation.motions.reference import Reference
from focus_odometry.lab.simulation.world.body import BASE_FRAME, IMU_FRAME, JOINT_NAMES, SIDES, Body
from focus_odometry.lab.simulation.world.influences import NO_SLIP_ITERATIONS

# Rotor inertias of one leg, from AgibotTech/sonic_for_a3 (a3_motor_params.py, Apache-2.0).
ARMATURES = (0.0664657, 0.0664657, 0.0664657, 0.12034, 0.0644406, 0.0201263)
STIFFNESS = np.array([260.0, 300.0, 180.0, 320.0, 110.0, 80.0])
DAMPING = np.array([9.0, 9.0, 5.0, 9.0, 3.5, 2.0])
# A foot is so light that its spring would ring faster than a step of 1 ms can follow. In kg m^2 and N m s/rad.
SPRING_ARMATURE, SPRING_DAMPING = 0.003, 1.5
SLAB_HALF_WIDTH, SLAB_HALF_THICKNESS = 5.0, 0.2
TRACKED_SITES = ("base", *SIDES)
TRACKED_SENSORS = ("FRAMEPOS", "FRAMEXAXIS", "FRAMEYAXIS", "FRAMELINVEL", "FRAMEANGVEL")
# The contact sensor's bits and reductions (mjtConDataField; sensor/contact in MuJoCo's XML reference).
FORCE, POSITION, NORMAL = 1 << 1, 1 << 4, 1 << 5
STRONGEST_FIRST, NET_FORCE = 2, 3


@dataclass(frozen=True)
class Gains:
    """Factors on the servos' nominal gains."""

    stiffness: float
    damping: float
    ankle: float

    def proportional(self) -> Array:
        return np.asarray(STIFFNESS * self._factors())

    def derivative(self) -> Array:
        return np.asarray(DAMPING * self.damping * np.sqrt(self._factors()))

    def _factors(self) -> Array:
        return np.asarray(self.stiffness * np.array([1, 1, 1, 1, self.ankle, self.ankle]))


@dataclass(frozen=True)
class Physics:
    """What the controller is not told."""

    timestep: float
    friction: float
    contact_time: float
    """MuJoCo's time constant of a contact: 5 ms is a hard floor, 30 ms a mat."""
    payload: float
    """In kilograms at the A3's size; it may be negative."""
    payload_offset: tuple[float, ...]
    servo_error: float
    """The real gains over those the controller assumes."""
    joint_friction: float
    """A factor on the URDF's."""
    elliptic: bool = True
    implicit: bool = False
    springs: tuple[float, ...] = ()
    """The stiffness between each motor and its link, in N m/rad. Empty for rigid joints."""
    floor_tilt: tuple[float, ...] = (0.0, 0.0, 0.0)
    """A rotation vector."""

    @property
    def motor_stride(self) -> int:
        """Each motor's coordinate is followed by its spring's, if it has one."""
        return 2 if self.springs else 1


def random_physics(rng: np.random.Generator, timestep: float, friction: float) -> Physics:
    return Physics(
        timestep=timestep,
        friction=friction,
        contact_time=max(math.exp(rng.uniform(math.log(0.005), math.log(0.03))), 2 * timestep),
        payload=rng.uniform(-3, 5),
        payload_offset=tuple(rng.uniform(-0.035, 0.035, 2)),
        servo_error=rng.uniform(0.9, 1.1),
        joint_friction=rng.uniform(0.3, 1.2),
    )


def build_model(body: Body, gains: Gains, physics: Physics, slabs: list[Slab], instrumented: bool) -> mujoco.MjModel:
    return build_spec(body, gains, physics, slabs, instrumented).compile()


def build_spec(body: Body, gains: Gains, physics: Physics, slabs: list[Slab], instrumented: bool) -> mujoco.MjSpec:
    """The sensors come in the order of `tracker.MEASUREMENT`; `instrumented` adds the rest of `readings.READINGS`."""
    robot = ElementTree.fromstring(body.urdf())
    efforts = {}
    for joint in robot.findall("joint"):
        if joint.attrib["name"] in JOINT_NAMES:
            efforts[joint.attrib["name"]] = float(joint.findall("limit")[0].attrib["effort"])
        else:
            joint.set("type", "fixed")
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.compiler.fusestatic = True
    spec.memory = 1 << 20
    spec.option.timestep = physics.timestep
    if physics.implicit:
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    else:  # Only with nothing implicit does the accelerometer read exactly what is integrated.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_EULERDAMP
    spec.option.noslip_iterations = NO_SLIP_ITERATIONS
    if physics.elliptic:
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10

    spec.body(BASE_FRAME).add_freejoint()
    torso = spec.body("torso_Link")
    torso.mass += physics.payload * body.mass_scale
    torso.ipos[:2] += body.scale * np.array(physics.payload_offset)
    _add_servos(spec, body, gains, physics, efforts)
    _shape_feet(spec, physics)
    _add_springs(spec, body, physics)
    _add_ground(spec, slabs, physics, body.scale)
    _add_tracking_sensors(spec, body)
    if instrumented:
        _add_instruments(spec)
    return spec


def place(model: mujoco.MjModel, data: mujoco.MjData, reference: Reference, tick: int, scale: float) -> None:
    """Put the robot into the reference's pose and motion at `tick`."""
    motors = model.jnt_qposadr[model.actuator_trnid[:, 0]]

    def pose(at: int) -> Array:
        orientation = np.empty(4)
        mujoco.mju_mat2Quat(orientation, reference.axes[at, 0].ravel())
        coordinates = np.zeros(model.nq)
        coordinates[:3], coordinates[3:7] = scale * reference.positions[at, 0], orientation
        coordinates[motors] = reference.joint_angles[at].ravel()
        return coordinates

    mujoco.mj_resetData(model, data)
    data.qpos = pose(tick)
    data.ctrl = data.qpos[motors]
    mujoco.mj_differentiatePos(model, data.qvel, TICK * math.sqrt(scale), data.qpos, pose(tick + 1))
    mujoco.mj_forward(model, data)


def _add_servos(spec: mujoco.MjSpec, body: Body, gains: Gains, physics: Physics, efforts: dict[str, float]) -> None:
    proportional = physics.servo_error * body.torque_scale * gains.proportional()
    derivative = physics.servo_error * body.torque_scale * body.time_scale * gains.derivative()
    for index, name in enumerate(JOINT_NAMES):
        joint = spec.joint(name)
        joint.armature = ARMATURES[index % 6] * body.mass_scale * body.scale**2
        joint.frictionloss *= physics.joint_friction
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=proportional[index % 6], kv=derivative[index % 6])
        servo.forcerange = [-efforts[name], efforts[name]]


def _add_springs(spec: mujoco.MjSpec, body: Body, physics: Physics) -> None:
    """A second hinge on each joint's axis. The first keeps the rotor's inertia, the servo and the encoder."""
    damping = SPRING_DAMPING * body.torque_scale * body.time_scale
    armature = SPRING_ARMATURE * body.mass_scale * body.scale**2
    for name, stiffness in zip(JOINT_NAMES, physics.springs, strict=False):
        motor = spec.joint(name)
        spec.body(name.replace("_joint", "_Link")).add_joint(
            axis=motor.axis, pos=motor.pos, stiffness=stiffness, damping=damping, armature=armature
        )


def _shape_feet(spec: mujoco.MjSpec, physics: Physics) -> None:
    """The feet touch only the ground, and their friction and softness overrule its own."""
    for side in SIDES:
        shapes = [geom for geom in spec.body(f"{side}_ankle_roll_Link").geoms if geom.contype]
        rounded = any(geom.type == mujoco.mjtGeom.mjGEOM_CYLINDER for geom in shapes)
        for geom in shapes:
            geom.conaffinity, geom.priority = 0, 1
            geom.friction[0], geom.solref[0] = physics.friction, physics.contact_time
            if geom.type == mujoco.mjtGeom.mjGEOM_CYLINDER:
                geom.type = mujoco.mjtGeom.mjGEOM_CAPSULE
            elif rounded:  # The capsule has this sphere as its end.
                spec.delete(geom)


def _add_ground(spec: mujoco.MjSpec, slabs: list[Slab], physics: Physics, scale: float) -> None:
    if not slabs:
        tilt = np.roll(Rotation.from_rotvec(physics.floor_tilt).as_quat(), 1)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], quat=tilt, contype=0)
    for slab in slabs:
        run, rise = slab.end_x - slab.start_x, slab.end_z - slab.start_z
        pitch = -math.atan2(rise, run)
        top = np.array([slab.start_x + run / 2, 0, slab.start_z + rise / 2])
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=scale * np.array([math.hypot(run, rise) / 2, SLAB_HALF_WIDTH, SLAB_HALF_THICKNESS]),
            pos=scale * (top - SLAB_HALF_THICKNESS * np.array([math.sin(pitch), 0, math.cos(pitch)])),
            quat=[math.cos(pitch / 2), 0, math.sin(pitch / 2), 0],
            contype=0,
        )


def _add_tracking_sensors(spec: mujoco.MjSpec, body: Body) -> None:
    spec.body(BASE_FRAME).add_site(name="base")
    for side in SIDES:
        spec.body(f"{side}_ankle_roll_Link").add_site(name=side, pos=[0, 0, -body.ankle_height * body.scale])
    for site in TRACKED_SITES:
        for sensor in TRACKED_SENSORS:
            _add_site_sensor(spec, sensor, site)
    for side in SIDES:
        _add_contact_sensor(spec, side, FORCE, NET_FORCE)


def _add_instruments(spec: mujoco.MjSpec) -> None:
    spec.body(IMU_FRAME).add_site(name="imu")
    for sensor in ("ACCELEROMETER", "GYRO", "FRAMEQUAT"):
        _add_site_sensor(spec, sensor, "imu")
    for name in JOINT_NAMES:
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_ACTUATORFRC, objtype=mujoco.mjtObj.mjOBJ_ACTUATOR, objname=name)
    for fields, reduction in ((POSITION, NET_FORCE), (NORMAL, STRONGEST_FIRST)):
        for side in SIDES:
            _add_contact_sensor(spec, side, fields, reduction)


def _add_site_sensor(spec: mujoco.MjSpec, sensor: str, site: str) -> None:
    spec.add_sensor(type=getattr(mujoco.mjtSensor, f"mjSENS_{sensor}"), objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site)


def _add_contact_sensor(spec: mujoco.MjSpec, side: str, fields: int, reduction: int) -> None:
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        objname=f"{side}_ankle_roll_Link",
        intprm=[fields, reduction, 1],
    )
