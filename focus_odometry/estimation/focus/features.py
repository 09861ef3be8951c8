"""The inputs of the `focus` network: motion in task space, with nothing that names a robot.

Vectors are in level axes that turn with the robot: x forward, y left, z up. Each is divided by the
size at which it starts to matter and passed through asinh, which keeps a millimetre of creep and
a kick both in range.
"""

import math
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.motion import Motion
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.rotations import about_z, yaw_of
from focus_odometry.estimation.samples import Vector3

LAYOUT = "task-space/1"


class Vector(NamedTuple):
    name: str
    scale: tuple[float, float, float]
    owner: str
    """`body`, `left`, `right`, or `between` for left less right."""
    is_rotation: bool = False


def both_feet(name: str, scale: tuple[float, float, float], is_rotation: bool = False) -> list[Vector]:
    return [Vector(name, scale, foot, is_rotation) for foot in ("left", "right")]


# A sole's velocity is compared with what it was this many frames ago. IMU plus kinematics give the
# change without knowing the velocity itself, and for a planted foot it is zero.
CHANGE_FRAMES = (1, 3, 6)
# It is also compared with the stillest moments of either sole over this many frames, recent ones counting more.
# That comes near its velocity over the ground, and shows a steady slide or a swing at even speed.
REST_FRAMES, REST_MEMORY = 18, 0.9
# A sole is still when its step changes by less than this, in metres. Its turning counts as on this arm.
STILL_CHANGE, TURN_ARM = 1e-4, 0.1
VECTORS = (
    Vector("velocity_step", (0.01, 0.01, 0.01), "body"),
    Vector("angular_velocity", (0.2, 0.2, 0.2), "body", True),
    *both_feet("offset", (0.2, 0.2, math.inf)),  # Its z would only say where the IMU is mounted.
    *both_feet("step", (1e-3, 1e-3, 1e-3)),
    *(vector for frames in CHANGE_FRAMES for vector in both_feet(f"step_change_{frames}", (2e-4, 2e-4, 2e-4))),
    *both_feet("step_from_rest", (3e-4, 3e-4, 3e-4)),
    *both_feet("turn", (5e-4, 5e-4, 5e-4), True),
    Vector("offset", (0.1, 0.1, 0.005), "between"),
    Vector("step", (2e-4, 2e-4, 2e-4), "between"),
    Vector("turn", (5e-4, 5e-4, 5e-4), "between", True),
    *both_feet("attitude", (0.02, 0.02, 0.2), True),
)
SCALAR_SCALES = {
    "unrest": 1.0,
    "acceleration_roughness": 0.05,
    "rotation_roughness": 0.003,
    "longest_imu_gap": 0.005,
    "longest_joint_gap": 0.01,
}
FEATURE_COUNT = 3 * len(VECTORS) + len(SCALAR_SCALES)

_INVERSE_SCALES = 1.0 / np.array([*(size for vector in VECTORS for size in vector.scale), *SCALAR_SCALES.values()])
_EARLIER = [np.array([(now - frames) % REST_FRAMES for frames in CHANGE_FRAMES]) for now in range(REST_FRAMES)]


class Features:
    def __init__(self) -> None:
        self._velocity = np.zeros(3)
        self._earlier_steps = np.zeros((REST_FRAMES, 2, 3))
        self._stillness = np.zeros(2 * REST_FRAMES)
        self._count = 0
        self._values = np.zeros(FEATURE_COUNT)
        self._vectors = self._values[: 3 * len(VECTORS)].reshape(-1, 3)
        self._world = np.zeros((len(VECTORS), 3))

    def step(self, frame: Frame, motion: Motion, longest_joint_gap: float, level: Array) -> Array:
        """`level` is from `level_axes`."""
        # The soles' displacements in the world, but for the unknown velocity at the first frame.
        steps = motion.foot_steps + (FRAME_PERIOD * self._velocity + motion.position_step)
        self._velocity += motion.velocity_step
        if self._count < 2:
            # The first frame has no earlier pose, so the second has no earlier step.
            self._earlier_steps[:] = steps
        slot = self._count % REST_FRAMES
        self._count += 1

        heading = yaw_of(level)
        turns = motion.foot_turns
        world = self._world
        world[0] = motion.velocity_step
        world[1] = motion.rotation.dot(frame.angular_velocity)
        world[2:4] = motion.foot_offsets
        world[4:6] = motion.foot_steps
        world[6:12] = (steps - self._earlier_steps.take(_EARLIER[slot], axis=0)).reshape(6, 3)
        self._earlier_steps[slot] = steps
        rest, unrest = self._rest(slot, world[6:10].tolist(), turns)
        world[12:14] = steps - rest
        world[14:16] = turns
        world[16:19] = _BETWEEN.dot(world)
        np.dot(world, level, out=self._vectors)

        tail: list[float] = []
        for (_, left_x, _), (_, left_y, _), (forward_z, left_z, _) in motion.foot_rotations.tolist():
            tail += (left_z, -forward_z, math.sin(math.atan2(-left_x, left_y) - heading))
        tail += (
            unrest,
            frame.acceleration_roughness,
            frame.rotation_roughness,
            frame.longest_imu_gap,
            longest_joint_gap,
        )
        self._values[-len(tail) :] = tail
        return np.asarray(np.arcsinh(self._values * _INVERSE_SCALES, dtype=np.float32))

    def _rest(self, slot: int, changes: list[list[float]], turns: list[Vector3]) -> tuple[Array, float]:
        """The step of a sole at rest, and how far from still the soles that gave it were."""
        stillness = self._stillness
        stillness *= REST_MEMORY
        for foot, (x, y, z) in enumerate(turns):
            unrest = math.hypot(*changes[foot], *changes[2 + foot], TURN_ARM * x, TURN_ARM * y, TURN_ARM * z)
            # The first frames have no past to differ from.
            known = 1.0 if self._count > CHANGE_FRAMES[1] else 1e-9
            stillness[2 * slot + foot] = known * (1.0 + unrest / STILL_CHANGE) ** -4
        total = float(stillness.sum())
        return stillness.dot(self._earlier_steps.reshape(-1, 3)) / total, total**-0.25


def level_axes(left: Array) -> Array:
    """From the axes of the features to the world's, for a robot whose left is this in the world."""
    x, y, _ = left.tolist()
    return about_z(math.atan2(-x, y))


def _between_feet() -> Array:
    """The matrix that takes the rows of `VECTORS` to its `between` rows."""
    names = [vector.name for vector in VECTORS if vector.owner == "between"]
    signs = {"left": 1.0, "right": -1.0}
    return np.array([[signs.get(v.owner, 0.0) * (v.name == name) for v in VECTORS] for name in names])


_BETWEEN = _between_feet()
