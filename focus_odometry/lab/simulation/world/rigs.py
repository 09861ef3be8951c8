"""What takes a robot off its feet: a harness, ropes, a seat or a fall. Lengths are at the A3's size."""

import math

import mujoco
import numpy as np
from numpy.random import Generator

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.choreography import TICK, bump, ease, ticks
from focus_odometry.lab.simulation.motions.leg_kinematics import HIP_DROP, Z
from focus_odometry.lab.simulation.motions.moves import GRAVITY
from focus_odometry.lab.simulation.motions.reference import MASS, Reference
from focus_odometry.lab.simulation.world.body import BASE_FRAME, LEG_JOINTS, SIDES, Body
from focus_odometry.lab.simulation.world.disturbances import smooth_noise
from focus_odometry.lab.simulation.world.handling import HARNESS_RATE, INERTIAS

HIP_PITCH, KNEE, ANKLE_PITCH = map(LEG_JOINTS.index, ("hip_pitch", "knee", "ankle_pitch"))
SHOULDER = np.array([0.02, 0.15, 0.4])
"""In the base frame."""
ROPE_SLACK = 0.06
# A rope stretches by this much under the robot, and damps its bouncing and its twisting at these rates, in 1/s.
ROPE_STRETCH, BOUNCE_DAMPING, TWIST_DAMPING = 0.02, 10.0, 1.0
TOES_DOWN = 0.5
# A contact bit that the feet and the floor do not have.
SEAT_CONTACT = 2


class Rig:
    """Does nothing. Each array has a row for each tick."""

    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        self._body, self._count = body, len(reference.heading)
        self._times = TICK * np.arange(self._count)
        self.grip = np.zeros(self._count)
        """From 0, where the controller has the legs, to 1, where they follow `targets`."""
        self.targets = reference.joint_angles.copy()
        self.power = np.ones(self._count)
        """The servos' gains, as a share of their own."""

    def build(self, spec: mujoco.MjSpec) -> None:
        """Add its parts to the model."""

    def start(self, data: mujoco.MjData) -> None:
        """Move the robot from where it stands."""

    def apply(self, data: mujoco.MjData, tick: int) -> None:
        """Add its forces, once a tick."""

    def move(self, data: mujoco.MjData) -> None:
        """Move its parts, before each physics step."""

    def add_body_shapes(self, spec: mujoco.MjSpec) -> None:
        """Lets the trunk and the legs touch the floor too."""
        self._add_shape(spec.body(BASE_FRAME), "BOX", size=[0.11, 0.19, 0.38], pos=[0.01, 0, 0.1], conaffinity=0)
        for side in SIDES:
            for link, length in (("hip_yaw", self._body.thigh), ("knee", self._body.shank - 0.12)):
                limb = spec.body(f"{side}_{link}_Link")
                self._add_shape(limb, "CAPSULE", size=[0.055, length / 2, 0], pos=[0, 0, -length / 2], conaffinity=0)

    def _after(self, start: float, seconds: float) -> Array:
        """From 0 to 1."""
        return ease((self._times - start) / seconds)

    def _between(self, start: float, end: float, ramp: float) -> Array:
        return np.asarray(self._after(start, ramp) * (1 - self._after(end - ramp, ramp)))

    def _add_shape(self, owner: mujoco.MjsBody, kind: str, **fields: object) -> mujoco.MjsGeom:
        shape = owner.add_geom(type=getattr(mujoco.mjtGeom, f"mjGEOM_{kind}"), mass=0, **fields)
        shape.size *= self._body.scale
        shape.pos *= self._body.scale
        return shape


class Crane(Rig):
    """Lifts a standing robot by the pelvis, carries it about while its legs dangle or move, and sets it down."""

    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        super().__init__(body, reference, rng)
        count, self._lift = self._count, np.zeros(self._count)
        start = rng.uniform(2, 4)
        while start < self._times[-1]:
            hanging, rising = rng.uniform(4, 10), rng.uniform(0.8, 2)
            self.grip += self._between(start, start + hanging + 2, 0.8)
            self._lift += rng.uniform(0.06, 0.4) * self._between(start + 1, start + hanging + 1, rising)
            start += hanging + rng.uniform(4, 8)
        aloft = ease(self._lift / 0.1 - 0.4)[:, None]
        speeds = aloft * rng.uniform(0, 0.25) * smooth_noise((count, 2), rng.uniform(0.3, 1), rng)
        self._travel = np.cumsum(speeds, axis=0) * TICK
        self._turn = aloft * rng.uniform(0, 0.08) * smooth_noise((count, 3), 0.5, rng)
        leg_motion = rng.choice([0, 0.03, 0.1]) * smooth_noise((count, 2, 6), rng.uniform(0.1, 0.5), rng)
        self.targets += aloft[:, None] * leg_motion
        self._origin, self._upright = np.zeros(3), np.zeros(4)

    def apply(self, data: mujoco.MjData, tick: int) -> None:
        scale, grip, rate = self._body.scale, self.grip[tick], HARNESS_RATE / self._body.time_scale
        hook = scale * np.array([*self._travel[tick], self._lift[tick]])
        if grip == 0:
            self._origin, self._upright = data.qpos[:3] - hook, data.qpos[3:7].copy()
            return
        tilt = np.empty(3)
        mujoco.mju_subQuat(tilt, self._upright, data.qpos[3:7])
        pull = rate**2 * (self._origin + hook - data.qpos[:3]) - rate * data.qvel[:3] + [0, 0, GRAVITY]
        twist = rate**2 * (tilt + self._turn[tick]) - rate * data.qvel[3:6]
        inertia = INERTIAS * scale**2
        data.qfrc_applied[:6] += grip * data.model.body_mass.sum() * np.concatenate([pull, inertia * twist])


class Ropes(Rig):
    """The robot hangs by its shoulders from a gantry, with its feet clear of the floor."""

    sides: tuple[int, ...] = (1, -1)

    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        super().__init__(body, reference, rng)
        self._length, self._clearance = rng.uniform(0.4, 1.2), rng.uniform(0.22, 0.35)
        self._hook = np.tile(reference.positions[0, 0], (self._count, 1))
        """Where the base would be at rest on taut ropes."""
        self._hook[:, Z] += self._clearance
        self.grip[:] = 1

    def build(self, spec: mujoco.MjSpec) -> None:
        scale, gantry = self._body.scale, spec.worldbody.add_body(mocap=True)
        for side in self.sides:
            shoulder = SHOULDER * [1, side, 1]
            spec.body(BASE_FRAME).add_site(name=f"shoulder{side}", pos=scale * shoulder)
            gantry.add_site(name=f"hook{side}", pos=scale * (shoulder + np.array([0, 0, self._length])))
            stiffness = MASS * self._body.mass_scale * GRAVITY / (scale * ROPE_STRETCH * len(self.sides))
            rope = spec.add_tendon(stiffness=stiffness, springlength=[0, scale * (self._length - ROPE_STRETCH)])
            rope.wrap_site(f"hook{side}")
            rope.wrap_site(f"shoulder{side}")

    def start(self, data: mujoco.MjData) -> None:
        data.qpos[Z] = max(data.qpos[Z], self._body.scale * self._hook[0, Z])
        data.qpos[7:] = self.targets[0].ravel()
        self.move(data)

    def move(self, data: mujoco.MjData) -> None:
        tick, share = divmod(data.time / self._body.time_scale / TICK, 1)
        before, after = self._hook[int(tick) : int(tick) + 2]
        data.mocap_pos[0] = self._body.scale * (before + share * (after - before))
        # A tendon's own damping would act on a slack rope too, and against the world instead of the hook.
        taut = (data.ten_length > data.model.tendon_lengthspring[:, 1]).any()
        rising = data.qvel[Z] - self._body.time_scale * (after - before)[Z] / TICK
        twisting = INERTIAS[Z] * self._body.scale**2 * data.qvel[5]
        mass_rate = taut * MASS * self._body.mass_scale / self._body.time_scale
        damping = np.array([BOUNCE_DAMPING * rising, TWIST_DAMPING * twisting])
        data.body(BASE_FRAME).xfrc_applied[[Z, 5]] = -mass_rate * damping


class ToesDown(Ropes):
    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        super().__init__(body, reference, rng)
        self.targets[..., ANKLE_PITCH] = np.minimum(self.targets[..., ANKLE_PITCH] + TOES_DOWN, TOES_DOWN)


class Swing(Ropes):
    """Swings and turns on one rope; then hands steady it, the rope is let out, and the controller takes over."""

    sides = (0,)

    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        super().__init__(body, reference, rng)
        lowered = rng.uniform(7, 11)
        self._velocity = rng.uniform(0.3, 0.7) * np.exp(1j * rng.uniform(0, math.tau))
        self._spin = rng.uniform(-0.3, 0.3)
        self._steadying = self._between(lowered - 2.5, lowered + 4.5, 1)
        self._hook[:, Z] -= self._clearance * self._after(lowered, 2.5) + ROPE_SLACK * self._after(lowered + 2, 1.5)
        self.grip -= self._after(lowered + 2.2, 0.8)

    def start(self, data: mujoco.MjData) -> None:
        super().start(data)
        data.qvel[:2] = self._body.time_scale * np.array([self._velocity.real, self._velocity.imag])
        data.qvel[5] = self._spin / self._body.time_scale

    def apply(self, data: mujoco.MjData, tick: int) -> None:
        inertias = np.array([1, 1, 0, *(INERTIAS * self._body.scale**2)])
        rate = 3 * self._steadying[tick] / self._body.time_scale
        data.qfrc_applied[:6] -= rate * data.model.body_mass.sum() * inertias * data.qvel[:6]


class Gantry(Ropes):
    """Hoists a standing robot, whose motors are then switched off, and is rolled 5 m."""

    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        super().__init__(body, reference, rng)
        hoisted = rng.uniform(3, 5)
        self._hook[:, Z] -= (self._clearance + ROPE_SLACK) * (1 - self._after(hoisted, 3))
        rolled = 5 * np.exp(1j * rng.uniform(0, math.tau)) * self._after(hoisted + 5, rng.uniform(9, 13))
        self._hook[:, :2] += np.column_stack([rolled.real, rolled.imag])
        self.grip, self.power = self._after(hoisted + 0.3, 0.6), 1 - self._after(hoisted + 3, 0.5)


class Seat(Rig):
    """The robot sits, and stretches one leg or both now and then."""

    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        super().__init__(body, reference, rng)
        self.grip[:], self.targets[:] = 1, 0
        self.targets[..., HIP_PITCH], self.targets[..., KNEE] = -math.pi / 2, math.pi / 2
        # From feet that rest on the floor to feet that dangle.
        self._hip_height = body.shank + body.ankle_height + rng.choice([0.0, rng.uniform(0.08, 0.2)])
        start = rng.uniform(3, 5)
        while start < self._times[-1]:
            seconds, legs = rng.uniform(2, 6), [[1, 0], [0, 1], [1, 1]][rng.integers(3)]
            stretched = np.outer(self._between(start, start + seconds, rng.uniform(0.35, 0.5) * seconds), legs)
            self.targets[..., KNEE] -= rng.uniform(0.5, 1.4) * stretched
            # The thigh lifts first, or the heel would push the robot about on its seat.
            lifted = np.outer(self._between(start - 0.6, start + seconds + 0.6, 0.7), legs)
            self.targets[..., HIP_PITCH] -= 0.35 * lifted
            start += seconds + rng.uniform(1.5, 3)

    def build(self, spec: mujoco.MjSpec) -> None:
        touch = {"contype": SEAT_CONTACT, "conaffinity": SEAT_CONTACT}
        # The pelvis and the backs of the thighs, as one flat piece.
        self._add_shape(spec.body(BASE_FRAME), "BOX", size=[0.2, 0.18, 0.05], pos=[0.08, 0, -HIP_DROP], **touch)
        self._add_shape(spec.worldbody, "BOX", size=[0.5, 0.5, 0.05], pos=[0, 0, self._hip_height - 0.1], **touch)

    def start(self, data: mujoco.MjData) -> None:
        data.qpos[:7] = 0, 0, self._body.scale * (self._hip_height + HIP_DROP), 1, 0, 0, 0
        data.qpos[7:] = self.targets[0].ravel()
        data.qvel[:] = 0


class Fall(Rig):
    """A hard push topples the robot, its motors go slack, and it lies on the floor and stirs."""

    push_times = (4.0, 9.0)

    def __init__(self, body: Body, reference: Reference, rng: Generator) -> None:
        super().__init__(body, reference, rng)
        pushed, direction = rng.uniform(*self.push_times), rng.uniform(0, math.tau)
        push = rng.uniform(5, 9) * bump(np.clip((self._times - pushed) / 0.4, 0, 1))
        self._pushes = np.outer(push, [math.cos(direction), math.sin(direction)])
        stirring = self._after(pushed + rng.uniform(5, 9), 1.5)
        self.grip = self._after(pushed + 0.1, 0.2)
        self.power = 1 - 0.95 * self._after(pushed + 0.5, 0.3) + rng.uniform(0, 0.5) * stirring
        bent = self.targets[min(ticks(pushed), self._count - 1)].copy()
        legs = rng.uniform(0, 0.25) * smooth_noise(self.targets.shape, rng.uniform(0.3, 0.8), rng)
        self.targets = bent + stirring[:, None, None] * legs

    def build(self, spec: mujoco.MjSpec) -> None:
        self.add_body_shapes(spec)

    def apply(self, data: mujoco.MjData, tick: int) -> None:
        data.qfrc_applied[:2] += data.model.body_mass.sum() * self._pushes[tick]


class EarlyFall(Fall):
    """Over within three seconds, for a recording that starts on the floor."""

    push_times = (0.2, 0.4)


RIGS: dict[str, type[Rig]] = {
    "crane": Crane,
    "hanging": Ropes,
    "hanging_toes_down": ToesDown,
    "swinging": Swing,
    "hoisted": Gantry,
    "seated": Seat,
    "fallen": Fall,
    "lying": EarlyFall,
}
