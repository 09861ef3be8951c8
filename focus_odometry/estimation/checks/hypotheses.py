"""What may be wrong between the sensors and the URDF, each with the change to the readings that would undo it."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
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
from focus_odometry.estimation.status import JOINT_WIRING, Fault
from focus_odometry.parameters import Parameters

# In seconds. The filter learns a lag up to a little more than the first; past the second, the next step looks the same.
TOLERATED_LAG, LONGEST_LAG = 0.09, 0.48
# Real time over the stamps' time, and the gyro's reading over the true rate, in steps of a fifth.
FACTORS = np.geomspace(1 / 4.3, 4.3, 17).tolist()
# In radians: what an encoder reads with its joint at zero.
ZEROS = [-1.6, -0.8, -0.3, 0.0, 0.3, 0.8, 1.6]
# A parallel ankle's motors turn by the pitch, plus or minus about this share of the roll.
LINKAGE_RATIO = 0.6
DISAGREE = "The legs disagree with the IMU, and it looks as if"
CORRECT = "Correct the joints' publisher, or the URDF."


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """It may have a number, which is looked for on the grid and then between its points."""

    undo: Callable[[StanceFit, float], StanceFit]
    fault: Callable[[float], Fault]
    grid: list[float]
    tolerated: tuple[float, float] = (math.inf, math.inf)
    """Within these the estimator copes, and the number is no fault."""

    @property
    def has_number(self) -> bool:
        return len(self.grid) > 1

    def tolerates(self, value: float) -> bool:
        return self.tolerated[0] <= value <= self.tolerated[1]


def all_hypotheses(parameters: Parameters, robot: Robot) -> list[Hypothesis]:
    return [*_wirings(robot), *_linkages(robot), *_conventions(parameters), *_numbers(parameters, robot)]


def twin_joints(robot: Robot) -> list[list[int]]:
    """Each joint of the left leg with the same one of the right, from the hips down."""
    left, right = (np.flatnonzero(leg).tolist() for leg in robot.leg_joints)
    return [list(pair) for pair in zip(left, right, strict=True)] if len(left) == len(right) else []


def _wirings(robot: Robot) -> Iterator[Hypothesis]:
    """One mistake of a bridge's author, who often makes it in both legs."""
    same, twins = np.eye(len(robot.joint_names)), twin_joints(robot)
    left, right = (np.flatnonzero(leg).tolist() for leg in robot.leg_joints)
    for joints in (*([joint] for joint in range(len(same))), *twins, left, right, left + right):
        text = f"{_names(robot, joints)} {'have' if joints[1:] else 'has'} the wrong sign"
        yield _wiring(np.where(np.isin(range(len(same)), joints), -same, same), text)
    swaps = [[list(pair)] for pair in itertools.combinations(range(len(same)), 2)]
    groups = (*itertools.combinations(twins, 2), twins[:3], twins[2::-1])
    for cycles in filter(None, (*swaps, twins, *(np.transpose(group).tolist() for group in groups))):
        matrix, text = same.copy(), ", and ".join(f"{_names(robot, cycle)} are swapped" for cycle in cycles)
        for cycle in cycles:
            matrix[cycle] = same[np.roll(cycle, -1)]
        yield _wiring(matrix, "the left and the right leg are swapped" if cycles is twins else text)


def _linkages(robot: Robot) -> Iterator[Hypothesis]:
    """Each leg's last two joints hold the angles of a parallel ankle's motors, which may turn either way."""
    ankles = [np.flatnonzero(leg)[-2:] for leg in robot.leg_joints]
    if robot.has_point_feet or robot.leg_joints.sum(axis=1).min() < 6:
        return
    axes = robot.foot_jacobians(np.zeros(len(robot.joint_names)))[0, 3:, ankles[0]]
    pitch_first = 1 if np.abs(axes @ robot.upright_axes[:, 1]).argmax() == 0 else -1
    from_motors = np.array(((0.5, 0.5), (0.5 / LINKAGE_RATIO, -0.5 / LINKAGE_RATIO)))[::pitch_first]
    forms = [from_motors[:, ::order] * signs for order in (1, -1) for signs in itertools.product((1, -1), repeat=2)]
    text = f"{_names(robot, ankles[0].tolist())}, and the other leg's, hold the two motors of a parallel ankle linkage"
    for both in itertools.product(forms, repeat=2):
        matrix = np.eye(len(robot.joint_names))
        for ankle, form in zip(ankles, both, strict=True):
            matrix[np.ix_(ankle, ankle)] = form
        yield _wiring(matrix, text, "Publish the ankles' pitch and roll, as the URDF has them.")


def _wiring(matrix: Array, text: str, cure: str = CORRECT) -> Hypothesis:
    return _fixed(partial(_with_wiring, matrix), Fault(JOINT_WIRING, f"{DISAGREE} {text}. {cure}"))


def _fixed(undo: Callable[[StanceFit], StanceFit], fault: Fault) -> Hypothesis:
    return Hypothesis(lambda fit, _: undo(fit), lambda _: fault, [0.0])


def _conventions(parameters: Parameters) -> Iterator[Hypothesis]:
    same = np.eye(3)
    changes = {}
    for names in ("x", "y", "z", "xy", "xz", "yz", "xyz"):
        changes[f"mirrored in {', '.join(names)}"] = np.diag([-1.0 if axis in names else 1.0 for axis in "xyz"])
    for names in ("xzy", "yxz", "yzx", "zxy", "zyx"):
        changes[f"reordered as {', '.join(names)}"] = same[[names.index(axis) for axis in "xyz"]]
    for how, axes in changes.items():
        for sensor, gyro, accelerometer in (("gyro", axes, same), ("accelerometer", same, axes), ("IMU", axes, axes)):
            yield _fixed(partial(_with_axes, gyro, accelerometer), _axes_fault(sensor, how, parameters))
    unit, axes_name = parameters.angular_velocity_unit, "world" if parameters.acceleration_axes == "imu" else "imu"
    to_radians = DEGREES_PER_RADIAN if unit == "deg/s" else 1.0 / DEGREES_PER_RADIAN
    yield _fixed(partial(_with_axes, same * to_radians, same), gyro_unit_fault(unit))
    text = f"By the legs' motion, the acceleration is in the axes of the {axes_name.replace('imu', 'IMU')}:"
    fault = Fault.advising("acceleration axes", text, {"acceleration_axes": axes_name})
    yield _fixed(partial(_with_other_acceleration_axes, parameters), fault)
    if parameters.joint_unit == "deg":
        fault = Fault.advising(JOINT_WIRING, "The joints move 57 times too little:", {"joint_unit": "rad"})
        yield _fixed(partial(_with_joint_scale, factor=1.0 / DEGREES_PER_RADIAN), fault)


def _numbers(parameters: Parameters, robot: Robot) -> Iterator[Hypothesis]:
    lags, offset = np.linspace(-LONGEST_LAG, LONGEST_LAG, 25).tolist(), parameters.joint_clock_offset
    fault = partial(offset_fault, current_offset_s=offset, lasting=True)
    yield Hypothesis(lambda fit, lag: fit.with_legs(lag=lag), fault, lags, (-TOLERATED_LAG, TOLERATED_LAG))
    text = "The robot's time runs at {:.2f} of the stamps' time, as when a simulator stamps with the wall clock. "
    fault = partial(_fault, "clock rate", text + "Stamp with the simulation's time, and set use_sim_time on the node.")
    yield Hypothesis(lambda fit, factor: fit.with_imu(period=fit.imu.period * factor), fault, FACTORS, (0.94, 1.06))
    text = "By the legs' motion, the gyro reads {:.2f} times the true rate. Check its range in the driver."
    fault = partial(_fault, "gyro scale", text)
    yield Hypothesis(lambda fit, factor: fit.with_imu(rates=fit.imu.rates / factor), fault, FACTORS, (0.85, 1.15))
    text = DISAGREE + " the joints read {:.2f} times their angles. Publish radians at the link."
    yield Hypothesis(_with_joint_scale, partial(_fault, JOINT_WIRING, text), FACTORS[::2], (0.8, 1.25))
    for axis, (how, widest) in enumerate((("rolled", 90.0), ("pitched", 90.0), ("turned", 180.0))):
        undo, fault = partial(_with_mount, robot.upright_axes[:, axis]), partial(_mount_fault, how, parameters)
        yield Hypothesis(undo, fault, np.arange(-widest, widest + 1, 22.5).tolist(), (-12.0, 12.0))
    # Hips and knees. An ankle's zero only moves the sole a little way round it, as a foot that rolls does too.
    singles = [[joint] for leg in robot.leg_joints for joint in np.flatnonzero(leg)[:4].tolist()]
    for joints in singles + twin_joints(robot)[:4]:
        yield Hypothesis(partial(_with_zero, joints), partial(_zero_fault, _names(robot, joints)), ZEROS, (-0.15, 0.15))


def _names(robot: Robot, joints: list[int]) -> str:
    return " and ".join(f"'{robot.joint_names[joint]}'" for joint in joints)


def _fault(cause: str, text: str, number: float) -> Fault:
    return Fault(cause, text.format(number))


def _zero_fault(names: str, zero: float) -> Fault:
    return Fault(JOINT_WIRING, f"{DISAGREE} the zero of {names} is off by {zero:+.1f} rad. {CORRECT}")


def _mount_fault(how: str, parameters: Parameters, degrees: float) -> Fault:
    rounded = abs(math.remainder(5 * round(degrees / 5), 360))
    return _axes_fault("IMU", f"{how} by about {rounded:.0f} degrees", parameters)


def _axes_fault(sensor: str, how: str, parameters: Parameters) -> Fault:
    text = f"By the legs' motion, the {sensor}'s axes are {how} from those of '{parameters.imu_frame}'."
    cure = "Set imu_frame to a link with the sensor's axes, or correct the driver or the URDF."
    return Fault("mounting", f"{text} {cure}")


def _with_wiring(matrix: Array, fit: StanceFit) -> StanceFit:
    """The matrix takes the readings to the true angles. Efforts go by its inverse transpose, which keeps the work."""
    angles, loads = fit.legs.joint_positions @ matrix.T, fit.legs.joint_loads @ np.linalg.inv(matrix)
    return fit.with_legs(joint_positions=angles, joint_loads=loads)


def _with_zero(joints: list[int], fit: StanceFit, zero: float) -> StanceFit:
    positions = fit.legs.joint_positions.copy()
    positions[:, joints] -= zero
    return fit.with_legs(joint_positions=positions)


def _with_joint_scale(fit: StanceFit, factor: float) -> StanceFit:
    return fit.with_legs(joint_positions=fit.legs.joint_positions / factor)


def _with_mount(axis: Array, fit: StanceFit, degrees: float) -> StanceFit:
    axes = from_rotation_vector(*(axis * math.radians(degrees)).tolist())
    return _with_axes(axes, axes, fit)


def _with_axes(gyro: Array, accelerometer: Array, fit: StanceFit) -> StanceFit:
    """Each matrix takes a reading to the truth."""
    return fit.with_imu(rates=fit.imu.rates @ gyro.T, forces=fit.imu.forces @ accelerometer.T)


def _with_other_acceleration_axes(parameters: Parameters, fit: StanceFit) -> StanceFit:
    if not len(reported := fit.imu.orientations):
        return fit
    added_gravity = reported[:, None, 2] * GRAVITY * (not parameters.acceleration_includes_gravity)
    to_truth = reported.swapaxes(1, 2) if parameters.acceleration_axes == "imu" else reported
    return fit.with_imu(forces=turned(to_truth[:, None], fit.imu.forces - added_gravity) + added_gravity)
