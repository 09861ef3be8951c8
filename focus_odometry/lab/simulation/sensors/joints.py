"""What encoders and effort sensors make of a simulation."""

import re

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.sensors.profiles import (
    JointErrors,
)
from focus_odometry.lab.simulation.sensors.resampling import interpolate, low_pass, per_reading
from focus_odometry.lab.simulation.sensors.wear import Wear
from focus_odometry.lab.simulation.trace import Trace

# Friction holds a joint within its play below this share of the heaviest load; crossing it takes this long.
PLAY_LOAD = 0.01
PLAY_TIME = 0.01
# A slower joint, in rad/s, does not cross its play.
DRAG_SPEED = 0.05
COMMAND_PERIOD = 0.02
"""A commanded effort is that of the controller's last tick, before the gearbox has taken its share."""
GEAR_EFFICIENCIES = (0.7, 0.95)
SIZING = 0.3
"""The power of a joint's own peak load that its stiffness follows."""
LIGHTEST_JOINT = 0.2
CREEP_SHARE = 0.25
CREEP_TIME = 0.08


def read_joints(
    trace: Trace, errors: JointErrors, wear: Wear | None, steps: Array, rng: np.random.Generator
) -> tuple[Array, ...]:
    step, count = trace.step, len(trace.joint_names)
    heaviest = np.percentile(np.abs(trace.joint_efforts), 99, axis=0).max()
    torques = gaussian_filter1d(trace.joint_efforts, PLAY_TIME / step, axis=0, mode="nearest")
    load = torques / max(heaviest, 1e-9)
    play, flex = (size * rng.uniform(0.5, 1.5, count) for size in (errors.play, errors.flex))
    lead = play * np.tanh(load / PLAY_LOAD) + flex * load
    if wear:
        lead += wear.joint_zeros + (_ageing_lead if wear.model == "ageing" else _gearbox_lead)(trace, wear, torques)
    if errors.ankle_backlash:
        is_ankle = np.array(["ankle" in name.lower() for name in trace.joint_names])
        lead += is_ankle * errors.ankle_backlash / 2 * np.tanh(load / PLAY_LOAD)
    if errors.drag:
        lead += errors.drag * gaussian_filter1d(_last_direction(trace.joint_velocities), PLAY_TIME / step, axis=0)

    positions = interpolate(trace.joint_positions + lead, steps) + rng.normal(0, errors.offset, count)
    positions += per_reading(steps, errors.noise, count, rng)
    if errors.resolution:
        positions = np.rint(positions / errors.resolution) * errors.resolution
    motor_velocities = trace.joint_velocities + np.gradient(lead, step, axis=0)
    if errors.velocity_filter_time:
        motor_velocities = low_pass(motor_velocities, errors.velocity_filter_time / step)
    velocities = interpolate(motor_velocities, steps) + per_reading(steps, errors.velocity_noise, count, rng)
    return positions, velocities, _read_efforts(trace, errors, wear, steps, heaviest, rng)


def _gearbox_lead(trace: Trace, wear: Wear, torques: Array) -> Array:
    """How far each encoder leads its link: at once, by a spring that stiffens, and by play that follows the torque."""
    return np.asarray(wear.give(torques) + wear.play * np.tanh(torques / (PLAY_LOAD * wear.peak_load)))


def _ageing_lead(trace: Trace, wear: Wear, torques: Array) -> Array:
    """The same by other laws: those of the test split, and of some of the G1s and T1s in training.

    Lightly loaded joints are built lighter, so they are softer. The spring follows a power law, and part of its give
    creeps in late. The play follows the motion, and each encoder is off its centre by as much.
    """
    peaks = np.maximum(np.percentile(np.abs(torques), 99, axis=0), LIGHTEST_JOINT * wear.peak_load)
    loads = torques / (peaks**SIZING * wear.peak_load ** (1 - SIZING))
    spring = wear.compliance * wear.peak_load * np.sign(loads) * np.abs(loads) ** (1 - wear.nonlinear_share)
    crept = spring[0] + low_pass(spring - spring[0], CREEP_TIME / trace.step)
    crossing = gaussian_filter1d(_last_direction(trace.joint_velocities), PLAY_TIME / trace.step, axis=0)
    eccentricity = np.sin(2 * trace.joint_positions + np.arange(len(peaks)))
    return np.asarray(spring + CREEP_SHARE * (crept - spring) + wear.play * (crossing + eccentricity))


def _read_efforts(
    trace: Trace, errors: JointErrors, wear: Wear | None, steps: Array, heaviest: float, rng: Generator
) -> Array:
    count = len(trace.joint_names)
    if errors.efforts == "missing":
        return np.empty((len(steps), 0))
    exact = trace.joint_efforts + errors.effort_friction * heaviest * np.tanh(trace.joint_velocities / DRAG_SPEED)
    # A joint has the same kind of motor as its twin.
    _, motors = np.unique([re.sub("left|right", "", name.lower()) for name in trace.joint_names], return_inverse=True)
    least, most = np.log(errors.effort_units)
    units = np.exp(rng.uniform(least, most, count))[motors]
    if errors.efforts == "commanded":
        period = COMMAND_PERIOD / trace.step
        asked = interpolate(exact, np.floor(steps / period) * period)
        return np.asarray(asked / rng.uniform(*GEAR_EFFICIENCIES, count) / units)
    efforts = interpolate(exact, steps) * rng.normal(1, errors.effort_gain, count)
    if wear:
        efforts = efforts * wear.effort_gains + wear.effort_offsets + per_reading(steps, wear.effort_noise, count, rng)
    return np.asarray((efforts + per_reading(steps, errors.effort_noise, count, rng)) / units)


def _last_direction(velocities: Array) -> Array:
    moving = np.abs(velocities) > DRAG_SPEED
    last_moved = np.maximum.accumulate(moving * np.arange(len(velocities))[:, None], axis=0)
    return np.take_along_axis(np.sign(velocities) * moving, last_moved, axis=0)
