"""What may be wrong between the sensors and the URDF, each with the change to the readings that would undo it."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.stance_fit import ImuTrack, StanceFit
from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.intake.offset import offset_fault
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import from_rotation_vector
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# In seconds. The filter learns a lag up to a little more than the first; past the second, the next step looks the same.
TOLERATED_LAG, LONGEST_LAG = 0.09, 0.48
# Real time over the stamps' time, and the gyro's reading over the true rate, in steps of a fifth.
FACTORS = np.geomspace(1 / 4.3, 4.3, 17)
# In radians: what an encoder reads with its joint at zero.
ZEROS = np.array((-1.6, -0.8, -0.3, 0.0, 0.3, 0.8, 1.6))
HIP_AND_KNEE = 4
DISAGREE = "The legs disagree with the IMU, and it looks as if"
CORRECT = "Correct the joints' publisher, or the URDF."


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Wiring:
    """Joint `i` of the URDF is truly at `signs[i]` times the reading `sources[i]`."""

    sources: tuple[int, ...]
    signs: tuple[int, ...]

    @classmethod
    def sound(cls, robot: Robot) -> "Wiring":
        return cls(tuple(range(len(robot.joint_names))), (1,) * len(robot.joint_names))

    def reversed(self, *joints: int) -> "Wiring":
        return Wiring(self.sources, tuple(-sign if joint in joints else sign for joint, sign in enumerate(self.signs)))

    def cycled(self, *cycles: Sequence[int]) -> "Wiring":
        order = list(range(len(self.sources)))
        for cycle in cycles:
            for joint, source in zip(cycle, (*cycle[1:], cycle[0]), strict=True):
                order[joint] = source
        return Wiring(tuple(self.sources[each] for each in order), tuple(self.signs[each] for each in order))

    def neighbours(self, robot: Robot) -> Iterator["Wiring"]:
        """One more slip of a bridge's author, who often makes the same one in both legs."""
        joints = range(len(self.sources))
        yield from map(self.reversed, joints)
        yield from map(self.cycled, itertools.combinations(joints, 2))
        left, right = (np.flatnonzero(leg).tolist() for leg in robot.leg_joints)
        yield from (self.reversed(*leg) for leg in (left, right, left + right))
        if len(left) == len(right):
            pairs = list(zip(left, right, strict=True))
            yield self.cycled(*pairs)
            yield from itertools.starmap(self.reversed, pairs)
            hips = pairs[:3]
            for group in (*itertools.combinations(pairs, 2), hips, hips[::-1]):
                yield self.cycled(*zip(*group, strict=True))

    def applied(self, joint_values: Array) -> Array:
        return np.asarray(joint_values[..., self.sources] * self.signs)

    def undo(self, fit: StanceFit) -> StanceFit:
        legs = fit.legs
        return fit.with_legs(
            joint_positions=self.applied(legs.joint_positions), joint_loads=self.applied(legs.joint_loads)
        )

    def fault(self, robot: Robot) -> Fault:
        names, sources = robot.joint_names, self.sources
        findings = []
        for joint, source in enumerate(sources):
            if sources[source] != joint:
                findings.append(f"the reading of '{names[source]}' belongs to '{names[joint]}'")
            elif joint < source:
                findings.append(f"'{names[joint]}' and '{names[source]}' are swapped")
        left, right = (np.flatnonzero(leg).tolist() for leg in robot.leg_joints)
        if len(findings) == len(left) and [sources[joint] for joint in left] == right:
            findings = [f"the left and the right leg are swapped ({findings[0]}, and so on)"]
        if wrong := [f"'{names[source]}'" for source, sign in zip(sources, self.signs, strict=True) if sign < 0]:
            findings.append(f"{' and '.join(wrong)} {'have' if len(wrong) > 1 else 'has'} the wrong sign")
        return Fault("joint wiring", f"{DISAGREE} {', and '.join(findings)}. {CORRECT}")


Candidate = Wiring | Hypothesis | Family


def candidates(parameters: Parameters, robot: Robot) -> list[Candidate]:
    return [*Wiring.sound(robot).neighbours(robot), *_conventions(parameters), *_families(parameters, robot)]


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
    if parameters.joint_unit == "deg":
        yield Hypothesis(
            lambda fit: fit.with_legs(joint_positions=fit.legs.joint_positions * DEGREES_PER_RADIAN),
            Fault.advising("joint unit", "The joints move 57 times too little:", {"joint_unit": "rad"}),
        )


def _families(parameters: Parameters, robot: Robot) -> Iterator[Family]:
    yield Family(
        lambda fit, lag: fit.with_legs(lag=lag),
        lambda lag: offset_fault(lag, parameters.joint_clock_offset, lasting=True),
        np.linspace(-LONGEST_LAG, LONGEST_LAG, 25),
        (-TOLERATED_LAG, TOLERATED_LAG),
    )
    yield Family(
        _with_clock_rate,
        lambda factor: Fault(
            "clock rate",
            f"The robot's time runs at {factor:.2f} of the stamps' time, as when a simulator stamps with the wall "
            "clock. Stamp with the simulation's time, and set use_sim_time on the node.",
        ),
        FACTORS,
        (0.94, 1.06),
    )
    yield Family(
        lambda fit, factor: _with_axes(np.eye(3) / factor, np.eye(3), fit),
        lambda factor: Fault(
            "gyro scale",
            f"By the legs' motion, the gyro reads {factor:.2f} times the true rate. Check its range in the driver.",
        ),
        FACTORS,
        (0.85, 1.15),
    )
    for axis, how in enumerate(("rolled", "pitched", "turned")):
        yield Family(
            partial(_with_mount, robot.upright_axes[:, axis]),
            partial(_mount_fault, how, parameters),
            np.arange(-180.0, 181.0, 22.5) if how == "turned" else np.arange(-45.0, 46.0, 22.5),
            (-12.0, 12.0),
        )
    # An ankle's zero only moves the sole a little way round it, as a foot that rolls does too.
    left, right = (np.flatnonzero(leg)[:HIP_AND_KNEE].tolist() for leg in robot.leg_joints)
    twins = [list(pair) for pair in zip(left, right, strict=False)]
    for joints in (*([joint] for joint in left + right), *twins):
        names = " and ".join(f"'{robot.joint_names[joint]}'" for joint in joints)
        yield Family(partial(_with_zero, joints), partial(_zero_fault, names), ZEROS, (-0.15, 0.15))
    yield Family(
        lambda fit, factor: fit.with_legs(joint_positions=fit.legs.joint_positions / factor),
        lambda factor: Fault(
            "joint scale", f"{DISAGREE} the joints read {factor:.2f} times their angles. Publish radians at the link."
        ),
        FACTORS[::2],
        (0.8, 1.25),
    )


def _zero_fault(names: str, zero: float) -> Fault:
    return Fault("joint zero", f"{DISAGREE} the zero of {names} is off by {zero:+.1f} rad. {CORRECT}")


def _mount_fault(how: str, parameters: Parameters, degrees: float) -> Fault:
    return _axes_fault(
        "IMU", f"{how} by about {abs(math.remainder(5 * round(degrees / 5), 360)):.0f} degrees", parameters
    )


def _axes_fault(sensor: str, how: str, parameters: Parameters) -> Fault:
    return Fault(
        "mounting",
        f"By the legs' motion, the {sensor}'s axes are {how} from those of '{parameters.imu_frame}'. "
        "Set imu_frame to a link with the sensor's axes, or correct the driver or the URDF.",
    )


def _with_zero(joints: list[int], fit: StanceFit, zero: float) -> StanceFit:
    positions = fit.legs.joint_positions.copy()
    positions[:, joints] -= zero
    return fit.with_legs(joint_positions=positions)


def _with_mount(axis: Array, fit: StanceFit, degrees: float) -> StanceFit:
    axes = from_rotation_vector(*(axis * math.radians(degrees)).tolist())
    return _with_axes(axes, axes, fit)


def _with_clock_rate(fit: StanceFit, factor: float) -> StanceFit:
    imu = fit.imu
    deltas = imu.turns * factor, imu.velocity_deltas * factor, imu.position_deltas * factor**2
    return StanceFit(ImuTrack(*deltas, imu.period * factor), fit.legs)


def _with_axes(gyro: Array, accelerometer: Array, fit: StanceFit) -> StanceFit:
    """Each matrix takes a reading to the truth."""
    imu = fit.imu
    deltas = imu.turns @ gyro.T, imu.velocity_deltas @ accelerometer.T, imu.position_deltas @ accelerometer.T
    return StanceFit(ImuTrack(*deltas, imu.period), fit.legs)
