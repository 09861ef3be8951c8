"""What may be wrong between the sensors and the URDF, each with the change to the readings that would undo it."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.stance_fit import StanceFit
from focus_odometry.estimation.checks.static import gyro_unit_fault
from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.estimation.intake.offset import offset_fault
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import from_rotation_vector, turned
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# In seconds. The filter learns a lag up to a little more than the first; past the second, the next step looks the same.
TOLERATED_LAG, LONGEST_LAG = 0.09, 0.48
# Real time over the stamps' time, and the gyro's reading over the true rate, in steps of a fifth.
FACTORS = np.geomspace(1 / 4.3, 4.3, 17)
# In radians: what an encoder reads with its joint at zero.
ZEROS = np.array((-1.6, -0.8, -0.3, 0.0, 0.3, 0.8, 1.6))
# A parallel ankle's motors turn by the pitch, plus or minus about this share of the roll.
LINKAGE_RATIO = 0.6
DISAGREE = "The legs disagree with the IMU, and it looks as if"
CORRECT = "Correct the joints' publisher, or the URDF."
JOINT_WIRING = "joint wiring"


@dataclass(frozen=True, eq=False)
class Hypothesis:
    undo: Callable[[StanceFit], StanceFit]
    fault: Fault


@dataclass(frozen=True, eq=False)
class Family:
    """Hypotheses that differ in one number, which is looked for on a grid and then between its points."""

    undo: Callable[[StanceFit, float], StanceFit]
    fault: Callable[[float], Fault]
    grid: Array
    tolerated: tuple[float, float]
    """Within these the estimator copes, and the number is no fault."""


Candidate = Hypothesis | Family


def candidates(parameters: Parameters, robot: Robot) -> list[Candidate]:
    return [*_wirings(robot), *_linkages(robot), *_conventions(parameters), *_families(parameters, robot)]


def _wirings(robot: Robot) -> Iterator[Hypothesis]:
    """One mistake of a bridge's author, who often makes it in both legs."""
    names, same = [f"'{name}'" for name in robot.joint_names], np.eye(len(robot.joint_names))
    left, right = (np.flatnonzero(leg).tolist() for leg in robot.leg_joints)
    twins = list(zip(left, right, strict=True)) if len(left) == len(right) else []
    for joints in (*([joint] for joint in range(len(names))), *map(list, twins), left, right, left + right):
        text = f"{' and '.join(names[joint] for joint in joints)} {'have' if joints[1:] else 'has'} the wrong sign"
        yield _wiring(np.where(np.isin(range(len(names)), joints), -same, same), text)

    def cycled(cycles: Sequence[Sequence[int]], text: str = "") -> Hypothesis:
        order, findings = np.arange(len(names)), []
        for cycle in cycles:
            order[list(cycle)] = np.roll(cycle, -1)
            findings.append(" and ".join(names[joint] for joint in cycle))
        return _wiring(same[order], text or f"{', and '.join(f'{each} are swapped' for each in findings)}")

    yield from (cycled([pair]) for pair in itertools.combinations(range(len(names)), 2))
    if twins:
        yield cycled(twins, "the left and the right leg are swapped")
        for group in (*itertools.combinations(twins, 2), twins[:3], twins[2::-1]):
            yield cycled(list(zip(*group, strict=True)))


def _linkages(robot: Robot) -> Iterator[Hypothesis]:
    """Each leg's last two joints hold the angles of a parallel ankle's motors, which may turn either way."""
    ankles = [np.flatnonzero(leg)[-2:] for leg in robot.leg_joints]
    if robot.has_point_feet or robot.leg_joints.sum(axis=1).min() < 6:
        return
    axes = robot.foot_jacobians(np.zeros(len(robot.joint_names)))[0, 3:, ankles[0]]
    pitch_first = 1 if np.abs(axes @ robot.upright_axes[:, 1]).argmax() == 0 else -1
    from_motors = np.array(((0.5, 0.5), (0.5 / LINKAGE_RATIO, -0.5 / LINKAGE_RATIO)))[::pitch_first]
    forms = [from_motors[:, ::order] * signs for order in (1, -1) for signs in itertools.product((1, -1), repeat=2)]
    names = " and ".join(f"'{robot.joint_names[joint]}'" for joint in ankles[0])
    text = f"{names}, and the other leg's, hold the two motors of a parallel ankle linkage"
    for both in itertools.product(forms, repeat=2):
        matrix = np.eye(len(robot.joint_names))
        for ankle, form in zip(ankles, both, strict=True):
            matrix[np.ix_(ankle, ankle)] = form
        yield _wiring(matrix, text, "Publish the ankles' pitch and roll, as the URDF has them.")


def _wiring(matrix: Array, text: str, cure: str = CORRECT) -> Hypothesis:
    """The matrix takes the readings to the true angles. Efforts go by its inverse transpose, which keeps the work."""

    def undo(fit: StanceFit) -> StanceFit:
        angles, loads = fit.legs.joint_positions @ matrix.T, fit.legs.joint_loads @ np.linalg.inv(matrix)
        return fit.with_legs(joint_positions=angles, joint_loads=loads)

    return Hypothesis(undo, Fault(JOINT_WIRING, f"{DISAGREE} {text}. {cure}"))


def _conventions(parameters: Parameters) -> Iterator[Hypothesis]:
    same = np.eye(3)
    changes = [
        (f"mirrored in {', '.join(axis for axis, sign in zip('xyz', signs, strict=True) if sign < 0)}", np.diag(signs))
        for signs in itertools.product((1, -1), repeat=3)
        if min(signs) < 0
    ]
    for order in list(itertools.permutations(range(3)))[1:]:
        changes.append((f"reordered as {', '.join('xyz'[axis] for axis in np.argsort(order))}", same[list(order)]))
    for how, axes in changes:
        for sensor, gyro, accelerometer in (("gyro", axes, same), ("accelerometer", same, axes), ("IMU", axes, axes)):
            yield Hypothesis(partial(_with_axes, gyro, accelerometer), _axes_fault(sensor, how, parameters))
    unit, axes_name = parameters.angular_velocity_unit, "world" if parameters.acceleration_axes == "imu" else "imu"
    to_radians = DEGREES_PER_RADIAN if unit == "deg/s" else 1.0 / DEGREES_PER_RADIAN
    yield Hypothesis(partial(_with_axes, same * to_radians, same), gyro_unit_fault(unit))
    text = f"By the legs' motion, the acceleration is in the axes of the {axes_name.replace('imu', 'IMU')}:"
    yield Hypothesis(
        partial(_with_other_acceleration_axes, parameters),
        Fault.advising("acceleration axes", text, {"acceleration_axes": axes_name}),
    )
    if parameters.joint_unit == "deg":
        yield Hypothesis(
            partial(_with_joint_scale, factor=1.0 / DEGREES_PER_RADIAN),
            Fault.advising(JOINT_WIRING, "The joints move 57 times too little:", {"joint_unit": "rad"}),
        )


def _families(parameters: Parameters, robot: Robot) -> Iterator[Family]:
    yield Family(
        lambda fit, lag: fit.with_legs(lag=lag),
        lambda lag: offset_fault(lag, parameters.joint_clock_offset, lasting=True),
        np.linspace(-LONGEST_LAG, LONGEST_LAG, 25),
        (-TOLERATED_LAG, TOLERATED_LAG),
    )
    clock = (
        "The robot's time runs at {:.2f} of the stamps' time, as when a simulator stamps with the wall clock. "
        "Stamp with the simulation's time, and set use_sim_time on the node."
    )
    yield Family(_with_clock_rate, lambda factor: Fault("clock rate", clock.format(factor)), FACTORS, (0.94, 1.06))
    gyro = "By the legs' motion, the gyro reads {:.2f} times the true rate. Check its range in the driver."
    yield Family(_with_gyro_scale, lambda factor: Fault("gyro scale", gyro.format(factor)), FACTORS, (0.85, 1.15))
    scale = DISAGREE + " the joints read {:.2f} times their angles. Publish radians at the link."
    yield Family(_with_joint_scale, lambda factor: Fault(JOINT_WIRING, scale.format(factor)), FACTORS[::2], (0.8, 1.25))
    for axis, (how, widest) in enumerate((("rolled", 90.0), ("pitched", 90.0), ("turned", 180.0))):
        undo, fault = partial(_with_mount, robot.upright_axes[:, axis]), partial(_mount_fault, how, parameters)
        yield Family(undo, fault, np.arange(-widest, widest + 1, 22.5), (-12.0, 12.0))
    # Hips and knees. An ankle's zero only moves the sole a little way round it, as a foot that rolls does too.
    left, right = (np.flatnonzero(leg)[:4].tolist() for leg in robot.leg_joints)
    for joints in (*([joint] for joint in left + right), *map(list, zip(left, right, strict=False))):
        names = " and ".join(f"'{robot.joint_names[joint]}'" for joint in joints)
        yield Family(partial(_with_zero, joints), partial(_zero_fault, names), ZEROS, (-0.15, 0.15))


def _zero_fault(names: str, zero: float) -> Fault:
    return Fault(JOINT_WIRING, f"{DISAGREE} the zero of {names} is off by {zero:+.1f} rad. {CORRECT}")


def _mount_fault(how: str, parameters: Parameters, degrees: float) -> Fault:
    rounded = abs(math.remainder(5 * round(degrees / 5), 360))
    return _axes_fault("IMU", f"{how} by about {rounded:.0f} degrees", parameters)


def _axes_fault(sensor: str, how: str, parameters: Parameters) -> Fault:
    text = f"By the legs' motion, the {sensor}'s axes are {how} from those of '{parameters.imu_frame}'."
    cure = "Set imu_frame to a link with the sensor's axes, or correct the driver or the URDF."
    return Fault("mounting", f"{text} {cure}")


def _with_zero(joints: list[int], fit: StanceFit, zero: float) -> StanceFit:
    positions = fit.legs.joint_positions.copy()
    positions[:, joints] -= zero
    return fit.with_legs(joint_positions=positions)


def _with_joint_scale(fit: StanceFit, factor: float) -> StanceFit:
    return fit.with_legs(joint_positions=fit.legs.joint_positions / factor)


def _with_gyro_scale(fit: StanceFit, factor: float) -> StanceFit:
    return _with_axes(np.eye(3) / factor, np.eye(3), fit)


def _with_mount(axis: Array, fit: StanceFit, degrees: float) -> StanceFit:
    axes = from_rotation_vector(*(axis * math.radians(degrees)).tolist())
    return _with_axes(axes, axes, fit)


def _with_clock_rate(fit: StanceFit, factor: float) -> StanceFit:
    return StanceFit(replace(fit.imu, period=fit.imu.period * factor), fit.legs)


def _with_axes(gyro: Array, accelerometer: Array, fit: StanceFit) -> StanceFit:
    """Each matrix takes a reading to the truth."""
    return StanceFit(replace(fit.imu, rates=fit.imu.rates @ gyro.T, forces=fit.imu.forces @ accelerometer.T), fit.legs)


def _with_other_acceleration_axes(parameters: Parameters, fit: StanceFit) -> StanceFit:
    reported = fit.imu.orientations
    if reported is None:
        return fit
    added_gravity = reported[:, None, 2] * GRAVITY * (not parameters.acceleration_includes_gravity)
    to_truth = reported.swapaxes(1, 2) if parameters.acceleration_axes == "imu" else reported
    forces = turned(to_truth[:, None], fit.imu.forces - added_gravity) + added_gravity
    return StanceFit(replace(fit.imu, forces=forces), fit.legs)
