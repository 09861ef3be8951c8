"""Slow motion, since real walkers are often slower than simulated ones."""

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.lab.simulation.sensors.resampling import interpolate, interpolate_quaternions
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.recordings.episodes.episode import Truth

# Slower than this, too little is left of the dynamics for the result to pass as a robot.
MAX_FACTOR = 3.0


def stretch(trace: Trace, factor: float) -> Trace:
    """The same poses over `factor` times as long, at the same physics step.

    Velocities and inertial readings agree with the slower poses. Forces and torques are left as they were.
    """
    if not 1 <= factor <= MAX_FACTOR:
        raise ValueError(f"The factor must be from 1 to {MAX_FACTOR}, not {factor}.")
    truth = trace.truth
    rows = np.arange(int((len(truth.stamps_ns) - 1) * factor) + 1)
    steps = rows / factor
    nearest = np.rint(steps).astype(int)

    imu_orientations = interpolate_quaternions(trace.imu_orientation_xyzw, steps)
    at_rest = Rotation.from_quat(imu_orientations).apply([0, 0, GRAVITY], inverse=True)
    return Trace(
        robot=trace.robot,
        labels=trace.labels | {"stretch": f"{factor:.3f}"},
        truth=Truth(
            stamps_ns=truth.stamps_ns[0] + rows * (truth.stamps_ns[1] - truth.stamps_ns[0]),
            positions=interpolate(truth.positions, steps),
            orientations_xyzw=interpolate_quaternions(truth.orientations_xyzw, steps),
            linear_velocities_world=interpolate(truth.linear_velocities_world, steps) / factor,
            angular_velocities_base=interpolate(truth.angular_velocities_base, steps) / factor,
            contact_forces=truth.contact_forces[nearest],
            contact_points=truth.contact_points[nearest],
            slip_speeds=truth.slip_speeds[nearest] / factor,
        ),
        imu_acceleration=at_rest + (interpolate(trace.imu_acceleration, steps) - at_rest) / factor**2,
        imu_angular_velocity=interpolate(trace.imu_angular_velocity, steps) / factor,
        imu_orientation_xyzw=imu_orientations,
        joint_names=trace.joint_names,
        joint_positions=interpolate(trace.joint_positions, steps),
        joint_velocities=interpolate(trace.joint_velocities, steps) / factor,
        joint_efforts=interpolate(trace.joint_efforts, steps),
    )
