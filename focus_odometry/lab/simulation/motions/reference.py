"""From footsteps to a whole-body motion that physics nearly allows: what the controller is asked to track."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, ndimage
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.choreography import TICK, Choreography, ticks
from focus_odometry.lab.simulation.motions.leg_kinematics import (
    HIP_DROP,
    LEFT_RIGHT,
    Legs,
    X,
    Y,
    Z,
    rotate,
    rotation,
    solve_legs,
)
from focus_odometry.lab.simulation.motions.moves import GRAVITY
from focus_odometry.lab.simulation.world.body import LEG_LENGTH, Body

# The A3 as point masses, in kilograms, from the URDF.
TRUNK_MASS, THIGH_MASS, SHANK_MASS, FOOT_MASS = 41.81, 2.85, 5.37, 0.875
MASS = TRUNK_MASS + 2 * (THIGH_MASS + SHANK_MASS + FOOT_MASS)
TRUNK_CENTRE = np.array([0.029, 0.0, 0.105])
THIGH_CENTRE, SHANK_CENTRE = 0.49, 0.28
PENDULUM_HEIGHT = 0.92
# The share of the mass that moves with the base while the feet stay put.
CARRIED_SHARE = 0.87
WEIGHT_SHIFT_TIME = 0.4
# In rad/s: how briskly the base returns to its height, and so how deep it dips around a jump.
BOUNCE_RATE = 6.5
STANCE_REACH = 0.988 * LEG_LENGTH
# A foot pitched this far bears on its edge alone.
EDGE_PITCH = 0.08
LOWER_LIMITS = np.array([[-2.5, -0.5, -2.7, 0, -0.88, -0.33], [-2.5, -1.4, -2.7, 0, -0.88, -0.33]])
UPPER_LIMITS = np.array([[2.9, 1.4, 2.7, 2.5, 0.5, 0.33], [2.9, 0.5, 2.7, 2.5, 0.5, 0.33]])


@dataclass
class Reference:
    """One row for each tick, at the A3's size and in the world's axes."""

    heading: Array
    positions: Array
    """Of the base and of the two soles, below the ankles."""
    axes: Array
    joint_angles: Array
    joint_torques: Array
    loads: Array
    """Each foot's share of the weight."""
    touching: Array


def plan(dance: Choreography, body: Body) -> Reference:
    soles, foot_axes, pressure_points = _feet(dance, body)
    ankles = soles + body.ankle_height * foot_axes[..., Z]
    loads = _loads(dance)
    heading = ndimage.gaussian_filter1d(dance.foot_channel("yaw").mean(axis=1), ticks(0.12), mode="nearest")
    base_axes = (
        rotation(Z, heading + dance.trunk_channel("twist"))
        @ rotation(Y, dance.trunk_channel("bow"))
        @ rotation(X, dance.trunk_channel("roll"))
    )

    flying = loads.sum(axis=1) == 0
    ground = ndimage.gaussian_filter1d((loads * dance.ground_heights()).sum(axis=1), ticks(0.15), mode="nearest")
    height = _bounce(ground + body.ankle_height + LEG_LENGTH + HIP_DROP - dance.trunk_channel("crouch"), flying)
    support = np.where(flying, 0, np.maximum(GRAVITY + _acceleration(height), 0))
    centre = _balance((loads[..., None] * pressure_points).sum(axis=1)[:, :2], support)

    base = np.column_stack([centre, height])
    hip_pitch = np.zeros_like(loads)
    for _ in range(3):
        legs = solve_legs(body, base, base_axes, ankles, foot_axes, hip_pitch)
        hip_pitch = legs.angles[..., 0]
        base[:, :2] += (centre - _centre_of_mass(base, base_axes, legs)[:, :2]) / CARRIED_SHARE
        base[:, Z] -= _overreach(legs.hips, ankles, loads > 0)
    legs = solve_legs(body, base, base_axes, ankles, foot_axes, hip_pitch)

    forces = MASS * loads[..., None] * np.column_stack([_acceleration(centre), support])[:, None]
    return Reference(
        heading=heading,
        positions=np.concatenate([base[:, None], soles + legs.ankles - ankles], axis=1),
        axes=np.concatenate([base_axes[:, None], foot_axes], axis=1),
        joint_angles=np.clip(legs.angles, LOWER_LIMITS, UPPER_LIMITS),
        joint_torques=_torques(legs, forces, pressure_points),
        loads=loads,
        touching=dance.touching[: dance.end],
    )


def rate(values: Array) -> Array:
    return np.asarray(np.gradient(values, TICK, axis=0))


def _acceleration(values: Array) -> Array:
    return np.asarray(ndimage.correlate1d(values, [1, -2, 1], axis=0, mode="nearest") / TICK**2)


def _feet(dance: Choreography, body: Body) -> tuple[Array, Array, Array]:
    """The soles' positions and axes, each pitched about its toe or heel, and where they bear weight."""
    x, y, lift, pitch = map(dance.foot_channel, ("x", "y", "lift", "pitch"))
    flat = rotation(Z, dance.foot_channel("yaw")) @ rotation(Y, dance.foot_channel("slope"))
    if dance.gradient:
        flat = Rotation.from_rotvec(dance.floor_tilt()).as_matrix() @ flat
    axes = flat @ rotation(Y, pitch)
    edge = np.where(pitch > 0, body.toe, -body.heel)
    soles = np.stack([x, y, dance.ground_heights() + lift], axis=-1) + edge[..., None] * (flat[..., X] - axes[..., X])
    middle = (body.toe - body.heel) / 2 + dance.trunk_channel("weight_forward")[:, None]
    pressure = middle + (edge - middle) * np.minimum(np.abs(pitch) / EDGE_PITCH, 1)
    return soles, axes, soles + pressure[..., None] * axes[..., X]


def _loads(dance: Choreography) -> Array:
    """A foot takes weight gradually after it lands, and sheds it before it lifts."""
    planted, tick = dance.planted[: dance.end], np.arange(dance.end)[:, None]
    since = tick - np.maximum.accumulate(np.where(planted, -np.inf, tick))
    until = np.minimum.accumulate(np.where(planted, np.inf, tick)[::-1])[::-1] - tick
    weights = np.minimum(np.minimum(since, until), ticks(WEIGHT_SHIFT_TIME))
    weights *= np.exp(dance.trunk_channel("weight_left")[:, None] * LEFT_RIGHT / 2)
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9))


def _bounce(wanted: Array, flying: Array) -> Array:
    """The height nearest to `wanted` that accelerates little, and falls freely in flight (least squares)."""
    firmness = np.where(flying, 1e3, 1.0)[1:-1]
    near_flight = ndimage.binary_dilation(flying)
    closeness = (BOUNCE_RATE * TICK) ** 4 * np.where(flying, 0, np.where(near_flight, 100, 1))
    bands = np.zeros((3, len(wanted)))
    bands[0] = closeness + np.convolve(firmness, [1, 4, 1])
    bands[1, :-1] = np.convolve(firmness, [-2, -2])
    bands[2, :-2] = firmness
    pull = closeness * wanted + np.convolve(-GRAVITY * TICK**2 * firmness * flying[1:-1], [1, -2, 1])
    smooth = linalg.solveh_banded(bands, pull, lower=True)
    return np.asarray(smooth)


def _balance(pressure: Array, support: Array) -> Array:
    """The centre of mass over a centre of pressure: x'' = (g + z'') (x - p) / h, the linear inverted pendulum."""
    stiffness = support * TICK**2 / PENDULUM_HEIGHT
    bands = np.stack([-np.ones_like(stiffness), 2 + stiffness, -np.ones_like(stiffness)])
    bands[1, [0, -1]] -= 1  # At rest at both ends.
    return np.asarray(linalg.solve_banded((1, 1), bands, stiffness[:, None] * pressure))


def _overreach(hips: Array, ankles: Array, loaded: Array) -> Array:
    """How far the base must sink, smoothly, for the loaded feet to be in reach."""
    leg = hips - ankles
    highest = np.sqrt(np.maximum(STANCE_REACH**2 - leg[..., X] ** 2 - leg[..., Y] ** 2, 0.2))
    excess = np.maximum((leg[..., Z] - highest) * loaded, 0).max(axis=1)
    return np.asarray(ndimage.gaussian_filter1d(ndimage.maximum_filter1d(excess, ticks(0.18)), ticks(0.07)))


def _leg_masses(legs: Legs) -> list[tuple[float, Array]]:
    return [
        (FOOT_MASS, legs.ankles),
        (SHANK_MASS, legs.knees + SHANK_CENTRE * (legs.ankles - legs.knees)),
        (THIGH_MASS, legs.hips + THIGH_CENTRE * (legs.knees - legs.hips)),
    ]


def _centre_of_mass(base: Array, base_axes: Array, legs: Legs) -> Array:
    of_legs = sum(mass * position.sum(axis=1) for mass, position in _leg_masses(legs))
    return np.asarray((TRUNK_MASS * (base + rotate(base_axes, TRUNK_CENTRE)) + of_legs) / MASS)


def _torques(legs: Legs, ground_forces: Array, pressure_points: Array) -> Array:
    """Newton-Euler from the foot up, with each link a point mass."""
    force, moment = -ground_forces, -np.cross(pressure_points, ground_forces)
    about_joints = []
    for (mass, position), joint in zip(_leg_masses(legs), (legs.ankles, legs.knees, legs.hips), strict=True):
        carried = mass * (ndimage.gaussian_filter1d(_acceleration(position), 1, axis=0) + np.array([0, 0, GRAVITY]))
        force, moment = force + carried, moment + np.cross(position, carried)
        about_joints.append(moment - np.cross(joint, force))
    ankle, knee, hip = about_joints
    return np.asarray((np.stack([hip, hip, hip, knee, ankle, ankle], axis=2) * legs.axes).sum(axis=-1))
