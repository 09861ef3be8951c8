"""The fourth filter: how far the legs' height has crept, by the floor that the soles find.

A level floor holds the height, without flattening ramps and stairs. On a straight walk a slope looks just like an IMU
that is mounted askew, so both explanations run until a turn tells them apart. See docs/derivations.md.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.footfalls import Footfall
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.estimation.kalman import Bank
from focus_odometry.estimation.kinematics.calibration import Calibration

CREEP, HEIGHT, STEP_CREEP, LIMP = 0, 1, 2, 3
SLOPE, MOUNT, SOLE_TILTS = slice(4, 6), slice(6, 8), slice(8, 12)
SIZE = 12
LEVEL, ASKEW, STAIR, BEND, SLOPED = range(5)
DEGREE = math.radians(1.0)


class Build(NamedTuple):
    """A kind of robot. Its random walks are after one footfall."""

    share: float
    first_floors: tuple[float, ...]
    """The chances of `FloorSettings.first_slopes`. A worn robot sees a slope less well, so it gets lower ones."""
    mount: float
    sole_tilt: float
    step_creep: float
    """The height that every step gains, as on soles that sink in."""
    limp: float
    """How much longer one leg reads than the other."""
    height_noise: float
    tilt_noise: float
    mount_walk: float
    sole_tilt_walk: float
    is_fitted: bool = False


@dataclass(frozen=True)
class FloorSettings:
    """Standard deviations in SI units."""

    builds: tuple[Build, ...] = (
        Build(0.7, (0.6, 0.1, 0.3), 0.9 * DEGREE, 0.3 * DEGREE, 5e-4, 1e-3, 2.5e-3, 0.7 * DEGREE, 5e-4, 1e-3),
        Build(0.3, (0.85, 0.1, 0.05), 3.0 * DEGREE, 2.5 * DEGREE, 6e-3, 1e-2, 4e-3, 1.5 * DEGREE, 4e-3, 5e-3),
        Build(
            0.005, (0.93, 0.05, 0.02), 2.5 * DEGREE, 1.5 * DEGREE, 2e-3, 5e-3, 2.5e-3, 0.7 * DEGREE, 5e-4, 1e-3, True
        ),
    )
    """Sound; worn; and worn with its bending taken out, which steps as evenly as a sound one but is as much askew."""
    fitted_odds: float = 4000.0
    """The last of those becomes so many times likelier once the joints are found to bend."""
    first_slopes: tuple[float, ...] = (0.0, 1.2 * DEGREE, 7.0 * DEGREE)
    """The first floor is level, drains as a pavement does, or is a ramp."""
    kept_chance: float = 0.9
    least_change: float = 0.7 * DEGREE
    """The chance that tilts which were learnt earlier still hold, and to within how much at best."""
    switches: tuple[tuple[float, ...], ...] = (
        (1.0, 0.02, 3e-3, 2e-3, 0.0),
        (1.0, 0.5, 0.02, 6e-3, 0.0),
        (1.0, 0.1, 1.5, 0.01, 0.0),
        (0.3, 0.0, 0.0, 0.3, 1.0),
        (1e-4, 0.0, 0.0, 0.02, 1.0),
    )
    """From each regime to the next footfall's: level, level with the sole askew, a stair, a new slope, a slope."""
    askew_height: float = 0.01
    askew_tilt: float = 15.0 * DEGREE
    stair: float = 0.12
    climb_gain: float = 2.5
    """No floor holds the height on stairs and ramps. It errs by this many times the share by which the strides do."""
    slope: float = 0.08
    slope_walk: float = 3e-4
    creep_walk: float = 1e-3
    """After one footfall, beyond what the legs' filter admits to."""
    mount_per_give: float = 0.5
    heights_per_give: tuple[float, float, float] = (0.3, 0.1, 0.1)
    """What a radian's change of the joints' give does to the mount, and in legs' lengths to the creep, the limp and
    the step's creep."""
    unrest_gain: float = 6.0
    """A sole that is not still errs by this many times its motion in a frame."""


class Floor:
    def __init__(self, position: Array, given: Calibration, has_soles: bool, settings: FloorSettings) -> None:
        """`position` is the IMU's. The floor under it is at zero."""
        self._settings, self._has_soles = settings, has_soles
        self._last, self._legs_variance = (complex(*position[:2]), 0j), 0.0
        self._bias, builds, means = np.zeros(2), list(settings.builds), np.zeros((len(settings.builds), 1, SIZE))
        means[..., SOLE_TILTS], means[..., MOUNT] = given.sole_tilts, given.floor_tilt
        if "imu_tilt" in given.sigmas and "sole_tilts" in given.sigmas:
            mount, soles = (max(given.sigmas[name].max(), settings.least_change) for name in ("imu_tilt", "sole_tilts"))
            odds = settings.kept_chance / (1.0 - settings.kept_chance)
            builds += [each._replace(share=odds * each.share, mount=mount, sole_tilt=soles) for each in builds]
            # Where they no longer hold, the robot is as its URDF says.
            repaired = np.zeros_like(means)
            repaired[..., MOUNT] = given.floor_tilt - given.imu_tilt
            means = np.vstack((repaired, means))
        kinds = [(floor, build) for floor in range(len(settings.first_slopes)) for build in builds]
        first, walks = np.zeros((2, len(kinds), 5, SIZE))
        weights, self._noises = np.zeros((len(kinds), 5)), np.zeros((len(kinds), 5, 3))
        for kind, (floor, build) in enumerate(kinds):
            slope, creep = [settings.first_slopes[floor]] * 2, settings.creep_walk
            weights[kind, SLOPED if slope[0] else LEVEL] = build.share * build.first_floors[floor]
            first[kind] = 0.0, 0.02, build.step_creep, build.limp, *slope, *[build.mount] * 2, *[build.sole_tilt] * 4
            walks[kind] = (
                creep,
                0.0,
                0.05 * build.step_creep,
                0.0,
                0.0,
                0.0,
                *[build.mount_walk] * 2,
                *[has_soles * build.sole_tilt_walk] * 4,
            )
            self._noises[kind] = build.height_noise, build.tilt_noise, build.tilt_noise
        self._noises[:, ASKEW] = settings.askew_height, settings.askew_tilt, settings.askew_tilt
        walks[:, STAIR, HEIGHT], walks[:, BEND, HEIGHT] = settings.stair, 0.2 * settings.slope
        walks[:, BEND, SLOPE], walks[:, SLOPED, SLOPE] = settings.slope, settings.slope_walk
        self._walks = np.eye(SIZE) * walks[..., None] ** 2
        self._transitions = np.tile(np.eye(SIZE), (5, 1, 1))
        self._transitions[:BEND, SLOPE, SLOPE] = 0.0
        self._bank = Bank(
            np.vstack([means] * len(settings.first_slopes)),
            np.eye(SIZE) * first[..., None] ** 2,
            weights,
            np.array(settings.switches),
        )
        self._climbed = self._landing = 0.0
        self._unspent_odds = math.log(settings.fitted_odds) * np.array([[build.is_fitted] for _, build in kinds])
        if given.joint_compliance:
            self.reopen(0.0, 0.0)
        self._publish()

    def step(self, footfall: Footfall, legs_variance: float, bias: Array) -> None:
        """`legs_variance` is that of the height in the legs' filter, here and below.

        `bias` is that filter's of the accelerometer, forwards and left. As turns reveal it, the filter's world tilts.
        """
        (x, y, z), forward, (place, direction) = footfall.position, footfall.forward, self._last
        way, self._last = complex(x, y) - place, (complex(x, y), forward)
        transitions, own = self._transitions, way * (0.5 * (forward + (direction or forward))).conjugate()
        transitions[:, CREEP, MOUNT], transitions[:, CREEP, STEP_CREEP] = _rise(own), bool(direction)
        transitions[BEND:, HEIGHT, SLOPE] = way.real, way.imag
        walks = self._walks.copy()
        walks[..., CREEP, CREEP] += max(legs_variance - self._legs_variance, 0.0)
        self._legs_variance = legs_variance
        shift, (ahead, left) = np.zeros(SIZE), (bias - (self._bias if direction else bias)) / GRAVITY
        shift[MOUNT], self._bias = (-left, ahead), bias
        self._bank.switch()
        self._bank.predict(transitions, shift, walks)

        # The sole's height, and how far its left and its backward axis rise: its roll and its pitch.
        jacobian, tilts = np.zeros((3, SIZE)), SOLE_TILTS.start + 2 * footfall.foot
        jacobian[0, [CREEP, HEIGHT, LIMP]] = 1.0, 1.0, footfall.foot - 0.5
        axes = (footfall.axes[:, 1], -footfall.axes[:, 0])
        for row, axis in enumerate(axes, start=1):
            jacobian[row, SLOPE], jacobian[row, tilts + row - 1] = axis[:2], 1.0
            jacobian[row, MOUNT] = _rise(complex(*axis[:2]) * forward.conjugate())
        variances = self._noises**2 + (self._settings.unrest_gain * footfall.unrest) ** 2 * np.array((0.1, 1.0, 1.0))
        rows = 3 if self._has_soles else 1
        values = np.array((z, axes[0][2], axes[1][2]))
        self._bank.observe(jacobian[:rows], values[:rows], np.eye(rows) * variances[..., :rows, None])
        self._publish()
        if (climb := abs(self.values.item(HEIGHT) - self._landing)) > self._settings.stair:
            self._climbed, self._landing = self._climbed + climb, self.values.item(HEIGHT)

    def reopen(self, give_change: float, leg_length: float) -> None:
        """The joints' give has changed by so many radians, so the soles will read other heights and tilts."""
        sizes = np.zeros(SIZE)
        sizes[SOLE_TILTS], sizes[MOUNT] = give_change, self._settings.mount_per_give * give_change
        sizes[[CREEP, LIMP, STEP_CREEP]] = np.multiply(self._settings.heights_per_give, give_change * leg_length)
        self._bank.predict(np.eye(SIZE), 0.0, np.diag(sizes**2))
        self._bank.log_weights += self._unspent_odds
        self._unspent_odds[:] = 0.0

    def gradient(self, forward: complex) -> complex:
        """By how much the legs' path climbs for each metre along x and y, for a robot that faces this way."""
        return self._gradient * forward

    def creep(self, place: complex, forward: complex) -> float:
        """How much too high the legs' filter has the IMU, which is at this place."""
        return float(self._creep + ((place - self._last[0]) * self.gradient(forward).conjugate()).real)

    def variance(self, legs_variance: float, stride_variance: float) -> float:
        """Of the height, less the creep. `stride_variance` is that of the strides' scale."""
        climbing = stride_variance * (self._settings.climb_gain * self._climbed) ** 2
        return float(self.sigmas.item(CREEP) ** 2 + max(legs_variance - self._legs_variance, 0.0) + climbing)

    def _publish(self) -> None:
        # A blend of the explanations would make a level floor climb.
        self.values, self.sigmas = self._bank.likeliest()
        roll, pitch = self.values[MOUNT].tolist()
        self.mount, self.mount_variance = complex(roll, pitch), max(self.sigmas[MOUNT].tolist()) ** 2
        self._creep, self._gradient = self.values.item(CREEP), complex(-pitch, roll)


def _rise(vector: complex) -> tuple[float, float]:
    """Of a level vector in the robot's axes, for each radian of the mount's roll and pitch."""
    return vector.imag, -vector.real
