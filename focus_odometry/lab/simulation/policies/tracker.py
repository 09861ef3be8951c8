"""What a controller sees of a robot and its reference, and what its action does. Shared by training and recording.

Everything is at the A3's size, in the frame of the reference's heading, for a batch of robots.
"""

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.choreography import ticks
from focus_odometry.lab.simulation.motions.leg_kinematics import X, Y, Z, rotation
from focus_odometry.lab.simulation.motions.reference import Reference, rate
from focus_odometry.lab.simulation.world.body import Body
from focus_odometry.lab.simulation.world.model import Gains

# The base and each sole are tracked by five vectors.
POSITION, X_AXIS, Y_AXIS, VELOCITY, SPIN = range(5)
MEASUREMENT = np.dtype([("parts", float, (3, 5, 3)), ("forces", float, (2, 3))])
MEASUREMENT_SIZE = MEASUREMENT.itemsize // 8

# Radians of servo target for an action of 1, at the nominal stiffness.
ACTION_SCALE = np.array([0.25, 0.2, 0.2, 0.3, 0.35, 0.25])
TOUCH_FORCE = 4.0
# On a flat floor the reference drifts to where the planted feet are, by this share of the gap each tick.
FOLLOW_RATE = 0.04
# On the errors of the base's position, x axis and y axis.
FALL_LIMITS = np.array([[0.45, 0.45, 0.22], [0.8, 0.8, 0.55], [0.8, 0.8, 0.55]])

# What happens to each number when left and right are swapped.
_VECTOR, _AXIAL, _JOINTS = [1, -1, 1], [-1, 1, -1], [1, -1, -1, 1, 1, -1]
_PART = _VECTOR * 2 + _AXIAL + _VECTOR + _AXIAL
_TRUNK_PREVIEW = _VECTOR * 5 + _AXIAL + [1] * 6
_LEG_PREVIEW = _JOINTS * 2 + _VECTOR * 5 + [1] * 7
_TRUNK, _LEG = _PART + _TRUNK_PREVIEW, _PART + _JOINTS * 3 + [1] + _LEG_PREVIEW
OBSERVATION_SIZE = len(_TRUNK) + 2 * len(_LEG)
_trunk, _left, _right = np.split(np.arange(OBSERVATION_SIZE), [len(_TRUNK), len(_TRUNK) + len(_LEG)])
# One network drives both legs: it sees the robot as it is for the left leg, and in a mirror for the right.
VIEW_ORDER = np.array([[*_trunk, *_left, *_right], [*_trunk, *_right, *_left]])
VIEW_SIGNS = np.array([[1] * OBSERVATION_SIZE, _TRUNK + _LEG * 2], dtype=np.float32)
ACTION_SIGNS = np.array([[1] * 6, _JOINTS], dtype=np.float32)

CUE = np.dtype(
    [
        ("parts", "f4", (3, 5, 3)),
        ("joint_angles", "f4", (2, 6)),
        ("joint_rates", "f4", (2, 6)),
        ("targets", "f4", (2, 6)),
        ("action_scale", "f4", (1, 6)),
        ("follow", "f4", 2),
        ("touching", "?", 2),
        ("dragging", "?", 2),
        ("shift", "f4", 3),
        ("turn", "f4"),
        ("trunk_preview", "f4", len(_TRUNK_PREVIEW)),
        ("leg_preview", "f4", (2, len(_LEG_PREVIEW))),
    ],
    align=True,
)


def cue_sheet(reference: Reference, body: Body, gains: Gains, on_terrain: bool) -> Array:
    """All that depends on the reference alone, as one `CUE` for each tick."""
    count = len(reference.heading)
    to_world, base = rotation(Z, reference.heading), reference.positions[:, :1]

    def ahead(values: Array, seconds: float) -> Array:
        return np.asarray(values[np.minimum(np.arange(count) + ticks(seconds), count - 1)])

    velocities, turning = rate(reference.positions), rate(reference.axes) @ reference.axes.swapaxes(-1, -2)
    spins = np.stack([turning[..., Z, Y], turning[..., X, Z], turning[..., Y, X]], axis=-1)
    vectors = [reference.positions - base, reference.axes[..., X], reference.axes[..., Y], velocities, spins]
    parts = np.stack([vector @ to_world for vector in vectors], axis=2)
    joint_rates = rate(reference.joint_angles)
    # The torque that the reference needs is asked for by leading the servo's target.
    lead = (reference.joint_torques + gains.derivative() * joint_rates) / gains.proportional()

    cues = np.zeros(count, CUE)
    cues["parts"], cues["joint_angles"], cues["joint_rates"] = parts, reference.joint_angles, joint_rates
    cues["targets"] = 0.3 * (reference.joint_angles + lead) + 0.7 * ahead(reference.joint_angles + lead, 0.02)
    cues["action_scale"] = ACTION_SCALE * np.sqrt(Gains(1, 1, 1).proportional() / gains.proportional())
    cues["follow"] = reference.loads * (0 if on_terrain else FOLLOW_RATE)
    cues["touching"] = reference.touching
    cues["dragging"] = reference.touching & (reference.loads == 0)
    cues["shift"] = ((ahead(base, 0.02) - base) @ to_world)[:, 0]
    cues["turn"] = ahead(reference.heading, 0.02) - reference.heading

    traits = [*np.log([gains.stiffness, gains.damping, gains.ankle]), body.heel, body.toe, on_terrain]
    coming = [rate(velocities), velocities, ahead(velocities, 0.14), ahead(velocities, 0.4)]
    cues["trunk_preview"] = np.column_stack(
        [*((v @ to_world)[:, 0] for v in coming), parts[:, 0, X_AXIS], parts[:, 0, SPIN], np.tile(traits, (count, 1))]
    )
    shares = [ahead(reference.loads, seconds) for seconds in (0, 0.06, 0.16, 0.3)]
    shares += [reference.touching, ahead(reference.touching, 0.04), ahead(reference.axes[:, 1:, Z, X], 0.1)]
    cues["leg_preview"] = np.concatenate(
        [
            reference.joint_angles,
            reference.joint_torques,
            *(parts[:, 1:, vector] for vector in (POSITION, X_AXIS, VELOCITY)),
            *((ahead(reference.positions[:, 1:], seconds) - base) @ to_world for seconds in (0.12, 0.3)),
            np.stack(shares, axis=-1),
        ],
        axis=-1,
    )
    return cues


def has_fallen(errors: Array) -> Array:
    """Whether a base has sunk, tilted or strayed beyond recovery. NaN counts as a fall."""
    base = np.abs(errors[:, 0, :VELOCITY])
    return np.asarray(~(base < FALL_LIMITS).all(axis=(1, 2)))


class Tracker:
    """Call `observe`, then `act`, once a tick."""

    def __init__(self, count: int) -> None:
        self.home = np.zeros((count, 3))
        """Where the reference's base is in the world."""
        self.heading = np.zeros(count)
        self.actions = np.zeros((count, 2, 6))
        self.errors = np.zeros((count, 3, 5, 3))
        self.touching = np.zeros((count, 2), dtype=bool)
        self._to_world = np.tile(np.eye(3), (count, 1, 1))

    def start(self, robot: int, reference: Reference, tick: int) -> None:
        self.home[robot], self.heading[robot] = reference.positions[tick, 0], reference.heading[tick]
        self.actions[robot] = 0

    def observe(self, cues: Array, sensors: Array, joint_angles: Array, joint_rates: Array) -> Array:
        """`sensors` holds the numbers of a `MEASUREMENT` in each row; the joints are robots x legs x 6."""
        count, to_world = len(cues), self._to_world
        to_world[:, X, X] = to_world[:, Y, Y] = np.cos(self.heading)
        to_world[:, Y, X] = np.sin(self.heading)
        to_world[:, X, Y] = -to_world[:, Y, X]
        measured = sensors.view(MEASUREMENT)[:, 0]
        parts = measured["parts"].copy()
        parts[:, :, POSITION] -= self.home[:, None]
        self.errors = parts @ to_world[:, None] - cues["parts"]
        self.touching = np.abs(measured["forces"][..., Z]) > TOUCH_FORCE
        errors = self.errors.reshape(count, 3, -1)
        legs = [
            errors[:, 1:],
            joint_angles - cues["joint_angles"],
            joint_rates - cues["joint_rates"],
            self.actions,
            self.touching[..., None],
            cues["leg_preview"],
        ]
        both = np.concatenate(legs, axis=2).reshape(count, -1)
        return np.concatenate([errors[:, 0], cues["trunk_preview"], both], axis=1, dtype=np.float32)

    def act(self, cues: Array, actions: Array) -> Array:
        """Move the reference on by a tick, and return the servos' targets."""
        gap = (cues["follow"][..., None, None] * self.errors[:, 1:]).sum(axis=1)
        gap[:, POSITION, Z] = 0
        self.home += (self._to_world @ (cues["shift"] + gap[:, POSITION])[..., None])[..., 0]
        self.heading += cues["turn"] - gap[:, Y_AXIS, X]
        self.actions = actions
        return np.asarray(cues["targets"] + cues["action_scale"] * actions).reshape(len(cues), -1)
