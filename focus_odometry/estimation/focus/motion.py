"""How the IMU and the soles moved over one frame, in gravity-aligned axes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, IMU_GAP, Frame
from focus_odometry.estimation.kinematics.robot import Poses
from focus_odometry.estimation.samples import Vector3

GRAVITY_VELOCITY_STEP = np.array((0.0, 0.0, -GRAVITY * FRAME_PERIOD))
GRAVITY_POSITION_STEP = 0.5 * FRAME_PERIOD * GRAVITY_VELOCITY_STEP

# What the IMU's sums get wrong beyond the scatter of its samples, as a standard deviation over one frame.
VELOCITY_NOISE_FLOOR = 4e-4  # m/s
ROTATION_NOISE_FLOOR = 4e-6  # rad
# Scatter that sampling did not resolve adds up as white noise would, times these.
VELOCITY_ROUGHNESS_GAIN = 0.4
ROTATION_ROUGHNESS_GAIN = 0.5
# Over one frame of a gap, a walking robot's unseen acceleration and turning give about this.
GAP_VELOCITY_NOISE = 0.06  # m/s
GAP_ROTATION_NOISE = 0.015  # rad
# What a landing may add beyond the end of the accelerometer's range.
CLIPPED_VELOCITY_NOISE = 0.3  # m/s


class ImuStep(NamedTuple):
    """One frame of the IMU, less its known errors and gravity, in the world's axes."""

    rotation: Array
    """At the frame's end."""
    velocity_step: Array
    position_step: Array
    """Beyond what the velocity at the frame's start gives."""


@dataclass(slots=True)
class Motion:
    """All in the world's axes. Feet are ordered left, right."""

    rotation: Array
    """The IMU's at the frame's end."""
    velocity_step: Array
    position_step: Array
    """The IMU's displacement, beyond what its velocity at the frame's start gives."""
    foot_offsets: Array
    """From the IMU to each sole."""
    foot_steps: Array
    """The change of `foot_offsets`."""
    foot_rotations: Array
    foot_rotation_steps: Array
    """The change of `foot_rotations`: times a point of the sole, how that point moved about the origin."""
    foot_turns: list[Vector3]
    """The same change as a rotation vector."""


def world_steps(rotation_before: Array, velocity_delta: Array, position_delta: Array) -> tuple[Array, Array]:
    """A frame's velocity and position steps, in the world's axes and without gravity."""
    return (
        rotation_before.dot(velocity_delta) + GRAVITY_VELOCITY_STEP,
        rotation_before.dot(position_delta) + GRAVITY_POSITION_STEP,
    )


def frame_motion(
    rotation_before: Array,
    rotation: Array,
    velocity_step: Array,
    position_step: Array,
    poses_before: Poses,
    poses: Poses,
) -> Motion:
    foot_offsets = poses.foot_positions.dot(rotation.T)
    foot_rotations = rotation @ poses.foot_rotations
    rotation_steps = foot_rotations - rotation_before @ poses_before.foot_rotations
    spins = (rotation_steps @ foot_rotations.transpose(0, 2, 1)).tolist()
    return Motion(
        rotation,
        velocity_step,
        position_step,
        foot_offsets,
        foot_offsets - poses_before.foot_positions.dot(rotation_before.T),
        foot_rotations,
        rotation_steps,
        [(0.5 * (h - f), 0.5 * (c - g), 0.5 * (d - b)) for (_, b, c), (d, _, f), (g, h, _) in spins],
    )


def imu_noise(frame: Frame) -> tuple[float, float]:
    """The standard deviations of the frame's velocity delta and rotation delta."""
    is_gap, (force_clips, rate_clips) = frame.longest_imu_gap > IMU_GAP, frame.clipped
    summed = math.sqrt(frame.longest_imu_gap * FRAME_PERIOD)
    velocity = math.hypot(VELOCITY_NOISE_FLOOR, VELOCITY_ROUGHNESS_GAIN * frame.acceleration_roughness * summed)
    rotation = math.hypot(ROTATION_NOISE_FLOOR, ROTATION_ROUGHNESS_GAIN * frame.rotation_roughness * summed)
    return (
        CLIPPED_VELOCITY_NOISE if force_clips else GAP_VELOCITY_NOISE if is_gap else velocity,
        GAP_ROTATION_NOISE if is_gap or rate_clips else rotation,
    )
