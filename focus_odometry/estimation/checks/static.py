"""Faults that show without any steps. Each check is a function from a window to a fault or None."""

import math

import numpy as np

from focus_odometry.arrays import Array, angle_between, lengths, rms
from focus_odometry.estimation.checks.window import MOVING_BODY, MOVING_JOINT, Window, repeats, spans
from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, MINIMUM_RATE_HZ
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import turns_between
from focus_odometry.estimation.status import FROZEN_JOINTS, JOINT_RANGE, JOINT_RATE, Fault

# Frames with a repeated reading and a sign of motion: to hold the input, and to refuse it.
DOUBTFUL_REPEATS, FROZEN_REPEATS = 4, 12
# In m/s^2 from frame to frame. Steps jolt the body by more.
JOLT = 0.15
# In radians beyond a limit. URDF limits are often the controller's and not the mechanism's.
ODD_EXCESS, IMPOSSIBLE_EXCESS = 0.35, 1.0
IMPOSSIBLE_FRAMES = 5
# The accelerometer's mean, in g. It is 1 plus the change of speed over the time, whatever the robot does.
POSSIBLE_MEAN = (0.4, 1.7)
# In radians from the trunk's up. The first is more than a slope and a sprint's lean.
LARGEST_LEAN, UPSIDE_DOWN = math.radians(40), math.radians(135)
# In rad/s. An uncalibrated MEMS gyro may be off by 5 degrees a second on each axis.
LARGEST_BIAS = 0.15
# In rad/s. No robot keeps up the second, and a refusal for that lasts down to the first.
UNUSUAL_RATE, IMPOSSIBLE_RATE = 5.0, 15.0
STILL_JOINTS = 0.02
GYRO_IN_DEGREES, JOINTS_IN_DEGREES = {"angular_velocity_unit": "deg/s"}, {"joint_unit": "deg"}


def rates(window: Window) -> Fault | None:
    for name, topic, periods in (
        ("IMU rate", window.parameters.imu_topic, [frame.longest_imu_gap for frame in window.frames]),
        (JOINT_RATE, window.parameters.joint_states_topic, [frame.longest_joint_gap for frame in window.frames]),
    ):
        # Gaps lengthen some of the periods; a slow stream lengthens nearly all.
        periods.sort()
        if periods[len(periods) // 5] > 1.02 / MINIMUM_RATE_HZ:
            rate_hz = 1.0 / periods[len(periods) // 2]
            text = f"'{topic}' comes at {rate_hz:.0f} Hz, and the minimum is {MINIMUM_RATE_HZ} Hz."
            cure = "Messages that repeat a reading do not count. Raise the rate at which it is measured."
            return Fault(name, f"{text} {cure}", lasting=False)
    return None


def frozen(window: Window, is_conclusive: bool, is_supported: bool) -> Fault | None:
    """An ideal robot at rest repeats itself too, so a repeat counts only in frames with a sign of motion."""
    least, parameters = FROZEN_REPEATS if is_conclusive else DOUBTFUL_REPEATS, window.parameters
    moving, gyro = np.abs(window.joint_velocities) > MOVING_JOINT, window.angular_velocities

    def is_frozen(readings: Array, signs: Array) -> bool:
        return bool(signs[len(signs) - repeats(readings) :].sum() >= least)

    if np.count_nonzero(gyro[-1]) > 1 and is_frozen(np.hstack((gyro, window.accelerations)), moving.any(axis=1)):
        text = f"'{parameters.imu_topic}' repeats one reading while the robot moves. Restart its driver."
        return Fault("frozen IMU", text, lasting=False)
    # Coarse encoders repeat too, in a leg that is held still. So a shaken body is a sign only on its feet.
    jolts = lengths(np.diff(window.accelerations, axis=0, prepend=window.accelerations[:1]))
    shaken = (jolts > JOLT) & (lengths(gyro - gyro.mean(axis=0)) > MOVING_BODY) & is_supported
    # On a cart, or in a fall, the legs may never have moved, and their efforts show that the driver runs.
    are_stiff = len(window.joint_efforts) and not (repeats(window.joint_efforts) or moving.any() or is_conclusive)
    left, right = window.robot.leg_joints
    for legs, joints, signs in (
        ("", left | right, shaken & (not are_stiff)),
        (" for the left leg", left, shaken & moving[:, right].any(axis=1)),
        (" for the right leg", right, shaken & moving[:, left].any(axis=1)),
    ):
        if is_frozen(window.joint_positions[:, joints], signs | moving[:, joints].any(axis=1)):
            text = f"'{parameters.joint_states_topic}' repeats one reading{legs} while the robot moves."
            return Fault(FROZEN_JOINTS, f"{text} Restart its driver.", lasting=False)
    return None


def limit_excess(positions: Array, robot: Robot) -> Array:
    """How far each joint is beyond its limits, in radians."""
    return np.asarray(np.maximum(robot.lower_limits - positions, positions - robot.upper_limits))


def worst_joint(window: Window) -> str:
    robot, excess = window.robot, limit_excess(window.joint_positions, window.robot)
    frame, joint = np.unravel_index(excess.argmax(), excess.shape)
    return (
        f"Joint '{robot.joint_names[joint]}' is at {window.joint_positions[frame, joint]:.2f} rad, outside the URDF's "
        f"{robot.lower_limits[joint]:.2f} to {robot.upper_limits[joint]:.2f}."
    )


def joint_limits(window: Window, is_conclusive: bool) -> Fault | None:
    positions = window.joint_positions
    is_impossible = limit_excess(positions, window.robot).max(axis=1) > IMPOSSIBLE_EXCESS
    if is_impossible.sum() < IMPOSSIBLE_FRAMES and (is_conclusive or not is_impossible[-1]):
        return None
    # Within a turn it may be miswired. Then it is not lasting, so that a replay goes on to the walk, which shows more.
    text, lasting = f"{worst_joint(window)} Check its name, sign and zero", bool(np.abs(positions).max() > math.tau)
    fits_degrees = limit_excess(positions / DEGREES_PER_RADIAN, window.robot).max() < ODD_EXCESS
    if fits_degrees and window.parameters.joint_unit == "rad":
        return Fault.advising(JOINT_RANGE, f"{text} or, if it is in degrees,", JOINTS_IN_DEGREES, lasting=lasting)
    return Fault(JOINT_RANGE, f"{text} against the parameter urdf.", lasting)


def gravity(window: Window) -> Fault | None:
    mean, sizes = float(lengths(window.mean_acceleration)), lengths(window.accelerations)
    # Tumbling shortens the mean, but not the readings. It turns the body by more than a right angle.
    tumbles = lengths(window.gyro_turns.cumsum(axis=0)).max() > math.pi / 2
    if (sizes.mean() if tumbles else mean) > POSSIBLE_MEAN[0] * GRAVITY and mean < POSSIBLE_MEAN[1] * GRAVITY:
        return None
    unit, has_gravity = window.parameters.acceleration_unit, window.parameters.acceleration_includes_gravity
    reading = f"The accelerometer reads {mean:.2f} m/s^2 on average, where gravity gives {GRAVITY}."
    # In g, nearly every reading points the same way. Without gravity, they point every way.
    if unit == "m/s^2" and 0.6 < mean < 1.5 and mean > 0.7 * sizes.mean():
        how, advice = "It looks like g:", {"acceleration_unit": "g"}
    elif unit == "g" and POSSIBLE_MEAN[0] < mean / GRAVITY**2 < POSSIBLE_MEAN[1]:
        how, advice = "It is not in g:", {"acceleration_unit": "m/s^2"}
    elif not has_gravity:
        how, advice = "It has gravity already:", {"acceleration_includes_gravity": "true"}
    elif mean < GRAVITY:
        how, advice = "Gravity looks removed:", {"acceleration_includes_gravity": "false"}
    else:
        return Fault("gravity", f"{reading} Publish it in one of the units of acceleration_unit.")
    return Fault.advising("gravity", f"{reading} {how}", advice)


def gyro_unit_fault(unit: str) -> Fault:
    if unit == "deg/s":
        return Fault.advising("gyro unit", "The gyro turns 57 times too slowly:", {"angular_velocity_unit": "rad/s"})
    return Fault.advising("gyro unit", "The gyro turns far more than the robot. It looks like deg/s:", GYRO_IN_DEGREES)


def gyro_unit(window: Window, is_conclusive: bool) -> Fault | None:
    """By the reported orientation: no mix-up of conventions changes how fast a quaternion turns."""
    unit = window.parameters.angular_velocity_unit
    if (
        np.median(lengths(window.angular_velocities)) > (UNUSUAL_RATE if is_conclusive else IMPOSSIBLE_RATE)
        and unit == "rad/s"
    ):
        return gyro_unit_fault(unit)
    if not len(window.orientations):
        return None
    gyro, reported = lengths(spans(window.gyro_turns[1:])), lengths(spans(turns_between(window.orientations)))
    if max(rms(gyro), rms(reported)) < MOVING_BODY * 5 * FRAME_PERIOD:
        return None
    in_radians = gyro * DEGREES_PER_RADIAN if unit == "deg/s" else gyro / DEGREES_PER_RADIAN
    # They must rise and fall together too: at rest, a bias may happen to be 57 times the report's noise.
    fits = rms(in_radians - reported) < 0.3 * rms(reported) and (in_radians - reported).std() < 0.7 * reported.std()
    return gyro_unit_fault(unit) if fits else None


def gyro_bias(window: Window) -> Fault | None:
    """A steady reading, while the joints are still and nothing else shows a turn."""
    if np.ptp(window.joint_positions, axis=0).max() > STILL_JOINTS:
        return None
    rates = np.array([quarter.mean(axis=0) for quarter in np.array_split(window.gyro_turns, 4)]) / FRAME_PERIOD
    mean = rates.mean(axis=0)
    turn = lengths(mean) * len(window.frames) * FRAME_PERIOD
    if len(window.orientations) and not repeats(window.orientations):
        bias = lengths(mean) * (lengths(turns_between(window.orientations).sum(axis=0)) < 0.25 * turn)
    else:
        # Without an orientation, a turn about the vertical may be real.
        first, second = (half.mean(axis=0) for half in np.array_split(window.accelerations, 2))
        bias = lengths(np.cross(mean, first)) / (lengths(first) + 1e-12) * (angle_between(first, second) < 0.15 * turn)
    # A robot that swings on a rope feels no tilt either, but its rate changes.
    if bias < LARGEST_BIAS or lengths(rates - mean).max() > 0.4 * lengths(mean):
        return None
    text = f"The gyro reads {bias:.2f} rad/s while the robot is still. Calibrate it or, if it is in deg/s,"
    return Fault.advising("gyro at rest", text, GYRO_IN_DEGREES, lasting=False)


def lean(window: Window) -> float:
    """The angle between gravity and the trunk's up, or a sole's if that is nearer."""
    ups = window.robot.upright_axes[:, 2], *window.sole_normals(slice(-1, None))[0]
    return min(angle_between(window.mean_acceleration, up) for up in ups)


def upside_down(window: Window) -> Fault | None:
    """An IMU on its side looks like a robot that lies, so only its steps can name it."""
    parameters, up = window.parameters, window.robot.upright_axes[:, 2]
    if angle_between(window.mean_acceleration, up) <= UPSIDE_DOWN:
        return None
    text = f"The IMU is upside down from imu_frame '{parameters.imu_frame}'."
    text += " Set imu_frame to a link with the sensor's axes"
    if angle_between(window.mean_acceleration * np.array((1, -1, -1)), up) < LARGEST_LEAN:
        advice = {"imu_axes": "frd" if parameters.imu_axes == "urdf" else "urdf"}
        return Fault.advising("upside down", f"{text} or, if only y and z are reversed,", advice)
    return Fault("upside down", f"{text}.")


def velocity_ratio(window: Window) -> float | None:
    """The joints' reported velocities over the change of their positions. None while they hardly move."""
    moved = spans(np.diff(window.joint_positions, axis=0))
    if rms(moved) < MOVING_JOINT * 5 * FRAME_PERIOD:
        return None
    return float((spans(window.joint_velocities[1:]) * FRAME_PERIOD * moved).sum() / (moved * moved).sum())
